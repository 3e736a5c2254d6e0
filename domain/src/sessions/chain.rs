//! The bytes that make a session's log tamper-evident: event hashes, their Merkle tree, and signed commitments.
//! These are a published format (`docs/provenance.md`), so nothing here may change without a new version tag.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use chrono::SecondsFormat;
use ed25519_dalek::{Signature, Signer, SigningKey, VerifyingKey};
use serde::{Deserialize, Serialize};

use super::Session;
use crate::core::{ids::CheckpointId, json::canonical, sha256::Hash, time::Timestamp};

impl From<Hash> for String {
    fn from(hash: Hash) -> Self {
        hash.to_string()
    }
}

pub fn time_text(time: Timestamp) -> String {
    time.to_rfc3339_opts(SecondsFormat::Millis, true)
}

pub fn base64(bytes: &[u8]) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(bytes)
}

pub fn from_base64(text: &str) -> Option<Vec<u8>> {
    BASE64_URL_SAFE_NO_PAD.decode(text).ok()
}

pub(crate) mod as_base64 {
    use serde::{Deserialize, Deserializer, Serializer, de::Error};

    pub fn serialize<S: Serializer>(bytes: &[u8], out: S) -> Result<S::Ok, S::Error> {
        out.serialize_str(&super::base64(bytes))
    }

    pub fn deserialize<'de, D: Deserializer<'de>, T: TryFrom<Vec<u8>>>(input: D) -> Result<T, D::Error> {
        let bytes = super::from_base64(&String::deserialize(input)?).and_then(|bytes| bytes.try_into().ok());
        bytes.ok_or_else(|| Error::custom("a key or signature is not base64url of the right length"))
    }
}

/// The end of a chain, with the right edge of its RFC 6962 tree. Stored as JSON, under these names.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Head {
    pub count: u64,
    pub hash: Option<Hash>,
    /// The roots of the full subtrees, largest first.
    edge: Vec<Hash>,
}

impl Head {
    pub fn push(&mut self, event: Hash) {
        let mut node = Hash::of(&[&[0], &event.0]);
        let merged = self.edge.len().saturating_sub(self.count.trailing_ones() as usize);
        for left in self.edge.drain(merged..).rev() {
            node = Hash::of_node(left, node);
        }
        self.edge.push(node);
        (self.count, self.hash) = (self.count + 1, Some(event));
    }

