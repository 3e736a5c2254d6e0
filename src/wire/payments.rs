//! Offers, quotes, receipts and the ledger.

use std::sync::Arc;

use cg_domain::{
    Result,
    core::{
        evm::Address,
        ids::{AgentId, MemoryId, OrgId, PurchaseId},
        limits,
    },
    memories::VisibleMemory,
    payments::{
        Side,
        x402::{self, Payment},
    },
};
use cg_service::{
    payments::{self, Paid, PaymentAttempt, PaymentState},
    recall::OFFERS_MAX,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::{IntoParams, ToSchema};

use super::{Authentication::AdminKey, Claim, Endpoint, Memory, OneOf, PageParams, ReadParams, Time, id_or_empty};

pub const LIST_OFFERS: Endpoint<(), (OfferParams, ReadParams), (), Vec<Offer>> = Endpoint::get("/v1/offers");
/// Answers 402 with a `PaymentDue` until it is paid.
pub const BUY_MEMORY: Endpoint<MemoryId, (), (), Bought> = Endpoint::post("/v1/memories/{id}/purchase");
pub const LIST_PURCHASES: Endpoint<(), (LedgerParams, PageParams), (), Vec<LedgerEntry>> =
    Endpoint::get("/v1/purchases");
pub const GET_PURCHASE: Endpoint<PurchaseId, (), (), LedgerEntry> = Endpoint::get("/v1/purchases/{id}");
pub const GET_PAYMENT_TERMS: Endpoint<(), (), (), PaymentTerms> = Endpoint::get("/v1/org/payments");
pub const SET_PAYOUT: Endpoint<(), (), PayoutRequest, PaymentTerms> = Endpoint::patch("/v1/org/payments");
pub const ADMIN_SET_PAYOUT: Endpoint<OrgId, (), PayoutRequest, PaymentTerms> =
    Endpoint::patch("/v1/admin/orgs/{org}/payments").auth(AdminKey);

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams, JsonSchema)]
#[into_params(parameter_in = Query)]
pub struct OfferParams {
    /// With none, the newest are listed.
    #[schemars(description = "Some words. With none, the newest.")]
    pub query: Option<String>,
    /// The default is 10.
    #[param(minimum = 1, maximum = 25)]
    #[schemars(description = "1 to 25; the default is 10.")]
    pub limit: Option<i64>,
}

impl OfferParams {
    pub fn limit(&self) -> Result<usize> {
        limits::count("limit", self.limit, 10, OFFERS_MAX)
    }
}

/// All that a stranger is told of a priced memory.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Offer {
    pub memory_id: MemoryId,
    /// The seller's own words. It may be empty.
    pub description: String,
    pub price: f64,
    pub currency: String,
    pub seller_org_id: OrgId,
    pub seller_agent_id: AgentId,
    pub seller_name: String,
    pub seller_reputation: f64,
    /// The address of the instance that sells it. Empty for this one.
    pub origin: String,
    pub license: String,
    pub occurred_at: Time,
    pub created_at: Time,
}

impl Offer {
    pub fn new(memory: &VisibleMemory, currency: &str) -> Self {
        let owner = &memory.access_attrs.owner;
        Self {
            memory_id: memory.id,
            description: memory.description.clone(),
            price: memory.access_attrs.policy.price.units(),
            currency: currency.into(),
            seller_org_id: owner.org.clone(),
            seller_agent_id: owner.agent,
            seller_name: memory.author_name.clone(),
            seller_reputation: memory.author_reputation,
            origin: owner.org.origin().into(),
            license: memory.source_metadata.license.clone(),
            occurred_at: Time(memory.occurred_at),
            created_at: Time(memory.created_at),
        }
    }

    pub fn all(memories: &[Arc<VisibleMemory>], currency: &str) -> Vec<Self> {
        memories.iter().map(|memory| Self::new(memory, currency)).collect()
    }
}

/// The body of a 402.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct PaymentDue {
    pub detail: String,
    /// `payment_required`.
    pub code: String,
    pub field: String,
    pub offer: Offer,
    /// What the `PAYMENT-REQUIRED` header holds. Null when the memory cannot be bought now.
    #[schema(value_type = Option<Object>)]
    pub x402: Option<Value>,
}

