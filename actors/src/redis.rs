//! Redis, where there is one: a cache of folds and a carrier of hints. Any failure is a miss, so answers never depend
//! on it.

use std::time::Duration;

use anyhow::Context;
use cg_domain::{ids::OrgId, keys, session::Mark};
use futures_util::StreamExt;
use redis::{
    Client, Cmd, FromRedisValue,
    aio::{ConnectionManager, ConnectionManagerConfig},
};
use uuid::Uuid;

/// Postgres answers sooner than this.
const DEADLINE: Duration = Duration::from_millis(100);
/// Also how long deleted text can linger, unreachable, if Redis is away when its session is deleted.
const FOLD_SECONDS: u64 = 3_600;
const RESUBSCRIBE_PAUSE: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub struct Redis {
    client: Client,
    connection: ConnectionManager,
    /// Sets this installation's keys apart.
    prefix: String,
}

impl Redis {
    /// Connects when first used.
    pub fn new(url: &str, instance: Uuid) -> anyhow::Result<Self> {
        let client = Client::open(url).ok().context("bad setting: `redis_url` must look like redis://host:6379")?;
        let connection = ConnectionManager::new_lazy_with_config(
            client.clone(),
            ConnectionManagerConfig::new().set_number_of_retries(0),
        )?;
        Ok(Self { client, connection, prefix: format!("cg:{}", instance.simple()) })
    }

    async fn run<T: FromRedisValue>(&self, command: &Cmd) -> Option<T> {
        let outcome = tokio::time::timeout(DEADLINE, command.query_async(&mut self.connection.clone())).await.ok()?;
        outcome.inspect_err(|error| tracing::debug!("going on without Redis: {error}")).ok()
    }

    /// Only erasure changes the fold at a checkpoint, and it raises the counter, so no entry is ever out of date.
    pub fn fold_key(&self, org: &OrgId, mark: &Mark, erasures: i64) -> String {
        let tenant = Uuid::from_bytes(keys::digest(org.as_str()).first_chunk().copied().unwrap_or_default());
        format!("{}:fold:{}:{}:{erasures}", self.prefix, tenant.simple(), mark.hash)
    }

    pub async fn get(&self, key: &str) -> Option<Vec<u8>> {
        self.run(redis::cmd("GET").arg(key)).await.flatten()
    }

    pub async fn set(&self, key: &str, value: &[u8]) {
        self.run::<()>(redis::cmd("SET").arg(key).arg(value).arg("EX").arg(FOLD_SECONDS)).await;
    }

    pub async fn delete(&self, keys: &[String]) {
        for keys in keys.chunks(500) {
            // The first command after a lost connection only finds that out.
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

    /// Never returns. What is sent while it is disconnected is lost, which only makes a view catch up later.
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
