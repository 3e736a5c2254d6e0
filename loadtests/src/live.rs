//! What watches cost an org's stores, and what open streams cost a node.

use std::{
    sync::mpsc,
    thread::sleep,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use serde_json::json;
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    net::TcpStream,
};

use crate::{
    dice::Dice,
    in_parallel, percentile_ms,
    service::{Caller, Service},
    timed,
};

const WATCHES: usize = 10_000;
const WATCHERS: usize = 50;
const STORES: usize = 4_000;
const ROUNDS: usize = 4;
const STREAMS: usize = 2_000;
const STREAMED_STORES: usize = 100;

pub fn run() -> Result<()> {
    let service = Service::hosted()?;
    streams(&service)?;
    watches(&service)
}

fn watches(service: &Service) -> Result<()> {
    let watchers = (0..WATCHERS).map(|_| service.caller.register("watched")).collect::<Result<Vec<_>>>()?;
    // Each is for one unit, and half the stores name a watched one.
    in_parallel(WATCHES, |number| {
        let watcher = watchers.get(number % WATCHERS).context("no watcher")?;
        watcher.post("/v1/watch", &json!({ "query": format!("unit{number}x") })).map(drop)
    })?;
    let writers = [service.caller.register("unwatched")?, service.caller.register("watched")?];
    let mut seconds = [0.0; 2];
    for round in 0..ROUNDS {
        for (writer, seconds) in writers.iter().zip(&mut seconds) {
            // For ten seconds after another org's request the node counts as shared, and keeps commits small.
            writer.request(reqwest::Method::GET, "/v1/org").send()?;
            sleep(Duration::from_secs(11));
            let store = |number: usize| {
                let unit = (round * STORES + number) * 7_919 % (2 * WATCHES);
                let content = format!("{} See unit{unit}x.", Dice::seeded(number as u64).sentence());
                writer.post("/v1/memory/store", &json!({ "content": content, "visibility": "org" })).map(drop)
            };
            *seconds += timed(|| in_parallel(STORES, store))?.as_secs_f64();
            service.wait_until_indexed()?;
        }
    }
    let [without, with] = seconds.map(|seconds| (ROUNDS * STORES) as f64 / seconds);
    let notified = service.count("select count(*) from notifications")?;
    println!(
        "{with:.0} stores a second with {WATCHES} watches and {notified} notifications, {without:.0} without: {:.0}% less",
        100.0 * (1.0 - with / without)
    );
    Ok(())
}

/// Reports when it is ready, and then when each claim arrives.
async fn listen(caller: Caller, heard: mpsc::Sender<Instant>) -> Result<()> {
    let host = caller.url.trim_start_matches("http://");
    let mut socket = TcpStream::connect(host).await?;
    socket
        .write_all(
            format!("GET /v1/stream/claims HTTP/1.1\r\nHost: {host}\r\nX-Agent-Key: {}\r\n\r\n", caller.key).as_bytes(),
        )
        .await?;
    let mut lines = BufReader::with_capacity(2_048, socket).lines();
    while let Some(line) = lines.next_line().await? {
        if ["event: READY", "event: CLAIM_CREATED"].contains(&line.as_str()) {
            heard.send(Instant::now())?;
        }
    }
    Ok(())
}

fn streams(service: &Service) -> Result<()> {
    let readers = (0..100).map(|_| service.caller.register("streamed")).collect::<Result<Vec<_>>>()?;
    let writer = service.caller.register("streamed")?;
    let mut dice = Dice::seeded(1);
    let mut store = || writer.post("/v1/memory/store", &json!({ "content": dice.sentence(), "visibility": "org" }));
    store()?;
    service.wait_until_indexed()?;
    let before = service.resident_bytes()?;
    let (heard, arrivals) = mpsc::channel();
    let (stop, stopped) = tokio::sync::oneshot::channel::<()>();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let spawner = runtime.handle().clone();
    let reading = std::thread::spawn(move || runtime.block_on(stopped));
    let arrival =
        || arrivals.recv_timeout(Duration::from_secs(30)).context("a stream is silent; is `ulimit -n` above 2,100?");
    for reader in readers.iter().cycle().take(STREAMS) {
        spawner.spawn(listen(reader.clone(), heard.clone()));
        arrival()?;
    }
    let mut delays = Vec::new();
    for _ in 0..STREAMED_STORES {
        sleep(Duration::from_millis(200));
        let sent = Instant::now();
        store()?;
        for _ in 0..STREAMS {
            delays.push(arrival()? - sent);
        }
    }
    let added = service.resident_bytes()?.saturating_sub(before) as f64 / 1e6;
    let p50 = percentile_ms(delays.clone(), 50);
    let p95 = percentile_ms(delays, 95);
    println!(
        "{STREAMS} streams add {added:.0} MB; from sending a store to its event, p50 is {p50:.0} ms and p95 {p95:.0} ms"
    );
    drop(stop);
    ensure!(reading.join().is_ok(), "the readers' thread panicked");
    Ok(())
}
