//! Matches the memories in the logs against orgs' watches, off the write path. Matching twice notifies only once.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
    time::{Duration, Instant},
};

use cg_actors::{
    clock,
    tenant::{UnitOfWork, Write},
};
use cg_domain::{
    Result,
    core::{
        ids::{MemoryId, OrgId},
        job::{Job, JobStatus},
        limits::NOTIFICATION_DAYS,
        time::Timestamp,
    },
    live::watch::{Notification, Watch, WatchIndex},
    memories::{Memory, claim::Claim},
    text::{self, passages},
};
use cg_search::{
    LogSource,
    embedding::{Embedder, QueryVector},
};
use cg_sql::{
    Db,
    db::{
        jobs,
        logs::{self, ChangeKind},
    },
    live::{
        notifications,
        watches::{self, WatchingOrg},
    },
};
use chrono::TimeDelta;
use parking_lot::Mutex;

use super::webhooks;
use crate::{Service, recall};

const PAGE: logs::Bounds = logs::Bounds { entries: 200, cost: 4 << 20 };
const NOTIFICATIONS_AT_ONCE: usize = 1_000;
/// After this long, matching starts no further memory, so that an org with many matches does not delay the others.
const TIME_SLICE: Duration = Duration::from_millis(300);
const COMPARED_CLAIMS_MAX: usize = 8;
/// Past this many for one receiver, deliveries become dead letters at once.
const WAITING_DELIVERIES_MAX: i64 = 10_000;

/// Each org's active watches.
#[derive(Default)]
pub struct Watchlists(Mutex<HashMap<OrgId, Arc<Watchlist>>>);

pub struct Watchlist {
    version: i64,
    index: WatchIndex,
    /// The embedded queries of the watches that match by meaning.
    query_vectors: HashMap<String, QueryVector>,
    embedder: Option<Arc<Embedder>>,
}

impl Watchlists {
    /// Drops the watchlists of orgs that are not in `watching`. A changed watchlist is rebuilt at its next use.
    pub fn keep_only(&self, watching: &[WatchingOrg]) {
        let orgs: HashSet<_> = watching.iter().map(|it| &it.org).collect();
        self.0.lock().retain(|org, _| orgs.contains(org));
    }
}

/// A page of a log, with the memories that watches may match.
pub struct LogPage {
    /// The entries in order. The flag says that only the memory's vectors are new.
    entries: Vec<(i64, MemoryId, bool)>,
    memories: HashMap<MemoryId, Memory>,
    vectors: HashMap<MemoryId, Vec<u8>>,
    pub through: i64,
}

impl Watchlist {
    /// For each watch that one of the memory's passages is close to, the claim that is closest.
    fn matches_by_meaning<'a>(
        &'a self,
        memory: &'a Memory,
        vectors: &[u8],
        now: Timestamp,
    ) -> Vec<(&'a Watch, &'a Claim)> {
        let Some(embedder) = &self.embedder else { return Vec::new() };
        let mut claim_vectors = HashMap::new();
        let best = |(watch, pattern): &'a (Watch, cg_domain::live::watch::Pattern)| {
            let meaning = self.query_vectors.get(&watch.query).filter(|_| watch.may_be_notified_of(memory, now))?;
            let closest = meaning.cosines(vectors).into_iter().enumerate().max_by(|a, b| a.1.total_cmp(&b.1));
            let (passage, _) = closest.filter(|(_, cosine)| Some(f64::from(*cosine)) >= watch.min_similarity)?;
            let passage = *passages::split(&memory.content).get(passage)?;
            let is_inside =
                |claim: &&Claim| memory.claims.len() == 1 || passage.contains(text::first_chars(&claim.statement, 24));
            let inside = memory.claims.iter().filter(is_inside).filter(|claim| pattern.admits(memory, claim, now));
            let inside: Vec<_> = inside.take(COMPARED_CLAIMS_MAX).collect();
            let mut closeness = |claim: &Claim| {
                let vector = claim_vectors
                    .entry(claim.id)
                    .or_insert_with(|| embedder.embed_passages(&claim.statement).unwrap_or_default());
                meaning.cosines(vector).first().copied().unwrap_or(0.0)
            };
            let ranked =
                inside.iter().rev().map(|claim| (*claim, if inside.len() > 1 { closeness(claim) } else { 0.0 }));
            ranked.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(claim, _)| (watch, claim))
        };
        self.index.by_meaning().filter_map(best).collect()
    }
}

