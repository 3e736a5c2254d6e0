//! Fits the weights that link a statement of change to what it replaces.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use cg_domain::{
    memories::facts::announcement::{Announcement, Evidence, Signals, Weights},
    text,
};
use cg_search::embedding::Embedder;

use crate::{
    FOLDS,
    regression::{self, Choice},
};

const PENALTY: f64 = 1e-3;

struct Pair {
    replaces: bool,
    /// Pairs with the same earlier statement are in one fold.
    fold: usize,
    /// `None` if a rule says no.
    evidence: Option<Evidence>,
}

/// Prints the cross-validated figures for each file, and returns the weights that are fitted to all pairs.
pub fn fit(paths: &[PathBuf], embedder: &Embedder) -> Result<Weights> {
    let files = paths.iter().map(|path| read(path, embedder)).collect::<Result<Vec<_>>>()?;
    ensure!(files.iter().flatten().any(|it| it.evidence.is_some()), "no pair has a statement of change");
    let without = |fold| weights(&Vec::from_iter(files.iter().flatten().filter(|it| it.fold != fold)));
    let folds = Vec::from_iter((0..FOLDS).map(without));
    for (level, has_model) in [("Words", false), ("Meaning", true)] {
        println!("{level}, cross-validated in {FOLDS} folds:");
        let chance = |pair: &Pair| {
            let Evidence { words, meaning } = pair.evidence.as_ref()?;
            let evidence = Evidence { words: words.clone(), meaning: meaning.clone().filter(|_| has_model) };
            folds.get(pair.fold)?.link(&evidence)
        };
        for (path, pairs) in paths.iter().zip(&files) {
            let linked = pairs.iter().filter(|pair| chance(pair).is_some());
            let (right, wrong): (Vec<&Pair>, Vec<_>) = linked.partition(|it| it.replaces);
            let changes = pairs.iter().filter(|it| it.replaces).count();
            println!("  {}: {} of {changes} changes linked, {} wrong links", path.display(), right.len(), wrong.len());
        }
    }
    Ok(without(FOLDS))
}

/// A line is `replaces` or `both`, a kind, the earlier statement and the later, separated by tabs.
fn read(path: &Path, embedder: &Embedder) -> Result<Vec<Pair>> {
    let closeness = |one: &str, other: &str| {
        Some(embedder.closeness(&embedder.embed_passages(one).ok()?, &embedder.embed_passages(other).ok()?))
    };
    let pair = |(line, number): (&str, usize)| {
        let [label @ ("replaces" | "both"), _, earlier, later, ..] = *Vec::from_iter(line.split('\t')) else {
            bail!("line {number} of {} is not a labelled pair", path.display());
        };
        let evidence = Announcement::read(later).and_then(|it| it.evidence(earlier, &closeness));
        ensure!(evidence.as_ref().is_none_or(|it| it.meaning.is_some()), "cannot embed line {number}");
        Ok(Pair { replaces: label == "replaces", fold: (text::fingerprint(earlier) % FOLDS as u64) as usize, evidence })
    };
    let lines = std::fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
    lines.lines().zip(1..).map(pair).collect()
}

fn weights(pairs: &[&Pair]) -> Weights {
    Weights {
        words: regress(pairs, |it| it.words.clone()),
        meaning: regress(pairs, |it| it.words.iter().chain(it.meaning.iter().flatten()).copied().collect()),
    }
}

fn regress(pairs: &[&Pair], signals: fn(&Evidence) -> Signals) -> BTreeMap<String, f32> {
    let rows = Vec::from_iter(pairs.iter().filter_map(|it| Some((signals(it.evidence.as_ref()?), it.replaces))));
    let choice = |(signals, replaces): &(Signals, bool)| Choice {
        rows: vec![signals.iter().map(|(_, value)| *value).collect(), vec![0.0; signals.len()]],
        is_right: vec![*replaces, !replaces],
        takes_any: false,
        weight: 1.0,
    };
    let choices = Vec::from_iter(rows.iter().map(choice));
    let names =
        Vec::from_iter(rows.iter().take(1).flat_map(|(signals, _)| signals).map(|(name, _)| (*name).to_owned()));
    let weights = regression::fit(&Vec::from_iter(&choices), names.len(), PENALTY);
    names.into_iter().zip(weights.into_iter().map(|it| (it * 1e3).round() / 1e3)).collect()
}
