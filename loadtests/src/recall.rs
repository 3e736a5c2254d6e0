//! Compares recall with a baseline of one query embedding and two round trips to Postgres, and packs with recall.

use std::{thread::sleep, time::Duration};

use anyhow::{Context, Result};
use cg_config::Settings;
use cg_search::embedding::{Embedder, ModelSource, Recipe};
use serde_json::json;

use crate::{dice::Dice, median_ms, service::Service, timed};

const QUESTIONS: usize = 300;
const THREAD_LENGTH: usize = 20;

pub fn measure(sizes: &[usize], mut say: impl FnMut(String)) -> Result<()> {
    let mut service = Service::start()?;
    let mut dice = Dice::seeded(1);
    let mut stored = 0;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    for &size in sizes {
        while stored < size {
            let count = (size - stored).min(500);
            let memory = |number: usize| json!({ "content": dice.sentence(), "source_uri": format!("thread/{}", number / THREAD_LENGTH) });
            service.post(
                "/v1/memory/store-batch",
                &json!({ "memories": (stored..stored + count).map(memory).collect::<Vec<_>>() }),
            )?;
            stored += count;
        }
        service.wait_until_indexed()?;
        // A restart drops the memory index, so that the cost of loading it can be measured.
        service.restart()?;
        service.post("/v1/memory/relate", &json!({ "entity_a": "a", "entity_b": "b" }))?;
        sleep(Duration::from_secs(2));
        let before = service.resident_bytes()?;
        let recall = |question: &str| service.post("/v1/memory/recall", &json!({ "query": question }));
        let loading = timed(|| recall("warm"))?;
        let added = service.resident_bytes()?.saturating_sub(before);

        let settings = Settings::load()?;
        let files = ModelSource::new(&settings).local().context("the model is not here")?;
        let embedder = Embedder::load(&files, Recipe::new(&settings))?;
        let (postgres, connection) =
            runtime.block_on(tokio_postgres::connect(&service.database_url(), tokio_postgres::NoTls))?;
        runtime.spawn(connection);
        let round_trip = || runtime.block_on(postgres.simple_query("select 1"));
        let sample = |_| {
            let question = dice.question();
            let floor = timed(|| Ok((embedder.embed_passages(&question)?, round_trip()?, round_trip()?)))?;
            let pack = json!({ "query": dice.question(), "token_budget": 2_000 });
            Ok((floor, timed(|| recall(&question))?, timed(|| service.post("/v1/context/compile", &pack))?))
        };
        let (floors, recalls, packs) = (0..QUESTIONS).map(sample).collect::<Result<(Vec<_>, Vec<_>, Vec<_>)>>()?;
        let [floor, recall, pack] = [floors, recalls, packs].map(median_ms);
        say(format!(
            "{size} memories: recall p50 {recall:.2} ms, floor {floor:.2} ms: {:.2} times; pack {pack:.2} ms, {:.2} times a recall; the view loads in {:.1} s and adds {} bytes a memory",
            recall / floor,
            pack / recall,
            loading.as_secs_f64(),
            added / size,
        ));
    }
    Ok(())
}
