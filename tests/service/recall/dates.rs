//! Dates in memories and in queries.

use serde_json::json;

use super::fixtures::pack_text;
use crate::support::{
    App,
    memories::{packed_memories, store_dated, with_and_without_index},
    recall::{agent_with_unrelated_memories, hits},
};

#[test]
fn age_alone_does_not_lower_a_facts_rank() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let old = store_dated(&alice, "The Heron admin port is 7010.", "2015-01-10");
    for newer in ["The Egret admin port is 7443.", "Heron was deployed twice.", "The Heron metrics port is 9100."] {
        store_dated(&alice, newer, "2025-05-01");
    }
    assert_eq!(alice.recall("What is the Heron admin port?")[0], old);
}

#[test]
fn a_relative_date_is_resolved_against_its_memorys_date() {
    with_and_without_index(|app| {
        let alice = app.agent("alice", "acme");
        let boiler = store_dated(&alice, "The boiler was serviced yesterday.", "2024-03-12");
        let lift = store_dated(&alice, "The lift was serviced yesterday.", "2024-08-02");
        let sameday = store_dated(&alice, "The pump was serviced yesterday.", "2024-03-11");
        assert_eq!(alice.recall("What was serviced on 1 August 2024?")[0], lift);
        assert_eq!(alice.recall("What was serviced on 10 March 2024?")[0], sameday);
        alice.delete(&format!("/v1/memories/{sameday}")).ok();
        let found = hits(&alice, "What was serviced on 11 March 2024?");
        assert_eq!(found[0]["claim"]["memory_id"], boiler);
        assert_eq!(found[0]["memory_content"], "The boiler was serviced yesterday.");
        assert!(found[0]["claim"]["occurred_at"].as_str().unwrap().starts_with("2024-03-12"));
        assert!(alice.pack("boiler", 200)["text"].as_str().unwrap().contains("2024-03-12"));
    });
}

#[test]
fn a_value_that_returns_is_found_in_each_period_when_it_held() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let [first, _, last] = [(80, "2024-01-01"), (81, "2024-02-01"), (80, "2024-03-01")]
        .map(|(port, day)| store_dated(&alice, &format!("The Heron port is {port}."), day));
    assert_eq!(alice.recall("Heron port")[0], last);
    assert_eq!(alice.recall_with("Heron port", json!({ "until": "2024-01-15" })), [first]);
    assert_eq!(packed_memories(&alice, "What is the Heron port today?"), [last]);
    assert_eq!(alice.recall("What happened on 1 March 2023?"), [""; 0]);
}

#[test]
fn yesterday_counts_from_the_writers_own_day() {
    let app = App::hosted();
    let alice = agent_with_unrelated_memories(&app);
    let fields = |at: &str| json!({ "occurred_at": at });
    let kiln = alice.store_with("The kiln was relined yesterday.", fields("2024-03-11T21:00:00-08:00"));
    alice.store_with("The oven was relined yesterday.", fields("2024-03-12T21:00:00-08:00"));
    assert_eq!(alice.recall("What was relined on 10.03.2024?").first(), Some(&kiln));
    assert!(pack_text(&alice, "kiln", 200).contains("\n2024-03-11 \"alice\""));
}
