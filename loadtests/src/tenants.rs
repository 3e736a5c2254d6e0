//! What orgs cost each other on one hosted node: the RAM of idle orgs, and a quiet org's recall during a flood.

use std::{
    sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
    thread::sleep,
    time::{Duration, Instant},
};

use anyhow::Result;
use reqwest::Method;
use serde_json::{Value, json};

use crate::{
    dice::Dice,
    percentile_ms,
    service::{Caller, Service},
    timed,
};

const IDLE_ORGS: usize = 1_000;
const IDLE_MEMORIES: usize = 10;
const BUSY_MEMORIES: usize = 2_000;
const QUESTIONS: usize = 300;
const FLOOD_CONNECTIONS: u64 = 64;

type Request = fn(&mut Dice) -> (&'static str, Value);

fn question(dice: &mut Dice) -> (&'static str, Value) {
    ("/v1/memory/recall", json!({ "query": dice.question() }))
}

fn batch(dice: &mut Dice, count: usize) -> (&'static str, Value) {
    (
        "/v1/memory/store-batch",
        json!({ "memories": (0..count).map(|_| json!({ "content": dice.memory() })).collect::<Vec<_>>() }),
    )
}

const FLOODS: [(&str, Request); 4] = [
    ("recalls", question),
    ("packs", |dice| ("/v1/context/compile", json!({ "query": dice.question() }))),
    ("stores", |dice| ("/v1/memory/store", json!({ "content": dice.memory() }))),
    ("batches of 500", |dice| batch(dice, 500)),
];

fn send(caller: &Caller, (path, body): (&str, Value)) -> Result<()> {
    caller.post(path, &body).map(drop)
}

pub fn run() -> Result<()> {
    let service = Service::hosted()?;
    let mut dice = Dice::seeded(1);
    let quiet = service.caller.register("quiet")?;
    let loud = service.caller.register("loud")?;
    for caller in [&quiet, &loud] {
        (0..BUSY_MEMORIES / 500).try_for_each(|_| send(caller, batch(&mut dice, 500)))?;
    }
    service.wait_until_indexed()?;
    p95(&quiet, &mut dice)?;

    let before = service.resident_bytes()?;
    for number in 0..IDLE_ORGS {
        // Each ends with an actor and a memory index loaded, like an org that has just gone quiet.
        let caller = service.caller.register(&format!("idle {number}"))?;
        send(&caller, batch(&mut dice, IDLE_MEMORIES))?;
        send(&caller, question(&mut dice))?;
    }
    service.wait_until_indexed()?;
    let added = service.resident_bytes()?.saturating_sub(before) as f64 / 1e6;
    println!("{IDLE_ORGS} idle orgs of {IDLE_MEMORIES} memories add {added:.1} MB");

    let alone = p95(&quiet, &mut dice)?;
    let mut compare = |name: &str, request: Request| {
        let (beside, rate) = flooded(&loud, request, || p95(&quiet, &mut dice))?;
        println!(
            "beside {rate:.0} {name} a second, recall p95 is {beside:.1} ms, and alone {alone:.1} ms: {:.2} times",
            beside / alone
        );
        anyhow::Ok(())
    };
    let limit = |rate: i64| {
        let request = service.caller.request(Method::PATCH, "/v1/admin/orgs/loud/quotas");
        request.json(&json!({ "requests_per_minute": rate })).send()?.error_for_status()
    };
    limit(60)?;
    compare("throttled requests", question)?;
    limit(-1)?;
    FLOODS.into_iter().try_for_each(|(name, request)| compare(name, request))
}

pub fn p95(caller: &Caller, dice: &mut Dice) -> Result<f64> {
    let sample = |_| {
        sleep(Duration::from_millis(20));
        timed(|| send(caller, question(dice)))
    };
    Ok(percentile_ms((0..QUESTIONS).map(sample).collect::<Result<_>>()?, 95))
}

/// Measures while every connection sends as fast as it is answered. Returns the flood's rate too.
fn flooded(caller: &Caller, request: Request, measure: impl FnOnce() -> Result<f64>) -> Result<(f64, f64)> {
    let is_over = &AtomicBool::new(false);
    let answered = &AtomicUsize::new(0);
    let started = Instant::now();
    std::thread::scope(|scope| {
        for seed in 0..FLOOD_CONNECTIONS {
            scope.spawn(move || {
                let mut dice = Dice::seeded(seed);
                while !is_over.load(Relaxed) {
                    let (path, body) = request(&mut dice);
                    // Unparsed, since this program shares the machine with the service.
                    let reply = caller.request(Method::POST, path).json(&body).send().and_then(|reply| reply.bytes());
                    answered.fetch_add(reply.is_ok().into(), Relaxed);
                }
            });
        }
        sleep(Duration::from_secs(1));
        let measured = measure();
        is_over.store(true, Relaxed);
        Ok((measured?, answered.load(Relaxed) as f64 / started.elapsed().as_secs_f64()))
    })
}
