//! Facts that change, are disputed, or only look alike.

use serde_json::json;

use crate::support::{
    Agent, App, each,
    memories::{packed_memories, store_dated, with_and_without_index},
    recall::hits,
};

fn claim_of(agent: &Agent, memory: &str) -> String {
    let claims = agent.get("/v1/claims").ok();
    let claim = claims.as_array().unwrap().iter().find(|claim| claim["memory_id"] == memory).unwrap();
    claim["claim_id"].as_str().unwrap().to_owned()
}

#[test]
fn a_fact_that_changes_often_keeps_its_history() {
    let app = App::hosted();
    let [alice, bob, _] = app.alice_bob_and_eve();
    for (author, first) in [(&alice, 0), (&bob, 100)] {
        let depths = (first..first + 100).map(|depth| format!("The queue depth is {depth}."));
        author.store_all(depths, &json!({ "visibility": "org" }));
    }
    let claim = each(&alice.get("/v1/claims?limit=1").ok(), "/claim_id").remove(0);
    let history = alice.get(&format!("/v1/claims/{claim}/history")).ok();
    assert_eq!(each(&history, "/superseded_by").iter().filter(|it| it.is_empty()).count(), 2);
}

#[test]
fn similar_facts_do_not_supersede_each_other() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let rooms =
        [14, 15].map(|room| alice.store(&format!("Cold room {room} is checked by the night porter every two hours.")));
    alice.store("Ines leads the audit team.");
    alice.store("Ines maintains the audit dashboard.");
    assert_eq!(alice.recall("cold room 14")[0], rooms[0]);
    assert_eq!(alice.recall("cold room 15")[0], rooms[1]);
    assert!(rooms.iter().all(|room| packed_memories(&alice, "cold rooms").contains(room)));
    for query in ["Ines", "cold rooms"] {
        assert_eq!(each(&hits(&alice, query), "/superseded_by"), ["", ""], "{query}");
    }
    assert_eq!(each(&hits(&alice, "cold room 14"), "/entities/0/name"), ["Cold room 14", "Cold room 15"]);
}

#[test]
fn the_later_statement_comes_first_in_whichever_order_they_arrive() {
    let cases = [
        (
            "Interns may merge to the release branch.",
            "Interns may not merge to the release branch.",
            "May interns merge?",
        ),
        (
            "The Heron admin port is 7010.",
            "The Heron admin port was changed and is now 7443.",
            "What is the Heron admin port?",
        ),
        ("Odile works at Fenwick Mills.", "Odile works at Brightwater.", "Where does Odile work?"),
    ];
    with_and_without_index(|app| {
        for (org, is_reversed) in [("acme", false), ("rival", true)] {
            let agent = app.agent("alice", org);
            for (old, new, query) in cases {
                let first = is_reversed.then(|| store_dated(&agent, new, "2025-05-01"));
                let old = store_dated(&agent, old, "2021-01-10");
                let new = first.unwrap_or_else(|| store_dated(&agent, new, "2025-05-01"));
                let found = hits(&agent, query);
                assert_eq!(each(&found, "/claim/memory_id")[..2], [new.as_str(), &old], "{query}");
                assert_eq!(each(&found, "/superseded_by")[..2], ["", &claim_of(&agent, &new)], "{query}");
                assert_eq!(packed_memories(&agent, query)[0], new, "{query}");
                agent.get(&format!("/v1/memories/{old}")).ok();
            }
        }
    });
}

#[test]
fn a_conflict_is_hidden_from_a_reader_of_only_one_side() {
    let app = App::hosted();
    let [alice, bob, _] = app.alice_bob_and_eve();
    let query = "What is the Heron admin port?";
    let first = store_dated(&alice, "The Heron admin port is 7010.", "2025-01-10");
    bob.store_with("The Heron admin port is 7443.", json!({ "visibility": "private" }));
    let carol = app.agent("carol", "acme");
    assert_eq!(hits(&carol, query)[0]["conflicts_with"], json!([]));
    assert_eq!(
        carol.get(&format!("/v1/claims/{}/history", claim_of(&carol, &first))).ok().as_array().unwrap().len(),
        1
    );
}

