//! How well a model does on cases.

use std::{collections::BTreeMap, fmt};

use cg_domain::recall::{GOOD_SCORE, RELEVANT, model::Model, rank};

use crate::{cases::Case, suite::Absent, train::ranker};

const RECALLED: usize = 10;

/// Means, by name.
#[derive(Default)]
pub struct Figures(BTreeMap<(u8, &'static str), (f64, usize)>);

impl Figures {
    fn note(&mut self, name: (u8, &'static str), value: impl Into<f64>) {
        let (sum, count) = self.0.entry(name).or_default();
        *sum += value.into();
        *count += 1;
    }

    pub fn add(&mut self, case: &Case, model: &Model) {
        let ranker = ranker(case, model);
        let mut ranked = ranker.rank(&case.candidates.all, case.candidates.all.len());
        rank::calibrate(ranked.iter_mut().map(|(_, score)| score));
        let is_good = ranked.first().is_some_and(|(_, score)| score.value >= GOOD_SCORE);
        let packed: Vec<_> =
            ranked.iter().filter(|(_, it)| it.relevance >= RELEVANT).map(|(it, _)| it.memory).collect();
        if let Some(absent) = case.absent {
            let [good, empty] = match absent {
                Absent::Near => [(5, "near good"), (9, "near empty")],
                Absent::Far => [(6, "far good"), (10, "far empty")],
                Absent::Withheld => [(11, "withheld good"), (12, "withheld empty")],
                Absent::Borrowed => [(13, "borrowed good"), (14, "borrowed empty")],
            };
            self.note(good, is_good);
            return self.note(empty, packed.is_empty());
        }
        let found = ranked.iter().take(RECALLED).filter(|(it, _)| case.evidence.contains(&it.memory)).count();
        if case.has_evidence_labels {
            self.note((0, "recall@10"), found as f64 / case.evidence.len().max(1) as f64);
        }
        let first = ranked.first().map(|(candidate, _)| *candidate).filter(|it| case.evidence.contains(&it.memory));
        self.note((1, "hit@1"), first.is_some());
        if !case.has_evidence_labels || !case.answering.is_empty() {
            let answers = first.and_then(|candidate| {
                let chances = ranker.sentences(candidate).chances.into_iter();
                let (_, answers) =
                    chances.zip(case.answering.get(&candidate.memory)?).max_by(|a, b| a.0.total_cmp(&b.0))?;
                Some(*answers)
            });
            self.note((3, "first claim"), answers == Some(true));
        }
        self.note((4, "good"), is_good);
        self.note((7, "relevant"), case.evidence.iter().any(|memory| packed.contains(memory)));
        self.note((8, "memories"), packed.len() as u32);
    }
}

impl fmt::Display for Figures {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|((_, name), (sum, count))| write!(out, "  {name} {:.3}", sum / *count as f64))
    }
}
