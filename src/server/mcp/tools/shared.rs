//! Arguments and replies that the tools of several features share.

use cg_domain::{
    Result,
    access::scope::{Scope, ScopeFilter},
    core::{
        ids::{AgentId, ClaimId, SessionId},
        paging::PageRequest,
    },
    text::prompt_safe_json,
};
use cg_service::{
    payments::{Paid, Priced},
    sessions,
};
use rmcp::model::{CallToolResult, ContentBlock, MetaObject};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::ToolContext;
use crate::{
    server::mcp::{
        arguments::Lenient,
        results::{failure, pick, success},
    },
    wire::{self, OTHER_ORGS_DESCRIPTION, PaymentDue, SCOPE_DESCRIPTION},
};

/// The key of an x402 receipt in a result's `_meta`.
const RECEIPT_META_KEY: &str = "x402/payment-response";

#[derive(Deserialize, JsonSchema)]
pub struct ClaimArgument {
    /// The claim's id, clm_…
    claim_id: Lenient<String>,
}

impl ClaimArgument {
    pub fn id(&self) -> Result<ClaimId> {
        self.claim_id.required("claim_id")?.parse()
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct AgentArgument {
    /// The agent's id, agt_…
    agent_id: Lenient<String>,
}

impl AgentArgument {
    pub fn id(&self) -> Result<AgentId> {
        self.agent_id.required("agent_id")?.parse()
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct SessionOrLatest {
    /// The default is the latest session of the current project.
    session_id: Option<Lenient<String>>,
}

#[derive(Deserialize, JsonSchema)]
pub struct ScopeArgument {
    #[serde(default)]
    #[schemars(description = SCOPE_DESCRIPTION)]
    scope: Lenient<String>,
}

impl ScopeArgument {
    pub fn filter(&self) -> Result<ScopeFilter> {
        Ok(ScopeFilter { under: Scope::parse_filter(self.scope.required("scope")?)?, include_unscoped: true })
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct OtherOrgsArgument {
    #[serde(default)]
    #[schemars(description = OTHER_ORGS_DESCRIPTION)]
    include_other_orgs: Lenient<bool>,
}

impl OtherOrgsArgument {
    pub fn is_set(&self) -> bool {
        self.include_other_orgs.0 == Some(true)
    }
}

pub fn first_page(limit: usize) -> PageRequest {
    PageRequest { limit, after: None }
}

impl ToolContext {
    pub(super) async fn session_id(&self, argument: &SessionOrLatest) -> Result<SessionId> {
        if let Some(id) = &argument.session_id {
            return id.required("session_id")?.parse();
        }
        let page =
            sessions::list(&self.service, &self.caller, &Scope::parse_filter(&self.scope)?, &first_page(1)).await?;
        page.items.first().map(|session| session.id).ok_or_else(SessionId::not_found)
    }

    /// x402 over MCP: a receipt travels in `_meta`, and a quote is an error's structured content.
    pub(super) fn paid_result<T>(
        &self,
        lead_in: &str,
        outcome: Priced<T>,
        to_reply: impl FnOnce(T) -> Value,
    ) -> CallToolResult {
        match outcome {
            Ok(Paid { value, receipt }) => {
                let mut result = success(to_reply(value));
                let receipt = receipt.map(|it| (RECEIPT_META_KEY.into(), wire::settlement(&it)));
                result.meta = receipt.map(|entry| MetaObject([entry].into_iter().collect()));
                result
            }
            Err(due) => match PaymentDue::new(due, lead_in, &self.base_url, &self.service.settings.payment_currency) {
                PaymentDue { x402: Some(quote), .. } => {
                    let mut result = CallToolResult::error(vec![ContentBlock::text(prompt_safe_json(&quote))]);
                    result.structured_content = Some(quote);
                    result
                }
                due => failure(due.detail),
            },
        }
    }
}

pub fn brief_entities(entities: &[wire::Entity]) -> Value {
    entities.iter().map(|it| json!({ "entity_id": it.entity_id, "name": it.name, "type": it.entity_type })).collect()
}

pub fn brief_hit(hit: &wire::Hit) -> Value {
    let claim = &hit.claim;
    json!({
        "claim_id": claim.claim_id,
        "memory_id": claim.memory_id,
        "statement": claim.statement,
        "context": claim.context,
        "passage": hit.passage,
        "memory_content": hit.memory_content,
        "shortened": hit.shortened,
        "stage": claim.stage,
        "source_uri": hit.source_uri,
        "source_agent_name": hit.source_agent_name,
        "source_org_id": claim.source_org_id,
        "origin": claim.origin,
        "occurred_at": claim.occurred_at,
        "confidence": claim.confidence,
        "score": hit.score,
        "superseded_by": hit.superseded_by,
        "conflicts_with": hit.conflicts_with,
        "validation_status": claim.validation_status,
        "source_reputation_score": hit.source_reputation_score,
        "entities": brief_entities(&hit.entities),
    })
}

pub fn brief_history(history: &[cg_domain::recall::hits::Hit]) -> Value {
    let fields =
        ["claim_id", "statement", "context", "source_agent_name", "occurred_at", "superseded_by", "conflicts_with"];
    wire::Hit::all(history, Default::default()).iter().map(|hit| pick(brief_hit(hit), &fields)).collect()
}
