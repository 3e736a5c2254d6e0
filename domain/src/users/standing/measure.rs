//! Measures `read` on model-labelled messages.

use uuid::Uuid;

use super::read;
use crate::memories::claim;

#[derive(Debug)]
struct Score {
    /// The share of labelled facts whose key words are in some text that was read.
    recall: f64,
    /// The share of texts that hold the key words of one of their message's labels.
    precision: f64,
    mistakes: Vec<String>,
}

/// Each row is a message, then a `kind:key words` column for each of its facts.
fn score(tsv: &str) -> Score {
    let mut found = Vec::new();
    let mut right = Vec::new();
    let mut mistakes = Vec::new();
    for row in tsv.lines().filter(|row| !row.is_empty() && !row.starts_with("# ")) {
        let mut columns = row.split('\t');
        let message = columns.next().unwrap();
        let labels: Vec<_> = columns.filter_map(|it| Some(it.split_once(':')?.1.trim().to_lowercase())).collect();
        let claims = claim::extract(message, Uuid::nil);
        let texts: Vec<_> = claims.iter().flat_map(|it| read(&it.statement)).map(|it| it.text.to_lowercase()).collect();
        for label in &labels {
            let is_found = texts.iter().any(|text| text.contains(label));
            found.push(is_found);
            mistakes.extend((!is_found).then(|| format!("missed [{label}] in: {message}")));
        }
        for text in &texts {
            let is_right = labels.iter().any(|label| text.contains(label));
            right.push(is_right);
            mistakes.extend((!is_right).then(|| format!("wrongly read [{text}] in: {message}")));
        }
    }
    let share = |marks: &[bool]| marks.iter().filter(|mark| **mark).count() as f64 / marks.len() as f64;
    Score { recall: share(&found), precision: share(&right), mistakes }
}

fn check_floors(tsv: &str, recall_min: f64, precision_min: f64) {
    let score = score(tsv);
    println!("{}\nrecall {:.3}, precision {:.3}", score.mistakes.join("\n"), score.recall, score.precision);
    assert!(score.recall >= recall_min && score.precision >= precision_min);
}

#[test]
fn the_development_messages_are_read_well() {
    // The floors are just under the measured values, to catch regressions.
    check_floors(include_str!("../../../data/standing-development.tsv"), 0.96, 0.96);
}

#[test]
fn the_held_out_messages_are_read_well() {
    // Only the figures are shown, so that no rule is written for these messages.
    let Score { recall, precision, .. } = score(include_str!("../../../data/standing-held-out.tsv"));
    println!("recall {recall:.3}, precision {precision:.3}");
    assert!(recall >= 0.9 && precision >= 0.9);
}
