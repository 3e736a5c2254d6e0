//! A2A, UCP and ERC-8004, with their official clients and models.

use cg_domain::payment::x402;
use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{
    Agent, App, Ran,
    chain::{Chain, GOODS, PAYEE, offer},
    eventually, send, tools,
};

fn a2a(agent: &Agent, method: &str, params: Value) -> Value {
    let call = json!({ "jsonrpc": "2.0", "id": 7, "method": method, "params": params });
    send(agent.request(Method::POST, "/a2a").header("A2A-Version", "1.0").json(&call)).ok()
}

#[test]
fn the_official_a2a_client_stores_recalls_and_streams_a_pack() {
    let app = App::hosted();
    let [alice, bob, eve] = app.cast();
    let mut client = tools::python_client("a2a_client.py");
    client.args([&app.url, &alice.key]);
    let ran = Ran::of(client, b"");
    let seen: Value = serde_json::from_str(&ran.out).unwrap_or_else(|_| panic!("{}", ran.err));
    let task = &seen["recalled"]["task"];
    assert_eq!((&task["status"]["state"], &seen["again"]["id"]), (&json!("TASK_STATE_COMPLETED"), &task["id"]));
    for task in [task, &seen["again"]] {
        assert_eq!(task["artifacts"][0]["parts"][1]["data"]["hits"][0]["claim"]["statement"], "Dana owns billing");
    }
    let packed = &seen["packed"];
    assert_eq!(
        [&packed[0]["task"]["status"]["state"], &packed[2]["statusUpdate"]["status"]["state"]],
        ["TASK_STATE_WORKING", "TASK_STATE_COMPLETED"]
    );
    assert!(
        packed[1]["artifactUpdate"]["artifact"]["parts"][0]["text"].as_str().unwrap().starts_with("<recalled-data>")
    );
    assert_eq!(seen["listed"]["totalSize"], 3);
    let rest = a2a(&alice, "ListTasks", json!({ "pageToken": seen["listed"]["nextPageToken"] }));
    assert_eq!(rest["result"]["tasks"][0]["id"], seen["stored"]["task"]["id"]);

    let memory = seen["stored"]["task"]["artifacts"][0]["parts"][1]["data"]["memory_id"].as_str().unwrap();
    alice.delete(&format!("/v1/memories/{memory}")).ok();
    assert!(!a2a(&alice, "GetTask", json!({ "id": task["id"] })).to_string().contains("Dana"));
    let message = |parts: Value| json!({ "message": { "messageId": "m", "role": "ROLE_USER", "parts": parts } });
    for (agent, method, params, code) in [
        (&bob, "GetTask", json!({ "id": task["id"] }), -32001),
        (&alice, "CancelTask", json!({ "id": task["id"] }), -32002),
        (&alice, "CreateTaskPushNotificationConfig", json!({}), -32003),
        (&alice, "SubscribeToTask", json!({ "id": task["id"] }), -32004),
        (&alice, "SendMessage", message(json!([{ "url": "https://example.com" }])), -32005),
        (&alice, "SendMessage", message(json!([{ "data": { "skill": "dance" } }])), -32602),
        (&alice, "SendMessage", message(json!([{ "text": "\0" }])), -32602),
        (&alice, "message/send", json!({}), -32601),
    ] {
        assert_eq!(a2a(agent, method, params)["error"]["code"], code, "{method}");
    }
    let unversioned = json!({ "jsonrpc": "2.0", "id": 1, "method": "ListTasks" });
    assert_eq!(
        (&alice.post("/a2a", unversioned).ok()["error"]["code"], send(app.request(Method::POST, "/a2a")).status),
        (&json!(-32009), 401)
    );
    let store = message(json!([{ "data": { "skill": "store", "content": "Once." } }]));
    assert!(
        a2a(&alice.with_key(json!({ "scopes": ["read"] })), "SendMessage", store.clone())["error"]
            .to_string()
            .contains("`write`")
    );
    (0..2).for_each(|_| drop(a2a(&alice, "SendMessage", store.clone())));
    assert_eq!(alice.get("/v1/memories").ok().as_array().unwrap().len(), 1);
    offer(&alice);
    let locked = a2a(&eve, "SendMessage", message(json!([{ "text": "chips" }])));
    assert!(
        locked["result"]["task"]["status"]["state"] == "TASK_STATE_REJECTED"
            && !locked.to_string().contains("fourteen")
    );
    assert_eq!(a2a(&eve, "ListTasks", json!({ "status": "TASK_STATE_COMPLETED" }))["result"]["totalSize"], 0);
}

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

#[test]
fn an_identity_is_verified_only_by_its_holders_signature_and_only_while_that_holds_it() {
    let chain = Chain::start(6);
    let (mut app, [alice, bob, _]) = chain.market(&[]);
    let is_verified = |agent: &Agent| bob.get(&format!("/v1/agents/{}", agent.id)).ok()["identity_verified"] == true;
    let signed = |agent: &Agent, token: u64| {
        let message = agent.post("/v1/identity/challenge", json!({ "token_id": token })).ok()["message"].clone();
        json!({ "signature": chain.order("sign-message", message) })
    };
    let payer = chain.get("payer");
    let nobody = PAYEE.replace("aa", "00");
    for holders in [json!([0, payer, nobody]), json!([1, PAYEE, payer]), json!([2, PAYEE, nobody])] {
        chain.order("assign", holders);
    }
    for token in [2, 3] {
        assert!(
            alice
                .post("/v1/identity/proof", signed(&alice, token))
                .problem()
                .contains("neither the owner nor the wallet")
        );
    }
    let alices = signed(&alice, 0);
    let _open = signed(&bob, 0);
    assert_eq!((bob.post("/v1/identity/proof", alices.clone()).status, is_verified(&alice)), (403, false));
    assert_eq!(alice.post("/v1/identity/proof", alices.clone()).ok()["erc8004_address"], payer);
    assert!(alice.post("/v1/identity/proof", alices).problem().contains("no open challenge"));
    assert!(chain.shell(&bob).cg(&["agents", "verify", "1"]).starts_with("Verified as token 1"));
    assert_eq!([&alice, &bob].map(is_verified), [true; 2]);

    chain.order("assign", json!([0, PAYEE, nobody]));
    app.sql().run("update identities set check_at = now()");
    app.restart(&[]);
    eventually("the token's sale is noticed", || (!is_verified(&alice)).then_some(()));
    assert!(is_verified(&bob));
}
