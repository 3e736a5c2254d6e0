//! Load stays in proportion to the work, and one org's load holds up no other.

use std::{
    io::{Read, Write},
    net::TcpStream,
};

use serde_json::json;

use crate::support::{App, eventually, memories::short_lines};

#[test]
fn a_full_write_queue_refuses_only_its_own_org_with_retry_after() {
    let app = App::with(&[("CG_WRITE_QUEUE_MAX", "1")]);
    let [alice, _, eve] = app.alice_bob_and_eve();
    let blocker = app.sql();
    let watcher = app.sql();
    blocker.run("begin; select from tenants where org_id = 'acme' for update");
    std::thread::scope(|scope| {
        let waiting = scope.spawn(|| alice.store("The first note."));
        eventually("the first write waits", || watcher.run("select 1 from pg_locks where not granted").pop());
        let refused = alice.post("/v1/memory/store", json!({ "content": "The second note." }));
        assert!(refused.problem().starts_with("429 queue_full"));
        assert_eq!(refused.header("Retry-After"), Some("1"));
        eve.store("Another org's note.");
        blocker.run("commit");
        let stored = waiting.join().unwrap();
        assert_eq!(alice.recall("note"), [stored]);
    });
}

#[test]
fn unread_replies_block_large_reads_of_their_own_org_only() {
    let app = App::hosted();
    let [alice, _, eve] = app.alice_bob_and_eve();
    for agent in [&alice, &eve] {
        agent.store_all(
            (0..3).map(short_lines),
            &json!({ "evidence": ["word ".repeat(400)], "citations": ["word ".repeat(400)] }),
        );
    }
    let mut clients = Vec::new();
    let mut ask = || {
        let mut client = TcpStream::connect(app.url.trim_start_matches("http://")).unwrap();
        write!(client, "GET /v1/claims?limit=3000 HTTP/1.1\r\nHost: node\r\nX-Agent-Key: {}\r\n\r\n", alice.key)
            .unwrap();
        let mut status = [0; 12];
        client.read_exact(&mut status).unwrap();
        clients.push(client);
        status
    };
    assert!((0..20).any(|_| ask() == *b"HTTP/1.1 429"));
    assert_eq!([alice.get("/v1/memories?limit=1"), eve.get("/v1/claims?limit=3000")].map(|it| it.status), [200, 200]);
    drop(clients);
    eventually("the replies are freed", || (alice.get("/v1/claims?limit=3000").status == 200).then_some(()));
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
