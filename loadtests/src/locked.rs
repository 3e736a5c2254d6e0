//! What other orgs' priced memories cost a recall that has free hits, alternating between two services.

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use crate::{
    dice::Dice,
    median_ms,
    service::{Caller, Service},
    timed,
};

const OWN: usize = 2_000;
const LOCKED: usize = 10_000;
const BATCH: usize = 500;
const QUESTIONS: usize = 400;

fn fill(caller: &Caller, count: usize, memory: impl Fn(&mut Dice) -> Value) -> Result<()> {
    let mut dice = Dice::seeded(count as u64);
    for _ in 0..count / BATCH {
        caller.post(
            "/v1/memory/store-batch",
            &json!({ "memories": Vec::from_iter((0..BATCH).map(|_| memory(&mut dice))) }),
        )?;
    }
    Ok(())
}

pub fn run() -> Result<()> {
    let plain = Service::hosted()?;
    let market = Service::hosted()?;
    let listing = |dice: &mut Dice| json!({ "content": dice.sentence(), "description": dice.sentence(), "visibility": "published", "price": 1 });
    fill(&market.caller.register("seller")?, LOCKED, listing)?;
    let mut readers = Vec::new();
    for service in [&plain, &market] {
        let reader = service.caller.register("reader")?;
        fill(&reader, OWN, |dice| json!({ "content": dice.sentence() }))?;
        service.wait_until_indexed()?;
        readers.push((reader, [Vec::new(), Vec::new()]));
    }
    let mut dice = Dice::seeded(7);
    for query in std::iter::repeat_with(|| dice.sentence()).take(QUESTIONS) {
        for (reader, times) in &mut readers {
            for (with_offers, times) in [false, true].into_iter().zip(times) {
                times.push(timed(|| {
                    let reply =
                        reader.post("/v1/memory/recall", &json!({ "query": query, "include_offers": with_offers }))?;
                    ensure!(reply.get("hits").unwrap_or(&reply).get(0).is_some(), "nothing was found");
                    Ok(())
                })?);
            }
        }
    }
    let medians: Vec<_> = readers.into_iter().flat_map(|(_, times)| times.map(median_ms)).collect();
    if let [alone, _, beside, with_offers] = medians.as_slice() {
        println!(
            "recall p50 is {alone:.2} ms, and beside {LOCKED} locked memories {beside:.2} ms: {:.0}% more",
            100.0 * (beside / alone - 1.0)
        );
        println!("with their offers it is {with_offers:.2} ms");
    }
    Ok(())
}
