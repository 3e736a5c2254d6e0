//! Prints a workflow command's result: one line of JSON, or words.

use anyhow::Result;
use cg_domain::workflows::{Fault, evaluate::Evaluation};
use console::style;
use serde::Serialize;
use serde_json::{Value, json};

use crate::{
    cli::output::{facts, fields, line, plain, say},
    client::ApiError,
};

#[derive(Clone, Copy)]
pub struct Printer {
    pub json: bool,
}

impl Printer {
    pub fn show<T: Serialize>(self, value: &T, describe: impl FnOnce(&T) -> Result<()>) -> Result<()> {
        if self.json { say!("{}", serde_json::to_string(value)?) } else { describe(value) }
    }

    pub fn message(self, value: &impl Serialize, words: &str) -> Result<()> {
        self.show(value, |_| say!("{}", plain(words)))
    }

    pub fn failure(self, error: &anyhow::Error) {
        let other = || {
            Fault::new(error.downcast_ref::<ApiError>().map_or("command-failed", |it| &it.code), format!("{error:#}"))
        };
        let fault = error.downcast_ref::<Fault>().cloned().unwrap_or_else(other);
        if self.json {
            return eprintln!("{}", json!({ "schema": "agent-graph.error.v1", "state": "error", "error": fault }));
        }
        let alone = fault.diagnostics.is_empty().then(|| format!("{fault} [{}]", fault.code));
        for message in fault.diagnostics.iter().map(ToString::to_string).chain(alone) {
            eprintln!("{} {}", style("error:").red().bold().for_stderr(), line(&message));
        }
    }
}

pub fn evaluation(it: &Evaluation) -> Result<()> {
    let outcome = it.outcome.map(|outcome| format!(": {outcome}")).unwrap_or_default();
    say!("{}", style(format!("{}{outcome}", it.status_code)).bold())?;
    for (step, mark) in
        it.primary_route.iter().map(|it| (it, "next")).chain(it.alternative_routes.iter().map(|it| (it, "or")))
    {
        say!(
            "{mark:>4}  {}\n      {}",
            line(&step.label),
            facts(&[&format!("{}/{}", step.graph, step.node), &step.availability, &step.route_id])
        )?;
    }
    it.diagnostics.iter().try_for_each(|it| say!("{}: {}", it.severity, line(&it.to_string())))?;
    say!("{}", facts(&[&it.revision]))
}

pub fn route(route: &Value) -> Result<()> {
    let text =
        |value: &Value, pointer: &str| value.pointer(pointer).and_then(Value::as_str).unwrap_or_default().to_owned();
    let run = |of: &str| {
        ["/commandPlan/0/command", "/commandPlan/0/handler", "/action/skill/filePath"]
            .iter()
            .map(|it| text(route, &format!("{of}{it}")))
            .collect::<String>()
    };
    let read = |list: &str| {
        let all = route.pointer(&format!("/resources/{list}")).and_then(Value::as_array).into_iter().flatten();
        let place = |it: &Value| {
            Some(text(it, "/filePath")).filter(|it| !it.is_empty()).unwrap_or(format!("the view {}", text(it, "/id")))
        };
        Vec::from_iter(all.filter(|it| text(it, "/readState") != "current").map(place)).join(", ")
    };
    fields(&[
        ("Step", &text(route, "/afterAction/recordNode")),
        ("Why", &text(route, "/hint")),
        ("Decide", &text(route, "/gate/prompt")),
        ("Waits for", &if text(route, "/gate/resolution") == "user" { "an approver" } else { "" }),
        ("Read", &read("required")),
        ("May help", &read("recommended")),
        ("Do", &run("")),
        ("In", &text(route, "/commandPlan/0/workingDirectory")),
        ("Inspect", &run("/gate/inspectionAction")),
        ("Resolve", &run("/gate/resolutionAction")),
        ("Revision", &text(route, "/revision")),
    ])
}
