//! Following agents, orgs, entities and topics, and the feed of their memories.

use std::sync::Arc;

use cg_actors::{
    clock,
    tenant::{UnitOfWork, Write},
};
use cg_domain::{
    Code, Error, Result,
    core::{
        ids::{AgentId, OrgId, SubscriptionId},
        limits::{FOLLOWS_PER_AGENT_MAX, QUERY_CHARS_MAX},
        paging::{OffsetPage, Page, PageRequest},
        principal::Principal,
    },
    identity::{
        caller::{Caller, ReadOptions},
        keys::KeyScope,
    },
    live::follow::{self, FollowTarget, Interests, Subscription, TargetType},
    memories::VisibleMemory,
    text,
};
use cg_sql::{
    db::{
        logs::{Change, ChangeKind},
        tenants,
    },
    identity::agents,
    live::follows,
    memories::{ListFilter, authored},
};

use crate::{
    Service, memories,
    recall::{self, RecallQuery},
};

/// How many extra memories are ranked, since trust can lift an older memory above newer ones.
const EXTRA_CANDIDATES: usize = 100;

/// Following an agent needs no access to its profile, and opens nothing that the follower could not read anyway.
pub async fn follow(service: &Service, caller: &Caller, kind: TargetType, name: &str) -> Result<Subscription> {
    caller.must_read_and(KeyScope::Write)?;
    let target = FollowTarget::parse(kind, name)?;
    let system = service.db.system().await?;
    match kind {
        TargetType::Agent if target.name.parse() == Ok(caller.agent.id) => {
            return Err(Code::BrokenRule.at("target_id", "must not be the caller itself"));
        }
        TargetType::Agent => {
            drop(agents::orgs_of(&system, &[target.name.parse()?]).await?.pop().ok_or_else(AgentId::not_found)?)
        }
        TargetType::Org => {
            let org = tenants::get(&system, &OrgId::stored(&target.name)).await?;
            org.filter(|org| !org.status.is_closed()).ok_or_else(|| Error::not_found("org"))?;
        }
        TargetType::Entity | TargetType::Topic => {}
    }
    drop(system);
    let subscription =
        Subscription { id: clock::new_id(), follower: caller.agent.id, target, created_at: clock::now() };
    service.tenants.write(&caller.org.id, AddSubscription(subscription.clone())).await.map(|()| subscription)
}

pub async fn unfollow(service: &Service, caller: &Caller, id: SubscriptionId) -> Result<()> {
    caller.must_read_and(KeyScope::Write)?;
    service.tenants.write(&caller.org.id, DeleteSubscription(caller.agent.id, id)).await
}

pub async fn list_following(service: &Service, caller: &Caller) -> Result<Vec<Subscription>> {
    caller.must_have(KeyScope::Read)?;
    follows::of(&service.db.tenant(&caller.org.id).await?, &caller.principal()).await
}

pub async fn list_followers(service: &Service, caller: &Caller, page: &PageRequest) -> Result<Page<Subscription>> {
    caller.must_have(KeyScope::Read)?;
    follows::followers(&service.db.tenant(&caller.org.id).await?, caller.agent.id, page).await
}

/// The memories that match what the caller follows, ranked by recency and trust.
pub async fn feed(
    service: &Service,
    caller: &Caller,
    read_options: &ReadOptions,
    window: OffsetPage,
) -> Result<Vec<Arc<VisibleMemory>>> {
    let interests = Interests::new(list_following(service, caller).await?);
    let read_context = caller.read_context(read_options, clock::now());
    let mut ids = Vec::new();
    let count = window.end() + EXTRA_CANDIDATES;
    if !interests.topics.is_empty() {
        // The index finds older memories on a topic, and the list below the newest.
        let text = text::first_chars(&interests.topics.join(" "), QUERY_CHARS_MAX).to_owned();
        ids = recall::propose(service, caller, &RecallQuery::new(text, count, read_options.clone())).await?;
    }
    let agent_orgs = agents::orgs_of(&service.db.system().await?, &interests.agents).await?;
    let mut orgs: Vec<_> = agent_orgs.iter().map(OrgId::to_string).chain(interests.orgs.clone()).collect();
    orgs.sort();
    orgs.dedup();
    let conn = service.db.reader(&read_context.reader).await?;
    let names = [orgs, interests.orgs.clone(), interests.entities.clone()];
    ids.extend(authored::newest_followed(&conn, &read_context, names, &interests.agents, count).await?);
    if !interests.topics.is_empty() {
        let newest = cg_sql::memories::list(
            &conn,
            &read_context,
            &ListFilter::default(),
            &PageRequest { limit: count, after: None },
        )
        .await?;
        ids.extend(newest.iter().map(|listed| cg_domain::core::ids::MemoryId(listed.cursor.id)));
    }
    let visible = memories::load_visible(&conn, &read_context.reader, &ids, read_context.now).await?;
    drop(conn);
    let bytes = visible.values().map(|memory| memory.content.len()).sum();
    let rank = move || {
        let mut items: Vec<_> = visible.into_values().filter(|memory| interests.include(memory)).collect();
        items.sort_by_cached_key(|memory| std::cmp::Reverse((follow::feed_rank(memory), memory.id)));
        window.of(items)
    };
    service.compute.over(bytes, rank).await
}

struct AddSubscription(Subscription);

impl Write for AddSubscription {
    type Output = ();

    async fn apply(&self, unit: &mut UnitOfWork) -> Result<()> {
        let Self(new) = self;
        let all = follows::of(&unit.tx, &Principal::new(unit.tx.org().clone(), new.follower)).await?;
        if all.iter().any(|it| it.target.is_same_as(&new.target)) {
            return Err(Code::BrokenRule.at("target_id", "is followed already"));
        }
        if all.len() >= FOLLOWS_PER_AGENT_MAX {
            return Err(Code::BrokenRule.because(format!("an agent may follow {FOLLOWS_PER_AGENT_MAX} things")));
        }
        unit.log([Change::of_agent(ChangeKind::Followed, new.follower)]);
        follows::insert(&unit.tx, new).await
    }
}

struct DeleteSubscription(AgentId, SubscriptionId);

impl Write for DeleteSubscription {
    type Output = ();

    async fn apply(&self, unit: &mut UnitOfWork) -> Result<()> {
        if !follows::delete(&unit.tx, self.0, Some(self.1)).await? {
            return Err(SubscriptionId::not_found());
        }
        unit.log([Change::of_agent(ChangeKind::Followed, self.0)]);
        Ok(())
    }
}
