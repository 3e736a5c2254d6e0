//! Proving an ERC-8004 identity.

use cg_domain::{core::evm::Address, payments::onchain};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::wire::Time;

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct ChallengeRequest {
    /// The agent's id in the ERC-8004 registry.
    pub token_id: u64,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct IdentityChallenge {
    /// To be signed as EIP-191 describes.
    pub message: String,
    pub expires_at: Time,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct ProofRequest {
    pub signature: String,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct IdentityProof {
    pub agent_registry: String,
    pub token_id: u64,
    pub erc8004_address: Address,
}

impl From<onchain::Proof> for IdentityProof {
    fn from(onchain::Proof { token, address }: onchain::Proof) -> Self {
        Self { agent_registry: token.registry, token_id: token.id, erc8004_address: address }
    }
}
