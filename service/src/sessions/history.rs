//! Lists and searches past sessions by their outcomes, which is all that a teammate can read of them.

use std::collections::HashSet;

use cg_actors::clock;
use cg_domain::{
    Result,
    access::scope::{Scope, ScopeFilter},
    core::{
        ids::{MemoryId, SessionId},
        limits,
    },
    identity::{
        caller::{Caller, ReadOptions},
        keys::KeyScope,
    },
    recall::RELEVANT,
    sessions::{
        history::{self, PastSession, PastTurn},
        outcome, source_uri,
    },
};
use cg_sql::{Conn, sessions::kept};

use crate::{
    Service, memories,
    recall::{self, RecallOptions, RecallQuery},
};

const SESSIONS_DEFAULT: usize = 5;
const SESSIONS_MAX: usize = 50;
/// How many outcomes are looked at for each session that is wanted, and how many of one session are given.
const TURNS_MAX: usize = 50;
/// In a list, a session has this many of its last turns that tell something, and its first.
const LAST_TURNS: usize = 2;

#[derive(Debug, Clone, Default)]
pub struct HistoryQuery {
    pub scope: Scope,
    /// Empty to list the latest.
    pub text: String,
    pub session: Option<SessionId>,
    pub limit: Option<i64>,
}

/// Newest first, or in a search best first, and so are each session's turns.
pub async fn history(service: &Service, caller: &Caller, query: HistoryQuery) -> Result<Vec<PastSession>> {
    caller.must_have(KeyScope::Read)?;
    let limit = limits::count("limit", query.limit, SESSIONS_DEFAULT, SESSIONS_MAX)?;
    if !query.text.trim().is_empty() {
        return search(service, caller, query, limit).await;
    }
    let conn = service.db.reader(&caller.principal()).await?;
    let Some(session) = query.session else { return latest(&conn, caller, &query.scope, limit).await };
    let found = kept::outcomes_of(&conn, &caller.principal(), session, TURNS_MAX).await?;
    load(&conn, caller, found.into_iter().map(|it| it.id).collect()).await
}

pub(super) async fn latest(conn: &Conn, caller: &Caller, scope: &Scope, limit: usize) -> Result<Vec<PastSession>> {
    let found = kept::outcomes(conn, &caller.principal(), scope, limit * TURNS_MAX).await?;
    let mut seen = HashSet::new();
    let sessions = found.iter().map(|it| it.session).filter(|session| seen.insert(*session)).take(limit);
    let chosen = |session| {
        let turns = Vec::from_iter(found.iter().filter(|it| it.session == session));
        let has_telling = turns.iter().any(|it| !it.is_minor);
        let last = turns.iter().filter(|it| !(has_telling && it.is_minor)).take(LAST_TURNS);
        let mut ids = Vec::from_iter(last.chain(turns.last()).map(|it| it.id));
        ids.dedup();
        ids
    };
    load(conn, caller, sessions.flat_map(chosen).collect()).await
}

async fn load(conn: &Conn, caller: &Caller, ids: Vec<MemoryId>) -> Result<Vec<PastSession>> {
    let mut visible = memories::load_visible(conn, &caller.principal(), &ids, clock::now()).await?;
    let readable = ids.iter().filter_map(|id| visible.remove(id)).filter(|it| it.is_readable());
    Ok(history::by_session(readable.map(|outcome| PastTurn { outcome, passage: None })))
}

async fn search(service: &Service, caller: &Caller, query: HistoryQuery, limit: usize) -> Result<Vec<PastSession>> {
    let scopes = ScopeFilter { under: query.scope, include_unscoped: false };
    let mut recall_query = RecallQuery::new(query.text, 2 * limit, ReadOptions { scopes, other_orgs: Some(false) });
    recall_query.filter.tags.push(outcome::TAG.into());
    recall_query.filter.origin.source_uri = query.session.map(source_uri);
    let hits = recall::audited_recall(service, caller, &recall_query, RecallOptions::default()).await?.hits;
    let mut seen = HashSet::new();
    let best = hits.iter().filter(|hit| hit.score.relevance >= RELEVANT && seen.insert(hit.claim.memory.id));
    let turns = best
        .take(limit)
        .map(|hit| PastTurn { outcome: hit.claim.memory.clone(), passage: Some(hit.passage_or_claim()) });
    Ok(history::by_session(turns))
}
