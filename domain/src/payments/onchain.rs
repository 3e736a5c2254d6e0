//! An agent's identity in an ERC-8004 registry. These are stored as JSON, under these names.

use chrono::{SecondsFormat, TimeDelta};
use serde::{Deserialize, Serialize};

use crate::core::{evm::Address, ids::AgentId, time::Timestamp};

pub const CHALLENGE_OPENING: &str = "ContextGraph identity proof\n";
const CHALLENGE_LIFE: TimeDelta = TimeDelta::minutes(10);

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Token {
    /// `eip155:`, the chain's id, `:` and the contract's address.
    pub registry: String,
    pub id: u64,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Challenge {
    pub token: Token,
    pub message: String,
    pub expires_at: Timestamp,
}

impl Challenge {
    /// The message names the service, agent and token, so that its signature cannot be reused for others.
    pub fn new(service: &str, agent: AgentId, token: Token, nonce: [u8; 16], now: Timestamp) -> Self {
        let expires_at = now + CHALLENGE_LIFE;
        let message = format!(
            "{CHALLENGE_OPENING}Service: {service}\nAgent: {agent}\nRegistry: {}\nToken: {}\nNonce: {}\nExpires: {}",
            token.registry,
            token.id,
            hex::encode(nonce),
            expires_at.to_rfc3339_opts(SecondsFormat::Secs, true)
        );
        Self { token, message, expires_at }
    }
}

/// Records that the token's owner or wallet has signed a challenge.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Proof {
    pub token: Token,
    pub address: Address,
}
