//! One reader's stream of events. Each is passed through the access rule as it is about to be sent.

use std::{sync::Arc, time::Duration};

use cg_actors::clock;
use cg_domain::{
    Code, Error, Result,
    core::{
        ids::{AgentId, ClaimId},
        limits::CLAIMS_PER_MEMORY_MAX,
        principal::Principal,
    },
    identity::{
        agent::Agent,
        caller::{Caller, LogHeads},
        keys::KeyScope,
    },
    live::{follow::Interests, watch::Notification},
    memories::{VisibleMemory, claim::VisibleClaim},
    named_enum,
    text::terms,
};
use cg_search::LogSource;
use cg_sql::{db::logs::ChangeKind, live::follows};
use futures_util::{FutureExt, future::LocalBoxFuture};
use tokio::{sync::watch, time::Instant};

use super::{
    hub::{Item, Log, Page},
    position::StreamPosition,
};
use crate::{Service, identity, recall};

const EVENTS_AT_ONCE: usize = 32;
/// An entry's events have fixed numbers, so that a stream can resume among them. Claims come between these two.
const MEMORY_EVENT: u16 = 0;
const FEED_EVENT: u16 = CLAIMS_PER_MEMORY_MAX as u16 + 1;

named_enum! {
    Channel {
        Claims = "claims",
        Feed = "feed",
        Notifications = "notifications",
    }
}

pub enum Event {
    ClaimCreated(VisibleClaim),
    ClaimReviewed(VisibleClaim),
    QuorumMet(VisibleClaim),
    ClaimExpired(VisibleClaim),
    MemoryStored(Arc<VisibleMemory>),
    FeedUpdate(Arc<VisibleMemory>),
    AgentRegistered(Box<Agent>),
    Notification(Notification, VisibleClaim),
}

type ClaimEventConstructor = fn(VisibleClaim) -> Event;

pub struct Listener {
    service: Arc<Service>,
    reader: Principal,
    channel: Channel,
    /// The org's own log, and the exchange log if other orgs are included.
    logs: [Option<Log>; 2],
    heads: watch::Receiver<LogHeads>,
    at: StreamPosition,
    /// Which log was read last, so that a busy one does not starve the other.
    last_read: usize,
    interests: Interests,
    stream_kind: u64,
    /// Whether the stream resumes from a part of a log that has been compacted.
    pub is_before_cut: bool,
    ended: LocalBoxFuture<'static, Error>,
}

impl Listener {
    /// The id to resume from, if nothing more were sent.
    pub fn id(&self) -> String {
        self.service.live.hub.ids.seal(self.at, self.stream_kind)
    }

    /// The next events, each with its id, or none once `wait_max` has run out. After an error the stream is over.
    pub async fn next(&mut self, wait_max: Duration) -> Result<Vec<(String, Event)>> {
        let deadline = Instant::now() + wait_max;
        while Instant::now() < deadline {
            let heads = *self.heads.borrow_and_update();
            let events = match self.unread_log(heads) {
                Some((number, log)) => self.read(number, &log, heads).await?,
                None => {
                    tokio::select! {
                        reason = &mut self.ended => return Err(reason),
                        _ = tokio::time::timeout_at(deadline, self.heads.changed()) => continue,
                    }
                }
            };
            if let Some(reason) = (&mut self.ended).now_or_never() {
                return Err(reason);
            }
            if !events.is_empty() {
                return Ok(events);
            }
        }
        Ok(Vec::new())
    }

    fn unread_log(&self, heads: LogHeads) -> Option<(usize, Log)> {
        let first = self.at.begun.map_or(1 - self.last_read, |(log, _)| log);
        [first, 1 - first].into_iter().find_map(|number| {
            let log = self.logs.get(number)?.as_ref()?;
            let done = self.at.done.get(number)?;
            (*done < log.head(heads)).then(|| (number, log.clone()))
        })
    }

    async fn load_interests(&mut self) -> Result<()> {
        if self.channel == Channel::Feed {
            self.interests =
                Interests::new(follows::of(&self.service.db.tenant(&self.reader.org).await?, &self.reader).await?);
        }
        Ok(())
    }

    fn move_to(&mut self, log: usize, done: i64, begun: Option<u16>) {
        self.at.done.iter_mut().skip(log).take(1).for_each(|it| *it = done);
        self.at.begun = begun.map(|number| (log, number));
    }

    async fn read(&mut self, number: usize, log: &Log, heads: LogHeads) -> Result<Vec<(String, Event)>> {
        let after = self.at.done.get(number).copied().unwrap_or_default();
        let page = self.service.live.hub.page(&self.service.db, log, after, heads).await?;
        let sent = self.at.begun.filter(|(begun, _)| *begun == number).map(|(_, sent)| sent);
        let mut events = Vec::new();
        self.last_read = number;
        for (seq, item) in &page.items {
            if matches!(item, Item::Change(it) if it.kind == ChangeKind::Followed && it.subject == Some(self.reader.agent.0))
            {
                self.load_interests().await?;
            }
            let unsent = if *seq == after + 1 { sent.map_or(0, |sent| sent + 1) } else { 0 };
            let room = EVENTS_AT_ONCE - events.len();
            for (event_number, event) in
                self.events_of(item, &page, *log == Log::Exchange, unsent).take(room).collect::<Vec<_>>()
            {
                self.move_to(number, seq - 1, Some(event_number));
                events.push((self.id(), event));
            }
            if events.len() == EVENTS_AT_ONCE {
                return Ok(events);
            }
        }
        self.move_to(number, page.through, None);
        Ok(events)
    }

