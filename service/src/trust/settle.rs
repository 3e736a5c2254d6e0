//! Settling a conflict: one side is attested and all the others are challenged, in one transaction.

use cg_actors::tenant::{UnitOfWork, Write};
use cg_domain::{
    Code, Result,
    core::ids::ClaimId,
    identity::{caller::Caller, keys::KeyScope},
    memories::{grant::Grant, votes::Verdict},
    recall::hits::Hit,
};
use cg_sql::identity::agents;

use super::review::{ReviewClaim, checked_reason};
use crate::{Service, memories};

const LOSERS_REASON: &str = "another side of the conflict is right";

/// Settles a conflict for `winner`, and returns the history of its fact.
pub async fn settle(service: &Service, caller: &Caller, winner: ClaimId, reason: &str) -> Result<Vec<Hit>> {
    caller.must_read_and(KeyScope::Review)?;
    let reason = checked_reason(service, caller, reason).await?;
    let (claim, links) = memories::linked_claim(service, caller, winner).await?;
    if claim.memory.is_of_another_org() {
        return Err(Code::Forbidden.because("only the authors' org may settle their conflict"));
    }
    let losers = links.contradicting(&claim);
    if losers.is_empty() {
        return Err(Code::BrokenRule.at("claim_id", "is in no conflict"));
    }
    let challenge = |loser| ReviewClaim::new(service, caller, loser, Verdict::Challenged, LOSERS_REASON.into());
    let write = SettleConflict {
        attestation: ReviewClaim::new(service, caller, &claim, Verdict::Attested, reason),
        challenges: losers.into_iter().map(challenge).collect(),
    };
    service.tenants.write(&caller.org.id, write).await?;
    memories::history(service, caller, winner).await
}

struct SettleConflict {
    attestation: ReviewClaim,
    challenges: Vec<ReviewClaim>,
}

impl Write for SettleConflict {
    type Output = ();

    async fn apply(&self, unit: &mut UnitOfWork) -> Result<()> {
        let ReviewClaim { caller, is_by_person, claim: winner, .. } = &self.attestation;
        let reviews = || self.challenges.iter().chain([&self.attestation]);
        let voter = agents::voter(&unit.tx, caller.agent).await?;
        // Every side is checked first, since a refusal must come before any change.
        for review in reviews() {
            let memory = cg_sql::memories::lock(&unit.tx, review.memory).await?;
            Grant::curate(caller, &memory, unit.now)?;
            let author = memory.access_attrs.owner.agent;
            // A person may judge between the agents that they registered.
            if author == caller.agent || (!is_by_person && agents::voter(&unit.tx, author).await? == voter) {
                return Err(Code::Forbidden.because("a party to a conflict may not settle it"));
            }
            let mut votes = memory.claims.iter().filter(|it| it.id == *winner).flat_map(|it| it.current_votes());
            if votes.any(|vote| vote.decision == Verdict::Challenged && vote.voter() != voter) {
                return Err(
                    Code::BrokenRule.at("claim_id", "is challenged by another reviewer, who must withdraw that first")
                );
            }
        }
        for review in reviews() {
            review.apply(unit).await?;
        }
        Ok(())
    }
}
