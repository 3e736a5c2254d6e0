use std::{
    io::{Read, Write},
    net::TcpStream,
};

use cg_domain::workflow::scaffold;
use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{App, Reply, eventually, send};

#[test]
fn a_bad_store_gets_a_short_error_that_names_the_field_and_stores_nothing() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let with = |field: &str| format!(r#"{{"content": "A note.", {field}}}"#);
    let long = |length| "x".repeat(length);
    let cases = [
        (r#"{"content": " \n\ufeff"}"#.into(), "422 blank_text: `content` must not be blank"),
        (r#"{"content": null}"#.into(), "422 missing_field: `content` is required"),
        (r#"{"content": 7}"#.into(), "422 invalid_value: `content` is unreadable: expected a string"),
        (
            json!({ "content": long(102_401) }).to_string(),
            "422 too_long: `content` may have 102400 characters, got 102401",
        ),
        (r#"{"content": "a\u0000"}"#.into(), "422 nul_byte: `content` must not hold the NUL character"),
        (with(r#""metadata": {"\u0000": ""}"#), "422 nul_byte: `metadata` must not hold the NUL character"),
        (with(r#""metadata": {"n": 1}"#), "422 invalid_value: `metadata.n` is unreadable: expected a string"),
        (
            with(&format!(r#""metadata": {{"n": "{}"}}"#, long(40_000))),
            "422 too_long: `metadata` may have 32768 bytes, got 40001",
        ),
        (
            with(&format!(r#""evidence": {}"#, json!(vec![""; 101]))),
            "422 too_long: `evidence` may have 100 items, got 101",
        ),
        (with(r#""price": 1e999"#), "422 invalid_json: `price` is unreadable: number out of range at line 1 column 37"),
        (with(r#""price": -1"#), "422 out_of_range: `price` must be 0 to 1000000000, got -1"),
        (
            with(r#""expires_in_days": 99999999"#),
            "422 out_of_range: `expires_in_days` must be 0 to 36500, got 99999999",
        ),
        (
            with(r#""expires_in_days": 1.5"#),
            "422 invalid_value: `expires_in_days` is unreadable: expected a whole number",
        ),
        (
            with(&format!(r#""visibility": "{}""#, long(100_000))),
            "422 invalid_value: `visibility` is unreadable: expected one of `private`, `org`, `shared`, `published`",
        ),
        (
            with(r#""visibility": "shared""#),
            "400 broken_rule: `access_list` must name an agent or org when the visibility is shared",
        ),
        (
            with(r#""occurred_at": "01/02/2024""#),
            "422 invalid_value: `occurred_at` must be a date such as 2026-03-19, 19 March 2026 or 2026-03-19T10:00:00Z",
        ),
        (with(r#""agent_id": "agt_1""#), "403 forbidden: `agent_id` is not the agent that this key belongs to"),
        (
            r#"{"content": "cut"#.into(),
            "422 invalid_json: `content` is unreadable: EOF while parsing a string at line 1 column 16",
        ),
        (String::new(), "422 missing_field: `content` is required"),
        ("[]".into(), "422 invalid_json: the body must be a JSON object"),
    ];
    for path in ["/v1/memory/store", "/v1/memory/store-async"] {
        for (body, expected) in &cases {
            let reply = send(alice.request(Method::POST, path).body(body.clone()));
            assert_eq!(reply.problem(), *expected);
            assert!(reply.text.len() < 400);
        }
    }
    for body in [b"{\"content\": \"\xff\"}".to_vec(), br#"{"content": "\ud800"}"#.to_vec(), vec![b'['; 100_000]] {
        assert!(
            send(alice.request(Method::POST, "/v1/memory/store").body(body)).problem().starts_with("422 invalid_json")
        );
    }
    let batch = |memories| alice.post("/v1/memory/store-batch", json!({ "memories": memories })).problem();
    assert_eq!(
        batch(json!([{ "content": "Fine." }, { "content": "" }])),
        "422 blank_text: memories[1]: `content` must not be blank"
    );
    assert_eq!(
        batch(json!(vec![json!({ "content": "a" }); 501])),
        "422 too_long: `memories` may have 500 items, got 501"
    );
    assert_eq!(
        app.sql().run(
            "select 1 from memories union select 1 from jobs union select 1 from changes where kind <> 'registered'"
        ),
        [""; 0]
    );
}

#[test]
fn bad_reads_and_unknown_routes_get_json_errors() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let recall = |body| alice.post("/v1/memory/recall", body);
    for (reply, expected) in [
        (recall(json!({ "query": "a", "limit": 0 })), "422 out_of_range: `limit` must be 1 to 100, got 0"),
        (recall(json!({ "query": "a".repeat(8_001) })), "422 too_long: `query` may have 8000 characters, got 8001"),
        (alice.get("/v1/memories?limit=-1"), "422 out_of_range: `limit` must be 1 to 10000, got -1"),
        (
            alice.get("/v1/memories?limit=many"),
            "400 invalid_parameter: `limit` is unreadable: invalid digit found in string",
        ),
        (alice.get("/v1/memories?source_uri=%00"), "422 nul_byte: `source_uri` must not hold the NUL character"),
        (
            alice.get("/v1/memories?include_inactive=maybe"),
            "400 invalid_parameter: `include_inactive` is unreadable: expected true or false",
        ),
        (
            alice.get("/v1/audit?cursor=-9.x"),
            "400 invalid_parameter: `cursor` must be the `X-Next-Cursor` of an earlier reply",
        ),
        (alice.get("/v1/memories/mem_%00"), "404 not_found: no such memory"),
        (alice.get("/v1/nothing"), "404 not_found: no such route"),
        (alice.get("/v1/memory/store"), "405 method_not_allowed: this route does not take GET"),
    ] {
        assert_eq!(reply.problem(), expected);
    }
}

#[test]
fn a_limit_admits_its_edge_and_refuses_the_next() {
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
fn what_every_section_of_a_file_repeats_cannot_fill_the_memory() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let long = "a".repeat(400_000);
    let sections = |count| "## A note\n".repeat(count);
    let too_much = "`records` may lead to 5000 memories and 33554432 bytes";
    for (path, content, expected) in [
        ("a.md", sections(5_000), None),
        ("a.md", sections(5_001), Some(too_much)),
        (&long, sections(4_000), Some(too_much)),
        ("a.md", format!("---\ntags: [{}]\n---\n{}", "a,".repeat(101), sections(4_000)), Some("`tags` may have 100")),
        ("a.md", format!("# {long}\n{}", sections(4_000)), None),
        ("a.md", format!("---\ntitle: {long}\n---\n{}", sections(4_000)), None),
    ] {
        let body = json!({ "format": "files", "dry_run": true, "records": [{ "path": path, "content": content }] });
        let errors = alice.post("/v1/import", body).ok()["errors"].to_string();
        assert!(expected.map_or(errors == "[]", |it| errors.contains(it)), "{errors}");
    }
}

#[test]
fn a_workflow_of_tiny_values_is_refused_before_they_fill_the_memory() {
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
fn a_full_queue_refuses_with_retry_after_and_other_tenants_go_on() {
    let app = App::with(&[("CG_WRITE_QUEUE_MAX", "1")]);
    let [alice, _, eve] = app.cast();
    let blocker = app.sql();
    let watcher = app.sql();
    blocker.run("begin; select from tenants where org_id = 'acme' for update");
    std::thread::scope(|scope| {
        let waiting = scope.spawn(|| alice.store("The first note."));
        eventually("the first write waits", || watcher.run("select 1 from pg_locks where not granted").pop());
        let refused = alice.post("/v1/memory/store", json!({ "content": "The second note." }));
        assert!(refused.problem().starts_with("429 queue_full") && refused.header("Retry-After") == Some("1"));
        eve.store("Another org's note.");
        blocker.run("commit");
        let stored = waiting.join().unwrap();
        assert_eq!(alice.recall("note"), [stored]);
    });
}
