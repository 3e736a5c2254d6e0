//! Tools that step through a workflow run.

use cg_domain::{sessions::SessionFilter, text, workflows::evaluate::Evaluated};
use cg_service::workflows::{self, RunStatus};
use rmcp::{tool, tool_router};
use serde_json::{Map, Value, json};

use super::{ToolContext, shared::SessionOrLatest};
use crate::{
    server::mcp::{
        arguments::{Both, Deferred, Parameters},
        results::{ToolResult, success},
    },
    wire,
};

const FILE_CHARS_MAX: usize = 20_000;

#[tool_router(router = workflow_tools, vis = "pub(super)")]
impl ToolContext {
    /// Get the next permitted step of a session's workflow run, with what to read and run for it.
    #[tool(annotations(read_only_hint = true))]
    async fn workflow_next(
        &self,
        Parameters(Both(session, Deferred(request))): Parameters<Both<SessionOrLatest, Deferred<wire::RouteRequest>>>,
    ) -> ToolResult {
        let run = workflows::get_run(
            &self.service,
            &(&self.caller).into(),
            self.session_id(&session, SessionFilter::WithWorkflow).await?,
        )
        .await?;
        self.next_step(run, request?).await
    }

    /// Record how a step of a workflow run went, and get the next.
    #[tool]
    async fn workflow_record(
        &self,
        Parameters(Both(Deferred(request), session)): Parameters<Both<Deferred<wire::RecordRequest>, SessionOrLatest>>,
    ) -> ToolResult {
        let id = self.session_id(&session, SessionFilter::WithWorkflow).await?;
        let run = workflows::apply_command(&self.service, &(&self.caller).into(), id, request?.into()).await?;
        self.next_step(run, wire::RouteRequest::default()).await
    }

    /// A model cannot open the server's files, so a step comes with the text of those that it has yet to read.
    async fn next_step(&self, run: RunStatus, request: wire::RouteRequest) -> ToolResult {
        let describe = move |run: &RunStatus, evaluated: Evaluated<'_>| {
            let route = (!evaluated.steps.is_empty()).then(|| request.resolve(&evaluated)).transpose()?;
            let required = route.iter().filter_map(|route| route.pointer("/resources/required")?.as_array()).flatten();
            let unread = required.filter(|resource| resource.get("readState").is_some_and(|state| state != "current"));
            let with_text = |resource: &Value| {
                let path = resource.get("filePath")?.as_str()?;
                let content = String::from_utf8_lossy(&run.provider.files.get(path)?.bytes);
                Some((path.to_owned(), text::shorten(&content, FILE_CHARS_MAX).into()))
            };
            let files: Map<_, _> = unread.filter_map(with_text).collect();
            Ok(json!({
                "session_id": run.session.id,
                "workflow_id": run.workflow.id,
                "evaluation": evaluated.evaluation,
                "route": route,
                "files": files,
            }))
        };
        Ok(success(workflows::read_run(&self.service, run, describe).await?))
    }
}
