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
