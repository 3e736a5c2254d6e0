//! x402 over MCP: a quote is an error's structured content, and the payment and its receipt travel in `_meta`.

use cg_actors::operations::Paid;
use cg_domain::{Result, text::harmless_json};
use rmcp::model::{CallToolResult, ContentBlock, MetaObject};
use serde_json::{Value, json};

use super::{
    failure,
    tools::{Call, hit, text},
};
use crate::wire::{self, from_value};

const RECEIPT_KEY: &str = "x402/payment-response";

impl Call<'_> {
    pub(super) async fn run_paid(&self, name: &str, arguments: Value) -> Result<CallToolResult> {
        let Self { service, caller, .. } = self;
        let tender = wire::payment_attempt(self.payment.clone());
        let (opening, outcome) = if name == "buy" {
            let outcome = service.buy(caller, text(&arguments, "memory_id")?.parse()?, &tender, self.turn).await?;
            let shown = |it: &cg_domain::memory::Seen| json!({ "memory_id": it.id, "source_org_id": it.standing.owner.org, "content": it.content });
            (wire::COSTS, outcome.map(|Paid { value, receipt }| (shown(&value), receipt)))
        } else {
            let request: wire::RecallRequest = from_value(arguments)?;
            let detail = request.detail;
            let query = request.parse(caller)?;
            let outcome = service.recall_or_buy(caller, &query, &tender, self.turn).await?;
            (
                wire::ONLY_PRICED,
                outcome
                    .map(|Paid { value, receipt }| (wire::Hit::all(&value, detail).iter().map(hit).collect(), receipt)),
            )
        };
        Ok(match outcome {
            Ok((reply, receipt)) => {
                let mut result = CallToolResult::success(vec![ContentBlock::text(harmless_json(&reply))]);
                result.meta =
                    receipt.map(|it| MetaObject([(RECEIPT_KEY.into(), wire::settlement(&it))].into_iter().collect()));
                result
            }
            Err(due) => match wire::PaymentDue::new(due, opening, self.base_url, &service.settings.payment_currency) {
                wire::PaymentDue { x402: Some(quote), .. } => {
                    let mut result = CallToolResult::error(vec![ContentBlock::text(harmless_json(&quote))]);
                    result.structured_content = Some(quote);
                    result
                }
                due => failure(due.detail),
            },
        })
    }
}
