//! Giving older memories their users.

use serde_json::json;

use super::{application, listed};
use crate::support::{App, each, evolution::compact, memories::with_and_without_index};

#[test]
fn a_memory_gets_the_user_that_its_metadata_names() {
    with_and_without_index(|app: &App| {
        let agent = app.agent("assistant", "shop");
        let ana = agent.for_user("Ana");
        agent.store_with("My parcel is late.", json!({ "metadata": { "user_id": "Ana" } }));
        assert_eq!([agent.recall("parcel").len(), ana.recall("parcel").len()], [1, 1]);
        app.person("owner", "shop").post("/v1/users/assign", json!({ "from_metadata": true })).ok();
        assert_eq!([agent.recall("parcel").len(), ana.recall("parcel").len()], [0, 1]);
    });
}

#[test]
fn assigned_memories_make_a_profile() {
    let (_app, agent) = application();
    for (text, day) in [("I live in Berlin.", "2024-01-01"), ("I live in Lisbon.", "2025-01-01")] {
        agent.store_with(text, json!({ "scope": "users/Xk9", "occurred_at": day }));
    }
    agent.post("/v1/users/assign", json!({ "scopes": { "users/Xk9": "Xk9" } })).ok();
    assert_eq!(each(&agent.for_user("Xk9").get("/v1/users/profile").ok()["facts"], "/text"), ["I live in Lisbon"]);
}

#[test]
fn what_was_derived_from_a_users_memories_goes_with_them() {
    let (_app, agent) = application();
    for _ in 0..3 {
        agent.store_with(
            "The parcel for order 7731 was left with a neighbour.",
            json!({ "metadata": { "user_id": "ana" } }),
        );
    }
    compact(&agent);
    assert_eq!(listed(&agent).len(), 3 + 1);
    agent.post("/v1/users/assign", json!({ "from_metadata": true })).ok();
    assert_eq!(agent.get("/v1/memories?include_inactive=true").ok(), json!([]));
}

#[test]
fn a_dry_run_counts_what_it_would_take_and_leave() {
    let (_app, agent) = application();
    agent.store("Everyone's.");
    for (user, visibility) in [("ana", "private"), ("ana", "org"), (" ", "org"), ("bo", "published")] {
        agent.store_with("Hello.", json!({ "metadata": { "user_id": user }, "visibility": visibility }));
    }
    let counts = agent.post("/v1/users/assign", json!({ "from_metadata": true, "dry_run": true })).ok();
    assert_eq!(counts, json!({ "memories": 2, "users": 1, "open_to_other_orgs": 1, "invalid_ids": 1, "unmatched": 1 }));
    assert_eq!(listed(&agent).len(), 5);
}

#[test]
fn more_memories_than_one_step_takes_are_all_assigned() {
    let (_app, agent) = application();
    for _ in 0..3 {
        agent.store_all((0..400).map(|number| format!("Note {number}.")), &json!({ "scope": "ana" }));
    }
    assert_eq!(agent.post("/v1/users/assign", json!({ "scopes": { "ana": "ana" } })).ok()["memories"], 1_200);
    assert_eq!(listed(&agent), [""; 0]);
}
