//! The files of a new provider, and of a graph that is made from a skill, from scripts or from a list of steps.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Fault, MANIFEST, Object, Result, load::front_matter, schemas::Shape};
use crate::{core::yaml, memories::skill::slug};

pub type Texts = BTreeMap<String, String>;

pub struct Step {
    pub id: String,
    /// The action's fields, except for `schema` and `id`.
    pub action: Value,
    pub after: Vec<String>,
}

fn merged(mut object: Value, more: &Value) -> Value {
    object.as_object_mut().into_iter().for_each(|fields| fields.extend(more.as_object().cloned().unwrap_or_default()));
    object
}

pub fn manifest(id: &str, graphs: &[String]) -> Value {
    json!({ "schema": Shape::Provider.tag(), "id": id, "version": "0.1.0", "graphs": graphs })
}

pub fn reason_code(graph: &str, step: &str) -> String {
    format!("route.{graph}.{step}")
}

pub fn graph_path(graph: &str) -> String {
    format!("graphs/{graph}.yaml")
}

/// The files of a graph made from `steps`. A step that fails is reopened.
pub fn graph(id: &str, steps: &[Step]) -> Texts {
    let mut files = Texts::new();
    let mut nodes = Vec::new();
    let mut edges = Vec::new();
    let unused_id = |name: &str| {
        (0..)
            .map(|n| if n == 0 { name.into() } else { format!("{name}-{n}") })
            .find(|it| steps.iter().all(|step| step.id != *it))
            .unwrap_or_default()
    };
    let firsts = Vec::from_iter(steps.iter().filter(|it| it.after.is_empty()));
    let start = unused_id("start");
    let done = unused_id("done");
    let mut add = |step: &str, action: &Value, more: Value| {
        let path = format!("actions/{id}/{step}.yaml");
        files.insert(
            path.clone(),
            yaml::write(&merged(json!({ "schema": Shape::Action.tag(), "id": format!("{id}.{step}") }), action)),
        );
        nodes.push(merged(
            json!({ "id": step, "kind": "action", "action": path, "reasonCode": reason_code(id, step) }),
            &more,
        ));
    };
    // A graph has one entry, so several first steps follow a start node that completes automatically.
    if firsts.len() != 1 {
        add(
            &start,
            &json!({ "runner": "command", "effect": "read", "command": "true" }),
            json!({ "satisfiedBy": [{ "path": "held", "exists": false }] }),
        );
        edges.extend(firsts.iter().map(|first| json!({ "from": start, "to": first.id })));
    }
    for step in steps {
        add(&step.id, &step.action, json!({}));
        edges.extend(step.after.iter().map(|from| json!({ "from": from, "to": step.id })));
        edges.push(json!({ "from": step.id, "to": step.id, "kind": "repeat", "outcomes": ["failed", "partial"] }));
        edges.extend(
            steps.iter().all(|it| !it.after.contains(&step.id)).then(|| json!({ "from": step.id, "to": done })),
        );
    }
    nodes.push(json!({ "id": done, "kind": "terminal", "terminalOutcome": "completed" }));
    let entry = if let [only] = firsts.as_slice() { &only.id } else { &start };
    let graph = json!({ "schema": Shape::Graph.tag(), "id": id, "entrypoints": { "default": entry }, "nodes": nodes, "edges": edges });
    files.insert(graph_path(id), yaml::write(&graph));
    files
}

pub fn starter(id: &str) -> Texts {
    let step = Step {
        id: "work".into(),
        action: json!({ "runner": "agent", "effect": "write", "skill": "skills/work/SKILL.md" }),
        after: Vec::new(),
    };
    let skill = |front: Value, body: &str| format!("---\n{}---\n\n{body}\n", yaml::write(&front));
    let binding = json!({ "agent-graph": "path:../../provider.yaml", "agent-graph.graph": "main", "agent-graph.entry": "default" });
    let test = json!({ "schema": Shape::Test.tag(), "name": "it starts with the work", "graph": "main", "entry": "default", "expect": { "statusCode": "actionable", "primaryNode": "work" } });
    let mut files = graph("main", &[step]);
    files.extend([
        (MANIFEST.into(), yaml::write(&manifest(id, &[graph_path("main")]))),
        (
            "skills/work/SKILL.md".into(),
            skill(json!({ "name": "work", "description": "The first step." }), "Say here how the step is done."),
        ),
        (
            "skills/run/SKILL.md".into(),
            skill(
                json!({ "name": slug(id), "description": format!("Follow the workflow {id}."), "metadata": binding }),
                "1. Run `cg workflow --skill THIS_FILE run start --state run.json`, unless `run.json` is there.\n\
             2. Run `cg workflow --skill THIS_FILE route --state run.json`, read what it lists, and do the step.\n\
             3. Record it with `cg workflow run record KEY OUTCOME --state run.json`, and go back to 2.",
            ),
        ),
        ("tests/start.yaml".into(), yaml::write(&test)),
    ]);
    files
}

/// Reads `{id?, steps: [{id, command, dependsOn?, effect?}]}`.
pub fn listed_steps(document: Value) -> Result<(Option<String>, Vec<Step>)> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase", deny_unknown_fields)]
    struct Listed {
        id: String,
        command: String,
        #[serde(default)]
        depends_on: Vec<String>,
        effect: Option<String>,
    }
    #[derive(Deserialize)]
    struct List {
        id: Option<String>,
        steps: Vec<Listed>,
    }
    let List { id, steps } =
        serde_json::from_value(document).map_err(|error| Fault::new("import-invalid", error.to_string()))?;
    let step = |it: Listed| Step {
        id: slug(&it.id),
        action: json!({ "runner": "command", "effect": it.effect.as_deref().unwrap_or("write"), "command": it.command }),
        after: it.depends_on.iter().map(|id| slug(id)).collect(),
    };
    Ok((id, steps.into_iter().map(step).collect()))
}

/// What a `SKILL.md` says of itself, and of the workflow that it selects.
pub struct SkillFile {
    pub name: Option<String>,
    metadata: Object,
}

impl SkillFile {
    pub fn read(bytes: &[u8]) -> Result<Self> {
        let front = front_matter(bytes)?;
        let metadata = front.get("metadata").and_then(Value::as_object).cloned().unwrap_or_default();
        Ok(Self { name: front.get("name").and_then(Value::as_str).map(Into::into), metadata })
    }

    /// The locator, the graph and the entry.
    pub fn binding(&self) -> Result<[&str; 3]> {
        let field = |key: &str| {
            self.metadata
                .get(key)
                .and_then(Value::as_str)
                .ok_or_else(|| Fault::new("skill-binding-invalid", format!("the skill's `metadata` needs `{key}`")))
        };
        Ok([field("agent-graph")?, field("agent-graph.graph")?, field("agent-graph.entry")?])
    }
}
