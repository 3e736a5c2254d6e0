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
    sessions::{
        checks::CAUSE,
        event::{EventDraft, EventRequest},
    },
    text::{self, secrets},
};
use clap::ValueEnum;
use serde_json::{Value, json};

use super::{
    activity::Activity,
    adapters::{Input, Tool},
    copies::{self, SavedContext},
    directory,
    excerpt::excerpt,
    project::{self, Project},
    redaction, setup,
    shown::Shown,
    spool::Spool,
};
use crate::{
    client::{Client, variable},
    local::files,
    wire::from_value,
};

const DEADLINE: Duration = Duration::from_millis(1_500);
const INPUT_BYTES_MAX: u64 = 256 << 20;
const MESSAGE_CHARS_MAX: usize = 50_000;
pub const LAST_ERROR: &str = "last-error.txt";

/// A message from the worker thread to the main thread, which keeps the deadline.
enum Progress {
    Found(Project),
    /// What to print, unless a later message replaces it.
    Output(String),
    Done(Result<()>),
}

/// `tool` names the coding tool. Any name will do for events in the generic form.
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
    let input = Input(parsed.as_ref().unwrap_or(&Value::Null));
    let adapter = input
        .0
        .get("hook_event_name")
        .map(|_| tool.as_deref().and_then(|name| Tool::from_str(name, true).ok()).unwrap_or_else(|| Tool::of(input)));
    // The folder that the tool started in, so that a `cd` into another repository does not move the session.
    let started_in = variable("CLAUDE_PROJECT_DIR").filter(|_| adapter.map_or(tool.is_none(), |it| it == Tool::Claude));
    let said = started_in.as_deref().unwrap_or(input.any_text(&["/workspace_roots/0", "/cwd"]));
    let project = Project::at(&project::workspace(Some(Path::new(said)))?)?;
    report.send(Progress::Found(project.clone()))?;
    let mut value = parsed.ok().filter(Value::is_object).context("the hook's input is not a JSON object")?;
    let show = |output: String| drop(report.send(Progress::Output(output)));
    let rules = redaction::saved(&project)?;
    redaction::mask_input(&mut value, &rules);
    match adapter {
        // Cursor also runs Claude Code's hooks, and each event must be recorded once.
        Some(Tool::Cursor) if tool.is_none() && setup::has_cursor_hooks(&project) => Ok(()),
        Some(adapter) => of_tool(&project, &rules, adapter, Input(&value), show),
        None => generic(&project, &rules, tool, value, show),
    }
}

fn of_tool(project: &Project, rules: &Rules, tool: Tool, input: Input<'_>, show: impl Fn(String)) -> Result<()> {
    let add_context = |context: &str| show(tool.output(input, context));
    let mut request = project.capture_request(tool.source(), input.session());
    let saved = SavedContext::of(project, &request.tool_session);
    let shown = Shown::of(project, &request.tool_session);
    let activity = match tool.activity(input) {
        None => return Ok(()),
        Some(Activity::Message(message)) => {
            return saved.hold_message(&rules.masked(&excerpt(&message, MESSAGE_CHARS_MAX)));
        }
        Some(Activity::TurnEnd(answer)) if answer.is_empty() => Activity::TurnEnd(saved.take_message()?),
        Some(activity) => activity,
    };
    request.events =
        activity.events(&project.root).into_iter().map(|event| redaction::redacted(event, rules)).collect();
    let first = request.events.first().cloned().unwrap_or_default();
    match activity {
        Activity::SessionStart => add_context(&saved.read()),
        _ if request.events.is_empty() => return Ok(()),
        Activity::Prompt(_) => request.prompt = first.content.unwrap_or_default(),
        Activity::Command(_) => request.error = first.metadata.and_then(|mut it| it.remove(CAUSE)).unwrap_or_default(),
        _ => {}
    }
    if matches!(activity, Activity::SessionStart | Activity::Compaction { .. }) {
        shown.clear()?;
    } else if !(request.prompt.is_empty() && request.error.is_empty()) {
        request.shown = shown.read();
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
    add_context(if matches!(activity, Activity::SessionStart) { &answer.context } else { &answer.memories });
    // The model knows what its own session has just given.
    shown.add(&[answer.shown.as_slice(), &answer.kept].concat())?;
    let is_blank = answer.session.event_count == 0;
    saved.write(if is_blank { "" } else { &answer.context }, answer.brief.as_deref())?;
    copies::note_written(client.erasures(), answer.session.agent_id);
    if answer.brief.is_some() && !is_blank {
        directory::sync_captured(&client, &answer, &project.root)?;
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
        *content = excerpt(content, MESSAGE_CHARS_MAX);
    }
    let event: EventRequest = from_value(value)?;
    // An event that the service would refuse is not spooled.
    EventDraft::new(event.clone(), rules)?;
    let mut request = project.capture_request(tool.as_deref().unwrap_or("generic"), "");
    request.events.push(redaction::redacted(event, rules));
    let spool = Spool::of(project);
    let spooled = spool.add(&mut request);
    let client = Client::connect_quietly(project.target()?)?;
    let answer =
        spool.deliver(&client, &request).inspect_err(|error| _ = copies::drop_if_refused(project, &client, error))?;
    copies::note_key(project, &client)?;
    redaction::keep(project, rules, &answer.redact)?;
    show(format!("{}\n", text::prompt_safe_json(&json!(answer.last))));
    if answer.last.as_ref().is_some_and(|last| last.checkpoint.is_some()) {
        directory::sync_captured(&client, &answer, &project.root)?;
    }
    copies::rewrite(&client);
    spooled
}
