//! Crashes and stops lose nothing that was acknowledged.

use std::{collections::BTreeSet, sync::Mutex};

use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{App, each, eventually, id_of};

#[test]
fn every_acknowledged_memory_survives_a_hard_kill_under_sixteen_writers() {
    let mut app = App::hosted();
    let alice = app.agent("alice", "acme");
    let acknowledged = Mutex::new(Vec::new());
    std::thread::scope(|scope| {
        for writer in 0..16 {
            let alice = &alice;
            let acknowledged = &acknowledged;
            scope.spawn(move || {
                for note in 0..10_000 {
                    let word = format!("w{writer}n{note}x0");
                    let body = json!({ "content": format!("Norland Freight moved crate {word}.") });
                    let reply = alice.request(Method::POST, "/v1/memory/store").json(&body).send();
                    let Ok(stored) = reply.and_then(|reply| reply.error_for_status()?.json::<Value>()) else { break };
                    acknowledged.lock().unwrap().push((word, stored));
                }
            });
        }
        eventually("400 are stored", || (acknowledged.lock().unwrap().len() >= 400).then_some(()));
        app.crash_postgres();
        app.kill();
    });
    app.restart(&[]);
    let acknowledged = acknowledged.into_inner().unwrap();
    for (word, stored) in &acknowledged {
        assert_eq!(alice.recall(word), [id_of(stored)]);
    }
    let entities = acknowledged.iter().flat_map(|(_, stored)| each(&stored["entities"], "/entity_id"));
    assert_eq!(BTreeSet::from_iter(entities).len(), 1);
    assert_eq!(app.sql().run("select max(seq) = count(*) from changes"), ["t"], "the log has no gap");
}

#[test]
fn requests_get_503_until_a_crashed_postgres_has_been_restarted() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let id = alice.store("The bakery opens at six.");
    app.crash_postgres();
    let recall = || alice.post("/v1/memory/recall", json!({ "query": "bakery" }));
    eventually("it is back", || {
        let restarted = app.log().contains("starting it again");
        let reply = recall();
        assert!(reply.status == 200 || (reply.status == 503 && reply.header("Retry-After").is_some()), "{reply:?}");
        (restarted && reply.status == 200).then_some(())
    });
    let new = alice.store("The bakery closes at noon.");
    assert_eq!(alice.recall("bakery"), [new, id]);
}

#[test]
fn a_recalls_audit_entry_outlives_a_crash() {
    let mut app = App::hosted();
    let alice = app.agent("alice", "acme");
    alice.recall("anything");
    app.kill();
    app.restart(&[]);
    assert_eq!(each(&alice.get("/v1/audit").ok(), "/action"), ["register_agent", "recall"]);
}
