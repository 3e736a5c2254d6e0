//! A checkout is for one memory. It is complete once its org has bought that, and its order is the purchase.

use actix_web::{HttpRequest, http::StatusCode, web::Json};
use cg_domain::{
    Code, Error, Result,
    access::policy::Price,
    core::{
        ids::{MemoryId, ProtocolTaskId, PurchaseId},
        limits::{self, IDEMPOTENCY_KEY_CHARS_MAX},
        sha256,
    },
    identity::{caller::Caller, keys::KeyScope},
    payments::{Side, x402},
    protocol_tasks::TaskBody as Kept,
};
use cg_service::{
    memories,
    payments::{self, Paid, PaymentAttempt},
    protocol_tasks,
};
use serde::Deserialize;
use serde_json::{Value, json};
use utoipa::ToSchema;

use super::{CHECKOUT, CURRENCY, ENDPOINT, ORDER, Shop, title};
use crate::{
    server::{
        error::{ApiError, ApiResult},
        extract::{Auth, Body, Id},
        reply::Created,
        request::header,
        routes::Routes,
    },
    wire::{self, Endpoint, IDEMPOTENCY_KEY_HEADER, PaymentDue},
};

const CREATE_CHECKOUT: Endpoint<(), (), Cart, Value> = Endpoint::post("/v1/ucp/checkout-sessions");
const GET_CHECKOUT: Endpoint<ProtocolTaskId, (), (), Value> = Endpoint::get("/v1/ucp/checkout-sessions/{id}");
const UPDATE_CHECKOUT: Endpoint<ProtocolTaskId, (), Cart, Value> = Endpoint::put("/v1/ucp/checkout-sessions/{id}");
const COMPLETE_CHECKOUT: Endpoint<ProtocolTaskId, (), Completion, Value> =
    Endpoint::post("/v1/ucp/checkout-sessions/{id}/complete");
const CANCEL_CHECKOUT: Endpoint<ProtocolTaskId, (), (), Value> =
    Endpoint::post("/v1/ucp/checkout-sessions/{id}/cancel");
const GET_ORDER: Endpoint<PurchaseId, (), (), Value> = Endpoint::get("/v1/ucp/orders/{id}");
const CHECK_OUT_ITEM: Endpoint<(), (), ItemCheckout, Value> = Endpoint::post("/v1/ucp/checkout");
const GET_FULFILLMENT: Endpoint<PurchaseId, (), (), Value> = Endpoint::get("/v1/ucp/fulfillment/{id}");

pub fn add_routes(routes: &mut Routes) {
    let mut api = routes.group("ucp");
    api.add(CREATE_CHECKOUT, create_checkout, "Start a UCP checkout").optional_header(IDEMPOTENCY_KEY_HEADER);
    api.add(GET_CHECKOUT, get_checkout, "Get a UCP checkout");
    api.add(UPDATE_CHECKOUT, update_checkout, "Put another item in a UCP checkout");
    api.add(COMPLETE_CHECKOUT, complete_checkout, "Pay for a UCP checkout");
    api.add(CANCEL_CHECKOUT, cancel_checkout, "Cancel a UCP checkout");
    api.add(GET_ORDER, get_order, "Get a settled purchase as a UCP order");
    api.add(CHECK_OUT_ITEM, check_out_item, "Buy a claim's memory in one call, with `X-Payment-Token`")
        .details("Its `status` is `completed`, `payment_required` or `failed`.");
    api.add(GET_FULFILLMENT, get_fulfillment, "Get what a settled purchase has bought");
}

#[derive(Deserialize, ToSchema)]
struct Cart {
    /// One `{"item": {"id": "mem_…"}, "quantity": 1}`.
    #[schema(value_type = Vec<Object>)]
    line_items: Vec<Value>,
}

impl Cart {
    fn memory(&self) -> Result<MemoryId> {
        match self.line_items.as_slice() {
            [line] if line.get("quantity").and_then(Value::as_f64) == Some(1.0) => {
                line.pointer("/item/id").and_then(Value::as_str).unwrap_or_default().parse()
            }
            _ => Err(Code::BrokenRule
                .at("line_items", "must be one item with the quantity 1, since one payment buys one memory")),
        }
    }
}

#[derive(Deserialize, ToSchema)]
struct Completion {
    /// Its instrument's `credential` is `{"type": "x402", "token": …}`, with what `PAYMENT-SIGNATURE` would hold.
    #[serde(default)]
    #[schema(value_type = Object)]
    payment: Value,
}

#[derive(Deserialize, ToSchema)]
struct ItemCheckout {
    /// A claim's id.
    item_id: String,
}

fn totals(price: Price) -> Value {
    json!([{ "type": "subtotal", "amount": price }, { "type": "total", "amount": price }])
}

impl Shop {
    fn order_url(&self, id: PurchaseId) -> String {
        format!("{}{ENDPOINT}/orders/{id}", self.url)
    }

    async fn saved_checkout(&self, caller: &Caller, id: ProtocolTaskId) -> Result<Option<(MemoryId, bool)>> {
        Ok(match protocol_tasks::get(&self.service, caller, id).await?.map(|task| task.body) {
            Some(Kept::Checkout { memory, is_canceled }) => Some((memory, is_canceled)),
            _ => None,
        })
    }

