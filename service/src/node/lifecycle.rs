//! Starting a node, and stopping it without losing a write.

use std::{
    sync::{Arc, atomic::Ordering::Relaxed},
    time::{Duration, Instant},
};

use actix::Arbiter;
use anyhow::Context;
use cg_actors::{
    commits::CommitNotifier,
    compute::{self, Compute},
    redis::Redis,
    session::{FoldStore, Sessions},
    signing::Keyring,
    tenant::Tenants,
};
use cg_config::{Mode, Settings};
use cg_domain::core::ids::AgentId;
use cg_sql::Db;
use secrecy::ExposeSecret;

use crate::{
    Service,
    admission::{self, RateLimiter, UsageCounter},
    core, evolution, identity,
    live::{self, Render},
    memories, orgs, payments, recall,
    scheduler::Scheduler,
    trust, workflows,
};

const DRAIN_TIMEOUT: Duration = Duration::from_secs(15);

/// Migrates the database and starts the workers. `secret` protects the signing key. Call it inside an actix `System`.
pub async fn start(
    settings: Settings,
    database_url: &str,
    secret: &str,
    render: Render,
    drop_local_copies: fn(AgentId),
) -> anyhow::Result<Arc<Service>> {
    let payments = payments::Payments::new(&settings).context("bad setting")?;
    let core = core::State::new(&settings)?;
    let ca_file = settings.tls_ca_file.as_deref();
    let database = cg_sql::prepare(database_url, ca_file, settings.mode().as_str()).await?;
    let connections = settings.database_connections / 2;
    let db = Db::new(&database, connections, compute::cores())?;
    // One thread for each arbiter, and this thread for the workers.
    let background_db = Db::new(&database, connections, compute::cores() + 1)?;
    let system = background_db.system().await?;
    let instance = cg_sql::db::instance::id(&system).await?;
    let keyring = Arc::new(Keyring::open(&system, secret).await?);
    let live = live::State::new(cg_sql::db::instance::event_key(&system).await?.as_bytes(), render)?;
    drop(system);
    let redis =
        settings.redis_url.as_ref().map(|url| Redis::new(url.expose_secret(), ca_file, instance)).transpose()?;
    if let Some(redis) = &redis
        && let Err(error) = redis.probe().await
    {
        tracing::warn!("Redis cannot be reached, so until it can, this node counts request rates by itself: {error}");
    }
    let compute = Compute::new(2 * compute::cores());
    let commits = Arc::new(CommitNotifier::default());
    let workflows = workflows::State::new(compute.clone());
    let folds = FoldStore {
        db: background_db.clone(),
        compute: compute.clone(),
        redis: redis.clone(),
        keyring: Arc::clone(&keyring),
        describe_step: workflows.step_describer(),
        drop_local_copies: (settings.mode() == Mode::Local).then_some(drop_local_copies),
    };
    let arbiters: Vec<_> = (0..compute::cores()).map(|_| Arbiter::new().handle()).collect();
    let queue_max = settings.write_queue_max.get().into();
    let service = Arc::new(Service {
        issuer: instance.urn().to_string(),
        sessions: Sessions::new(arbiters.clone(), folds, Arc::clone(&commits)),
        tenants: Tenants::new(arbiters, queue_max, background_db.clone(), Arc::clone(&commits)),
        scheduler: Scheduler::new(),
        rate_limiter: RateLimiter::new(redis.clone()),
        usage: UsageCounter::default(),
        admission: admission::State::default(),
        core,
        evolution: evolution::State::new(),
        identity: identity::State::new(),
        live,
        node: super::State::default(),
        orgs: orgs::State::new(database),
        payments,
        recall: recall::State::new(&settings, instance, background_db.clone(), compute.clone(), &commits)?,
        trust: trust::State::default(),
        workflows,
        settings,
        db,
        background_db,
        redis,
        keyring,
        compute,
        commits,
    });
    admission::start_workers(&service);
    evolution::start_workers(&service);
    identity::start_workers(&service);
    live::start_workers(&service);
    memories::start_workers(&service);
    super::start_workers(&service);
    orgs::start_workers(&service);
    payments::start_workers(&service);
    recall::start_workers(&service);
    trust::start_workers(&service);
    Ok(service)
}

/// Makes the node report that it is not ready, while it keeps serving requests.
pub fn start_leaving(service: &Service) {
    service.node.is_leaving.store(true, Relaxed);
}

/// Stops the workers and lets the actors commit what they have accepted.
pub async fn drain(service: &Service) {
    service.scheduler.stop();
    recall::release_meili_lease(service).await;
    let _best_effort = service.usage.save(&service.background_db).await;
    let deadline = Instant::now() + DRAIN_TIMEOUT;
    while !(service.tenants.registry.is_idle() && service.sessions.registry.is_idle()) && Instant::now() < deadline {
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
}
