//! Facts that change, are disputed, or only look alike.

use serde_json::{Value, json};

use crate::support::{Agent, App, each};

fn dated(agent: &Agent, content: &str, day: &str) -> String {
    agent.store_with(content, json!({ "occurred_at": day, "visibility": "org" }))
}

fn hits(agent: &Agent, query: &str) -> Value {
    agent.post("/v1/memory/recall", json!({ "query": query })).ok()
}

fn claim_of(agent: &Agent, memory: &str) -> String {
    let claims = agent.get("/v1/claims").ok();
    let claim = claims.as_array().unwrap().iter().find(|claim| claim["memory_id"] == memory).unwrap();
    claim["claim_id"].as_str().unwrap().to_owned()
}

fn packed(agent: &Agent, query: &str) -> Vec<String> {
    each(&agent.pack(query, 500)["included_claims"], "/source_memory_id")
}

/// Each holds with a view and without one.
fn both_ways(check: impl Fn(&App)) {
    check(&App::hosted());
    check(&App::with(&[("CG_VIEW_MEMORY_MB", "0")]));
}

#[test]
fn look_alikes_all_stay_current() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let rooms =
        [14, 15].map(|room| alice.store(&format!("Cold room {room} is checked by the night porter every two hours.")));
    alice.store("Ines leads the audit team.");
    alice.store("Ines maintains the audit dashboard.");
    assert_eq!([&alice.recall("cold room 14")[0], &alice.recall("cold room 15")[0]], [&rooms[0], &rooms[1]]);
    assert!(rooms.iter().all(|room| packed(&alice, "cold rooms").contains(room)));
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
    both_ways(|app| {
        for (org, is_reversed) in [("acme", false), ("rival", true)] {
            let agent = app.agent("alice", org);
            for (old, new, query) in cases {
                let first = is_reversed.then(|| dated(&agent, new, "2025-05-01"));
                let old = dated(&agent, old, "2021-01-10");
                let new = first.unwrap_or_else(|| dated(&agent, new, "2025-05-01"));
                let found = hits(&agent, query);
                assert_eq!(each(&found, "/claim/memory_id")[..2], [new.as_str(), &old], "{query}");
                assert_eq!(each(&found, "/superseded_by")[..2], ["", &claim_of(&agent, &new)], "{query}");
                assert_eq!(packed(&agent, query)[0], new, "{query}");
                agent.get(&format!("/v1/memories/{old}")).ok();
            }
        }
    });
}

#[test]
fn age_alone_does_not_sink_a_fact() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let old = dated(&alice, "The Heron admin port is 7010.", "2015-01-10");
    for newer in ["The Egret admin port is 7443.", "Heron was deployed twice.", "The Heron metrics port is 9100."] {
        dated(&alice, newer, "2025-05-01");
    }
    assert_eq!(alice.recall("What is the Heron admin port?")[0], old);
}

#[test]
fn a_relative_date_is_read_against_its_own_memory() {
    both_ways(|app| {
        let alice = app.agent("alice", "acme");
        let boiler = dated(&alice, "The boiler was serviced yesterday.", "2024-03-12");
        let lift = dated(&alice, "The lift was serviced yesterday.", "2024-08-02");
        let sameday = dated(&alice, "The pump was serviced yesterday.", "2024-03-11");
        assert_eq!(alice.recall("What was serviced on 1 August 2024?")[0], lift);
        assert_eq!(alice.recall("What was serviced on 10 March 2024?")[0], sameday);
        alice.delete(&format!("/v1/memories/{sameday}")).ok();
        let found = hits(&alice, "What was serviced on 11 March 2024?");
        assert_eq!(found[0]["claim"]["memory_id"], boiler);
        assert_eq!(found[0]["memory_content"], "The boiler was serviced yesterday.");
        assert!(found[0]["claim"]["occurred_at"].as_str().unwrap().starts_with("2024-03-12"));
        assert!(alice.pack("boiler", 200)["text"].as_str().unwrap().contains("2024-03-12"));
    });
}

#[test]
fn authors_who_disagree_are_both_shown_to_those_who_may_read_both() {
    let app = App::hosted();
    let [alice, bob, _] = app.cast();
    let carol = app.agent("carol", "acme");
    let query = "What is the Heron admin port?";
    let first = dated(&alice, "The Heron admin port is 7010.", "2025-01-10");
    let hidden = bob.store_with("The Heron admin port is 7443.", json!({ "visibility": "private" }));
    assert_eq!(hits(&carol, query)[0]["conflicts_with"], json!([]));
    assert_eq!(
        carol.get(&format!("/v1/claims/{}/history", claim_of(&carol, &first))).ok().as_array().unwrap().len(),
        1
    );

    let pack = bob.pack(query, 500);
    let mut sides = each(&pack["conflicting_claims"], "/source_memory_id");
    sides.sort();
    assert_eq!(sides, [first.as_str(), &hidden]);
    assert!(["7010", "7443", "alice", "bob"].iter().all(|it| pack["text"].as_str().unwrap().contains(it)), "{pack}");
    assert_eq!(each(&hits(&bob, query), "/superseded_by"), ["", ""]);

    // Neither side can end the dispute by its word on the other's claim.
    let theirs = claim_of(&bob, &first);
    let own = claim_of(&bob, &hidden);
    assert_eq!(bob.post(&format!("/v1/claims/{theirs}/supersession"), json!({ "by": own })).status, 403);
    assert_eq!(bob.post(&format!("/v1/claims/{own}/supersession"), json!({ "by": theirs, "undo": true })).status, 403);
}

