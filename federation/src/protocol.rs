//! The messages of the federation protocol, and their limits.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use cg_domain::{
    core::ids::MemoryId,
    federation::{self, EntryKind, Failure, Fault, Publication},
    payments::Outcome,
    text,
};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::DeserializeOwned};
use utoipa::ToSchema;

pub const VERSION: i64 = 1;
pub const KEYS_PATH: &str = "/.well-known/contextgraph-keys";
pub const PULL_PATH: &str = "/v1/federation/pull";
pub const PURCHASE_PATH: &str = "/v1/federation/purchase";

pub const BATCH_ENTRIES_MAX: usize = 500;
pub const BODY_BYTES_MAX: usize = 2 << 20;
/// A sender adds no entry once its bodies have this many bytes.
pub const BATCH_BYTES_AIM: usize = 2 << 20;
pub const BATCH_BYTES_MAX: usize = 5 << 20;
pub const TOKEN_CHARS_MAX: usize = 128;
pub const SUCCESSIONS_MAX: usize = 32;
pub const WAIT_SECONDS_MAX: u8 = 25;

const _: () = assert!(BATCH_BYTES_AIM + BODY_BYTES_MAX + BATCH_ENTRIES_MAX * 1_024 < BATCH_BYTES_MAX);

/// Base64url, without padding.
#[derive(Debug, Clone, Copy)]
pub struct Bytes<const N: usize>(pub [u8; N]);

impl<const N: usize> Serialize for Bytes<N> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&BASE64_URL_SAFE_NO_PAD.encode(self.0))
    }
}

impl<'de, const N: usize> Deserialize<'de> for Bytes<N> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let bytes = BASE64_URL_SAFE_NO_PAD.decode(String::deserialize(deserializer)?).ok();
        let bytes = bytes.and_then(|bytes| bytes.try_into().ok()).map(Self);
        bytes.ok_or_else(|| serde::de::Error::custom(format!("expected {N} bytes as base64url")))
    }
}

/// An instance, as its peers know it.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[schema(as = FederationIdentity)]
pub struct Identity {
    pub protocol: i64,
    pub url: String,
    #[schema(value_type = String)]
    pub public_key: Bytes<32>,
    /// The key's SHA-256.
    #[serde(default)]
    pub fingerprint: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Succession {
    #[schema(value_type = String)]
    pub previous_key: Bytes<32>,
    #[schema(value_type = String)]
    pub next_key: Bytes<32>,
    #[schema(value_type = String)]
    pub signature: Bytes<64>,
}

impl From<federation::Succession> for Succession {
    fn from(it: federation::Succession) -> Self {
        Self { previous_key: Bytes(it.previous.0), next_key: Bytes(it.next.0), signature: Bytes(it.signature) }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Pull {
    pub protocol: i64,
    /// The caller's address.
    pub origin: String,
    #[serde(default)]
    pub successions: Vec<Succession>,
    /// The last entry that the caller has, and the bookmark that came with it.
    pub after: i64,
    #[serde(default)]
    pub bookmark: String,
    /// How long the reply may wait for an entry.
    #[serde(default)]
    pub wait_seconds: u8,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[schema(as = PulledBatch)]
pub struct Batch {
    pub protocol: i64,
    /// The address and the nonce of the request that it answers.
    pub recipient: String,
    pub nonce: String,
    #[serde(default)]
    pub successions: Vec<Succession>,
    /// As asked, or 0 when the bookmark is not of this log.
    pub after: i64,
    pub entries: Vec<Entry>,
    pub bookmark: String,
    pub head: i64,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[schema(as = PulledEntry)]
pub struct Entry {
    pub seq: i64,
    pub origin: String,
    pub kind: EntryKind,
    pub memory_id: MemoryId,
    /// Absent when it is filtered out, withdrawn, or carried by a later entry.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Object>)]
    pub body: Option<Publication>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[schema(as = PeerPurchase)]
pub struct Purchase {
    pub protocol: i64,
    pub origin: String,
    #[serde(default)]
    pub successions: Vec<Succession>,
    /// The caller's org that buys.
    pub org_id: String,
    pub memory_id: MemoryId,
    /// An x402 payment. With none it only asks for a quote.
    #[serde(default)]
    #[schema(value_type = Option<Object>)]
    pub payment: Option<serde_json::Value>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[schema(as = PeerSale)]
pub struct Sale {
    pub protocol: i64,
    pub recipient: String,
    pub nonce: String,
    #[serde(default)]
    pub successions: Vec<Succession>,
    #[schema(value_type = Object)]
    pub outcome: Outcome,
}

/// What a peer signs and posts.
pub trait Request: DeserializeOwned {
    const PATH: &str;

    fn successions(&self) -> &[Succession];

    /// For a pull, how far the peer has read.
    fn after(&self) -> Option<i64> {
        None
    }
}

impl Request for Pull {
    const PATH: &str = PULL_PATH;

    fn successions(&self) -> &[Succession] {
        &self.successions
    }

    fn after(&self) -> Option<i64> {
        Some(self.after.max(0))
    }
}

impl Request for Purchase {
    const PATH: &str = PURCHASE_PATH;

    fn successions(&self) -> &[Succession] {
        &self.successions
    }
}

/// The version is read first, since another version's message may have any form.
pub fn parse<T: DeserializeOwned>(message: &[u8]) -> Result<T, Failure> {
    #[derive(Deserialize)]
    struct Versioned {
        protocol: i64,
    }
    let malformed =
        |error: serde_json::Error| Fault::Malformed.because(format!("unreadable: {}", quoted(&error.to_string())));
    must_speak(serde_json::from_slice::<Versioned>(message).map_err(malformed)?.protocol)?;
    serde_json::from_slice(message).map_err(malformed)
}

pub fn must_speak(protocol: i64) -> Result<(), Failure> {
    match protocol {
        VERSION => Ok(()),
        other => Err(Fault::UnknownProtocol
            .because(format!("protocol version {other} is unknown; this service speaks {VERSION}"))),
    }
}

/// Shortens a peer's text and strips control characters, for use in a status line.
pub fn quoted(words: &str) -> String {
    text::shorten(&words.replace(char::is_control, " "), 200)
}

pub fn to_json(message: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(message).expect("a message has only string keys")
}
