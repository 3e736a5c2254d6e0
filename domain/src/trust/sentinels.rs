//! The three sentinels' verdicts on a claim, and the review tasks that they open. A verdict never changes the claim.

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::{
    access::policy::Visibility,
    core::{
        ids::{AgentId, ClaimId, MemoryId, VerdictId},
        sha256,
        time::Timestamp,
    },
    memories::{
        ValidationStatus,
        claim::{CONFIDENT, Claim, VisibleClaim},
        votes::Verdict as Review,
    },
    named_enum,
    text::{self, terms},
};

const HEDGES: &[&str] = &[
    "maybe",
    "perhaps",
    "probably",
    "possibly",
    "apparently",
    "allegedly",
    "i think",
    "i guess",
    "not sure",
    "unconfirmed",
];
/// A long document gets a few tasks, and not one for each sentence.
pub const TASKS_PER_MEMORY_MAX: usize = 3;

named_enum! {
    Sentinel {
        Duplicate = "sentinel_duplicate",
        Conflict = "sentinel_conflict",
        Quality = "sentinel_quality",
    }
}

impl Sentinel {
    pub fn agent(self) -> AgentId {
        AgentId(Uuid::from_u128(self as u128 + 1))
    }
}

named_enum! {
    #[schema(as = SentinelDecision)]
    Decision {
        Pass = "pass",
        Validate = "validate",
        Dispute = "dispute",
        Reject = "reject",
        NeedsReview = "needs_review",
        Block = "block",
    }
}

named_enum! {
    Flaw {
        Empty = "empty",
        Hedged = "hedged",
        Slight = "slight",
        Unanchored = "unanchored",
    }
}

impl Flaw {
    pub fn of(claim: &Claim) -> Option<Self> {
        let words = claim.statement.to_lowercase().split(|c: char| !c.is_alphanumeric()).collect::<Vec<_>>().join(" ");
        let padded = format!(" {words} ");
        let flaws = [
            (Self::Empty, terms::words(&claim.statement).is_empty()),
            (Self::Hedged, HEDGES.iter().any(|hedge| padded.contains(&format!(" {hedge} ")))),
            (Self::Slight, claim.confidence < CONFIDENT),
            (Self::Unanchored, claim.entities.is_empty()),
        ];
        flaws.into_iter().find_map(|(flaw, applies)| applies.then_some(flaw))
    }
}

/// A claim that a finding refers to.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct ClaimRef {
    pub memory: MemoryId,
    pub claim: ClaimId,
}

impl From<&VisibleClaim> for ClaimRef {
    fn from(claim: &VisibleClaim) -> Self {
        Self { memory: claim.memory.id, claim: claim.id }
    }
}

/// What the sentinels found about one claim. Stored as JSON under these names. It holds no text.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub repeats: Option<ClaimRef>,
    pub disputes: Vec<ClaimRef>,
    pub flaw: Option<Flaw>,
}

#[derive(Debug, Clone)]
pub struct Verdict {
    pub sentinel: Sentinel,
    pub decision: Decision,
    pub reason: &'static str,
    pub other: Option<ClaimId>,
}

impl Verdict {
    pub fn id(&self, claim: ClaimId) -> VerdictId {
        VerdictId(Uuid::from_bytes(
            sha256::digest(format!("{}{claim}", self.sentinel)).first_chunk().copied().unwrap_or_default(),
        ))
    }
}

impl Finding {
    pub fn named(&self) -> impl Iterator<Item = &ClaimRef> {
        self.repeats.iter().chain(&self.disputes)
    }

    /// Removes references to claims that the reader cannot read.
    pub fn narrowed(mut self, is_readable: impl Fn(&ClaimRef) -> bool) -> Self {
        self.disputes.retain(&is_readable);
        Self { repeats: self.repeats.filter(is_readable), ..self }
    }

