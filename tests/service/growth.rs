//! What is kept follows what is live: logs, the audit of reads and checkpoints.

use reqwest::Method;
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::{ADMIN_KEY, Agent, App, each, events::Events, eventually, instance::Instance, models, send};

fn published() -> Value {
    json!({ "visibility": "published" })
}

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
    eventually("the followers are through", || (sql.run(behind) == ["0"]).then_some(()));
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
fn a_stream_from_before_a_cut_is_told_and_gets_all_that_is_live() {
    let app = App::hosted();
    let [alice, _, eve] = app.cast();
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
fn a_view_from_before_a_cut_drops_what_was_deleted() {
    let host = App::hosted();
    let alice = host.agent("alice", "acme");
    let node = host.second_node(&[]);
    let kept = alice.store("A quince grows by the wall of the old garden.");
    alice.store_all((0..100).map(|_| "Quince.".into()), &json!({ "scope": "gone" }));
    alice.at(&node.url).recall("quince");
    // Paused in a write, the node would keep the org's lock.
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

#[test]
fn a_peer_from_before_the_outbound_log_was_compacted_comes_to_hold_what_is_live() {
    let [a, b] = Instance::pair();
    a.publish("It stays.");
    let withdrawn = a.publish("It goes.");
    b.comes_to_hold(&a.url, &["It goes.", "It stays."]);
    b.cg(&["pause", &a.url]);
    a.app.sql().run(
        "insert into outbound_log (seq, memory_id, kind) select number, gen_random_uuid(), 'retract' from generate_series(3, 10999) number;
        update outbound_head set seq = 10999",
    );
    a.alice.delete(&format!("/v1/memories/{withdrawn}")).ok();
    eventually("the log is compacted", || (a.status()["head"] == 1).then_some(()));
    b.cg(&["resume", &a.url]);
    b.comes_to_hold(&a.url, &["It stays."]);
}

#[test]
fn the_audit_of_reads_ends_and_that_of_writes_stays() {
    let mut app = App::hosted();
    let alice = app.agent("alice", "acme");
    alice.store("The bakery opens at six.");
    alice.recall("bakery");
    app.stop();
    app.restart(&[]);
    app.sql().run(
        "update audit set at = at - interval '401 days'; update tenants set created_at = now() - interval '402 days'",
    );
    let actions = || each(&alice.get("/v1/audit").ok(), "/action");
    assert_eq!(actions(), ["register_agent", "store_memory", "recall"]);
    let _node = app.second_node(&[]);
    eventually("the read is gone", || (actions() == ["register_agent", "store_memory"]).then_some(()));
}

/// Sessions that each start from the one before, and take two checkpoints. Returns the replies to the second ones.
fn lineage(author: &Agent, count: usize) -> Vec<Value> {
    let work = |number: usize| {
        let capture = |content: String| {
            let events = json!([{ "event_type": "decision", "content": content, "auto_checkpoint": true }]);
            let capture =
                json!({ "tool_session": number.to_string(), "session": { "scope": "shop" }, "events": events });
            author.post("/v1/sessions/capture", capture).ok()["last"].clone()
        };
        capture(format!("Module {number} stays."));
        capture(format!("Table {number} goes."))
    };
    (0..count).map(work).collect()
}

fn session_path(recorded: &Value) -> String {
    format!("/v1/sessions/{}", recorded["checkpoint"]["session_id"].as_str().unwrap())
}

#[test]
fn of_a_lineages_checkpoints_only_the_latest_keeps_its_state() {
    let app = App::hosted();
    lineage(&app.agent("alice", "acme"), 4);
    assert_eq!(app.sql().run("select count(*) from checkpoints where state <> ''"), ["1"]);
}

#[test]
fn a_checkpoint_that_gave_up_its_state_reads_as_it_did() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    for recorded in lineage(&alice, 4) {
        let path = session_path(&recorded);
        assert_eq!(alice.get(&format!("{path}/checkpoints")).ok()[1], recorded["checkpoint"]);
        assert_eq!(alice.get(&format!("{path}/resume")).ok()["delta_pack"], recorded["delta_pack"]);
    }
}

#[test]
fn a_checkpoint_that_gave_up_its_state_reads_the_same_where_its_org_moves() {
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
