//! Attesting and challenging claims.

use std::collections::HashSet;

use cg_actors::tenant::{UnitOfWork, Write};
use cg_domain::{
    Result,
    core::{
        ids::{AgentId, ClaimId, MemoryId},
        limits::{self, LABEL_CHARS_MAX},
        principal::Principal,
        time::Timestamp,
    },
    identity::{agent::Agent, caller::Caller, keys::KeyScope},
    memories::{
        claim::{Claim, VisibleClaim},
        grant::Grant,
        votes::{Promotion, Uncounted, Verdict, Vote},
    },
    orgs::audit::AuditEntry,
};
use cg_sql::{
    db::logs::{Change, ChangeKind},
    federation::replicas,
    identity::agents,
};
use chrono::TimeDelta;

use crate::{Service, core, memories};

/// A claim after a review.
pub struct Reviewed {
    pub claim: VisibleClaim,
    pub uncounted: Option<Uncounted>,
}

/// Attests or challenges a claim. The caller must be of the author's org, except that each org reviews a peer's claim
/// for itself.
pub async fn review(
    service: &Service,
    caller: &Caller,
    claim: ClaimId,
    decision: Verdict,
    reason: &str,
) -> Result<Reviewed> {
    caller.must_read_and(KeyScope::Review)?;
    let reason = checked_reason(service, caller, reason).await?;
    let reviewed = memories::get_claim(service, caller, claim).await?;
    let review = ReviewClaim::new(service, caller, &reviewed, decision, reason);
    let uncounted = match reviewed.memory.access_attrs.owner.org.is_remote() {
        true => service.tenants.write(&caller.org.id, ReviewPeerClaim(review)).await?,
        false => service.tenants.write(&caller.org.id, review).await?,
    };
    Ok(Reviewed { claim: memories::get_claim(service, caller, claim).await?, uncounted })
}

/// Those of `authors` that vote under the same identity as the caller, so that only a person can attest their claims.
pub async fn voting_as_caller(
    service: &Service,
    caller: &Caller,
    authors: HashSet<AgentId>,
) -> Result<HashSet<AgentId>> {
    caller.must_have(KeyScope::Read)?;
    let conn = service.db.tenant(&caller.org.id).await?;
    let voter = agents::voter(&conn, caller.agent.id).await?;
    let mut same = HashSet::new();
    for author in authors {
        same.extend((agents::voter(&conn, author).await? == voter).then_some(author));
    }
    Ok(same)
}

pub(super) async fn checked_reason(service: &Service, caller: &Caller, reason: &str) -> Result<String> {
    limits::at_most_chars("reason", reason, LABEL_CHARS_MAX)?;
    Ok(core::content_rules(service, &caller.org).await?.masked(reason.trim()))
}

pub(super) struct ReviewClaim {
    pub caller: Principal,
    pub is_by_person: bool,
    pub memory: MemoryId,
    pub claim: ClaimId,
    decision: Verdict,
    reason: String,
    promotion: Promotion,
}

impl ReviewClaim {
    pub fn new(service: &Service, caller: &Caller, claim: &VisibleClaim, decision: Verdict, reason: String) -> Self {
        let promotion = Promotion {
            attestations: service.settings.trust_promotion_min_attestations.get().into(),
            age: TimeDelta::days(service.settings.trust_promotion_min_age_days.into()),
        };
        Self {
            caller: caller.principal(),
            is_by_person: caller.is_person(),
            memory: claim.memory.id,
            claim: claim.id,
            decision,
            reason,
            promotion,
        }
    }

    /// `author` is the identity that the claim's author votes as.
    async fn cast(
        &self,
        unit: &UnitOfWork,
        claim: &mut Claim,
        author: AgentId,
        stored_at: Timestamp,
    ) -> Result<Option<Uncounted>> {
        let voter = agents::voter(&unit.tx, self.caller.agent).await?;
        let vote = Vote {
            reviewer: self.caller.agent,
            on_behalf_of: Some(voter).filter(|voter| *voter != self.caller.agent),
            decision: self.decision,
            reason: self.reason.clone(),
            at: unit.now,
            is_replaced: false,
            is_by_person: self.is_by_person && voter == author,
        };
        let uncounted = claim.cast(vote, author);
        claim.promote(self.promotion, stored_at);
        Ok(uncounted)
    }

    fn entry(&self, unit: &UnitOfWork) -> AuditEntry {
        unit.entry("review_claim", &self.caller).with("claim_id", self.claim).with("decision", self.decision)
    }
}

impl Write for ReviewClaim {
    type Output = Option<Uncounted>;

    async fn apply(&self, unit: &mut UnitOfWork) -> Result<Self::Output> {
        let caller = &self.caller;
        let mut memory = cg_sql::memories::lock(&unit.tx, self.memory).await?;
        let grant = Grant::curate(caller, &memory, unit.now)?;
        let author = agents::get(&unit.tx, &caller.org, memory.access_attrs.owner.agent).await?;
        let authors_voter = agents::voter(&unit.tx, author.id).await?;

        let claim = memory.claims.iter_mut().find(|claim| claim.id == self.claim).ok_or_else(ClaimId::not_found)?;
        let before = claim.clone();
        let uncounted = self.cast(unit, claim, authors_voter, memory.created_at).await?;
        let after = claim.clone();
        if after.votes != before.votes {
            cg_sql::memories::save_votes(&unit.tx, &grant, &memory).await?;
            let reputation = author.reputation.moved(before.outcome(authors_voter), after.outcome(authors_voter));
            agents::save(&unit.tx, &Agent { reputation, ..author }).await?;
            let crosses_orgs = agents::crosses_orgs(&unit.tx, &caller.org, &memory.access_attrs.policy).await?;
            let has_met_quorum = after.quorum(&memory) > 0 && after.has_quorum(&memory) && !before.has_quorum(&memory);
            let kinds = [ChangeKind::Reviewed].into_iter().chain(has_met_quorum.then_some(ChangeKind::QuorumMet));
            unit.log(
                kinds.map(|kind| Change { subject: Some(self.claim.0), ..Change::new(memory.id, kind, crosses_orgs) }),
            );
        }
        unit.audit(self.entry(unit).about(&memory.access_attrs));
        Ok(uncounted)
    }
}

/// A review of a peer's claim. The org's lock orders its votes, so the replica needs no lock.
struct ReviewPeerClaim(ReviewClaim);

impl Write for ReviewPeerClaim {
    type Output = Option<Uncounted>;

    async fn apply(&self, unit: &mut UnitOfWork) -> Result<Self::Output> {
        let Self(review) = self;
        let memory = cg_sql::memories::get(&unit.tx, review.memory).await?;
        let mut claim = memory.claims.iter().find(|it| it.id == review.claim).ok_or_else(ClaimId::not_found)?.clone();
        let uncounted = review.cast(unit, &mut claim, memory.access_attrs.owner.agent, memory.created_at).await?;
        replicas::save_votes(&unit.tx, &memory, &claim).await?;
        unit.log([Change {
            user_hash: None,
            memory: memory.id,
            kind: ChangeKind::Reviewed,
            subject: Some(claim.id.0),
            crosses_orgs: false,
        }]);
        unit.audit(review.entry(unit));
        Ok(uncounted)
    }
}
