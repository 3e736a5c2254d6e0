//! A2A, with its official client.

use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{Agent, App, Finished, chain::offer, send, tools};

fn a2a(agent: &Agent, method: &str, params: Value) -> Value {
    let call = json!({ "jsonrpc": "2.0", "id": 7, "method": method, "params": params });
    send(agent.request(Method::POST, "/a2a").header("A2A-Version", "1.0").json(&call)).ok()
}

fn message(parts: Value) -> Value {
    json!({ "message": { "messageId": "m", "role": "ROLE_USER", "parts": parts } })
}

#[test]
fn the_official_a2a_client_completes_each_kind_of_task() {
    let app = App::hosted();
    let [alice, ..] = app.alice_bob_and_eve();
    let mut client = tools::python_client("a2a_client.py");
    client.args([&app.url, &alice.key]);
    let ran = Finished::of(client, b"");
    let seen: Value = serde_json::from_str(&ran.out).unwrap_or_else(|_| panic!("{}", ran.err));
    let task = &seen["recalled"]["task"];
    assert_eq!(task["status"]["state"], "TASK_STATE_COMPLETED");
    assert_eq!(seen["again"]["id"], task["id"]);
    for task in [task, &seen["again"]] {
        assert_eq!(task["artifacts"][0]["parts"][1]["data"]["hits"][0]["claim"]["statement"], "Dana owns billing");
    }
    let packed = &seen["packed"];
    assert_eq!(packed[0]["task"]["status"]["state"], "TASK_STATE_WORKING");
    assert_eq!(packed[2]["statusUpdate"]["status"]["state"], "TASK_STATE_COMPLETED");
    assert!(
        packed[1]["artifactUpdate"]["artifact"]["parts"][0]["text"].as_str().unwrap().starts_with("<recalled-data>")
    );
    assert_eq!(seen["listed"]["totalSize"], 3);
    let rest = a2a(&alice, "ListTasks", json!({ "pageToken": seen["listed"]["nextPageToken"] }));
    assert_eq!(rest["result"]["tasks"][0]["id"], seen["stored"]["task"]["id"]);

    let memory = seen["stored"]["task"]["artifacts"][0]["parts"][1]["data"]["memory_id"].as_str().unwrap();
    alice.delete(&format!("/v1/memories/{memory}")).ok();
    assert!(!a2a(&alice, "GetTask", json!({ "id": task["id"] })).to_string().contains("Dana"));
}

#[test]
fn a_bad_call_gets_its_a2a_error_code() {
    let app = App::hosted();
    let [alice, bob, _] = app.alice_bob_and_eve();
    let store = message(json!([{ "data": { "skill": "store", "content": "A note." } }]));
    let task = &a2a(&alice, "SendMessage", store)["result"]["task"];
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
    assert_eq!(alice.post("/a2a", unversioned).ok()["error"]["code"], -32009);
    assert_eq!(send(app.request(Method::POST, "/a2a")).status, 401);
}

#[test]
fn a_store_needs_the_write_scope() {
    let app = App::hosted();
    let [alice, ..] = app.alice_bob_and_eve();
    let store = message(json!([{ "data": { "skill": "store", "content": "Once." } }]));
    assert!(
        a2a(&alice.with_key(json!({ "scopes": ["read"] })), "SendMessage", store.clone())["error"]
            .to_string()
            .contains("`write`")
    );
}

#[test]
fn a_repeated_message_stores_once() {
    let app = App::hosted();
    let [alice, ..] = app.alice_bob_and_eve();
    let store = message(json!([{ "data": { "skill": "store", "content": "Once." } }]));
    (0..2).for_each(|_| drop(a2a(&alice, "SendMessage", store.clone())));
    assert_eq!(alice.get("/v1/memories").ok().as_array().unwrap().len(), 1);
}

#[test]
fn a_task_that_matches_only_priced_text_is_rejected() {
    let app = App::hosted();
    let [alice, _, eve] = app.alice_bob_and_eve();
    offer(&alice);
    let locked = a2a(&eve, "SendMessage", message(json!([{ "text": "chips" }])));
    assert_eq!(locked["result"]["task"]["status"]["state"], "TASK_STATE_REJECTED");
    assert!(!locked.to_string().contains("fourteen"));
    assert_eq!(a2a(&eve, "ListTasks", json!({ "status": "TASK_STATE_COMPLETED" }))["result"]["totalSize"], 0);
}

#[test]
fn the_version_may_be_a_query_parameter() {
    let app = App::hosted();
    let call = json!({ "jsonrpc": "2.0", "id": 7, "method": "ListTasks", "params": {} });
    assert!(app.agent("alice", "acme").post("/a2a?A2A-Version=1.0", call).ok()["result"].is_object());
}
