//! The current status of a session's workflow run: its state from the fold, its provider, and its bound claims.

use std::{collections::HashMap, sync::Arc};

use cg_actors::{clock, compute::Compute, session::SessionState};
use cg_domain::{
    Code, Result,
    access::{ReadContext, scope::ScopeFilter},
    core::{ids::WorkflowId, principal::Principal, time::Timestamp},
    live::watch::Pattern,
    memories::claim::VisibleClaim,
    orgs::content_policy::Rules,
    sessions::Session,
    workflows::{
        MANIFEST, Object,
        binding::{self, Binding},
        evaluate::{Evaluated, State},
        provider::Provider,
        run::{Run, RunChange, RunState},
        stored::Workflow,
    },
};
use cg_sql::{Conn, sessions::events};
use parking_lot::Mutex;

use crate::memories::{self, RECALLED_STATEMENTS_MAX};

const CACHED_BYTES_MAX: usize = 32 << 20;
/// How many memories a pattern is matched against.
const BINDABLE_MAX: i64 = 500;

/// Computes the status of runs, and caches their providers.
pub struct RunEvaluator {
    pub(super) compute: Compute,
    /// A provider never changes, and is handed out only for a row that has just been read.
    providers: Mutex<HashMap<(WorkflowId, String), CachedProvider>>,
}

/// With its size in bytes.
type CachedProvider = (Arc<Provider>, usize);

#[derive(Debug, Clone)]
pub struct RunStatus {
    pub session: Session,
    pub workflow: Workflow,
    pub provider: Arc<Provider>,
    pub run: Run,
    /// The value at each bound path.
    pub bound: Object,
    pub state: State,
}

impl RunStatus {
    pub fn evaluate(&self) -> Result<Evaluated<'_>> {
        Ok(self.provider.evaluate(&self.run.graph, &self.run.entry, &self.state)?)
    }
}

impl RunEvaluator {
    pub fn new(compute: Compute) -> Self {
        Self { compute, providers: Mutex::default() }
    }

    pub async fn workflow(&self, conn: &Conn, reader: &Principal, id: WorkflowId) -> Result<(Workflow, Arc<Provider>)> {
        let workflow = cg_sql::workflows::get(conn, id)
            .await?
            .filter(|it| it.is_open_to(reader))
            .ok_or_else(WorkflowId::not_found)?;
        let key = (id, workflow.digest.clone());
        if let Some((provider, _)) = self.providers.lock().get(&key) {
            return Ok((workflow, Arc::clone(provider)));
        }
        let files = cg_sql::workflows::files(conn, id).await?;
        let bytes = files.values().map(String::len).sum::<usize>() + (16 << 10);
        let provider = Arc::new(self.compute.run(move || Provider::load(&files, MANIFEST)).await??);
        let mut cache = self.providers.lock();
        if cache.values().map(|it| it.1).sum::<usize>() + bytes > CACHED_BYTES_MAX {
            cache.clear();
        }
        cache.insert(key, (Arc::clone(&provider), bytes));
        Ok((workflow, provider))
    }

    /// `conn` must act for the session's owner.
    pub async fn status(&self, conn: &Conn, session: &Session, run: &Run) -> Result<RunStatus> {
        let (workflow, provider) = self.workflow(conn, &session.owner, run.workflow_id).await?;
        let mut bound = Object::new();
        let whole_org = Principal::operator(&session.owner.org);
        for it in &run.bindings {
            // Approvers read the result, and could otherwise ask about the agent's private memories.
            let reader = if run.imposed.contains(&it.path) { &whole_org } else { &session.owner };
            let mut claims = matches(conn, &self.compute, reader, it).await?;
            claims.retain(|claim| !it.since_start || claim.memory.created_at >= run.started_at);
            bound.insert(it.path.clone(), binding::describe(&claims));
        }
        Ok(RunStatus {
            state: run.state(session.id, &bound)?,
            session: session.clone(),
            workflow,
            provider,
            run: run.clone(),
            bound,
        })
    }

    /// The run's next step, in words for the model.
    pub async fn describe_step(&self, conn: &Conn, session: &Session, run: &Run) -> Result<String> {
        let status = self.status(conn, session, run).await?;
        self.compute.run(move || status.evaluate().map(|it| it.summary())).await?
    }
}

