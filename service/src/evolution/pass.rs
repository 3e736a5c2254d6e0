//! The state and the steps that compact and dream share.

use std::{collections::HashMap, sync::Arc};

use cg_actors::clock;
use cg_domain::{
    Result,
    access::{Access, scope::Scope},
    core::{ids::MemoryId, principal::Principal, time::Timestamp},
    evolution::{
        compact::{EvolutionPlan, Report},
        prompts,
    },
    memories::VisibleMemory,
    orgs::Org,
};
use cg_sql::{Conn, evolution::passes};

use super::{apply, similarity::Vectors};
use crate::{Service, core, memories};

const LOADED_COST_MAX: usize = 24 << 20;
const DOUBTS_PER_PAGE_MAX: usize = 5;

/// One run of compact or dream over an org.
pub struct EvolutionPass<'a> {
    pub service: &'a Service,
    pub org: Org,
    /// The agent that requested the pass, if any. The pass then loads only what that agent can read.
    pub asker: Option<Principal>,
    pub scope: Scope,
    pub dry_run: bool,
    pub now: Timestamp,
    pub report: Report,
    pub vectors: Vectors,
}

impl<'a> EvolutionPass<'a> {
    pub fn new(service: &'a Service, org: Org) -> Self {
        Self {
            service,
            org,
            asker: None,
            scope: Scope::default(),
            dry_run: false,
            now: clock::now(),
            report: Report::default(),
            vectors: HashMap::new(),
        }
    }

    pub(super) async fn connect(&self) -> Result<Conn> {
        self.service.background_db.tenant(&self.org.id).await
    }

    /// Loads the org's own memories that are in recall, each as its author sees it, up to a bound on their total cost.
    pub(super) async fn load(&self, conn: &Conn, ids: &[MemoryId]) -> Result<HashMap<MemoryId, Arc<VisibleMemory>>> {
        let ids = memories::affordable(conn, ids.to_vec(), LOADED_COST_MAX).await?;
        let loaded = cg_sql::memories::load(conn, &ids).await?.into_iter().filter(|(_, it)| {
            let reader = self.asker.as_ref().unwrap_or(&it.access_attrs.owner);
            it.access_attrs.owner.org == self.org.id
                && self.scope.contains(&it.access_attrs.scope)
                && it.access(reader, self.now) == Access::Readable
        });
        Ok(loaded.filter_map(|(id, it)| Some((id, it.visible_to_author(self.now)?.into()))).collect())
    }

    pub(super) async fn carry_out(&mut self, mut plan: EvolutionPlan) -> Result<()> {
        if !plan.made.is_empty() {
            let present =
                passes::made_before(&self.connect().await?, &Vec::from_iter(plan.made.iter().map(|it| it.memory.id)))
                    .await?;
            plan.without(|id| present.contains(&id));
        }
        if !self.dry_run {
            self.consult_llm(&mut plan).await?;
            plan = apply::all(self.service, &self.org.id, plan).await?;
        }
        self.report.add(&plan);
        Ok(())
    }

    /// Has the LLM reword derived memories, and keeps only the doubtful pairs that it takes for conflicts.
    async fn consult_llm(&self, plan: &mut EvolutionPlan) -> Result<()> {
        let possible_conflicts = std::mem::take(&mut plan.possible_conflicts);
        let Some(llm) = core::llm_for_org(self.service, &self.org) else { return Ok(()) };
        let rules = core::content_rules(self.service, &self.org).await?;
        for made in &mut plan.made {
            if let Some(answer) = llm.ask(&made.prompt()).await {
                made.reword(&answer, &llm.model, &rules);
            }
        }
        for pair in possible_conflicts.into_iter().take(DOUBTS_PER_PAGE_MAX) {
            if llm.ask(&prompts::conflict_prompt(&pair)).await.is_some_and(|answer| prompts::is_conflict(&answer)) {
                plan.possible_conflicts.push(pair);
            }
        }
        Ok(())
    }
}
