//! One node's parts, started and stopped together. The operations are its methods, in `operations/`.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use actix::Arbiter;
use cg_config::Settings;
use cg_search::meili::Meili;
use cg_sql::Db;
use secrecy::ExposeSecret;

use crate::{
    compute::{self, Compute},
    finding::Views,
    meaning::Meaning,
    redis::Redis,
    session::{Folds, Sessions},
    signing,
    tenant::Tenants,
    workers::{Arrivals, Workers},
};

const DRAIN_TIMEOUT: Duration = Duration::from_secs(15);

pub struct Service {
    pub settings: Settings,
    /// For requests.
    pub(crate) db: Db,
    /// For actors and workers, which outlive the threads that serve requests.
    pub(crate) background_db: Db,
    pub(crate) tenants: Tenants,
    pub(crate) sessions: Sessions,
    pub(crate) folds: Arc<Folds>,
    pub(crate) views: Views,
    pub(crate) meili: Option<Meili>,
    pub(crate) meaning: Arc<Meaning>,
    pub(crate) compute: Compute,
    pub(crate) workers: Workers,
}

impl Service {
    /// Migrates the database and starts the workers. `secret` protects the signing key. Call it inside an actix `System`.
    pub async fn start(settings: Settings, database_url: &str, secret: &str) -> anyhow::Result<Arc<Self>> {
        let database = cg_sql::prepare(database_url, settings.mode().as_str()).await?;
        let connections = settings.database_connections / 2;
        let db = Db::new(&database, connections, compute::cores())?;
        // The arbiters, and this thread for the workers.
        let background_db = Db::new(&database, connections, compute::cores() + 1)?;
        let system = background_db.system().await?;
        let (instance, key) = (cg_sql::instance::id(&system).await?, signing::load(&system, secret).await?);
        drop(system);
        let redis = settings.redis_url.as_ref().map(|url| Redis::new(url.expose_secret(), instance)).transpose()?;
        let meili_key = settings.meili_key.as_ref().map(ExposeSecret::expose_secret);
        let meili = settings
            .meili_url
            .as_ref()
            .map(|url| Meili::new(url, meili_key, &instance.simple().to_string()))
            .transpose()?;
        let compute = Compute::new();
        let folds = Arc::new(Folds { db: background_db.clone(), compute: compute.clone(), redis, key });
        let arbiters: Vec<_> = (0..compute::cores()).map(|_| Arbiter::new().handle()).collect();
        let stored = Arc::new(Arrivals::default());
        let queue_max = settings.write_queue_max.get().into();
        let service = Arc::new(Self {
            sessions: Sessions::new(arbiters.clone(), Arc::clone(&folds)),
            folds,
            tenants: Tenants::new(arbiters, queue_max, background_db.clone(), Arc::clone(&stored)),
            views: Views::new(
                background_db.clone(),
                compute.clone(),
                settings.view_memory_mb.saturating_mul(1 << 20),
                meili.is_some(),
            ),
            meili,
            meaning: Meaning::start(&settings, Arc::clone(&stored.wake)),
            compute,
            workers: Workers::new(stored),
            settings,
            db,
            background_db,
        });
        Workers::start(&service);
        // The vocabulary takes a moment to load, which the first pack should not wait for.
        std::thread::spawn(|| cg_domain::text::tokens::count("ready"));
        Ok(service)
    }

    /// Stops the workers and lets the actors commit what they have accepted.
    pub async fn drain(&self) {
        self.workers.stop();
        if let (Some(_), Ok(system)) = (&self.meili, self.background_db.system().await) {
            let _it_ends_by_itself_otherwise = cg_sql::instance::lease_indexing(&system, self.workers.node, 0.0).await;
        }
        let deadline = Instant::now() + DRAIN_TIMEOUT;
        while !(self.tenants.0.is_idle() && self.sessions.0.is_idle()) && Instant::now() < deadline {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    }
}
