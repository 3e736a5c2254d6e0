//! Compares `cg verify` with parsing and hashing the same file, and checkpoints in a short and a long session.

use std::{
    fs::File,
    io::{BufRead, BufReader},
    path::Path,
};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::{
    median_ms,
    service::{Service, text},
    sessions::event,
    timed,
};

const SIZES: [usize; 2] = [10_000, 100_000];
const BATCH: usize = 500;
const ROUNDS: usize = 7;

fn parse_and_hash(path: &Path) -> Result<()> {
    for line in BufReader::new(File::open(path)?).split(b'\n') {
        let line = line?;
        std::hint::black_box((serde_json::from_slice::<Value>(&line)?, Sha256::digest(&line)));
    }
    Ok(())
}

pub fn run() -> Result<()> {
    let service = Service::start()?;
    let fill = |size: usize| {
        let mut id = String::new();
        for first in (0..size).step_by(BATCH) {
            let events = Vec::from_iter((first..first + BATCH).map(event));
            let request = json!({ "tool_session": size.to_string(), "session": {}, "events": events });
            id = text(
                service.post("/v1/sessions/capture", &request)?.get("session").context("no session")?,
                "session_id",
            )?;
        }
        let export = || service.cg(&["session", "export", "--session", &id]).current_dir(&service.scratch).status();
        let time = timed(|| Ok(export()?))?;
        println!("export of {size} events: {} ms", time.as_millis());
        anyhow::Ok((service.scratch.path().join(".contextgraph/sessions").join(&id), format!("/v1/sessions/{id}")))
    };
    let sessions = SIZES.into_iter().map(fill).collect::<Result<Vec<_>>>()?;
    let mut times = [(); 2].map(|()| [(); 3].map(|()| Vec::new()));
    for round in 0..ROUNDS {
        for ((folder, session), [verify, floor, checkpoint]) in sessions.iter().zip(&mut times) {
            verify.push(timed(|| {
                ensure!(service.cg(&["verify"]).arg(folder).output()?.status.success(), "it does not verify");
                Ok(())
            })?);
            floor.push(timed(|| parse_and_hash(&folder.join("events.jsonl")))?);
            service.post(&format!("{session}/events"), &event(round))?;
            checkpoint.push(timed(|| service.post(&format!("{session}/checkpoint"), &json!({})))?);
        }
    }
    let [short, long] = times.map(|times| times.map(median_ms));
    for (size, [verify, floor, checkpoint]) in SIZES.into_iter().zip([short, long]) {
        println!(
            "{size} events: verify {verify:.0} ms, {:.2} times its floor; checkpoint {checkpoint:.1} ms",
            verify / floor
        );
    }
    let [verify, _, checkpoint] = short;
    let [long_verify, _, long_checkpoint] = long;
    println!(
        "ten times the events: verify {:.1} times, checkpoint {:.2} times",
        long_verify / verify,
        long_checkpoint / checkpoint
    );
    Ok(())
}
