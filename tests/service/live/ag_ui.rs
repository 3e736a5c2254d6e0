//! AG-UI, with its official client.

use serde_json::{Value, json};

use crate::support::{App, Finished, each, tools};

#[test]
fn the_official_ag_ui_client_completes_a_run() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    alice.store("Dana owns billing.");
    let mut client = tools::node_client("ag_ui_client.mjs");
    client.args([&app.url, &alice.key]);
    let ran = Finished::of(client, b"");
    let run: Value = serde_json::from_str(&ran.out).unwrap_or_else(|_| panic!("{ran:?}"));
    let expected = "RUN_STARTED, TEXT_MESSAGE_START, TEXT_MESSAGE_CONTENT, TEXT_MESSAGE_END, STATE_SNAPSHOT, CLAIM_CREATED Billing has moved, RUN_FINISHED";
    assert_eq!(each(&run["events"], "").join(", "), expected);
    assert_eq!(run["budget"], 300);
    assert!(run["answer"].as_str().unwrap().contains(": \"Dana owns billing.\""));
}

#[test]
fn a_bad_forwarded_property_is_refused() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let bad =
        alice.post("/v1/ag-ui", json!({ "threadId": "t", "runId": "r", "forwardedProps": { "follow_seconds": -1 } }));
    assert_eq!(bad.problem(), "422 out_of_range: forwardedProps: `follow_seconds` must be 0 to 3600, got -1");
}
