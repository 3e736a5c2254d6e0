//! Tools that find and buy other orgs' priced memories.

use cg_domain::identity::caller::ReadOptions;
use cg_service::payments;
use rmcp::{tool, tool_router};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{ToolContext, shared::first_page};
use crate::{
    server::mcp::{
        arguments::{Lenient, Parameters},
        results::{ToolResult, success},
    },
    wire,
};

const PURCHASES_SHOWN_MAX: usize = 50;

#[derive(Deserialize, JsonSchema)]
struct BuyArguments {
    /// The offer's id, mem_…
    memory_id: Lenient<String>,
}

#[tool_router(router = payment_tools, vis = "pub(super)")]
impl ToolContext {
    /// Search the memories that other orgs sell.
    #[tool(annotations(read_only_hint = true))]
    async fn offers(&self, Parameters(params): Parameters<wire::OfferParams>) -> ToolResult {
        let query = params.query.as_deref().unwrap_or_default();
        let offers =
            payments::list_offers(&self.service, &self.caller, query, &ReadOptions::of_every_org(), params.limit()?)
                .await?;
        Ok(success(wire::Offer::all(&offers, &self.service.settings.payment_currency)))
    }

    /// Buy an offered memory for your org. It answers with an x402 quote, which your client must pay.
    #[tool]
    async fn buy(&self, Parameters(arguments): Parameters<BuyArguments>) -> ToolResult {
        let id = arguments.memory_id.required("memory_id")?.parse()?;
        let payment = wire::payment_attempt(self.payment.clone());
        let outcome = payments::buy(&self.service, &self.caller, id, &payment, &self.permit).await?;
        Ok(self.paid_result(wire::PRICE_LEAD_IN, outcome, |memory| {
            json!({ "memory_id": memory.id, "source_org_id": memory.access_attrs.owner.org, "content": memory.content })
        }))
    }

    /// List the latest purchases and sales, with their receipts.
    #[tool(annotations(read_only_hint = true))]
    async fn purchases(&self, Parameters(params): Parameters<wire::LedgerParams>) -> ToolResult {
        let page =
            payments::list_ledger(&self.service, &self.caller, params.side, &first_page(PURCHASES_SHOWN_MAX)).await?;
        Ok(success(Vec::from_iter(page.items.into_iter().map(wire::LedgerEntry::from))))
    }
}
