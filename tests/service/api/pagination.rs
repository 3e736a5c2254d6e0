//! Cursors of lists.

use std::collections::BTreeSet;

use serde_json::json;

use crate::support::{App, each};

#[test]
fn pages_neither_miss_nor_repeat_an_item_when_times_are_equal() {
    let app = App::hosted();
    let [alice, _, eve] = app.alice_bob_and_eve();
    let notes =
        |count| (0..count).map(|number| format!("Note {number} is here. Note {number} is long. Note {number} ends."));
    let mut stored = alice.store_all(notes(11), &json!({}));
    stored.extend(eve.store_all(notes(6), &json!({ "visibility": "published" })));
    eve.store_all(notes(5), &json!({}));
    stored.reverse();
    assert_eq!(alice.all_pages("/v1/memories?limit=4", "/memory_id"), stored);
    let claims = alice.all_pages("/v1/claims?limit=4", "/claim_id");
    assert_eq!(claims.len(), 51);
    assert_eq!(BTreeSet::from_iter(&claims).len(), 51);
    for (list, id) in
        [("audit?newest_first=True", "/audit_id"), ("audit?newest_first=0", "/audit_id"), ("agents?", "/agent_id")]
    {
        assert_eq!(
            alice.all_pages(&format!("/v1/{list}&limit=1"), id),
            each(&alice.get(&format!("/v1/{list}")).ok(), id)
        );
    }
}