    async fn checkout(&self, caller: &Caller, id: ProtocolTaskId, payment: PaymentAttempt) -> Result<Value> {
        let (memory, is_canceled) =
            self.saved_checkout(caller, id).await?.ok_or_else(|| Error::not_found("checkout"))?;
        let payment = payment.filter(|_| !is_canceled);
        let (memory, receipt, due) = match payments::buy(&self.service, caller, memory, &payment, &self.permit).await? {
            Ok(Paid { value, receipt }) => (value, receipt, None),
            Err(due) => (due.offer.clone(), None, Some(due)),
        };
        if payment.is_some() && receipt.is_some() {
            // Undo any update or cancellation that raced with the payment.
            protocol_tasks::save(
                &self.service,
                caller,
                Some(id),
                Kept::Checkout { memory: memory.id, is_canceled: false },
            )
            .await?;
        }
        let problem = match &due {
            Some(due) if due.requirements.is_none() => Some(("item_unavailable", "unrecoverable", due.reason.as_str())),
            Some(due) => Some(("payment_failed", "recoverable", due.reason.as_str())).filter(|_| payment.is_some()),
            None => Some(("item_unavailable", "unrecoverable", "it is free to read")).filter(|_| receipt.is_none()),
        };
        let status = match problem {
            _ if is_canceled => "canceled",
            _ if receipt.is_some() => "completed",
            Some((_, "unrecoverable", _)) => "incomplete",
            _ => "ready_for_complete",
        };
        let messages =
            Vec::from_iter(problem.map(
                |(code, severity, it)| json!({ "type": "error", "code": code, "severity": severity, "content": it }),
            ));
        let quote = due.and_then(|due| {
            PaymentDue::new(due, wire::PRICE_LEAD_IN, &self.url, &self.service.settings.payment_currency).x402
        });
        let price = receipt.as_ref().map_or(memory.access_attrs.policy.price, |it| it.price);
        let line = json!({ "id": "1", "item": { "id": memory.id, "title": title(&memory), "price": price }, "quantity": 1, "totals": totals(price) });
        let mut checkout = json!({
            "ucp": self.envelope(&[CHECKOUT], quote), "id": id, "status": status, "currency": CURRENCY,
            "line_items": [line], "totals": totals(price), "links": [], "messages": messages,
        });
        if let Some((receipt, fields)) = receipt.filter(|_| !is_canceled).zip(checkout.as_object_mut()) {
            fields.insert(
                "order".into(),
                json!({ "id": receipt.purchase_id, "permalink_url": self.order_url(receipt.purchase_id) }),
            );
        }
        Ok(checkout)
    }

    async fn save_checkout(
        &self,
        caller: &Caller,
        id: Option<ProtocolTaskId>,
        memory: MemoryId,
        is_canceled: bool,
    ) -> Result<Value> {
        memories::get(&self.service, caller, memory).await?;
        let task = protocol_tasks::save(&self.service, caller, id, Kept::Checkout { memory, is_canceled }).await?;
        self.checkout(caller, task.id, None).await
    }

    /// The memory of a checkout that may still be changed. Asking for a quote fails while a payment is open.
    async fn open_checkout_item(&self, caller: &Caller, id: ProtocolTaskId) -> Result<MemoryId> {
        let (memory, is_canceled) =
            self.saved_checkout(caller, id).await?.ok_or_else(|| Error::not_found("checkout"))?;
        match is_canceled || payments::buy(&self.service, caller, memory, &None, &self.permit).await?.is_ok() {
            true => Err(Code::BrokenRule.because("this checkout is over")),
            false => Ok(memory),
        }
    }
}

async fn create_checkout(
    shop: Shop,
    Auth(caller): Auth,
    request: HttpRequest,
    Body(cart): Body<Cart>,
) -> ApiResult<Created<Value>> {
    // The checkout's id is derived from the idempotency key, so a retry finds it.
    let key = header(&request, IDEMPOTENCY_KEY_HEADER);
    limits::at_most_chars(IDEMPOTENCY_KEY_HEADER, key.unwrap_or_default(), IDEMPOTENCY_KEY_CHARS_MAX)?;
    let id = key.and_then(|key| sha256::digest(key).first_chunk().copied());
    let id = id.map(|bytes| ProtocolTaskId(uuid::Uuid::from_bytes(bytes)));
    let memory = cart.memory()?;
    let earlier = match id {
        Some(id) => shop.saved_checkout(&caller, id).await?,
        None => None,
    };
    if earlier.is_some_and(|(earlier, _)| earlier != memory) {
        let reused = Code::IdempotencyKeyReused.because("this `Idempotency-Key` came before with another item");
        return Err(ApiError::from(reused).with_status(StatusCode::CONFLICT));
    }
    Ok(Created::new(shop.save_checkout(&caller, id, memory, earlier.is_some_and(|it| it.1)).await?))
}

async fn get_checkout(shop: Shop, Auth(caller): Auth, Id(id): Id<ProtocolTaskId>) -> ApiResult<Json<Value>> {
    Ok(Json(shop.checkout(&caller, id, None).await?))
}