pub(super) async fn current_status(state: &mut SessionState, runs: &RunEvaluator) -> Result<RunStatus> {
    let conn = state.folds.db.reader(&state.owner).await?;
    let session = cg_sql::sessions::get(&conn, &state.owner, state.id)
        .await?
        .ok_or_else(cg_domain::core::ids::SessionId::not_found)?;
    let fold = state.fold(&conn, &session).await?;
    runs.status(&conn, &session, fold.run.get()?).await
}

/// Appends the change that `decide` makes of the run as it is under the session's lock. `allow` then sees the run as
/// it would be, and as it was.
pub(super) async fn append_change(
    state: &mut SessionState,
    runs: &RunEvaluator,
    (by, rules): (&str, &Rules),
    decide: impl AsyncFnOnce(&Conn, &RunEvaluator, &Session, &RunState) -> Result<RunChange>,
    allow: impl FnOnce(&RunStatus, &Run) -> Result<()>,
) -> Result<RunStatus> {
    let tx = state.folds.db.begin_as(&state.owner).await?;
    let mut session = cg_sql::sessions::lock(&tx, &state.owner, state.id).await?;
    session.must_be_open()?;
    let before = state.fold(&tx, &session).await?.run.clone();
    let change = decide(&tx, runs, &session, &before).await?;
    let mut after = before.clone();
    after.change(change.clone(), session.id);
    after.get()?.check(session.id)?;
    let run_status = runs.status(&tx, &session, after.get()?).await?;
    match change {
        RunChange::Started { .. } => allow(&run_status, &run_status.run.blank(&run_status.workflow.bindings))?,
        _ => allow(&run_status, before.get()?)?,
    }
    session.workflow = Some(run_status.workflow.id);
    let event =
        change.into_event(by, rules).append_to(&mut session, clock::new_id(), clock::random_bytes(), clock::now());
    events::insert(&tx, &session, &[(event, None)]).await?;
    cg_sql::sessions::save(&tx, &session).await?;
    tx.commit().await.map(|()| RunStatus { session, ..run_status })
}

/// The current claims that match the binding and that `reader` may read. Another org's claims count only if the binding
/// asks for them, since anyone can publish and attest a claim.
async fn matches(conn: &Conn, compute: &Compute, reader: &Principal, binding: &Binding) -> Result<Vec<VisibleClaim>> {
    let pattern = binding.pattern.as_ref().map(Pattern::parse).transpose()?;
    let other_orgs = pattern.as_ref().is_none_or(Pattern::names_its_sources);
    let read_context =
        ReadContext { reader: reader.clone(), scopes: ScopeFilter::default(), other_orgs, now: clock::now() };
    let ids = match (&pattern, binding.claim_id) {
        (Some(pattern), _) => {
            let scopes = ScopeFilter { under: pattern.only_scope(), include_unscoped: false };
            cg_sql::workflows::bindable(
                conn,
                &ReadContext { scopes, ..read_context.clone() },
                pattern.entities(),
                BINDABLE_MAX,
            )
            .await?
        }
        (_, claim) => {
            let ids = Vec::from_iter(claim.map(cg_domain::memories::item::ItemId::Claim));
            cg_sql::memories::places(conn, &ids).await?.into_values().map(|it| it.memory).collect()
        }
    };
    let visible = memories::load_visible(conn, reader, &ids, read_context.now).await?;
    let is_match = |claim: &VisibleClaim| match &pattern {
        Some(pattern) => {
            claim.memory.attributes.made_by.is_none() && pattern.admits(&claim.memory, claim, Timestamp::UNIX_EPOCH)
        }
        None => Some(claim.id) == binding.claim_id,
    };
    let mut claims =
        Vec::from_iter(visible.values().filter(|it| it.is_readable()).flat_map(VisibleClaim::all).filter(is_match));
    let links = memories::load_links(
        conn,
        Some(compute),
        &read_context,
        None,
        claims.clone(),
        visible,
        RECALLED_STATEMENTS_MAX,
    )
    .await?;
    if links.is_partial {
        return Err(Code::TooLong.because("a binding matches facts in too many long memories; narrow its pattern"));
    }
    claims.retain(|claim| links.successor(claim).is_none());
    Ok(claims)
}
