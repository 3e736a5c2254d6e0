//! Erases the orgs that are marked for it. Any node may, and each drops its own view of them.

use cg_domain::{Result, org::OrgStatus};
use cg_search::LogSource;
use cg_sql::tenants;
use chrono::TimeDelta;

use super::Step;
use crate::{Service, clock};

/// How long after an erasure a node that was busy or cut off still learns of it here.
const NOTICE: TimeDelta = TimeDelta::hours(1);

pub(super) async fn run_once(service: &Service) -> Result<Step> {
    let closed = tenants::closed(&service.background_db.system().await?, clock::now() - NOTICE).await?;
    let mut outcome = Ok(Step::Done);
    for org in closed {
        service.indexes.forget(&LogSource::Tenant(org.id.clone()));
        if org.status == OrgStatus::Erasing {
            // One org's trouble must not stop the others.
            outcome = service.erase_some(&service.background_db, &org.id, None).await.and(outcome).map(|_| Step::More);
        }
    }
    outcome
}
