//! What people need to review: the sentinels' verdicts, the review queue and the org's summary.

use std::collections::{BTreeMap, HashMap, HashSet};

use cg_actors::clock;
use cg_domain::{
    Result,
    access::ReadContext,
    core::{
        ids::ClaimId,
        job::JobStatus,
        paging::{Cursor, Page, PageRequest},
        time::Timestamp,
    },
    identity::{
        agent::Agent,
        caller::{Caller, ReadOptions},
        keys::KeyScope,
    },
    memories::claim::VisibleClaim,
    trust::sentinels::{ClaimRef, Decision, Finding, Task, TaskReason, Verdict},
};
use cg_sql::{
    Conn,
    db::{jobs, logs},
    identity::agents,
    memories::authored::{self, ClaimCounts},
    trust::verdicts::{self, VerdictRow},
};

use super::sentinels::SENTINEL_FOLLOWER;
use crate::{
    Service,
    memories::{self, VisibleMemories},
};

/// How many of the newest tasks are considered for each reason.
const TASKS_PER_REASON_MAX: usize = 500;
const LOADED_AT_ONCE: usize = 100;
const VERDICT_ROUNDS_MAX: usize = 20;

#[derive(Debug)]
pub struct VisibleVerdict {
    pub claim: VisibleClaim,
    pub verdict: Verdict,
    pub at: Timestamp,
}

#[derive(Debug)]
pub struct SentinelHealth {
    pub counts: ClaimCounts,
    /// Whether the org has changes that the sentinels have not checked yet.
    pub is_behind: bool,
    /// Whether this node's last canary passed, and when it ran.
    pub canary: Option<(bool, Timestamp)>,
}

#[derive(Debug)]
pub struct Summary {
    pub open_tasks: usize,
    pub jobs: BTreeMap<JobStatus, i64>,
    pub sentinels: SentinelHealth,
}

/// The sentinels' verdicts on claims that the caller can read, newest first.
pub async fn list_verdicts(
    service: &Service,
    caller: &Caller,
    claim: Option<ClaimId>,
    decision: Option<Decision>,
    page: &PageRequest,
) -> Result<Page<VisibleVerdict>> {
    let read_context = own_org_context(caller)?;
    let conn = service.db.reader(&read_context.reader).await?;
    let mut found = Vec::new();
    let mut from = *page;
    for _ in 0..VERDICT_ROUNDS_MAX {
        let rows = match claim {
            Some(claim) => verdicts::of_claim(&conn, &read_context, claim).await?,
            None => verdicts::list(&conn, &read_context, decision, &from).await?,
        };
        for (claim, row) in visible_rows(&conn, &read_context, &rows).await?.0 {
            for (verdict, position) in row.finding.verdicts().into_iter().zip(0..) {
                let was_shown = from.after.is_some_and(|it| it.id == claim.id.0 && it.position >= position);
                if !was_shown && decision.is_none_or(|it| it == verdict.decision) {
                    found.push((
                        Cursor { at: row.at, id: claim.id.0, position },
                        VisibleVerdict { claim: claim.clone(), verdict, at: row.at },
                    ));
                }
            }
        }
        from.after = rows.last().filter(|_| rows.len() > page.limit + 1).map(|last| Cursor {
            at: last.at,
            id: last.subject.claim.0,
            position: i32::MAX,
        });
        if found.len() > page.limit || from.after.is_none() {
            break;
        }
    }
    let Page { items, next } = Page::cut(found, page.limit, |(cursor, _)| *cursor);
    Ok(Page { items: items.into_iter().map(|(_, verdict)| verdict).collect(), next: next.or(from.after) })
}

/// The review tasks: conflicts, then high-impact claims, then claims that their authors doubt, each newest first. With
/// `only_open`, only the tasks that wait for this caller.
pub async fn review_tasks(service: &Service, caller: &Caller, only_open: bool, limit: usize) -> Result<Vec<Task>> {
    let read_context = own_org_context(caller)?;
    let conn = service.db.reader(&read_context.reader).await?;
    let voter = agents::voter(&conn, caller.agent.id).await?;
    let mut tasks = Vec::new();
    let mut pairs = HashSet::new();
    for marked_for in TaskReason::ALL {
        let rows = verdicts::marked(&conn, &read_context, *marked_for, only_open, TASKS_PER_REASON_MAX as i64).await?;
        for rows in rows.chunks(LOADED_AT_ONCE) {
            // A claim that was marked for a conflict may end up with a less urgent reason.
            if tasks.iter().filter(|task: &&Task| task.reason <= *marked_for).count() >= limit {
                break;
            }
            let (rows, visible) = visible_rows(&conn, &read_context, rows).await?;
            let disputed =
                rows.iter().filter(|(_, row)| !row.finding.disputes.is_empty()).map(|(claim, _)| claim.clone());
            // A conflict ends when either side is superseded, so it is worked out again.
            let mut rivals = memories::find_rivals(&conn, &read_context, disputed.collect(), visible).await?;
            for (claim, row) in rows {
                let rival = rivals.remove(&claim.id).into_iter().flatten().next();
                let finding = Finding { disputes: rival.iter().map(ClaimRef::from).collect(), ..row.finding };
                let Some(reason) = finding.task(&claim) else { continue };
                let is_new =
                    rival.as_ref().is_none_or(|rival| pairs.insert((claim.id.min(rival.id), claim.id.max(rival.id))));
                // An author cannot attest its own claim.
                let is_own = [voter, caller.agent.id].contains(&claim.memory.access_attrs.owner.agent);
                let has_voted = claim.current_votes().any(|vote| vote.voter() == voter)
                    || (is_own && reason == TaskReason::HighImpact);
                let task = Task { claim, reason, rival, created_at: row.at };
                tasks.extend((is_new && !(only_open && (has_voted || task.resolved_at().is_some()))).then_some(task));
            }
        }
    }
    let is_new = |task: &Task| {
        task.rival.as_ref().is_none_or(|it| pairs.insert((task.claim.id.min(it.id), task.claim.id.max(it.id))))
    };
    let flagged =
        flagged(&conn, &read_context).await?.into_iter().filter(|task| !only_open || task.resolved_at().is_none());
    tasks.extend(flagged.filter(is_new));
    tasks.sort_by_key(|task| (task.reason, std::cmp::Reverse(task.claim.id)));
    tasks.truncate(limit);
    Ok(tasks)
}