impl PaymentDue {
    /// `lead_in` starts the sentence that goes on with the price.
    pub fn new(due: payments::PaymentRequired, lead_in: &str, base_url: &str, currency: &str) -> Self {
        let offer = Offer::new(&due.offer, currency);
        let reason = if due.reason.is_empty() { String::new() } else { format!("; {}", due.reason) };
        let detail = format!("{lead_in} {} {currency}{reason}", offer.price);
        let url = format!("{base_url}/v1/memories/{}/purchase", offer.memory_id);
        let resource = json!({ "url": url, "description": offer.description, "mimeType": "application/json" });
        let quote = |accepted| json!({ "x402Version": x402::VERSION, "error": detail, "resource": resource, "accepts": [accepted] });
        Self {
            x402: due.requirements.map(quote),
            code: cg_domain::Code::PaymentRequired.name().into(),
            field: String::new(),
            detail,
            offer,
        }
    }
}

pub const RECALL_PRICE_LEAD_IN: &str = "only priced memories match; the best costs";
pub const PRICE_LEAD_IN: &str = "this memory costs";

/// A payload that cannot be read is an attempt too, whose error the 402 reports.
pub fn payment_attempt(payload: Option<Value>) -> PaymentAttempt {
    payload.map(|payload| Payment::read(payload).map_err(|problem| format!("the payment {problem}")))
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Receipt {
    pub purchase_id: PurchaseId,
    pub memory_id: MemoryId,
    pub price: f64,
    /// In the asset's smallest unit.
    pub amount: String,
    pub network: String,
    pub asset: Address,
    pub payer: Address,
    pub pay_to: Address,
    pub transaction: String,
    pub settled_at: Time,
}

impl From<cg_domain::payments::Receipt> for Receipt {
    fn from(it: cg_domain::payments::Receipt) -> Self {
        let cg_domain::payments::Receipt {
            purchase_id,
            memory_id,
            amount,
            network,
            asset,
            payer,
            pay_to,
            transaction,
            ..
        } = it;
        Self {
            purchase_id,
            memory_id,
            price: it.price.units(),
            amount,
            network,
            asset,
            payer,
            pay_to,
            transaction,
            settled_at: Time(it.at),
        }
    }
}

/// A receipt in the form of x402's settlement response.
pub fn settlement(it: &cg_domain::payments::Receipt) -> Value {
    json!({ "success": true, "transaction": it.transaction, "network": it.network, "payer": it.payer, "amount": it.amount })
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Bought {
    pub memory: Memory,
    pub claims: Vec<Claim>,
    /// Null for a memory that the org did not have to buy.
    pub receipt: Option<Receipt>,
}

impl From<Paid<Arc<VisibleMemory>>> for Bought {
    fn from(Paid { value, receipt }: Paid<Arc<VisibleMemory>>) -> Self {
        let claims = cg_domain::memories::claim::VisibleClaim::all(&value).map(|claim| (&claim).into()).collect();
        Self { memory: value.as_ref().into(), claims, receipt: receipt.map(Into::into) }
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams, JsonSchema)]
#[into_params(parameter_in = Query)]
pub struct LedgerParams {
    #[param(inline)]
    #[schemars(with = "Option<OneOf<Side>>", description = "The default is both.")]
    pub side: Option<Side>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct LedgerEntry {
    pub side: Side,
    /// Who bought it, or whose memory was sold.
    pub agent_id: AgentId,
    pub counterparty_org_id: OrgId,
    #[serde(flatten)]
    pub receipt: Receipt,
}

impl From<cg_domain::payments::LedgerEntry> for LedgerEntry {
    fn from(it: cg_domain::payments::LedgerEntry) -> Self {
        Self { side: it.side, agent_id: it.agent, counterparty_org_id: it.counterparty, receipt: it.receipt.into() }
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct PayoutRequest {
    /// Empty to stop selling.
    pub payout_address: String,
}

impl PayoutRequest {
    pub fn parse(&self) -> Result<Option<Address>> {
        (!self.payout_address.is_empty()).then(|| Address::parse("payout_address", &self.payout_address)).transpose()
    }
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct PaymentTerms {
    pub state: PaymentState,
    pub currency: String,
    /// This and `asset` are empty, and `decimals` is 0, until the chain has answered.
    pub network: String,
    pub asset: String,
    pub decimals: u8,
    /// Where the org is paid. While it is empty, its memories cannot be bought.
    pub payout_address: String,
}

impl PaymentTerms {
    pub fn new(payments::PaymentTerms { state, asset, payout }: payments::PaymentTerms, currency: &str) -> Self {
        let (network, asset, decimals) =
            asset.map(|it| (it.network(), it.address.into(), it.decimals)).unwrap_or_default();
        Self { state, currency: currency.into(), network, asset, decimals, payout_address: id_or_empty(payout) }
    }
}
