//! Limits on the size of requests and replies.

use std::{
    io::{Read, Write},
    net::TcpStream,
};

use cg_domain::workflows::scaffold;
use serde_json::{Value, json};

use crate::support::{App, Home, Reply, memories::short_lines};

#[test]
fn a_limit_is_inclusive() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let workflow = alice.post("/v1/workflows", json!({ "files": scaffold::starter("demo") })).ok();
    let watch = |_: usize| alice.post("/v1/watch", json!({ "query": "billing" }));
    let tags = |count| alice.post("/v1/import", json!({ "records": [], "tags": vec!["a"; count] }));
    let facts = |bytes: usize| {
        let facts = json!({ "a": "x".repeat(bytes - r#"{"a":""}"#.len()) });
        alice.post("/v1/sessions", json!({ "workflow": { "workflow_id": workflow["workflow_id"], "facts": facts } }))
    };
    (1..200).for_each(|count| drop(watch(count).ok()));
    for (ask, edge, expected) in [
        (&watch as &dyn Fn(usize) -> Reply, 200, "400 broken_rule: an agent may have 200 active watches"),
        (&tags, 100, "422 too_long: `tags` may have 100 items, got 101"),
        (&facts, 32_768, "422 too_long: `facts` may have 32768 bytes"),
    ] {
        ask(edge).ok();
        assert_eq!(ask(edge + 1).problem(), expected);
    }
    app.agent("bob", "acme").post("/v1/watch", json!({ "query": "billing" })).ok();
}

#[test]
fn text_that_every_section_of_an_import_repeats_counts_against_its_limits() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let long = "a".repeat(400_000);
    let sections = |count| "## A note\n".repeat(count);
    let too_much = "`records` may lead to 5000 memories and 33554432 bytes";
    for (path, content, expected) in [
        ("a.md", sections(5_000), None),
        ("a.md", sections(5_001), Some(too_much)),
        (&long, sections(4_000), Some(too_much)),
        ("a.md", format!("---\ntags: [{}]\n---\n{}", "a,".repeat(101), sections(4_000)), None),
        ("a.md", format!("# {long}\n{}", sections(4_000)), None),
        ("a.md", format!("---\ntitle: {long}\n---\n{}", sections(4_000)), None),
    ] {
        let body = json!({ "format": "files", "dry_run": true, "records": [{ "path": path, "content": content }] });
        let errors = alice.post("/v1/import", body).ok()["errors"].to_string();
        assert!(expected.map_or(errors == "[]", |it| errors.contains(it)), "{errors}");
    }
}

#[test]
fn a_workflow_with_too_many_values_is_refused() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let push = |graphs: usize, values| {
        let paths = Vec::from_iter((0..graphs).map(|number| format!("{number}.json")));
        let manifest = ("provider.yaml", scaffold::manifest("demo", &paths).to_string());
        let files = paths.iter().map(|path| (path.as_str(), json!(vec![0; values]).to_string())).chain([manifest]);
        alice.post("/v1/workflows", json!({ "files": Value::from_iter(files) }))
    };
    for (reply, expected) in [
        (
            alice.post("/v1/workflows", json!({ "files": vec![0; 600_000] })),
            "a body of this size may have 200000 values",
        ),
        (push(1, 200_000), "0.json: it may have 200000 values"),
        (push(3, 70_000), "its documents may hold 200000 values in all"),
    ] {
        assert!(reply.problem().contains(expected), "{}", reply.problem());
    }
}

#[test]
fn a_chunked_body_is_cut_off_at_the_cap() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let mut stream = TcpStream::connect(app.url.trim_start_matches("http://")).unwrap();
    let head = format!(
        "POST /v1/memory/store HTTP/1.1\r\nHost: a\r\nX-Agent-Key: {}\r\nTransfer-Encoding: chunked\r\n\r\n",
        alice.key
    );
    // One byte too many, and no last chunk: the answer must not wait for the end.
    write!(stream, "{head}100001\r\n{}", " ".repeat(0x10_0001)).unwrap();
    let mut status = [0; 12];
    stream.read_exact(&mut status).unwrap();
    assert_eq!(&status, b"HTTP/1.1 413");
}

#[test]
fn a_batch_with_too_many_claims_is_refused_whole() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let memories = Vec::from_iter((0..50).map(|number| json!({ "content": short_lines(number) })));
    let refusal = alice.post("/v1/memory/store-batch", json!({ "memories": memories })).problem();
    assert_eq!(refusal, "422 too_long: `memories` has too many claims for one reply; send it in parts");
    assert_eq!(alice.get("/v1/memories").ok(), json!([]));
}

#[test]
fn a_page_of_large_items_ends_early_with_a_cursor_to_the_rest() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    for _ in 0..300 {
        alice.post("/v1/sessions", json!({ "metadata": { "note": "word ".repeat(6_000) } })).ok();
    }
    assert!(alice.get("/v1/sessions?limit=1000").header("x-next-cursor").is_some());
    assert_eq!(alice.all_pages("/v1/sessions?limit=1000", "/session_id").len(), 300);
}

#[test]
fn a_bundle_of_very_many_short_values_is_refused() {
    let home = Home::new(&[]);
    std::fs::write(home.path("bundle.json"), format!(r#"{{"keys":[{}0]}}"#, r#"{"":0},"#.repeat(300_000))).unwrap();
    let ran = home.run(&["verify", "bundle.json"]);
    assert!(ran.err.contains("a bundle may have 2000000 values beside its events"), "{}", ran.err);
}
