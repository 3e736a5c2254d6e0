//! One node's parts, started and stopped together. The operations are its methods, in `operations/`.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use actix::Arbiter;
use anyhow::Context;
use cg_config::{Mode, Settings};
use cg_domain::ids::AgentId;
use cg_search::meili::Meili;
use cg_sql::{DatabaseConfig, Db};
use secrecy::ExposeSecret;

use crate::{
    compute::{self, Compute},
    embedding_model::EmbeddingModel,
    identity::{Passwords, RevocationWatcher},
    live::{StreamHub, matcher::Watchlists, webhook},
    llm::Llm,
    operations::{PolicyCache, Transfers},
    payments::Payments,
    plans::{Permits, RateLimiter, UsageCounter},
    redis::Redis,
    retrieval::MemoryIndexes,
    session::{FoldStore, Sessions},
    signing::Keyring,
    tenant::Tenants,
    workers::{CommitNotifier, Workers},
};

const DRAIN_TIMEOUT: Duration = Duration::from_secs(15);

pub struct Service {
    pub settings: Settings,
    /// Names this installation in its tokens.
    pub(crate) issuer: String,
    pub(crate) database: DatabaseConfig,
    /// For requests.
    pub(crate) db: Db,
    /// For actors and workers, which outlive the threads that serve requests.
    pub(crate) background_db: Db,
    pub(crate) tenants: Tenants,
    pub(crate) sessions: Sessions,
    pub(crate) folds: Arc<FoldStore>,
    pub(crate) indexes: MemoryIndexes,
    pub(crate) meili: Option<Meili>,
    pub(crate) embedding_model: Arc<EmbeddingModel>,
    pub(crate) llm: Option<Llm>,
    pub(crate) compute: Compute,
    pub(crate) workers: Workers,
    pub(crate) passwords: Passwords,
    pub(crate) revocations: RevocationWatcher,
    pub(crate) lookups: crate::identity::SharedLookups<cg_domain::Result<Option<cg_domain::caller::Caller>>>,
    pub(crate) limiter: RateLimiter,
    pub(crate) meter: UsageCounter,
    pub(crate) turns: Permits,
    pub unread_replies: crate::UnreadReplies,
    /// For each page of a compact and each dream. They are given in turn, so that every org gets on.
    pub(crate) evolving: tokio::sync::Semaphore,
    pub(crate) transfers: Transfers,
    pub(crate) compiled: PolicyCache,
    pub(crate) payments: Payments,
    pub(crate) hub: StreamHub,
    pub(crate) watchlists: Watchlists,
    pub(crate) webhooks: webhook::Sender,
    pub(crate) is_leaving: AtomicBool,
    pub(crate) has_peers: AtomicBool,
}

impl Service {
    /// Migrates the database and starts the workers. `secret` protects the signing key. Call it inside an actix `System`.
    pub async fn start(
        settings: Settings,
        database_url: &str,
        secret: &str,
        render: webhook::Render,
        drop_local_copies: fn(AgentId),
    ) -> anyhow::Result<Arc<Self>> {
        let payments = Payments::new(&settings).context("bad setting")?;
        let llm = Llm::new(&settings).context("bad setting")?;
        let ca_file = settings.tls_ca_file.as_deref();
        let database = cg_sql::prepare(database_url, ca_file, settings.mode().as_str()).await?;
        let connections = settings.database_connections / 2;
        let db = Db::new(&database, connections, compute::cores())?;
        // The arbiters, and this thread for the workers.
        let background_db = Db::new(&database, connections, compute::cores() + 1)?;
        let system = background_db.system().await?;
        let instance = cg_sql::instance::id(&system).await?;
        let keyring = Keyring::open(&system, secret).await?;
        let hub = StreamHub::new(cg_sql::instance::event_key(&system).await?.as_bytes())?;
        drop(system);
        let redis =
            settings.redis_url.as_ref().map(|url| Redis::new(url.expose_secret(), ca_file, instance)).transpose()?;
        if let Some(redis) = &redis
            && let Err(error) = redis.probe().await
        {
            tracing::warn!(
                "Redis cannot be reached, so until it can, this node counts request rates by itself: {error}"
            );
        }
        let meili_key = settings.meili_key.as_ref().map(ExposeSecret::expose_secret);
        let meili = settings
            .meili_url
            .as_ref()
            .map(|url| Meili::new(url, meili_key, &instance.simple().to_string()))
            .transpose()?;
        let compute = Compute::new(2 * compute::cores());
        let limiter = RateLimiter::new(redis.clone());
        let folds = Arc::new(FoldStore {
            db: background_db.clone(),
            compute: compute.clone(),
            redis,
            keyring,
            providers: Default::default(),
            drop_local_copies: (settings.mode() == Mode::Local).then_some(drop_local_copies),
        });
        let arbiters: Vec<_> = (0..compute::cores()).map(|_| Arbiter::new().handle()).collect();
        let stored = Arc::new(CommitNotifier::default());
        let queue_max = settings.write_queue_max.get().into();
        let service = Arc::new(Self {
            sessions: Sessions::new(arbiters.clone(), Arc::clone(&folds)),
            folds,
            tenants: Tenants::new(arbiters, queue_max, background_db.clone(), Arc::clone(&stored)),
            indexes: MemoryIndexes::new(
                background_db.clone(),
                compute.clone(),
                settings.view_memory_mb.saturating_mul(1 << 20),
                meili.is_some(),
            ),
            meili,
            llm,
            embedding_model: EmbeddingModel::start(&settings, Arc::clone(&stored.wake)),
            compute,
            workers: Workers::new(stored),
            issuer: instance.urn().to_string(),
            passwords: Passwords::new(),
            revocations: RevocationWatcher::default(),
            lookups: Default::default(),
            limiter,
            meter: UsageCounter::default(),
            turns: Permits::default(),
            unread_replies: Default::default(),
            evolving: tokio::sync::Semaphore::new(compute::cores().div_ceil(2)),
            transfers: Transfers::default(),
            compiled: PolicyCache::default(),
            payments,
            hub,
            watchlists: Watchlists::default(),
            webhooks: webhook::Sender::new(render),
            is_leaving: AtomicBool::new(false),
            has_peers: AtomicBool::new(false),
            settings,
            database,
            db,
            background_db,
        });
        Workers::start(&service);
        // The vocabulary takes a moment to load, which the first pack should not wait for.
        std::thread::spawn(|| cg_domain::text::tokens::count("ready"));
        Ok(service)
    }

    /// From now on the node says that it is not ready, and still serves.
    pub fn start_leaving(&self) {
        self.is_leaving.store(true, Relaxed);
    }

    /// Otherwise they would hold up the end of the server.
    pub fn end_streams(&self) {
        self.hub.close();
    }

    /// Stops the workers and lets the actors commit what they have accepted.
    pub async fn drain(&self) {
        self.workers.stop();
        if let (Some(_), Ok(system)) = (&self.meili, self.background_db.system().await) {
            let _it_ends_by_itself_otherwise = cg_sql::instance::lease_indexing(&system, self.workers.node, 0.0).await;
        }
        let _the_log_says_why = self.meter.save(&self.background_db).await;
        let deadline = Instant::now() + DRAIN_TIMEOUT;
        while !(self.tenants.0.is_idle() && self.sessions.0.is_idle()) && Instant::now() < deadline {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    }
}
