//! How soon a peer can recall a publication, and how fast and in how much memory a new peer catches up.

use std::{
    thread::sleep,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use reqwest::Method;
use serde_json::{Value, json};

use crate::{
    dice::Dice,
    in_parallel, percentile_ms,
    service::{Caller, Service},
    timed,
};

const PUBLICATIONS: usize = 200;
const BACKLOG: usize = 50_000;
const STORED_SINGLY: usize = 10_000;
const BATCH: usize = 500;

pub fn run() -> Result<()> {
    delay()?;
    catching_up()
}

fn publisher(service: &Service) -> Result<Caller> {
    let writer = service.caller.register("acme")?;
    writer
        .request(Method::PATCH, "/v1/org/federation")
        .json(&json!({ "opted_in": true }))
        .send()?
        .error_for_status()?;
    Ok(writer)
}

fn add(service: &Service, peer: &Service) -> Result<Value> {
    let identity = service.post("/v1/admin/federation/probe", &json!({ "url": peer.caller.url }))?;
    service.post(
        "/v1/admin/federation/peers",
        &json!({ "url": peer.caller.url, "fingerprint": identity.get("fingerprint") }),
    )
}

fn published(content: &str) -> Value {
    json!({ "content": content, "visibility": "published" })
}

fn delay() -> Result<()> {
    let origin = Service::hosted()?;
    let peer = Service::hosted()?;
    let writer = publisher(&origin)?;
    let reader = peer.caller.register("reader")?;
    add(&origin, &peer).and_then(|_| add(&peer, &origin))?;
    let publish = |number: usize| {
        sleep(Duration::from_millis(number as u64 * 37 % 100));
        let word = format!("unit{number}x");
        timed(|| {
            writer.post(
                "/v1/memory/store",
                &published(&format!("{} See {word}.", Dice::seeded(number as u64).sentence())),
            )?;
            while !reader.post("/v1/memory/recall", &json!({ "query": word }))?.to_string().contains(&word) {}
            Ok(())
        })
    };
    let delays = (0..PUBLICATIONS).map(publish).collect::<Result<Vec<_>>>()?;
    let p50 = percentile_ms(delays.clone(), 50);
    let p95 = percentile_ms(delays, 95);
    println!("from sending a store to recalling it on a peer, p50 is {p50:.0} ms and p95 {p95:.0} ms");
    Ok(())
}

/// Runs with no embedding model, since embedding would cost a store and a catch-up the same.
fn catching_up() -> Result<()> {
    let start = || Service::hosted_with(&[("CG_EMBEDDING_MODEL", "none")]);
    let origin = start()?;
    let peer = start()?;
    let writer = publisher(&origin)?;
    let memory = |number: usize| published(&Dice::seeded(number as u64).sentence());
    let singly =
        timed(|| in_parallel(STORED_SINGLY, |number| writer.post("/v1/memory/store", &memory(number)).map(drop)))?;
    let store_batch = |first: usize| {
        writer
            .post("/v1/memory/store-batch", &json!({ "memories": Vec::from_iter((first..first + BATCH).map(memory)) }))
            .map(drop)
    };
    let in_batches = timed(|| (STORED_SINGLY..BACKLOG).step_by(BATCH).try_for_each(store_batch))?;
    while origin.count("select seq from outbound_head")? < BACKLOG as i64
        || origin.count("select count(*) from verdicts")? < BACKLOG as i64
    {
        sleep(Duration::from_millis(500));
    }

    add(&origin, &peer)?;
    let started = Instant::now();
    let mut held = 0;
    let mut peaks = [0; 5];
    add(&peer, &origin)?;
    while held < BACKLOG {
        sleep(Duration::from_millis(100));
        let peak = peaks.get_mut(held * 5 / BACKLOG).context("too many")?;
        *peak = (*peak).max(peer.resident_bytes()? / 1_000_000);
        let status: Value = peer.caller.request(Method::GET, "/v1/admin/federation").send()?.json()?;
        held = status.pointer("/peers/0/memories").and_then(Value::as_u64).context("no peer")? as usize;
    }
    let [rate, singly, in_batches] =
        [(BACKLOG, started.elapsed()), (STORED_SINGLY, singly), (BACKLOG - STORED_SINGLY, in_batches)]
            .map(|(count, time)| count as f64 / time.as_secs_f64());
    println!("a new peer catches up on {BACKLOG} memories at {rate:.0} a second");
    println!(
        "that is {:.1} times single stores ({singly:.0}) and {:.1} times batches ({in_batches:.0})",
        rate / singly,
        rate / in_batches
    );
    println!("its peak memory in each fifth of the backlog: {peaks:?} MB");
    Ok(())
}
