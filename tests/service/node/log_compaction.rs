//! Readers of the change logs cope with the logs' compaction.

use rustix::process::Signal;
use serde_json::json;

use crate::support::{Agent, App, events::Events, eventually, models, published};

/// Leaves more than the 1,000 entries that every log keeps.
fn store_and_forget(author: &Agent) {
    for _ in 0..2 {
        author.store_all(
            (0..400).map(|it| format!("Quince {it}.")),
            &json!({ "scope": "gone", "visibility": "published" }),
        );
        author.post("/v1/memories/forget", json!({ "scope": "gone" })).ok();
    }
}

fn wait_for_followers(app: &App) {
    let sql = app.sql();
    let behind = "select count(*) from tenants t where change_seq > (select seq from cursors where org_id = t.org_id and follower = 'sentinels')
        or (select seq from exchange_head) > (select seq from cursors where org_id = '')";
    eventually("the workers have caught up with the logs", || (sql.run(behind) == ["0"]).then_some(()));
}

/// As if a week had passed. A node compacts when it starts.
fn compact_logs(app: &App) {
    wait_for_followers(app);
    let sql = app.sql();
    sql.run(
        "update tenants set next_cut_seq = change_seq, next_cut_noted_at = now() - interval '8 days';
        update exchange_head set next_cut_seq = seq, next_cut_noted_at = now() - interval '8 days'",
    );
    let _node = app.second_node(&[("CG_EVOLUTION_SECONDS", "0")]);
    let lengths = "select (select count(*) from changes where org_id = 'acme') < 1010 and (select count(*) from exchange_log) < 1010";
    eventually("the logs are compacted", || (sql.run(lengths) == ["t"]).then_some(()));
}

#[test]
fn a_stream_resumed_from_before_a_log_compaction_gets_all_live_claims() {
    let app = App::hosted();
    let [alice, _, eve] = app.alice_bob_and_eve();
    let ids = [&alice, &eve].map(|reader| Events::open(reader, "claims").last_id);
    alice.store_with("The first stays.", published());
    store_and_forget(&alice);
    alice.store_with("The last stays.", published());
    compact_logs(&app);
    for (reader, id) in [&alice, &eve].into_iter().zip(ids) {
        let mut stream = Events::resume(reader, "claims", &id);
        assert_eq!(stream.frame().unwrap().0, "COMPACTED");
        assert_eq!(stream.through("The last stays"), ["CLAIM_CREATED The first stays", "CLAIM_CREATED The last stays"]);
    }
}

#[test]
fn an_index_loaded_before_a_log_compaction_drops_deleted_memories() {
    let host = App::hosted();
    let alice = host.agent("alice", "acme");
    let node = host.second_node(&[]);
    let kept = alice.store("A quince grows by the wall of the old garden.");
    alice.store_all((0..100).map(|_| "Quince.".into()), &json!({ "scope": "gone" }));
    alice.at(&node.url).recall("quince");
    // Let its writes end first: a node that is paused in a write keeps the org's lock.
    wait_for_followers(&host);
    eventually("the recall is audited", || alice.get("/v1/audit?limit=1000").text.contains("recall").then_some(()));
    node.signal(Signal::STOP);
    store_and_forget(&alice);
    compact_logs(&host);
    node.signal(Signal::CONT);
    assert_eq!(alice.at(&node.url).recall_with("quince", json!({ "limit": 1 })), [kept]);
}

#[test]
fn a_new_model_reads_a_compacted_log() {
    let mut app = App::hosted();
    let alice = app.agent("alice", "acme");
    alice.store("The bakery opens at six.");
    store_and_forget(&alice);
    compact_logs(&app);
    let folder = tempfile::tempdir().unwrap();
    app.restart(&[("CG_EMBEDDING_MODEL", &models::write(folder.path(), 4, &[&["bakery"]]))]);
    eventually("it has its vectors", || (app.sql().run("select count(*) from embeddings") == ["1"]).then_some(()));
    app.wait_until_indexed();
}
