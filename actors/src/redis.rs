//! The optional Redis: it caches folds, carries hints between nodes and counts request rates. Any failure counts as a
//! cache miss, so answers never depend on it.

use std::{
    path::Path,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use anyhow::Context;
use base64::{Engine, prelude::BASE64_STANDARD};
use cg_domain::{
    core::{ids::OrgId, sha256},
    sessions::CheckpointRef,
};
use cg_search::breaker::Breaker;
use futures_util::StreamExt;
use redis::{
    Client, Cmd, FromRedisValue, RedisResult, ScriptInvocation, TlsCertificates,
    aio::{ConnectionManager, ConnectionManagerConfig},
    cluster::ClusterClient,
    cluster_async::ClusterConnection,
};
use uuid::Uuid;

/// Postgres answers sooner than this.
const DEADLINE: Duration = Duration::from_millis(100);
/// The lifetime of a cached fold. Deleted text can linger this long, unreachable, if Redis is down during the deletion.
const FOLD_SECONDS: u64 = 3_600;
const PROBE_DEADLINE: Duration = Duration::from_secs(2);
const RESUBSCRIBE_PAUSE: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub struct Redis {
    client: Client,
    connection: ConnectionManager,
    /// `None` for a Unix socket.
    cluster_client: Option<ClusterClient>,
    /// Used in place of `connection`, once the server has said that it is part of a cluster.
    cluster: Arc<OnceLock<ClusterConnection>>,
    are_scripts_failing: Arc<AtomicBool>,
    /// Keeps this installation's keys apart from those of others.
    prefix: String,
    breaker: Arc<Breaker>,
}

impl Redis {
    /// Connects when first used.
    pub fn new(url: &str, ca_file: Option<&Path>, instance: Uuid) -> anyhow::Result<Self> {
        let mut cluster_client = ClusterClient::builder([url]).retries(2).min_retry_wait(5).max_retry_wait(20);
        let client = if url.starts_with("rediss://") {
            let certificates = TlsCertificates { client_tls: None, root_cert: Some(roots_as_pem(ca_file)?.into()) };
            cluster_client = cluster_client.certs(certificates.clone());
            Client::build_with_tls(url, certificates)
        } else {
            Client::open(url)
        };
        let client =
            client.ok().context("bad setting: `redis_url` must look like redis://host:6379, or rediss:// for TLS")?;
        let connection = ConnectionManager::new_lazy_with_config(
            client.clone(),
            ConnectionManagerConfig::new().set_number_of_retries(0),
        )?;
        Ok(Self {
            client,
            connection,
            cluster_client: cluster_client.build().ok(),
            cluster: Arc::default(),
            are_scripts_failing: Arc::default(),
            prefix: format!("cg:{}", instance.simple()),
            breaker: Arc::default(),
        })
    }

    async fn query<T: FromRedisValue>(&self, command: &Cmd) -> RedisResult<T> {
        match self.cluster.get() {
            Some(cluster) => command.query_async(&mut cluster.clone()).await,
            None => command.query_async(&mut self.connection.clone()).await,
        }
    }

    async fn run<T: FromRedisValue>(&self, command: &Cmd) -> Option<T> {
        let outcome = within_deadline(self.query(command)).await;
        outcome.inspect_err(|error| tracing::debug!("going on without Redis: {error}")).ok()
    }

    /// Says why Redis cannot be used, if it cannot. It waits long enough for a first connection.
    pub async fn probe(&self) -> anyhow::Result<()> {
        let connect = async {
            self.query::<()>(&redis::cmd("PING")).await?;
            self.join_cluster().await
        };
        Ok(tokio::time::timeout(PROBE_DEADLINE, connect).await??)
    }

    async fn join_cluster(&self) -> RedisResult<()> {
        // A server that is not in cluster mode refuses the command.
        if let Some(client) = self.cluster_client.as_ref().filter(|_| self.cluster.get().is_none())
            && self.query::<String>(redis::cmd("CLUSTER").arg("INFO")).await.is_ok()
        {
            let _another_probe_was_first = self.cluster.set(client.get_async_connection().await?);
        }
        Ok(())
    }

    /// `name` with this installation's prefix.
    pub fn key(&self, name: std::fmt::Arguments<'_>) -> String {
        format!("{}:{name}", self.prefix)
    }

    /// Runs a script that every request waits for. After a failure, scripts are skipped for a few seconds.
    pub async fn invoke<T: FromRedisValue>(&self, call: &ScriptInvocation<'_>) -> Option<T> {
        if self.breaker.is_open() {
            return None;
        }
        let reply = match self.cluster.get() {
            Some(cluster) => within_deadline(call.invoke_async(&mut cluster.clone())).await,
            None => within_deadline(call.invoke_async(&mut self.connection.clone())).await,
        };
        let was_failing = self.are_scripts_failing.swap(reply.is_err(), Relaxed);
        if let Err(error) = &reply {
            self.breaker.trip();
            if !was_failing {
                tracing::warn!("until Redis answers again, this node counts request rates by itself: {error}");
            }
        }
        reply.ok()
    }

    /// Only erasure changes the fold at a checkpoint, and it raises the counter, so no entry is ever out of date.
    pub fn fold_key(&self, org: &OrgId, checkpoint_ref: &CheckpointRef, erasures: i64) -> String {
        let tenant = Uuid::from_bytes(sha256::digest(org.as_str()).first_chunk().copied().unwrap_or_default());
        format!("{}:fold:{}:{}:{erasures}", self.prefix, tenant.simple(), checkpoint_ref.hash)
    }

    pub async fn get(&self, key: &str) -> Option<Vec<u8>> {
        self.run(redis::cmd("GET").arg(key)).await.flatten()
    }

    pub async fn set(&self, key: &str, value: &[u8]) {
        self.run::<()>(redis::cmd("SET").arg(key).arg(value).arg("EX").arg(FOLD_SECONDS)).await;
    }

    pub async fn delete(&self, keys: &[String]) {
        for keys in keys.chunks(500) {
            // The first command after a lost connection always fails, so try twice.
            if self.run::<()>(redis::cmd("UNLINK").arg(keys)).await.is_none() {
                self.run::<()>(redis::cmd("UNLINK").arg(keys)).await;
            }
        }
    }

    fn channel(&self) -> String {
        format!("{}:changes", self.prefix)
    }

    /// Tells every node that the org's change log has reached `head`.
    pub async fn publish(&self, org: &OrgId, head: i64) {
        self.run::<()>(redis::cmd("PUBLISH").arg(self.channel()).arg(format!("{head} {org}"))).await;
    }

    /// Calls `hinted` for each message, and never returns. Messages sent while it is disconnected are lost, which only
    /// makes an index catch up later.
    pub async fn listen(&self, hinted: impl Fn(OrgId, i64)) {
        loop {
            // A cluster that was down at the start is found here. Any of its nodes passes on every message.
            let _it_is_tried_again = self.probe().await;
            if let Ok(mut subscriber) = self.client.get_async_pubsub().await
                && subscriber.subscribe(self.channel()).await.is_ok()
            {
                let mut messages = subscriber.into_on_message();
                while let Some(message) = messages.next().await {
                    let text: String = message.get_payload().unwrap_or_default();
                    if let Some((Ok(head), org)) = text.split_once(' ').map(|(head, org)| (head.parse(), org)) {
                        hinted(OrgId::stored(org), head);
                    }
                }
            }
            tokio::time::sleep(RESUBSCRIBE_PAUSE).await;
        }
    }
}

async fn within_deadline<T>(call: impl Future<Output = RedisResult<T>>) -> anyhow::Result<T> {
    Ok(tokio::time::timeout(DEADLINE, call).await??)
}

/// The client takes its own roots only as PEM, and then in place of the system's.
fn roots_as_pem(ca_file: Option<&Path>) -> anyhow::Result<String> {
    let roots = cg_sql::db::tls::trusted_roots(ca_file)?;
    let pem =
        |root| format!("-----BEGIN CERTIFICATE-----\n{}\n-----END CERTIFICATE-----\n", BASE64_STANDARD.encode(root));
    Ok(roots.iter().map(pem).collect())
}
