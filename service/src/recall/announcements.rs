//! Links each stored statement of change to the earlier claims of its author that it replaces.

use cg_actors::{clock, compute::in_background};
use cg_domain::{
    Result,
    core::{
        ids::{MemoryId, OrgId},
        user::Users,
    },
    identity::caller::LogHeads,
    memories::facts::announcement::Announcement,
    recall::changes,
};
use cg_search::Partition;
use cg_sql::db::{
    logs::{self, Bounds, ChangeKind},
    tenants,
};

use super::{changes::earlier_claims, index_access};
use crate::{
    Service, memories,
    scheduler::{self, Step},
};

pub(crate) const ANNOUNCEMENT_FOLLOWER: &str = "announcements";
/// Only memories of a few claims are loaded, so their number bounds a turn.
const PAGE: Bounds = Bounds { entries: 100, cost: usize::MAX };
const LOADED_COST_MAX: usize = 16 << 20;

/// The orgs with unread changes, each with its cursor and its head.
pub(super) async fn due(service: &Service) -> Result<Vec<(OrgId, (i64, i64))>> {
    let unread = logs::unread_logs(&service.background_db.system().await?, ANNOUNCEMENT_FOLLOWER).await?;
    Ok(unread.into_iter().filter_map(|(org, cursor, head)| Some((org?, (cursor, head)))).collect())
}

pub(super) async fn take_turn(service: &Service, org: &OrgId, (cursor, head): (i64, i64)) -> Result<Step> {
    let db = &service.background_db;
    if org.is_remote() {
        return logs::advance(&db.system().await?, Some(org), ANNOUNCEMENT_FOLLOWER, head).await.map(|()| Step::Done);
    }
    let (mut entries, last) = logs::next(&db.tenant(org).await?, Some(org), (cursor, head), PAGE).await?;
    entries.retain(|it| it.kind == ChangeKind::Stored);
    let link = async |ids: &[MemoryId]| link(service, org, head, ids).await;
    let through = scheduler::or_set_aside(service, (org, ANNOUNCEMENT_FOLLOWER), &entries, link).await?.unwrap_or(last);
    logs::advance(&db.tenant(org).await?, Some(org), ANNOUNCEMENT_FOLLOWER, through).await?;
    Ok(Step::after(through < head))
}

async fn link(service: &Service, org: &OrgId, head: i64, ids: &[MemoryId]) -> Result<()> {
    let conn = service.background_db.tenant(org).await?;
    let texts = cg_sql::memories::few_statements(&conn, ids, changes::ANNOUNCEMENT_CLAIMS_MAX).await?;
    let announcing = move || {
        Vec::from_iter(texts.into_iter().filter(|(_, text)| Announcement::read(text).is_some()).map(|(id, _)| id))
    };
    let mut ids = in_background(announcing).await?;
    ids.dedup();
    if ids.is_empty() {
        return Ok(());
    }
    let Some(settings) = tenants::get(&conn, org).await? else { return Ok(()) };
    let ids = memories::affordable(&conn, ids, LOADED_COST_MAX).await?;
    let loaded = cg_sql::memories::load(&conn, &ids).await?;
    drop(conn);
    // With neither, each search would read the whole org.
    let embedder = index_access::embedder(service);
    let index = index_access::index_at(service, &Partition::of(org, &Users::None), head, embedder.as_deref()).await?;
    if index.is_none() && service.recall.meili.is_none() {
        return Ok(());
    }
    let heads = LogHeads { changes: head, ..LogHeads::default() };
    let mut pairs = Vec::new();
    let readable =
        loaded.into_values().filter_map(|it| it.visible_to_author(clock::now())).filter(|it| it.is_readable());
    for new in readable.filter(|it| changes::is_plain_statement(it)) {
        let earlier = earlier_claims(service, &settings, heads, &new, |_| true).await?;
        let earlier = Vec::from_iter(earlier.into_iter().map(|(claim, _)| claim));
        let embedder = embedder.clone();
        // Parts of the statements are compared, so this does not wait for the memories' own vectors.
        let judge = move || {
            let closeness = |one: &str, other: &str| {
                let embedder = embedder.as_ref()?;
                Some(embedder.closeness(&embedder.embed_passages(one).ok()?, &embedder.embed_passages(other).ok()?))
            };
            changes::announced(&new.into(), &earlier, &closeness)
        };
        pairs.extend(in_background(judge).await?);
    }
    memories::save_inferred(service, org, pairs).await
}
