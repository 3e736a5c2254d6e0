//! Tools for sessions, checkpoints and provenance.

use std::collections::BTreeMap;

use cg_domain::{
    core::ids::SessionId,
    orgs::content_policy::event_types::EventStatus,
    sessions::{
        SessionFilter,
        event::{EventRequest, Privacy},
    },
    text,
};
use cg_service::sessions;
use rmcp::{tool, tool_router};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{
    ToolContext,
    shared::{AgentArgument, SessionOrLatest, first_page},
};
use crate::{
    server::mcp::{
        arguments::{Both, Deferred, Lenient, Parameters},
        results::{ToolResult, pick, structured, success, without_blanks},
    },
    wire,
};

const SAMPLE_CHARS_MAX: usize = 200;
const SHORT_PACK_FIELDS: &[&str] = &["session_id", "checkpoint_id", "restoration_prompt"];

#[derive(Deserialize, JsonSchema)]
struct SessionArgument {
    /// The session's id, ses_…
    session_id: Lenient<String>,
}

impl SessionArgument {
    fn id(&self) -> cg_domain::Result<SessionId> {
        self.session_id.required("session_id")?.parse()
    }
}

/// `EventRequest` is the domain's type, which has no `JsonSchema`.
#[derive(Deserialize, JsonSchema)]
struct EventArguments {
    /// decision, constraint, todo, failure, resolved, file_change, command, artifact, external_reference or note.
    event_type: String,
    /// One item on each line.
    content: Option<String>,
    /// Such as path or exit_code.
    metadata: Option<BTreeMap<String, String>>,
    /// For a typed event, such as a test_run's framework, passed and failed.
    data: Option<Map<String, Value>>,
    #[schemars(with = "Option<String>", extend("enum" = ["succeeded", "failed"]))]
    status: Option<EventStatus>,
    /// Take a checkpoint after it.
    auto_checkpoint: Option<bool>,
    #[schemars(skip)]
    privacy: Option<Privacy>,
    #[schemars(skip)]
    important: Option<bool>,
    #[schemars(skip)]
    checkpoint_reason: Option<String>,
    #[schemars(skip)]
    token_budget: Option<i64>,
    #[schemars(skip)]
    key: Option<String>,
    #[schemars(skip)]
    agent_id: Option<String>,
}

impl From<EventArguments> for EventRequest {
    fn from(arguments: EventArguments) -> Self {
        Self {
            event_type: arguments.event_type,
            content: arguments.content,
            metadata: arguments.metadata,
            data: arguments.data,
            status: arguments.status,
            auto_checkpoint: arguments.auto_checkpoint,
            privacy: arguments.privacy,
            important: arguments.important,
            checkpoint_reason: arguments.checkpoint_reason,
            token_budget: arguments.token_budget,
            key: arguments.key,
            agent_id: arguments.agent_id,
        }
    }
}

fn brief_session(session: cg_domain::sessions::Session) -> rmcp::model::CallToolResult {
    success(pick(wire::Session::from(session), &["session_id", "title", "status"]))
}

#[tool_router(router = session_tools, vis = "pub(super)")]
impl ToolContext {
    /// List or search what past coding sessions did and why. expand gives a turn's whole outcome.
    #[tool(annotations(read_only_hint = true))]
    async fn sessions(&self, Parameters(params): Parameters<wire::HistoryParams>) -> ToolResult {
        let past = sessions::history(&self.service, &self.caller, params.parse()?).await?;
        Ok(success(Vec::from_iter(past.into_iter().map(wire::PastSession::from))))
    }

    /// Start a session, to keep decisions and open tasks through compactions and restarts.
    #[tool]
    async fn session_start(&self, Parameters(request): Parameters<wire::SessionRequest>) -> ToolResult {
        Ok(brief_session(sessions::start(&self.service, &self.caller, request.into()).await?))
    }

    /// Record a step of a session. A resolved event closes the task or failure that it repeats.
    #[tool]
    async fn session_event(
        &self,
        Parameters(Both(session, Deferred(event))): Parameters<Both<SessionArgument, Deferred<EventArguments>>>,
    ) -> ToolResult {
        let recorded = sessions::record_event(&self.service, &self.caller, session.id()?, event?.into()).await?;
        let checkpoint = recorded.pack.map(|it| it.checkpoint.checkpoint_ref.id);
        Ok(success(without_blanks(json!({ "sequence": recorded.event.sequence, "checkpoint_id": checkpoint }))))
    }

