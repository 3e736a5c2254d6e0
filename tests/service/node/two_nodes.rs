//! Two real nodes on one database.

use std::{collections::BTreeSet, io::Read, sync::Mutex};

use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{App, eventually, id_of};

#[test]
fn a_write_on_one_node_is_seen_by_the_next_read_on_another() {
    let app = App::hosted();
    let node = app.second_node(&[]);
    let [alice, _, eve] = app.alice_bob_and_eve();
    let readers = [alice.at(&node.url), eve.at(&node.url)];
    for round in 0..10 {
        let id = alice.store_with(&format!("Crate {round} has landed."), json!({ "visibility": "published" }));
        assert!(readers.iter().all(|reader| reader.recall("crate") == [id.as_str()]));
        alice.delete(&format!("/v1/memories/{id}")).ok();
        assert!(readers.iter().all(|reader| reader.recall("crate").is_empty()));
    }
}

#[test]
fn killing_a_node_under_load_neither_loses_nor_doubles_a_write() {
    let app = App::hosted();
    let mut node = app.second_node(&[]);
    let alice = app.agent("alice", "acme");
    let acknowledged = Mutex::new(Vec::new());
    let urls = [node.url.clone(), app.url.clone()];
    std::thread::scope(|scope| {
        for writer in 0..12 {
            let alice = &alice;
            let acknowledged = &acknowledged;
            let urls = &urls;
            scope.spawn(move || {
                for note in 0..60 {
                    let word = format!("w{writer}n{note}x0");
                    // As behind a load balancer: what fails on one node is tried on the other.
                    let store = |url: &String| {
                        let request =
                            alice.at(url).request(Method::POST, "/v1/memory/store").header("Idempotency-Key", &word);
                        request
                            .json(&json!({ "content": format!("Crate {word}.") }))
                            .send()
                            .ok()?
                            .error_for_status()
                            .ok()?
                            .json::<Value>()
                            .ok()
                    };
                    let stored = urls.iter().skip(note % 2).find_map(store).unwrap();
                    acknowledged.lock().unwrap().push(id_of(&stored));
                }
            });
        }
        eventually("300 are stored", || (acknowledged.lock().unwrap().len() >= 300).then_some(()));
        node.kill();
    });
    let acknowledged = BTreeSet::from_iter(acknowledged.into_inner().unwrap());
    assert_eq!(BTreeSet::from_iter(alice.all_pages("/v1/memories?limit=500", "/memory_id")), acknowledged);
    assert_eq!(acknowledged.len(), 720);
    assert_eq!(alice.get("/v1/org").ok()["holdings"]["memories"], 720);
}

#[test]
fn a_revocation_or_suspension_takes_effect_on_another_node() {
    let app = App::hosted();
    let node = app.second_node(&[]);
    let [alice, bob, _] = app.alice_bob_and_eve();
    // More than the socket buffers hold, so that an unread export stays open.
    for _ in 0..20 {
        alice.store_all((0..9).map(|_| "word ".repeat(20_000)), &json!({}));
    }
    let is_exporting = || {
        app.sql().run("select count(*) from pg_stat_activity where query like 'select (jsonb_build_object%'") != ["0"]
    };
    for status in [401, 403] {
        let key = alice.with_key(json!({}));
        let token = key.token(json!({})).at(&node.url);
        let mut export = token.request(Method::GET, "/v1/export").send().unwrap();
        eventually("the export runs", || is_exporting().then_some(()));
        match status {
            401 => alice.delete(&key.key_path()).ok(),
            _ => bob.post(&format!("/v1/agents/{}/suspend", alice.id), json!({})).ok(),
        };
        assert_eq!(key.at(&node.url).status(), status);
        assert_eq!(token.status(), status);
        // Postgres notices only when it next sends, so wait for the node to free its export slot instead.
        eventually("the export ends", || (bob.at(&node.url).get("/v1/export").status == 200).then_some(()));
        assert!(export.read_to_end(&mut Vec::new()).is_err(), "a cut-off export must not look complete");
    }
    bob.post(&format!("/v1/agents/{}/reactivate", alice.id), json!({})).ok();
    assert_eq!(alice.at(&node.url).status(), 200);
}
