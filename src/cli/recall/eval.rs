//! `cg eval`: scores extraction and recall on a user's own cases.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use cg_config::Settings;
use cg_domain::{
    evolution::{merging::ClaimFeatures, prompts},
    memories::claim::{self, Claim},
    orgs::content_policy::Rules,
    text::{entities::alias_key, one_line},
};
use cg_service::core::Llm;
use clap::Subcommand;
use serde::Serialize;
use serde_json::{Value, json};

use crate::{
    cli::{
        connection::connect,
        imports::read_cases,
        options::FilterArgs,
        output::{Output, counted, preview, say},
    },
    wire::{Hit, RECALL, RecallRequest},
};

/// The share of their words that two claims must have in common to be the same.
const SAME_CLAIM: f32 = 0.6;
const QUESTION: &[&str] = &["query", "question"];
const TEXT: &[&str] = &["text", "content"];

#[derive(Subcommand)]
pub enum Eval {
    /// Score the extraction of claims and entities. Each case has `text`, and `claims` or `entities`
    Extraction {
        /// JSON, JSON Lines or CSV
        file: PathBuf,
        /// Score the LLM of CG_LLM_BASE_URL in place of the built-in rules
        #[arg(long)]
        llm: bool,
    },
    /// Score recall over what you have stored. Each case has `question`, and in `expected` what a right hit holds
    Recall {
        /// JSON, JSON Lines or CSV
        file: PathBuf,
        /// How many memories count as found
        #[arg(short, default_value_t = 10, value_parser = clap::value_parser!(u8).range(1..=30))]
        k: u8,
        /// Exit 1 if recall is lower
        #[arg(long, default_value_t = 0.0)]
        at_least: f64,
        #[command(flatten)]
        filters: Box<FilterArgs>,
    },
}

impl Eval {
    pub fn run(self, out: Output) -> Result<()> {
        match self {
            Self::Extraction { file, llm } => extraction(&file, llm, out),
            Self::Recall { file, k, at_least, filters } => {
                let score = recall(&file, k.into(), &filters, out)?;
                ensure!(score >= at_least, "recall is below {at_least}");
                Ok(())
            }
        }
    }
}

/// The first of these fields that the case has: a JSON list, or a CSV cell split at `|`.
fn texts(case: &Value, names: &[&str]) -> Option<Vec<String>> {
    let all = match names.iter().find_map(|name| case.get(name))? {
        Value::Array(items) => {
            items.iter().map(|it| it.as_str().or_else(|| it.get("name")?.as_str())).collect::<Option<_>>()?
        }
        other => Vec::from_iter(other.as_str()?.split('|')),
    };
    Some(all.into_iter().map(one_line).filter(|it| !it.is_empty()).collect())
}

fn required<'a>(case: &'a Value, names: &[&str]) -> Option<&'a str> {
    names.iter().find_map(|name| case.get(name)?.as_str()).filter(|it| !it.trim().is_empty())
}

#[derive(Default, Clone, Copy)]
struct MatchCounts {
    found: usize,
    expected: usize,
    right: usize,
}

#[derive(Serialize)]
struct Scores {
    precision: f64,
    recall: f64,
    f1: f64,
}

impl MatchCounts {
    /// Each found item matches at most one expected item.
    fn add<T>(&mut self, mut found: Vec<T>, expected: &[T], is_same: impl Fn(&T, &T) -> bool) {
        self.found += found.len();
        self.expected += expected.len();
        self.right += expected
            .iter()
            .filter_map(|it| Some(found.swap_remove(found.iter().position(|other| is_same(it, other))?)))
            .count();
    }

    fn scores(self) -> Option<Scores> {
        let share = |right: usize, of: usize| right as f64 / of.max(1) as f64;
        let Self { found, expected, right } = self;
        (found + expected > 0).then(|| Scores {
            precision: share(right, found),
            recall: share(right, expected),
            f1: share(2 * right, found + expected),
        })
    }
}

