//! Expands one step into what to run, what to read, and the key under which to record the result.

use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    Fault, Result,
    evaluate::Evaluated,
    format::{Action, Kind, Path, Resource},
    load::front_matter,
    provider::Provider,
    schemas::Shape,
    without_nulls,
};

#[derive(Debug, Clone, Deserialize)]
struct Receipt {
    id: String,
    digest: String,
    revision: Option<String>,
}

#[derive(Debug, Clone, Deserialize)]
struct Receipts {
    provider: String,
    receipts: Vec<Receipt>,
}

/// Resolves a provider's files and commands to locations. With no `root`, paths are relative.
pub struct Locator<'a> {
    provider: &'a Provider,
    pub root: Option<String>,
    pub workspace: Option<String>,
    receipts: Vec<Receipt>,
}

fn quoted(word: &str) -> String {
    format!("'{}'", word.replace('\'', r#"'"'"'"#))
}

impl<'a> Locator<'a> {
    /// `receipts` say what the agent still has in its context.
    pub fn new(provider: &'a Provider, receipts: Option<&Value>) -> Result<Self> {
        let given = receipts.map(|it| Shape::Receipts.require::<Receipts>("receipts", it)).transpose()?;
        if given.as_ref().is_some_and(|it| it.provider != provider.manifest.id) {
            return Err(Fault::new("resource-receipts-provider-mismatch", "these receipts are another provider's"));
        }
        Ok(Self { provider, root: None, workspace: None, receipts: given.map(|it| it.receipts).unwrap_or_default() })
    }

    fn path(&self, path: &str) -> String {
        self.root.as_ref().map_or_else(|| path.into(), |root| format!("{root}/{path}"))
    }

    fn location(&self, id: &str, kind: &str, media_type: &str, path: Option<&Path>, revision: Option<&str>) -> Value {
        let digest = path.map(|it| self.provider.digest_of(it));
        let revision = revision.filter(|_| path.is_none());
        let is_of_it = |it: &Receipt| {
            it.id == id
                && digest.map_or(revision.is_some() && it.revision.as_deref() == revision, |digest| it.digest == digest)
        };
        without_nulls(json!({
            "schema": "agent-graph.resource-location.v1", "id": id, "kind": kind, "mediaType": media_type,
            "readState": if self.receipts.iter().any(is_of_it) { "current" } else { "read-required" },
            "digest": digest, "filePath": path.map(|it| self.path(it)),
            "revision": revision, "materialize": path.is_none().then(|| json!({ "resourceId": id })),
        }))
    }

    pub fn resource(&self, it: &Resource, revision: Option<&str>) -> Value {
        self.location(&it.id, &it.kind, &it.media_type, it.path.as_ref(), revision)
    }

    fn skill(&self, action: &Action) -> Option<Value> {
        let path = action.skill.as_ref()?;
        let front = front_matter(&self.provider.files.get(&**path)?.bytes).unwrap_or_default();
        let name = front.get("name").and_then(Value::as_str).unwrap_or(&action.id);
        Some(self.location(&format!("skill.{name}"), "skill", "text/markdown", Some(path), None))
    }

    fn action(&self, it: &Action) -> Value {
        let schema = |side: &str, path: &Option<Path>| {
            path.as_ref().map(|path| {
                self.location(
                    &format!("schema.{}.{side}", it.id),
                    "schema",
                    "application/schema+json",
                    Some(path),
                    None,
                )
            })
        };
        without_nulls(json!({
            "id": it.id, "runner": it.runner, "effect": it.effect, "skill": self.skill(it),
            "inputSchema": schema("input", &it.input_schema), "outputSchema": schema("output", &it.output_schema),
        }))
    }

    /// For a POSIX shell.
    pub fn command(&self, action: &Action) -> Option<String> {
        let Some(entry) = &action.entry else { return action.command.clone() };
        let program = match action.runtime.as_deref()? {
            "python" => "python3",
            "shell" => "sh",
            other => other,
        };
        let words = [self.path(entry)].into_iter().chain(action.args.iter().cloned()).map(|word| quoted(&word));
        Some(format!("{program} {}", Vec::from_iter(words).join(" ")))
    }

    pub fn working_directory(&self, action: &Action) -> &str {
        if action.cwd.as_deref() == Some("provider") { &self.root } else { &self.workspace }.as_deref().unwrap_or(".")
    }

    fn plan(&self, action: &Action) -> Vec<Value> {
        let entry = json!({
            "command": self.command(action), "handler": action.handler, "effect": action.effect,
            "cwd": action.cwd.as_deref().unwrap_or("workspace"), "workingDirectory": self.working_directory(action),
        });
        Vec::from_iter(action.skill.is_none().then(|| without_nulls(entry)))
    }
}

impl Evaluated<'_> {
    pub fn must_be_at(&self, revision: &str) -> Result<()> {
        match revision == self.evaluation.revision {
            true => Ok(()),
            false => {
                Err(Fault::new("route-revision-stale", "the state has changed since that revision; evaluate again"))
            }
        }
    }

    /// The route for a step. With no `route_id`, the primary step's.
    pub fn route(&self, route_id: Option<&str>, locator: &Locator<'_>) -> Result<Value> {
        let provider = self.provider;
        let revision = &self.evaluation.revision;
        if self.steps.is_empty() {
            return Err(Fault::new(
                "route-unavailable",
                format!("no step is open: the workflow's status is {}", self.evaluation.status_code),
            ));
        }
        let found = self.steps.iter().find(|(_, step)| route_id.is_none_or(|id| id == step.route_id));
        let (key, step, visit) = found
            .and_then(|(key, step)| Some((key, step, self.visits.get(key)?)))
            .ok_or_else(|| Fault::new("route-stale", "no open step has that id; evaluate again"))?;
        let node = visit.node;
        let is_delegated = !self.state.needs_user(visit.node);
        let delegated = node.delegated().filter(|_| is_delegated);
        let action = |path: &Path| provider.actions.get(&**path);
        let with_plan = |path: Option<&Path>| {
            path.and_then(action).map(|it| json!({ "action": locator.action(it), "commandPlan": locator.plan(it) }))
        };
        let (own, gate) = match &node.kind {
            Kind::Gate { gate, inspection_action, resolution_action, .. } => (
                None,
                Some(without_nulls(json!({
                    "id": gate.id, "prompt": gate.prompt, "authority": gate.authority, "delegatable": gate.delegatable,
                    "resolution": if is_delegated { "session-authority" } else { "user" },
                    "inspectionAction": with_plan(inspection_action.as_ref().filter(|_| delegated.is_none_or(|it| !it.skips_inspection()))),
                    "resolutionAction": with_plan(delegated.and_then(|it| it.resolution_action.as_ref()).or(resolution_action.as_ref())),
                }))),
            ),
            _ => (node.actions().next().and_then(action), None),
        };
        let resources = delegated.and_then(|it| it.resources.as_ref()).unwrap_or(&node.resources);
        let located = |paths: &[Path]| {
            Vec::from_iter(
                paths.iter().filter_map(|it| Some(locator.resource(provider.resources.get(&**it)?, Some(revision)))),
            )
        };
        let required =
            Vec::from_iter(own.and_then(|it| locator.skill(it)).into_iter().chain(located(&resources.required)));
        Ok(without_nulls(json!({
            "schema": "agent-graph.route.v1", "provider": provider.manifest.id, "revision": revision, "routeId": step.route_id,
            "graph": step.graph, "node": step.node, "statusCode": step.status_code, "reasonCode": step.reason_code, "hint": step.hint,
            "availability": step.availability, "callPath": visit.call_path(),
            "action": own.map(|it| locator.action(it)), "commandPlan": own.map(|it| locator.plan(it)).unwrap_or_default(),
            "resources": { "required": required, "recommended": located(&resources.recommended) },
            "gate": gate, "diagnostics": [], "afterAction": { "evaluate": true, "recordNode": key },
        })))
    }
}
