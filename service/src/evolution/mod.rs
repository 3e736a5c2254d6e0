//! How memories change over time: compact and dream, feedback, links to evidence, and skills.

mod apply;
mod compact;
mod dream;
mod feedback;
mod jobs;
mod judge;
mod links;
mod pass;
mod refine;
mod similarity;
mod skills;
mod worker;

use std::{sync::Arc, time::Duration};

use cg_actors::compute;
use tokio::sync::Semaphore;

use crate::{
    Service, core,
    scheduler::{self, POLL, Step},
};

pub use cg_sql::evolution::skills::ScopeCounts;
pub use feedback::{feedback_reasons, give_feedback, report_outcome, report_usage};
pub(crate) use jobs::run_job;
pub use jobs::{EvolutionParams, evolve, preview_compact};
pub use links::{evidence, expand, link, unlink};
pub(crate) use refine::LLM_FOLLOWER;
pub use skills::{get_skill, list_scopes, list_skills, set_skill_status};
pub(crate) use worker::COMPACT_FOLLOWER;

const POLL_MAX: Duration = Duration::from_secs(15);

pub(crate) struct State {
    /// A permit for each page of a compact and each dream. They are given in order, so that every org makes progress.
    passes: Semaphore,
}

impl State {
    pub fn new() -> Self {
        Self { passes: Semaphore::new(compute::cores().div_ceil(2)) }
    }
}

pub(crate) fn start_workers(service: &Arc<Service>) {
    if service.settings.evolution_seconds > 0 {
        let pause = Duration::from_secs(service.settings.evolution_seconds.into()).min(POLL_MAX);
        scheduler::repeat(service, "evolving", Arc::default(), pause, worker::run_once);
    }
    if core::llm(service).is_some() {
        scheduler::repeat(service, "refining", Arc::default(), POLL, async |service| {
            refine::refine_next(service).await.map(Step::after)
        });
    }
}
