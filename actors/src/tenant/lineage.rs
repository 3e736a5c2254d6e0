//! Hides, narrows or deletes derived memories when their sources change. It runs at the end of each of an org's
//! transactions, on the changes that were logged, so no write can skip it.

use std::collections::HashMap;

use cg_domain::{
    Code, Result,
    access::CurationStatus,
    core::ids::MemoryId,
    evolution::link::{Link, covers, is_open_to, too_wide},
    memories::{Memory, ValidationStatus, item::ItemRef, usage::DECAYED},
    trust::sentinels::{ClaimRef, TaskReason},
};
use cg_sql::{
    db::logs::{Change, ChangeKind},
    evolution::links,
    memories::{self, amend},
    recall::packs,
    trust::flags::{self, Flag},
};

use super::unit::UnitOfWork;

const WITHDRAWAL_REASON: &str = "one of its sources was withdrawn";

/// Applies `changes` to the memories derived from them. The resulting changes are logged too, and so cascade.
pub async fn follow(unit: &mut UnitOfWork, changes: &[Change]) -> Result<()> {
    let of_kinds =
        |kinds: &[ChangeKind]| Vec::from_iter(changes.iter().filter(|it| kinds.contains(&it.kind)).map(|it| it.memory));
    let erased = of_kinds(&[ChangeKind::Erased]);
    let changed =
        [of_kinds(&[ChangeKind::Updated, ChangeKind::Expired, ChangeKind::Reviewed]), erased.clone()].concat();
    if changed.is_empty() {
        return Ok(());
    }
    let lineage = lineage_to(unit, &changed).await?;
    if !erased.is_empty() {
        links::forget(&unit.tx, &erased).await?;
        packs::forget_questions_about(&unit.tx, &erased).await?;
    }
    let ends: Vec<_> = lineage.iter().flat_map(|it| [it.from.memory, it.to.memory]).collect();
    let mut loaded = memories::load(&unit.tx, &ends).await?;
    for link in lineage {
        let Some(derived) = loaded.get(&link.from.memory).cloned() else { continue };
        let is_generated = derived.attributes.made_by.is_some();
        let must_delete = match loaded.get(&link.to.memory) {
            None if is_generated => true,
            None => hide(unit, &derived).await.map(|()| false)?,
            Some(source) if !covers(&source.access_attrs, &derived.access_attrs) => {
                !confine(unit, &derived, source).await?
            }
            Some(source) if has_lapsed(unit, source, link.to, is_generated) => {
                hide(unit, &derived).await.map(|()| false)?
            }
            Some(_) => continue,
        };
        if must_delete {
            let gone = memories::deletion::delete(&unit.tx, &[derived.id]).await?;
            unit.log(gone.into_iter().map(|it| it.change));
        }
        loaded.remove(&derived.id);
        loaded.extend(memories::load(&unit.tx, &[derived.id]).await?);
    }
    Ok(())
}

/// Refuses an audience that is wider than a source's. `derived` has the policy that is about to be saved.
pub async fn must_stay_within_sources(unit: &UnitOfWork, derived: &Memory) -> Result<()> {
    let sources = sources_of(unit, derived.id).await?;
    if sources.iter().all(|(_, source)| covers(&source.access_attrs, &derived.access_attrs)) {
        Ok(())
    } else {
        Err(too_wide())
    }
}

/// Checks that a derived memory may be restored. Unless the service generated it, its links to withdrawn sources are
/// deleted, since restoring asserts that it holds without them.
pub async fn prepare_restoring(unit: &UnitOfWork, derived: &Memory) -> Result<()> {
    let is_generated = derived.attributes.made_by.is_some();
    let (lapsed, remaining): (Vec<_>, Vec<_>) = sources_of(unit, derived.id)
        .await?
        .into_iter()
        .partition(|(link, source)| has_lapsed(unit, source, link.to, is_generated));
    if !remaining.iter().all(|(_, source)| covers(&source.access_attrs, &derived.access_attrs)) {
        return Err(too_wide());
    }
    if is_generated && !lapsed.is_empty() {
        return Err(Code::Conflict
            .because("the service made this of a source that is withdrawn or challenged; settle that first"));
    }
    links::delete(&unit.tx, &Vec::from_iter(lapsed.iter().map(|(link, _)| link.id))).await
}

