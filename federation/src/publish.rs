//! Keeps the outbound log in step with the exchange log, and with the orgs that opt in and out.

use std::{collections::HashSet, sync::Arc, time::Duration};

use cg_domain::Result;
use cg_service::{clock, federation, live};
use cg_sql::federation::outbound;

use crate::Federation;

const MEMORIES_AT_ONCE: i64 = 1_000;
/// The polling interval, which picks up commits made by other nodes.
const POLL: Duration = Duration::from_secs(1);
/// A pause between passes, so that commits close together are logged in one.
const PAUSE: Duration = Duration::from_millis(20);

impl Federation {
    pub(crate) async fn keep_publishing(self: Arc<Self>) {
        while !live::is_stopping(&self.service) {
            match self.publish().await {
                Ok(true) => {}
                Ok(false) => {
                    drop(tokio::time::timeout(POLL, federation::parts(&self.service).commits.notified()).await)
                }
                Err(error) => {
                    tracing::debug!("publishing will be tried again: {error}");
                    tokio::time::sleep(POLL).await;
                }
            }
            tokio::time::sleep(PAUSE).await;
        }
    }

    /// Whether there was anything to do.
    async fn publish(&self) -> Result<bool> {
        let db = federation::parts(&self.service).background_db;
        let before = outbound::head(&db.exchange().await?).await?;
        if !before.is_behind {
            return Ok(false);
        }
        let tx = db.begin_across_orgs().await?;
        let mut touched = outbound::take_changes(&tx, MEMORIES_AT_ONCE).await?;
        touched.extend(outbound::take_opt_in_changes(&tx, MEMORIES_AT_ONCE).await?);
        let mut seen = HashSet::new();
        touched.retain(|id| seen.insert(*id));
        let head = outbound::record(&tx, &touched, clock::now()).await?;
        tx.commit().await?;
        self.logged.send_if_modified(|known| std::mem::replace(known, head) != head);
        // The check counts every published memory, so it runs only once per `MEMORIES_AT_ONCE` entries.
        if head / MEMORIES_AT_ONCE > before.seq / MEMORIES_AT_ONCE {
            let tx = db.begin_across_orgs().await?;
            let compacted = outbound::compact(&tx).await?;
            tx.commit().await?;
            compacted.into_iter().for_each(|head| _ = self.logged.send_replace(head));
        }
        Ok(true)
    }
}
