//! A provider's files, as they are read once their shape has been checked.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Outcome, facts::Check, normal_path};

/// Relative to the provider's root, and in its normal form.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "String")]
pub struct Path(String);

impl From<String> for Path {
    fn from(given: String) -> Self {
        Self(normal_path(&given).unwrap_or(given))
    }
}

impl std::ops::Deref for Path {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

#[derive(Debug, Clone, Default, Deserialize)]
pub struct Manifest {
    pub id: String,
    pub version: String,
    #[serde(default)]
    pub description: String,
    pub graphs: Vec<Path>,
    #[serde(default)]
    pub catalogs: BTreeMap<String, Path>,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Graph {
    pub id: String,
    pub entrypoints: BTreeMap<String, String>,
    pub nodes: Vec<Node>,
    pub edges: Vec<Edge>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Node {
    pub id: String,
    pub description: Option<String>,
    #[serde(default)]
    pub priority: f64,
    pub join: Option<String>,
    #[serde(default)]
    pub requires_facts: Vec<Check>,
    #[serde(default)]
    pub satisfied_by: Vec<Check>,
    pub reason_code: Option<String>,
    #[serde(default)]
    pub resources: Resources,
    #[serde(flatten)]
    pub kind: Kind,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(tag = "kind", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Kind {
    Action { action: Path },
    Gate { gate: Gate, inspection_action: Option<Path>, resolution_action: Option<Path>, delegated: Option<Delegated> },
    Subgraph { graph: String, entry: String },
    Terminal { terminal_outcome: Outcome },
}

#[derive(Debug, Clone, Deserialize)]
pub struct Gate {
    pub id: String,
    pub prompt: String,
    pub authority: Option<String>,
    pub delegatable: Option<bool>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Delegated {
    pub inspection: Option<String>,
    pub resolution_action: Option<Path>,
    pub resources: Option<Resources>,
}

impl Delegated {
    pub fn skips_inspection(&self) -> bool {
        self.inspection.as_deref() == Some("skip")
    }
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct Resources {
    pub required: Vec<Path>,
    pub recommended: Vec<Path>,
}

impl Node {
    pub fn label(&self) -> &str {
        self.description.as_deref().unwrap_or(&self.id)
    }

    pub fn gate(&self) -> Option<&Gate> {
        if let Kind::Gate { gate, .. } = &self.kind { Some(gate) } else { None }
    }

    /// An action or a gate.
    pub fn is_step(&self) -> bool {
        self.reason_code.is_some()
    }

    pub fn is_terminal(&self) -> bool {
        matches!(self.kind, Kind::Terminal { .. })
    }

    pub fn delegated(&self) -> Option<&Delegated> {
        if let Kind::Gate { delegated, .. } = &self.kind { delegated.as_ref() } else { None }
    }

    pub fn callee(&self) -> Option<&str> {
        if let Kind::Subgraph { graph, .. } = &self.kind { Some(graph) } else { None }
    }

    pub fn entry(&self) -> Option<&str> {
        if let Kind::Subgraph { entry, .. } = &self.kind { Some(entry) } else { None }
    }

    pub fn actions(&self) -> impl Iterator<Item = &Path> {
        let own = match &self.kind {
            Kind::Action { action } => [Some(action), None],
            Kind::Gate { inspection_action, resolution_action, .. } => {
                [inspection_action.as_ref(), resolution_action.as_ref()]
            }
            _ => [None; 2],
        };
        own.into_iter().flatten().chain(self.delegated().and_then(|it| it.resolution_action.as_ref()))
    }

    pub fn all_resources(&self) -> impl Iterator<Item = &Path> {
        let lists = [&self.resources].into_iter().chain(self.delegated().and_then(|it| it.resources.as_ref()));
        lists.flat_map(|it| it.required.iter().chain(&it.recommended))
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Deserialize)]
pub struct Edge {
    pub from: String,
    pub to: String,
    #[serde(default = "completed")]
    pub outcomes: Vec<Outcome>,
    #[serde(default = "flow")]
    pub kind: String,
}

fn completed() -> Vec<Outcome> {
    vec![Outcome::Completed]
}

fn flow() -> String {
    "flow".into()
}

impl Edge {
    pub fn is_repeat(&self) -> bool {
        self.kind == "repeat"
    }

    /// The edge's outcomes as a label. Empty for the default, `completed`.
    pub fn condition(&self) -> String {
        let outcomes = self.outcomes.iter().filter(|_| self.outcomes != completed()).map(|it| it.as_str());
        Vec::from_iter(outcomes).join(", ")
    }
}

#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Action {
    pub id: String,
    pub runner: String,
    pub effect: String,
    pub cwd: Option<String>,
    #[serde(default)]
    pub files: Vec<Path>,
    pub input_schema: Option<Path>,
    pub output_schema: Option<Path>,
    pub command: Option<String>,
    pub entry: Option<Path>,
    pub runtime: Option<String>,
    #[serde(default)]
    pub args: Vec<String>,
    pub skill: Option<Path>,
    pub handler: Option<String>,
}

impl Action {
    pub fn only_reads(&self) -> bool {
        self.effect == "read"
    }
}

#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Resource {
    pub id: String,
    pub kind: String,
    pub media_type: String,
    /// The path of the content. A context view has a materializer instead.
    pub path: Option<Path>,
    pub materializer: Option<Path>,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Catalog {
    pub codes: Vec<CodeEntry>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct CodeEntry {
    pub code: String,
    pub kind: String,
    pub summary: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub severity: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub document: Option<Path>,
}
