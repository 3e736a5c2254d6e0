//! Checks that storage and load time grow with the live data, and not with its history.

use anyhow::{Context, Result};
use reqwest::Method;
use serde_json::{Value, json};

use crate::{
    dice::Dice,
    median_ms,
    service::{Caller, Service, query, text},
    timed,
};

const SESSIONS: usize = 300;
const EVENTS: usize = 25;
const DELETED_MEMORIES: usize = 50_000;
const LIVE_MEMORIES: usize = 100;

pub fn run() -> Result<()> {
    let settings = [("CG_EMBEDDING_MODEL", "none")];
    let mut service = Service::hosted_with(&settings)?;
    sessions(&service)?;

    let mut dice = Dice::seeded(1);
    let orgs = [service.caller.register("first")?, service.caller.register("new")?, service.caller.register("old")?];
    let [first, new, old] = &orgs;
    for _ in 0..DELETED_MEMORIES / 500 {
        old.store(sentences(500, "gone", &mut dice))?;
        old.post("/v1/memories/forget", &json!({ "scope": "gone" }))?;
    }
    orgs.iter().try_for_each(|org| org.store(sentences(LIVE_MEMORIES, "kept", &mut dice)))?;
    query(&service.database_url(), "vacuum")?;
    let mut first_recalls = |_| {
        service.serve(&settings)?;
        let recall = |org: &Caller| {
            let caller = Caller::new(service.caller.url.clone(), org.key.clone())?;
            timed(|| caller.post("/v1/memory/recall", &json!({ "query": "invoice" })))
        };
        // The first org absorbs the warm-up cost of each of the node's threads.
        (0..8).try_for_each(|_| recall(first).map(drop))?;
        anyhow::Ok((recall(new)?, recall(old)?))
    };
    let (new, old) = (0..7).map(&mut first_recalls).collect::<Result<(Vec<_>, Vec<_>)>>()?;
    let [new, old] = [new, old].map(median_ms);
    println!("first recall: {new:.1} ms, and {old:.1} ms after {DELETED_MEMORIES} deleted: {:.2} times", old / new);
    Ok(())
}

fn sentences(count: usize, scope: &str, dice: &mut Dice) -> Vec<Value> {
    (0..count).map(|_| json!({ "content": dice.sentence(), "scope": scope })).collect()
}

/// A prompt, edits, commands with their output, a failure, a decision and a compaction.
fn event(number: usize, dice: &mut Dice) -> Value {
    let (event_type, content) = match number {
        0 => ("user_prompt", dice.paragraph(4)),
        7 => ("failure", dice.paragraph(8)),
        8 | 9 => ("decision", dice.sentence()),
        10 => ("todo", dice.sentence()),
        _ if number == EVENTS - 1 => ("compact", String::new()),
        _ if number.is_multiple_of(2) => ("file_change", format!("src/module_{}.rs", dice.below(700))),
        _ => ("command", format!("cargo test module_{}\n{}", dice.below(700), dice.paragraph(7))),
    };
    json!({ "event_type": event_type, "content": content })
}

fn sessions(service: &Service) -> Result<()> {
    let coder = service.caller.register("coder")?;
    let mut dice = Dice::seeded(1);
    let vacuum = || query(&service.database_url(), "vacuum checkpoints, sessions");
    let mut work = |number: usize| {
        let events = Vec::from_iter((0..EVENTS).map(|it| event(it, &mut dice)));
        let capture = json!({ "tool_session": number.to_string(), "session": { "scope": "shop" }, "events": events });
        // Real sessions are minutes apart, which gives autovacuum time to run.
        if number.is_multiple_of(10) {
            vacuum()?;
        }
        text(coder.post("/v1/sessions/capture", &capture)?.get("session").context("no session")?, "session_id")
    };
    let ids = (0..SESSIONS).map(&mut work).collect::<Result<Vec<_>>>()?;
    let megabytes = |sql| service.count(sql).map(|bytes| bytes as f64 / 1e6);
    let events = megabytes("select sum(octet_length(body)) from session_event_bodies")?;
    let checkpoints = megabytes("select pg_total_relation_size('checkpoints')")?;
    let all = megabytes(
        "select sum(pg_total_relation_size(it))::bigint
        from unnest('{sessions,session_events,session_event_bodies,checkpoints}'::regclass[]) it",
    )?;
    println!(
        "{SESSIONS} sessions take {all:.1} MB, {checkpoints:.1} of it checkpoints, for {events:.1} MB of events: {:.1} times",
        all / events
    );
    let oldest = format!("/v1/sessions/{}", ids.first().context("no session")?);
    println!("deleting the oldest takes {:.2} s", timed(|| coder.send(Method::DELETE, &oldest, None))?.as_secs_f64());
    Ok(())
}
