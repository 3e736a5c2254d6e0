//! Compacts each org in turn, over the memories that have changed or aged, and runs a dream when the org is idle.

use std::time::{Duration, Instant};

use cg_actors::clock;
use cg_domain::{Result, core::ids::MemoryId};
use cg_sql::{
    db::{
        logs::{self, Bounds, ChangeKind},
        tenants,
    },
    evolution::passes,
};
use chrono::TimeDelta;

use super::pass::EvolutionPass;
use crate::{
    Service,
    scheduler::{self, Step},
};

pub(crate) const COMPACT_FOLLOWER: &str = "compact";
const PAGE: Bounds = Bounds { entries: 1_000, cost: 2 << 20 };
/// After this long, an org goes to the back of the queue.
const TIME_SLICE: Duration = Duration::from_secs(5);

pub(super) async fn run_once(service: &Service) -> Result<Step> {
    let db = &service.background_db;
    let pause = TimeDelta::seconds(service.settings.evolution_seconds.into());
    let now = clock::now();
    let Some(id) = passes::take_due(&db.system().await?, now - pause, now).await? else { return Ok(Step::Done) };
    let conn = db.tenant(&id).await?;
    let head = tenants::change_head(&conn, &id).await?;
    let start = logs::cursor(&conn, Some(&id), COMPACT_FOLLOWER).await?;
    let Some(org) = tenants::get(&conn, &id).await? else { return Ok(Step::More) };
    drop(conn);
    let mut pass = EvolutionPass::new(service, org);
    let started = Instant::now();
    let mut after = start;
    while after < head {
        if started.elapsed() > TIME_SLICE {
            return passes::make_due(&db.system().await?, &id, clock::now() - pause).await.map(|()| Step::More);
        }
        let (mut entries, last) = logs::next(&db.tenant(&id).await?, Some(&id), (after, head), PAGE).await?;
        entries.retain(|it| matches!(it.kind, ChangeKind::Stored | ChangeKind::Updated | ChangeKind::Reviewed));
        let compact = async |ids: &[MemoryId]| pass.compact_some(ids).await;
        let through =
            scheduler::or_set_aside(service, (&id, COMPACT_FOLLOWER), &entries, compact).await?.unwrap_or(last);
        logs::advance(&db.tenant(&id).await?, Some(&id), COMPACT_FOLLOWER, through).await?;
        after = through;
    }
    let due_with_time =
        passes::due_with_time(&db.tenant(&id).await?, &id, service.settings.promote_uses.into()).await?;
    pass.compact_some(&due_with_time).await?;
    if start >= head {
        pass.dream(false).await?;
    }
    Ok(Step::More)
}
