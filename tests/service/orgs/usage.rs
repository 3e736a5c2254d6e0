//! Usage reports.

use serde_json::{Value, json};

use crate::support::{App, each};

#[test]
fn usage_is_summed_over_nodes_by_key() {
    let app = App::hosted();
    let mut node = app.second_node(&[]);
    let [alice, _, eve] = app.alice_bob_and_eve();
    let key = alice.with_key(json!({ "name": "=cmd(\"a\", b)" }));
    key.store("Ten bytes.");
    key.at(&node.url).store_all(["One.", "Two."].map(String::from), &json!({}));
    key.at(&node.url).recall("bytes");
    eve.recall("bytes");
    node.stop();

    // Sum the rows, since a run across midnight has two days.
    let total = |rows: &Value, name: &str| {
        rows.as_array()
            .unwrap()
            .iter()
            .filter(|row| row["key_name"] != "registration")
            .map(|row| row[name].as_i64().unwrap())
            .sum::<i64>()
    };
    let rows = alice.get("/v1/usage").ok();
    assert_eq!(
        ["requests", "recalls", "memories_stored", "bytes_stored"].map(|name| total(&rows, name)),
        [3, 1, 3, 18]
    );
    assert!(each(&rows, "/org_id").iter().all(|org| org == "acme"));
    assert_eq!(alice.all_pages("/v1/usage?limit=1", "/key_id"), each(&rows, "/key_id"));
    assert_eq!(alice.get("/v1/usage?until=2020-01-01").ok(), json!([]));
}

#[test]
fn a_usage_csv_holds_no_formula() {
    let app = App::hosted();
    let [alice, _, eve] = app.alice_bob_and_eve();
    let key = alice.with_key(json!({ "name": "=cmd(\"a\", b)" }));
    key.store("Ten bytes.");
    eve.recall("bytes");
    let printed = app.operator().cg(&["admin", "usage", "--csv"]);
    assert!(printed.contains(",rival,"));
    for csv in [alice.get("/v1/usage?format=csv").text, printed] {
        assert!(csv.starts_with("day,org_id,agent_id,key_id,key_name,requests,"), "{csv}");
        assert!(csv.contains(",\"'=cmd(\"\"a\"\", b)\","), "{csv}");
    }
}
