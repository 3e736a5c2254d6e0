//! Has the LLM refine the claims, entities and tiers of new memories after their write, and judge what they replace. Each
//! gets one try.

use cg_actors::tenant::{UnitOfWork, Write};
use cg_domain::{
    Result,
    evolution::prompts,
    memories::{Memory, attributes::TRACE},
};
use cg_sql::{
    db::{
        logs::{self, ChangeKind},
        tenants,
    },
    evolution::passes,
    memories::amend,
};

use crate::{Service, core};

pub(crate) const LLM_FOLLOWER: &str = "llm";
const PAGE: logs::Bounds = logs::Bounds { entries: 50, cost: usize::MAX };

/// Refines one memory of each org that has any waiting. Returns whether any org had.
pub(super) async fn refine_next(service: &Service) -> Result<bool> {
    let Some(llm) = core::llm(service).filter(|llm| !llm.is_paused()) else { return Ok(false) };
    let waiting = passes::awaiting_llm(&service.background_db.system().await?, LLM_FOLLOWER).await?;
    for (id, cursor, last) in waiting.iter().take_while(|_| !llm.is_paused()) {
        let conn = service.background_db.tenant(id).await?;
        let (entries, through) = logs::next(&conn, Some(id), (*cursor, *last), PAGE).await?;
        let entry = entries.into_iter().find(|it| it.kind == ChangeKind::Stored);
        let is_ours =
            passes::take_entries(&conn, id, LLM_FOLLOWER, *cursor, entry.map_or(through, |it| it.seq)).await?;
        let Some((entry, org)) = entry.filter(|_| is_ours).zip(tenants::get(&conn, id).await?) else { continue };
        let Some(old) = cg_sql::memories::load(&conn, &[entry.memory]).await?.into_values().find(is_refinable) else {
            continue;
        };
        drop(conn);
        let answer = llm.ask(&prompts::refining(&old.content, &old.claims)).await;
        let rules = core::content_rules(service, &org).await?;
        if let Some(new) = answer.and_then(|answer| old.refined(&answer, &llm.model, &rules)) {
            service.tenants.write(id, SaveRefinedMemory(new)).await?;
        }
        super::judge::judge_changes(service, &org, &old, entry.seq).await?;
    }
    Ok(!waiting.is_empty())
}

/// Only ordinary, unreviewed memories qualify. A reviewed one must stay as its reviewers saw it.
fn is_refinable(memory: &Memory) -> bool {
    let is_special = memory.attributes.made_by.is_some()
        || memory.attributes.skill.is_some()
        || memory.source_metadata.source_type == TRACE;
    !is_special && !memory.is_withdrawn() && memory.claims.iter().all(|claim| claim.votes.is_empty())
}

struct SaveRefinedMemory(Memory);

impl Write for SaveRefinedMemory {
    type Output = ();

    async fn apply(&self, unit: &mut UnitOfWork) -> Result<()> {
        let Self(new) = self;
        let Some(now) = cg_sql::memories::load(&unit.tx, &[new.id]).await?.into_values().find(is_refinable) else {
            return Ok(());
        };
        amend::reword(&unit.tx, new).await?;
        let attributes =
            cg_domain::memories::attributes::Attributes { imported: now.attributes.imported, ..new.attributes.clone() };
        unit.log(amend::save_attributes(&unit.tx, new.id, &attributes).await?);
        Ok(())
    }
}
