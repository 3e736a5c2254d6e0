//! Teammates' votes on a claim, and the reputation that they give its author.

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};

use super::{
    Memory, ValidationStatus,
    claim::{Claim, VisibleClaim},
};
use crate::{
    access::policy::Visibility,
    core::{ids::AgentId, time::Timestamp},
    identity::reputation::Reputation,
    named_enum,
};

const REPLACED_VOTES_MAX: usize = 20;

named_enum! {
    #[schema(as = ReviewDecision)]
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

/// Stored as JSON with its claim, oldest first, under these names.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Vote {
    pub reviewer: AgentId,
    /// Whose vote this counts as, if not the reviewer's: an agent votes as the agent that registered it.
    #[serde(default)]
    pub on_behalf_of: Option<AgentId>,
    pub decision: Verdict,
    pub reason: String,
    pub at: Timestamp,
    /// A replaced vote does not count, and is kept for the claim's provenance.
    #[serde(default)]
    pub is_replaced: bool,
    /// A person cast it on a claim of their own agents. It counts, and those agents cannot replace it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_by_person: bool,
}

/// Why a vote was not counted.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Uncounted {
    OwnClaim,
    PersonHasVoted,
}

impl Uncounted {
    pub fn reason(self) -> &'static str {
        match self {
            Self::OwnClaim => {
                "an API key cannot attest a claim of its own agent, or of an agent that votes as the same one; \
                 a person can, from their login or in the console"
            }
            Self::PersonHasVoted => {
                "the person that this agent votes as has reviewed the claim, and only they can change that"
            }
        }
    }
}

/// Where reviews have put a claim, from worst to best. Unlike a validation status, it needs no quorum.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    Challenged,
    Unreviewed,
    Attested,
}

impl VisibleClaim {
    /// Another org can praise its own claims, so of its reviews only a challenge counts.
    pub fn standing(&self) -> Standing {
        if self.votes_for(Verdict::Challenged) > 0 {
            Standing::Challenged
        } else if self.votes_for(Verdict::Attested) > 0 && !self.memory.has_others_votes() {
            Standing::Attested
        } else {
            Standing::Unreviewed
        }
    }

    /// Whether reviews have settled a conflict between the two for this one.
    pub fn beats(&self, rival: &Self) -> bool {
        self.standing() == Standing::Attested && rival.standing() == Standing::Challenged
    }
}

impl Vote {
    pub fn voter(&self) -> AgentId {
        self.on_behalf_of.unwrap_or(self.reviewer)
    }
}

/// What it takes for an attested claim to become trusted.
#[derive(Debug, Clone, Copy)]
pub struct Promotion {
    pub attestations: usize,
    pub age: TimeDelta,
}

impl Claim {
    /// Replaces the voter's earlier vote. `author` is the author's voter id. An author's own attestation only
    /// withdraws its challenge.
    pub fn cast(&mut self, vote: Vote, author: AgentId) -> Option<Uncounted> {
        if !vote.is_by_person && self.current_votes().any(|it| it.is_by_person && it.voter() == vote.voter()) {
            return Some(Uncounted::PersonHasVoted);
        }
        self.votes
            .iter_mut()
            .filter(|earlier| earlier.voter() == vote.voter())
            .for_each(|earlier| earlier.is_replaced = true);
        let surplus = self.votes.iter().filter(|vote| vote.is_replaced).count().saturating_sub(REPLACED_VOTES_MAX);
        self.votes.extract_if(.., |vote| vote.is_replaced).take(surplus).for_each(drop);
        let counts = vote.voter() != author || vote.is_by_person || vote.decision == Verdict::Challenged;
        self.votes.extend(counts.then_some(vote));
        (!counts).then_some(Uncounted::OwnClaim)
    }

    /// Takes the reviews of a claim of the memory that this one corrects, if the words are the same. Under another heading
    /// they may mean something else, so then only challenges stay: an author must not be able to edit those away.
    pub fn inherit_reviews(&mut self, earlier: &[Self]) {
        let same_words = || earlier.iter().filter(|it| it.statement == self.statement);
        (self.votes, self.trusted_from) = match same_words().find(|it| it.context == self.context) {
            Some(same) => (same.votes.clone(), same.trusted_from),
            None => {
                let challenged = same_words().find(|it| it.votes_for(Verdict::Challenged) > 0);
                let votes = challenged.into_iter().flat_map(Self::current_votes);
                (votes.filter(|vote| vote.decision == Verdict::Challenged).cloned().collect(), None)
            }
        };
    }