/// The open tasks, each with its claim's author.
pub async fn review_queue(service: &Service, caller: &Caller, limit: usize) -> Result<Vec<(Task, Agent)>> {
    let tasks = review_tasks(service, caller, true, limit).await?;
    let conn = service.db.reader(&caller.principal()).await?;
    let mut authors = HashMap::new();
    for id in HashSet::<_>::from_iter(tasks.iter().map(|task| task.claim.memory.access_attrs.owner.agent)) {
        authors.insert(id, agents::get(&conn, &caller.org.id, id).await?.as_listed_for(&caller.principal()));
    }
    Ok(tasks
        .into_iter()
        .filter_map(|task| {
            authors.get(&task.claim.memory.access_attrs.owner.agent).cloned().map(|author| (task, author))
        })
        .collect())
}

pub async fn sentinel_health(service: &Service, caller: &Caller) -> Result<SentinelHealth> {
    let read_context = own_org_context(caller)?;
    let conn = service.db.reader(&read_context.reader).await?;
    let is_behind = logs::unread_count(&conn, &caller.org.id, SENTINEL_FOLLOWER).await? > 0;
    let counts = authored::count_claims(&conn, &read_context, &caller.org.id, None).await?;
    Ok(SentinelHealth { counts, is_behind, canary: *service.trust.canary.lock() })
}

/// Counts of review tasks, jobs and claims, over what the caller may read.
pub async fn org_summary(service: &Service, caller: &Caller) -> Result<Summary> {
    let sentinels = sentinel_health(service, caller).await?;
    let open_tasks = review_tasks(service, caller, true, usize::MAX).await?.len();
    let jobs = jobs::count_by_status(&service.db.tenant(&caller.org.id).await?, &caller.principal()).await?;
    Ok(Summary { open_tasks, jobs: jobs.into_iter().collect(), sentinels })
}

fn own_org_context(caller: &Caller) -> Result<ReadContext> {
    caller.must_have(KeyScope::Read)?;
    Ok(caller.read_context(&ReadOptions { other_orgs: Some(false), ..ReadOptions::default() }, clock::now()))
}

/// Each row with its claim, and with its finding narrowed to what the reader can read.
async fn visible_rows(
    conn: &Conn,
    read_context: &ReadContext,
    rows: &[VerdictRow],
) -> Result<(Vec<(VisibleClaim, VerdictRow)>, VisibleMemories)> {
    let ids: Vec<_> =
        rows.iter().flat_map(|row| row.finding.named().chain([&row.subject])).map(|it| it.memory).collect();
    let mut visible = memories::load_visible(conn, &read_context.reader, &ids, read_context.now).await?;
    visible.retain(|_, memory| memory.is_readable());
    let narrowed = |row: &VerdictRow| {
        let claim = VisibleClaim::by_id(visible.get(&row.subject.memory)?, row.subject.claim)?;
        Some((
            claim,
            VerdictRow { finding: row.finding.clone().narrowed(|it| visible.contains_key(&it.memory)), ..row.clone() },
        ))
    };
    Ok((rows.iter().filter_map(narrowed).collect(), visible))
}

/// The tasks that feedback, compact and the withdrawal of a source have opened.
async fn flagged(conn: &Conn, read_context: &ReadContext) -> Result<Vec<Task>> {
    let flags = cg_sql::trust::flags::newest(conn, read_context, TASKS_PER_REASON_MAX as i64).await?;
    let ids: Vec<_> =
        flags.iter().flat_map(|flag| flag.rival.into_iter().chain([flag.subject])).map(|it| it.memory).collect();
    let visible = memories::load_visible(conn, &read_context.reader, &ids, read_context.now).await?;
    let task = |flag: cg_sql::trust::flags::Flag| {
        let is_due = |it: &VisibleClaim| it.memory.is_readable() != (flag.reason == TaskReason::SourceWithdrawn);
        let claim = |it: ClaimRef| VisibleClaim::by_id(visible.get(&it.memory)?, it.claim).filter(is_due);
        let rival = match flag.rival {
            Some(rival) => Some(claim(rival)?),
            None => None,
        };
        Some(Task { claim: claim(flag.subject)?, reason: flag.reason, rival, created_at: flag.at })
    };
    Ok(flags.into_iter().filter_map(task).collect())
}
