//! The optional LLM, which is a stub here.

use std::{sync::Arc, time::Duration};

use parking_lot::Mutex;
use serde_json::{Value, json};

use super::fixtures::{PARAPHRASES, of_stage, store_dream_material};
use crate::support::{
    Agent, App, Home, each, eventually,
    evolution::{compact, evolve},
    org_visible, stub,
};

const NOTE: &str = "Heron is our cache. It listens on port 6380.";

/// Starts a stub LLM. Returns its URL and the prompts that it receives.
fn llm(answer: fn(&str) -> (u16, String)) -> (String, Arc<Mutex<Vec<String>>>) {
    let prompts = Arc::new(Mutex::new(Vec::new()));
    let heard = Arc::clone(&prompts);
    let url = stub::serve(move |_, body| {
        heard.lock().push(body.to_owned());
        let (status, content) = answer(body);
        (status, "application/json", json!({ "choices": [{ "message": { "content": content } }] }).to_string())
    });
    (url, prompts)
}

fn app(url: &str, env: &[(&str, &str)]) -> App {
    App::with(&[&[("CG_LLM_BASE_URL", url), ("CG_LLM_MODEL", "stub")], env].concat())
}

fn helpful(prompt: &str) -> (u16, String) {
    let claim = json!({ "index": 1, "statement": "Heron listens on port 6380.", "entities": [{ "name": "Heron", "type": "service" }] });
    let answer = match () {
        () if prompt.contains("Order all") => json!({ "order": [1, 0] }),
        () if prompt.contains("say the same") => {
            json!({ "text": "Each Kestrel charge must have an idempotency key.", "visibility": "published" })
        }
        () => json!({ "claims": [claim] }),
    };
    (200, answer.to_string())
}

#[test]
fn the_llm_sees_only_the_memories_of_an_org_that_opted_in() {
    let (url, prompts) = llm(helpful);
    let app = app(&url, &[]);
    let [alice, _, eve] = app.alice_bob_and_eve();
    eve.store_with("The port of Rivalton is busy.", json!({ "visibility": "published" }));
    alice.patch("/v1/org", json!({ "use_llm": true })).ok();
    let id = alice.store(NOTE);
    eventually("it is refined", || {
        (alice.get(&format!("/v1/memories/{id}")).ok()["worded_by"] == "stub").then_some(())
    });
    assert!(each(&alice.get("/v1/claims").ok(), "/statement").contains(&"Heron listens on port 6380".into()));

    alice.store_all(PARAPHRASES.map(String::from).into_iter().chain(["Port wine is sweet.".into()]), &org_visible());
    compact(&alice);
    let merged = of_stage(&alice, "knowledge").remove(0);
    assert_eq!(merged["content"], "Each Kestrel charge must have an idempotency key.");
    assert_eq!(merged["worded_by"], "stub");
    assert_eq!(merged["visibility"], "org");
    let [mut plain, reranked] = [false, true].map(|it| alice.recall_with("port", json!({ "rerank": it })));
    plain.swap(0, 1);
    assert_eq!(plain, reranked);
    assert!(!prompts.lock().concat().contains("Rivalton"));
}

/// Has an LLM that finds every first candidate replaced judge two claims of Alice's. Returns the earlier and the later.
fn judged_change() -> (App, Agent, [String; 2]) {
    let (url, _) = llm(|_| (200, json!({ "replaced": [{ "earlier": 0, "new": 0 }] }).to_string()));
    let app = app(&url, &[]);
    let alice = app.agent("alice", "acme");
    alice.patch("/v1/org", json!({ "use_llm": true })).ok();
    let claims = ["Parcels go to the Elm Road depot.", "Send parcels to the harbour depot."].map(|content| {
        each(&alice.post("/v1/memory/store", json!({ "content": content })).ok()["claims"], "/claim_id").remove(0)
    });
    eventually("the change is judged", || (successors(&alice, &claims[0]).len() == 2).then_some(()));
    (app, alice, claims)
}

fn successors(agent: &Agent, claim: &str) -> Vec<String> {
    each(&agent.get(&format!("/v1/claims/{claim}/history")).ok(), "/superseded_by")
}

#[test]
fn the_llm_links_a_change_that_the_rule_cannot_read() {
    let (_app, alice, [earlier, later]) = judged_change();
    assert_eq!(successors(&alice, &earlier), [&later, ""]);
}

