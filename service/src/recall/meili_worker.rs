//! Feeds Meilisearch from every log. One node does so at a time, so that an old entry never lands after a newer one.

use std::time::Duration;

use anyhow::{Result, ensure};
use cg_actors::{clock, compute::in_background};
use cg_domain::core::user::Users;
use cg_search::{
    LogSource, Partition,
    meili::{LogPage, Meili, MeiliDocument},
};
use cg_sql::db::{instance, logs};
use uuid::Uuid;

use super::log_reader::{is_before_cut, read_log};
use crate::{Service, scheduler::Step};

const LEASE_SECONDS: f64 = 30.0;
/// The bounds of a page of one log, and of one batch over all logs.
const PAGE: logs::Bounds = logs::Bounds { entries: 1_000, cost: 32 << 20 };
const BATCH_ENTRIES_MAX: i64 = 4_000;
const BATCH_BYTES_MAX: usize = 16 << 20;

/// What this node last learned of the index.
#[derive(Debug, Clone, Default)]
pub enum IndexState {
    #[default]
    Unknown,
    /// Holds the name of the cursors in Postgres for this build of the index.
    Reached(String),
    Unreachable,
}

pub(super) async fn run_once(service: &Service) -> cg_domain::Result<Step> {
    let Some(meili) = &service.recall.meili else { return Ok(Step::Done) };
    Ok(feed(service, meili).await.unwrap_or_else(|error| {
        if !matches!(
            std::mem::replace(&mut *service.recall.meili_state.lock(), IndexState::Unreachable),
            IndexState::Unreachable
        ) {
            tracing::warn!("Meilisearch cannot be fed, so recall goes on without it: {error:#}");
        }
        Step::Done
    }))
}

/// Lets another node take over at once.
pub(crate) async fn release_meili_lease(service: &Service) {
    if let (Some(_), Ok(system)) = (&service.recall.meili, service.background_db.system().await) {
        let _it_ends_by_itself_otherwise = instance::lease_indexing(&system, service.scheduler.node_id, 0.0).await;
    }
}

async fn has_lease(service: &Service) -> Result<bool> {
    Ok(instance::lease_indexing(&service.background_db.system().await?, service.scheduler.node_id, LEASE_SECONDS)
        .await?)
}

/// Renews the lease during `write`, which may take longer than the lease lasts.
async fn while_leased(service: &Service, write: impl Future<Output = Result<()>>) -> Result<()> {
    let mut write = std::pin::pin!(write);
    loop {
        match tokio::time::timeout(Duration::from_secs_f64(LEASE_SECONDS / 3.0), &mut write).await {
            Ok(outcome) => return outcome,
            Err(_) => ensure!(has_lease(service).await?, "another node has taken over"),
        }
    }
}

fn follower(epoch: &str) -> String {
    format!("meilisearch:{epoch}")
}

/// Reads the index's epoch, and updates this node's state to match. `None` if there is no index.
async fn refresh_epoch(service: &Service, meili: &Meili) -> Result<Option<String>> {
    let _held = service.recall.meili_epoch_lock.lock().await;
    let epoch = meili.epoch().await?;
    *service.recall.meili_state.lock() =
        epoch.as_deref().map(follower).map_or(IndexState::Unknown, IndexState::Reached);
    Ok(epoch)
}

async fn feed(service: &Service, meili: &Meili) -> Result<Step> {
    let Some(epoch) = refresh_epoch(service, meili).await? else {
        if !has_lease(service).await? {
            return Ok(Step::Done);
        }
        tracing::info!("building the Meilisearch index");
        let epoch = clock::new_id::<Uuid>().simple().to_string();
        return while_leased(service, meili.set_up(&epoch)).await.map(|()| Step::More);
    };
    let follower = follower(&epoch);
    let mut unread = logs::unread_logs(&service.background_db.system().await?, &follower).await?;
    if unread.is_empty() || !has_lease(service).await? {
        return Ok(Step::Done);
    }
    // The nearly current first, so that an import does not hold up everyone's new memories.
    unread.sort_by_key(|(_, cursor, head)| head - cursor);
    let mut is_behind = false;
    let mut log_pages = Vec::new();
    let mut entries = 0;
    let mut bytes = 0;
    for (org, noted, head) in unread {
        // The cursors in Postgres only say where to look. The index may have been restored from an older copy.
        let source = org.map_or(LogSource::Exchange, LogSource::Tenant);
        let after = meili.cursor(&source, &epoch).await?.min(head);
        let db = &service.background_db;
        if after > 0 && (after < noted || noted == 0) && is_before_cut(db, &source, after, head).await? {
            tracing::info!("the Meilisearch index is older than what the logs can tell it");
            return meili.delete_index().await.map(|()| Step::More);
        }
        let is_wanted = |entry: &logs::LogEntry| entry.kind != logs::ChangeKind::Embedded;
        let (touched, through) =
            read_log(db, &Partition { source: source.clone(), users: Users::All }, (after, head), PAGE, "", is_wanted)
                .await?;
        is_behind |= through < head;
        bytes += touched.present.iter().map(|memory| memory.content.len()).sum::<usize>();
        entries += through - after + 1;
        let log_page = move || LogPage {
            entries: touched.present.iter().map(|it| MeiliDocument::new(&source, it)).collect(),
            gone: touched.gone,
            source,
            through,
        };
        log_pages.push(in_background(log_page).await?);
        if entries > BATCH_ENTRIES_MAX || bytes > BATCH_BYTES_MAX {
            break;
        }
    }
    if !has_lease(service).await? {
        return Ok(Step::Done);
    }
    while_leased(service, meili.apply(&epoch, &log_pages)).await?;
    let system = service.background_db.system().await?;
    for LogPage { source, through, .. } in &log_pages {
        logs::advance(&system, source.org(), &follower, *through).await?;
    }
    // Each write costs Meilisearch much the same, so small ones wait to be batched.
    Ok(if is_behind || entries > PAGE.entries / 2 { Step::More } else { Step::Done })
}
