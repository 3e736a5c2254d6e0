//! What a node's streams share: the heads of the logs, which wake them, and each page of a log, loaded once for all. A
//! stream pulls what it needs when its reader is ready, so nothing queues for a slow reader.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use cg_domain::{
    Code, Result,
    core::ids::{AgentId, MemoryId, OrgId},
    identity::{agent::Agent, caller::LogHeads},
    live::watch::Notification,
    memories::SharedMemory,
};
use cg_sql::{
    Db,
    db::logs::{self, ChangeKind, LogEntry},
    identity::agents,
    live::notifications,
};
use parking_lot::Mutex;
use tokio::sync::{OnceCell, watch};

use super::position::EventIds;

const STREAMS_MAX: usize = 10_000;
const STREAMS_PER_ORG_MAX: usize = 5_000;
const PAGE: logs::Bounds = logs::Bounds { entries: 100, cost: 4 << 20 };

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Log {
    Changes(OrgId),
    Exchange,
    Notifications(OrgId),
}

impl Log {
    pub fn head(&self, heads: LogHeads) -> i64 {
        match self {
            Self::Changes(_) => heads.changes,
            Self::Exchange => heads.exchange,
            Self::Notifications(_) => heads.notifications,
        }
    }

    /// Grows with each change to who may read what a page of this log holds.
    fn version(&self, heads: LogHeads) -> i64 {
        match self {
            Self::Notifications(_) => heads.changes + heads.exchange + heads.notifications,
            _ => self.head(heads),
        }
    }
}

pub enum Item {
    Change(LogEntry),
    Notified(Notification),
}

/// A page of a log with the memories and agents that it names, before the access rule is applied.
#[derive(Default)]
pub struct Page {
    pub items: Vec<(i64, Item)>,
    pub through: i64,
    pub memories: HashMap<MemoryId, SharedMemory>,
    pub agents: HashMap<AgentId, Agent>,
}

/// A log, where the page starts, and the log's version.
type PageKey = (Log, i64, i64);

pub struct StreamHub {
    /// The log heads of each org that has a stream on this node.
    heads: Mutex<HashMap<OrgId, watch::Sender<LogHeads>>>,
    pages: Mutex<HashMap<PageKey, Arc<OnceCell<Arc<Page>>>>>,
    pub(super) ids: EventIds,
    pub is_closed: watch::Sender<bool>,
}

impl StreamHub {
    pub fn new(event_key: &[u8; 16]) -> anyhow::Result<Self> {
        let (heads, pages, is_closed) = Default::default();
        Ok(Self { heads, pages, ids: EventIds::new(event_key)?, is_closed })
    }

    pub fn streams(&self) -> usize {
        self.heads.lock().values().map(watch::Sender::receiver_count).sum()
    }

    pub(super) fn subscribe(&self, org: &OrgId, heads: LogHeads) -> Result<watch::Receiver<LogHeads>> {
        if self.streams() >= STREAMS_MAX {
            return Err(Code::Unavailable.because("this node has all the streams that it can hold").retry_after(5));
        }
        let mut all = self.heads.lock();
        let known = all.entry(org.clone()).or_default();
        if known.receiver_count() >= STREAMS_PER_ORG_MAX {
            return Err(Code::QueueFull
                .because(format!("an org may have {STREAMS_PER_ORG_MAX} streams on a node"))
                .retry_after(5));
        }
        raise(known, heads);
        Ok(known.subscribe())
    }

    /// Ends every stream, so that their readers resume on another node.
    pub fn close(&self) {
        self.is_closed.send_replace(true);
    }

    /// Wakes the streams whose logs have grown. It asks about the `hinted` orgs, or else about all that have a stream.
    pub async fn refresh(&self, db: &Db, hinted: Option<HashSet<OrgId>>) -> Result<()> {
        self.heads.lock().retain(|_, known| known.receiver_count() > 0);
        self.pages.lock().retain(|_, page| !page.initialized() && Arc::strong_count(page) > 1);
        let listening: Vec<_> = self.heads.lock().keys().cloned().collect();
        if listening.is_empty() {
            return Ok(());
        }
        // An org without a stream may have moved the exchange log.
        let found = logs::heads(&db.system().await?, &hinted.map_or(listening, Vec::from_iter)).await?;
        let exchange = found.first().map_or(0, |(_, heads)| heads.exchange);
        let found = HashMap::<_, _>::from_iter(found);
        for (org, known) in self.heads.lock().iter() {
            raise(known, found.get(org).copied().unwrap_or(LogHeads { exchange, ..LogHeads::default() }));
        }
        Ok(())
    }

    /// The page that follows the entry `after`, at least as fresh as `heads`.
    pub(super) async fn page(&self, db: &Db, log: &Log, after: i64, heads: LogHeads) -> Result<Arc<Page>> {
        let page = Arc::clone(self.pages.lock().entry((log.clone(), after, log.version(heads))).or_default());
        page.get_or_try_init(async || load(db, log, after, log.head(heads)).await.map(Arc::new)).await.cloned()
    }
}

fn raise(known: &watch::Sender<LogHeads>, heads: LogHeads) {
    known.send_if_modified(|known| {
        let highest = LogHeads {
            changes: known.changes.max(heads.changes),
            exchange: known.exchange.max(heads.exchange),
            notifications: known.notifications.max(heads.notifications),
        };
        std::mem::replace(known, highest) != highest
    });
}

async fn load(db: &Db, log: &Log, after: i64, head: i64) -> Result<Page> {
    let org = if let Log::Changes(org) | Log::Notifications(org) = log { Some(org) } else { None };
    let conn = if let Some(org) = org { db.tenant(org).await? } else { db.exchange().await? };
    let mut page = Page::default();
    let mut ids = Vec::new();
    if let Log::Notifications(org) = log {
        let found = notifications::between(&conn, org, after, head, PAGE.entries).await?;
        // Notifications' sequence numbers have gaps.
        page.through = found.get(PAGE.entries as usize - 1).map_or(head, |(seq, _)| *seq);
        ids.extend(found.iter().map(|(_, it)| it.memory));
        page.items.extend(found.into_iter().map(|(seq, it)| (seq, Item::Notified(it))));
    } else {
        let (entries, through) = logs::next(&conn, org, (after, head), PAGE).await?;
        page.through = through;
        for entry in entries {
            match (entry.kind, entry.subject.map(AgentId)) {
                (ChangeKind::Embedded | ChangeKind::Promoted | ChangeKind::Erased, _) => continue,
                (ChangeKind::Registered, Some(id)) => {
                    page.agents.extend(agents::find(&conn, id).await?.map(|agent| (id, agent)))
                }
                _ => ids.push(entry.memory),
            }
            page.items.push((entry.seq, Item::Change(entry)));
        }
    }
    let mut loaded = cg_sql::memories::load(&conn, &ids).await?;
    drop(conn);
    ids.retain(|id| !loaded.contains_key(id));
    if matches!(log, Log::Notifications(_)) && !ids.is_empty() {
        // The org's connection cannot see a memory that another org shares with just one of its agents.
        loaded.extend(cg_sql::memories::load(&db.exchange().await?, &ids).await?);
    }
    Ok(Page { memories: loaded.into_iter().map(|(id, memory)| (id, SharedMemory::new(memory))).collect(), ..page })
}
