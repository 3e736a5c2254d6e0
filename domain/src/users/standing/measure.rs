//! Measures `read` on model-labelled messages.

use std::fmt;

use uuid::Uuid;

use super::{
    FactKind, choice,
    model::{FITTED, Model},
};
use crate::memories::claim;

pub const DEVELOPMENT: &str = include_str!("../../../data/standing-development.tsv");

pub struct Message {
    pub statements: Vec<String>,
    pub labels: Vec<Label>,
}

pub struct Label {
    pub kind: FactKind,
    /// The key words, in lower case.
    pub key: String,
}

/// Each row is a message, then a `kind:key words` column for each of its facts.
pub fn messages(tsv: &str) -> Vec<Message> {
    let label = |column: &str| {
        let (kind, key) = column.split_once(':')?;
        Some(Label { kind: kind.trim().parse().unwrap(), key: key.trim().to_lowercase() })
    };
    let message = |row: &str| {
        let mut columns = row.split('\t');
        let claims = claim::extract(columns.next().unwrap(), Uuid::nil);
        let statements = claims.into_iter().map(|claim| claim.statement).collect();
        Message { statements, labels: columns.filter_map(label).collect() }
    };
    tsv.lines().filter(|row| !row.is_empty() && !row.starts_with("# ")).map(message).collect()
}

#[derive(Default)]
pub struct Score {
    /// For each label, whether its key words are in some text that was read.
    found: Vec<bool>,
    /// The same for the labels of the kind `avoids`.
    avoids_found: Vec<bool>,
    /// For each text, whether it holds the key words of one of its message's labels.
    right: Vec<bool>,
    /// For each right text, whether it has the kind of such a label.
    kind_right: Vec<bool>,
    mistakes: Vec<String>,
}

fn share(marks: &[bool]) -> f64 {
    marks.iter().filter(|mark| **mark).count() as f64 / marks.len() as f64
}

impl fmt::Display for Score {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "recall {:.3}, precision {:.3}, ", share(&self.found), share(&self.right))?;
        write!(out, "recall of avoids {:.3}, kinds {:.3}", share(&self.avoids_found), share(&self.kind_right))
    }
}

/// Each message comes with the model that is to read it.
pub fn score<'a>(messages: impl Iterator<Item = (&'a Message, &'a Model)>) -> Score {
    let mut score = Score::default();
    for (Message { statements, labels }, model) in messages {
        let facts: Vec<_> = statements.iter().flat_map(|statement| choice::read_with(model, statement)).collect();
        for Label { kind, key } in labels {
            let is_found = facts.iter().any(|fact| fact.text.to_lowercase().contains(key));
            score.found.push(is_found);
            score.avoids_found.extend((*kind == FactKind::Avoids).then_some(is_found));
            score.mistakes.extend((!is_found).then(|| format!("missed [{key}] in: {statements:?}")));
        }
        for fact in &facts {
            let text = fact.text.to_lowercase();
            let kinds: Vec<_> = labels.iter().filter(|it| text.contains(&it.key)).map(|it| it.kind).collect();
            score.right.push(!kinds.is_empty());
            score.kind_right.extend((!kinds.is_empty()).then(|| kinds.contains(&fact.kind)));
            score.mistakes.extend(kinds.is_empty().then(|| format!("wrongly read [{text}] in: {statements:?}")));
        }
    }
    score
}

fn score_fitted(tsv: &str) -> Score {
    score(messages(tsv).iter().map(|message| (message, &*FITTED)))
}

fn f1(score: &Score) -> f64 {
    2.0 / (1.0 / share(&score.found) + 1.0 / share(&score.right))
}

#[test]
fn the_development_messages_are_read_well() {
    let score = score_fitted(DEVELOPMENT);
    println!("{}\n{score}", score.mistakes.join("\n"));
    // The weights are fitted to these messages, so the floor only catches regressions and a forgotten refit.
    assert!(f1(&score) >= 0.9);
}

#[test]
fn the_held_out_messages_are_read_well() {
    // Only the figures are shown, so that nothing is tuned to these messages.
    let score = score_fitted(include_str!("../../../data/standing-held-out.tsv"));
    println!("{score}");
    // The goal is 0.9 for both. The threshold trades one for the other, so the floor is on their harmonic mean.
    assert!(f1(&score) >= 0.85);
}
