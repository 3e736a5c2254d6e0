//! Attesting and challenging claims.

use cg_domain::{
    Result,
    access::{Grant, Principal},
    caller::Caller,
    claim::SeenClaim,
    ids::{ClaimId, MemoryId},
    keys::KeyScope,
    limits::{self, LABEL_CHARS_MAX},
    review::{Verdict, Vote},
    text::secrets,
};
use cg_sql::memories;

use crate::{
    Service, clock,
    tenant::{Unit, Write},
};

impl Service {
    /// For those of the author's org who can read the claim.
    pub async fn review(&self, caller: &Caller, claim: ClaimId, decision: Verdict, reason: &str) -> Result<SeenClaim> {
        caller.must_read_and(KeyScope::Review)?;
        limits::at_most_chars("reason", reason, LABEL_CHARS_MAX)?;
        let memory = self.claim(caller, claim).await?.memory.id;
        let vote =
            Vote { reviewer: caller.agent.id, decision, reason: secrets::masked(reason.trim()), at: clock::now() };
        self.tenants.write(&caller.agent.org, Review { caller: caller.principal(), memory, claim, vote }).await?;
        self.claim(caller, claim).await
    }
}

struct Review {
    caller: Principal,
    memory: MemoryId,
    claim: ClaimId,
    vote: Vote,
}

impl Write for Review {
    type Output = ();

    async fn apply(&self, unit: &mut Unit) -> Result<()> {
        let mut memory = memories::lock(&unit.tx, self.memory).await?;
        let grant = Grant::curate(&self.caller, &memory, unit.now)?;
        let claim = memory.claims.iter_mut().find(|claim| claim.id == self.claim).ok_or_else(ClaimId::not_found)?;
        claim.cast(self.vote.clone(), memory.standing.owner.agent);
        memories::save_votes(&unit.tx, &grant, &memory).await?;
        let entry = unit.entry("review_claim", &self.caller).about(&memory.standing);
        unit.audit(entry.with("claim_id", self.claim).with("decision", self.vote.decision));
        Ok(())
    }
}
