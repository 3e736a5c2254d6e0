//! Keeps one memory that a worker cannot handle from holding up those after it.

use std::{
    collections::BTreeSet,
    time::{Duration, Instant},
};

use cg_domain::{
    Code, Error, Result,
    core::ids::{MemoryId, OrgId},
};
use cg_sql::db::logs::{
    LogEntry, {self},
};

use crate::Service;

const TRIES: usize = 3;
const PAUSE: Duration = Duration::from_secs(1);
/// After this it takes up no further entry, so that other orgs have their turns.
const PATIENCE: Duration = Duration::from_secs(2);

/// An outage is no fault of what was being worked on.
fn is_fault(error: &Error) -> bool {
    error.code == Code::Internal || cg_sql::is_timeout(error)
}

/// Works on the memories of all `entries` at once, or if that fails on each alone. One that keeps failing is counted and
/// passed over. Returns the last entry that it got to, if it stopped early.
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
        if started.elapsed() > PATIENCE {
            return Ok(Some(seq));
        }
    }
    Ok(None)
}
