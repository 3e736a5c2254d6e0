//! Malformed requests get short errors that name the field.

use reqwest::Method;
use serde_json::json;

use crate::support::{App, send};

#[track_caller]
fn assert_nothing_is_stored(app: &App) {
    assert_eq!(
        app.sql().run(
            "select 1 from memories union select 1 from jobs union select 1 from changes where kind <> 'registered'"
        ),
        [""; 0]
    );
}

#[test]
fn a_bad_store_is_refused_with_a_short_error_that_names_the_field() {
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
        (
            with(r#""metadata": {"n": [1]}"#),
            "422 invalid_value: `metadata` is unreadable: expected text, numbers and booleans",
        ),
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
    assert_nothing_is_stored(&app);
}

#[test]
fn a_body_that_is_not_valid_json_is_refused() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    for body in [b"{\"content\": \"\xff\"}".to_vec(), br#"{"content": "\ud800"}"#.to_vec(), vec![b'['; 100_000]] {
        assert!(
            send(alice.request(Method::POST, "/v1/memory/store").body(body)).problem().starts_with("422 invalid_json")
        );
    }
    assert_nothing_is_stored(&app);
}

#[test]
fn a_bad_batch_is_refused_whole() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let batch = |memories| alice.post("/v1/memory/store-batch", json!({ "memories": memories })).problem();
    assert_eq!(
        batch(json!([{ "content": "Fine." }, { "content": "" }])),
        "422 blank_text: memories[1]: `content` must not be blank"
    );
    assert_eq!(
        batch(json!(vec![json!({ "content": "a" }); 501])),
        "422 too_long: `memories` may have 500 items, got 501"
    );
    assert_nothing_is_stored(&app);
}

#[test]
fn a_bad_read_or_an_unknown_route_gets_a_json_error() {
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
