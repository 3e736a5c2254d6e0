//! Hints that a change log has grown. They let a view that is in memory catch up before the next read needs it to.

use std::collections::HashMap;

use cg_domain::{Result, ids::OrgId};
use cg_search::LogSource;
use cg_sql::tenants;
use parking_lot::Mutex;

use super::Step;
use crate::Service;

/// The highest head that each org is known to have reached.
#[derive(Default)]
pub struct Heads(Mutex<HashMap<OrgId, i64>>);

impl Heads {
    pub fn raise(&self, org: OrgId, head: i64) {
        self.0.lock().entry(org).and_modify(|known| *known = head.max(*known)).or_insert(head);
    }

    pub fn take(&self) -> HashMap<OrgId, i64> {
        std::mem::take(&mut self.0.lock())
    }
}

pub(super) async fn run_once(service: &Service) -> Result<Step> {
    let commits = &service.workers.stored;
    for (org, hinted) in commits.hinted.take() {
        if service.turns.is_flooding(&org) {
            // Keeping up would give the flood a second core. Its own reads catch up in their turn.
            commits.hinted.raise(org, hinted);
        } else if service.indexes.is_behind(&LogSource::Tenant(org.clone()), hinted) {
            // A hint is only a reason to look: a cursor must never pass the real head.
            let head = tenants::change_head(&service.background_db.tenant(&org).await?, &org).await?;
            let embedder = service.embedding_model.embedder();
            service.indexes.ready(&service.background_db, &LogSource::Tenant(org), head, embedder.as_deref()).await?;
        }
    }
    Ok(Step::Done)
}