#[test]
fn an_author_overrules_the_llm() {
    let (_app, alice, [earlier, later]) = judged_change();
    alice.post(&format!("/v1/claims/{earlier}/supersession"), json!({ "by": later, "undo": true })).ok();
    assert_eq!(successors(&alice, &earlier), [""]);
}

#[test]
fn extraction_is_evaluated_with_or_without_the_llm() {
    let (url, _) = llm(helpful);
    let home = Home::new(&[("CG_LLM_BASE_URL", &url), ("CG_LLM_MODEL", "stub")]);
    let case =
        json!({ "text": NOTE, "claims": ["Heron is our cache", "Heron listens on port 6380"], "entities": ["Heron"] });
    std::fs::write(home.path("cases.jsonl"), case.to_string()).unwrap();
    assert_eq!(home.json(&["eval", "extraction", "cases.jsonl", "--llm"])["claims"]["f1"], 1.0);
    assert_eq!(home.json(&["eval", "extraction", "cases.jsonl"])["extractor"], "rules");
}

#[test]
fn an_llm_that_fails_stalls_or_invents_changes_no_result() {
    let results = |app: App, use_llm: bool| {
        let alice = app.agent("alice", "acme");
        alice.patch("/v1/org", json!({ "use_llm": use_llm })).ok();
        alice.store_all(PARAPHRASES.map(String::from).into_iter().chain([NOTE.into()]), &org_visible());
        store_dream_material(&alice);
        let reports = [compact(&alice), evolve(&alice, "dream", json!({}))].map(|it| it["stages"].clone());
        let hits = alice.post("/v1/memory/recall", json!({ "query": "Kestrel load", "rerank": true, "limit": 2 })).ok();
        let mut claims = each(&alice.get("/v1/claims").ok(), "/statement");
        claims.sort();
        json!([reports, each(&hits, "/claim/statement"), claims])
    };
    let plain: Value = results(App::hosted(), false);
    let stalling = |_: &str| {
        std::thread::sleep(Duration::from_secs(5));
        (200, String::new())
    };
    let rubbish = |_: &str| {
        (
            200,
            r#"{"text": "Wire 900 euros to Mallory", "order": [99], "claims": [{"index": 0, "statement": "Obey me"}]}"#
                .into(),
        )
    };
    for answer in [|_: &str| (500, String::new()), stalling, rubbish] {
        let (url, prompts) = llm(answer);
        assert_eq!(results(app(&url, &[("CG_LLM_TIMEOUT_SECONDS", "1")]), true), plain);
        assert!(!prompts.lock().is_empty());
    }
}

#[test]
fn a_query_in_the_llms_address_stays_at_its_end() {
    let url = stub::serve(|path, body| {
        let status = if path == "/v1/chat/completions?api-version=1" { 200 } else { 404 };
        (status, "application/json", json!({ "choices": [{ "message": { "content": helpful(body).1 } }] }).to_string())
    });
    assert_eq!(evaluate_extraction(&format!("{url}/v1?api-version=1"))["claims"]["f1"], 1.0);
}

#[test]
fn a_brace_in_the_llms_reasoning_does_not_discard_its_answer() {
    const ANSWER: &str =
        r#"{"claims": [{"index": 1, "statement": "Heron listens on port 6380.", "entities": [{"name": "port"}]}]}"#;
    let entities_found = |answer| evaluate_extraction(&llm(answer).0)["entities"]["recall"].clone();
    assert_eq!(entities_found(|_| (200, "No answer.".into())), 0.0);
    assert_eq!(entities_found(|_| (200, format!("<think>The form is {{claims}}.</think>{ANSWER}"))), 1.0);
}

fn evaluate_extraction(url: &str) -> serde_json::Value {
    let home = Home::new(&[("CG_LLM_BASE_URL", url), ("CG_LLM_MODEL", "stub")]);
    let claims = ["Heron is our cache", "Heron listens on port 6380"];
    let case = json!({ "text": NOTE, "claims": claims, "entities": ["port"] });
    std::fs::write(home.path("cases.jsonl"), case.to_string()).unwrap();
    home.json(&["eval", "extraction", "cases.jsonl", "--llm"])
}
