//! Runs the sentinels on each memory that is stored or changed. They write verdicts, and nothing else.

use std::{
    collections::{BTreeMap, HashMap},
    time::Instant,
};

use cg_actors::{
    clock,
    compute::in_background,
    tenant::{UnitOfWork, Write},
};
use cg_domain::{
    Result,
    access::{Access, ReadContext},
    core::{
        ids::{MemoryId, OrgId},
        principal::Principal,
    },
    memories::{Memory, claim::VisibleClaim},
    trust::sentinels::{self, ClaimRef, Finding, Flaw, TASKS_PER_MEMORY_MAX},
};
use cg_sql::{
    Conn,
    db::logs::{self, Bounds, ChangeKind},
    trust::verdicts::{self, VerdictRow},
};

use crate::{
    Service, admission,
    memories::{self, VisibleMemories},
    scheduler::{self, Step},
};

pub(crate) const SENTINEL_FOLLOWER: &str = "sentinels";
const PAGE: Bounds = Bounds { entries: 200, cost: 2 << 20 };

/// The orgs with unchecked changes, each with its cursor and its head.
pub(super) async fn due(service: &Service) -> Result<Vec<(OrgId, (i64, i64))>> {
    let unread = logs::unread_logs(&service.background_db.system().await?, SENTINEL_FOLLOWER).await?;
    Ok(unread.into_iter().filter_map(|(org, cursor, head)| Some((org?, (cursor, head)))).collect())
}

pub(super) async fn take_turn(service: &Service, org: &OrgId, (cursor, head): (i64, i64)) -> Result<Step> {
    let db = &service.background_db;
    // Only a memory's own org reads its verdicts, and a peer's org has no reader here.
    if org.is_remote() {
        return logs::advance(&db.system().await?, Some(org), SENTINEL_FOLLOWER, head).await.map(|()| Step::Done);
    }
    let commits = &service.commits;
    commits.wait_out_a_burst(&commits.unchecked_stores, (head - cursor) as usize).await;
    let started = Instant::now();
    let (mut entries, last) = logs::next(&db.tenant(org).await?, Some(org), (cursor, head), PAGE).await?;
    entries.retain(|it| matches!(it.kind, ChangeKind::Stored | ChangeKind::Updated));
    let check_and_save = async |ids: &[MemoryId]| {
        let long_hold = service.scheduler.held_connections.acquire().await;
        let conn = db.tenant(org).await?;
        let rows = run_sentinels(&conn, cg_sql::memories::load(&conn, ids).await?.into_values().collect()).await?;
        drop((conn, long_hold));
        service.tenants.write(org, SaveVerdicts(rows)).await
    };
    let through =
        scheduler::or_set_aside(service, (org, SENTINEL_FOLLOWER), &entries, check_and_save).await?.unwrap_or(last);
    logs::advance(&db.tenant(org).await?, Some(org), SENTINEL_FOLLOWER, through).await?;
    if through < head && admission::has_several_orgs(service) {
        // Postgres queries have no low priority, so sleep to keep one org's backlog to a third of a core.
        tokio::time::sleep(2 * started.elapsed()).await;
    }
    Ok(Step::after(through < head))
}

/// Each memory is compared with what its author may read of its org, so that nothing else can change its verdicts.
pub(super) async fn run_sentinels(conn: &Conn, memories: Vec<Memory>) -> Result<Vec<VerdictRow>> {
    let now = clock::now();
    let mut by_author = HashMap::<Principal, VisibleMemories>::new();
    // Memories that the service derived repeat their sources by design.
    for memory in memories.into_iter().filter(|it| it.attributes.made_by.is_none()) {
        let author = memory.access_attrs.owner.clone();
        let readable = memory.visible_to(&author, now).filter(|it| it.is_readable());
        by_author.entry(author).or_default().extend(readable.map(|it| (it.id, it.into())));
    }
    let all: BTreeMap<MemoryId, _> =
        by_author.values().flatten().map(|(id, memory)| (*id, std::sync::Arc::clone(memory))).collect();
    let read = move || {
        let claims = all.values().flat_map(|memory| VisibleClaim::all(memory).zip(0..));
        claims
            .map(|(claim, position)| (sentinels::repeat_key(&claim), Flaw::of(&claim), position, claim))
            .collect::<Vec<_>>()
    };
    let claims = in_background(read).await?;
    let mut alike = HashMap::<i64, Vec<&VisibleClaim>>::new();
    claims.iter().for_each(|(key, .., claim)| alike.entry(*key).or_default().push(claim));

    let mut rows = Vec::new();
    for (reader, visible) in &by_author {
        let read_context = ReadContext { reader: reader.clone(), scopes: Default::default(), other_orgs: false, now };
        let own: Vec<_> = claims.iter().filter(|(.., claim)| visible.contains_key(&claim.memory.id)).collect();
        let firsts = verdicts::firsts(conn, &read_context, own.iter().map(|(key, ..)| *key).collect()).await?;
        let facts = own.iter().map(|(.., claim)| claim).filter(|claim| claim.fact_key.is_some()).cloned().collect();
        let firsts = HashMap::<_, _>::from_iter(firsts);
        let rivals = memories::find_rivals(conn, &read_context, facts, visible.clone()).await?;
        for (key, flaw, position, claim) in own {
            let here =
                alike.get(key).into_iter().flatten().find(|it| read_context.access_to(&it.memory) == Access::Readable);
            let first = firsts
                .get(key)
                .copied()
                .into_iter()
                .chain(here.map(|it| ClaimRef::from(*it)))
                .min_by_key(|it| it.claim);
            // Within one batch only the later claim disputes the earlier, as if they had been checked one by one.
            let comes_later = |rival: &&VisibleClaim| {
                rival.id > claim.id && by_author.values().any(|it| it.contains_key(&rival.memory.id))
            };
            let disputes = rivals
                .get(&claim.id)
                .into_iter()
                .flatten()
                .filter(|rival| !comes_later(rival))
                .map(ClaimRef::from)
                .collect();
            let finding = Finding { repeats: first.filter(|first| first.claim < claim.id), disputes, flaw: *flaw };
            // A reader who cannot see the repeated claim may still get a task.
            let task = Finding { repeats: None, ..finding.clone() }.task(claim);
            rows.push(VerdictRow {
                subject: claim.into(),
                position: *position,
                repeat_key: *key,
                finding,
                task,
                at: now,
            });
        }
    }
    for of_memory in rows.chunk_by_mut(|one, other| one.subject.memory == other.subject.memory) {
        of_memory.sort_by_key(|it| (it.task.is_none(), it.task));
        of_memory.iter_mut().skip(TASKS_PER_MEMORY_MAX).for_each(|it| it.task = None);
    }
    Ok(rows)
}

struct SaveVerdicts(Vec<VerdictRow>);

impl Write for SaveVerdicts {
    type Output = ();
    /// The cursor must pass the memories that were erased.
    const WHILE_CLOSED: bool = true;

    async fn apply(&self, unit: &mut UnitOfWork) -> Result<()> {
        verdicts::save(&unit.tx, &self.0).await
    }
}