/// With no `by_meaning`, entries that bring only vectors are left out.
pub(super) async fn read_log_page(
    service: &Service,
    db: &Db,
    source: &LogSource,
    (after, head): (i64, i64),
    by_meaning: bool,
) -> Result<Arc<LogPage>> {
    let conn = recall::connect_to_log(db, source).await?;
    let embedder = recall::embedder(service);
    let is_wanted = |entry: &logs::LogEntry| match entry.kind {
        ChangeKind::Stored | ChangeKind::Updated | ChangeKind::Reviewed => true,
        kind => by_meaning && kind == ChangeKind::Embedded,
    };
    let (mut entries, through) = logs::next(&conn, source.org(), (after, head), PAGE).await?;
    entries.retain(is_wanted);
    let ids: Vec<_> = entries.iter().map(|entry| entry.memory).collect();
    let mut memories = cg_sql::memories::load(&conn, &ids).await?;
    // Memories that the service derived trigger no watch.
    memories.retain(|_, memory| memory.attributes.made_by.is_none());
    // Neither does an old local memory that an import or a new model only stores or embeds again.
    let oldest = clock::now() - TimeDelta::days(NOTIFICATION_DAYS);
    let is_fresh = |memory: &Memory| memory.created_at > oldest || memory.access_attrs.owner.org.is_remote();
    entries.retain(|entry| {
        matches!(entry.kind, ChangeKind::Updated | ChangeKind::Reviewed)
            || memories.get(&entry.memory).is_some_and(is_fresh)
    });
    let entries = entries.iter().map(|it| (it.seq, it.memory, it.kind == ChangeKind::Embedded)).collect();
    let vectors = match embedder.filter(|_| by_meaning && !ids.is_empty()) {
        Some(embedder) => cg_sql::memories::vectors(&conn, &ids, embedder.id()).await?,
        None => HashMap::new(),
    };
    Ok(Arc::new(LogPage { entries, memories, vectors, through }))
}

/// Matches one page of the org's own log. Returns the new cursor.
pub(super) async fn match_own_log(service: &Service, db: &Db, watching: &WatchingOrg) -> Result<i64> {
    let WatchingOrg { org, cursor, head, .. } = watching;
    let watchlist = load_watchlist(service, db, watching).await?;
    let mut through = *head;
    if !watchlist.index.is_empty() {
        let log_page = read_log_page(
            service,
            db,
            &LogSource::Tenant(org.clone()),
            (*cursor, *head),
            !watchlist.query_vectors.is_empty(),
        )
        .await?;
        through = notify(service, org, watchlist, log_page, *cursor).await?;
    }
    logs::advance(&db.tenant(org).await?, Some(org), watches::FOLLOWER, through).await.map(|()| through)
}

/// Matches a whole page of the exchange log against one org's watches.
pub(super) async fn match_exchange(
    service: &Service,
    db: &Db,
    watching: &WatchingOrg,
    log_page: &Arc<LogPage>,
) -> Result<()> {
    if !watching.include_other_orgs || log_page.memories.is_empty() {
        return Ok(());
    }
    let watchlist = load_watchlist(service, db, watching).await?;
    let mut done = 0;
    while !watchlist.index.is_empty() && done < log_page.through {
        done = notify(service, &watching.org, Arc::clone(&watchlist), Arc::clone(log_page), done).await?;
    }
    Ok(())
}

async fn load_watchlist(
    service: &Service,
    db: &Db,
    WatchingOrg { org, version, .. }: &WatchingOrg,
) -> Result<Arc<Watchlist>> {
    let cached = service.live.watchlists.0.lock().get(org).cloned();
    let embedder = recall::embedder(service);
    if let Some(cached) =
        cached.clone().filter(|it| it.version >= *version && it.embedder.is_some() == embedder.is_some())
    {
        return Ok(cached);
    }
    let active = watches::active(&db.tenant(org).await?, org).await?;
    let version = *version;
    let build = move || {
        let index = WatchIndex::new(active);
        let meaning = |query: &String| match cached.as_ref().and_then(|cached| cached.query_vectors.get(query)) {
            Some(known) => Some(known.clone()),
            None => embedder.as_ref()?.embed_query(query).ok(),
        };
        let query_vectors: HashMap<_, _> =
            index.by_meaning().filter_map(|(watch, _)| Some((watch.query.clone(), meaning(&watch.query)?))).collect();
        // If the embedding endpoint was down, the next use tries again.
        let is_whole =
            embedder.is_none() || index.by_meaning().all(|(watch, _)| query_vectors.contains_key(&watch.query));
        Arc::new(Watchlist { version: if is_whole { version } else { 0 }, index, query_vectors, embedder })
    };
    let built = service.compute.run(build).await?;
    service.live.watchlists.0.lock().insert(org.clone(), Arc::clone(&built));
    Ok(built)
}

