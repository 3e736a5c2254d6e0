//! How a fact has changed, and a caller's override of whether one claim supersedes another.

use cg_actors::{
    clock,
    tenant::{UnitOfWork, Write, lineage},
};
use cg_domain::{
    Code, Result,
    core::{
        ids::{ClaimId, MemoryId, OrgId},
        limits,
        principal::Principal,
    },
    identity::{
        caller::{Caller, ReadOptions},
        keys::KeyScope,
    },
    memories::{
        Memory,
        claim::VisibleClaim,
        facts::links::{ClaimLinks, SupersessionOverride},
        grant::Grant,
        item::ItemRef,
        replacement::{self, REPLACED_CLAIMS_MAX},
    },
    recall::hits::Hit,
};
use cg_sql::memories::overrides;

use super::{
    browse,
    claim_links::{RECALLED_STATEMENTS_MAX, load_links},
    visible::VisibleMemories,
};
use crate::Service;

const HISTORY_STATEMENTS_MAX: usize = 200;

/// How the fact that a claim states has changed, oldest first.
pub async fn history(service: &Service, caller: &Caller, id: ClaimId) -> Result<Vec<Hit>> {
    let (claim, links) = linked_claim(service, caller, id).await?;
    service.compute.run(move || links.history(&claim)).await
}

/// The claims' links to what supersedes or disputes them, as far as the caller can read that.
pub async fn link_claims(service: &Service, caller: &Caller, claims: Vec<VisibleClaim>) -> Result<ClaimLinks> {
    caller.must_have(KeyScope::Read)?;
    let read_context = caller.read_context(&ReadOptions::of_every_org(), clock::now());
    let conn = service.db.reader(&read_context.reader).await?;
    let loaded = claims.iter().map(|claim| (claim.memory.id, claim.memory.clone())).collect();
    load_links(&conn, Some(&service.compute), &read_context, None, claims, loaded, RECALLED_STATEMENTS_MAX).await
}

/// A claim, with all that the caller can read of its fact.
pub(crate) async fn linked_claim(
    service: &Service,
    caller: &Caller,
    id: ClaimId,
) -> Result<(VisibleClaim, ClaimLinks)> {
    let claim = browse::get_claim(service, caller, id).await?;
    let read_context = caller.read_context(&ReadOptions::of_every_org(), clock::now());
    let conn = service.db.reader(&read_context.reader).await?;
    let start = vec![claim.clone()];
    let links = load_links(
        &conn,
        Some(&service.compute),
        &read_context,
        None,
        start,
        VisibleMemories::new(),
        HISTORY_STATEMENTS_MAX,
    )
    .await?;
    Ok((claim, links))
}

/// Says that one of the caller's own claims is superseded by another of its org and scope, or that both are true.
pub async fn override_supersession(
    service: &Service,
    caller: &Caller,
    pair_override: SupersessionOverride,
) -> Result<Vec<Hit>> {
    caller.must_read_and(KeyScope::Write)?;
    let older = browse::get_claim(service, caller, pair_override.older).await?;
    let newer = browse::get_claim(service, caller, pair_override.newer).await?;
    // An override from before users were told apart can still be undone.
    let is_undone_across_users = !pair_override.supersedes
        && older.memory.access_attrs.owner.users == newer.memory.access_attrs.owner.users
        && older.memory.access_attrs.owner.org == newer.memory.access_attrs.owner.org
        && older.memory.access_attrs.scope == newer.memory.access_attrs.scope;
    if older.id == newer.id || !(older.memory.is_comparable_with(&newer.memory) || is_undone_across_users) {
        return Err(Code::BrokenRule.at("by", "must be another claim of the same org, scope and user"));
    }
    let write =
        SaveOverride { caller: caller.principal(), pair_override, older: older.memory.id, newer: newer.memory.id };
    service.tenants.write(&caller.agent.org, write).await?;
    history(service, caller, pair_override.older).await
}

pub(super) struct SaveOverride {
    pub caller: Principal,
    pair_override: SupersessionOverride,
    pub older: MemoryId,
    newer: MemoryId,
}

/// The overrides by which a memory that is about to be stored supersedes the claims that it `replaces`.
pub(super) async fn replacements(
    service: &Service,
    caller: &Caller,
    new: &Memory,
    replaces: &[ClaimId],
) -> Result<Vec<SaveOverride>> {
    limits::at_most_items("replaces", replaces.len(), REPLACED_CLAIMS_MAX)?;
    let mut overrides = Vec::new();
    for (index, id) in replaces.iter().enumerate() {
        let field = format!("replaces[{index}]");
        let old = browse::get_claim(service, caller, *id).await.map_err(|error| error.within(&field))?;
        let newer = replacement::successor_in(new, &old, &field)?;
        let pair_override = SupersessionOverride { older: old.id, newer, supersedes: true };
        overrides.push(SaveOverride { caller: caller.principal(), pair_override, older: old.memory.id, newer: new.id });
    }
    Ok(overrides)
}

impl Write for SaveOverride {
    type Output = ();

    async fn apply(&self, unit: &mut UnitOfWork) -> Result<()> {
        let older = cg_sql::memories::lock(&unit.tx, self.older).await?;
        let newer = cg_sql::memories::lock(&unit.tx, self.newer).await?;
        let grant = Grant::own(&self.caller, &older, unit.now)?;
        // Otherwise one author could dismiss a conflict with another author's claim alone.
        let is_lifting_own = overrides::touching(&unit.tx, &[self.older])
            .await?
            .iter()
            .any(|(it, _)| (it.older, it.newer) == (self.pair_override.older, self.pair_override.newer));
        if !self.pair_override.supersedes && !is_lifting_own {
            Grant::own(&self.caller, &newer, unit.now)?;
        }
        overrides::set(
            &unit.tx,
            &grant,
            self.newer,
            &self.pair_override,
            older.access_attrs.owner == newer.access_attrs.owner,
        )
        .await?;
        if self.pair_override.supersedes {
            lineage::hide_derived_from_superseded(
                unit,
                &[ItemRef { memory: self.older, claim: Some(self.pair_override.older) }],
            )
            .await?;
        }
        let entry = unit
            .entry("rule_on_claims", &self.caller)
            .about(&older.access_attrs)
            .about(&newer.access_attrs)
            .with("claim_id", self.pair_override.older);
        unit.audit(entry.with("supersedes", self.pair_override.supersedes));
        Ok(())
    }
}

/// Saves supersessions that the service has found, each with its older claim first.
pub(crate) async fn save_inferred(service: &Service, org: &OrgId, pairs: Vec<(ItemRef, ItemRef)>) -> Result<()> {
    if pairs.is_empty() { Ok(()) } else { service.tenants.write(org, SaveInferred(pairs)).await }
}

struct SaveInferred(Vec<(ItemRef, ItemRef)>);

impl Write for SaveInferred {
    type Output = ();
    /// A cursor must pass the memories that were erased.
    const WHILE_CLOSED: bool = true;

    async fn apply(&self, unit: &mut UnitOfWork) -> Result<()> {
        for (older, newer) in &self.0 {
            overrides::infer(&unit.tx, *older, *newer).await?;
        }
        Ok(())
    }
}
