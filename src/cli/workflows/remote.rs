//! Workflows on the service: pushing, pulling, and the next step of a session's run.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use cg_domain::sessions::SessionFilter;
use cg_domain::{
    core::ids::{SessionId, WorkflowId},
    workflows::{MANIFEST, digest, evaluate::GivenState, normal_path, provider::Provider},
};
use clap::Args;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    EvaluationInput, RouteArgs,
    create::{self, Contents},
    folder::{Folder, LoadedProvider},
    json_argument,
    output::{self, Printer},
};
use crate::{
    cli::{
        connection::connect,
        options::{Access, PolicyArgs},
        output::{counted, day, facts, line, moment, say},
        sessions::selection::{SelectedSession, SessionArg},
    },
    client::{Client, ReadyCall, Reply},
    local::files,
    wire::{
        self, DELETE_WORKFLOW, GET_RUN, GET_WORKFLOW, GET_WORKFLOW_FILE, LIST_RUNS, LIST_WORKFLOWS, PUSH_WORKFLOW,
        PageParams, PushRequest, RunSummary, Workflow,
    },
};

#[derive(Args)]
pub struct SessionRunArgs {
    /// The default is the active session, or else this project's latest with a run
    #[arg(long, global = true, value_name = "ID")]
    session: Option<SessionId>,
    /// Approve with the admin key, for a workflow that names no approver
    #[arg(long, global = true)]
    as_operator: bool,
}

impl SessionRunArgs {
    pub fn open(&self) -> Result<SelectedSession> {
        self.open_among(SessionFilter::WithWorkflow)
    }

    /// A run stays in the session that started it, which need not be the project's latest.
    pub fn open_among(&self, preferred: SessionFilter) -> Result<SelectedSession> {
        let opened = SessionArg { session: self.session }.open_among(preferred)?;
        Ok(if self.as_operator { SelectedSession { client: opened.client.into_operator()?, ..opened } } else { opened })
    }

    /// Sends a change to the session's run, and then brings its `.contextgraph` directory up to date.
    pub fn change_run(
        &self,
        call: impl FnOnce(&SelectedSession) -> ReadyCall<'_, wire::Run>,
    ) -> Result<Reply<wire::Run>> {
        let session = self.open()?;
        let reply = call(&session).send()?;
        session.sync();
        Ok(reply)
    }

    pub fn current(&self) -> Result<(Client, wire::Run)> {
        let session = self.open()?;
        let run = session.call(GET_RUN).send()?.parse()?;
        Ok((session.client, run))
    }
}

fn all(client: &Client) -> Result<Vec<Workflow>> {
    client.call(LIST_WORKFLOWS).all_pages(PageParams::default())?.parse()
}

/// Finds a workflow by its id, or the newest one that matches `NAME` or `NAME@VERSION`.
pub fn find(client: &Client, given: &str) -> Result<WorkflowId> {
    if let Ok(id) = given.parse() {
        return Ok(id);
    }
    let found = Vec::from_iter(
        all(client)?
            .into_iter()
            .filter(|it| given == it.provider || given == format!("{}@{}", it.provider, it.version)),
    );
    let newest =
        found.first().with_context(|| format!("no workflow {given} has been pushed; see `cg workflow list`"))?;
    // Anyone in the org can push under any name.
    ensure!(
        found.iter().all(|it| it.agent_id == newest.agent_id),
        "several agents have pushed {given}; give an id from `cg workflow list`"
    );
    Ok(newest.workflow_id)
}

fn describe(it: &Workflow) -> Result<()> {
    let approvers = if it.approvers.is_empty() {
        "the operator approves".into()
    } else {
        counted(it.approvers.len(), "approver", "approvers")
    };
    say!(
        "{}@{}  {}",
        it.provider,
        it.version,
        facts(&[&it.workflow_id, &it.visibility, &approvers, &day(it.created_at)])
    )
}

#[derive(Args)]
pub struct Push {
    #[command(flatten)]
    policy: PolicyArgs,
    /// Who may decide its gates: teammates' names, emails or ids. With none, the admin key does
    #[arg(long = "approver", value_name = "NAME", value_delimiter = ',')]
    approvers: Vec<String>,
    /// What its runs start with: a list of {path, claim_id} and {path, pattern}, or @file
    #[arg(long, value_name = "JSON")]
    bindings: Option<String>,
}

