//! Lets an index that is in memory catch up when its log grows, before the next read needs it to.

use cg_domain::{Result, core::user::Users};
use cg_search::Partition;
use cg_sql::db::tenants;

use super::index_access;
use crate::{Service, admission, scheduler::Step};

pub(super) async fn run_once(service: &Service) -> Result<Step> {
    let commits = &service.commits;
    let indexes = &service.recall.indexes;
    for (org, hinted) in commits.hinted.take() {
        let partition = Partition::of(&org, &Users::None);
        if admission::is_flooding(service, &org) {
            // Keeping up would give the flooding org a second core. Its own reads will catch the index up.
            commits.hinted.raise(org, hinted);
        } else if indexes.is_behind(&partition, hinted) {
            // A hint is only a reason to look: a cursor must never pass the real head.
            let head = tenants::change_head(&service.background_db.tenant(&org).await?, &org).await?;
            let embedder = index_access::embedder(service);
            indexes.ready(&service.background_db, &partition, head, embedder.as_deref()).await?;
        }
    }
    Ok(Step::Done)
}
