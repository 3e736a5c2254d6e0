//! Fits the ranking weights, and reports how they do on questions that they were not fitted on.

mod cases;
mod changes;
mod regression;
mod report;
mod suite;
mod train;

use std::path::PathBuf;

use anyhow::{Context, Result};
use cases::{Case, Vectors};
use cg_config::Settings;
use cg_domain::recall::{
    model::{FLUENCY_RANGE, Models},
    signals::Level,
};
use cg_search::{
    download::Progress,
    embedding::{Embedder, ModelSource, Recipe},
};
use clap::Parser;
use report::Figures;
use serde::Serialize;
use suite::Suite;

const FOLDS: usize = 5;

/// Fit ContextGraph's ranking weights to suites of labelled questions, with the model that CG_EMBEDDING_MODEL names
#[derive(Parser)]
struct Arguments {
    /// JSON Lines, which may be gzipped, with one corpus on each line
    #[arg(required_unless_present = "changes")]
    suites: Vec<PathBuf>,
    /// Instead, fit the weights for statements of change to these files of labelled pairs; the service is built with
    /// domain/src/memories/facts/announcement/weights.json
    #[arg(long, num_args = 1.., value_name = "PAIRS", conflicts_with_all = ["suites", "test"])]
    changes: Vec<PathBuf>,
    /// Suites to score the weights on, and not to fit them to
    #[arg(long, num_args = 1.., value_name = "SUITE")]
    test: Vec<PathBuf>,
    /// Write the weights to this file; the service is built with domain/src/recall/weights.json
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    if !arguments.changes.is_empty() {
        return write(arguments.output, &changes::fit(&arguments.changes, &embedder()?)?);
    }
    let read = |paths: &[PathBuf]| paths.iter().map(|path| Suite::read(path)).collect::<Result<Vec<_>>>();
    let mut suites = read(&arguments.suites)?;
    let tests = read(&arguments.test)?;
    suites.extend((suites.len() > 1).then(|| Suite::mixed(&suites)).filter(|it| it.questions().next().is_some()));
    Suite::exchange_questions(&mut suites);
    let vectors = Vectors::new(&embedder()?, suites.iter().chain(&tests))?;
    // One for each fold that is held out, and last the one that is fitted to all cases.
    let mut folds = vec![Models::default(); FOLDS + 1];
    for level in [Level::Words, Level::Passages, Level::WordVectors] {
        fit_level(&suites, &vectors, level, &mut folds)?;
    }
    let models = folds.pop().context("no model was fitted")?;
    for suite in &tests {
        let mut figures = Figures::default();
        for case in cases::of(suite, &vectors, Level::WordVectors)? {
            figures.add(&case, &models.for_question(Level::WordVectors, case.fluency));
        }
        println!("Not fitted: {}{figures}", suite.name);
    }
    write(arguments.output, &models)
}

fn write(output: Option<PathBuf>, weights: &impl Serialize) -> Result<()> {
    let Some(path) = output else { return Ok(()) };
    std::fs::write(&path, serde_json::to_string_pretty(weights)? + "\n")
        .with_context(|| format!("cannot write {}", path.display()))
}

fn embedder() -> Result<Embedder> {
    let settings = Settings::load()?;
    let source = ModelSource::new(&settings);
    Embedder::load(&source.local().map_or_else(|| source.fetch(&Progress::hidden()), Ok)?, Recipe::new(&settings))
}

/// Gives each of `folds` its model for `level`, and prints the cross-validated figures.
fn fit_level(suites: &[Suite], vectors: &Vectors<'_>, level: Level, folds: &mut [Models]) -> Result<()> {
    let cases = suites.iter().map(|suite| cases::of(suite, vectors, level)).collect::<Result<Vec<_>>>()?;
    // The vectors of a question that the model cannot read are noise.
    let is_legible = |case: &Case| level == Level::Words || case.fluency >= FLUENCY_RANGE.1;
    std::thread::scope(|scope| {
        for (fold, models) in folds.iter_mut().enumerate() {
            let is_kept = move |case: &&Case| case.group % FOLDS != fold && is_legible(case);
            let kept = Vec::from_iter(cases.iter().flat_map(|suite| train::weighted(suite.iter().filter(is_kept))));
            let model = match level {
                Level::Words => &mut models.words,
                Level::Passages => &mut models.passages,
                Level::WordVectors => &mut models.word_vectors,
            };
            scope.spawn(move || *model = train::fit(&kept, level));
        }
    });
    println!("{level:?}, cross-validated in {FOLDS} folds:");
    for (suite, cases) in suites.iter().zip(&cases) {
        let mut figures = Figures::default();
        for (case, models) in cases.iter().filter_map(|case| Some((case, folds.get(case.group % FOLDS)?))) {
            figures.add(case, &models.for_question(level, case.fluency));
        }
        println!("  {:14}{figures}", suite.name);
    }
    Ok(())
}