async fn update_checkout(
    shop: Shop,
    Auth(caller): Auth,
    Id(id): Id<ProtocolTaskId>,
    Body(cart): Body<Cart>,
) -> ApiResult<Json<Value>> {
    shop.open_checkout_item(&caller, id).await?;
    Ok(Json(shop.save_checkout(&caller, Some(id), cart.memory()?, false).await?))
}

async fn complete_checkout(
    shop: Shop,
    Auth(caller): Auth,
    Id(id): Id<ProtocolTaskId>,
    request: HttpRequest,
    Body(body): Body<Completion>,
) -> ApiResult<Json<Value>> {
    let instruments = body.payment.get("instruments").and_then(Value::as_array);
    let token = instruments.into_iter().flatten().find_map(|it| it.pointer("/credential/token")?.as_str());
    let payment = wire::payment_attempt(token.map(|it| x402::from_header(it).unwrap_or_default()))
        .or(crate::server::x402::payment_attempt(&request)?);
    Ok(Json(shop.checkout(&caller, id, payment.or(Some(Err("no instrument has an x402 `token`".into())))).await?))
}

async fn cancel_checkout(shop: Shop, Auth(caller): Auth, Id(id): Id<ProtocolTaskId>) -> ApiResult<Json<Value>> {
    if shop.saved_checkout(&caller, id).await?.is_some_and(|(_, is_canceled)| is_canceled) {
        return Ok(Json(shop.checkout(&caller, id, None).await?));
    }
    Ok(Json(shop.save_checkout(&caller, Some(id), shop.open_checkout_item(&caller, id).await?, true).await?))
}

async fn order(shop: &Shop, caller: &Caller, id: PurchaseId) -> Result<Value> {
    let entry = Some(payments::get_receipt(&shop.service, caller, id).await?).filter(|it| it.side == Side::Bought);
    let receipt = entry.ok_or_else(|| Error::not_found("order"))?.receipt;
    let filter = json!({ "kind": "checkout", "memory": receipt.memory_id, "is_canceled": false });
    let price = receipt.price;
    let checkout =
        protocol_tasks::list(&shop.service, caller, &filter, None, 1).await?.0.pop().map(|it| it.id.to_string());
    let title = memories::get(&shop.service, caller, receipt.memory_id)
        .await
        .map_or("A memory that has been withdrawn".into(), |it| title(&it));
    let line = json!({
        "id": "1", "item": { "id": receipt.memory_id, "title": title, "price": price },
        "quantity": { "total": 1, "fulfilled": 1 }, "totals": totals(price), "status": "fulfilled",
    });
    let delivery = json!({
        "id": receipt.transaction, "occurred_at": wire::Time(receipt.at), "type": "delivered",
        "line_items": [{ "id": "1", "quantity": 1 }], "tracking_url": format!("{}/v1/memories/{}", shop.url, receipt.memory_id),
    });
    Ok(json!({
        "ucp": shop.envelope(&[ORDER], None), "id": id, "checkout_id": checkout.unwrap_or_default(), "permalink_url": shop.order_url(id),
        "line_items": [line], "fulfillment": { "events": [delivery] }, "currency": CURRENCY, "totals": totals(price),
    }))
}

async fn get_order(shop: Shop, Auth(caller): Auth, Id(id): Id<PurchaseId>) -> ApiResult<Json<Value>> {
    Ok(Json(order(&shop, &caller, id).await?))
}

async fn check_out_item(
    shop: Shop,
    Auth(caller): Auth,
    request: HttpRequest,
    Body(body): Body<ItemCheckout>,
) -> ApiResult<Json<Value>> {
    let memory = memories::get_claim(&shop.service, &caller, body.item_id.parse()?).await?.memory.id;
    Ok(Json(
        match payments::buy(
            &shop.service,
            &caller,
            memory,
            &crate::server::x402::payment_attempt(&request)?,
            &shop.permit,
        )
        .await?
        {
            Ok(Paid { value, receipt }) => {
                let order = receipt.map(|it| it.purchase_id.to_string()).unwrap_or_default();
                json!({ "status": "completed", "item_id": body.item_id, "order_id": order, "content": value.content })
            }
            Err(due) => {
                let status = if due.reason.is_empty() { "payment_required" } else { "failed" };
                let due = PaymentDue::new(due, wire::PRICE_LEAD_IN, &shop.url, &shop.service.settings.payment_currency);
                json!({ "status": status, "item_id": body.item_id, "detail": due.detail, "x402": due.x402 })
            }
        },
    ))
}

async fn get_fulfillment(shop: Shop, Auth(caller): Auth, Id(id): Id<PurchaseId>) -> ApiResult<Json<Value>> {
    caller.must_have(KeyScope::Read)?;
    let memory = memories::get(
        &shop.service,
        &caller,
        payments::get_receipt(&shop.service, &caller, id).await?.receipt.memory_id,
    )
    .await?;
    Ok(Json(json!({ "order_id": id, "status": "fulfilled", "memory_id": memory.id, "content": memory.content })))
}
