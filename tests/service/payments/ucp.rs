//! Buying through UCP, checked with its official models.

use cg_domain::payment::x402;
use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{
    Ran,
    chain::{Chain, GOODS, offer},
    send, tools,
};

#[test]
fn a_ucp_checkout_makes_the_same_purchase_and_its_documents_validate() {
    let chain = Chain::start(6);
    let (app, [alice, _, eve]) = chain.market(&[]);
    let [memory, other] = [offer(&alice), offer(&alice)];
    let search = eve.post("/v1/ucp/catalog/search", json!({ "query": "chips" })).ok();
    let lookup = eve.post("/v1/ucp/catalog/lookup", json!({ "ids": [memory, "unknown"] })).ok();
    assert_eq!(
        (&search["products"][1]["id"], &lookup["products"][0]["variants"][0]["price"]["amount"]),
        (&json!(memory), &json!(2_000))
    );
    let start = |memory: &str, key: &str| {
        let cart = json!({ "line_items": [{ "item": { "id": memory }, "quantity": 1 }] });
        send(eve.request(Method::POST, "/v1/ucp/checkout-sessions").header("Idempotency-Key", key).json(&cart))
    };
    let path =
        |checkout: &Value, step: &str| format!("/v1/ucp/checkout-sessions/{}{step}", checkout["id"].as_str().unwrap());
    let open = start(&memory, "one").ok();
    let doomed = start(&other, "two").ok();
    assert_eq!(
        (start(&memory, "one").ok() == open, start(&other, "one").status, alice.get(&path(&open, "")).status),
        (true, 409, 404)
    );
    let token = |checkout: &Value| {
        x402::to_header(&chain.order(
            "sign",
            checkout["ucp"]["payment_handlers"]["localhost.x402"][0]["config"]["payment_required"].clone(),
        ))
    };
    let complete = |checkout: &Value, token: &str| {
        let instrument = json!({ "id": "1", "handler_id": "x402", "type": "x402", "credential": { "type": "x402", "token": token } });
        eve.post(&path(checkout, "/complete"), json!({ "payment": { "instruments": [instrument] } })).ok()
    };
    let refused = complete(&open, "made up");
    assert_eq!([&refused["status"], &refused["messages"][0]["code"]], ["ready_for_complete", "payment_failed"]);
    eve.post(&path(&doomed, "/cancel"), json!({})).ok();
    let canceled = complete(&doomed, &token(&doomed));
    assert_eq!((&canceled["status"], chain.earned()), (&json!("canceled"), json!(0)));
    let done = complete(&open, &token(&open));
    assert_eq!((&done["status"], chain.earned()), (&json!("completed"), json!(2_000)));
    assert_eq!((eve.post(&path(&open, "/cancel"), json!({})).status, eve.recall("wafers")), (400, vec![memory]));
    let order_path = format!("/v1/ucp/orders/{}", eve.get("/v1/purchases").ok()[0]["purchase_id"].as_str().unwrap());
    let order = eve.get(&order_path).ok();
    assert_eq!(
        (&order["checkout_id"], &order["id"], alice.get(&order_path).status),
        (&open["id"], &done["order"]["id"], 404)
    );

    let item = json!({ "item_id": eve.get("/v1/ucp/catalog").ok()["items"][0]["item_id"] });
    let with = |token: &str| {
        send(eve.request(Method::POST, "/v1/ucp/checkout").header("X-Payment-Token", token).json(&item)).ok()
    };
    assert_eq!([with("")["status"].clone(), with("x")["status"].clone()], ["payment_required", "failed"]);
    let bought = with(&token(&doomed));
    assert_eq!(
        eve.get(&format!("/v1/ucp/fulfillment/{}", bought["order_id"].as_str().unwrap())).ok()["content"],
        GOODS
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
    let ran = Ran::of(tools::python_client("validate_ucp.py"), documents.to_string().as_bytes());
    assert!(ran.out.trim() == "8" && !documents.to_string().contains("fourteen"), "{}", ran.err);
}