#[test]
fn a_conflict_is_shown_to_a_reader_of_both_sides() {
    let app = App::hosted();
    let [alice, bob, _] = app.alice_bob_and_eve();
    let query = "What is the Heron admin port?";
    let first = store_dated(&alice, "The Heron admin port is 7010.", "2025-01-10");
    let hidden = bob.store_with("The Heron admin port is 7443.", json!({ "visibility": "private" }));
    let pack = bob.pack(query, 500);
    let mut sides = each(&pack["conflicting_claims"], "/source_memory_id");
    sides.sort();
    assert_eq!(sides, [first.as_str(), &hidden]);
    assert!(["7010", "7443", "alice", "bob"].iter().all(|it| pack["text"].as_str().unwrap().contains(it)), "{pack}");
    assert_eq!(each(&hits(&bob, query), "/superseded_by"), ["", ""]);
}

#[test]
fn neither_author_can_supersede_the_others_claim() {
    let app = App::hosted();
    let [alice, bob, _] = app.alice_bob_and_eve();
    let first = store_dated(&alice, "The Heron admin port is 7010.", "2025-01-10");
    let hidden = bob.store_with("The Heron admin port is 7443.", json!({ "visibility": "private" }));
    let theirs = claim_of(&bob, &first);
    let own = claim_of(&bob, &hidden);
    assert_eq!(bob.post(&format!("/v1/claims/{theirs}/supersession"), json!({ "by": own })).status, 403);
    assert_eq!(bob.post(&format!("/v1/claims/{own}/supersession"), json!({ "by": theirs, "undo": true })).status, 403);
}

#[test]
fn a_supersession_ends_when_the_successor_is_deleted() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let memories = [("7010", "2024-01-01"), ("7443", "2024-06-01"), ("8000", "2025-01-01")]
        .map(|(port, day)| store_dated(&alice, &format!("The Heron admin port is {port}."), day));
    let [first, second, third] = memories.each_ref().map(|memory| claim_of(&alice, memory));
    let history = |claim: &str| each(&alice.get(&format!("/v1/claims/{claim}/history")).ok(), "/superseded_by");
    assert_eq!(history(&second), [second.as_str(), &third, ""]);

    alice.delete(&format!("/v1/memories/{}", memories[2])).ok();
    assert_eq!(history(&first), [second.as_str(), ""]);
}

#[test]
fn a_supersession_can_be_undone() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let memories = [("7010", "2024-01-01"), ("7443", "2024-06-01"), ("8000", "2025-01-01")]
        .map(|(port, day)| store_dated(&alice, &format!("The Heron admin port is {port}."), day));
    let [first, second, _] = memories.each_ref().map(|memory| claim_of(&alice, memory));
    alice.delete(&format!("/v1/memories/{}", memories[2])).ok();
    let rule = |older: &str, body| alice.post(&format!("/v1/claims/{older}/supersession"), body);
    rule(&first, json!({ "by": second, "undo": true })).ok();
    assert_eq!(each(&hits(&alice, "Heron admin port"), "/superseded_by"), ["", ""]);
}

#[test]
fn a_stated_supersession_lasts_until_its_successor_is_deleted() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let memories = [("7010", "2024-01-01"), ("7443", "2024-06-01"), ("8000", "2025-01-01")]
        .map(|(port, day)| store_dated(&alice, &format!("The Heron admin port is {port}."), day));
    let [first, second, _] = memories.each_ref().map(|memory| claim_of(&alice, memory));
    let history = |claim: &str| each(&alice.get(&format!("/v1/claims/{claim}/history")).ok(), "/superseded_by");
    alice.delete(&format!("/v1/memories/{}", memories[2])).ok();
    let rule = |older: &str, body| alice.post(&format!("/v1/claims/{older}/supersession"), body);
    rule(&first, json!({ "by": second, "undo": true })).ok();

    let retired = store_dated(&alice, "We switched that service off.", "2025-02-01");
    // Each request replaces the one before.
    for undo in [false, false, true, false] {
        rule(&second, json!({ "by": claim_of(&alice, &retired), "undo": undo })).ok();
    }
    assert_eq!(alice.recall("7443")[..2], [retired.as_str(), &memories[1]]);
    alice.delete(&format!("/v1/memories/{retired}")).ok();
    assert_eq!(history(&second), [""]);
    assert!(rule(&first, json!({ "by": first })).problem().contains("must be another claim"));
}
