//! Paths between entities.

use serde_json::json;

use crate::support::App;

#[test]
fn relate_finds_another_orgs_entity_once_its_memory_is_published() {
    let app = App::hosted();
    let [alice, _, eve] = app.alice_bob_and_eve();
    let id = alice.store("Kestrel Works pays Bob Lund.");
    let paths = || eve.post("/v1/memory/relate", json!({ "entity_a": "Kestrel Works", "entity_b": "Bob Lund" })).ok();
    assert_eq!(paths(), json!([]));
    alice.patch(&format!("/v1/memories/{id}/access"), json!({ "visibility": "published" })).ok();
    assert_eq!(paths().as_array().unwrap().len(), 1);
}

#[test]
fn names_that_only_share_a_passage_are_related() {
    let app = App::hosted();
    let [alice, bob, _] = app.alice_bob_and_eve();
    alice.store("The landlord is Norland Freight. The rent is due monthly. The tenant is Varga Labs.");
    let pair = json!({ "entity_a": "Varga Labs", "entity_b": "Norland Freight" });
    let paths = alice.post("/v1/memory/relate", pair.clone()).ok();
    assert_eq!(paths[0]["statements"], json!(["The tenant is Varga Labs", "The landlord is Norland Freight"]));
    assert_eq!(bob.post("/v1/memory/relate", pair).ok(), json!([]));
}
