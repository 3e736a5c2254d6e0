//! Runs of workflows: reading one, and the changes that its agent and its approvers may make.

use std::sync::Arc;

use cg_actors::{clock, session::SessionState};
use cg_domain::{
    Code, Error, Result,
    core::ids::{SessionId, WorkflowId},
    identity::{caller::Caller, keys::KeyScope},
    orgs::{Org, OrgStatus, RequestCounts},
    sessions::{NewSession, Session},
    workflows::{
        Object, Outcome,
        binding::Binding,
        evaluate::{DEFAULT_ENTRY, Evaluated},
        run::{self, Run, RunChange, RunState},
    },
};
use cg_sql::Conn;
use serde_json::json;

use super::{
    providers,
    status::{RunEvaluator, RunStatus, append_change, current_status},
};
use crate::{Service, core, orgs, sessions};

/// Who asks: an agent, the operator, or both at once.
#[derive(Debug, Clone)]
pub struct RunCaller {
    pub caller: Option<Caller>,
    pub is_operator: bool,
}

impl From<&Caller> for RunCaller {
    fn from(caller: &Caller) -> Self {
        Self { caller: Some(caller.clone()), is_operator: false }
    }
}

impl RunCaller {
    pub fn owns(&self, session: &Session) -> bool {
        self.caller.as_ref().is_some_and(|it| it.principal() == session.owner)
    }

    pub fn approves(&self, run_status: &RunStatus) -> bool {
        match run_status.workflow.approvers_in(&run_status.session.owner.org) {
            [] => self.is_operator,
            approvers => self.caller.as_ref().is_some_and(|it| approvers.contains(&it.agent.id)),
        }
    }

    fn name(&self) -> String {
        let names =
            self.caller.iter().map(|it| it.agent.id.to_string()).chain(self.is_operator.then(|| "operator".into()));
        Vec::from_iter(names).join(" as ")
    }
}

#[derive(Debug, Clone)]
pub struct NewRun {
    pub workflow_id: WorkflowId,
    /// The default is the manifest's first.
    pub graph: Option<String>,
    pub entry: Option<String>,
    pub facts: Object,
    /// These override the workflow's own bindings at the same paths.
    pub bindings: Vec<Binding>,
    /// Go ahead although the session has a run.
    pub replace: bool,
}

#[derive(Debug, Clone)]
pub enum RunCommand {
    Start(NewRun),
    Record { key: String, outcome: Outcome, revision: String, detail: Option<Object> },
    Bind(Vec<Binding>),
    Change(RunChange),
}

pub async fn get_run(service: &Service, who: &RunCaller, id: SessionId) -> Result<RunStatus> {
    find_run(service, who, id).await?.1
}

/// Evaluates the run and passes the result to `read`, off the threads that serve requests.
pub async fn read_run<T: Send + 'static>(
    service: &Service,
    run_status: RunStatus,
    read: impl FnOnce(&RunStatus, Evaluated<'_>) -> Result<T> + Send + 'static,
) -> Result<T> {
    service.compute.run(move || read(&run_status, run_status.evaluate()?)).await?
}

/// Starts a session and a run in it. If the run cannot start, the session is deleted.
pub async fn start_session_with_run(
    service: &Service,
    who: &RunCaller,
    caller: &Caller,
    new_session: NewSession,
    new_run: NewRun,
) -> Result<Session> {
    providers::get(service, caller, new_run.workflow_id).await?;
    let session = sessions::start(service, caller, new_session).await?;
    match apply_command(service, who, session.id, RunCommand::Start(new_run)).await {
        Ok(run_status) => Ok(run_status.session),
        Err(error) => sessions::delete(service, caller, session.id).await.and(Err(error)),
    }
}

/// Starts or changes a run, by appending an event to its session.
pub async fn apply_command(
    service: &Service,
    who: &RunCaller,
    id: SessionId,
    mut command: RunCommand,
) -> Result<RunStatus> {
    let (session, run_status) = find_run(service, who, id).await?;
    let is_owner = who.owns(&session);
    let org: Org = orgs::get(service, &session.owner.org).await?.0;
    if org.status != OrgStatus::Active {
        return Err(org.status.refusal());
    }
    match (&command, run_status) {
        (RunCommand::Start(_), _) if !is_owner => {
            return Err(Code::Forbidden.because("only a session's own agent may start a run in it"));
        }
        (RunCommand::Start(_), _) | (_, Ok(_)) => {}
        (_, Err(error)) => return Err(error),
    }
    if let Some(caller) = &who.caller {
        caller.must_have(KeyScope::Write)?;
        core::must_be_within_quota(service, caller, 0).await?;
        service.usage.count(caller, RequestCounts { events: 1, ..RequestCounts::default() });
    }
    let rules = core::content_rules(service, &org).await?;
    let who = who.clone();
    if let RunCommand::Start(NewRun { facts: given, .. })
    | RunCommand::Record { detail: Some(given), .. }
    | RunCommand::Change(RunChange::Facts { facts: given, .. }) = &mut command
    {
        run::check_size("facts", &json!(given))?;
        rules.masker().mask_object(given);
    }
    let runs = Arc::clone(&service.workflows.runs);
    let change = async move |session_state: &mut SessionState| {
        let decide = async |conn: &Conn, runs: &RunEvaluator, session: &Session, state: &RunState| {
            decide(command, &who, conn, runs, session, state).await
        };
        let allow = |after: &RunStatus, before: &Run| match who.approves(after) {
            true => Ok(()),
            false if is_owner => after.run.check_allowed_without_approver(before, &after.provider, id),
            false => Err(SessionId::not_found()),
        };
        append_change(session_state, &runs, (&who.name(), &rules), decide, allow).await
    };
    service.sessions.run(&session.owner, id, change).await
}

