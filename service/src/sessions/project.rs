//! A project's standing rules and open work, gathered from its memories and its recent sessions.

use std::sync::Arc;

use cg_actors::{clock, session::SessionState};
use cg_domain::{
    Code, Result,
    access::scope::Scope,
    core::limits::PAGE_COST_MAX,
    identity::{
        caller::{Caller, ReadOptions},
        keys::KeyScope,
    },
    memories::{Memory, VisibleMemory, claim::VisibleClaim, item::Item},
    sessions::{
        KEPT, RULES_MAX, Session, brief,
        fold::Fold,
        kept,
        project::{ProjectState, Rule, SESSIONS_MAX},
        reversal::Stance,
    },
};
use cg_sql::Conn;
use futures_util::future::join_all;

use super::history;
use crate::{
    Service,
    memories::{self, RECALLED_STATEMENTS_MAX, VisibleMemories},
};

/// What a new session of the project is given.
pub async fn brief(service: &Service, caller: &Caller, scope: &Scope) -> Result<String> {
    caller.must_have(KeyScope::Read)?;
    if scope.is_empty() {
        return Err(Code::MissingField.at("scope", "is required"));
    }
    Ok(load(service, caller, scope).await?.1)
}

/// The project's state, and its brief.
pub(super) async fn load(service: &Service, caller: &Caller, scope: &Scope) -> Result<(ProjectState, String)> {
    let conn = service.db.reader(&caller.principal()).await?;
    let (rules, past, sessions) = futures_util::try_join!(
        rules(&conn, caller, scope),
        history::latest(&conn, caller, scope, brief::SESSIONS_MAX),
        async { cg_sql::sessions::last_worked_in(&conn, &caller.principal(), scope, SESSIONS_MAX).await },
    )?;
    // The sessions' actors take connections of their own.
    drop(conn);
    let folds = join_all(sessions.into_iter().map(|session| with_fold(service, session))).await;
    // A session may have been deleted meanwhile.
    let folds = folds.into_iter().filter(|it| !it.as_ref().is_err_and(|error| error.code.status() == 404));
    let state = ProjectState::new(rules, &folds.collect::<Result<Vec<_>>>()?, clock::now());
    let brief = brief::render(&state, &past, caller.agent.id, clock::now());
    Ok((state, brief))
}

/// The state as the kept rules alone give it.
pub(super) async fn load_rules(service: &Service, caller: &Caller, scope: &Scope) -> Result<ProjectState> {
    let rules = rules(&service.db.reader(&caller.principal()).await?, caller, scope).await?;
    Ok(ProjectState::new(rules, &[], clock::now()))
}

async fn with_fold(service: &Service, session: Session) -> Result<(Session, Arc<Fold>)> {
    let owner = session.owner.clone();
    let id = session.id;
    let fold = async move |state: &mut SessionState| match state.unchanged_fold(&session) {
        Some(fold) => Ok((session, fold)),
        None => state.current().await.map(|(_, session, fold)| (session, fold)),
    };
    service.sessions.run(&owner, id, fold).await
}

async fn kept_rules(conn: &Conn, caller: &Caller, scope: &Scope) -> Result<VisibleMemories> {
    let ids = cg_sql::sessions::kept::rules(conn, &caller.principal(), scope, RULES_MAX).await?;
    let ids = memories::affordable(conn, ids, PAGE_COST_MAX).await?;
    memories::load_visible_bounded(conn, &caller.principal(), &ids, clock::now()).await
}

async fn rules(conn: &Conn, caller: &Caller, scope: &Scope) -> Result<Vec<Rule>> {
    let kept = kept_rules(conn, caller, scope).await?;
    let claims = kept.values().filter(|it| it.is_readable()).flat_map(VisibleClaim::all).collect();
    let options = ReadOptions { other_orgs: Some(false), ..ReadOptions::default() };
    let read_context = caller.read_context(&options, clock::now());
    let links =
        memories::load_links(conn, None, &read_context, None, claims, kept.clone(), RECALLED_STATEMENTS_MAX).await?;
    let rule = |memory: &Arc<VisibleMemory>| Rule {
        text: memory.content.clone(),
        bucket: kept::bucket_of(memory),
        at: memory.occurred_at,
        author: (memory.access_attrs.owner.agent != caller.agent.id).then(|| memory.author_name.clone()),
        holds: memory.is_readable() && VisibleClaim::all(memory).any(|claim| links.successor(&claim).is_none()),
    };
    Ok(kept.values().map(rule).collect())
}

/// Supersedes the caller's rules that a later one takes back, where either of the two is among `new`.
pub(super) async fn link_reversals(
    service: &Service,
    caller: &Caller,
    scope: &Scope,
    new: &[Arc<Memory>],
) -> Result<()> {
    if new.iter().all(|it| it.source_metadata.source_type != KEPT) {
        return Ok(());
    }
    let kept = kept_rules(&service.db.reader(&caller.principal()).await?, caller, scope).await?;
    let own = kept.values().filter(|it| it.is_readable() && it.access_attrs.owner.agent == caller.agent.id);
    let rules = Vec::from_iter(
        own.flat_map(VisibleClaim::all).take(RULES_MAX).map(|claim| (Stance::of(&claim.in_full()), claim)),
    );
    let is_new = |claim: &VisibleClaim| new.iter().any(|it| it.id == claim.memory.id);
    let mut pairs = Vec::new();
    for (stance, later) in &rules {
        let reversed = rules.iter().filter(|(earlier_stance, earlier)| {
            earlier.memory.occurred_at < later.memory.occurred_at
                && (is_new(earlier) || is_new(later))
                && stance.reverses(earlier_stance)
        });
        pairs.extend(reversed.map(|(_, earlier)| (Item::from(earlier).place(), Item::from(later).place())));
    }
    memories::save_inferred(service, &caller.org.id, pairs).await
}
