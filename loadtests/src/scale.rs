//! Routes and workers at a usual size and at ten times it, in each dimension that a user controls.

use std::{collections::BTreeMap, thread::sleep, time::Duration};

use anyhow::{Context, Result};
use reqwest::Method;
use serde_json::{Value, json};

use crate::{
    dice::Dice,
    service::{Caller, Service, text},
    timed,
};

const FACTOR: usize = 10;
/// Small, so that a batch of the largest memories fits in one request.
const BATCH: usize = 25;
/// Below these, a figure is noise.
const MILLISECONDS_MIN: f64 = 10.0;
const MEGABYTES_MIN: f64 = 4.0;
const QUESTION: &str = "What is the queue depth of Kestrel Works?";

/// Fills an org to the size given.
type Fill = fn(&Caller, usize, &mut Dice) -> Result<()>;

/// Each with its usual size.
const DIMENSIONS: [(&str, usize, Fill); 13] = [
    ("memories", 200, |org, size, dice| {
        org.store_in_batches(BATCH, (0..size).map(|_| json!({ "content": dice.paragraph(2) })))
    }),
    ("length", 10_000, |org, size, dice| {
        org.store_in_batches(BATCH, (0..3).map(|_| json!({ "content": dice.document(size) })))
    }),
    ("claims", 100, |org, size, _| org.store_in_batches(BATCH, (0..3).map(|it| json!({ "content": lines(it, size) })))),
    ("metadata", 3_000, |org, size, dice| {
        org.store_in_batches(
            BATCH,
            (0..100).map(|_| json!({ "content": dice.sentence(), "metadata": { "note": dice.document(size) } })),
        )
    }),
    ("restatements", 50, |org, size, _| {
        org.store_in_batches(
            BATCH,
            (0..size).map(|it| json!({ "content": format!("The queue depth of Kestrel Works is {it}.") })),
        )
    }),
    ("repeats", 20, |org, size, dice| {
        org.store_in_batches(BATCH, (0..size).map(|_| json!({ "content": dice.report() })))
    }),
    ("scopes", 100, |org, size, dice| {
        org.store_in_batches(
            BATCH,
            (0..size).map(|it| json!({ "content": dice.sentence(), "scope": format!("users/{it}") })),
        )
    }),
    ("agents", 50, |org, size, _| {
        times(size, |it| org.post("/v1/agents/register", &json!({ "name": it.to_string(), "org_id": org_of(org)? })))
    }),
    ("watches", 19, |org, size, dice| times(size, |_| org.post("/v1/watch", &json!({ "query": dice.question() })))),
    ("sessions", 20, |org, size, _| {
        times(size, |it| capture(org, &it.to_string(), (20 * it..20 * it + 20).map(crate::sessions::event)))
    }),
    ("events", 2, |org, size, _| {
        times(size, |it| capture(org, "one", (500 * it..500 * it + 500).map(crate::sessions::event)))
    }),
    ("event-length", 10_000, |org, size, dice| {
        times(20, |_| capture(org, "one", [json!({ "event_type": "note", "content": dice.document(size) })]))
    }),
    ("checkpoints", 20, |org, size, dice| {
        times(size, |_| capture(org, "one", [json!({ "event_type": "compact", "content": dice.sentence() })]))
    }),
];

fn org_of(agent: &Caller) -> Result<String> {
    text(&agent.request(Method::GET, "/v1/agents/me").send()?.json()?, "org_id")
}

fn times(count: usize, mut work: impl FnMut(usize) -> Result<Value>) -> Result<()> {
    (0..count).try_for_each(|number| work(number).map(drop))
}

fn lines(number: usize, count: usize) -> String {
    (0..count).map(|line| format!("- Kestrel Works pays Bob Lund for job {number}x{line}\n")).collect()
}

fn capture(org: &Caller, name: &str, events: impl IntoIterator<Item = Value>) -> Result<Value> {
    let events = Vec::from_iter(events);
    org.post("/v1/sessions/capture", &json!({ "tool_session": name, "session": { "scope": "shop" }, "events": events }))
}

/// The time in milliseconds and the memory in MB that each step took.
type Figures = BTreeMap<String, [f64; 2]>;

/// With no names, in every dimension.
pub fn run(names: &[String]) -> Result<()> {
    let service = Service::hosted_with(&[("CG_EVOLUTION_SECONDS", "0")])?;
    for (name, size, fill) in DIMENSIONS.into_iter().filter(|it| names.is_empty() || names.contains(&it.0.into())) {
        let measure = |size| measure(&service, &format!("{name}-{size}"), |org| fill(org, size, &mut Dice::seeded(1)));
        let usual = measure(size).with_context(|| name)?;
        let large = measure(FACTOR * size).with_context(|| name)?;
        let worst = |figure: usize, least: f64| {
            let of = |it: &[f64; 2]| it.get(figure).map_or(least, |it| it.max(least));
            let ratios = large.iter().filter_map(|(step, it)| Some((of(it) / of(usual.get(step)?), of(it), step)));
            ratios.max_by(|one, other| one.0.total_cmp(&other.0)).context("nothing was measured")
        };
        let (time, milliseconds, slowest) = worst(0, MILLISECONDS_MIN)?;
        let (memory, megabytes, largest) = worst(1, MEGABYTES_MIN)?;
        println!(
            "{name}, {} steps: {time:.1} times the time ({slowest}, {milliseconds:.0} ms), {memory:.1} times the memory ({largest}, {megabytes:.0} MB)",
            large.len()
        );
    }
    Ok(())
}

