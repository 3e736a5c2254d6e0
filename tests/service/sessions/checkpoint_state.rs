//! Older checkpoints drop their stored state, which is rebuilt when it is read.

use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{ADMIN_KEY, Agent, App, send};

/// Sessions that each fork the one before, and take two checkpoints. Returns the replies to the second ones.
fn lineage(author: &Agent, count: usize) -> Vec<Value> {
    let mut path = format!(
        "/v1/sessions/{}",
        author.post("/v1/sessions", json!({ "scope": "shop" })).ok()["session_id"].as_str().unwrap()
    );
    let work = |number: usize| {
        if number > 0 {
            path = format!(
                "/v1/sessions/{}",
                author.post(&format!("{path}/fork"), json!({})).ok()["session_id"].as_str().unwrap()
            );
        }
        let decide = |content: String| {
            author
                .post(
                    &format!("{path}/events"),
                    json!({ "event_type": "decision", "content": content, "auto_checkpoint": true }),
                )
                .ok()
        };
        decide(format!("Module {number} stays."));
        decide(format!("Table {number} goes."))
    };
    (0..count).map(work).collect()
}

fn session_path(recorded: &Value) -> String {
    format!("/v1/sessions/{}", recorded["checkpoint"]["session_id"].as_str().unwrap())
}

#[test]
fn only_the_latest_checkpoint_of_a_lineage_keeps_its_state() {
    let app = App::hosted();
    lineage(&app.agent("alice", "acme"), 4);
    assert_eq!(app.sql().run("select count(*) from checkpoints where state <> ''"), ["1"]);
}

#[test]
fn a_checkpoint_without_stored_state_reads_as_before() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    for recorded in lineage(&alice, 4) {
        let path = session_path(&recorded);
        assert_eq!(alice.get(&format!("{path}/checkpoints")).ok()[1], recorded["checkpoint"]);
        assert_eq!(alice.get(&format!("{path}/resume")).ok()["delta_pack"], recorded["delta_pack"]);
    }
}

#[test]
fn a_checkpoint_without_stored_state_reads_the_same_after_an_export() {
    let [old, new] = [(); 2].map(|()| App::hosted());
    let alice = old.agent("alice", "acme");
    let owner = old.person("owner", "acme");
    let first = lineage(&alice, 2).remove(0);
    let import = new.request(Method::POST, "/v1/admin/import").header("X-Admin-Key", ADMIN_KEY);
    send(import.body(owner.get("/v1/export").text)).ok();
    let resumed = alice.at(&new.url).get(&format!("{}/resume", session_path(&first))).ok();
    assert_eq!(resumed["delta_pack"], first["delta_pack"]);
}

#[test]
fn a_long_lineage_loses_only_what_its_deleted_session_said() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let all = lineage(&alice, 55);
    assert_eq!(app.sql().run("select count(*) from checkpoints where state <> ''"), ["2"]);
    alice.delete(&session_path(&all[0])).ok();
    assert_eq!(app.sql().tables_holding("Module 0 "), [""; 0]);
    let pack = alice.get(&format!("{}/resume", session_path(&all[54]))).ok()["delta_pack"].clone();
    let omitted = pack["omitted_counts"]["decisions"].as_u64().unwrap_or(0);
    assert_eq!(pack["decisions"].as_array().unwrap().len() as u64 + omitted, 108);
}
