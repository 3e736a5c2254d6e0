//! Arguments and replies that the tools of several features share.

use cg_domain::{
    Result,
    access::scope::{Scope, ScopeFilter},
    core::{
        ids::{AgentId, ClaimId, SessionId},
        paging::PageRequest,
    },
    identity::caller::Caller,
    memories::ValidationStatus,
    sessions::SessionFilter,
    text::{self, prompt_safe_json},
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
        results::{failure, success, without_blanks},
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
    /// The default is the project's latest.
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
    pub(super) async fn session_id(&self, argument: &SessionOrLatest, among: SessionFilter) -> Result<SessionId> {
        if let Some(id) = &argument.session_id {
            return id.required("session_id")?.parse();
        }
        let page = sessions::list(
            &self.service,
            &self.caller,
            &Scope::parse_filter(&self.scope)?,
            Some(among),
            &first_page(1),
        )
        .await?;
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

/// A statement that an earlier hit has shown is left out. With `has_content`, a hit has its memory in place of its
/// passage.
pub fn brief_hits(hits: &[wire::Hit], has_content: bool, caller: &Caller) -> Value {
    let mut shown = Vec::<(&wire::Hit, &str)>::new();
    let mut briefs = Vec::new();
    for hit in hits {
        let claim = &hit.claim;
        let is_marked = !hit.superseded_by.is_empty()
            || !hit.conflicts_with.is_empty()
            || claim.validation_status != ValidationStatus::Unreviewed;
        let text = if has_content { &hit.memory_content } else { &hit.passage };
        if !is_marked
            && shown.iter().any(|(it, text)| it.claim.memory_id == claim.memory_id && text.contains(&claim.statement))
        {
            continue;
        }
        shown.push((hit, text));
        let passage = hit.passage.replacen(&claim.statement, "[statement]", 1);
        let mut brief = brief_claim(hit);
        let more = json!({
            "memory_id": claim.memory_id,
            "passage": (!has_content && passage != "[statement]").then_some(passage),
            "memory_content": has_content.then_some(text),
            "shortened": (has_content && hit.shortened).then_some(true),
            // The passage has it.
            "context": null,
            "source_uri": hit.source_uri,
            "source_label": hit.source_label,
            "source_org_id": Some(&claim.source_org_id).filter(|it| it.as_str() != caller.org.id.as_str()),
            "score": (100.0 * hit.score).round() / 100.0,
        });
        brief.as_object_mut().zip(more.as_object()).into_iter().for_each(|(brief, more)| brief.extend(more.clone()));
        briefs.push(without_blanks(brief));
    }
    briefs.into()
}

fn brief_claim(hit: &wire::Hit) -> Value {
    let claim = &hit.claim;
    without_blanks(json!({
        "claim_id": claim.claim_id,
        "statement": claim.statement,
        "context": claim.context,
        "source_agent_name": hit.source_agent_name,
        "occurred_at": text::first_chars(json!(claim.occurred_at).as_str().unwrap_or_default(), "2000-01-01".len()),
        "superseded_by": hit.superseded_by,
        "conflicts_with": hit.conflicts_with,
        "validation_status": Some(claim.validation_status).filter(|it| *it != ValidationStatus::Unreviewed),
    }))
}

pub fn brief_history(history: &[cg_domain::recall::hits::Hit]) -> Value {
    wire::Hit::all(history, Default::default()).iter().map(brief_claim).collect()
}
