//! The compact pass: merging, promotion and decay.

use serde_json::json;

use super::fixtures::{KEYS, converged, evidence, let_pass, memory, of_stage, org, report_uses};
use crate::support::{App, each, eventually, evolution::compact};

#[test]
fn a_used_claim_is_promoted_and_a_procedure_distilled_only_once_old_enough() {
    let app = App::hosted();
    let [alice, bob, _] = app.cast();
    let steps = "1. Pause the deploy queue.\n2. Deploy the last good tag.\n3. Watch the error rate.";
    let [fact, procedure, doubted] = ["Kestrel drains in forty seconds.", steps, "Heron restarts at dawn each day."]
        .map(|it| alice.store_with(it, org()));
    [&fact, &procedure, &doubted].into_iter().for_each(|id| report_uses(&bob, id, 5));
    let claim = &alice.post("/v1/memory/recall", json!({ "query": "Heron" })).ok()[0]["claim"]["claim_id"];
    bob.post("/v1/claims/review", json!({ "claim_id": claim, "decision": "challenge" })).ok();
    let reasons = std::collections::BTreeSet::from_iter(each(&compact(&alice)["events"], "/reason"));
    assert_eq!(Vec::from_iter(reasons), ["disputed", "young"]);
    let_pass(&app, 25);
    assert_eq!(compact(&alice)["distilled"], 0);
    assert_eq!(alice.recall_with("Kestrel Heron", json!({ "stage": "knowledge" })), [fact]);
    let_pass(&app, 48);
    assert_eq!((&compact(&alice)["distilled"], &alice.get("/v1/skills").ok()[0]["body"]), (&json!(1), &json!(steps)));
}

#[test]
fn what_compact_made_stays_away_once_it_is_deleted() {
    let app = App::hosted();
    let (agents, _, made) = converged(&app);
    let author = agents.iter().find(|it| memory(it, &made)["agent_id"] == it.id).unwrap();
    author.delete(&format!("/v1/memories/{made}")).ok();
    compact(author);
    assert_eq!(author.get(&format!("/v1/memories/{made}")).status, 404);
}

#[test]
fn decay_goes_by_the_clock_however_often_compact_runs_and_can_be_undone() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let [fading, _] =
        ["transient", "permanent"].map(|it| alice.store_with(&format!("A {it} remark."), json!({ "stability": it })));
    for _ in 0..23 {
        let_pass(&app, 24);
        assert_eq!(compact(&alice)["archived"], 0);
    }
    let_pass(&app, 24);
    assert_eq!((&compact(&alice)["archived"], alice.recall("remark").len()), (&json!(1), 1));
    alice.patch(&format!("/v1/memories/{fading}/curation"), json!({ "curation_status": "active" })).ok();
    assert_eq!((&compact(&alice)["archived"], alice.recall("remark").len()), (&json!(0), 2));
    assert!(
        !memory(&alice, &alice.store_with("Soon gone.", json!({ "stability": "ephemeral" })))["expires_at"].is_null()
    );
}

#[test]
fn paraphrases_merge_and_only_a_real_conflict_is_refuted() {
    let app = App::with(&[("CG_EMBEDDING_MODEL", "")]);
    let [alice, bob, _] = app.cast();
    alice.store_all(["The Atlas backup runs every night.", "The Kestrel port is 8080."].map(String::from), &org());
    bob.store_all(["The Atlas backup is run nightly.", "The Kestrel port is 9090."].map(String::from), &org());
    app.wait_until_indexed();
    let report = compact(&alice);
    assert_eq!(
        (&report["converged"], &report["conflicts"], alice.recall("Kestrel port").len()),
        (&json!(1), &json!(1), 2),
        "{report:#}"
    );
    assert_eq!(
        evidence(&alice, report["events"][0]["item_id"].as_str().unwrap())["conflicts"].as_array().unwrap().len(),
        1
    );
}

#[test]
fn the_background_pass_finds_what_is_new_and_tool_specs_come_in_each_shape() {
    let app = App::with(&[("CG_EVOLUTION_SECONDS", "1")]);
    let [alice, bob, _] = app.cast();
    alice.store_all(KEYS.map(String::from), &org());
    eventually("they converge", || (of_stage(&bob, "knowledge").len() == 1).then_some(()));

    alice
        .post(
            "/v1/import",
            json!({ "records": [{ "name": "weather", "inputSchema": { "type": "object" } }], "visibility": "org" }),
        )
        .ok();
    let names = |format: &str, pointer| {
        each(&bob.get(&format!("/v1/tools?skills=true&format={format}")).ok(), pointer).join(" ")
    };
    let ours = "contextgraph_recall contextgraph_expand contextgraph_store contextgraph_feedback";
    assert_eq!(names("mcp", "/name"), ours);
    let skill = bob.get("/v1/skills").ok()[0].clone();
    let own = alice.with_key(json!({ "scopes": ["read", "review"] }));
    assert_eq!(
        own.patch(&format!("/v1/skills/{}", skill["skill_id"].as_str().unwrap()), json!({ "status": "validated" }))
            .status,
        403
    );
    bob.post("/v1/claims/review", json!({ "claim_id": skill["claim_id"], "decision": "attest" })).ok();
    assert_eq!(names("openai", "/function/name"), format!("{ours} weather"));
    assert_eq!(names("anthropic", "/input_schema/type"), ["object"; 5].join(" "));
    assert!(
        bob.call_tool("skills", json!({})).contains("weather")
            && bob.call_tool("compact", json!({})).contains("succeeded")
    );
}

#[test]
fn a_fact_that_was_said_again_keeps_its_last_date_and_what_it_replaced_stays_out_of_a_pack() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let say = |text: &str, month: u32| alice.store_with(text, json!({ "occurred_at": format!("2025-0{month}-01") }));
    let pack = |query: &str| alice.pack(query, 500)["text"].as_str().unwrap().to_owned();
    [(5, 1), (8, 2), (5, 3), (5, 4)]
        .into_iter()
        .for_each(|(it, month)| drop(say(&format!("The timeout is {it} seconds."), month)));
    assert!(!pack("timeout").contains("8 seconds"), "{}", pack("timeout"));
    say("Der Port ist 80.", 1);
    for month in [3, 5] {
        say("Der Port ist 80.", month);
        compact(&alice);
        assert!(pack("Port").contains(&format!("2025-0{month}-01")), "{}", pack("Port"));
    }
}
