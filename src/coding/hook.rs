//! `cg hook`. Whatever goes wrong, it exits 0 by its deadline, and prints nothing that would block the coding tool.

use std::{
    io::{Read, Write},
    path::Path,
    sync::mpsc::{self, Sender},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, anyhow};
use cg_domain::{
    orgs::content_policy::Rules,
    sessions::event::{Body, EventDraft, EventRequest},
    text::{
        self,
        secrets::{self, Masker},
    },
};
use serde_json::{Value, json};

use super::{
    claude,
    copies::{self, SavedContext},
    directory,
    project::{self, Project},
    redaction,
    spool::Spool,
};
use crate::{
    client::{Client, variable},
    local::files,
    wire::{CaptureRequest, SessionRequest, from_value},
};

const DEADLINE: Duration = Duration::from_millis(1_500);
const INPUT_BYTES_MAX: u64 = 256 << 20;
/// The fields of the input that hold what people and programs said.
const TEXT_FIELDS: [&str; 5] = ["prompt", "tool_input", "tool_response", "error", "content"];
pub const LAST_ERROR: &str = "last-error.txt";

/// A message from the worker thread to the main thread, which keeps the deadline.
enum Progress {
    Found(Project),
    /// What to print, unless a later message replaces it.
    Output(String),
    Done(Result<()>),
}

/// `tool` names the source of events in the generic form.
pub fn run(tool: Option<String>) {
    std::panic::set_hook(Box::new(|_| {}));
    let deadline = Instant::now() + DEADLINE;
    let (report, progress) = mpsc::channel();
    // The process ends without this thread if it is stuck on input, a lock or the network.
    std::thread::spawn(move || report.send(Progress::Done(work(tool, &report))));
    let mut project = None;
    let mut output = String::new();
    let outcome = loop {
        match progress.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
            Ok(Progress::Found(found)) => project = Some(found),
            Ok(Progress::Output(better)) => output = better,
            Ok(Progress::Done(outcome)) => break outcome,
            Err(_) => break Err(anyhow!("the service did not answer within {} ms", DEADLINE.as_millis())),
        }
    };
    let _the_tool_may_be_gone = std::io::stdout().write_all(output.as_bytes()).and_then(|()| std::io::stdout().flush());
    if let Some(path) = project.map(|project| project.state(LAST_ERROR)) {
        let _nobody_to_tell = match outcome {
            Ok(()) => files::remove(&path),
            Err(error) => files::write_unsynced(&path, secrets::masked(&format!("{error:#}")).as_bytes()),
        };
    }
}

fn work(tool: Option<String>, report: &Sender<Progress>) -> Result<()> {
    let mut input = Vec::new();
    std::io::stdin().take(INPUT_BYTES_MAX).read_to_end(&mut input)?;
    let parsed = serde_json::from_str::<Value>(text::trim(&String::from_utf8_lossy(&input)));
    drop(input);
    // The folder that the tool started in, so that a `cd` into another repository does not move the session.
    let started_in = variable("CLAUDE_PROJECT_DIR").filter(|_| tool.is_none());
    let said = started_in.as_deref().or_else(|| parsed.as_ref().ok()?.get("cwd")?.as_str());
    let project = Project::at(&project::workspace(said.map(Path::new))?)?;
    report.send(Progress::Found(project.clone()))?;
    let mut value = parsed.ok().filter(Value::is_object).context("the hook's input is not a JSON object")?;
    let show = |output: String| drop(report.send(Progress::Output(output)));
    let rules = redaction::saved(&project)?;
    // Mask before truncating, so that a secret is not cut in two and missed.
    let mut masker = Masker::new(false, rules.patterns(), &[]);
    for (_, said) in
        value.as_object_mut().into_iter().flatten().filter(|(name, _)| TEXT_FIELDS.contains(&name.as_str()))
    {
        masker.mask_values(said);
    }
    if value.get("hook_event_name").is_some() {
        of_claude(&project, &rules, &value, show)
    } else {
        generic(&project, &rules, tool, value, show)
    }
}

fn redacted(event: EventRequest, rules: &Rules) -> EventRequest {
    let content = event.content.unwrap_or_default();
    let metadata = event.metadata.unwrap_or_default();
    let mut body = Body { content, metadata, data: event.data.unwrap_or_default() };
    rules.redact(&event.event_type.to_lowercase(), &mut body);
    let checkpoint_reason = event.checkpoint_reason.as_deref().map(|reason| rules.masked(reason));
    EventRequest {
        content: Some(body.content),
        metadata: Some(body.metadata),
        data: Some(body.data),
        checkpoint_reason,
        ..event
    }
}