    pub fn verdicts(&self) -> [Verdict; 3] {
        let duplicate = match self.repeats {
            Some(_) => (Decision::Block, "an earlier claim says the same"),
            None => (Decision::Pass, "no earlier claim says the same"),
        };
        let conflict = match self.disputes.first() {
            Some(_) => (Decision::Dispute, "another author's claim cannot be true beside it"),
            None => (Decision::Pass, "no other author was found to contradict it"),
        };
        let quality = match self.flaw {
            Some(Flaw::Empty) => (Decision::Reject, "it has no word that carries meaning"),
            Some(Flaw::Hedged) => (Decision::NeedsReview, "its author is unsure of it"),
            Some(Flaw::Slight) => (Decision::NeedsReview, "it is very short, or a question"),
            Some(Flaw::Unanchored) => (Decision::NeedsReview, "it names no entity"),
            None => (Decision::Validate, "it is a full statement about a named entity; its truth was not checked"),
        };
        let verdict = |sentinel, (decision, reason), other: Option<&ClaimRef>| Verdict {
            sentinel,
            decision,
            reason,
            other: other.map(|it| it.claim),
        };
        [
            verdict(Sentinel::Duplicate, duplicate, self.repeats.as_ref()),
            verdict(Sentinel::Conflict, conflict, self.disputes.first()),
            verdict(Sentinel::Quality, quality, None),
        ]
    }

    /// Why a person should review the claim, if at all. Private claims and duplicates get no task.
    pub fn task(&self, claim: &VisibleClaim) -> Option<TaskReason> {
        let reasons = [
            (TaskReason::Conflict, !self.disputes.is_empty()),
            (TaskReason::HighImpact, claim.quorum(&claim.memory) > 0),
            (TaskReason::LowConfidence, self.flaw == Some(Flaw::Hedged)),
        ];
        let is_worth_it = claim.memory.access_attrs.policy.visibility != Visibility::Private && self.repeats.is_none();
        reasons.into_iter().find_map(|(reason, applies)| (applies && is_worth_it).then_some(reason))
    }
}

/// Equal for claims that say the same within an org's scope and for one user, and never 0.
pub fn repeat_key(claim: &VisibleClaim) -> i64 {
    let access_attrs = &claim.memory.access_attrs;
    let name =
        format!("{}\n{}\n{}", access_attrs.owner.org, access_attrs.scope.as_str(), text::fingerprint(&claim.in_full()));
    terms::label("repeat", &access_attrs.owner.users.qualify(name)).cast_signed() | 1
}

named_enum! {
    /// The most urgent first.
    TaskReason {
        Conflict = "conflict",
        SourceWithdrawn = "source_withdrawn",
        NegativeFeedback = "negative_feedback",
        HighImpact = "high_impact",
        LowConfidence = "low_confidence",
    }
}

#[derive(Debug, Clone)]
pub struct Task {
    pub claim: VisibleClaim,
    pub reason: TaskReason,
    /// The other side of a conflict.
    pub rival: Option<VisibleClaim>,
    pub created_at: Timestamp,
}

impl Task {
    /// The tasks that are known as soon as a memory is stored. Conflicts are found later.
    pub fn at_once(claims: impl Iterator<Item = VisibleClaim>) -> Vec<Self> {
        let task = |claim: VisibleClaim| {
            let reason = Finding { flaw: Flaw::of(&claim), ..Finding::default() }.task(&claim)?;
            Some(Self { created_at: claim.memory.created_at, claim, reason, rival: None })
        };
        let is_shared = |claim: &VisibleClaim| claim.memory.access_attrs.policy.visibility != Visibility::Private;
        let mut tasks: Vec<_> = claims.take_while(is_shared).filter_map(task).collect();
        tasks.sort_by_key(|task| task.reason);
        tasks.truncate(TASKS_PER_MEMORY_MAX);
        tasks
    }

    /// When the task was resolved, by a review of the claim or a challenge of its rival.
    pub fn resolved_at(&self) -> Option<Timestamp> {
        if matches!(self.reason, TaskReason::SourceWithdrawn | TaskReason::NegativeFeedback) {
            return self.claim.reviewed_at().filter(|at| *at > self.created_at);
        }
        if self.claim.review_status(&self.claim.memory) != ValidationStatus::Unreviewed {
            return self.claim.reviewed_at();
        }
        self.rival.as_ref().filter(|rival| rival.votes_for(Review::Challenged) > 0)?.reviewed_at()
    }
}

#[cfg(test)]
mod tests {
    use super::{Flaw::*, *};

    #[test]
    fn flaws_go_by_whole_words() {
        let flaw = |text| Flaw::of(&crate::memories::claim::extract(text, Uuid::nil).remove(0));
        let texts = [
            "It is what it is",
            "Norland Freight ships on Mondays, I think",
            "Who owns billing?",
            "the nightly backup of the orders table takes about two hours to finish",
            "Maybelline Labs pays Norland Freight each month",
        ];
        assert_eq!(texts.map(flaw), [Some(Empty), Some(Hedged), Some(Slight), Some(Unanchored), None]);
    }
}
