//! The worker that matches every org's watches against its own log and the exchange log.

use std::time::Duration;

use cg_domain::Result;
use cg_search::LogSource;
use cg_sql::{db::logs, live::watches};

use super::matcher::{match_exchange, match_own_log, read_log_page};
use crate::{
    Service,
    recall::{self, ModelStatus},
    scheduler::Step,
};

/// Each run costs much the same, so stores that come close together share one.
const PAUSE: Duration = Duration::from_millis(50);

pub(super) async fn run_once(service: &Service) -> Result<Step> {
    let db = &service.background_db;
    let system = db.system().await?;
    // The exchange's head first, so that the versions cover every watch that was made before it.
    let (cursor, head) = logs::exchange_cursor(&system, watches::FOLLOWER).await?;
    let watching = watches::all_watching(&system).await?;
    drop(system);
    service.live.watchlists.keep_only(&watching);
    let mut outcome = Ok(());
    let mut is_behind = false;
    for org in watching.iter().filter(|org| org.cursor < org.head) {
        // One org's trouble must not stop the others.
        outcome = match_own_log(service, db, org).await.map(|through| is_behind |= through < org.head).and(outcome);
    }
    if cursor < head {
        let mut through = head;
        if watching.iter().any(|org| org.include_other_orgs) {
            let log_page = read_log_page(
                service,
                db,
                &LogSource::Exchange,
                (cursor, head),
                recall::model_status(service) == ModelStatus::Ready,
            )
            .await?;
            for org in &watching {
                match_exchange(service, db, org, &log_page).await?;
            }
            through = log_page.through;
        }
        logs::advance(&db.system().await?, None, watches::FOLLOWER, through).await?;
        is_behind |= through < head;
    }
    if !is_behind {
        tokio::time::sleep(PAUSE).await;
    }
    outcome.map(|()| if is_behind { Step::More } else { Step::Done })
}