fn of_claude(project: &Project, rules: &Rules, value: &Value, show: impl Fn(String)) -> Result<()> {
    let input = claude::Input { value, root: &project.root };
    let name = input.text("/hook_event_name");
    let add_context = |context: &str| {
        let output = json!({ "hookSpecificOutput": { "hookEventName": name, "additionalContext": context } });
        show(if context.is_empty() { String::new() } else { format!("{output}\n") });
    };
    let events = input.events().into_iter().map(|event| redacted(event, rules)).collect();
    let mut request = request(project, "claude-code", input.text("/session_id"), events);
    let saved = SavedContext::of(project, &request.tool_session);
    match name {
        "SessionStart" => add_context(&saved.read()),
        "UserPromptSubmit" if !request.events.is_empty() => request.prompt = input.prompt(),
        _ if request.events.is_empty() => return Ok(()),
        _ => {}
    }
    let spool = Spool::of(project);
    let spooled = if request.events.is_empty() { Ok(()) } else { spool.add(&mut request) };
    let client = Client::connect_quietly(project.target()?)?;
    let answer = spool.deliver(&client, &request).inspect_err(|error| {
        if copies::drop_if_refused(project, &client, error) {
            add_context("");
        }
    })?;
    copies::note_key(project, &client)?;
    redaction::keep(project, rules, &answer.redact)?;
    match name {
        "SessionStart" => add_context(&answer.context),
        "UserPromptSubmit" => add_context(&answer.memories),
        _ => {}
    }
    saved.write(&answer.context)?;
    copies::note_written(client.erasures(), answer.session.agent_id);
    if matches!(name, "SessionStart" | "PreCompact" | "SessionEnd") {
        saved.prune();
        directory::sync(&client, answer.session.session_id, Some(&project.root))?;
    }
    copies::rewrite(&client);
    spooled
}

/// Handles the generic form, `{event_type, content, metadata, auto_checkpoint, checkpoint_reason}`. Each tool has one
/// session per workspace.
fn generic(
    project: &Project,
    rules: &Rules,
    tool: Option<String>,
    mut value: Value,
    show: impl Fn(String),
) -> Result<()> {
    let fields = value.as_object_mut().context("the hook's input is not a JSON object")?;
    let budget = variable("CG_DELTA_TOKEN_BUDGET").and_then(|budget| budget.parse::<i64>().ok());
    for (name, default) in [("event_type", json!("note")), ("token_budget", json!(budget))] {
        if fields.get(name).is_none_or(Value::is_null) {
            fields.insert(name.into(), default);
        }
    }
    let as_text = |value: &mut Value| *value = value.as_str().map_or_else(|| value.to_string(), Into::into).into();
    fields
        .get_mut("metadata")
        .and_then(Value::as_object_mut)
        .into_iter()
        .flat_map(|map| map.values_mut())
        .for_each(as_text);
    if let Some(Value::String(content)) = fields.get_mut("content") {
        *content = claude::excerpt(content, 50_000);
    }
    let event: EventRequest = from_value(value)?;
    // An event that the service would refuse is not spooled.
    EventDraft::new(event.clone(), rules)?;
    let event = redacted(event, rules);

    let mut request = request(project, tool.as_deref().unwrap_or("generic"), "", vec![event]);
    let spool = Spool::of(project);
    let spooled = spool.add(&mut request);
    let client = Client::connect_quietly(project.target()?)?;
    let answer =
        spool.deliver(&client, &request).inspect_err(|error| _ = copies::drop_if_refused(project, &client, error))?;
    copies::note_key(project, &client)?;
    redaction::keep(project, rules, &answer.redact)?;
    show(format!("{}\n", text::prompt_safe_json(&json!(answer.last))));
    if answer.last.is_some_and(|last| last.checkpoint.is_some()) {
        directory::sync(&client, answer.session.session_id, Some(&project.root))?;
    }
    copies::rewrite(&client);
    spooled
}

fn request(project: &Project, source: &str, tool_session: &str, events: Vec<EventRequest>) -> CaptureRequest {
    let workspace = project.root.to_string_lossy().into_owned();
    CaptureRequest {
        tool_session: project::fingerprint(if tool_session.is_empty() { &workspace } else { tool_session }),
        session: SessionRequest {
            workflow: None,
            title: Some(format!("{} in {source}", project.name())),
            source: Some(source.into()),
            scope: Some(project.scope.as_str().into()),
            metadata: Some([("workspace".into(), workspace)].into()),
            agent_id: None,
        },
        events,
        prompt: String::new(),
    }
}
