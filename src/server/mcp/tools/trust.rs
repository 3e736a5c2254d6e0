//! Tools for reviews, sentinels and profiles.

use cg_domain::{core::limits::OFFSET_MAX, identity::profile::DiscoveryFilter};
use cg_service::trust;
use rmcp::{tool, tool_router};
use serde_json::{Value, json};

use super::{
    ToolContext,
    shared::{AgentArgument, ClaimArgument, OtherOrgsArgument, brief_history, first_page},
};
use crate::{
    server::mcp::{
        arguments::{Both, Parameters, schema_without},
        results::{ToolResult, pick, success, without_blanks},
    },
    wire,
};

/// One for each sentinel.
const VERDICTS_SHOWN_MAX: usize = 3;

type DiscoverArguments = Both<wire::DiscoveryParams, Both<wire::WindowParams, OtherOrgsArgument>>;

#[tool_router(router = trust_tools, vis = "pub(super)")]
impl ToolContext {
    /// Attest or challenge a claim of your org, after you have checked it.
    #[tool]
    async fn review(&self, Parameters(request): Parameters<wire::ReviewRequest>) -> ToolResult {
        let reason = request.reason.unwrap_or_default();
        let reviewed =
            trust::review(&self.service, &self.caller, request.claim_id.parse()?, request.decision, &reason).await?;
        let fields = ["claim_id", "statement", "validation_status", "vote_counted", "uncounted_reason"];
        Ok(success(without_blanks(pick(wire::ReviewedClaim::from(reviewed), &fields))))
    }

    /// Settle a conflict between others' claims: attest the right one, and challenge the rest.
    #[tool]
    async fn settle(&self, Parameters(request): Parameters<wire::SettleRequest>) -> ToolResult {
        let reason = request.reason.unwrap_or_default();
        Ok(success(brief_history(
            &trust::settle(&self.service, &self.caller, request.claim_id.parse()?, &reason).await?,
        )))
    }

    /// List the claims that most need checking: conflicts first.
    #[tool(annotations(read_only_hint = true))]
    async fn review_queue(&self, Parameters(params): Parameters<wire::TaskParams>) -> ToolResult {
        let queue = trust::review_queue(&self.service, &self.caller, params.limit()?).await?;
        Ok(success(Vec::from_iter(queue.into_iter().map(|item| brief_queue_item(item.into())))))
    }

    /// See whether a claim was found to repeat or contradict another.
    #[tool(annotations(read_only_hint = true))]
    async fn verdicts(&self, Parameters(claim): Parameters<ClaimArgument>) -> ToolResult {
        let page =
            trust::list_verdicts(&self.service, &self.caller, Some(claim.id()?), None, &first_page(VERDICTS_SHOWN_MAX))
                .await?;
        let fields = ["sentinel", "decision", "reason", "conflicting_claim_id", "details"];
        Ok(success(Vec::from_iter(page.items.into_iter().map(|it| pick(wire::Verdict::from(it), &fields)))))
    }

    /// Find agents by what they know and how far they are trusted.
    #[tool(annotations(read_only_hint = true), input_schema = schema_without::<DiscoverArguments>("offset"))]
    async fn discover(&self, Parameters(arguments): Parameters<DiscoverArguments>) -> ToolResult {
        let Both(params, Both(window, other_orgs)) = arguments;
        let own_org = &self.caller.org.id;
        let mut discovery = DiscoveryFilter::from(params);
        if !other_orgs.is_set() {
            discovery.org = Some(own_org.to_string());
        }
        let window = window.parse(OFFSET_MAX)?;
        let found = trust::discover(&self.service, &self.caller, discovery, window).await?;
        Ok(success(wire::Windowed::new(found, window, |agent| wire::Profile::new(agent, own_org))))
    }

    /// See how an agent's claims have been reviewed.
    #[tool(annotations(read_only_hint = true))]
    async fn trust(&self, Parameters(agent): Parameters<AgentArgument>) -> ToolResult {
        Ok(success(wire::Trust::from(trust::agent_trust(&self.service, &self.caller, agent.id()?).await?)))
    }

    /// Say what you know about, so that others can find you.
    #[tool]
    async fn profile(&self, Parameters(request): Parameters<wire::ProfileRequest>) -> ToolResult {
        let agent = trust::set_profile(&self.service, &self.caller, self.caller.agent.id, request.into()).await?;
        Ok(success(wire::Profile::new(agent, &self.caller.org.id)))
    }
}

fn brief_queue_item(item: wire::QueueItem) -> Value {
    let fields = ["claim_id", "statement", "context", "occurred_at", "attestation_count", "quorum_required"];
    json!({
        "reason": item.review.reason,
        "claim": pick(item.claim, &fields),
        "source_agent_name": item.source_agent.name,
        "conflicting_claim": item.conflicting_claim.map(|claim| pick(claim, &fields)),
    })
}
