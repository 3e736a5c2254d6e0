//! What `cg demo` starts with: the agents of a made-up shop, and a vendor that publishes and sells.

use std::collections::HashMap;

use anyhow::{Context, Result};
use chrono::TimeDelta;
use reqwest::Method;
use serde_json::{Value, json};

use crate::client::Client;

/// Each with its org and its summary.
const AGENTS: &[(&str, &str, &str)] = &[
    ("planner", "local", "Turns requests into tasks, and keeps the decisions."),
    ("coder", "local", "Works in the shop's repositories."),
    ("on-call", "local", "Watches production, and writes up incidents."),
    ("status-bot", "example-cloud", "Publishes notices of Example Cloud."),
];

/// The author, how many days ago, the scope and the text. All are open to the org.
const MEMORIES: &[(&str, i64, &str, &str)] = &[
    (
        "planner",
        40,
        "shop",
        "Team Atlas owns the Checkout Service. Team Borealis owns the Search Service and the Catalog API.",
    ),
    ("planner", 35, "shop", "We chose Postgres for the Order Ledger, because refunds need transactions."),
    ("coder", 30, "shop", "The Checkout Service calls the Payment Gateway, and writes each order to the Order Ledger."),
    ("coder", 28, "shop", "The Payment Gateway timeout is 5 seconds."),
    (
        "coder",
        22,
        "shop",
        "The Search Service reads from the Catalog API, and caches results in Redis for ten minutes.",
    ),
    (
        "on-call",
        16,
        "shop",
        "The Checkout Service failed for 20 minutes when the Payment Gateway slowed down. Retries made it worse.",
    ),
    ("coder", 15, "shop", "The Payment Gateway timeout is 8 seconds."),
    (
        "planner",
        12,
        "shop",
        "Releases of the Checkout Service need a review by Team Atlas, and never go out on a Friday.",
    ),
    (
        "on-call",
        9,
        "shop",
        "The Order Ledger is backed up to Example Cloud every night, and a restore takes 40 minutes.",
    ),
    ("coder", 6, "shop", "The Catalog API rate limit is 200 requests a second."),
    ("on-call", 4, "shop", "The Catalog API rate limit is 500 requests a second."),
    ("on-call", 2, "shop", "Redis is probably the cause of the slow mornings in the Search Service."),
    ("planner", 1, "shop", "The Mobile App moves to the new Catalog API in the spring."),
];

/// For compact to merge.
const REPEATED: &[(&str, &str)] = &[
    ("coder", "Every charge needs an idempotency key."),
    ("on-call", "Every charge needs an idempotency key!"),
    ("planner", "An idempotency key is needed for every charge."),
];
const ROLLBACK: &str =
    "1. Pause the deploy queue.\n2. Deploy the last good tag.\n3. Watch the error rate for ten minutes.";

const EVENTS: &[&[(&str, &str)]] = &[
    &[
        ("decision", "Retry the Payment Gateway at most twice, with jitter"),
        ("constraint", "Never retry a charge without an idempotency key"),
        ("todo", "Add a circuit breaker"),
        ("file_change", "checkout/src/gateway.rs"),
    ],
    &[
        ("failure", "The refund test times out"),
        ("resolved", "Add a circuit breaker"),
        ("todo", "Alert when the breaker opens"),
    ],
];

fn text<'a>(reply: &'a Value, pointer: &str) -> Result<&'a str> {
    reply.pointer(pointer).and_then(Value::as_str).context("the service's reply has an unknown form")
}

