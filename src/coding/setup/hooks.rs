//! Adds our hooks to a coding tool's settings, or with no program removes them.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use jsonc_parser::cst::{CstNode, CstObject};
use serde_json::{Value, json};

use super::settings::{Edit, Program, array, elements, input, object, remove_if_empty};
use crate::coding::adapters::Tool;

const TIMEOUT_SECONDS: u32 = 10;
const PLUGIN: &str = include_str!("opencode.js");

/// The tool's events that we record, each with the tools that it is for.
fn events(tool: Tool) -> &'static [(&'static str, &'static str)] {
    match tool {
        Tool::Claude => &[
            ("SessionStart", ""),
            ("UserPromptSubmit", ""),
            ("PostToolUse", "Read|Write|Edit|MultiEdit|NotebookEdit|Bash|TodoWrite|TaskCreate|TaskUpdate"),
            ("PostToolUseFailure", "Bash"),
            ("Stop", ""),
            ("PreCompact", ""),
            ("SessionEnd", ""),
        ],
        Tool::Codex => &[
            ("SessionStart", ""),
            ("UserPromptSubmit", ""),
            ("PostToolUse", "Bash|apply_patch|update_plan"),
            ("Stop", ""),
            ("PreCompact", ""),
            ("SessionEnd", ""),
        ],
        Tool::Gemini => &[
            ("SessionStart", ""),
            ("BeforeAgent", ""),
            ("AfterTool", "run_shell_command|read_file|write_file|replace|write_todos"),
            ("AfterAgent", ""),
            ("SessionEnd", ""),
        ],
        Tool::Cursor => &[
            ("sessionStart", ""),
            ("beforeSubmitPrompt", ""),
            ("postToolUse", "Shell"),
            ("postToolUseFailure", "Shell"),
            ("afterFileEdit", ""),
            ("afterAgentResponse", ""),
            ("stop", ""),
            ("preCompact", ""),
            ("sessionEnd", ""),
        ],
        Tool::OpenCode => &[],
    }
}

/// Only Claude Code has a settings file that teammates do not share.
fn command(tool: Tool, program: &Program) -> Result<String> {
    Ok(match tool {
        Tool::Claude => format!("{} hook", shlex::try_quote(&program.path)?),
        _ => format!("{} hook --tool {}", shlex::try_quote(&program.portable)?, tool.source()),
    })
}

/// The hook's command, if it is one that `cg init` could have written.
fn own_command(hook: &CstNode, tool: Tool) -> Option<String> {
    let own = std::env::current_exe().unwrap_or_default();
    let is_ours = |program: &str| {
        Path::new(program).file_name().is_some_and(|name| name == "cg" || Some(name) == own.file_name())
    };
    let command = hook.to_serde_value()?.get("command")?.as_str()?.to_owned();
    let words = shlex::split(&command)?;
    match Vec::from_iter(words.iter().map(String::as_str)).as_slice() {
        [program, "hook"] if is_ours(program) => Some(command),
        [program, "hook", "--tool", name] if is_ours(program) && tool.source().starts_with(name) => Some(command),
        _ => None,
    }
}

fn entry(tool: Tool, matcher: &str, command: &str) -> Value {
    let timeout = if tool == Tool::Gemini { 1_000 * TIMEOUT_SECONDS } else { TIMEOUT_SECONDS };
    let mut entry = match tool {
        Tool::Cursor => json!({ "command": command, "timeout": timeout }),
        _ => json!({ "hooks": [{ "type": "command", "command": command, "timeout": timeout }] }),
    };
    entry.as_object_mut().filter(|_| !matcher.is_empty()).map(|it| it.insert("matcher".into(), matcher.into()));
    entry
}

/// Returns whether anything changed.
pub fn set(settings: &CstObject, tool: Tool, program: Option<&Program>) -> Result<bool> {
    let command = program.map(|it| command(tool, it)).transpose()?;
    let mut changed = false;
    if tool == Tool::Cursor && command.is_some() && settings.get("version").is_none() {
        settings.append("version", input(&1.into()));
        changed = true;
    }
    for &(event, matcher) in events(tool) {
        let mut is_there = false;
        for group in elements(settings.object_value("hooks"), event) {
            let has_matcher = group
                .to_serde_value()
                .is_some_and(|it| it.get("matcher").and_then(Value::as_str).unwrap_or_default() == matcher);
            // Cursor has no groups.
            let hooks = if tool == Tool::Cursor { vec![group.clone()] } else { elements(group.as_object(), "hooks") };
            for (hook, own) in hooks.iter().filter_map(|hook| Some((hook, own_command(hook, tool)?))) {
                if Some(own) == command && has_matcher && !is_there {
                    is_there = true;
                } else {
                    if hooks.len() == 1 { group.clone() } else { hook.clone() }.remove();
                    changed = true;
                }
            }
        }
        match (&command, settings.object_value("hooks")) {
            (Some(command), _) if !is_there => {
                array(&object(settings, "hooks")?, event)?.append(input(&entry(tool, matcher, command)));
                changed = true;
            }
            (None, Some(hooks)) => remove_if_empty(&hooks, event),
            _ => {}
        }
    }
    remove_if_empty(settings, "hooks");
    let is_left_alone = tool == Tool::Cursor && settings.properties().len() == 1;
    settings.get("version").filter(|_| is_left_alone).into_iter().for_each(|version| version.remove());
    Ok(changed)
}

/// OpenCode takes a plugin in place of hooks. It also adds the MCP server.
pub fn opencode_plugin(path: PathBuf, program: Option<&Program>) -> Result<Edit> {
    Edit::of(path, |text| {
        let is_ours = text.is_empty() || text.lines().next() == PLUGIN.lines().next();
        let Some(program) = program else { return Ok(if is_ours { String::new() } else { text.into() }) };
        ensure!(is_ours, "it is another plugin of that name");
        Ok(PLUGIN.replacen("const PROGRAM = \"cg\"", &format!("const PROGRAM = {}", json!(program.portable)), 1))
    })
}
