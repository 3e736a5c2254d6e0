//! API keys. Only their digests are stored; they have 256 random bits, so a fast hash is enough.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use sha2::{Digest, Sha256};

use crate::{ids::KeyId, named_enum, time::Timestamp};

named_enum! {
    /// What a key may do besides reading and writing within its org.
    Power {
        /// Open a memory to another org.
        Publish = "publish",
        /// Register agents, make and revoke keys, and change defaults and the org's settings.
        Manage = "manage",
    }
}

#[derive(Debug, Clone)]
pub struct Key {
    pub id: KeyId,
    pub name: String,
    pub powers: Vec<Power>,
    pub created_at: Timestamp,
}

pub type KeyDigest = [u8; 32];

pub fn api_key(random: [u8; 32]) -> String {
    format!("cgk_{}", BASE64_URL_SAFE_NO_PAD.encode(random))
}

pub fn digest(secret: impl AsRef<[u8]>) -> KeyDigest {
    Sha256::digest(secret).into()
}
