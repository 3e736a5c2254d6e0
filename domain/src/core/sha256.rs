//! SHA-256 digests, and the hashes that identify session events and content policies.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::json::canonical;

pub fn digest(bytes: impl AsRef<[u8]>) -> [u8; 32] {
    Sha256::digest(bytes).into()
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(try_from = "String", into = "String")]
#[schema(value_type = String)]
pub struct Hash(pub [u8; 32]);

impl Hash {
    pub(crate) fn of(parts: &[&[u8]]) -> Self {
        Self(parts.iter().fold(Sha256::new(), |hash, part| hash.chain_update(part)).finalize().into())
    }

    pub fn of_body(salt: &[u8], body: &[u8]) -> Self {
        Self::of(&[b"cg.body.v1\n", salt, body])
    }

    pub fn of_event(header: &[u8]) -> Self {
        Self::of(&[b"cg.event.v1\n", header])
    }

    pub(crate) fn of_node(left: Self, right: Self) -> Self {
        Self::of(&[&[1], &left.0, &right.0])
    }

    pub(crate) fn of_policy(policy: &impl Serialize) -> Self {
        Self::of(&[b"cg.policy.v1\n", &canonical(policy)])
    }
}

impl std::fmt::Display for Hash {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "sha256:{}", hex::encode(self.0))
    }
}

impl TryFrom<String> for Hash {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let digits = text.strip_prefix("sha256:").filter(|digits| !digits.contains(|c: char| c.is_ascii_uppercase()));
        let bytes = digits.and_then(|digits| hex::FromHex::from_hex(digits).ok());
        bytes.map(Self).ok_or("a hash is `sha256:` and 64 hex digits in lower case")
    }
}
