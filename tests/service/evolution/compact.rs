//! The compact pass: merging, promotion and decay.

use serde_json::json;

use super::fixtures::{PARAPHRASES, advance_clock, evidence, memory, merged_notes, of_stage, report_uses};
use crate::support::{App, each, eventually, evolution::compact, org_visible};

#[test]
fn a_merged_memory_is_recalled_in_place_of_its_sources() {
    let app = App::hosted();
    let ([alice, _, _], _, merged) = merged_notes(&app);
    assert_eq!(alice.recall("idempotency key")[0], merged, "the stage breaks the tie");
    assert_eq!(alice.pack("idempotency key", 500)["included_claims"].as_array().unwrap().len(), 1);
}

#[test]
fn a_used_memory_advances_a_stage_only_once_it_is_old_enough() {
    let app = App::hosted();
    let [alice, bob, _] = app.alice_bob_and_eve();
    let steps = "1. Pause the deploy queue.\n2. Deploy the last good tag.\n3. Watch the error rate.";
    let [fact, procedure, doubted] = ["Kestrel drains in forty seconds.", steps, "Heron restarts at dawn each day."]
        .map(|it| alice.store_with(it, org_visible()));
    [&fact, &procedure, &doubted].into_iter().for_each(|id| report_uses(&bob, id, 5));
    let claim = &alice.post("/v1/memory/recall", json!({ "query": "Heron" })).ok()[0]["claim"]["claim_id"];
    bob.post("/v1/claims/review", json!({ "claim_id": claim, "decision": "challenge" })).ok();
    let reasons = std::collections::BTreeSet::from_iter(each(&compact(&alice)["events"], "/reason"));
    assert_eq!(Vec::from_iter(reasons), ["disputed", "young"]);
    advance_clock(&app, 25);
    assert_eq!(compact(&alice)["distilled"], 0);
    assert_eq!(alice.recall_with("Kestrel Heron", json!({ "stage": "knowledge" })), [fact]);
    advance_clock(&app, 48);
    assert_eq!(compact(&alice)["distilled"], 1);
    assert_eq!(alice.get("/v1/skills").ok()[0]["body"], json!(steps));
}

#[test]
fn compact_does_not_recreate_a_deleted_result() {
    let app = App::hosted();
    let (agents, _, made) = merged_notes(&app);
    let author = agents.iter().find(|it| memory(it, &made)["agent_id"] == it.id).unwrap();
    author.delete(&format!("/v1/memories/{made}")).ok();
    compact(author);
    assert_eq!(author.get(&format!("/v1/memories/{made}")).status, 404);
}

#[test]
fn decay_goes_by_the_clock_however_often_compact_runs() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let [fading, _] =
        ["transient", "permanent"].map(|it| alice.store_with(&format!("A {it} remark."), json!({ "stability": it })));
    for _ in 0..23 {
        advance_clock(&app, 24);
        assert_eq!(compact(&alice)["archived"], 0);
    }
    advance_clock(&app, 24);
    assert_eq!(compact(&alice)["archived"], 1);
    assert_eq!(alice.recall("remark").len(), 1);
    alice.patch(&format!("/v1/memories/{fading}/curation"), json!({ "curation_status": "active" })).ok();
    assert_eq!(compact(&alice)["archived"], 0);
    assert_eq!(alice.recall("remark").len(), 2);
}

#[test]
fn an_ephemeral_memory_gets_an_expiry() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    assert!(
        !memory(&alice, &alice.store_with("Soon gone.", json!({ "stability": "ephemeral" })))["expires_at"].is_null()
    );
}

#[test]
fn the_default_model_tells_a_paraphrase_from_a_conflict() {
    let app = App::with(&[("CG_EMBEDDING_MODEL", "")]);
    let [alice, bob, _] = app.alice_bob_and_eve();
    alice.store_all(
        ["The Atlas backup runs every night.", "The Kestrel port is 8080."].map(String::from),
        &org_visible(),
    );
    bob.store_all(["The Atlas backup is run nightly.", "The Kestrel port is 9090."].map(String::from), &org_visible());
    app.wait_until_indexed();
    let report = compact(&alice);
    assert_eq!(report["converged"], 1, "{report:#}");
    assert_eq!(report["conflicts"], 1, "{report:#}");
    assert_eq!(alice.recall("Kestrel port").len(), 2, "{report:#}");
    assert_eq!(
        evidence(&alice, report["events"][0]["item_id"].as_str().unwrap())["conflicts"].as_array().unwrap().len(),
        1
    );
}

#[test]
fn compact_runs_in_the_background() {
    let app = App::with(&[("CG_EVOLUTION_SECONDS", "1")]);
    let [alice, bob, _] = app.alice_bob_and_eve();
    alice.store_all(PARAPHRASES.map(String::from), &org_visible());
    eventually("they converge", || (of_stage(&bob, "knowledge").len() == 1).then_some(()));
}

#[test]
fn a_value_that_was_replaced_by_a_repeated_fact_stays_out_of_a_pack() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let say = |text: &str, month: u32| alice.store_with(text, json!({ "occurred_at": format!("2025-0{month}-01") }));
    let pack = |query: &str| alice.pack(query, 500)["text"].as_str().unwrap().to_owned();
    [(5, 1), (8, 2), (5, 3), (5, 4)]
        .into_iter()
        .for_each(|(it, month)| drop(say(&format!("The timeout is {it} seconds."), month)));
    assert!(!pack("timeout").contains("8 seconds"), "{}", pack("timeout"));
}

#[test]
fn a_repeated_fact_keeps_its_latest_date() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let say = |text: &str, month: u32| alice.store_with(text, json!({ "occurred_at": format!("2025-0{month}-01") }));
    let pack = |query: &str| alice.pack(query, 500)["text"].as_str().unwrap().to_owned();
    say("Der Port ist 80.", 1);
    for month in [3, 5] {
        say("Der Port ist 80.", month);
        compact(&alice);
        assert!(pack("Port").contains(&format!("2025-0{month}-01")), "{}", pack("Port"));
    }
}
