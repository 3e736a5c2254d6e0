//! API keys. Only their digests are stored; they have 256 random bits, so a fast hash is enough.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use sha2::{Digest, Sha256};

pub type KeyDigest = [u8; 32];

pub fn api_key(random: [u8; 32]) -> String {
    format!("cgk_{}", BASE64_URL_SAFE_NO_PAD.encode(random))
}

pub fn digest(secret: impl AsRef<[u8]>) -> KeyDigest {
    Sha256::digest(secret).into()
}
