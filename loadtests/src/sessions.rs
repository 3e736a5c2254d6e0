//! Whether a long session is slower than a new one.

use anyhow::{Context, Result};
use serde_json::{Value, json};

use crate::{
    median_ms,
    service::{Service, text},
    timed,
};

const LONG_SESSION_EVENTS: usize = 50_000;
const SAMPLES: usize = 300;

/// The mix of a day's coding: mostly commands and edits.
pub fn event(number: usize) -> Value {
    let (event_type, content) = match number % 50 {
        0 => ("decision", format!("Module {number} keeps its present layout")),
        1 => ("todo", format!("Document module {number}")),
        49 => ("resolved", format!("Document module {}", number - 48)),
        step if step % 2 == 0 => ("file_change", format!("src/module_{}.rs", number % 700)),
        _ => ("command", format!("cargo test module_{number}")),
    };
    json!({ "event_type": event_type, "content": content })
}

pub fn run() -> Result<()> {
    let mut service = Service::start()?;
    let start = |name: &str, events: Vec<Value>| {
        let captured =
            service.post("/v1/sessions/capture", &json!({ "tool_session": name, "session": {}, "events": events }))?;
        anyhow::Ok(format!("/v1/sessions/{}", text(captured.get("session").context("no session")?, "session_id")?))
    };
    let long = start("long", Vec::new())?;
    let new = start("new", Vec::new())?;
    for first in (0..LONG_SESSION_EVENTS).step_by(500) {
        start("long", (first..first + 500).map(event).collect())?;
    }
    let append = |session: &str, number| timed(|| service.post(&format!("{session}/events"), &event(number)));
    let times = (0..SAMPLES).map(|number| Ok((append(&new, number)?, append(&long, number)?)));
    let (to_new, to_long) = times.collect::<Result<(Vec<_>, Vec<_>)>>()?;
    let to_new = median_ms(to_new);
    let to_long = median_ms(to_long);
    println!(
        "append: {to_new:.2} ms to a new session, {to_long:.2} ms after {LONG_SESSION_EVENTS} events: {:.2} times",
        to_long / to_new
    );

    // With no checkpoint and no actor, the first checkpoint must fold every event.
    service.restart()?;
    let checkpoint = |session: &str| timed(|| service.post(&format!("{session}/checkpoint"), &json!({})));
    checkpoint(&new)?;
    let refold = median_ms(vec![checkpoint(&long)?]);
    let of_fork = |number| {
        let fork = format!("/v1/sessions/{}", text(&service.post(&format!("{long}/fork"), &json!({}))?, "session_id")?);
        service.post(&format!("{fork}/events"), &event(number))?;
        checkpoint(&fork)
    };
    let fork = median_ms((0..20).map(of_fork).collect::<Result<_>>()?);
    println!("checkpoint: {refold:.0} ms by refolding, {fork:.1} ms of a fork: {:.0} times faster", refold / fork);
    Ok(())
}
