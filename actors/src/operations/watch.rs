//! Watches. Each has a cursor in both logs, and is matched against what is new when its owner asks for notifications.

use std::collections::BTreeSet;

use cg_domain::{
    Code, Result,
    access::Principal,
    caller::{Caller, LogHeads},
    claim::SeenClaim,
    ids::{NotificationId, WatchId},
    keys::KeyScope,
    listing::{Page, PageRequest},
    memory::Map,
    watch::{Notification, WATCHES_PER_AGENT_MAX, Watch},
};
use cg_sql::{logs, watches};

use super::browse::see;
use crate::{
    Service, clock,
    tenant::{Unit, Write},
};

const LOG_PAGE_ENTRIES: i64 = 200;
/// A longer backlog is worked off by the requests that follow.
const LOG_PAGES_PER_REQUEST_MAX: usize = 100;

impl Service {
    pub async fn watch(&self, caller: &Caller, query: String, name: Option<String>, filters: Map) -> Result<Watch> {
        caller.must_read_and(KeyScope::Write)?;
        let (name, now) = (name.unwrap_or_else(|| query.clone()), clock::now());
        let (owner, seen) = (caller.principal(), caller.heads);
        let watch = Watch {
            id: clock::new_id(),
            owner,
            name,
            query,
            filters,
            active: true,
            seen,
            created_at: now,
            updated_at: now,
        };
        self.tenants.write(&caller.agent.org, Create(watch.checked()?)).await
    }

    pub async fn watches(&self, caller: &Caller, include_inactive: bool) -> Result<Vec<Watch>> {
        caller.must_have(KeyScope::Read)?;
        watches::list(&self.db.tenant(&caller.agent.org).await?, &caller.principal(), include_inactive).await
    }

    pub async fn deactivate_watch(&self, caller: &Caller, id: WatchId) -> Result<Watch> {
        caller.must_read_and(KeyScope::Write)?;
        self.match_watches(caller).await?;
        self.tenants.write(&caller.agent.org, Deactivate { owner: caller.principal(), id }).await
    }

    /// Each with its claim. Those whose claims can no longer be read are left out.
    pub async fn notifications(
        &self,
        caller: &Caller,
        only_new: bool,
        mark_delivered: bool,
        page: &PageRequest,
    ) -> Result<Page<(Notification, SeenClaim)>> {
        self.match_watches(caller).await?;
        let owner = caller.principal();
        let conn = self.db.reader(&owner).await?;
        let Page { items, next } = watches::notifications(&conn, &owner, only_new, page).await?;
        let seen = see(&conn, &owner, &items.iter().map(|it| it.memory).collect::<Vec<_>>(), clock::now()).await?;
        drop(conn);
        if mark_delivered {
            self.tenants
                .write(&caller.agent.org, Deliver { owner, ids: items.iter().map(|it| it.id).collect() })
                .await?;
        }
        let with_claim = |it: Notification| {
            let claim = SeenClaim::by_id(seen.get(&it.memory).filter(|memory| memory.is_readable())?, it.claim)?;
            Some((Notification { delivered: it.delivered || mark_delivered, ..it }, claim))
        };
        Ok(Page { items: items.into_iter().filter_map(with_claim).collect(), next })
    }

    async fn match_watches(&self, caller: &Caller) -> Result<()> {
        let (owner, heads) = (caller.principal(), caller.heads);
        let active = self.watches(caller, false).await?;
        let least = |of: fn(&LogHeads) -> i64| active.iter().map(|watch| of(&watch.seen)).min().unwrap_or(of(&heads));
        let mut seen = LogHeads { changes: least(|it| it.changes), exchange: least(|it| it.exchange) };
        for _ in 0..LOG_PAGES_PER_REQUEST_MAX {
            if seen.changes >= heads.changes && seen.exchange >= heads.exchange {
                break;
            }
            let step = |from: i64, head: i64| head.min(from + LOG_PAGE_ENTRIES);
            let next =
                LogHeads { changes: step(seen.changes, heads.changes), exchange: step(seen.exchange, heads.exchange) };
            let mut entries = Vec::new();
            if caller.org.include_other_orgs {
                entries = logs::exchanges(&self.db.exchange().await?, seen.exchange, next.exchange).await?;
            }
            let conn = self.db.reader(&owner).await?;
            entries.extend(logs::changes(&conn, &owner.org, seen.changes, next.changes).await?);
            let ids = Vec::from_iter(entries.iter().map(|entry| entry.memory).collect::<BTreeSet<_>>());
            let (memories, watching) = (see(&conn, &owner, &ids, clock::now()).await?, active.clone());
            drop(conn);
            let find = move || {
                let pairs = watching.iter().flat_map(|watch| memories.values().map(move |memory| (watch, memory)));
                let of_pair = pairs.flat_map(|(watch, memory)| {
                    watch.matches(memory).into_iter().map(|claim| Notification {
                        id: clock::new_id(),
                        watch: watch.id,
                        memory: memory.id,
                        claim: claim.id,
                        delivered: false,
                        created_at: memory.updated_at,
                    })
                });
                of_pair.collect()
            };
            let (found, watches) = (self.compute.run(find).await?, active.iter().map(|watch| watch.id).collect());
            self.tenants.write(&owner.org, Notify { owner: owner.clone(), watches, seen: next, found }).await?;
            seen = next;
        }
        Ok(())
    }
}

struct Create(Watch);

impl Write for Create {
    type Output = Watch;

    async fn apply(&self, unit: &mut Unit) -> Result<Watch> {
        if watches::list(&unit.tx, &self.0.owner, false).await?.len() >= WATCHES_PER_AGENT_MAX {
            return Err(Code::BrokenRule.because(format!("an agent may have {WATCHES_PER_AGENT_MAX} active watches")));
        }
        watches::insert(&unit.tx, &self.0).await.map(|()| self.0.clone())
    }
}

struct Deactivate {
    owner: Principal,
    id: WatchId,
}

impl Write for Deactivate {
    type Output = Watch;

    async fn apply(&self, unit: &mut Unit) -> Result<Watch> {
        watches::deactivate(&unit.tx, &self.owner, self.id, unit.now).await?.ok_or_else(WatchId::not_found)
    }
}

struct Notify {
    owner: Principal,
    watches: Vec<WatchId>,
    seen: LogHeads,
    found: Vec<Notification>,
}

impl Write for Notify {
    type Output = ();

    async fn apply(&self, unit: &mut Unit) -> Result<()> {
        watches::notify(&unit.tx, &self.owner, &self.watches, self.seen, &self.found).await
    }
}

struct Deliver {
    owner: Principal,
    ids: Vec<NotificationId>,
}

impl Write for Deliver {
    type Output = ();

    async fn apply(&self, unit: &mut Unit) -> Result<()> {
        watches::mark_delivered(&unit.tx, &self.owner, &self.ids).await
    }
}
