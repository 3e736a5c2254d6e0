//! Tools that search memory.

use cg_domain::memories::tiers::Detail;
use cg_service::{payments, recall};
use rmcp::{tool, tool_router};

use super::{ToolContext, shared::brief_hits};
use crate::{
    server::mcp::{
        arguments::Parameters,
        results::{ToolResult, pick, structured, success},
    },
    wire,
};

pub const HITS_DEFAULT: usize = 5;

#[tool_router(router = recall_tools, vis = "pub(super)")]
impl ToolContext {
    /// Search memory by words and meaning. A hit that scores 0.55 or more probably answers.
    #[tool(annotations(read_only_hint = true))]
    async fn recall(&self, Parameters(request): Parameters<wire::RecallRequest>) -> ToolResult {
        let detail = request.detail;
        let query = request.parse(&self.caller)?;
        let payment = wire::payment_attempt(self.payment.clone());
        let outcome = payments::recall_or_buy(&self.service, &self.caller, &query, &payment, &self.permit).await?;
        Ok(self.paid_result(wire::RECALL_PRICE_LEAD_IN, outcome, |hits| {
            brief_hits(&wire::Hit::all(&hits, detail), detail != Detail::Abstract, &self.caller)
        }))
    }

    /// Gather what is known about a task, within a token budget.
    #[tool(annotations(read_only_hint = true))]
    async fn compile_context(&self, Parameters(request): Parameters<wire::CompileRequest>) -> ToolResult {
        let pack = recall::compile_pack(&self.service, &self.caller, &request.parse(&self.caller)?).await?;
        let pack = wire::Pack::new(pack, self.caller.agent.id, self.service.settings.claim_staleness_threshold_days);
        let explained: &[_] = if pack.explanation.is_some() { &["explanation"] } else { &[] };
        Ok(structured(pick(&pack, &[&["pack_id", "text", "tokens_used"], explained].concat())))
    }

    /// Find the claims that connect two named entities.
    #[tool(annotations(read_only_hint = true))]
    async fn relate(&self, Parameters(request): Parameters<wire::RelateRequest>) -> ToolResult {
        let options = request.read_options(&self.caller)?;
        let paths = recall::relate(
            &self.service,
            &self.caller,
            [&request.entity_a, &request.entity_b],
            request.max_depth,
            &options,
        )
        .await?;
        Ok(success(Vec::from_iter(paths.into_iter().map(wire::EntityPath::from))))
    }
}
