//! Changing who reads a memory, withdrawing it, and correcting it. Its text is never rewritten.

use std::sync::Arc;

use cg_actors::{
    clock,
    tenant::{UnitOfWork, Write, lineage},
};
use cg_domain::{
    Code, Result,
    access::{
        CurationStatus,
        policy::{PolicyChange, Price},
    },
    core::{
        ids::{ClaimId, MemoryId},
        limits::{self, LABEL_CHARS_MAX},
        principal::Principal,
    },
    evolution::link::Link,
    identity::{caller::Caller, keys::KeyScope},
    memories::{
        Memory, VisibleMemory,
        claim::VisibleClaim,
        draft::{self, Draft},
        grant::Grant,
        item::ItemRef,
    },
    orgs::{RequestCounts, StorageUsage},
};
use cg_sql::{
    evolution::links,
    memories::{amend, deletion},
    payments::ledger,
    trust::flags,
};

use super::{browse, store::Stored};
use crate::{Service, core, identity};

/// Fields that are not set stay unchanged.
#[derive(Debug, Clone)]
pub struct AccessChange {
    pub policy: PolicyChange,
    pub description: Option<String>,
}

/// Changes the audience, price or description of one of the caller's own memories.
pub async fn set_access(
    service: &Service,
    caller: &Caller,
    id: MemoryId,
    change: AccessChange,
) -> Result<Arc<VisibleMemory>> {
    caller.must_read_and(KeyScope::Write)?;
    set_checked_access(service, caller, id, checked_access_change(service, caller, change).await?).await
}

pub(super) async fn set_checked_access(
    service: &Service,
    caller: &Caller,
    id: MemoryId,
    change: AccessChange,
) -> Result<Arc<VisibleMemory>> {
    let write = SetAccess { caller: caller.clone(), id, change, through_claim: false };
    service.tenants.write(&caller.agent.org, write).await
}

/// Changes the access of a claim's memory, and so of all its claims. It refuses to widen a memory of several claims.
pub async fn set_claim_access(
    service: &Service,
    caller: &Caller,
    id: ClaimId,
    change: AccessChange,
) -> Result<VisibleClaim> {
    caller.must_read_and(KeyScope::Write)?;
    let memory = browse::get_claim(service, caller, id).await?.memory.id;
    let change = checked_access_change(service, caller, change).await?;
    let write = SetAccess { caller: caller.clone(), id: memory, change, through_claim: true };
    VisibleClaim::by_id(&service.tenants.write(&caller.agent.org, write).await?, id).ok_or_else(ClaimId::not_found)
}

/// Hides, archives or restores a memory.
pub async fn set_curation(
    service: &Service,
    caller: &Caller,
    id: MemoryId,
    status: CurationStatus,
    reason: &str,
) -> Result<Arc<VisibleMemory>> {
    caller.must_read_and(KeyScope::Write)?;
    limits::at_most_chars("reason", reason, LABEL_CHARS_MAX)?;
    let write = SetCuration {
        caller: caller.clone(),
        id,
        status,
        reason: core::content_rules(service, &caller.org).await?.masked(reason),
    };
    service.tenants.write(&caller.agent.org, write).await
}

/// Stores the corrected text as a new memory and leaves the old one archived to its author, in one transaction.
pub async fn edit(service: &Service, caller: &Caller, id: MemoryId, content: String) -> Result<Stored> {
    caller.must_read_and(KeyScope::Write)?;
    let old = browse::get(service, caller, id).await?;
    let author = caller.agent.clone();
    let now = clock::now();
    Grant::own(&caller.principal(), &old, now)?;
    let rules = core::content_rules(service, &caller.org).await?;
    let prepare = service.compute.over(content.len(), move || {
        let draft = Draft::correcting(&old, &content, &rules)?;
        Result::<_>::Ok((draft.masked.clone(), draft.into_memory(author.principal(), &author.name, now, clock::new_id)))
    });
    let (masked, new) = prepare.await??;
    let new = service.tenants.write(&caller.agent.org, EditMemory { caller: caller.clone(), old: id, new }).await?;
    let counts = RequestCounts { memories: 1, bytes: new.content.len() as i64, ..RequestCounts::default() };
    service.usage.count(caller, counts);
    Stored::new(Arc::unwrap_or_clone(new), masked)
}

pub(super) async fn checked_access_change(
    service: &Service,
    caller: &Caller,
    mut change: AccessChange,
) -> Result<AccessChange> {
    identity::resolve_grantees(service, caller, &mut change.policy, "").await?;
    core::must_be_payable(service, Price::parse("price", change.policy.price.unwrap_or(0.0))?).await?;
    let rules = core::content_rules(service, &caller.org).await?;
    Ok(AccessChange { description: change.description.map(|it| rules.masked(&it)), ..change })
}

async fn reload_visible(unit: &UnitOfWork, caller: &Principal, id: MemoryId) -> Result<Arc<VisibleMemory>> {
    cg_sql::memories::get(&unit.tx, id)
        .await?
        .visible_to(caller, unit.now)
        .map(Arc::new)
        .ok_or_else(MemoryId::not_found)
}

/// Refuses an earlier version of an active correction, since that must stay private and out of recall.
async fn must_be_current(unit: &mut UnitOfWork, id: MemoryId) -> Result<()> {
    unit.flush().await?;
    match deletion::active_correction(&unit.tx, id).await? {
        Some(correction) => Err(Code::Conflict
            .because(format!("this is an earlier version of {correction}; edit that one, or archive it first"))),
        None => Ok(()),
    }
}

struct SetAccess {
    caller: Caller,
    id: MemoryId,
    change: AccessChange,
    through_claim: bool,
}