/// Hides the memories derived from superseded claims. Supersession is computed at read time, so it is not in the log.
pub async fn hide_derived_from_superseded(unit: &mut UnitOfWork, claims: &[ItemRef]) -> Result<()> {
    let mut lineage = lineage_to(unit, &Vec::from_iter(claims.iter().map(|it| it.memory))).await?;
    lineage.retain(|link| link.to.claim.is_none() || claims.contains(&link.to));
    for derived in memories::load(&unit.tx, &Vec::from_iter(lineage.iter().map(|it| it.from.memory))).await?.values() {
        hide(unit, derived).await?;
    }
    Ok(())
}

async fn lineage_to(unit: &UnitOfWork, sources: &[MemoryId]) -> Result<Vec<Link>> {
    Ok(links::to(&unit.tx, sources)
        .await?
        .into_iter()
        .map(|(link, _)| link)
        .filter(|it| it.relation.is_lineage())
        .collect())
}

/// Whether the source has stopped counting as evidence. A memory that was archived by decay still counts.
fn has_lapsed(unit: &UnitOfWork, source: &Memory, place: ItemRef, for_generated: bool) -> bool {
    let mut claims = source.claims.iter().filter(|claim| place.claim.is_none_or(|id| id == claim.id));
    (source.is_withdrawn() && source.curation_reason != DECAYED)
        || source.is_expired(unit.now)
        || (for_generated && claims.any(|claim| claim.review_status(source) == ValidationStatus::Challenged))
}

/// Hides a derived memory. Unless the service generated it, it is also flagged for review.
async fn hide(unit: &mut UnitOfWork, derived: &Memory) -> Result<()> {
    let changes = amend::withdraw(&unit.tx, &[derived.id], CurationStatus::Hidden, WITHDRAWAL_REASON, unit.now).await?;
    if let Some(claim) = derived.claims.first().filter(|_| derived.attributes.made_by.is_none() && !changes.is_empty())
    {
        let subject = ClaimRef { memory: derived.id, claim: claim.id };
        flags::raise(&unit.tx, &Flag { subject, reason: TaskReason::SourceWithdrawn, rival: None, at: unit.now })
            .await?;
    }
    unit.log(changes);
    Ok(())
}

/// Hides a derived memory and makes it private, since its org's curators can read hidden ones. It goes to its author
/// or, if the service generated it, to an agent who can read all its sources. False if there is no such agent.
async fn confine(unit: &mut UnitOfWork, derived: &Memory, narrowed: &Memory) -> Result<bool> {
    let mut new_owner = Some(derived);
    if derived.attributes.made_by.is_some() {
        let sources = sources_of(unit, derived.id).await?;
        let reads_all =
            |it: &&Memory| sources.iter().all(|(_, source)| is_open_to(&source.access_attrs, &it.access_attrs.owner));
        new_owner = [derived, narrowed].into_iter().find(reads_all);
    }
    let Some(new_owner) = new_owner else { return Ok(false) };
    hide(unit, derived).await?;
    if derived.access_attrs.policy.visibility != cg_domain::access::policy::Visibility::Private
        || new_owner.access_attrs.owner != derived.access_attrs.owner
    {
        unit.log(
            amend::confine(&unit.tx, derived.id, &new_owner.access_attrs.owner, &new_owner.author_name, unit.now)
                .await?,
        );
    }
    Ok(true)
}

async fn sources_of(unit: &UnitOfWork, derived: MemoryId) -> Result<Vec<(Link, Memory)>> {
    let lineage: Vec<_> =
        links::from(&unit.tx, &[derived]).await?.into_iter().filter(|it| it.relation.is_lineage()).collect();
    let loaded: HashMap<_, _> =
        memories::load(&unit.tx, &Vec::from_iter(lineage.iter().map(|it| it.to.memory))).await?;
    Ok(lineage
        .into_iter()
        .filter_map(|link| loaded.get(&link.to.memory).cloned().map(|source| (link, source)))
        .collect())
}
