//! Teammates' votes on a claim. Each reviewer has one, and the author's own attestation counts for nothing.

use serde::{Deserialize, Serialize};

use crate::{
    claim::Claim,
    ids::AgentId,
    memory::{Memory, ValidationStatus},
    named_enum,
    policy::Visibility,
    time::Timestamp,
};

named_enum! {
    Verdict {
        #[serde(alias = "attest")]
        Attested = "attested",
        #[serde(alias = "challenge")]
        Challenged = "challenged",
    }
}

named_enum! {
    Impact {
        Low = "low",
        Medium = "medium",
        High = "high",
        Critical = "critical",
    }
}

/// Stored as JSON with its claim, under these names.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Vote {
    pub reviewer: AgentId,
    pub decision: Verdict,
    pub reason: String,
    pub at: Timestamp,
}

impl Claim {
    /// Replaces the reviewer's earlier vote.
    pub fn cast(&mut self, vote: Vote, author: AgentId) {
        self.votes.retain(|earlier| earlier.reviewer != vote.reviewer);
        self.votes.extend((vote.reviewer != author || vote.decision == Verdict::Challenged).then_some(vote));
    }

    pub fn votes_for(&self, decision: Verdict) -> usize {
        self.votes.iter().filter(|vote| vote.decision == decision).count()
    }

    pub fn impact(&self, memory: &Memory) -> Impact {
        let policy = &memory.standing.policy;
        match (!policy.price.is_free(), policy.visibility, self.entities.len()) {
            (true, Visibility::Published, 3..) => Impact::Critical,
            (true, ..) | (_, Visibility::Published, 2..) => Impact::High,
            (_, Visibility::Shared | Visibility::Published, 1..) => Impact::Medium,
            _ => Impact::Low,
        }
    }

    pub fn quorum(&self, memory: &Memory) -> usize {
        if self.impact(memory) >= Impact::High { 2 } else { 0 }
    }

    pub fn has_quorum(&self, memory: &Memory) -> bool {
        self.votes_for(Verdict::Challenged) == 0 && self.votes_for(Verdict::Attested) >= self.quorum(memory)
    }

    /// A challenge stands until its reviewer changes it.
    pub fn status(&self, memory: &Memory, now: Timestamp) -> ValidationStatus {
        if memory.is_expired(now) {
            ValidationStatus::Expired
        } else if self.votes_for(Verdict::Challenged) > 0 {
            ValidationStatus::Challenged
        } else if !self.votes.is_empty() && self.has_quorum(memory) {
            ValidationStatus::Attested
        } else {
            ValidationStatus::Unreviewed
        }
    }

    pub fn reviewed_at(&self) -> Option<Timestamp> {
        self.votes.last().map(|vote| vote.at)
    }
}
