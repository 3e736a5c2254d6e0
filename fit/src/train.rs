//! Turns cases into choices, and fits one level's model to them.

use cg_domain::{
    recall::{
        model::{Model, Weights},
        rank::{Ranker, TOP_CANDIDATES},
        signals::{Level, MatchSignal, MemorySignal, SentenceSignal, SentenceSignals, Signal},
    },
    text::outline::Cue,
};

use crate::{
    cases::Case,
    regression::{self, Choice},
    suite::Absent,
};

const RANKING_PENALTY: f64 = 6e-3;
const CLASSIFIER_PENALTY: f64 = 3e-4;

/// A case with its weight in the fit.
pub type Weighted<'a> = (&'a Case, f64);

/// A suite's weight is the square root of its size, so that a small suite matters and a large one still matters more.
pub fn weighted<'a>(suite: impl Iterator<Item = &'a Case> + Clone) -> impl Iterator<Item = Weighted<'a>> {
    let weight = (suite.clone().count() as f64).sqrt().recip();
    suite.map(move |case| (case, weight))
}

pub fn fit(cases: &[Weighted<'_>], level: Level) -> Model {
    let mut model = Model { memory: fit_weights(cases, level, RANKING_PENALTY, memory_choice), ..Model::default() };
    model.sentence = fit_weights(cases, level, RANKING_PENALTY, |case, signals| sentence_choice(case, signals, &model));
    let fit_classifier = |is_right: fn(&Case) -> Option<bool>| {
        fit_weights(cases, level, CLASSIFIER_PENALTY, |case, signals| {
            match_choice(case, signals, &model, is_right(case)?)
        })
    };
    let answers = fit_classifier(|case| Some(case.absent.is_none()));
    let relevance = fit_classifier(|case| {
        matches!(case.absent, None | Some(Absent::Far | Absent::Borrowed)).then_some(case.absent.is_none())
    });
    Model { answers, relevance, ..model }
}

fn fit_weights<S: Signal>(
    cases: &[Weighted<'_>],
    level: Level,
    penalty: f64,
    choice: impl Fn(&Case, &[S]) -> Option<Choice>,
) -> Weights<S> {
    let signals: Vec<_> = S::SIGNALS.iter().copied().filter(|signal| signal.level() <= level).collect();
    let weigh =
        |(case, weight): &Weighted<'_>| choice(case, &signals).map(|it| Choice { weight: weight * it.weight, ..it });
    let choices: Vec<_> = cases.iter().filter_map(weigh).filter(|it| it.is_right.contains(&true)).collect();
    let weights = regression::fit(&Vec::from_iter(&choices), signals.len(), penalty);
    signals.into_iter().zip(weights.into_iter().map(|weight| (weight * 1e3).round() / 1e3)).collect()
}

fn memory_choice(case: &Case, signals: &[MemorySignal]) -> Option<Choice> {
    let candidates = Some(&case.candidates.all).filter(|_| case.absent.is_none())?;
    let row =
        |candidate| signals.iter().map(|signal| signal.of(case.pair(candidate), candidate.outline.cues())).collect();
    Some(Choice {
        rows: candidates.iter().map(row).collect(),
        is_right: candidates.iter().map(|it| case.evidence.contains(&it.memory)).collect(),
        takes_any: !case.has_evidence_labels,
        weight: 1.0,
    })
}

pub fn ranker<'a>(case: &'a Case, model: &'a Model) -> Ranker<'a> {
    Ranker { question: &case.question, keywords: &case.candidates.keywords, model, words_model: model }
}

/// The choice among the sentences of the best-ranked memory that holds the answer.
fn sentence_choice(case: &Case, signals: &[SentenceSignal], model: &Model) -> Option<Choice> {
    let ranked = ranker(case, model).order(&case.candidates.all);
    let (candidate, answering) =
        ranked.iter().take(TOP_CANDIDATES).find_map(|(it, _)| Some((*it, case.answering.get(&it.memory)?)))?;
    let outline = &candidate.outline;
    let sentences =
        (0..answering.len()).filter(|it| !outline.has(*it, Cue::IsLeadIn) && !outline.has(*it, Cue::Repeats));
    let values = SentenceSignals::new(case.pair(candidate));
    Some(Choice {
        rows: sentences.clone().map(|place| signals.iter().map(|signal| values.of(*signal, place)).collect()).collect(),
        is_right: sentences.map(|place| answering.get(place) == Some(&true)).collect(),
        takes_any: true,
        weight: 1.0,
    })
}

fn match_choice(case: &Case, signals: &[MatchSignal], model: &Model, is_right: bool) -> Option<Choice> {
    let is_judged = !case.candidates.all.is_empty() && case.is_judged;
    let ranked = Some(ranker(case, model).order(&case.candidates.all)).filter(|_| is_judged)?;
    let best: Vec<_> = ranked.iter().take(TOP_CANDIDATES).map(|(candidate, _)| case.pair(candidate)).collect();
    Some(Choice {
        rows: vec![signals.iter().map(|signal| signal.of_best(&best)).collect(), vec![0.0; signals.len()]],
        is_right: vec![is_right, !is_right],
        takes_any: false,
        weight: 1.0,
    })
}
