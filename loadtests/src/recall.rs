//! Recall's time beside its floor, which is one query embedding and two round trips to Postgres.

use std::{thread::sleep, time::Duration};

use anyhow::{Context, Result};
use cg_config::Settings;
use cg_search::embedding::{Embedder, ModelSource};
use serde_json::json;

use crate::{median_ms, service::Service, timed};

const QUESTIONS: usize = 300;
const THREAD_LENGTH: usize = 20;
const NOUNS: &str = "service invoice customer server report backup meeting release contract warehouse ticket budget driver \
    garden schedule printer kitchen supplier database laptop holiday bridge sensor library payment engine market doctor \
    window letter camera teacher river festival battery airport museum recipe violin glacier";
const VERBS: &str = "checks moves delays replaces approves cancels repairs orders reviews visits paints measures";

/// Seeded, so that every run has the same texts.
struct Dice(u64);

impl Dice {
    /// Low numbers are likelier, as common words are.
    fn skewed(&mut self, count: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        ((count + 1) as f64).powf((self.0 >> 11) as f64 / (1_u64 << 53) as f64) as usize - 1
    }

    fn word(&mut self, words: &'static str) -> &'static str {
        words.split_whitespace().nth(self.skewed(words.split_whitespace().count())).unwrap_or_default()
    }

    fn sentence(&mut self) -> String {
        let [a, b, c, d] = [(); 4].map(|()| self.word(NOUNS));
        format!(
            "The {a} of unit {} {} the {b} {c} near the {d} in room {}.",
            self.skewed(20_000),
            self.word(VERBS),
            self.skewed(900)
        )
    }

    fn question(&mut self) -> String {
        format!(
            "Which {} {} the {} near the {}?",
            self.word(NOUNS),
            self.word(VERBS),
            self.word(NOUNS),
            self.word(NOUNS)
        )
    }
}

pub fn run(sizes: &[usize]) -> Result<()> {
    let (mut service, mut dice, mut stored) = (Service::start()?, Dice(1), 0);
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
        while service.is_indexing()? {
            sleep(Duration::from_millis(500));
        }
        // A restart drops the view, so that what loading it adds can be seen.
        service.restart()?;
        service.post("/v1/memory/relate", &json!({ "entity_a": "a", "entity_b": "b" }))?;
        sleep(Duration::from_secs(2));
        let before = service.resident_bytes()?;
        let recall = |question: &str| service.post("/v1/memory/recall", &json!({ "query": question }));
        let loading = timed(|| recall("warm"))?;
        let added = service.resident_bytes()?.saturating_sub(before);

        let Settings { embedding_model: name, model_hub_url: hub_url, model_cache_dir: cache_dir, .. } =
            Settings::load()?;
        let embedder =
            Embedder::load(&ModelSource { name, hub_url, cache_dir }.local().context("the model is not here")?)?;
        let (postgres, connection) =
            runtime.block_on(tokio_postgres::connect(&service.database_url(), tokio_postgres::NoTls))?;
        runtime.spawn(connection);
        let round_trip = || runtime.block_on(postgres.simple_query("select 1"));
        let sample = |_| {
            let question = dice.question();
            let floor = timed(|| Ok((embedder.embed_passages(&question)?, round_trip()?, round_trip()?)))?;
            Ok((floor, timed(|| recall(&question))?))
        };
        let (floors, recalls) = (0..QUESTIONS).map(sample).collect::<Result<(Vec<_>, Vec<_>)>>()?;
        let (floor, recall) = (median_ms(floors), median_ms(recalls));
        println!(
            "{size} memories: recall p50 {recall:.2} ms, floor {floor:.2} ms: {:.2} times; the view loads in {:.1} s and adds {} bytes a memory",
            recall / floor,
            loading.as_secs_f64(),
            added / size,
        );
    }
    Ok(())
}
