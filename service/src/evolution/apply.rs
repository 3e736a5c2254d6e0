//! Applies a plan. The plan was made without the org's lock, so its preconditions are checked again.

use std::{collections::HashSet, sync::Arc};

use cg_actors::tenant::{UnitOfWork, Write, lineage};
use cg_domain::{
    Code, Result,
    access::CurationStatus,
    core::ids::{MemoryId, OrgId},
    evolution::{
        cohort::{Cohort, DerivedMemory},
        compact::EvolutionPlan,
        link::{LINKS_PER_MEMORY_MAX, Link, Relation},
    },
    memories::{
        Memory, ValidationStatus,
        attributes::DerivationRule,
        item::ItemRef,
        usage::{DECAYED, ItemUsage},
    },
    orgs::StorageUsage,
    trust::sentinels::TaskReason,
};
use cg_sql::{
    evolution::{links, passes},
    memories::{amend, boosts},
    trust::flags::{self, Flag},
};

use crate::Service;

/// Each derived memory takes a few round trips under the lock that the org's stores wait for.
const DERIVED_AT_ONCE: usize = 10;

/// Returns the part of the plan that was applied.
pub(super) async fn all(service: &Service, org: &OrgId, mut plan: EvolutionPlan) -> Result<EvolutionPlan> {
    let mut failed = HashSet::new();
    for some in plan.made.chunks(DERIVED_AT_ONCE) {
        failed.extend(service.tenants.write(org, StoreDerived(some.to_vec())).await?);
    }
    plan.without(|id| failed.contains(&id));
    let EvolutionPlan { links, unlinked, promoted, decayed, outdated, possible_conflicts, .. } = &plan;
    if links.len() + unlinked.len() + promoted.len() + decayed.len() + outdated.len() + possible_conflicts.len() > 0 {
        service.tenants.write(org, ApplyChanges(Arc::new(plan.clone()))).await?;
    }
    Ok(plan)
}

/// Whether all `sources` still exist, are in recall, are unchallenged and share the cohort of `derived`. The sources of
/// a merge must also be in no other merge.
async fn are_valid_sources(unit: &UnitOfWork, sources: &[ItemRef], derived: &Memory) -> Result<bool> {
    let ids: Vec<_> = sources.iter().map(|it| it.memory).collect();
    let now = cg_sql::memories::load(&unit.tx, &ids).await?;
    let is_valid = |source: &ItemRef| {
        now.get(&source.memory).is_some_and(|it| {
            let mut claims = it.claims.iter().filter(|claim| source.claim.is_none_or(|id| id == claim.id));
            let is_challenged = claims.any(|claim| claim.review_status(it) == ValidationStatus::Challenged);
            !it.is_withdrawn() && !it.is_expired(unit.now) && !is_challenged && Cohort::of(it) == Cohort::of(derived)
        })
    };
    let merges = if derived.attributes.made_by == Some(DerivationRule::Merge) {
        links::to(&unit.tx, &ids).await?
    } else {
        Vec::new()
    };
    let is_already_merged = |(link, is_hidden): &(Link, bool)| {
        link.relation == Relation::MergedFrom && link.created_by.is_none() && !is_hidden && sources.contains(&link.to)
    };
    Ok(sources.iter().all(is_valid) && !merges.iter().any(is_already_merged))
}

struct StoreDerived(Vec<DerivedMemory>);

impl Write for StoreDerived {
    /// The memories that were not stored.
    type Output = Vec<MemoryId>;

    async fn apply(&self, unit: &mut UnitOfWork) -> Result<Vec<MemoryId>> {
        let mut failed = Vec::new();
        for made in &self.0 {
            let memory = &made.memory;
            let sources = Vec::from_iter(made.sources.iter().map(|it| it.place()));
            let is_due = passes::made_before(&unit.tx, &[memory.id]).await?.is_empty()
                && are_valid_sources(unit, &sources, memory).await?;
            let room =
                if is_due { unit.reserve(StorageUsage::of_memories(1, memory.stored_bytes())).await } else { Ok(()) };
            if !is_due || room.as_ref().is_err_and(|error| error.code == Code::QuotaExceeded) {
                failed.push(memory.id);
                continue;
            }
            room?;
            let entry = unit.entry("derive_memory", &memory.access_attrs.owner).about(&memory.access_attrs);
            unit.audit(entry.with("memory_id", memory.id).with("made_by", made.rule()));
            unit.insert(memory).await?;
            links::save(&unit.tx, &made.links()).await?;
            if memory.usage != ItemUsage::default() {
                boosts::save_boosts(&unit.tx, &[(ItemRef::of_memory(memory.id), memory.usage)]).await?;
            }
        }
        Ok(failed)
    }
}

struct ApplyChanges(Arc<EvolutionPlan>);

impl Write for ApplyChanges {
    type Output = ();

    async fn apply(&self, unit: &mut UnitOfWork) -> Result<()> {
        let EvolutionPlan { links: new, unlinked, promoted, decayed, outdated, possible_conflicts, .. } =
            self.0.as_ref();
        let (joins, refutations): (Vec<_>, Vec<_>) =
            new.iter().cloned().partition(|it| it.relation == Relation::MergedFrom);
        for link in joins {
            let merged = cg_sql::memories::load(&unit.tx, &[link.from.memory])
                .await?
                .into_values()
                .find(|it| !it.is_withdrawn());
            if let Some(merged) = merged
                && links::from(&unit.tx, &[merged.id]).await?.len() < LINKS_PER_MEMORY_MAX
                && are_valid_sources(unit, &[link.to], &merged).await?
            {
                links::save(&unit.tx, &[link]).await?;
            }
        }
        links::delete(&unit.tx, &Vec::from_iter(unlinked.iter().map(|it| it.id))).await?;
        links::save(&unit.tx, &refutations).await?;
        // A refutation needs no flag: the sentinels have already put its conflict up for review.
        for (subject, rival) in possible_conflicts.iter().map(|[one, other]| (one.into(), other.into())) {
            flags::raise(&unit.tx, &Flag { subject, reason: TaskReason::Conflict, rival: Some(rival), at: unit.now })
                .await?;
        }
        unit.log(amend::promote(&unit.tx, promoted).await?);
        unit.log(amend::withdraw(&unit.tx, decayed, CurationStatus::Archived, DECAYED, unit.now).await?);
        lineage::hide_derived_from_superseded(unit, outdated).await
    }
}
