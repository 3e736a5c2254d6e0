//! The context that every operation and worker is given.

use std::sync::Arc;

use cg_actors::{
    commits::CommitNotifier, compute::Compute, redis::Redis, session::Sessions, signing::Keyring, tenant::Tenants,
};
use cg_config::Settings;
use cg_sql::Db;

use crate::{
    admission::{self, RateLimiter, UsageCounter},
    core, evolution, identity, live, node, orgs, payments, recall,
    scheduler::Scheduler,
    trust, workflows,
};

/// The context of every operation. The first fields are shared. Each of the others is private to its feature.
pub struct Service {
    pub settings: Settings,
    /// Names this installation in its tokens.
    pub(crate) issuer: String,
    /// For requests.
    pub(crate) db: Db,
    /// For actors and workers, which outlive the threads that serve requests.
    pub(crate) background_db: Db,
    pub(crate) redis: Option<Redis>,
    pub(crate) keyring: Arc<Keyring>,
    pub(crate) compute: Compute,
    pub(crate) tenants: Tenants,
    pub(crate) sessions: Sessions,
    pub(crate) commits: Arc<CommitNotifier>,
    pub(crate) scheduler: Scheduler,
    pub(crate) rate_limiter: RateLimiter,
    pub(crate) usage: UsageCounter,

    pub(crate) admission: admission::State,
    pub(crate) core: core::State,
    pub(crate) evolution: evolution::State,
    pub(crate) identity: identity::State,
    pub(crate) live: live::State,
    pub(crate) node: node::State,
    pub(crate) orgs: orgs::State,
    pub(crate) recall: recall::State,
    pub(crate) trust: trust::State,
    pub(crate) workflows: workflows::State,
    pub(crate) payments: payments::Payments,
}
