//! Probes, metrics, the log and draining.

use reqwest::Method;
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::{App, eventually, send};

#[test]
fn a_draining_node_serves_while_it_reports_not_ready() {
    let mut app = App::with(&[("CG_DRAIN_SECONDS", "600")]);
    let alice = app.agent("alice", "acme");
    let probes = || ["live", "ready"].map(|probe| send(app.request(Method::GET, &format!("/health/{probe}"))).status);
    assert_eq!(probes(), [200, 200]);
    app.signal(Signal::TERM);
    eventually("it is not ready", || (probes() == [200, 503]).then_some(()));
    let id = alice.store("Stored while draining.");
    app.restart(&[("CG_DRAIN_SECONDS", "0")]);
    assert_eq!(alice.recall("draining"), [id]);
}

#[test]
fn a_node_without_its_database_is_alive_but_not_ready() {
    let mut app = App::hosted();
    let node = app.second_node(&[]);
    app.stop();
    assert_eq!(
        ["live", "ready"].map(|probe| send(node.request(Method::GET, &format!("/health/{probe}"))).status),
        [200, 503]
    );
}

#[test]
fn the_log_traces_each_request_without_its_content_or_key() {
    let metrics_key = "the-key-that-a-scraper-holds";
    let app = App::with(&[("CG_LOG_LEVEL", "debug"), ("CG_METRICS_KEY", metrics_key)]);
    let alice = app.agent("alice", "acme");
    let id = alice.store("Ysolde earns plenty.");
    alice.recall("Ysolde");
    alice.get("/v1/memories?source_uri=Ysolde");
    alice.get("/v1/Ysolde");
    let traced = |id: &str| {
        send(alice.request(Method::GET, "/v1/memories/Ysolde").header("X-Request-Id", id))
            .header("X-Request-Id")
            .unwrap()
            .to_owned()
    };
    assert_eq!(traced("trace-7"), "trace-7");
    assert_eq!(traced(&alice.key).len(), 36);
    assert!(send(app.request(Method::GET, "/v1/memories")).header("X-Request-Id").is_some());

    let lines: Vec<Value> = app.log().lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let line = lines.iter().find(|line| line["span"]["request_id"] == "trace-7").unwrap();
    assert_eq!(
        json!(["route", "status", "org", "agent"].map(|field| &line[field])),
        json!(["/v1/memories/{id}", 404, "acme", alice.id])
    );
    for secret in ["Ysolde", &id, &alice.key, metrics_key] {
        assert!(!app.log().contains(secret), "{secret}");
    }
}

#[test]
fn the_metrics_count_each_request_without_its_content_or_key() {
    let metrics_key = "the-key-that-a-scraper-holds";
    let app = App::with(&[("CG_LOG_LEVEL", "debug"), ("CG_METRICS_KEY", metrics_key)]);
    let alice = app.agent("alice", "acme");
    let id = alice.store("Ysolde earns plenty.");
    alice.recall("Ysolde");
    alice.get("/v1/memories?source_uri=Ysolde");
    alice.get("/v1/Ysolde");
    let traced = |id: &str| {
        send(alice.request(Method::GET, "/v1/memories/Ysolde").header("X-Request-Id", id))
            .header("X-Request-Id")
            .unwrap()
            .to_owned()
    };
    for request_id in ["trace-7", &alice.key] {
        traced(request_id);
    }
    let metrics = send(app.request(Method::GET, "/metrics").bearer_auth(metrics_key)).text;
    for line in [
        "cg_http_requests_total{method=\"POST\",route=\"/v1/memory/store\",status=\"200\"} 1",
        "cg_views 1",
        "cg_database_up 1",
    ] {
        assert!(metrics.lines().any(|it| it == line), "{line} is not in {metrics}");
    }
    assert!(!metrics.contains("acme"));
    assert_eq!(send(app.request(Method::GET, "/v1/admin/orgs").header("X-Admin-Key", metrics_key)).status, 403);
    for secret in ["Ysolde", &id, &alice.key, metrics_key] {
        assert!(!app.log().contains(secret), "{secret}");
        assert!(!metrics.contains(secret), "{secret}");
    }
}