/// Matches the entries after `after` for one time slice, saves the notifications, and returns the last entry done.
async fn notify(
    service: &Service,
    org: &OrgId,
    watchlist: Arc<Watchlist>,
    log_page: Arc<LogPage>,
    after: i64,
) -> Result<i64> {
    let attempts = service.settings.delivery_max_attempts.get().into();
    let find = move || {
        let mut found = Vec::new();
        let started = Instant::now();
        let now = clock::now();
        for (seq, id, is_only_vectors) in log_page.entries.iter().filter(|(seq, ..)| *seq > after) {
            let Some(memory) = log_page.memories.get(id) else { continue };
            let mut matches = if *is_only_vectors { Vec::new() } else { watchlist.index.matches(memory, now) };
            matches.extend(
                log_page
                    .vectors
                    .get(id)
                    .into_iter()
                    .flat_map(|vectors| watchlist.matches_by_meaning(memory, vectors, now)),
            );
            found
                .extend(matches.into_iter().map(|(watch, claim)| WatchMatch::new(watch, memory, claim, attempts, now)));
            if found.len() >= NOTIFICATIONS_AT_ONCE || started.elapsed() > TIME_SLICE {
                return (found, *seq);
            }
        }
        (found, log_page.through)
    };
    let (mut found, through) = service.compute.run(find).await?;
    while !found.is_empty() {
        service
            .tenants
            .write(org, SaveNotifications(found.drain(..found.len().min(NOTIFICATIONS_AT_ONCE)).collect()))
            .await?;
        service.commits.announce(org, 0);
        service.scheduler.lane_job_queued.notify_one();
    }
    Ok(through)
}

struct WatchMatch {
    notification: Notification,
    delivery: Option<(Job, serde_json::Value)>,
}

impl WatchMatch {
    fn new(watch: &Watch, memory: &Memory, claim: &Claim, attempts: i32, now: Timestamp) -> Self {
        let id = clock::new_id();
        let owner = watch.owner.clone();
        let notification = Notification {
            id,
            owner,
            watch: watch.id,
            memory: memory.id,
            claim: claim.id,
            delivered: false,
            created_at: now,
        };
        Self {
            delivery: watch.webhook.as_ref().map(|hook| webhooks::webhook_job(&notification, hook, attempts)),
            notification,
        }
    }
}

/// A notification and its delivery commit together.
struct SaveNotifications(Vec<WatchMatch>);

impl Write for SaveNotifications {
    type Output = ();

    async fn apply(&self, unit: &mut UnitOfWork) -> Result<()> {
        let new =
            notifications::insert(&unit.tx, &self.0.iter().map(|it| &it.notification).collect::<Vec<_>>()).await?;
        let mut is_full = HashMap::new();
        let mut deliveries = Vec::new();
        let new = HashSet::<_>::from_iter(new);
        for (job, payload) in
            self.0.iter().filter(|it| new.contains(&it.notification.id)).filter_map(|it| it.delivery.as_ref())
        {
            let full = match is_full.get(&job.lane) {
                Some(full) => *full,
                None => jobs::has_waiting(&unit.tx, job.lane, WAITING_DELIVERIES_MAX).await?,
            };
            is_full.insert(job.lane, full);
            let error = Some("too many deliveries were waiting for this receiver".into());
            deliveries.push((
                if full {
                    Job { status: JobStatus::DeadLettered, next_run_at: None, error, ..job.clone() }
                } else {
                    job.clone()
                },
                payload,
            ));
        }
        if deliveries.is_empty() {
            return Ok(());
        }
        jobs::insert(&unit.tx, &deliveries.iter().map(|(job, payload)| (job, Some(*payload))).collect::<Vec<_>>(), true)
            .await
    }

    fn bytes(&self) -> usize {
        self.0.len() * size_of::<WatchMatch>()
    }
}
