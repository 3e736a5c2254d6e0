//! Counts what each key does in memory, and adds it to Postgres every few seconds, so that a read writes nothing.

use std::collections::HashMap;

use cg_actors::clock;
use cg_domain::{
    Result,
    core::{ids::KeyId, time::Timestamp},
    identity::caller::Caller,
    orgs::{KeyUsage, RequestCounts},
};
use cg_sql::{Db, identity::keys, orgs::usage};
use chrono::NaiveDate;
use parking_lot::Mutex;

#[derive(Default)]
pub struct UsageCounter {
    /// Each key's usage by day, and when the key was last used.
    unsaved: Mutex<HashMap<(NaiveDate, KeyId), (KeyUsage, Timestamp)>>,
    saving: tokio::sync::Mutex<()>,
}

impl UsageCounter {
    pub fn count(&self, caller: &Caller, counts: RequestCounts) {
        let now = clock::now();
        let key = if caller.key.is_login { KeyId(caller.agent.id.0) } else { caller.key.id };
        let day = now.date_naive();
        let blank = || KeyUsage {
            day,
            user: caller.principal(),
            key,
            key_name: caller.key.name.clone(),
            counts: RequestCounts::default(),
        };
        let mut unsaved = self.unsaved.lock();
        let (usage, last_used) = unsaved.entry((day, key)).or_insert_with(|| (blank(), now));
        usage.counts += counts;
        *last_used = now;
    }

    /// Returns once all that was counted before is saved. What cannot be saved is kept for the next try.
    pub async fn save(&self, db: &Db) -> Result<()> {
        let _saving = self.saving.lock().await;
        if self.unsaved.lock().is_empty() {
            return Ok(());
        }
        let system = db.system().await?;
        let taken = std::mem::take(&mut *self.unsaved.lock());
        if let Err(error) = usage::add(&system, &taken.values().map(|(usage, _)| usage).collect::<Vec<_>>()).await {
            let mut unsaved = self.unsaved.lock();
            for (id, entry) in taken {
                unsaved.entry(id).and_modify(|(newer, _)| newer.counts += entry.0.counts).or_insert(entry);
            }
            return Err(error);
        }
        keys::record_use(&system, &taken.values().map(|(usage, at)| (&usage.user, usage.key, *at)).collect::<Vec<_>>())
            .await
    }
}
