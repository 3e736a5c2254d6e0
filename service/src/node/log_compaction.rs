//! Compacts the logs behind their followers.

use cg_actors::clock;
use cg_domain::{
    Result,
    core::{ids::OrgId, limits::LOG_DAYS},
};
use cg_search::LogSource;
use cg_sql::{db::log_compaction, federation::outbound, live::watches};
use chrono::TimeDelta;

use crate::{Service, evolution::COMPACT_FOLLOWER, recall, scheduler::Step, trust::SENTINEL_FOLLOWER};

pub(super) async fn run_once(service: &Service) -> Result<Step> {
    let index = recall::meili_follower(service)?;
    let now = clock::now();
    let before = now - TimeDelta::days(LOG_DAYS);
    let db = &service.background_db;
    let due = log_compaction::due(&db.system().await?, before).await?;
    let watching = watches::all_watching(&db.system().await?).await?;
    for org in due {
        // The other followers read only stores, whose entries stay.
        let is_local = org.as_ref().is_some_and(|org| !org.is_remote());
        let followers = [
            index.as_deref(),
            is_local.then_some(SENTINEL_FOLLOWER),
            (is_local && service.settings.evolution_seconds > 0).then_some(COMPACT_FOLLOWER),
            org.as_ref().is_none_or(|org| watching.iter().any(|it| it.org == *org)).then_some(watches::FOLLOWER),
        ];
        let followers = Vec::from_iter(followers.into_iter().flatten());
        let bound = if org.is_none() { outbound::exchange_cursor(&db.exchange().await?).await? } else { None };
        let cut = log_compaction::move_cut(&db.system().await?, org.as_ref(), &followers, bound, (before, now)).await?;
        if let Some(cut @ 1..) = cut {
            log_compaction::forget_indexes(&db.system().await?, org.as_ref(), &followers).await?;
            compact(service, org, cut).await?;
        }
    }
    Ok(Step::Done)
}

async fn compact(service: &Service, org: Option<OrgId>, cut: i64) -> Result<()> {
    let source = org.map_or(LogSource::Exchange, LogSource::Tenant);
    let mut next = Some(0);
    while let Some(after) = next {
        next = log_compaction::compact(
            &recall::connect_to_log(&service.background_db, &source).await?,
            source.org(),
            after,
            cut,
        )
        .await?;
    }
    Ok(())
}