impl Push {
    pub fn run(self, opened: &LoadedProvider, out: Printer) -> Result<()> {
        let text = |(name, path): (&str, &str)| {
            let text = opened.provider.files.get(path).and_then(|it| str::from_utf8(&it.bytes).ok());
            Ok((
                name.to_owned(),
                text.with_context(|| format!("{path} is not text, and only text can be pushed"))?.to_owned(),
            ))
        };
        let client = connect()?;
        let files = opened.provider.packed_names()?.into_iter().map(text).collect::<Result<_>>()?;
        let bindings = json_argument::<Value>("bindings", self.bindings.as_deref())?;
        let Access { visibility, access_list, price } = self.policy.parse()?;
        let request = PushRequest { files, visibility, access_list, approvers: self.approvers, bindings: Vec::new() };
        // A workflow cannot have a price, so the service refuses one.
        let call = client
            .call(PUSH_WORKFLOW)
            .json(&request)
            .unchecked_field("bindings", bindings)
            .unchecked_field("price", price);
        out.show(&call.send()?.parse()?, describe)
    }
}

/// Returns all of the workflow's files, and those among them that were downloaded because `dir` lacks them or has other
/// contents.
fn fetch(client: &Client, id: WorkflowId, dir: &Path) -> Result<(Contents, Contents)> {
    let listed = client.call(GET_WORKFLOW).id(id).send()?.parse()?.files;
    let mut all = Contents::new();
    let mut missing = Contents::new();
    for (path, listed) in listed {
        ensure!(normal_path(&path).is_some(), "the service lists a file outside the provider");
        let mut bytes = fs::read(dir.join(&path)).ok();
        if bytes.as_ref().is_none_or(|it| digest::of_bytes(it) != listed) {
            let file = client.call(GET_WORKFLOW_FILE).id((id, path.clone())).response()?.bytes()?;
            missing.insert(path.clone(), bytes.insert(file.into()).clone());
        }
        all.insert(path, bytes.unwrap_or_default());
    }
    Ok((all, missing))
}

pub fn pull(workflow: &str, dir: &Path, out: Printer) -> Result<()> {
    let client = connect()?;
    let id = find(&client, workflow)?;
    let (_, files) = fetch(&client, id, dir)?;
    create::write_new(dir, &files, "pull-target-exists")?;
    out.message(
        &json!({ "workflow_id": id, "files": Vec::from_iter(files.keys()) }),
        &format!("Wrote {} to {}.", counted(files.len(), "file", "files"), dir.display()),
    )
}

pub fn list(workflow: Option<&str>, out: Printer) -> Result<()> {
    let client = connect()?;
    let Some(workflow) = workflow else {
        return out.show(&all(&client)?, |all| {
            if all.is_empty() { say!("No workflows.") } else { all.iter().try_for_each(describe) }
        });
    };
    let runs = client.call(LIST_RUNS).id(find(&client, workflow)?).all_pages(PageParams::default())?.parse()?;
    let describe =
        |it: &RunSummary| say!("{}  {}", it.session_id, facts(&[&line(&it.agent_name), &moment(it.updated_at)]));
    out.show(&runs, |runs| if runs.is_empty() { say!("No runs.") } else { runs.iter().try_for_each(describe) })
}

pub fn delete(workflow: &str, out: Printer) -> Result<()> {
    let client = connect()?;
    let id = find(&client, workflow)?;
    client.call(DELETE_WORKFLOW).id(id).send()?;
    let _there_may_be_none = fs::remove_dir_all(copy_of(id));
    out.message(&json!({ "workflow_id": id, "deleted": true }), &format!("Deleted {id}."))
}

fn copy_of(id: WorkflowId) -> PathBuf {
    cg_config::paths::client_dir().join("workflows").join(id.to_string())
}

#[derive(Args)]
pub struct Next {
    /// The default is the primary route
    route_id: Option<String>,
    #[command(flatten)]
    session: SessionRunArgs,
    #[command(flatten)]
    route_args: RouteArgs,
}

impl Next {
    /// The route is resolved here, on a copy of the files, so that its paths are this machine's.
    pub fn run(self, out: Printer) -> Result<()> {
        let (client, run) = self.session.current()?;
        if run.evaluation.primary_route.is_none() {
            return out.show(&run.evaluation, output::evaluation);
        }
        let dir = copy_of(run.workflow_id);
        let (all, missing) = fetch(&client, run.workflow_id, &dir)?;
        missing.iter().try_for_each(|(path, bytes)| files::write_unsynced(&dir.join(path), bytes))?;
        // Loaded from the listed files, because a skill's scripts may have left others in the folder, which would
        // change the revision.
        let opened =
            LoadedProvider { provider: Provider::load(&all, MANIFEST)?, folder: Folder::new(&dir)?, binding: None };
        let state = GivenState::deserialize(json!(run))?;
        let evaluation_input = EvaluationInput { graph: run.graph, entry: run.entry, state, workspace: None };
        out.show(&self.route_args.route(&opened, &evaluation_input, self.route_id.as_deref())?, output::route)
    }
}
