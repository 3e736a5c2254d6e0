//! The content policy: masking, event schemas and what is captured.

use std::fs;

use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{
    App,
    coding::all_text,
    eventually, id_of, send,
    sessions::{session_of, set_policy, verify_text},
};

const POLICY: &str = "redact:\n  patterns:\n    - {name: customer, regex: 'CUST-\\d{6}'}\n  drop_fields: [ssn]\n";

#[test]
fn text_that_the_policy_masks_is_stored_by_no_route_on_any_node() {
    let first = App::hosted();
    let second = first.second_node(&[]);
    let admin = first.agent("alice", "acme");
    let alice = admin.at(&second.url);
    alice.store("Before the policy.");
    let hash = set_policy(&admin, POLICY).ok()["policy_hash"].take();
    let said = format!("CUST-424242 has ghp_{}", "A1b2C3".repeat(6));
    let labels = json!({ "about": said, "SSN": "424242", &said: "key" });
    let memory =
        json!({ "content": said, "metadata": labels, "source_uri": said, "evidence": [said], "description": said });
    let stored = alice.post("/v1/memory/store", memory.clone()).ok();
    assert_eq!(stored["memory"]["content"], "[REDACTED:customer] has [REDACTED:github_token]");
    alice.post("/v1/memory/store-async", memory).ok();
    alice.post(&format!("/v1/memories/{}/edit", id_of(&stored)), json!({ "content": said })).ok();
    alice.pack(&said, 500);
    let session = alice.post("/v1/sessions", json!({ "title": said, "metadata": labels })).ok()["session_id"].take();
    let path = format!("/v1/sessions/{}", session.as_str().unwrap());
    let event = json!({ "event_type": "decision", "content": said, "metadata": labels, "data": { "deep": [labels] },
        "auto_checkpoint": true, "checkpoint_reason": said });
    assert_eq!(alice.post(&format!("{path}/events"), event).ok()["event"]["policy_hash"], hash);
    assert_eq!(alice.post(&format!("{path}/events"), json!({ "event_type": "CUST-424242" })).status, 422);
    assert_eq!(alice.post("/v1/memory/store", json!({ "content": "A.", "scope": "CUST-424242" })).status, 422);
    alice.post(&format!("{path}/checkpoint"), json!({ "reason": said })).ok();
    alice.post(&format!("{path}/end"), json!({ "reason": said })).ok();
    eventually("the job ends", || (alice.get("/v1/jobs").ok()[0]["status"] == "succeeded").then_some(()));
    for secret in ["424242", "A1b2C3"] {
        assert_eq!(first.sql().tables_holding(secret), [""; 0]);
        assert!(!(first.log() + &second.log()).contains(secret));
    }
    assert_eq!(
        first.agent("eve", "rival").post("/v1/memory/store", json!({ "content": "CUST-424242" })).ok()["masked"],
        json!({})
    );
}

#[test]
fn the_default_policy_keeps_its_hash_when_it_is_set() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let standard = alice.get("/v1/policy").ok();
    assert_eq!(set_policy(&alice, standard["yaml"].as_str().unwrap()).ok()["policy_hash"], standard["policy_hash"]);
}

#[test]
fn a_bad_policy_is_refused_with_its_line() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let first = set_policy(&alice, POLICY).ok();
    let refusal = set_policy(&alice, &POLICY.replace("{6}", "(")).problem();
    assert_eq!(refusal, "422 invalid_value: line 3: redact.patterns[0]: `regex` is no pattern: unclosed group");
    assert!(
        set_policy(&alice, "publish: {target: 'http://127.0.0.1:9'}").problem().contains("`publish.target` must not")
    );
    let bomb: String = (1..30).map(|n| format!("  t{n}: &t{n} {{allOf: [*t{0}, *t{0}, *t{0}]}}\n", n - 1)).collect();
    assert_eq!(set_policy(&alice, &format!("event_types:\n  t0: &t0 {{}}\n{bomb}")).status, 422);
    assert_eq!(alice.get("/v1/policy").ok(), first);
}

#[test]
fn an_earlier_policy_is_still_found_by_its_hash() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let first = set_policy(&alice, POLICY).ok();
    let schema = json!({ "type": "object", "required": ["region"], "properties": { "region": { "pattern": "^eu-" } } });
    send(alice.request(Method::PUT, "/v1/policy").json(&json!({ "event_types": { "Deploy": schema } }))).ok();
    assert_eq!(alice.get(&format!("/v1/policy?hash={}", first["policy_hash"].as_str().unwrap())).ok(), first);
}

#[test]
fn an_event_must_fit_the_policys_schema_for_its_type() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let schema = json!({ "type": "object", "required": ["region"], "properties": { "region": { "pattern": "^eu-" } } });
    send(alice.request(Method::PUT, "/v1/policy").json(&json!({ "event_types": { "Deploy": schema } }))).ok();
    let path = session_of(
        &alice,
        &[json!({ "event_type": "deploy", "data": { "region": "eu-west" } }), json!({ "event_type": "other" })],
    );
    let refusal =
        alice.post(&format!("{path}/events"), json!({ "event_type": "deploy", "data": { "region": "us" } })).problem();
    assert!(refusal.starts_with("422 invalid_value: `data.region` does not fit the org's schema"), "{refusal}");
}

#[test]
fn capturing_only_hashes_yields_claims_without_keeping_text() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    set_policy(&alice, "capture: hashes").ok();
    let write = json!({ "event_type": "file_write", "content": "zorblat", "data": { "path": "zorblat/a.go" } });
    let run = json!({ "event_type": "command", "content": "make zorblat", "metadata": { "exit_code": "0" }, "data": { "program": "make" } });
    let path = session_of(&alice, &[write.clone(), run, json!({ "event_type": "decision", "content": "zorblat" })]);
    set_policy(&alice, "{capture: hashes, publish: {level: full}}").ok();
    let again = alice.post(&format!("{path}/events"), write).ok();
    let bundle = alice.get(&format!("{path}/export"));
    assert_eq!(app.sql().tables_holding("zorblat"), [""; 0]);
    assert_eq!(verify_text(&bundle.text)["valid"].take(), Value::Bool(true));
    assert_eq!(bundle.ok()["events"][0]["body"]["data"]["path_hash"], again["event"]["data"]["path_hash"]);
    assert!(bundle.text.contains("cg:CanWrite:go"));
    assert!(bundle.text.contains("cg:CanUseTool:make"));
}

#[test]
fn a_hook_masks_by_the_orgs_patterns_before_it_spools() {
    let mut app = App::hosted();
    let alice = app.agent("alice", "acme");
    let home = app.shell(&alice);
    fs::write(home.path("policy.yaml"), POLICY).unwrap();
    home.cg(&["policy", "set", home.path("policy.yaml").to_str().unwrap()]);
    assert_eq!(home.cg(&["policy", "test", "Call CUST-424242."]), "Call [REDACTED:customer].\n");
    let work = home.repository("work");
    home.restored(&work, "s");
    app.stop();
    // The cut at the middle of a long command falls inside the match.
    home.tool(
        &work,
        "s",
        "Bash",
        json!({ "command": format!("{} CUST-424242 {}", "x".repeat(990), "y".repeat(3_000)) }),
    );
    home.run_in(&work, &["hook"], br#"{"content": "CUST-424242", "metadata": {"ssn": "424242"}}"#);
    let spooled = all_text(&home.path("home/.contextgraph/projects"));
    assert!(spooled.contains("[REDACTED:customer]"), "{spooled}");
    assert!(!spooled.contains("CUST-42"), "{spooled}");
    assert!(!spooled.contains("424242"), "{spooled}");
}