impl Write for SetAccess {
    type Output = Arc<VisibleMemory>;

    async fn apply(&self, unit: &mut UnitOfWork) -> Result<Arc<VisibleMemory>> {
        let caller = self.caller.principal();
        let mut memory = cg_sql::memories::lock(&unit.tx, self.id).await?;
        let grant = Grant::own(&caller, &memory, unit.now)?;
        let policy = memory.access_attrs.policy.changed(&self.change.policy, "")?;
        let description = self.change.description.as_deref().map(draft::description).transpose()?;
        if self.through_claim && memory.claims.len() > 1 && policy.is_wider_than(&memory.access_attrs.policy) {
            let advice = format!(
                "this would open all {} claims of {}; change that memory's access",
                memory.claims.len(),
                self.id
            );
            return Err(Code::BrokenRule.because(advice));
        }
        if memory.is_withdrawn() && policy.is_wider_than(&memory.access_attrs.policy) {
            must_be_current(unit, self.id).await?;
        }
        identity::check_may_publish(&unit.tx, &self.caller, &policy).await?;
        (memory.access_attrs.policy, memory.description) = (policy.clone(), description.unwrap_or(memory.description));
        lineage::must_stay_within_sources(unit, &memory).await?;
        unit.log(cg_sql::memories::set_policy(&unit.tx, &grant, &memory, unit.now).await?);
        let memory = reload_visible(unit, &caller, self.id).await?;
        // The policy sets the quorum.
        cg_sql::memories::save_votes(&unit.tx, &Grant::curate(&caller, &memory, unit.now)?, &memory).await?;
        let entry = unit.entry("update_memory_access", &caller).about(&memory.access_attrs).with("memory_id", self.id);
        unit.audit(entry.with("visibility", policy.visibility).with("price", policy.price.units()));
        Ok(memory)
    }
}

struct SetCuration {
    caller: Caller,
    id: MemoryId,
    status: CurationStatus,
    reason: String,
}

impl Write for SetCuration {
    type Output = Arc<VisibleMemory>;

    async fn apply(&self, unit: &mut UnitOfWork) -> Result<Arc<VisibleMemory>> {
        let caller = self.caller.principal();
        let memory = cg_sql::memories::lock(&unit.tx, self.id).await?;
        let grant = Grant::curate(&caller, &memory, unit.now)?;
        if self.status == CurationStatus::Active {
            must_be_current(unit, self.id).await?;
            identity::check_may_publish(&unit.tx, &self.caller, &memory.access_attrs.policy).await?;
            lineage::prepare_restoring(unit, &memory).await?;
        }
        flags::lower(&unit.tx, self.id).await?;
        unit.log(cg_sql::memories::curate(&unit.tx, &grant, self.status, &self.reason, unit.now).await?);
        let entry = unit.entry("update_memory_curation", &caller).about(&memory.access_attrs);
        unit.audit(entry.with("memory_id", self.id).with("curation_status", self.status));
        reload_visible(unit, &caller, self.id).await
    }
}

struct EditMemory {
    caller: Caller,
    old: MemoryId,
    new: Memory,
}

impl Write for EditMemory {
    type Output = Arc<Memory>;

    async fn apply(&self, unit: &mut UnitOfWork) -> Result<Arc<Memory>> {
        let old = cg_sql::memories::lock(&unit.tx, self.old).await?;
        if old.is_withdrawn() {
            let problem = format!(
                "this memory is {}; edit the one that replaced it, or restore it first",
                old.access_attrs.curation
            );
            return Err(Code::BrokenRule.because(problem));
        }
        // Use the access attributes read under the lock, in case access was narrowed meanwhile.
        let mut new = Memory { access_attrs: old.access_attrs, description: old.description, ..self.new.clone() };
        let reviewed: Vec<_> = old.claims.into_iter().filter(|claim| !claim.votes.is_empty()).collect();
        new.claims.iter_mut().for_each(|claim| claim.inherit_reviews(&reviewed));
        let new = Arc::new(new);
        identity::check_may_publish(&unit.tx, &self.caller, &new.access_attrs.policy).await?;
        unit.reserve(StorageUsage::of_memories(1, new.stored_bytes())).await?;
        let caller = self.caller.clone();
        let reason = format!("replaced by {}", new.id);
        SetCuration { caller, id: self.old, status: CurationStatus::Archived, reason }.apply(unit).await?;
        unit.log(amend::confine(&unit.tx, self.old, &new.access_attrs.owner, &old.author_name, unit.now).await?);
        ledger::entitle_to_successor(&unit.tx, self.old, new.id).await?;
        unit.store(&new);
        if !reviewed.is_empty() {
            unit.flush().await?;
            cg_sql::memories::save_votes(&unit.tx, &Grant::curate(&self.caller.principal(), &new, unit.now)?, &new)
                .await?;
        }
        // The correction has the same evidence, and so the same bounds on its audience.
        let inherited_links = links::from(&unit.tx, &[self.old])
            .await?
            .into_iter()
            .filter(|it| it.relation.is_lineage() || it.created_by.is_some());
        let moved = |it: Link| Link {
            created_by: Some(self.caller.agent.id),
            ..Link::new(ItemRef::of_memory(new.id), it.relation, it.to, it.strength, unit.now)
        };
        let inherited_links = std::collections::BTreeMap::from_iter(inherited_links.map(moved).map(|it| (it.id, it)));
        if !inherited_links.is_empty() {
            unit.flush().await?;
            links::save(&unit.tx, &Vec::from_iter(inherited_links.into_values())).await?;
        }
        Ok(new)
    }
}
