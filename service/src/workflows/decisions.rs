//! Who recorded a run's outcomes, and why.

use cg_domain::{
    Result,
    core::{ids::AgentId, time::Timestamp},
    sessions::event::Event,
    workflows::{Outcome, run::RunChange},
};
use cg_sql::sessions::events;

use super::status::RunStatus;
use crate::Service;

/// How many of the session's last events are searched.
const EVENTS_MAX: u64 = 10_000;

#[derive(Debug)]
pub struct RecordedOutcome {
    pub key: String,
    pub outcome: Outcome,
    /// `None` for the operator.
    pub by: Option<AgentId>,
    pub reason: String,
    pub at: Timestamp,
}

/// Oldest first. Whoever holds the `RunStatus` may read these.
pub async fn recorded_outcomes(service: &Service, status: &RunStatus) -> Result<Vec<RecordedOutcome>> {
    let session = &status.session;
    let conn = service.db.tenant(&session.owner.org).await?;
    let last = session.head.count;
    let hints = ["\"revision\"".to_owned()];
    let found = events::holding(&conn, session, last.saturating_sub(EVENTS_MAX), last, Some(&hints)).await?;
    Ok(found.iter().filter(|event| event.created_at >= status.run.started_at).filter_map(recorded).collect())
}

fn recorded(event: &Event) -> Option<RecordedOutcome> {
    let RunChange::Outcome { key, outcome, detail, .. } = RunChange::of(event)? else { return None };
    let reason = detail.and_then(|detail| Some(detail.get("reason")?.as_str()?.to_owned())).unwrap_or_default();
    let by = event.body.field("by")?.split(' ').find_map(|name| name.parse().ok());
    Some(RecordedOutcome { key, outcome, by, reason, at: event.created_at })
}