pub fn fill(owner: &Client) -> Result<()> {
    let mut agents = HashMap::new();
    for (name, org, summary) in AGENTS {
        let agent = owner.send(
            owner.admin_request(Method::POST, "/v1/agents/register").json(&json!({ "name": name, "org_id": org })),
        )?;
        let client = Client::new(&owner.url, Some(text(&agent, "/api_key")?.into()))?;
        let profile = json!({ "profile_summary": summary, "profile_visibility": "published" });
        client.patch(&format!("/v1/agents/{}/profile", text(&agent, "/agent_id")?), &profile)?;
        agents.insert(*name, client);
    }
    let agent = |name: &str| agents.get(name).context("no such agent");
    owner.post("/v1/watch", &json!({ "query": "failed outage", "name": "Incidents" }))?;
    owner.post("/v1/follow", &json!({ "target_type": "entity", "target_id": "Example Cloud" }))?;

    let notice = "Example Cloud retires its Storage API version 1 next year.";
    agent("status-bot")?.post("/v1/memory/store", &json!({ "content": notice, "visibility": "published" }))?;
    let report = json!({ "content": "Region North had the lowest latency.", "visibility": "published", "price": 0.05, "description": "Latency of each cloud region, measured last month" });
    agent("status-bot")?.post("/v1/memory/store", &report)?;
    for (number, (author, days, scope, content)) in MEMORIES.iter().enumerate() {
        let at = cg_actors::now() - TimeDelta::days(*days);
        let stored = agent(author)?.post(
            "/v1/memory/store",
            &json!({ "content": content, "visibility": "org", "scope": scope, "occurred_at": at }),
        )?;
        if [1, 2, 7, 8].contains(&number) {
            owner.post(
                "/v1/claims/review",
                &json!({ "claim_id": text(&stored, "/claims/0/claim_id")?, "decision": "attest" }),
            )?;
        }
        agent(author)?.post("/v1/memory/recall", &json!({ "query": content }))?;
    }
    owner
        .post("/v1/memory/store", &json!({ "content": "Ask Team Atlas whether the Payment Gateway has a sandbox." }))?;
    for (author, content) in REPEATED {
        let stored = agent(author)?
            .post("/v1/memory/store", &json!({ "content": content, "visibility": "org", "scope": "shop/checkout" }))?;
        owner.post("/v1/feedback", &json!({ "item_id": text(&stored, "/memory/memory_id")?, "score": 0.5 }))?;
    }
    let skill = json!({ "content": ROLLBACK, "visibility": "org", "scope": "shop/checkout", "skill": { "name": "roll-back", "description": "Roll back a bad release." } });
    agent("on-call")?.post("/v1/memory/store", &skill)?;
    start_a_release(owner, agent("coder")?)?;
    record_a_session(owner)
}

fn start_a_release(owner: &Client, coder: &Client) -> Result<()> {
    macro_rules! files {
        ($($path:literal),+) => { json!({ $($path: include_str!(concat!("../../../examples/release/", $path))),+ }) };
    }
    let files = files!(
        "provider.yaml",
        "graphs/release.yaml",
        "actions/test.yaml",
        "actions/fix.yaml",
        "actions/publish.yaml",
        "notes/review.md",
        "skills/fix/SKILL.md"
    );
    let review = coder.post("/v1/memory/store", &json!({ "content": "Version 1.4 of the Checkout Service adds refunds.", "visibility": "org", "scope": "shop/reviews" }))?;
    let claim = text(&review, "/claims/0/claim_id")?;
    owner.post("/v1/claims/review", &json!({ "claim_id": claim, "decision": "attest" }))?;
    let push = json!({ "files": files, "visibility": "org", "approvers": [owner.me()?.agent_id], "bindings": [{ "path": "review", "claim_id": claim }] });
    let workflow = json!({ "workflow_id": text(&owner.post("/v1/workflows", &push)?, "/workflow_id")? });
    let run = format!(
        "/v1/sessions/{}/workflow",
        text(&coder.post("/v1/sessions", &json!({ "workflow": workflow }))?, "/session_id")?
    );
    let tested = json!({ "key": "release/test", "outcome": "completed", "revision": text(&coder.get(&run)?, "/evaluation/revision")? });
    coder.post(&format!("{run}/outcomes"), &tested).map(drop)
}

fn record_a_session(owner: &Client) -> Result<()> {
    let session =
        owner.post("/v1/sessions", &json!({ "title": "Make checkout survive a slow gateway", "scope": "shop" }))?;
    let path = format!("/v1/sessions/{}", text(&session, "/session_id")?);
    for events in EVENTS {
        for (kind, content) in *events {
            owner.post(&format!("{path}/events"), &json!({ "event_type": kind, "content": content }))?;
        }
        owner.post(&format!("{path}/checkpoint"), &json!({}))?;
    }
    owner.post(&format!("{path}/fork"), &json!({ "title": "Try a queue in place of retries" })).map(drop)
}
