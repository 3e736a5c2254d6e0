//! Wakes the streams of an org whose logs have grown: on this node, and through Redis on the others. Postgres is also
//! polled, so a lost hint only costs time.

use std::time::Duration;

use cg_domain::Result;

use crate::{Service, scheduler::Step};

/// Commits that come close together share one query for the heads.
const PAUSE: Duration = Duration::from_millis(5);

pub(super) async fn wake_streams(service: &Service) -> Result<Step> {
    let orgs = std::mem::take(&mut *service.commits.stream_wakeups.orgs.lock());
    if !orgs.is_empty() {
        service.live.hub.refresh(&service.background_db, Some(orgs)).await?;
        tokio::time::sleep(PAUSE).await;
    }
    Ok(Step::Done)
}

/// A worker of its own, so that a slow Redis delays no stream on this node.
pub(super) async fn tell_other_nodes(service: &Service) -> Result<Step> {
    for (org, head) in service.commits.committed.take() {
        if let Some(redis) = &service.redis {
            redis.publish(&org, head).await;
        }
    }
    tokio::time::sleep(PAUSE).await;
    Ok(Step::Done)
}
