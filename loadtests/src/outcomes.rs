//! Replays labelled coding sessions through `cg hook`, and counts what the hook then adds to later prompts.

use std::{fs, path::Path};

use anyhow::{Context, Result};
use serde_json::{Value, json};

use crate::{
    hooks,
    service::{Service, text},
};

fn list<'a>(value: &'a Value, name: &str) -> impl Iterator<Item = &'a Value> + use<'a> {
    value.get(name).and_then(Value::as_array).into_iter().flatten()
}

/// A session of one project.
struct Session<'a> {
    service: &'a Service,
    folder: &'a Path,
    name: String,
}

impl Session<'_> {
    /// Returns the context that the hook adds.
    fn hook(&self, event: &str, mut fields: Value) -> Result<String> {
        let common = [("hook_event_name", json!(event)), ("session_id", json!(self.name)), ("cwd", json!(self.folder))];
        fields.as_object_mut().context("no fields")?.extend(common.map(|(name, value)| (name.into(), value)));
        let output = serde_json::from_str(&hooks::send(self.service, &fields)?).unwrap_or(Value::Null);
        Ok(output.pointer("/hookSpecificOutput/additionalContext").and_then(Value::as_str).unwrap_or_default().into())
    }

    fn replay(&self, turn: &Value) -> Result<()> {
        self.hook("UserPromptSubmit", json!({ "prompt": turn.get("prompt") }))?;
        for step in list(turn, "steps").filter(|step| step.get("read").is_none()) {
            let command = json!({ "command": step.get("run") });
            match step.get("exit").and_then(Value::as_i64) {
                None => self.hook(
                    "PostToolUse",
                    json!({ "tool_name": "Edit", "tool_input": { "file_path": step.get("edit") } }),
                ),
                Some(0) => self.hook(
                    "PostToolUse",
                    json!({ "tool_name": "Bash", "tool_input": command, "tool_response": step.get("output") }),
                ),
                Some(code) => {
                    let error = format!("Exit code {code}\n{}", text(step, "output")?);
                    self.hook(
                        "PostToolUseFailure",
                        json!({ "tool_name": "Bash", "tool_input": command, "error": error }),
                    )
                }
            }?;
        }
        self.hook("Stop", json!({ "last_assistant_message": turn.get("answer") })).map(drop)
    }
}

/// Whether the context quotes any of the texts.
fn holds<'a>(context: &str, mut texts: impl Iterator<Item = &'a Value>) -> bool {
    texts.any(|text| context.contains(text.to_string().trim_matches('"')))
}

pub fn run(file: &str) -> Result<()> {
    let set: Value = serde_json::from_slice(&fs::read(file)?)?;
    let service = Service::start()?;
    let scratch = tempfile::tempdir()?;
    let projects = list(&set, "projects")
        .map(|it| Ok((it, scratch.path().join(text(it, "name")?))))
        .collect::<Result<Vec<_>>>()?;
    for (project, folder) in &projects {
        fs::create_dir(folder)?;
        for (number, recorded) in list(project, "sessions").enumerate() {
            let session = Session { service: &service, folder, name: number.to_string() };
            list(recorded, "turns").try_for_each(|turn| session.replay(turn))?;
        }
    }
    service.wait_until_indexed()?;
    let mut answered = Vec::new();
    let mut disturbed = Vec::new();
    let mut briefed = Vec::new();
    let mut reversed = Vec::new();
    for (project, folder) in &projects {
        let new_session = |name: &Value| Session { service: &service, folder, name: name.to_string() };
        let ask = |prompt: &Value| new_session(prompt).hook("UserPromptSubmit", json!({ "prompt": prompt }));
        let brief = new_session(&Value::Null).hook("SessionStart", json!({}))?;
        let rules =
            brief.split("\nOpen work").next().and_then(|it| it.split("\nLast sessions").next()).unwrap_or_default();
        briefed.extend(list(project, "rules").map(|rule| holds(rules, [rule].into_iter())));
        reversed.extend(list(project, "reversed").map(|rule| holds(rules, [rule].into_iter())));
        for question in list(project, "questions") {
            answered.push(holds(&ask(question.get("prompt").context("no prompt")?)?, list(question, "answers")));
        }
        for prompt in list(project, "unrelated") {
            disturbed.push(!ask(prompt)?.is_empty());
        }
    }
    let rows = [
        ("questions answered", answered),
        ("unrelated prompts given text", disturbed),
        ("standing rules in the brief", briefed),
        ("reversed rules in the brief", reversed),
    ];
    rows.iter().for_each(|(name, all)| println!("{name}: {} of {}", all.iter().filter(|it| **it).count(), all.len()));
    Ok(())
}
