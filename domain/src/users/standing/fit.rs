//! Fits `data/standing-weights.txt` to `data/standing-development.tsv`. After a change to the features, the rules, the
//! word lists or the messages, run `cargo test -p cg-domain --lib standing::fit -- --ignored --nocapture`.

use std::collections::BTreeMap;

use super::{
    FactKind, choice,
    draft::Source,
    measure::{self, DEVELOPMENT, Message},
    model::{KINDS, Model, logistic},
    reader::{self, Candidate},
};

const HEADING: &str = "# Weights for reading standing facts, written by `src/users/standing/fit.rs`. Do not edit.
# A feature, a tab, then hundredths of log-odds for: a fact at all, avoids, is, has, prefers. Missing numbers are 0.
";
const FOLDS: usize = 5;
const PASSES: usize = 25;
/// A rarer feature gets no weight.
const OCCURRENCES_MIN: usize = 3;
/// The L1 penalty keeps most weights at zero, and so the file small.
const L1_PENALTY: f64 = 0.7;
const L2_PENALTY: f64 = 5.0;

struct Example {
    features: Vec<String>,
    /// `None` for a candidate that is no fact.
    kind: Option<FactKind>,
}

fn examples(message: &Message) -> Vec<Example> {
    let mut examples = Vec::new();
    for statement in message.statements.iter().map(|statement| choice::users_words(statement)) {
        let candidates = reader::candidates(statement);
        let text = |it: &Candidate| statement.get(it.draft.span.clone()).unwrap().to_lowercase();
        for candidate in &candidates {
            // Of "my beagle ate a sock" only the mention is wanted.
            let is_mentioned = |key: &str| {
                let mut mentions = candidates.iter().filter(|it| it.draft.source == Source::Mention);
                candidate.draft.source == Source::Clause && mentions.any(|it| text(it).contains(key))
            };
            let labels = message.labels.iter().filter(|it| text(candidate).contains(&it.key) && !is_mentioned(&it.key));
            examples.push(Example { features: candidate.features.clone(), kind: labels.map(|it| it.kind).min() });
        }
    }
    examples
}

/// Elastic-net logistic regression by coordinate descent, which needs no seed and no step size.
fn regress<'a>(examples: &[&'a Example], is_wanted: impl Fn(&Example) -> bool) -> BTreeMap<&'a str, f64> {
    let mut rows_by_feature = BTreeMap::<&str, Vec<usize>>::new();
    for (row, example) in examples.iter().enumerate() {
        example.features.iter().for_each(|feature| rows_by_feature.entry(feature).or_default().push(row));
    }
    rows_by_feature.retain(|_, rows| rows.len() >= OCCURRENCES_MIN);
    let targets: Vec<_> = examples.iter().map(|example| f64::from(is_wanted(example))).collect();
    let mut log_odds = vec![0.0; examples.len()];
    let mut weights = vec![0.0; rows_by_feature.len()];
    for _ in 0..PASSES {
        for (weight, rows) in weights.iter_mut().zip(rows_by_feature.values()) {
            let mut slope = L2_PENALTY * *weight;
            let mut curvature = L2_PENALTY;
            for &row in rows {
                let chance = logistic(log_odds[row]);
                slope += chance - targets[row];
                curvature += chance * (1.0 - chance);
            }
            let unshrunk: f64 = *weight - slope / curvature;
            let shrunk = unshrunk.signum() * (unshrunk.abs() - L1_PENALTY / curvature).max(0.0);
            // Newton steps overshoot far from the optimum.
            let step = (shrunk - *weight).clamp(-0.25, 0.25);
            if step != 0.0 {
                *weight += step;
                rows.iter().for_each(|&row| log_odds[row] += step);
            }
        }
    }
    rows_by_feature.into_keys().zip(weights).collect()
}

/// The text of a weights file.
fn fit<'a>(examples: impl Iterator<Item = &'a Example>) -> String {
    let all: Vec<_> = examples.collect();
    let facts: Vec<_> = all.iter().copied().filter(|it| it.kind.is_some()).collect();
    let mut columns = vec![regress(&all, |it| it.kind.is_some())];
    columns.extend(KINDS.map(|kind| regress(&facts, |it| it.kind == Some(kind))));
    let mut text = HEADING.to_owned();
    for feature in columns[0].keys() {
        let hundredths = |column: &BTreeMap<&str, f64>| (column.get(feature).unwrap_or(&0.0) * 100.0).round() as i32;
        // Tiny weights would double the file and change next to nothing.
        let weights = columns.iter().map(hundredths).map(|weight| if weight.abs() < 5 { 0 } else { weight });
        let line = weights.fold(String::new(), |line, weight| format!("{line} {weight}"));
        if let Some(line) = line.trim_end_matches(" 0").strip_prefix(' ') {
            text += &format!("{feature}\t{line}\n");
        }
    }
    text
}

#[test]
#[ignore = "rewrites data/standing-weights.txt"]
fn the_weights_are_refitted() {
    let examples: Vec<_> = measure::messages(DEVELOPMENT).iter().flat_map(examples).collect();
    std::fs::write(concat!(env!("CARGO_MANIFEST_DIR"), "/data/standing-weights.txt"), fit(examples.iter())).unwrap();
}

#[test]
#[ignore = "slow, and only prints figures"]
fn the_model_is_cross_validated() {
    let messages = measure::messages(DEVELOPMENT);
    let examples: Vec<_> = messages.iter().map(examples).collect();
    let without = |fold| examples.iter().enumerate().filter(move |(at, _)| at % FOLDS != fold).flat_map(|(_, it)| it);
    let models: Vec<_> = (0..FOLDS).map(|fold| Model::parse(&fit(without(fold)))).collect();
    println!("{}", measure::score(messages.iter().zip(models.iter().cycle())));
}
