//! Recall through a real Meilisearch, with no index in memory.

use rustix::process::Signal;
use serde_json::json;

use crate::support::{
    Agent, eventually, http, send,
    servers::{KEY, Meilisearch},
    tools::free_port,
};

/// Pushes earlier memories out of the newest log entries, which recall reads without Meilisearch.
fn store_filler(agent: &Agent) {
    for batch in 0..2 {
        agent.store_all((0..75).map(|number| format!("Crate {batch}-{number} left the depot.")), &json!({}));
    }
}

#[test]
fn meilisearch_proposes_only_readable_memories_even_for_typos() {
    let meilisearch = Meilisearch::start(free_port());
    let app = meilisearch.app();
    let [alice, bob, eve] = app.alice_bob_and_eve();
    let shared = alice.store_with("The kubernetes upgrade is on Friday.", json!({ "visibility": "org" }));
    let private = alice.store_with("My marmalade recipe needs quince.", json!({ "visibility": "private" }));
    let published = alice.store_with("Zeppelins need a mooring mast.", json!({ "visibility": "published" }));
    let chinese = alice.store("报销单每月月底提交。");
    store_filler(&alice);
    app.wait_until_indexed();

    // Break the log's oldest entries, so that only Meilisearch can lead to these memories.
    app.sql().run("update changes set memory_id = gen_random_uuid() where seq <= 4");
    for query in ["kubernetes", "kuberntes", "kubern"] {
        // One slow search takes Meilisearch out of use for a few seconds.
        eventually(query, || (bob.recall(query) == [shared.as_str()]).then_some(()));
        assert_eq!(eve.recall(query), [""; 0], "{query}");
    }
    for query in ["marmalade", "marmelade"] {
        eventually(query, || (alice.recall(query) == [private.as_str()]).then_some(()));
        assert_eq!(bob.recall(query), [""; 0], "{query}");
    }
    assert_eq!(eve.recall_with("zeppelin", json!({ "include_other_orgs": true })), [published]);
    assert_eq!(alice.recall("报销"), [chinese]);

    assert!(meilisearch.documents().contains("marmalade"));
    alice.delete(&format!("/v1/memories/{private}")).ok();
    assert_eq!(alice.recall("marmalade"), [""; 0]);
    app.wait_until_indexed();
    assert!(!meilisearch.documents().contains("marmalade"));
}

#[test]
fn recall_stays_right_while_meilisearch_is_slow_down_behind_or_wiped() {
    let port = free_port();
    let meilisearch = Meilisearch::start(port);
    let app = meilisearch.app();
    let [alice, bob, _] = app.alice_bob_and_eve();
    let first = alice.store_with("The quokka sleeps in the shed.", json!({ "visibility": "org" }));
    let hidden = alice.store_with("The quokka eats figs.", json!({ "visibility": "org" }));
    store_filler(&alice);
    app.wait_until_indexed();

    meilisearch.server.signal(Signal::STOP);
    alice.patch(&format!("/v1/memories/{hidden}/access"), json!({ "visibility": "private" })).ok();
    let second = alice.store_with("A wombat digs under the fence.", json!({ "visibility": "org" }));
    store_filler(&alice);
    let check = || assert_eq!([bob.recall("quokka"), bob.recall("wombat")], [[first.as_str()], [&second]]);
    check();
    meilisearch.server.signal(Signal::CONT);
    check();

    drop(meilisearch);
    check();
    eventually("the outage shows", || (app.health()["search_index"]["state"] == "unavailable").then_some(()));
    let wiped = Meilisearch::start(port);
    check();
    eventually("the index is rebuilt", || wiped.documents().contains("wombat").then_some(()));
    check();
}

#[test]
fn the_operators_reindex_drops_stray_documents() {
    let meilisearch = Meilisearch::start(free_port());
    let mut app = meilisearch.app();
    let alice = app.agent("alice", "acme");
    alice.store("The quokka sleeps in the shed.");
    app.wait_until_indexed();
    let index = meilisearch.get("/indexes")["results"][0]["uid"].as_str().unwrap().to_owned();
    let stray = http().post(format!("{}/indexes/{index}/documents", meilisearch.url)).json(&json!([{ "id": "stray" }]));
    send(stray.bearer_auth(KEY)).ok();
    eventually("it is in", || meilisearch.documents().contains("stray").then_some(()));

    assert_eq!(alice.post("/v1/admin/reindex", json!({})).status, 401);
    app.home.set(&[("CG_SERVER_URL", &app.url.clone()), ("CG_AGENT_KEY", &alice.key)]);
    assert_eq!(app.home.cg(&["reindex"]), "Rebuilt the index.\n");
    let documents = meilisearch.documents();
    assert!(documents.contains("quokka"), "{documents}");
    assert!(!documents.contains("stray"), "{documents}");
}

#[test]
fn meilisearch_counts_the_hits_of_a_common_word_in_full() {
    let meilisearch = Meilisearch::start(free_port());
    let app = meilisearch.app();
    let alice = app.agent("alice", "acme");
    for batch in 0..11 {
        alice.store_all((0..100).map(|number| format!("Crate {batch}-{number} left the depot.")), &json!({}));
    }
    app.wait_until_indexed();
    let index = meilisearch.get("/indexes")["results"][0]["uid"].take();
    let found = meilisearch.get(&format!("/indexes/{}/search?q=depot&hitsPerPage=1", index.as_str().unwrap()));
    assert_eq!(found["totalHits"], 1100);
}
