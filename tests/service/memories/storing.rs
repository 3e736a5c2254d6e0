//! Stores, their retries and the masking of secrets.

use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{ADMIN_KEY, Agent, App, Reply, eventually, id_of, send};

fn keyed(agent: &Agent, path: &str, key: &str, body: &Value) -> Reply {
    send(agent.request(Method::POST, path).header("Idempotency-Key", key).json(body))
}

#[test]
fn secrets_reach_no_table_or_log() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let token = format!("ghp_{}", "a1".repeat(18));
    let body = json!({ "content": format!("The robot pushes with {token}."), "metadata": { "t": token }, "citations": [token],
        "source_uri": format!("https://x:{token}@host/repo") });
    let stored = alice.post("/v1/memory/store", body.clone()).ok();
    assert_eq!(stored["memory"]["content"], "The robot pushes with [REDACTED:github_token].");
    assert_eq!(stored["masked"], json!({ "github_token": 4 }));
    alice.post("/v1/memory/store-async", body).ok();
    alice
        .patch(
            &format!("/v1/memories/{}/curation", id_of(&stored)),
            json!({ "curation_status": "hidden", "reason": token }),
        )
        .ok();
    alice.pack(&token, 100);
    for secret in [&token, &alice.key, ADMIN_KEY] {
        assert!(app.sql().tables_holding(secret).is_empty());
        assert!(!app.log().contains(secret));
    }
}

#[test]
fn retries_on_two_nodes_return_the_first_result() {
    let app = App::hosted();
    let node = app.second_node(&[]);
    let [alice, ..] = app.alice_bob_and_eve();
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
}

#[test]
fn an_idempotency_key_belongs_to_one_request_of_one_agent() {
    let app = App::hosted();
    let [alice, bob, _] = app.alice_bob_and_eve();
    let path = "/v1/memory/store";
    let body = json!({ "content": "The invoice was paid to Acme Corp." });
    let first = keyed(&alice, path, "k", &body).ok();
    assert_ne!(id_of(&keyed(&bob, path, "k", &body).ok()), id_of(&first));
    assert!(
        keyed(&alice, path, "k", &json!({ "content": "Other." })).problem().starts_with("400 idempotency_key_reused")
    );
}

#[test]
fn a_retry_does_not_bring_back_a_deleted_memory() {
    let app = App::hosted();
    let [alice, ..] = app.alice_bob_and_eve();
    let path = "/v1/memory/store";
    let body = json!({ "content": "The invoice was paid to Acme Corp." });
    let first = keyed(&alice, path, "k", &body).ok();
    alice.delete(&format!("/v1/memories/{}", id_of(&first))).ok();
    assert_eq!(keyed(&alice, path, "k", &body).status, 404);
}

#[test]
fn a_retried_batch_or_queued_store_returns_the_first_result() {
    let app = App::hosted();
    let [alice, ..] = app.alice_bob_and_eve();
    let body = json!({ "content": "The invoice was paid to Acme Corp." });
    let batch = json!({ "memories": [body, body] });
    assert_eq!(
        keyed(&alice, "/v1/memory/store-batch", "b", &batch).ok(),
        keyed(&alice, "/v1/memory/store-batch", "b", &batch).ok()
    );
    let job = || keyed(&alice, "/v1/memory/store-async", "j", &body).ok()["job_id"].clone();
    assert_eq!(job(), job());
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
    assert!(app.log().contains("violates check constraint"));
    assert!(!app.log().contains("Note 3"));
    app.restart(&[]);
}
