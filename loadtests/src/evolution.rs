//! Compares import with single stores, and times compact at two sizes and recall while compact runs.

use std::{
    fs::File,
    io::{BufWriter, Write},
    process::Command,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    thread::sleep,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use serde_json::json;

use crate::{dice::Dice, in_parallel, percentile_ms, service::Service, timed};

const STORES: usize = 5_000;
const QUESTIONS: usize = 500;
/// One record in this many repeats the previous one.
const REPEAT_EVERY: usize = 50;

/// Runs the command. Returns its duration and its peak sampled resident memory, in kilobytes.
pub fn run_and_measure(mut command: Command) -> Result<(Duration, usize)> {
    let started = Instant::now();
    let mut child = command.spawn()?;
    let mut peak = 0;
    while child.try_wait()?.is_none() {
        let held = Command::new("ps").args(["-o", "rss=", "-p", &child.id().to_string()]).output()?.stdout;
        peak = peak.max(String::from_utf8(held)?.trim().parse().unwrap_or(0));
        sleep(Duration::from_millis(200));
    }
    ensure!(child.wait()?.success(), "{command:?} failed");
    Ok((started.elapsed(), peak))
}

pub fn run() -> Result<()> {
    let storing = Service::start()?;
    let store = |number| {
        storing.post("/v1/memory/store", &json!({ "content": Dice::seeded(number as u64 + 1).sentence() })).map(drop)
    };
    let store_rate = STORES as f64 / timed(|| in_parallel(STORES, store))?.as_secs_f64();
    drop(storing);
    for size in [10_000, 100_000] {
        let service = Service::start()?;
        let mut dice = Dice::seeded(1);
        let mut file = BufWriter::new(File::create(service.scratch.path().join("notes.jsonl"))?);
        let mut sentence = String::new();
        for number in 0..size {
            if number % REPEAT_EVERY != 1 {
                sentence = dice.sentence();
            }
            writeln!(file, "{}", json!({ "id": number, "text": sentence }))?;
        }
        file.flush()?;
        let (importing, peak) = run_and_measure(service.cg(&["import", "notes.jsonl"]))?;
        let rate = size as f64 / importing.as_secs_f64();
        println!(
            "{size} records: import {rate:.0} a second, {:.1} times single stores; it holds {} MB",
            rate / store_rate,
            peak / 1_000
        );
        service.wait_until_indexed()?;

        let mut recall = || timed(|| service.post("/v1/memory/recall", &json!({ "query": dice.question() })));
        let idle = percentile_ms((0..QUESTIONS).map(|_| recall()).collect::<Result<_>>()?, 95);
        let is_done = AtomicBool::new(false);
        let mut busy = Vec::new();
        let compacting = std::thread::scope(|scope| {
            let compact =
                scope.spawn(|| (run_and_measure(service.cg(&["evolve", "compact"])), is_done.store(true, Relaxed)).0);
            while !is_done.load(Relaxed) {
                busy.push(recall()?);
                sleep(Duration::from_millis(10));
            }
            compact.join().ok().context("a thread panicked")?
        })?;
        let busy = percentile_ms(busy, 95);
        let merges = service.count("select count(*) from memories where traits ? 'made_by'")?;
        println!(
            "{size} claims: compact {:.1} s for {merges} merges; recall p95 {busy:.1} ms beside it and {idle:.1} ms before: {:.2} times",
            compacting.0.as_secs_f64(),
            busy / idle,
        );
    }
    Ok(())
}