fn extraction(file: &Path, with_llm: bool, out: Output) -> Result<()> {
    let llm = with_llm
        .then(|| Llm::new(&Settings::load()?)?.context("--llm needs CG_LLM_BASE_URL and CG_LLM_MODEL"))
        .transpose()?;
    let cases = read_cases(file, TEXT)?;
    let runtime = actix::System::new();
    let rules = Rules::standard();
    let [mut of_claims, mut of_entities] = [MatchCounts::default(); 2];
    for (line, case) in &cases {
        let statements = texts(case, &["claims", "expected_claims"]);
        let names = texts(case, &["entities", "expected_entities"]);
        let text = required(case, TEXT).filter(|_| statements.is_some() || names.is_some());
        let text = rules.masked(text.with_context(|| {
            format!("{}:{line}: a case needs `text`, and a list in `claims` or `entities`", file.display())
        })?);
        let mut claims: Vec<Claim> = claim::extract(&text, uuid::Uuid::nil);
        if let Some(llm) = &llm {
            let answer =
                runtime.block_on(llm.complete(&prompts::refining(&text, &claims))).context("the LLM failed")?;
            prompts::refine(&text, &mut claims, &answer, &rules);
        }
        if let Some(statements) = statements {
            let found = claims.iter().map(|it| ClaimFeatures::of(&it.statement));
            let expected = statements.iter().map(|it| ClaimFeatures::of(it));
            let is_same = |one: &ClaimFeatures, other: &ClaimFeatures| {
                one.overlap(other) >= SAME_CLAIM && (&one.numbers, one.is_denied) == (&other.numbers, other.is_denied)
            };
            of_claims.add(found.collect(), &Vec::from_iter(expected), is_same);
        }
        if let Some(names) = names {
            let found = BTreeSet::from_iter(claims.iter().flat_map(|it| &it.entities).map(|it| it.key.clone()));
            of_entities.add(Vec::from_iter(found), &Vec::from_iter(names.iter().map(|it| alias_key(it))), String::eq);
        }
    }
    let extractor = llm.as_ref().map_or("rules", |it| &it.model);
    let report = json!({ "extractor": extractor, "cases": cases.len(), "claims": of_claims.scores(), "entities": of_entities.scores() });
    out.report(&report, || {
        for (name, it) in [("Claims", of_claims), ("Entities", of_entities)]
            .into_iter()
            .filter_map(|(name, it)| Some((name, it.scores()?)))
        {
            say!("{name:8}  precision {:.3}  recall {:.3}  F1 {:.3}", it.precision, it.recall, it.f1)?;
        }
        say!("{}, extracted by {extractor}.", counted(cases.len(), "case", "cases"))
    })
}

fn recall(file: &Path, k: usize, filters: &FilterArgs, out: Output) -> Result<f64> {
    let cases = read_cases(file, QUESTION)?;
    let client = connect()?;
    let mut found = 0.0;
    let mut first = 0.0;
    let mut reciprocal = 0.0;
    let mut misses = Vec::new();
    let filters = filters.filters(&client)?;
    for (line, case) in &cases {
        let expected = texts(case, &["expected", "answer", "evidence"]).filter(|it| !it.is_empty());
        let (question, expected) = required(case, QUESTION)
            .zip(expected)
            .with_context(|| format!("{}:{line}: a case needs `question` and `expected`", file.display()))?;
        let request = RecallRequest {
            query: question.into(),
            limit: Some(3 * k as i64),
            filters: filters.clone(),
            ..Default::default()
        };
        let mut hits: Vec<Hit> = client.call(RECALL).json(&request).send()?.narrow().parse()?;
        let mut memories = BTreeSet::new();
        hits.retain(|hit| memories.insert(hit.claim.memory_id));
        let said = |it: &Hit| {
            format!("{} {} {} {}", it.claim.memory_id, it.source_uri, it.source_label, one_line(&it.memory_content))
                .to_lowercase()
        };
        let said: Vec<_> = hits.iter().take(k).map(said).collect();
        let ranks: Vec<_> =
            expected.iter().filter_map(|it| said.iter().position(|hit| hit.contains(&it.to_lowercase()))).collect();
        found += ranks.len() as f64 / expected.len() as f64;
        first += f64::from(ranks.contains(&0));
        reciprocal += ranks.iter().min().map_or(0.0, |rank| 1.0 / (rank + 1) as f64);
        misses.extend((ranks.len() < expected.len()).then_some((line, question)));
    }
    let [found, first, reciprocal] = [found, first, reciprocal].map(|sum| sum / cases.len() as f64);
    let missed: Vec<_> = misses.iter().map(|(line, question)| json!({ "line": line, "question": question })).collect();
    let report = json!({ "questions": cases.len(), "k": k, "recall": found, "hit_at_1": first, "mrr": reciprocal, "missed": missed });
    out.report(&report, || {
        misses.iter().try_for_each(|(line, question)| say!("Missed, line {line}: {}", preview(question)))?;
        say!(
            "recall@{k} {found:.3}  hit@1 {first:.3}  MRR {reciprocal:.3}, over {}.",
            counted(cases.len(), "question", "questions")
        )
    })?;
    Ok(found)
}
