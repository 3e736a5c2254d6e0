//! Hints that a change log has grown. They let a view that is in memory catch up before the next read needs it to.

use cg_domain::Result;
use cg_search::LogSource;
use cg_sql::db::tenants;

use super::index_access;
use crate::{Service, admission, scheduler::Step};

pub(super) async fn run_once(service: &Service) -> Result<Step> {
    let commits = &service.commits;
    for (org, hinted) in commits.hinted.take() {
        if admission::is_flooding(service, &org) {
            // Keeping up would give the flood a second core. Its own reads catch up in their turn.
            commits.hinted.raise(org, hinted);
        } else if service.recall.indexes.is_behind(&LogSource::Tenant(org.clone()), hinted) {
            // A hint is only a reason to look: a cursor must never pass the real head.
            let head = tenants::change_head(&service.background_db.tenant(&org).await?, &org).await?;
            let embedder = index_access::embedder(service);
            service
                .recall
                .indexes
                .ready(&service.background_db, &LogSource::Tenant(org), head, embedder.as_deref())
                .await?;
        }
    }
    Ok(Step::Done)
}