    /// Those of the item's events that the reader may see now, from the one numbered `first` on.
    fn events_of(&self, item: &Item, page: &Page, is_exchange: bool, first: u16) -> impl Iterator<Item = (u16, Event)> {
        let visible_memory = |id| {
            let memory = page.memories.get(id)?.visible_to(&self.reader, clock::now())?;
            // Events of the reader's own org come from its own log.
            (!is_exchange || memory.is_of_another_org()).then_some(memory)
        };
        let readable_claim =
            |memory, id| VisibleClaim::by_id(&visible_memory(memory).filter(|it| it.is_readable())?, id);
        let is_feed = self.channel == Channel::Feed;
        let mut single = None;
        let mut update = None;
        let mut claims: Option<(Arc<VisibleMemory>, ClaimEventConstructor)> = None;
        match item {
            Item::Notified(it) if it.owner == self.reader => {
                single = readable_claim(&it.memory, it.claim).map(|claim| Event::Notification(it.clone(), claim));
            }
            Item::Notified(_) => {}
            Item::Change(entry) => match (entry.kind, entry.subject) {
                (ChangeKind::Reviewed, Some(id)) => {
                    single = readable_claim(&entry.memory, ClaimId(id)).map(Event::ClaimReviewed)
                }
                (ChangeKind::QuorumMet, Some(id)) => {
                    single = readable_claim(&entry.memory, ClaimId(id)).map(Event::QuorumMet)
                }
                (ChangeKind::Registered, Some(id)) if is_feed => {
                    single = page.agents.get(&AgentId(id)).map(|agent| Event::AgentRegistered(agent.clone().into()));
                }
                (ChangeKind::Expired, _) => {
                    claims = visible_memory(&entry.memory)
                        .filter(|it| !it.is_withdrawn())
                        .zip(Some(Event::ClaimExpired as _))
                }
                (kind @ (ChangeKind::Stored | ChangeKind::Updated), _) => {
                    let memory = visible_memory(&entry.memory);
                    update = memory.clone().filter(|it| is_feed && self.interests.include(it)).map(Event::FeedUpdate);
                    let new = memory.filter(|it| kind == ChangeKind::Stored && it.is_readable());
                    single = new.clone().filter(|_| is_feed).map(Event::MemoryStored);
                    claims = new.zip(Some(Event::ClaimCreated as _));
                }
                _ => {}
            },
        }
        let claims = claims.into_iter().flat_map(move |(memory, event)| {
            (first.max(MEMORY_EVENT + 1)..FEED_EVENT)
                .map_while(move |number| Some((number, event(VisibleClaim::at(&memory, usize::from(number) - 1)?))))
        });
        let numbered = |number, event: Option<Event>| event.filter(|_| number >= first).map(|event| (number, event));
        numbered(MEMORY_EVENT, single).into_iter().chain(claims).chain(numbered(FEED_EVENT, update))
    }
}

/// Opens a stream that starts now, or at the event after `last_id`.
pub async fn listen(
    service: &Arc<Service>,
    caller: &Caller,
    channel: Channel,
    other_orgs: Option<bool>,
    last_id: Option<&str>,
) -> Result<Listener> {
    caller.must_have(KeyScope::Read)?;
    let org = caller.org.id.clone();
    let is_notifications = channel == Channel::Notifications;
    let stream_kind = terms::label("stream", &format!("{is_notifications} {org}"));
    let own = if is_notifications { Log::Notifications(org) } else { Log::Changes(org) };
    let mut at = StreamPosition { done: [own.head(caller.heads), caller.heads.exchange], begun: None };
    if let Some(id) = last_id {
        let foreign = || Code::InvalidParameter.at("Last-Event-ID", "is not an id that this stream has sent");
        let resumed = service.live.hub.ids.open(id.trim(), stream_kind).ok_or_else(foreign)?;
        // A position past the head dates from before the database was restored.
        at = if resumed.done.iter().zip(at.done).all(|(then, now)| *then <= now) { resumed } else { at };
    }
    let revoked = identity::until_revoked(service, caller);
    let mut is_closed = service.live.hub.is_closed.subscribe();
    let ended = async move {
        tokio::select! {
            reason = revoked => reason,
            _ = is_closed.wait_for(|is_closed| *is_closed) => Code::Unavailable.because("this node is stopping"),
        }
    };
    let includes_other_orgs = !is_notifications && other_orgs.unwrap_or(caller.org.include_other_orgs);
    let mut is_before_cut = false;
    if last_id.is_some() && !is_notifications {
        let [own, exchange] = at.done;
        let source = LogSource::Tenant(caller.org.id.clone());
        is_before_cut = recall::is_before_cut(&service.db, &source, own, caller.heads.changes).await?
            || (includes_other_orgs
                && recall::is_before_cut(&service.db, &LogSource::Exchange, exchange, caller.heads.exchange).await?);
    }
    let mut listener = Listener {
        service: Arc::clone(service),
        reader: caller.principal(),
        channel,
        logs: [Some(own), includes_other_orgs.then_some(Log::Exchange)],
        heads: service.live.hub.subscribe(&caller.org.id, caller.heads)?,
        at,
        last_read: 1,
        interests: Interests::default(),
        stream_kind,
        is_before_cut,
        ended: ended.boxed_local(),
    };
    listener.load_interests().await.map(|()| listener)
}
