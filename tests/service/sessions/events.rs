//! Recording events.

use cg_domain::{
    core::{json::canonical, sha256::Hash},
    sessions::chain::Head,
};
use reqwest::Method;
use serde_json::{Value, json};

use super::fixtures::Session;
use crate::support::{App, each, send};

#[test]
fn two_nodes_write_one_signed_hash_chain() {
    use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD as BASE64};
    let app = App::with(&[("CG_SECRET_KEY", "one-secret-that-both-nodes-share")]);
    let node = app.second_node(&[("CG_SECRET_KEY", "one-secret-that-both-nodes-share")]);
    let session = Session::start(&app.agent("alice", "acme"));
    std::thread::scope(|scope| {
        for (writer, session) in [&app, &node, &app, &node].map(|app| session.at(app)).into_iter().enumerate() {
            // Each event is sent by two writers.
            let event = move |step| json!({ "event_type": "todo", "content": format!("é {} {step}", writer / 2), "key": format!("{} {step}", writer / 2), "data": { "n": 0.5 }, "auto_checkpoint": step % 5 == 4 });
            scope.spawn(move || (0..15).for_each(|step| drop(session.post("events", event(step)))));
        }
    });
    let mut head = Head::default();
    let mut roots = Vec::new();
    let pick = |of: &Value, names: &str| names.split(' ').map(|name| (name, of[name].clone())).collect::<Value>();
    for event in session.get("events").as_array().unwrap() {
        let salt = BASE64.decode(event["salt"].as_str().unwrap()).unwrap();
        assert_eq!(event["body_hash"], json!(Hash::of_body(&salt, &canonical(&pick(event, "content metadata data")))));
        assert_eq!(event["prev_event_hash"], json!(head.hash));
        assert_eq!(event["sequence"], json!(head.count + 1));
        let mut header = pick(
            event,
            "session_id event_id sequence agent_id event_type status privacy policy_hash body_hash prev_event_hash",
        );
        header["created_at"] =
            cg_domain::sessions::chain::time_text(event["created_at"].as_str().unwrap().parse().unwrap()).into();
        head.push(Hash::of_event(&canonical(&header)));
        roots.push(json!(head.merkle_root()));
    }
    assert_eq!(head.count, 30);
    assert_eq!(session.get("doctor")["unresolved_task_count"].as_u64(), Some(30));

    let keys = send(node.request(Method::GET, "/.well-known/contextgraph-keys")).ok();
    let [key] = each(&keys["keys"], "/public_key").try_into().unwrap();
    let key = ed25519_dalek::VerifyingKey::try_from(BASE64.decode(key).unwrap().as_slice()).unwrap();
    let mut previous = Value::Null;
    for checkpoint in session.get("checkpoints").as_array().unwrap() {
        let commitment = &checkpoint["commitment"];
        let signature = BASE64.decode(checkpoint["signature"].as_str().unwrap()).unwrap();
        key.verify_strict(
            &[b"cg.checkpoint.v1\n".as_slice(), &canonical(commitment)].concat(),
            &signature.as_slice().try_into().unwrap(),
        )
        .unwrap();
        assert_eq!(commitment["merkle_root"], roots[commitment["event_count"].as_u64().unwrap() as usize - 1]);
        assert_eq!(commitment["prev_checkpoint_hash"], previous);
        previous = checkpoint["checkpoint_hash"].clone();
    }
    assert_eq!(session.agent.all_pages(&format!("{}/checkpoints?limit=4", session.path), "/reason"), ["reactive"; 6]);
    assert_eq!(session.agent.all_pages(&format!("{}/events?limit=7", session.path), "/event_id").len(), 30);
}

#[test]
fn a_bad_event_is_refused() {
    let app = App::hosted();
    let [alice, ..] = app.alice_bob_and_eve();
    let session = Session::start(&alice);
    for (body, expected) in [
        (json!({ "event_type": "a/b" }), "422 invalid_value: `event_type` must be up to 64 of"),
        (json!({ "event_type": "Session End" }), "400 broken_rule: `event_type` is one that only the service writes"),
        (json!({ "event_type": "note", "data": { "n": [1_u64 << 53] } }), "422 out_of_range: `data`"),
        (
            json!({ "event_type": "test_run", "data": { "passed": "all" } }),
            "422 invalid_value: `data.passed` must be a whole number",
        ),
        (json!({ "event_type": "note", "token_budget": 0 }), "422 out_of_range: `token_budget`"),
    ] {
        assert!(alice.post(&format!("{}/events", session.path), body).problem().starts_with(expected), "{expected}");
    }
    assert_eq!(session.get("events"), json!([]));
}

#[test]
fn a_session_is_private_to_its_owner() {
    let app = App::hosted();
    let [alice, bob, _] = app.alice_bob_and_eve();
    let session = Session::start(&alice);
    let other = Session::start(&bob);
    let checkpoint = session.decide("Private")["checkpoint_id"].as_str().unwrap().to_owned();
    other.decide("Mine");
    assert_eq!(bob.delete(&session.path).status, 404);
    assert_eq!(bob.post(&format!("{}/fork", other.path), json!({ "from_checkpoint_id": checkpoint })).status, 404);
    assert_eq!(bob.get(&format!("{}/diff?from_checkpoint_id={checkpoint}", other.path)).status, 404);
    assert!(!bob.get("/v1/audit").text.contains(session.path.rsplit('/').next().unwrap()));
}