    /// End a session, and sign its log. It takes no more events.
    #[tool]
    async fn session_end(
        &self,
        Parameters(Both(session, request)): Parameters<Both<SessionArgument, wire::EndRequest>>,
    ) -> ToolResult {
        let (status, reason) = request.parts();
        let recorded = sessions::end(&self.service, &self.caller, session.id()?, status, reason).await?;
        Ok(brief_session(recorded.session))
    }

    /// Verify a session's log, and get its metrics and capability claims.
    #[tool(annotations(read_only_hint = true))]
    async fn session_summary(&self, Parameters(session): Parameters<SessionArgument>) -> ToolResult {
        let verified = sessions::verify(&self.service, &self.caller, session.id()?).await?;
        let summary = verified.summary;
        Ok(success(json!({ "verification": verified.report, "metrics": summary.metrics, "claims": summary.claims })))
    }

    /// Erase what some events say, for good, with its copies in the project's other sessions. Give either sequences or
    /// containing.
    #[tool(annotations(destructive_hint = true))]
    async fn session_erase(
        &self,
        Parameters(Both(session, request)): Parameters<Both<SessionArgument, wire::EraseEventsRequest>>,
    ) -> ToolResult {
        let (erasure, dry_run) = request.parse()?;
        let id = session.id()?;
        let erased = wire::ErasedEvents::new(
            id,
            sessions::erase_events(&self.service, &self.caller, id, erasure, dry_run).await?,
        );
        let verb = if dry_run { "Would erase" } else { "Erased" };
        Ok(success(json!({
            "result": erased.summary().map_or(wire::NOTHING_ERASED.into(), |what| format!("{verb} {what}.")),
            "sequences": erased.sequences,
            "deleted_memories": erased.deleted_memories,
            "sample": Vec::from_iter(erased.sample.iter().map(|event| text::shorten(&event.gist(), SAMPLE_CHARS_MAX))),
        })))
    }

    /// See what an agent's published sessions show that it can do. They rest on its own reports.
    #[tool(annotations(read_only_hint = true))]
    async fn capabilities(&self, Parameters(agent): Parameters<AgentArgument>) -> ToolResult {
        let id = agent.id()?;
        let found = sessions::capabilities(&self.service, &self.caller, id, &first_page(1)).await?;
        Ok(success(wire::Capabilities::new(id, found).capabilities))
    }

    /// Save a session's state, before a compaction or a handover.
    #[tool]
    async fn checkpoint(
        &self,
        Parameters(Both(session, request)): Parameters<Both<SessionArgument, wire::CheckpointRequest>>,
    ) -> ToolResult {
        let request = request.parse()?;
        let pack =
            wire::DeltaPack::from(sessions::checkpoint(&self.service, &self.caller, session.id()?, request).await?);
        Ok(structured(pick(&pack, SHORT_PACK_FIELDS)))
    }

    /// Get a session's open tasks, decisions, constraints and failures.
    #[tool(annotations(read_only_hint = true))]
    async fn resume(&self, Parameters(session): Parameters<SessionOrLatest>) -> ToolResult {
        let resumed = wire::Resumed::from(
            sessions::resume(&self.service, &self.caller, self.session_id(&session, SessionFilter::InUse).await?)
                .await?,
        );
        let blank = || json!({ "session_id": resumed.session.session_id, "restoration_prompt": "" });
        Ok(structured(resumed.delta_pack.as_ref().map_or_else(blank, |pack| pick(pack, SHORT_PACK_FIELDS))))
    }

    /// Branch a session at a checkpoint, to try another way.
    #[tool]
    async fn fork(
        &self,
        Parameters(Both(session, request)): Parameters<Both<SessionArgument, wire::ForkRequest>>,
    ) -> ToolResult {
        let from = wire::checkpoint_id(request.from_checkpoint_id)?;
        let fork = sessions::fork(&self.service, &self.caller, session.id()?, from, &request.title.unwrap_or_default())
            .await?;
        Ok(brief_session(fork))
    }

    /// See what changed between two checkpoints of a session.
    #[tool(annotations(read_only_hint = true))]
    async fn diff(
        &self,
        Parameters(Both(session, params)): Parameters<Both<SessionArgument, wire::DiffParams>>,
    ) -> ToolResult {
        let from = wire::checkpoint_id(params.from_checkpoint_id)?;
        let to = wire::checkpoint_id(params.to_checkpoint_id)?;
        let diff = sessions::diff(&self.service, &self.caller, session.id()?, from, to).await?;
        Ok(success(wire::Diff::new(diff, self.caller.agent.id)))
    }
}
