//! `cg doctor`: follows the path from a coding tool to the service, and names the fix for each break in it.

use std::time::Duration;

use anyhow::{Result, ensure};
use cg_config::Settings;
use clap::ValueEnum;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    adapters::Tool,
    hook::LAST_ERROR,
    project::Project,
    setup::{self, Edit, Program},
    spool::Spool,
};
use crate::{
    client::Client,
    local::{data_dir::DataDir, files},
    wire::{Agent, GET_OWN_AGENT, HEALTH, ModelState},
};

pub const CODEX_REVIEW: &str =
    "Codex runs the hooks once you have trusted the project and its hooks, which it asks at its next start.";
const TIMEOUT: Duration = Duration::from_secs(3);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Ok,
    /// Worth knowing, and no fault.
    Note,
    Failed,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Check {
    pub name: String,
    pub status: Status,
    pub detail: String,
    pub fix: String,
}

fn check(name: &str, outcome: Result<String>, when_not: Status, fix: &str) -> Check {
    match outcome {
        Ok(detail) => Check { name: name.into(), status: Status::Ok, detail, fix: String::new() },
        Err(error) => Check { name: name.into(), status: when_not, detail: format!("{error:#}"), fix: fix.into() },
    }
}

pub fn run_checks(project: &Project) -> Result<Vec<Check>> {
    let found = format!("{}, with the scope {}", project.root.display(), project.scope.as_str());
    let mut checks = vec![check("Project", Ok(found), Status::Failed, "")];
    let program = Program::find()?;
    let set_up = |tool: &Tool| {
        let edits = tool.edits(project, Some(&program))?;
        let behind: Vec<_> =
            edits.iter().filter(|it| Edit::changes_something(it)).map(|edit| edit.path.display().to_string()).collect();
        ensure!(behind.is_empty(), "not set up, or out of date, in {}", behind.join(" and "));
        Ok("set up".to_owned())
    };
    let tools: Vec<_> = Tool::value_variants().iter().map(|tool| (tool, set_up(tool))).collect();
    let none_is_set_up = tools.iter().all(|(_, outcome)| outcome.is_err());
    for (tool, outcome) in tools {
        // A tool that was left out is only a note. A settings file that cannot be read is a failure.
        let when_not = if none_is_set_up || tool.edits(project, None).is_err() { Status::Failed } else { Status::Note };
        let awaits_review = *tool == Tool::Codex && outcome.is_ok() && !setup::has_codex_reviewed_hooks(project);
        checks.push(match awaits_review {
            true => check(
                tool.name(),
                Err(anyhow::anyhow!("set up, but its hooks await your review")),
                Status::Note,
                CODEX_REVIEW,
            ),
            false => check(tool.name(), outcome, when_not, "Mend the file if it cannot be read, then run `cg init`."),
        });
    }
    if project.target().is_ok_and(|target| target.url.is_none()) {
        let space = DataDir::new(&Settings::load()?.data_dir).must_have_space().map(|()| "has room".to_owned());
        checks.push(check("Disk", space, Status::Failed, "Nothing can be stored until there is room."));
    }
    checks.extend(of_service(project));

    let spool = Spool::of(project);
    let delivered = || {
        let waiting = spool.waiting().len();
        let refused = spool.refused();
        let last_error = files::read_text(&project.state(LAST_ERROR))?;
        ensure!(
            last_error.is_none(),
            "the last hook failed: {}. Calls waiting: {waiting}",
            last_error.unwrap_or_default()
        );
        ensure!(
            refused.is_empty(),
            "the service refused {} calls, kept in {}",
            refused.len(),
            project.state("spool").display()
        );
        ensure!(waiting == 0, "calls waiting: {waiting}");
        Ok("all events delivered".to_owned())
    };
    checks.push(check(
        "Hooks",
        delivered(),
        Status::Note,
        "Waiting calls are sent by the next hook that reaches the service.",
    ));
    Ok(checks)
}

fn of_service(project: &Project) -> Vec<Check> {
    let reached = project.target().and_then(Client::connect_quietly).and_then(|client| {
        let health = client.call(HEALTH).timeout(TIMEOUT).send()?.parse()?;
        Ok((client, health))
    });
    let (client, health) = match reached {
        Ok(reached) => reached,
        Err(error) => {
            return vec![check(
                "Service",
                Err(error),
                Status::Failed,
                "Check CG_SERVER_URL or your login, and the service's log.",
            )];
        }
    };
    let key = client.call(GET_OWN_AGENT).timeout(TIMEOUT).send().and_then(|me| me.narrow::<Agent>().parse());
    let tools = client.call_mcp("tools/list", None).timeout(TIMEOUT).send().map(|reply| reply.json);
    let count = |reply: Value| {
        format!("{} tools", reply.pointer("/result/tools").and_then(Value::as_array).map_or(0, Vec::len))
    };
    let meaning = match health.embedding.state {
        ModelState::Ready => Ok("by words and by meaning".to_owned()),
        state => Err(anyhow::anyhow!("by words only: the embedding model is {state}")),
    };
    vec![
        check("Service", Ok(format!("{}, version {}", client.url, health.version)), Status::Failed, ""),
        check(
            "Key",
            key.map(|me| format!("acts as {} of {}", me.name, me.org_id)),
            Status::Failed,
            "Check CG_AGENT_KEY or your login, then run `cg init`.",
        ),
        check("MCP", tools.map(count), Status::Failed, "Upgrade the service, and let POST /mcp through any proxy."),
        check("Recall", meaning, Status::Note, "`cg status` says why."),
    ]
}