    pub fn merkle_root(&self) -> Hash {
        let join = |right: Hash, left: Hash| Hash::of_node(left, right);
        self.edge.iter().copied().rev().reduce(join).unwrap_or_else(|| Hash::of(&[]))
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Commitment {
    pub session_id: String,
    pub checkpoint_id: String,
    pub agent_id: String,
    pub created_at: String,
    pub event_count: u64,
    pub head_hash: Option<Hash>,
    pub merkle_root: Hash,
    pub prev_checkpoint_hash: Option<Hash>,
    pub forked_from: Option<Hash>,
    pub ended: bool,
    pub key_id: String,
}

impl Commitment {
    /// A commitment to the session's log in its current state.
    pub fn new(session: &Session, id: CheckpointId, now: Timestamp, key: &InstanceKey) -> Self {
        Self {
            session_id: session.id.to_string(),
            checkpoint_id: id.to_string(),
            agent_id: session.owner.agent.to_string(),
            created_at: time_text(now),
            event_count: session.head.count,
            head_hash: session.head.hash,
            merkle_root: session.head.merkle_root(),
            prev_checkpoint_hash: session.latest.as_ref().map(|checkpoint_ref| checkpoint_ref.hash),
            forked_from: session.fork.as_ref().map(|fork| fork.base.hash),
            ended: session.ended_at.is_some(),
            key_id: key.id(),
        }
    }

    pub(crate) fn message(&self) -> Vec<u8> {
        [b"cg.checkpoint.v1\n".as_slice(), &canonical(self)].concat()
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Seal {
    pub commitment: Commitment,
    #[serde(with = "as_base64")]
    #[schema(value_type = String)]
    pub signature: Vec<u8>,
}

/// An Ed25519 public key.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct PublicKey(#[serde(with = "as_base64")] pub [u8; 32]);

impl PublicKey {
    /// The form in which two operators compare keys.
    pub fn fingerprint(&self) -> String {
        Hash::of(&[&self.0]).0.chunks(4).map(hex::encode).collect::<Vec<_>>().join("-")
    }

    pub fn id(&self) -> String {
        hex::encode(Hash::of(&[&self.0]).0.get(..8).unwrap_or_default())
    }

    pub fn has_signed(&self, message: &[u8], signature: &[u8]) -> bool {
        let check = |key: VerifyingKey| key.verify_strict(message, &Signature::from_slice(signature)?);
        VerifyingKey::from_bytes(&self.0).and_then(check).is_ok()
    }
}

/// The Ed25519 key with which this instance signs.
pub struct InstanceKey(SigningKey);

impl InstanceKey {
    pub fn new(seed: &[u8; 32]) -> Self {
        Self(SigningKey::from_bytes(seed))
    }

    pub fn public(&self) -> [u8; 32] {
        self.0.verifying_key().to_bytes()
    }

    pub fn public_key(&self) -> PublicKey {
        PublicKey(self.public())
    }

    pub fn id(&self) -> String {
        self.public_key().id()
    }

    pub(crate) fn sign(&self, message: &[u8]) -> Vec<u8> {
        self.0.sign(message).to_bytes().into()
    }

    /// Returns the checkpoint's hash too.
    pub fn seal(&self, commitment: Commitment) -> (Seal, Hash) {
        let message = commitment.message();
        (Seal { commitment, signature: self.sign(&message) }, Hash::of(&[&message]))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::sessions::event::{Body, Header, Privacy};

    #[test]
    fn the_formats_test_vector() {
        let time = "2026-01-01T00:00:00.000Z";
        let mut head = Head::default();
        let mut body_hashes = Vec::new();
        for n in 1..=3_u8 {
            let body = Body {
                content: "é".into(),
                data: [("n".to_owned(), n.into())].into_iter().collect(),
                ..Body::default()
            };
            let body_hash = Hash::of_body(&[n; 32], &canonical(&body));
            let header = Header {
                session_id: "s".into(),
                event_id: format!("e{n}"),
                sequence: n.into(),
                created_at: time.into(),
                agent_id: "a".into(),
                event_type: "note".into(),
                status: None,
                privacy: Privacy::LocalOnly,
                policy_hash: Hash::of_policy(&json!({})),
                body_hash,
                prev_event_hash: head.hash,
            };
            head.push(Hash::of_event(&canonical(&header)));
            body_hashes.push(body_hash);
        }
        let key = InstanceKey::new(&[0; 32]);
        let (seal, hash) = key.seal(Commitment {
            session_id: "s".into(),
            checkpoint_id: "c".into(),
            agent_id: "a".into(),
            created_at: time.into(),
            event_count: 3,
            head_hash: head.hash,
            merkle_root: head.merkle_root(),
            prev_checkpoint_hash: None,
            forked_from: None,
            ended: false,
            key_id: key.id(),
        });
        assert_eq!(hex::encode(body_hashes[0].0), "2c564ea95450cf4905b5f3aabdc796c2e49fac8355f412a0ab7ca9ad539e2d0a");
        assert_eq!(
            hex::encode(head.hash.unwrap().0),
            "7c6a25237c7fdc3acfd0ff4326b16118084f36ddba00f1d116aed207d311a9cb"
        );
        assert_eq!(
            hex::encode(head.merkle_root().0),
            "584580c18a5784a4314dbde470170409f319d84664ad7fcb7a0d35195bc16bfb"
        );
        assert_eq!(key.id(), "139e3940e64b5491");
        assert_eq!(hex::encode(hash.0), "d5b4eca45c7043caefe4e15e62ef01b5664fe303c122cf5f4ed27e6c7805a2e2");
        let signature = "ObKHCj-UuWDAW80LJjWQkW55_r5dd7RzmiNR6sppni2vB6k58PUGt-ifah6nJD4Ir3vICyZ2BUB7dtbfntgDDQ";
        assert_eq!(base64(&seal.signature), signature);
    }

    #[test]
    fn the_right_edge_gives_the_root_of_the_whole_tree() {
        fn root(events: &[Hash]) -> Hash {
            match events {
                [] => Hash::of(&[]),
                [event] => Hash::of(&[&[0], &event.0]),
                _ => {
                    let (left, right) = events.split_at(events.len().next_power_of_two() / 2);
                    Hash::of(&[&[1], &root(left).0, &root(right).0])
                }
            }
        }
        let mut head = Head::default();
        let mut events = Vec::new();
        for number in 0..70 {
            assert_eq!(head.merkle_root(), root(&events));
            events.push(Hash([number; 32]));
            head.push(Hash([number; 32]));
        }
    }
}
