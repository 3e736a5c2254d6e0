//! Workflows and their runs. Evaluations and routes are in Agent Graph's own form.

use std::collections::{BTreeMap, BTreeSet};

use cg_domain::{
    access::policy::{PolicyChange, Visibility},
    core::{
        ids::{AgentId, OrgId, SessionId, WorkflowId},
        limits::BODY_BYTES_MAX,
        user::UserId,
    },
    sessions,
    workflows::{
        Outcome,
        binding::Binding,
        evaluate::{Evaluated, Evaluation},
        provider::Provider,
        route::Locator,
        stored,
    },
};
use cg_service::workflows::{NewRun, NewWorkflow, RunCommand, RunStatus};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::ToSchema;

use super::{Authentication::AgentOrAdminKey, Endpoint, OneOf, PageParams, Raw, Time};

pub const PUSH_WORKFLOW: Endpoint<(), (), PushRequest, Workflow> =
    Endpoint::post("/v1/workflows").body_limit(PUSH_BYTES_MAX);
pub const LIST_WORKFLOWS: Endpoint<(), PageParams, (), Vec<Workflow>> = Endpoint::get("/v1/workflows");
pub const GET_WORKFLOW: Endpoint<WorkflowId, (), (), WorkflowDetail> = Endpoint::get("/v1/workflows/{id}");
pub const DELETE_WORKFLOW: Endpoint<WorkflowId, (), (), ()> = Endpoint::delete("/v1/workflows/{id}");
pub const GET_WORKFLOW_FILE: Endpoint<(WorkflowId, String), (), (), Raw> =
    Endpoint::get("/v1/workflows/{id}/files/{path:.*}");
pub const EVALUATE_WORKFLOW: Endpoint<WorkflowId, (), EvaluateRequest, Evaluation> =
    Endpoint::post("/v1/workflows/{id}/evaluate");
pub const LIST_RUNS: Endpoint<WorkflowId, PageParams, (), Vec<RunSummary>> = Endpoint::get("/v1/workflows/{id}/runs");
pub const GET_RUN: Endpoint<SessionId, (), (), Run> =
    Endpoint::get("/v1/sessions/{id}/workflow").auth(AgentOrAdminKey).for_users();
pub const START_RUN: Endpoint<SessionId, (), StartRequest, Run> =
    Endpoint::post("/v1/sessions/{id}/workflow").auth(AgentOrAdminKey).for_users();
pub const RESOLVE_RUN_ROUTE: Endpoint<SessionId, (), RouteRequest, Value> =
    Endpoint::post("/v1/sessions/{id}/workflow/route").auth(AgentOrAdminKey).for_users();
pub const RECORD_RUN_OUTCOME: Endpoint<SessionId, (), RecordRequest, Run> =
    Endpoint::post("/v1/sessions/{id}/workflow/outcomes").auth(AgentOrAdminKey).for_users();
pub const SET_RUN_FACTS: Endpoint<SessionId, (), FactsRequest, Run> =
    Endpoint::patch("/v1/sessions/{id}/workflow/facts").auth(AgentOrAdminKey).for_users();
pub const SET_RUN_BINDINGS: Endpoint<SessionId, (), BindingsRequest, Run> =
    Endpoint::put("/v1/sessions/{id}/workflow/bindings").auth(AgentOrAdminKey).for_users();
pub const SET_RUN_AUTHORITIES: Endpoint<SessionId, (), AuthoritiesRequest, Run> =
    Endpoint::put("/v1/sessions/{id}/workflow/authorities").auth(AgentOrAdminKey).for_users();

/// Escaping as JSON may double a text's length.
const PUSH_BYTES_MAX: usize = 2 * stored::BYTES_MAX + BODY_BYTES_MAX;

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PushRequest {
    /// Each path with its text, and the manifest as `provider.yaml`. Up to 500 files and 5 MiB.
    pub files: BTreeMap<String, String>,
    /// The default is `private`.
    pub visibility: Option<Visibility>,
    pub access_list: Option<Vec<String>>,
    /// Agents or people of the caller's org, by id, name or email. With none, the admin key approves.
    #[serde(default)]
    pub approvers: Vec<String>,
    /// What its runs start with.
    #[serde(default)]
    pub bindings: Vec<Binding>,
}

impl From<PushRequest> for NewWorkflow {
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

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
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

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct StartRequest {
    /// The session's user.
    #[schema(value_type = Option<String>)]
    pub user_id: Option<UserId>,
    pub workflow_id: String,
    /// The default is the manifest's first.
    pub graph: Option<String>,
    pub entry: Option<String>,
    #[schema(value_type = Option<Object>)]
    pub facts: Option<Map<String, Value>>,
    /// Beside the workflow's own, or in their place at the same path.
    pub bindings: Option<Vec<Binding>>,
    /// Go ahead although the session has a run.
    pub replace: Option<bool>,
}

impl StartRequest {
    pub fn parse(self) -> cg_domain::Result<NewRun> {
        let Self { workflow_id, graph, entry, facts, bindings, replace, .. } = self;
        let facts = facts.unwrap_or_default();
        let bindings = bindings.unwrap_or_default();
        Ok(NewRun { workflow_id: workflow_id.parse()?, graph, entry, facts, bindings, replace: replace == Some(true) })
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema, JsonSchema)]
pub struct RecordRequest {
    /// A route's `afterAction.recordNode`.
    #[serde(alias = "node")]
    #[schemars(description = "The route's afterAction.recordNode.")]
    pub key: String,
    #[schemars(with = "OneOf<Outcome>", description = "How it went.")]
    pub outcome: Outcome,
    /// Of the evaluation that it is based on.
    #[schemars(description = "The route's revision.")]
    pub revision: String,
    #[schema(value_type = Option<Object>)]
    #[schemars(description = "What to keep with it.")]
    pub detail: Option<Map<String, Value>>,
}

impl From<RecordRequest> for RunCommand {
    fn from(RecordRequest { key, outcome, revision, detail }: RecordRequest) -> Self {
        Self::Record { key, outcome, revision, detail }
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct FactsRequest {
    /// Its top-level keys take the place of the run's.
    #[schema(value_type = Object)]
    pub facts: Map<String, Value>,
    /// Drop all others.
    #[serde(default)]
    pub replace: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct BindingsRequest {
    pub bindings: Vec<Binding>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct AuthoritiesRequest {
    pub authorities: BTreeSet<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema, JsonSchema)]
pub struct RouteRequest {
    /// The default is the primary route.
    #[serde(alias = "routeId")]
    #[schemars(description = "Another open step than the first.")]
    pub route_id: Option<String>,
    #[schemars(skip)]
    pub revision: Option<String>,
    /// An `agent-graph.resource-read-receipts.v1`.
    #[serde(alias = "receipts")]
    #[schema(value_type = Option<Object>)]
    #[schemars(skip)]
    pub resource_receipts: Option<Value>,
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

impl From<sessions::Session> for RunSummary {
    fn from(it: sessions::Session) -> Self {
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
    pub fn new(it: &RunStatus, evaluated: Evaluated<'_>) -> Self {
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
