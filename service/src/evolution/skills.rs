//! An org's skills and scopes. Another org's skill is only a memory here, since nobody here has reviewed it.

use std::sync::Arc;

use cg_actors::{
    clock,
    tenant::{UnitOfWork, Write},
};
use cg_domain::{
    Code, Error, Result,
    access::scope::{Scope, ScopeFilter},
    core::{
        ids::MemoryId,
        paging::{Page, PageRequest},
    },
    identity::{
        caller::{Caller, ReadOptions},
        keys::KeyScope,
    },
    memories::{Memory, ValidationStatus, VisibleMemory, skill::SkillStatus},
};
use cg_sql::{
    evolution::skills::{self, ScopeCounts},
    identity::agents,
    memories::amend,
};

use crate::{Service, memories};

const SCOPES_MAX: i64 = 10_000;

/// The scopes below `under` in the caller's org, with their counts.
/// Counting claims too takes several times as long.
pub async fn list_scopes(
    service: &Service,
    caller: &Caller,
    under: Scope,
    with_claims: bool,
) -> Result<Vec<ScopeCounts>> {
    let read_context = own_org_context(caller, under)?;
    skills::scopes(&service.db.reader(&read_context.reader).await?, &read_context, with_claims, SCOPES_MAX).await
}

/// The org's skills below `under`. A page may be short, since the status filter is applied last.
pub async fn list_skills(
    service: &Service,
    caller: &Caller,
    under: Scope,
    status: Option<SkillStatus>,
    page: &PageRequest,
) -> Result<Page<Arc<VisibleMemory>>> {
    let read_context = own_org_context(caller, under)?;
    let conn = service.db.reader(&read_context.reader).await?;
    let page = PageRequest { limit: page.limit.min(500), ..*page };
    let Page { items, next } = skills::skills(&conn, &read_context, &page).await?;
    let mut visible = memories::load_visible(&conn, &read_context.reader, &items, read_context.now).await?;
    let fits = |it: &Arc<VisibleMemory>| {
        it.is_readable() && it.skill().is_some_and(|skill| status.is_none_or(|it| it == skill.status))
    };
    Ok(Page { items: items.iter().filter_map(|id| visible.remove(id)).filter(fits).collect(), next })
}

pub async fn get_skill(service: &Service, caller: &Caller, id: MemoryId) -> Result<Arc<VisibleMemory>> {
    let memory = memories::get(service, caller, id)
        .await
        .map(Some)
        .or_else(|it| if it.code == Code::NotFound { Ok(None) } else { Err(it) })?;
    memory
        .filter(|it| it.attributes.skill.is_some() && it.is_readable() && !it.is_of_another_org())
        .ok_or_else(|| Error::not_found("skill"))
}

/// Validates, publishes or deprecates a skill. Validating needs the key scope `review`.
pub async fn set_skill_status(
    service: &Service,
    caller: &Caller,
    id: MemoryId,
    status: SkillStatus,
) -> Result<Arc<VisibleMemory>> {
    caller.must_read_and(if status == SkillStatus::Validated { KeyScope::Review } else { KeyScope::Write })?;
    get_skill(service, caller, id).await?;
    service.tenants.write(&caller.org.id, SetSkillStatus { caller: caller.clone(), id, status }).await?;
    get_skill(service, caller, id).await
}

pub(super) async fn save_status(unit: &mut UnitOfWork, memory: &Memory, status: SkillStatus) -> Result<()> {
    let mut attributes = memory.attributes.clone();
    attributes.skill.iter_mut().for_each(|skill| skill.status = status);
    unit.log(amend::save_attributes(&unit.tx, memory.id, &attributes).await?);
    Ok(())
}

fn own_org_context(caller: &Caller, under: Scope) -> Result<cg_domain::access::ReadContext> {
    caller.must_have(KeyScope::Read)?;
    let read_options = ReadOptions { scopes: ScopeFilter { under, include_unscoped: false }, other_orgs: Some(false) };
    Ok(caller.read_context(&read_options, clock::now()))
}

struct SetSkillStatus {
    caller: Caller,
    id: MemoryId,
    status: SkillStatus,
}

impl Write for SetSkillStatus {
    type Output = ();

    async fn apply(&self, unit: &mut UnitOfWork) -> Result<()> {
        use SkillStatus::{Deprecated, Drafted, Published, Validated};
        let Self { caller, id, status } = self;
        let memory = cg_sql::memories::lock(&unit.tx, self.id).await?;
        let refuse = |problem: &str| Err(Code::Conflict.because(problem));
        match (memory.skill().ok_or_else(|| Error::not_found("skill"))?.status, *status) {
            (now, requested) if now == requested => return Ok(()),
            (_, Deprecated) | (Validated, Published) => {}
            (_, Published) => return refuse("a skill must be validated before it is published"),
            (_, Drafted) => return refuse("a skill cannot go back to being a draft; deprecate it, or edit it"),
            (_, Validated) if memory.validation_status(unit.now) == ValidationStatus::Challenged => {
                return refuse("this skill is challenged; its challenger must first change their vote");
            }
            (_, Validated) => {
                let is_own = agents::voter(&unit.tx, caller.agent.id).await?
                    == agents::voter(&unit.tx, memory.access_attrs.owner.agent).await?;
                if is_own && !caller.manages() {
                    return Err(
                        Code::Forbidden.because("an agent may validate its own skill only with the scope `manage`")
                    );
                }
            }
        }
        let entry = unit.entry("update_skill", &caller.principal()).about(&memory.access_attrs);
        unit.audit(entry.with("memory_id", id).with("status", status));
        save_status(unit, &memory, *status).await
    }
}
