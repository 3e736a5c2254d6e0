//! Keeps one memory that a worker cannot handle from holding up those after it.

use std::{
    collections::BTreeSet,
    time::{Duration, Instant},
};

use cg_domain::{
    Code, Error, Result,
    core::ids::{MemoryId, OrgId},
};
use cg_sql::db::logs::{self, LogEntry};

use crate::Service;

const TRIES: usize = 3;
const PAUSE: Duration = Duration::from_secs(1);
/// After this long no further entry is started, so that other orgs are not delayed.
const TIME_SLICE: Duration = Duration::from_secs(2);

/// Runs `work` on the memories of all `entries` at once, or if that fails on each alone. A memory that keeps failing is
/// counted and skipped. If it stops early, it returns the last entry done.
pub(crate) async fn or_set_aside(
    service: &Service,
    (org, follower): (&OrgId, &str),
    entries: &[LogEntry],
    mut work: impl AsyncFnMut(&[MemoryId]) -> Result<()>,
) -> Result<Option<i64>> {
    if entries.is_empty() {
        return Ok(None);
    }
    match work(&Vec::from_iter(BTreeSet::from_iter(entries.iter().map(|it| it.memory)))).await {
        Err(error) if is_fault(&error) => {}
        outcome => return outcome.map(|()| None),
    }
    let started = Instant::now();
    for &LogEntry { memory, seq, .. } in entries {
        for tries_left in (0..TRIES).rev() {
            match work(&[memory]).await {
                Ok(()) => break,
                Err(error) if !is_fault(&error) => return Err(error),
                Err(_) if tries_left > 0 => tokio::time::sleep(PAUSE).await,
                Err(error) => {
                    tracing::warn!("{memory} is set aside by `{follower}`: {error}");
                    logs::set_aside(&service.background_db.tenant(org).await?, org, follower, 1).await?;
                }
            }
        }
        if started.elapsed() > TIME_SLICE {
            return Ok(Some(seq));
        }
    }
    Ok(None)
}

/// Whether the memory may have caused the error, as opposed to an outage.
fn is_fault(error: &Error) -> bool {
    error.code == Code::Internal || cg_sql::is_timeout(error)
}
