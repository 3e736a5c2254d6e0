//! The optional Redis: it caches folds, carries hints between nodes and counts request rates. Any failure counts as a
//! cache miss, so answers never depend on it.

use std::{path::Path, sync::Arc, time::Duration};

use anyhow::Context;
use cg_domain::{
    core::{ids::OrgId, sha256},
    sessions::CheckpointRef,
};
use cg_search::breaker::Breaker;
use futures_util::StreamExt;
use redis::{
    Client, Cmd, FromRedisValue, RedisResult, ScriptInvocation, TlsCertificates,
    aio::{ConnectionManager, ConnectionManagerConfig},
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
    /// Keeps this installation's keys apart from those of others.
    prefix: String,
    breaker: Arc<Breaker>,
}

impl Redis {
    /// Connects when first used.
    pub fn new(url: &str, ca_file: Option<&Path>, instance: Uuid) -> anyhow::Result<Self> {
        let client = match ca_file.filter(|_| url.starts_with("rediss://")) {
            Some(path) => {
                let roots = std::fs::read(path)
                    .with_context(|| format!("bad setting: cannot read `tls_ca_file` ({})", path.display()))?;
                Client::build_with_tls(url, TlsCertificates { client_tls: None, root_cert: Some(roots) })
            }
            None => Client::open(url),
        };
        let client =
            client.ok().context("bad setting: `redis_url` must look like redis://host:6379, or rediss:// for TLS")?;
        let connection = ConnectionManager::new_lazy_with_config(
            client.clone(),
            ConnectionManagerConfig::new().set_number_of_retries(0),
        )?;
        Ok(Self { client, connection, prefix: format!("cg:{}", instance.simple()), breaker: Arc::default() })
    }

    async fn run<T: FromRedisValue>(&self, command: &Cmd) -> Option<T> {
        within_deadline(command.query_async(&mut self.connection.clone())).await
    }

    /// Says why Redis cannot be used, if it cannot. It waits long enough for a first connection.
    pub async fn probe(&self) -> anyhow::Result<()> {
        let mut connection = self.connection.clone();
        Ok(tokio::time::timeout(PROBE_DEADLINE, redis::cmd("PING").query_async(&mut connection)).await??)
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
        let reply = within_deadline(call.invoke_async(&mut self.connection.clone())).await;
        if reply.is_none() {
            self.breaker.trip();
        }
        reply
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

async fn within_deadline<T>(call: impl Future<Output = RedisResult<T>>) -> Option<T> {
    let outcome = tokio::time::timeout(DEADLINE, call).await.ok()?;
    outcome.inspect_err(|error| tracing::debug!("going on without Redis: {error}")).ok()
}
