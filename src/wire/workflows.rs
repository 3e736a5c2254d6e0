//! Workflows and their runs. Evaluations and routes are in Agent Graph's own form.

use std::collections::{BTreeMap, BTreeSet};

use cg_actors::operations::{Pushing, Standing, Starting, Steering};
use cg_domain::{
    ids::{AgentId, OrgId, SessionId, WorkflowId},
    policy::{PolicyChange, Visibility},
    session,
    workflow::{
        Outcome,
        binding::Binding,
        evaluate::{Evaluated, Evaluation},
        provider::Provider,
        route::Locator,
        stored,
    },
};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::ToSchema;

use super::Time;

#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PushRequest {
    /// Each path with its text, and the manifest as `provider.yaml`. Up to 500 files and 5 MiB.
    files: BTreeMap<String, String>,
    /// The default is `private`.
    visibility: Option<Visibility>,
    access_list: Option<Vec<String>>,
    /// Agents or people of the caller's org, by id, name or email. With none, the admin key approves.
    #[serde(default)]
    approvers: Vec<String>,
    /// What its runs start with.
    #[serde(default)]
    bindings: Vec<Binding>,
}

impl From<PushRequest> for Pushing {
    fn from(PushRequest { files, visibility, access_list, approvers, bindings }: PushRequest) -> Self {
        Self { files, policy: PolicyChange { visibility, access_list, price: None }, approvers, bindings }
    }
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Workflow {
    pub workflow_id: WorkflowId,
    pub agent_id: AgentId,
    pub org_id: OrgId,
    pub provider: String,
    pub version: String,
    pub description: String,
    pub digest: String,
    pub visibility: Visibility,
    /// This and `approvers` are empty for another org.
    pub access_list: Vec<String>,
    pub approvers: Vec<AgentId>,
    pub bindings: Vec<Binding>,
    pub created_at: Time,
}

impl Workflow {
    pub fn new(it: stored::Workflow, reader: &OrgId) -> Self {
        Self {
            approvers: it.approvers_in(reader).into(),
            access_list: if it.owner.org == *reader { it.policy.access_list } else { Vec::new() },
            workflow_id: it.id,
            agent_id: it.owner.agent,
            org_id: it.owner.org,
            provider: it.provider,
            version: it.version,
            description: it.description,
            digest: it.digest,
            visibility: it.policy.visibility,
            bindings: it.bindings,
            created_at: Time(it.created_at),
        }
    }
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct WorkflowDetail {
    #[serde(flatten)]
    pub workflow: Workflow,
    pub graphs: Vec<String>,
    /// Each path with its digest.
    pub files: BTreeMap<String, String>,
}

impl WorkflowDetail {
    pub fn new(workflow: Workflow, provider: &Provider) -> Self {
        let files = provider.files.iter().map(|(path, it)| (path.clone(), it.digest.clone())).collect();
        Self { workflow, graphs: provider.graphs.iter().map(|it| it.id.clone()).collect(), files }
    }
}

#[derive(Debug, Deserialize, ToSchema)]
pub struct EvaluateRequest {
    pub graph: String,
    /// The default is `default`.
    pub entry: Option<String>,
    #[serde(default)]
    #[schema(value_type = Object)]
    pub facts: Map<String, Value>,
    #[serde(default)]
    pub outcomes: BTreeMap<String, Outcome>,
    #[serde(default)]
    pub authorities: BTreeSet<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct StartRequest {
    workflow_id: String,
    /// The default is the manifest's first.
    graph: Option<String>,
    entry: Option<String>,
    #[schema(value_type = Option<Object>)]
    facts: Option<Map<String, Value>>,
    /// Beside the workflow's own, or in their place at the same path.
    bindings: Option<Vec<Binding>>,
    /// Go ahead although the session has a run.
    replace: Option<bool>,
}

impl StartRequest {
    pub fn parse(self) -> cg_domain::Result<Starting> {
        let Self { workflow_id, graph, entry, facts, bindings, replace } = self;
        let facts = facts.unwrap_or_default();
        let bindings = bindings.unwrap_or_default();
        Ok(Starting {
            workflow_id: workflow_id.parse()?,
            graph,
            entry,
            facts,
            bindings,
            replace: replace == Some(true),
        })
    }
}

#[derive(Debug, Deserialize, ToSchema)]
pub struct RecordRequest {
    /// A route's `afterAction.recordNode`.
    #[serde(alias = "node")]
    key: String,
    outcome: Outcome,
    /// Of the evaluation that it is based on.
    revision: String,
    #[schema(value_type = Option<Object>)]
    detail: Option<Map<String, Value>>,
}

impl From<RecordRequest> for Steering {
    fn from(RecordRequest { key, outcome, revision, detail }: RecordRequest) -> Self {
        Self::Record { key, outcome, revision, detail }
    }
}

#[derive(Debug, Deserialize, ToSchema)]
pub struct FactsRequest {
    /// Its top-level keys take the place of the run's.
    #[schema(value_type = Object)]
    pub facts: Map<String, Value>,
    /// Drop all others.
    #[serde(default)]
    pub replace: bool,
}

#[derive(Debug, Deserialize, ToSchema)]
pub struct BindingsRequest {
    pub bindings: Vec<Binding>,
}

#[derive(Debug, Deserialize, ToSchema)]
pub struct AuthoritiesRequest {
    pub authorities: BTreeSet<String>,
}

#[derive(Debug, Default, Deserialize, ToSchema)]
pub struct RouteRequest {
    /// The default is the primary route.
    #[serde(alias = "routeId")]
    route_id: Option<String>,
    revision: Option<String>,
    /// An `agent-graph.resource-read-receipts.v1`.
    #[serde(alias = "receipts")]
    #[schema(value_type = Option<Object>)]
    resource_receipts: Option<Value>,
}

impl RouteRequest {
    pub fn resolve(&self, evaluated: &Evaluated<'_>) -> cg_domain::Result<Value> {
        self.revision.iter().try_for_each(|it| evaluated.must_be_at(it))?;
        Ok(evaluated
            .route(self.route_id.as_deref(), &Locator::new(evaluated.provider, self.resource_receipts.as_ref())?)?)
    }
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct RunSummary {
    pub session_id: SessionId,
    pub agent_id: AgentId,
    pub agent_name: String,
    pub updated_at: Time,
}

impl From<session::Session> for RunSummary {
    fn from(it: session::Session) -> Self {
        Self {
            session_id: it.id,
            agent_id: it.owner.agent,
            agent_name: it.author_name,
            updated_at: Time(it.updated_at),
        }
    }
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Run {
    pub session_id: SessionId,
    pub agent_id: AgentId,
    pub workflow_id: WorkflowId,
    pub graph: String,
    pub entry: String,
    /// With the bound values.
    #[schema(value_type = Object)]
    pub facts: Map<String, Value>,
    pub outcomes: BTreeMap<String, Outcome>,
    pub authorities: BTreeSet<String>,
    pub bindings: Vec<Binding>,
    /// The value of each node that has been reached, by state key.
    pub nodes: BTreeMap<String, Outcome>,
    pub evaluation: Evaluation,
}

impl Run {
    pub fn new(it: &Standing, evaluated: Evaluated<'_>) -> Self {
        Self {
            session_id: it.session.id,
            agent_id: it.session.owner.agent,
            workflow_id: it.workflow.id,
            graph: it.run.graph.clone(),
            entry: it.run.entry.clone(),
            facts: it.state.facts.clone(),
            outcomes: it.state.outcomes.clone(),
            authorities: it.state.authorities.clone(),
            bindings: it.run.bindings.clone(),
            nodes: evaluated.visits.into_iter().map(|(key, visit)| (key, visit.value)).collect(),
            evaluation: evaluated.evaluation,
        }
    }
}
