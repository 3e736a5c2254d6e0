//! Buying through UCP, checked with its official models.

use cg_domain::payments::x402;
use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{
    Finished,
    chain::{Chain, PRICED_TEXT, offer},
    send, tools,
};

#[test]
fn a_ucp_checkout_buys_a_memory_with_valid_documents() {
    let chain = Chain::start(6);
    let (app, [alice, _, eve]) = chain.service_with_payments(&[]);
    let [memory, other] = [offer(&alice), offer(&alice)];
    let search = eve.post("/v1/ucp/catalog/search", json!({ "query": "chips" })).ok();
    let lookup = eve.post("/v1/ucp/catalog/lookup", json!({ "ids": [memory, "unknown"] })).ok();
    assert_eq!(search["products"][1]["id"], json!(memory));
    assert_eq!(lookup["products"][0]["variants"][0]["price"]["amount"], 2_000);
    let start = |memory: &str, key: &str| {
        let cart = json!({ "line_items": [{ "item": { "id": memory }, "quantity": 1 }] });
        send(eve.request(Method::POST, "/v1/ucp/checkout-sessions").header("Idempotency-Key", key).json(&cart))
    };
    let path =
        |checkout: &Value, step: &str| format!("/v1/ucp/checkout-sessions/{}{step}", checkout["id"].as_str().unwrap());
    let open = start(&memory, "one").ok();
    let doomed = start(&other, "two").ok();
    assert_eq!(start(&memory, "one").ok(), open);
    assert_eq!(start(&other, "one").status, 409);
    assert_eq!(alice.get(&path(&open, "")).status, 404);
    let token = |checkout: &Value| {
        x402::to_header(&chain.control(
            "sign",
            checkout["ucp"]["payment_handlers"]["localhost.x402"][0]["config"]["payment_required"].clone(),
        ))
    };
    let complete = |checkout: &Value, token: &str| {
        let instrument = json!({ "id": "1", "handler_id": "x402", "type": "x402", "credential": { "type": "x402", "token": token } });
        eve.post(&path(checkout, "/complete"), json!({ "payment": { "instruments": [instrument] } })).ok()
    };
    let refused = complete(&open, "made up");
    assert_eq!(refused["status"], "ready_for_complete");
    assert_eq!(refused["messages"][0]["code"], "payment_failed");
    eve.post(&path(&doomed, "/cancel"), json!({})).ok();
    let canceled = complete(&doomed, &token(&doomed));
    assert_eq!(canceled["status"], "canceled");
    assert_eq!(chain.earned(), 0);
    let done = complete(&open, &token(&open));
    assert_eq!(done["status"], "completed");
    assert_eq!(chain.earned(), 2_000);
    assert_eq!(eve.post(&path(&open, "/cancel"), json!({})).status, 400);
    assert_eq!(eve.recall("wafers"), [memory]);
    let order_path = format!("/v1/ucp/orders/{}", eve.get("/v1/purchases").ok()[0]["purchase_id"].as_str().unwrap());
    let order = eve.get(&order_path).ok();
    assert_eq!(order["checkout_id"], open["id"]);
    assert_eq!(order["id"], done["order"]["id"]);
    assert_eq!(alice.get(&order_path).status, 404);

    let item = json!({ "item_id": eve.get("/v1/ucp/catalog").ok()["items"][0]["item_id"] });
    let with = |token: &str| {
        send(eve.request(Method::POST, "/v1/ucp/checkout").header("X-Payment-Token", token).json(&item)).ok()
    };
    assert_eq!(with("")["status"], "payment_required");
    assert_eq!(with("x")["status"], "failed");
    let bought = with(&token(&doomed));
    assert_eq!(
        eve.get(&format!("/v1/ucp/fulfillment/{}", bought["order_id"].as_str().unwrap())).ok()["content"],
        PRICED_TEXT
    );

    let profile = send(app.request(Method::GET, "/.well-known/ucp")).ok();
    let documents = json!([
        ["profile", profile],
        ["search", search],
        ["lookup", lookup],
        ["order", order],
        ["checkout", open],
        ["checkout", refused],
        ["checkout", canceled],
        ["checkout", done],
    ]);
    let ran = Finished::of(tools::python_client("validate_ucp.py"), documents.to_string().as_bytes());
    assert_eq!(ran.out.trim(), "8", "{}", ran.err);
    assert!(!documents.to_string().contains("fourteen"), "{}", ran.err);
}