    pub fn current_votes(&self) -> impl DoubleEndedIterator<Item = &Vote> {
        self.votes.iter().filter(|vote| !vote.is_replaced)
    }

    pub fn votes_for(&self, decision: Verdict) -> usize {
        self.current_votes().filter(|vote| vote.decision == decision).count()
    }

    /// Call it after a vote. The age counts from when the claim was stored.
    pub fn promote(&mut self, promotion: Promotion, stored_at: Timestamp) {
        self.trusted_from =
            (self.votes_for(Verdict::Attested) >= promotion.attestations).then(|| stored_at + promotion.age);
    }

    /// The verdict that counts towards the author's reputation. The author's own votes are ignored.
    pub fn outcome(&self, author: AgentId) -> Option<Verdict> {
        self.current_votes().filter(|vote| vote.voter() != author).map(|vote| vote.decision).max()
    }

    pub fn impact(&self, memory: &Memory) -> Impact {
        let policy = &memory.access_attrs.policy;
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

    /// The status from the votes alone, ignoring expiry and age. A challenge holds until its voter changes it.
    pub fn review_status(&self, memory: &Memory) -> ValidationStatus {
        if self.votes_for(Verdict::Challenged) > 0 {
            ValidationStatus::Challenged
        } else if self.votes_for(Verdict::Attested) > 0 && self.has_quorum(memory) {
            ValidationStatus::Attested
        } else {
            ValidationStatus::Unreviewed
        }
    }

    pub fn is_attested(&self, memory: &Memory) -> bool {
        self.review_status(memory) == ValidationStatus::Attested
    }

    pub fn status(&self, memory: &Memory, now: Timestamp) -> ValidationStatus {
        match self.review_status(memory) {
            _ if memory.is_expired(now) => ValidationStatus::Expired,
            ValidationStatus::Attested if self.trusted_from.is_some_and(|from| from <= now) => {
                ValidationStatus::Trusted
            }
            status => status,
        }
    }

    pub fn reviewed_at(&self) -> Option<Timestamp> {
        self.current_votes().next_back().map(|vote| vote.at)
    }
}

impl Reputation {
    /// The reputation after one claim's outcome has changed.
    pub fn moved(self, from: Option<Verdict>, to: Option<Verdict>) -> Self {
        let change = |count: i32, decision| {
            (count - i32::from(from == Some(decision))).max(0).saturating_add((to == Some(decision)).into())
        };
        Self {
            attested: change(self.attested, Verdict::Attested),
            challenged: change(self.challenged, Verdict::Challenged),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use uuid::Uuid;

    use super::*;

    #[test]
    fn reputation_follows_its_formula() {
        let score = |(attested, challenged)| Reputation { attested, challenged }.score();
        assert_eq!([(0, 0), (1, 0), (1, 1), (0, 1), (40, 0)].map(score), [0.0, 0.71, 0.38, 0.01, 1.0]);
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn only_each_voters_latest_vote_counts(votes in prop::collection::vec((0..4_u128, any::<bool>()), 0..60)) {
            let (mut claim, id) = (crate::memories::claim::extract("A claim", Uuid::nil).remove(0), |n| AgentId(Uuid::from_u128(n)));
            let mut reputation = Reputation::default();
            for (number, &(voter, attests)) in (100..).zip(&votes) {
                let (decision, before) = (if attests { Verdict::Attested } else { Verdict::Challenged }, claim.outcome(id(0)));
                let at = Timestamp::UNIX_EPOCH;
                claim.cast(Vote { reviewer: id(number), on_behalf_of: Some(id(voter)), decision, reason: String::new(), at, is_replaced: false, is_by_person: false }, id(0));
                reputation = reputation.moved(before, claim.outcome(id(0)));
            }
            let last: std::collections::HashMap<_, _> = votes.into_iter().collect();
            prop_assert_eq!(claim.votes_for(Verdict::Attested), last.iter().filter(|(voter, attests)| **voter > 0 && **attests).count());
            prop_assert_eq!(claim.votes_for(Verdict::Challenged), last.values().filter(|attests| !**attests).count());
            prop_assert_eq!(reputation, Reputation::default().moved(None, claim.outcome(id(0))));
            prop_assert!(claim.votes.len() <= REPLACED_VOTES_MAX + 4);
        }
    }
}
