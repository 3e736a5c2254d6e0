use std::collections::BTreeSet;

use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{Agent, App, Reply, each, eventually, id_of, send};

fn keyed(agent: &Agent, path: &str, key: &str, body: &Value) -> Reply {
    send(agent.request(Method::POST, path).header("Idempotency-Key", key).json(body))
}

#[test]
fn a_retry_returns_the_first_result_and_never_brings_back_what_was_deleted() {
    let app = App::hosted();
    let node = app.second_node(&[]);
    let [alice, bob, _] = app.cast();
    let path = "/v1/memory/store";
    let body = json!({ "content": "The invoice was paid to Acme Corp." });
    let replies: Vec<_> = std::thread::scope(|scope| {
        let tries = [&app, &node]
            .repeat(4)
            .into_iter()
            .map(|app| scope.spawn(|| keyed(&alice.at(&app.url), path, "k", &body).ok()));
        tries.collect::<Vec<_>>().into_iter().map(|attempt| attempt.join().unwrap()).collect()
    });
    assert!(replies.iter().all(|reply| *reply == replies[0]));
    assert_ne!(id_of(&keyed(&bob, path, "k", &body).ok()), id_of(&replies[0]));
    assert!(
        keyed(&alice, path, "k", &json!({ "content": "Other." })).problem().starts_with("400 idempotency_key_reused")
    );
    alice.delete(&format!("/v1/memories/{}", id_of(&replies[0]))).ok();
    assert_eq!(keyed(&alice, path, "k", &body).status, 404);

    let batch = json!({ "memories": [body, body] });
    assert_eq!(
        keyed(&alice, "/v1/memory/store-batch", "b", &batch).ok(),
        keyed(&alice, "/v1/memory/store-batch", "b", &batch).ok()
    );
    let job = || keyed(&alice, "/v1/memory/store-async", "j", &body).ok()["job_id"].clone();
    assert_eq!(job(), job());
}

#[test]
fn pages_miss_and_repeat_nothing_even_when_times_are_equal() {
    let app = App::hosted();
    let [alice, _, eve] = app.cast();
    let notes =
        |count| (0..count).map(|number| format!("Note {number} is here. Note {number} is long. Note {number} ends."));
    let mut stored = alice.store_all(notes(11), &json!({}));
    stored.extend(eve.store_all(notes(6), &json!({ "visibility": "published" })));
    eve.store_all(notes(5), &json!({}));
    stored.reverse();
    assert_eq!(alice.all_pages("/v1/memories?limit=4", "/memory_id"), stored);
    let claims = alice.all_pages("/v1/claims?limit=4", "/claim_id");
    assert_eq!((claims.len(), BTreeSet::from_iter(&claims).len()), (51, 51));
    for (list, id) in
        [("audit?newest_first=True", "/audit_id"), ("audit?newest_first=0", "/audit_id"), ("agents?", "/agent_id")]
    {
        assert_eq!(
            alice.all_pages(&format!("/v1/{list}&limit=1"), id),
            each(&alice.get(&format!("/v1/{list}")).ok(), id)
        );
    }
}

#[test]
fn one_write_that_the_database_refuses_fails_no_other() {
    let mut app = App::hosted();
    let alice = app.agent("alice", "acme");
    let sql = app.sql();
    sql.run("alter table memories add check (content <> 'Note 3'); begin; select from tenants for update");
    let statuses = std::thread::scope(|scope| {
        let store = |number| alice.post("/v1/memory/store", json!({ "content": format!("Note {number}") })).status;
        let writers: Vec<_> = (0..8).map(|number| scope.spawn(move || store(number))).collect();
        eventually("a write waits", || app.sql().run("select 1 from pg_locks where not granted").pop());
        sql.run("commit");
        writers.into_iter().map(|writer| writer.join().unwrap()).collect::<Vec<_>>()
    });
    assert_eq!(statuses, [200, 200, 200, 500, 200, 200, 200, 200]);
    assert_eq!(
        sql.run("select string_agg(seq::text, '' order by seq) from changes"),
        ["12345678"],
        "a registration and seven stores"
    );
    assert!(app.log().contains("violates check constraint") && !app.log().contains("Note 3"));
    app.restart(&[]);
}

#[test]
fn a_job_is_retried_and_its_dead_letter_keeps_the_text() {
    let mut app = App::hosted();
    let alice = app.agent("alice", "acme");
    let sql = app.sql();
    sql.run("alter table memories add constraint broken check (false)");
    let job = alice.post("/v1/memory/store-async", json!({ "content": "The export runs hourly." })).ok();
    let reaches = |status: &str| {
        eventually(status, || {
            sql.run("update jobs set next_run_at = now() where status = 'retrying'");
            Some(alice.get(&format!("/v1/jobs/{}", job["job_id"].as_str().unwrap())).ok())
                .filter(|job| job["status"] == status)
        })
    };
    assert_eq!(reaches("dead_lettered")["attempt_count"], 5);
    // As if a node had died while it ran the job.
    sql.run("alter table memories drop constraint broken; update jobs set status = 'running', attempt_count = 1, next_run_at = now()");
    let done = reaches("succeeded");
    assert_eq!(alice.recall("export"), [done["result_summary"]["memory_id"].as_str().unwrap()]);
    app.restart(&[]);
}

/// Plans are cached while the tables are still empty.
#[test]
fn the_rows_that_postgres_reads_grow_no_faster_than_the_work() {
    let mut app = App::hosted();
    let alice = app.agent("alice", "acme");
    let round = |number: usize, count: usize| {
        let notes = (0..count).map(|note| format!("Depot{number}x{note} pays Depot{number}y{note}."));
        let ids = alice.store_all(notes, &json!({ "visibility": "published" }));
        alice.post("/v1/memory/relate", json!({ "entity_a": format!("Depot{number}x0"), "entity_b": "nobody" })).ok();
        alice.recall(&format!("Depot{number}x0"));
        alice.get("/v1/claims?limit=1").ok();
        alice.patch(&format!("/v1/memories/{}/access", ids[0]), json!({ "price": 1 })).ok();
        alice.delete(&format!("/v1/memories/{}", ids[0])).ok();
    };
    (0..40).for_each(|number| round(number, 1));
    round(40, 500);
    (41..100).for_each(|number| round(number, 3));
    // A connection reports its counts when it closes.
    app.restart(&[]);
    let read = "select relname || ' ' || sum(idx_tup_read) from pg_stat_user_indexes group by relname having sum(idx_tup_read) > 12000";
    assert_eq!(app.sql().run(read), [""; 0]);
}