fn measure(service: &Service, name: &str, fill: impl Fn(&Caller) -> Result<()>) -> Result<Figures> {
    let org = service.caller.register(name)?;
    let mut figures = Figures::new();
    // Takes the fastest try, since noise only adds time.
    let mut step = |name: &str, tries: usize, work: &dyn Fn() -> Result<()>| {
        service.reset_peak()?;
        let before = service.peak_bytes()?;
        let times = (0..tries).map(|_| timed(work)).collect::<Result<Vec<_>>>()?;
        let time = times.into_iter().min().unwrap_or_default().as_secs_f64() * 1e3;
        figures.insert(name.into(), [time, service.peak_bytes()?.saturating_sub(before) as f64 / 1e6]);
        anyhow::Ok(())
    };
    step("storing", 1, &|| fill(&org))?;
    let ids = named_things(&org)?;
    step("the workers", 1, &|| wait_for_workers(service, name))?;
    let filled = |text: &str| ids.iter().fold(text.to_owned(), |text, (name, id)| text.replace(name, id));
    for path in reads(service)? {
        let read = || org.send(Method::GET, &format!("{}?limit=10000", filled(&path)), None);
        let read_as_it_is = || org.send(Method::GET, &filled(&path), None);
        // Skips operator routes, and routes about things that this org does not have.
        let _it_may_not_apply = step(&path, 3, &read).or_else(|_| step(&path, 3, &read_as_it_is));
    }
    for (method, path, body) in writes() {
        let body = body.map(|it| serde_json::from_str(&filled(&it.to_string()))).transpose()?;
        step(&format!("{method} {path}"), 1, &|| org.send(method.clone(), &filled(path), body.as_ref()))?;
    }
    Ok(figures)
}

/// One of each thing that a route's path may name.
fn named_things(org: &Caller) -> Result<Vec<(&'static str, String)>> {
    org.post("/v1/memory/store", &json!({ "content": "The queue depth of Kestrel Works is 0." }))?;
    let session = capture(org, "one", [json!({ "event_type": "compact" })])?;
    let claims: Value = org.request(Method::GET, "/v1/claims?limit=2").send()?.json()?;
    let claim = claims.as_array().and_then(|it| it.last()).context("no claim")?;
    Ok(vec![
        ("{memory_id}", text(claim, "memory_id")?),
        ("{claim_id}", text(claim, "claim_id")?),
        ("{item_id}", text(claim, "claim_id")?),
        ("{agent_id}", text(claim, "source_agent_id")?),
        ("{session_id}", text(session.get("session").context("no session")?, "session_id")?),
        ("{pack_id}", text(&org.post("/v1/context/compile", &json!({ "query": QUESTION }))?, "pack_id")?),
    ])
}

fn wait_for_workers(service: &Service, org: &str) -> Result<()> {
    // Workers poll twice a second, so a shorter wait would be luck.
    sleep(Duration::from_millis(500));
    let behind = format!(
        "select count(*) from tenants t where org_id = '{org}'
        and last_store_seq > coalesce((select seq from cursors where org_id = t.org_id and follower = 'sentinels'), 0)"
    );
    while service.count(&behind)? > 0 {
        sleep(Duration::from_millis(100));
    }
    service.wait_until_indexed()
}

/// Every `GET` route in the OpenAPI document, except streams.
fn reads(service: &Service) -> Result<Vec<String>> {
    let description: Value = service.caller.request(Method::GET, "/openapi.json").send()?.json()?;
    let paths = description.get("paths").and_then(Value::as_object).context("no paths")?.iter();
    let reads = paths.filter(|(path, methods)| methods.get("get").is_some() && !path.contains("stream"));
    Ok(reads.map(|(path, _)| path.clone()).collect())
}

/// The other routes whose cost depends on what is stored. Routes that delete come last.
fn writes() -> Vec<(Method, &'static str, Option<Value>)> {
    let post = |path, body| (Method::POST, path, Some(body));
    vec![
        post("/v1/memory/recall", json!({ "query": QUESTION, "limit": 100 })),
        post("/v1/memory/recall/explain", json!({ "query": QUESTION })),
        post("/v1/context/compile", json!({ "query": QUESTION, "token_budget": 16_000 })),
        post("/v1/memory/relate", json!({ "entity_a": "Kestrel Works", "entity_b": "Bob Lund" })),
        post("/v1/memory/expand", json!({ "ids": ["{memory_id}"] })),
        post("/v1/memory/store", json!({ "content": "The queue depth of Kestrel Works is 7." })),
        post("/v1/memories/{memory_id}/edit", json!({ "content": "The queue is gone." })),
        post("/v1/evolution/compact", json!({})),
        post("/v1/evolution/dream", json!({ "force": true })),
        post("/v1/sessions/{session_id}/events", json!({ "event_type": "decision", "content": "Keep the layout." })),
        post("/v1/sessions/{session_id}/checkpoint", json!({})),
        post("/v1/sessions/{session_id}/fork", json!({})),
        post("/v1/sessions/{session_id}/erase", json!({ "containing": "layout" })),
        (Method::DELETE, "/v1/sessions/{session_id}", None),
        post("/v1/memories/forget", json!({ "since": "2000-01-01" })),
    ]
}