/// The session, and its run if it has one. Anyone but its agent and its approvers gets "not found".
async fn find_run(service: &Service, who: &RunCaller, id: SessionId) -> Result<(Session, Result<RunStatus>)> {
    who.caller.iter().try_for_each(|it| it.must_have(KeyScope::Read))?;
    let conn = match who.caller.as_ref().filter(|_| !who.is_operator) {
        Some(caller) => service.db.tenant(&caller.org.id).await?,
        None => service.db.system().await?,
    };
    let session = cg_sql::workflows::session(&conn, id).await?;
    // An unauthorised request must not even wait in the session's queue.
    if who.caller.as_ref().is_some_and(|it| it.users != session.owner.users) {
        return Err(SessionId::not_found());
    }
    if !who.owns(&session) && !who.is_operator {
        let workflow = cg_sql::workflows::get(&conn, session.workflow.ok_or_else(SessionId::not_found)?).await?;
        let is_listed = workflow
            .zip(who.caller.as_ref())
            .is_some_and(|(it, caller)| it.approvers_in(&session.owner.org).contains(&caller.agent.id));
        is_listed.then_some(()).ok_or_else(SessionId::not_found)?;
    }
    drop(conn);
    let runs = Arc::clone(&service.workflows.runs);
    let read = async move |state: &mut SessionState| Ok(current_status(state, &runs).await);
    match service.sessions.run(&session.owner, id, read).await? {
        Ok(run_status) if !who.owns(&session) && !who.approves(&run_status) => Err(SessionId::not_found()),
        run_status => Ok((session, run_status)),
    }
}

async fn decide(
    command: RunCommand,
    who: &RunCaller,
    conn: &Conn,
    runs: &RunEvaluator,
    session: &Session,
    state: &RunState,
) -> Result<RunChange> {
    match command {
        RunCommand::Change(change) => Ok(change),
        RunCommand::Bind(bindings) => Ok(state.get()?.rebound(bindings, who.owns(session))),
        RunCommand::Start(NewRun { workflow_id, graph, entry, facts, bindings, replace }) => {
            if state.get().is_ok() && !replace {
                return Err(
                    Code::Conflict.because("this session has a run; say `replace` to start another in its place")
                );
            }
            let (workflow, provider) = runs.workflow(conn, &session.owner, workflow_id).await?;
            let graph = provider
                .graph(graph.as_deref().or(provider.graphs.first().map(|it| it.id.as_str())).unwrap_or_default())?;
            let entry = Some(entry.unwrap_or(DEFAULT_ENTRY.into())).filter(|it| graph.entrypoints.contains_key(it));
            let entry =
                entry.ok_or_else(|| Code::BrokenRule.at("entry", format!("is none of the graph {}", graph.id)))?;
            let defaults = Vec::from_iter(
                workflow.bindings.into_iter().filter(|it| bindings.iter().all(|own| own.path != it.path)),
            );
            Ok(RunChange::Started {
                workflow_id,
                graph: graph.id.clone(),
                entry,
                facts,
                imposed: defaults
                    .iter()
                    .filter(|_| workflow.owner != session.owner)
                    .map(|it| it.path.clone())
                    .collect(),
                bindings: [defaults, bindings].concat(),
                started_at: clock::now(),
            })
        }
        RunCommand::Record { key, outcome, revision, detail } => {
            let run_status = runs.status(conn, session, state.get()?).await?;
            let is_owner = who.owns(session);
            let is_approver = who.approves(&run_status);
            let record = move || {
                let evaluated = run_status.evaluate()?;
                evaluated
                    .must_be_at(&revision)
                    .map_err(|stale| Error::from(stale).with(json!({ "evaluation": evaluated.evaluation })))?;
                let reset = evaluated.reset_by_recording(&key, is_owner, is_approver)?;
                // Recording the same outcome would not change the revision, and so would let a second record through.
                let is_recorded = |key: &str, outcome| run_status.run.outcomes.get(key) == Some(&outcome);
                if is_recorded(&key, outcome) && reset.iter().all(|it| is_recorded(it, Outcome::Pending)) {
                    return Err(Code::Conflict.because(format!("{key} is already recorded as {outcome}")));
                }
                Ok(RunChange::Outcome { key, outcome, detail, revision, bound: run_status.bound.clone(), reset })
            };
            runs.compute.run(record).await?
        }
    }
}