#[test]
fn a_supersession_can_be_stated_and_undone_and_ends_with_the_successor() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let memories = [("7010", "2024-01-01"), ("7443", "2024-06-01"), ("8000", "2025-01-01")]
        .map(|(port, day)| dated(&alice, &format!("The Heron admin port is {port}."), day));
    let [first, second, third] = memories.each_ref().map(|memory| claim_of(&alice, memory));
    let history = |claim: &str| each(&alice.get(&format!("/v1/claims/{claim}/history")).ok(), "/superseded_by");
    assert_eq!(history(&second), [second.as_str(), &third, ""]);

    alice.delete(&format!("/v1/memories/{}", memories[2])).ok();
    assert_eq!(history(&first), [second.as_str(), ""]);
    let rule = |older: &str, body| alice.post(&format!("/v1/claims/{older}/supersession"), body);
    rule(&first, json!({ "by": second, "undo": true })).ok();
    assert_eq!(each(&hits(&alice, "Heron admin port"), "/superseded_by"), ["", ""]);

    let retired = dated(&alice, "We switched that service off.", "2025-02-01");
    // Each takes the place of the one before.
    for undo in [false, false, true, false] {
        rule(&second, json!({ "by": claim_of(&alice, &retired), "undo": undo })).ok();
    }
    assert_eq!(alice.recall("7443")[..2], [retired.as_str(), &memories[1]]);
    alice.delete(&format!("/v1/memories/{retired}")).ok();
    assert_eq!(history(&second), [""]);
    assert!(rule(&first, json!({ "by": first })).problem().contains("must be another claim"));
}

#[test]
fn filters_narrow_recall_and_packs() {
    both_ways(|app| {
        let [alice, bob, _] = app.cast();
        let old = dated(&alice, "The Heron admin port is 7010.", "2024-01-10T09:00:00Z");
        let new = dated(&alice, "The Heron admin port is 7443.", "2024-05-01");
        let fields = json!({ "visibility": "org", "source_uri": "wiki://heron", "metadata": { "team": "ops" } });
        let note = bob.store_with("Heron runs on two hosts.", fields);
        for (filter, expected) in [
            (json!({ "as_of": "10 January 2024" }), vec![&old]),
            (json!({ "as_of": "2024-01-10T08:00:00Z" }), vec![]),
            (json!({ "since": "2024-02-01", "until": "2024-06-01" }), vec![&new]),
            (json!({ "until": "2024-05-01" }), vec![&old]),
            (json!({ "author": "BOB" }), vec![&note]),
            (json!({ "author": alice.id }), vec![&new, &old]),
            (json!({ "source_uri": "wiki://heron" }), vec![&note]),
            (json!({ "metadata": { "team": "ops" } }), vec![&note]),
            (json!({ "metadata": { "team": "ops", "site": "east" } }), vec![]),
        ] {
            assert_eq!(Vec::from_iter(&alice.recall_with("Heron", filter.clone())), expected, "{filter}");
            let mut body = filter.clone();
            body["query"] = "Heron".into();
            let pack = each(&alice.post("/v1/context/compile", body).ok()["included_claims"], "/source_memory_id");
            assert!(
                pack.first() == expected.first().copied() && pack.iter().all(|it| expected.contains(&it)),
                "{filter}"
            );
        }
        let then = alice.post("/v1/memory/recall", json!({ "query": "Heron", "as_of": "2024-02-01" })).ok();
        assert_eq!(then[0]["superseded_by"], "");
    });
}

#[test]
fn a_value_that_comes_back_is_found_in_each_of_its_times() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let [first, _, last] = [(80, "2024-01-01"), (81, "2024-02-01"), (80, "2024-03-01")]
        .map(|(port, day)| dated(&alice, &format!("The Heron port is {port}."), day));
    assert_eq!(alice.recall("Heron port")[0], last);
    assert_eq!(alice.recall_with("Heron port", json!({ "until": "2024-01-15" })), [first]);
    assert_eq!(packed(&alice, "What is the Heron port today?"), [last]);
    assert_eq!(alice.recall("What happened on 1 March 2023?"), [""; 0]);
}

#[test]
fn an_unreadable_filter_is_refused_with_the_accepted_forms() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    for path in ["/v1/memory/recall", "/v1/context/compile"] {
        for field in ["as_of", "since", "until"] {
            let problem = alice.post(path, json!({ "query": "a", field: "01/02/2024" })).problem();
            assert!(
                problem.starts_with("422") && problem.contains(&format!("`{field}` must be a date such as")),
                "{problem}"
            );
        }
        let problem = alice.post(path, json!({ "query": "a", "metadata": ["team"] })).problem();
        assert!(problem.starts_with("422") && problem.contains("metadata"), "{problem}");
    }
}
