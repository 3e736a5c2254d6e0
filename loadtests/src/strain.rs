//! A quiet org's recall and embedding latency on a 1 GB node, while another org sends its worst valid requests.

use std::{
    io::Write,
    net::TcpStream,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    thread::sleep,
    time::Duration,
};

use anyhow::{Context, Result};
use reqwest::Method;
use serde_json::{Value, json};

use crate::{
    dice::Dice,
    service::{Caller, Service, text},
    tenants::p95,
    timed,
};

const MEMORY_BYTES: u64 = 1 << 30;
const QUIET_MEMORIES: usize = 300;
const VECTORS: usize = 5;

/// One round of load from two agents of the loud org. Rounds repeat until the measurement ends.
type Strain = fn(&[Caller; 2], usize, &mut Dice) -> Result<()>;

const STRAINS: [(&str, Strain); 7] = [
    ("restating", restate),
    ("short-lines", |[one, _], round, _| one.store((0..20).map(|it| lines("Item", 20 * round + it)).map(memory))),
    ("unread-lists", leave_unread),
    ("markdown", import_markdown),
    ("templates", |team, round, dice| alternate(team, round / 20).store((0..100).map(|_| dice.report()).map(memory))),
    ("long-memories", |[one, _], _, dice| one.store((0..6).map(|_| dice.document(100_000)).map(memory))),
    ("private-mentions", |[one, _], round, _| one.store([lines("We met Kestrel Works on visit", round)].map(memory))),
];

fn alternate([one, other]: &[Caller; 2], number: usize) -> &Caller {
    if number.is_multiple_of(2) { one } else { other }
}

fn memory(content: String) -> Value {
    json!({ "content": content })
}

fn lines(start: &str, number: usize) -> String {
    (0..1_000).map(|line| format!("- {start} {number}x{line}\n")).collect()
}

fn restate(team: &[Caller; 2], round: usize, _: &mut Dice) -> Result<()> {
    let mut stored = Value::Null;
    for number in 200 * round..200 * (round + 1) {
        let memory = json!({ "content": format!("The queue depth is {number}."), "visibility": "org" });
        stored = alternate(team, number).post("/v1/memory/store", &memory)?;
    }
    let claim = text(stored.pointer("/claims/0").context("no claim")?, "claim_id")?;
    alternate(team, 0).send(Method::GET, &format!("/v1/claims/{claim}/history"), None)?;
    alternate(team, 0).send(Method::POST, "/v1/evolution/compact", Some(&json!({})))
}

fn leave_unread([one, _]: &[Caller; 2], round: usize, _: &mut Dice) -> Result<()> {
    one.store((0..10).map(|it| lines("Item", 10 * round + it)).map(memory))?;
    let ask = |_| {
        let mut client = TcpStream::connect(one.url.trim_start_matches("http://"))?;
        write!(client, "GET /v1/claims?limit=10000 HTTP/1.1\r\nHost: node\r\nX-Agent-Key: {}\r\n\r\n", one.key)?;
        anyhow::Ok(client)
    };
    let _clients = (0..60).map(ask).collect::<Result<Vec<_>>>()?;
    sleep(Duration::from_secs(10));
    Ok(())
}

/// Stores 19 MB in the first round, and compacts it in later ones.
fn import_markdown([one, _]: &[Caller; 2], round: usize, dice: &mut Dice) -> Result<()> {
    if round > 0 {
        return one.send(Method::POST, "/v1/evolution/compact", Some(&json!({})));
    }
    (0..24).try_for_each(|_| one.store((0..40).map(|_| dice.document(20_000)).map(memory)))
}

/// With no names, all of them.
pub fn run(names: &[String]) -> Result<()> {
    let chosen = STRAINS.into_iter().filter(|(name, _)| names.is_empty() || names.iter().any(|it| it == name));
    chosen.into_iter().try_for_each(|(name, strain)| measure(name, strain).with_context(|| name))
}

fn measure(name: &str, strain: Strain) -> Result<()> {
    let mut service = Service::unstarted()?;
    service.serve_capped(MEMORY_BYTES, &[("CG_EVOLUTION_SECONDS", "5")])?;
    let mut dice = Dice::seeded(1);
    let quiet = service.caller.register("quiet")?;
    let team = [service.caller.register("loud")?, service.caller.register("loud")?];
    quiet.store((0..QUIET_MEMORIES).map(|_| dice.memory()).map(memory))?;
    service.wait_until_indexed()?;
    let alone = p95(&quiet, &mut dice)?;
    let is_over = AtomicBool::new(false);
    let (beside, wait) = std::thread::scope(|scope| {
        let loud = scope.spawn(|| {
            let mut dice = Dice::seeded(2);
            (0..).take_while(|_| !is_over.load(Relaxed)).try_for_each(|round| strain(&team, round, &mut dice))
        });
        sleep(Duration::from_secs(5));
        let measured = p95(&quiet, &mut dice).and_then(|p95| Ok((p95, longest_wait(&service, &quiet, &mut dice)?)));
        is_over.store(true, Relaxed);
        loud.join().ok().context("a thread panicked")?.and(measured)
    })?;
    println!(
        "{name}: recall p95 {beside:.1} ms, alone {alone:.1} ms: {:.2} times; a vector waits {:.2} s; {} MB at most",
        beside / alone,
        wait.as_secs_f64(),
        service.peak_bytes()? >> 20,
    );
    Ok(())
}

fn longest_wait(service: &Service, quiet: &Caller, dice: &mut Dice) -> Result<Duration> {
    let wait = |_| {
        let stored = quiet.post("/v1/memory/store", &json!({ "content": dice.sentence() }))?;
        let id = text(stored.get("memory").context("no memory")?, "memory_id")?;
        let sql = format!("select count(*) from embeddings where memory_id = '{}'", id.trim_start_matches("mem_"));
        timed(|| {
            while service.count(&sql)? == 0 {
                sleep(Duration::from_millis(50));
            }
            Ok(())
        })
    };
    Ok((0..VECTORS).map(wait).collect::<Result<Vec<_>>>()?.into_iter().max().unwrap_or_default())
}
