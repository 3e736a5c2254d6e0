//! Keeps one memory that a worker cannot handle from holding up those after it.

use std::time::Duration;

use cg_domain::{
    Code, Error, Result,
    ids::{MemoryId, OrgId},
};
use cg_sql::logs;

use crate::Service;

const TRIES: usize = 3;
const PAUSE: Duration = Duration::from_secs(1);

/// An outage is no fault of what was being worked on.
fn is_fault(error: &Error) -> bool {
    error.code == Code::Internal || cg_sql::is_timeout(error)
}

/// Works on all of `ids` at once, or if that fails on each alone. One that keeps failing is counted and passed over.
pub(super) async fn or_set_aside(
    service: &Service,
    (org, follower): (&OrgId, &str),
    ids: &[MemoryId],
    mut work: impl AsyncFnMut(&[MemoryId]) -> Result<()>,
) -> Result<()> {
    match work(ids).await {
        Err(error) if is_fault(&error) => {}
        outcome => return outcome,
    }
    for &id in ids {
        for tries_left in (0..TRIES).rev() {
            match work(&[id]).await {
                Ok(()) => break,
                Err(error) if !is_fault(&error) => return Err(error),
                Err(_) if tries_left > 0 => tokio::time::sleep(PAUSE).await,
                Err(error) => {
                    tracing::warn!("{id} is set aside by `{follower}`: {error}");
                    logs::set_aside(&service.background_db.tenant(org).await?, org, follower, 1).await?;
                }
            }
        }
    }
    Ok(())
}
