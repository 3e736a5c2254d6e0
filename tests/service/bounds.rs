//! Work is bounded by what it costs, and one org's share of it holds up no other.

use std::{
    io::{Read, Write},
    net::TcpStream,
};

use serde_json::json;

use crate::support::{App, Home, each, eventually};

/// A memory of 1,000 claims in 14 kB.
fn short_lines(number: usize) -> String {
    (0..1_000).map(|line| format!("Item {number}x{line}\n")).collect()
}

#[test]
fn a_fact_that_changes_often_has_its_history() {
    let app = App::hosted();
    let [alice, bob, _] = app.cast();
    for (author, first) in [(&alice, 0), (&bob, 100)] {
        let depths = (first..first + 100).map(|depth| format!("The queue depth is {depth}."));
        author.store_all(depths, &json!({ "visibility": "org" }));
    }
    let claim = each(&alice.get("/v1/claims?limit=1").ok(), "/claim_id").remove(0);
    let history = alice.get(&format!("/v1/claims/{claim}/history")).ok();
    assert_eq!(each(&history, "/superseded_by").iter().filter(|it| it.is_empty()).count(), 2);
}

#[test]
fn a_batch_with_too_many_claims_is_refused_whole() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let memories = Vec::from_iter((0..50).map(|number| json!({ "content": short_lines(number) })));
    let refusal = alice.post("/v1/memory/store-batch", json!({ "memories": memories })).problem();
    assert_eq!(refusal, "422 too_long: `memories` has too many claims for one reply; send it in parts");
    assert_eq!(alice.get("/v1/memories").ok(), json!([]));
}

#[test]
fn a_page_ends_early_by_its_metadata_and_the_next_has_the_rest() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    for _ in 0..300 {
        alice.post("/v1/sessions", json!({ "metadata": { "note": "word ".repeat(6_000) } })).ok();
    }
    assert!(alice.get("/v1/sessions?limit=1000").header("x-next-cursor").is_some());
    assert_eq!(alice.all_pages("/v1/sessions?limit=1000", "/session_id").len(), 300);
}

#[test]
fn replies_that_nobody_reads_stop_large_reads_of_their_org_alone() {
    let app = App::hosted();
    let [alice, _, eve] = app.cast();
    for agent in [&alice, &eve] {
        agent.store_all(
            (0..3).map(short_lines),
            &json!({ "evidence": ["word ".repeat(400)], "citations": ["word ".repeat(400)] }),
        );
    }
    let mut clients = Vec::new();
    let mut ask = || {
        let mut client = TcpStream::connect(app.url.trim_start_matches("http://")).unwrap();
        write!(client, "GET /v1/claims?limit=3000 HTTP/1.1\r\nHost: node\r\nX-Agent-Key: {}\r\n\r\n", alice.key)
            .unwrap();
        let mut status = [0; 12];
        client.read_exact(&mut status).unwrap();
        clients.push(client);
        status
    };
    assert!((0..20).any(|_| ask() == *b"HTTP/1.1 429"));
    assert_eq!([alice.get("/v1/memories?limit=1"), eve.get("/v1/claims?limit=3000")].map(|it| it.status), [200, 200]);
    drop(clients);
    eventually("the replies are freed", || (alice.get("/v1/claims?limit=3000").status == 200).then_some(()));
}

#[test]
fn a_memory_that_the_sentinels_keep_failing_on_is_set_aside() {
    let mut app = App::hosted();
    let alice = app.agent("alice", "acme");
    app.sql().run("alter table verdicts add constraint broken check (position = 0)");
    alice.store_all(["Dana owns billing. Eli owns the till.".into(), "Dana likes quinces.".into()], &json!({}));
    eventually("it is counted", || (app.health()["set_aside"] == 1).then_some(()));
    eventually("the next has its verdict", || (app.sql().run("select count(*) from verdicts") == ["1"]).then_some(()));
    app.restart(&[]);
}

#[test]
fn a_name_is_found_in_another_org_once_its_memory_is_published() {
    let app = App::hosted();
    let [alice, _, eve] = app.cast();
    let id = alice.store("Kestrel Works pays Bob Lund.");
    let paths = || eve.post("/v1/memory/relate", json!({ "entity_a": "Kestrel Works", "entity_b": "Bob Lund" })).ok();
    assert_eq!(paths(), json!([]));
    alice.patch(&format!("/v1/memories/{id}/access"), json!({ "visibility": "published" })).ok();
    assert_eq!(paths().as_array().unwrap().len(), 1);
}

#[test]
fn a_bundle_of_very_many_short_values_is_refused() {
    let home = Home::new(&[]);
    std::fs::write(home.path("bundle.json"), format!(r#"{{"keys":[{}0]}}"#, r#"{"":0},"#.repeat(300_000))).unwrap();
    let ran = home.run(&["verify", "bundle.json"]);
    assert!(ran.err.contains("a bundle may have 2000000 values beside its events"), "{}", ran.err);
}
