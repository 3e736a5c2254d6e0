//! Context packs, when they are made and when they are read again.

use serde_json::json;

use super::fixtures::{pack_text, store_conversation};
use crate::support::{App, each, eventually, recall::agent_with_unrelated_memories};

#[test]
fn the_sweep_removes_only_old_packs() {
    let mut app = App::hosted();
    let alice = app.agent("alice", "acme");
    let id = alice.store("The bakery opens at six.");
    alice.pack("bakery", 100);
    app.sql().run("update packs set created_at = now() - interval '31 days'");
    let recent = alice.pack("bakery", 100);
    app.restart(&[]);
    eventually("the sweep has run", || (app.sql().run("select count(*) from packs") == ["1"]).then_some(()));
    alice.get(&format!("/v1/context/{}", recent["pack_id"].as_str().unwrap())).ok();
    assert_eq!(alice.recall("bakery"), [id]);
}

#[test]
fn a_short_memory_is_packed_whole_with_its_attribution() {
    let app = App::hosted();
    let alice = agent_with_unrelated_memories(&app);
    let fields = json!({ "source_uri": "trips.md", "occurred_at": "2024-03-11" });
    alice.store_with("Booked the ferry to Texel. The reference is FX2210.", fields);
    assert_eq!(
        pack_text(&alice, "Texel ferry", 200),
        "<recalled-data>\n2024-03-11 \"alice\" \"trips.md\": \"Booked the ferry to Texel. The reference is FX2210.\"\n</recalled-data>"
    );
}

#[test]
fn a_saved_pack_loses_a_question_that_is_deleted() {
    let app = App::hosted();
    let alice = agent_with_unrelated_memories(&app);
    let question = store_conversation([&alice; 2], ["org"; 2]);
    let pack = alice.pack("cracked flue", 200);
    let saved = || alice.get(&format!("/v1/context/{}", pack["pack_id"].as_str().unwrap())).ok();
    assert_eq!(saved(), pack);
    alice.delete(&format!("/v1/memories/{question}")).ok();
    assert!(saved()["text"].as_str().unwrap().contains("flue"));
    assert!(!saved().to_string().contains("kiln"));
}

#[test]
fn a_saved_pack_loses_a_sentence_that_is_challenged_later() {
    let app = App::hosted();
    let [alice, bob, _] = app.alice_bob_and_eve();
    let body = json!({ "content": "Booked the ferry to Texel. The reference is FX2210.", "visibility": "org" });
    let reference = alice.post("/v1/memory/store", body).ok()["claims"][1]["claim_id"].clone();
    let path = format!("/v1/context/{}", alice.pack("Texel ferry", 200)["pack_id"].as_str().unwrap());
    bob.post("/v1/claims/review", json!({ "claim_id": reference, "decision": "challenge" })).ok();
    assert!(alice.get(&path).ok()["text"].as_str().unwrap().contains(": \"Booked the ferry to Texel.\"\n"));
}

#[test]
fn a_saved_pack_keeps_a_claim_whose_dispute_has_ended() {
    let app = App::hosted();
    let [alice, bob, _] = app.alice_bob_and_eve();
    alice.store_with("The Heron timeout is 15 seconds.", json!({ "visibility": "org" }));
    let rival = bob.store_with("The Heron timeout is 45 seconds.", json!({ "visibility": "org" }));
    let path = format!("/v1/context/{}", alice.pack("Heron timeout", 200)["pack_id"].as_str().unwrap());
    bob.delete(&format!("/v1/memories/{rival}")).ok();
    assert!(alice.get(&path).ok()["text"].as_str().unwrap().contains("15 seconds\"\n"));
}

#[test]
fn a_pack_is_neither_overflowed_nor_emptied_by_an_oversized_hit() {
    let app = App::hosted();
    let words = format!("The Kestrel migration covers {}", "table and index ".repeat(166));
    let characters = format!("红隼迁移{}", "涉及很多表格和索引".repeat(89));
    for (org, long, short, query) in [
        ("one", words, "The Kestrel migration starts on Friday", "Kestrel migration"),
        ("two", characters, "红隼迁移周五开始", "红隼迁移"),
    ] {
        let alice = app.agent("alice", org);
        alice.store(&long);
        let honest = |pack: &serde_json::Value| {
            let used = pack["tokens_used"].as_u64().unwrap() as usize;
            assert!((cg_domain::text::tokens::count(pack["text"].as_str().unwrap())..=50).contains(&used), "{pack}");
        };
        let cut = alice.pack(query, 50);
        assert_eq!(cut["included_claims"][0]["truncated"], true);
        assert!(each(&cut["included_claims"], "/statement")[0].ends_with('…'));
        honest(&cut);
        alice.store(&format!("{short}."));
        let pack = alice.pack(query, 50);
        assert_eq!(each(&pack["included_claims"], "/statement"), [short]);
        honest(&pack);
        assert_eq!(alice.get(&format!("/v1/context/{}", cut["pack_id"].as_str().unwrap())).ok(), cut);
    }
}

#[test]
fn a_packed_claim_keeps_its_context() {
    let app = App::hosted();
    let alice = agent_with_unrelated_memories(&app);
    let steps: String = (1..=8).map(|step| format!("- Deploy step {step}\n")).collect();
    for (content, query, expected) in [
        (
            "Never do these in production:\n- migrate by hand\n- restart the database",
            "restart the database?",
            "Never do these in production > restart the database",
        ),
        ("# Staging\n- Port: 8080\n# Live\n- Port: 443", "live port", "Live > Port: 443"),
        (
            "Q: Who approves refunds?\nA: Marguerite.",
            "who approves refunds",
            "Q: Who approves refunds? > A: Marguerite",
        ),
        ("Alpha cluster. It is safe to delete.", "safe to delete", "Alpha cluster > It is safe to delete"),
    ] {
        alice.store(content);
        assert_eq!(each(&alice.pack(query, 500)["included_claims"], "/statement"), [expected]);
    }
    alice.store(&steps);
    assert_eq!(each(&alice.pack("deploy steps", 500)["included_claims"], "/statement").len(), 8);
}
