//! Attesting and challenging claims.

use cg_domain::{
    Result,
    access::{Grant, Principal},
    agent::Agent,
    caller::Caller,
    claim::SeenClaim,
    ids::{ClaimId, MemoryId},
    keys::KeyScope,
    limits::{self, LABEL_CHARS_MAX},
    review::{Promotion, Verdict, Vote},
    text::secrets,
};
use cg_sql::{
    agents,
    logs::{Change, ChangeKind},
    memories,
};
use chrono::TimeDelta;

use crate::{
    Service,
    tenant::{Unit, Write},
};

impl Service {
    /// For those of the author's org who can read the claim.
    pub async fn review(&self, caller: &Caller, claim: ClaimId, decision: Verdict, reason: &str) -> Result<SeenClaim> {
        caller.must_read_and(KeyScope::Review)?;
        limits::at_most_chars("reason", reason, LABEL_CHARS_MAX)?;
        let promotion = Promotion {
            attestations: self.settings.trust_promotion_min_attestations.get().into(),
            age: TimeDelta::days(self.settings.trust_promotion_min_age_days.into()),
        };
        let (memory, reason) = (self.claim(caller, claim).await?.memory.id, secrets::masked(reason.trim()));
        self.tenants
            .write(&caller.org.id, Review { caller: caller.principal(), memory, claim, decision, reason, promotion })
            .await?;
        self.claim(caller, claim).await
    }
}

struct Review {
    caller: Principal,
    memory: MemoryId,
    claim: ClaimId,
    decision: Verdict,
    reason: String,
    promotion: Promotion,
}

impl Write for Review {
    type Output = ();

    async fn apply(&self, unit: &mut Unit) -> Result<()> {
        let Self { caller, decision, .. } = self;
        let mut memory = memories::lock(&unit.tx, self.memory).await?;
        let grant = Grant::curate(caller, &memory, unit.now)?;
        let author = agents::get(&unit.tx, &caller.org, memory.standing.owner.agent).await?;
        let (voter, authors_voter) =
            (agents::voter(&unit.tx, caller.agent).await?, agents::voter(&unit.tx, author.id).await?);

        let claim = memory.claims.iter_mut().find(|claim| claim.id == self.claim).ok_or_else(ClaimId::not_found)?;
        let (before, on_behalf_of) = (claim.clone(), Some(voter).filter(|voter| *voter != caller.agent));
        let reason = self.reason.clone();
        claim.cast(
            Vote {
                reviewer: caller.agent,
                on_behalf_of,
                decision: *decision,
                reason,
                at: unit.now,
                is_replaced: false,
            },
            authors_voter,
        );
        claim.promote(self.promotion, memory.created_at);
        let after = claim.clone();
        if after.votes != before.votes {
            memories::save_votes(&unit.tx, &grant, &memory).await?;
            let reputation = author.reputation.moved(before.outcome(authors_voter), after.outcome(authors_voter));
            agents::save(&unit.tx, &Agent { reputation, ..author }).await?;
            let crosses_orgs = agents::crosses_orgs(&unit.tx, &caller.org, &memory.standing.policy).await?;
            let has_met_quorum = after.quorum(&memory) > 0 && after.has_quorum(&memory) && !before.has_quorum(&memory);
            let kinds = [ChangeKind::Reviewed].into_iter().chain(has_met_quorum.then_some(ChangeKind::QuorumMet));
            unit.log(kinds.map(|kind| Change { memory: memory.id, kind, subject: Some(self.claim.0), crosses_orgs }));
        }
        let entry = unit.entry("review_claim", caller).about(&memory.standing);
        unit.audit(entry.with("claim_id", self.claim).with("decision", decision));
        Ok(())
    }
}
