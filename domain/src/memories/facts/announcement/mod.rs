//! Statements of change, read by what they are about: "We ditched Mocha" or "The rent has gone up to 950". The fact
//! parser needs equal frames. Here, rules say which pairs cannot be linked, and fitted weights judge the rest.

mod clause;
mod comparison;

use std::{collections::BTreeMap, sync::LazyLock};

use clause::{Cue, Token};
use comparison::Comparison;
use serde::{Deserialize, Serialize};

use crate::text::wording::Wording;

/// Longer sentences share words by chance, and the weights were fitted on none.
const WORDS_MAX: usize = 25;
const EARLIER_WORDS_MAX: usize = 16;
const EARLIER_CLAUSES_MAX: usize = 2;
/// The least chance at which a pair is linked. `cg-fit --changes` prints how many links are then wrong.
const CHANCE_MIN: f32 = 0.9;

/// A plan, a guess, an exception or an addition changes nothing.
const DOUBTS: &str = "will,ll,won t,going to,about to,due to,plan to,plans to,planning,hope,hoping,might,may,maybe,perhaps,\
    would,d,should,could,ought,want,wants,wish,if,whether,asked,thinking,considering,thought about,talked about,proposed,\
    proposal,soon,next,tomorrow,today,tonight,this week,this morning,last night,this time,just this,just for,one off,\
    one time,for now,right now,temporarily,until,reverted,rolled back,it back,decided against,nobody has,tried,nearly,\
    almost,also,too,as well,another,still";
const DENIALS: &str = "not,never,t";
/// With one of these, a denial is the change.
const NO_MORE: &str = "anymore,any more,any longer";
/// Advice and asides use the words of change for other things.
const ASIDES: &str = "you,your,now that,here s,here is";
/// An earlier statement with one of these tells of the past or of several things, so one change does not end it.
const PAST_OR_SEVERAL: &str = "was,were,did,had,ago,chose,began,bought,and,or,because,but,so";
/// One with any of these is a remark or a plan, and not a fact that stands alone.
const REMARKS: &str = "here,you,your,it,that,this,think,trying,thanks,wow,will,ll,might,may,if,would,could,hope";

/// How near two texts are by meaning, with unrelated texts at 0. `None` without an embedding model.
pub type Closeness<'a> = &'a dyn Fn(&str, &str) -> Option<f32>;
pub type Signals = Vec<(&'static str, f32)>;

/// The log odds that a pair is a replacement, without an embedding model and with one. `cg-fit --changes` writes
/// `weights.json`.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Weights {
    pub words: BTreeMap<String, f32>,
    pub meaning: BTreeMap<String, f32>,
}

static FITTED: LazyLock<Weights> =
    LazyLock::new(|| serde_json::from_str(include_str!("weights.json")).expect("a test reads the weights"));

/// What speaks for and against one pair.
pub struct Evidence {
    pub words: Signals,
    pub meaning: Option<Signals>,
}

impl Weights {
    /// The chance that the pair is a replacement, if that is high enough for a link.
    pub fn link(&self, evidence: &Evidence) -> Option<f32> {
        let weights = if evidence.meaning.is_some() { &self.meaning } else { &self.words };
        let signals = evidence.words.iter().chain(evidence.meaning.iter().flatten());
        let log_odds: f32 = signals.filter_map(|(name, value)| Some(weights.get(*name)? * value)).sum();
        Some(1.0 / (1.0 + (-log_odds).exp())).filter(|chance| *chance >= CHANCE_MIN)
    }
}

/// A statement that says that something has changed or ended.
pub struct Announcement(Wording);

impl Announcement {
    pub fn read(text: &str) -> Option<Self> {
        let wording = short(text, WORDS_MAX)?;
        (Cue::is_in(&wording) && !is_doubtful(&wording) && !wording.says(ASIDES)).then_some(Self(wording))
    }

    /// Whether any sentence of a text casts doubt on a change that another announces.
    pub fn is_doubted_in(text: &str) -> bool {
        is_doubtful(&Wording::of(text))
    }

    /// `None` if a rule says that it does not replace the earlier statement. Only the other pairs are embedded.
    pub fn evidence(&self, earlier: &str, closeness: Closeness<'_>) -> Option<Evidence> {
        let earlier = short(earlier, EARLIER_WORDS_MAX).filter(is_present_fact)?;
        let comparison = Comparison::of(&earlier, &self.0)?;
        Some(Evidence { words: comparison.word_signals(), meaning: comparison.meaning_signals(closeness) })
    }

    /// The chance that it makes the earlier statement untrue, if that is high enough for a link.
    pub fn replaces(&self, earlier: &str, closeness: Closeness<'_>) -> Option<f32> {
        FITTED.link(&self.evidence(earlier, closeness)?)
    }
}

/// The text's wording, unless it is long or a question.
fn short(text: &str, words_max: usize) -> Option<Wording> {
    let mut words = text.split(|c: char| !c.is_alphanumeric()).filter(|it| !it.is_empty());
    words.nth(words_max).is_none().then(|| Wording::of(text)).filter(|it| !it.asks)
}

fn is_doubtful(wording: &Wording) -> bool {
    wording.says(DOUBTS) || (wording.says(DENIALS) && !wording.says(NO_MORE))
}

fn is_present_fact(wording: &Wording) -> bool {
    let is_past = |token: &Token<'_>| {
        let lower = &token.word.lower;
        let is_passive = token.follows("is,are,am,be,get,gets,m,re,s");
        let is_verb = token.previous().is_some_and(|it| !it.is_in("the,a,an,our,my"));
        lower.ends_with("ed") && !lower.ends_with("eed") && is_verb && !is_passive
    };
    wording.words.iter().filter(|it| it.ends_clause).count() <= EARLIER_CLAUSES_MAX
        && !wording.says(PAST_OR_SEVERAL)
        && !wording.says(REMARKS)
        && !Token::all(wording).iter().any(is_past)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn replaces(earlier: &str, later: &str) -> bool {
        Announcement::read(later).is_some_and(|it| it.replaces(earlier, &|_, _| None).is_some())
    }

    #[test]
    fn what_is_left_behind_is_replaced() {
        assert!(replaces("Our tests run on Mocha.", "We ditched Mocha last sprint."));
    }

    #[test]
    fn a_new_value_of_the_same_kind_replaces_the_old() {
        assert!(replaces("We pay $40 for hosting.", "Hosting has gone up to $55."));
    }

    #[test]
    fn a_change_to_something_else_replaces_nothing() {
        for (earlier, later) in [
            ("My sister works at Acme.", "I quit Acme."),
            ("Acme runs its tests on Mocha.", "We ditched Mocha."),
            ("We test with Jest and Mocha.", "We ditched Mocha."),
            ("We adopted Mocha.", "We ditched Mocha."),
            ("I do yoga.", "I stopped yoga on Fridays."),
            ("The shed is 12 feet long.", "The shed now costs $90."),
            ("I'm on the night shift.", "Carla has come off the night shift."),
            ("My alarm is set for 6:30.", "My yoga class now starts at 7 instead of 6:30."),
            ("Our team uses Scrum.", "The data team abandoned Scrum."),
            ("Room 12 seats twenty.", "Room 14 now seats thirty."),
            ("The paper collection is on Monday.", "The glass collection moved to Friday."),
        ] {
            assert!(!replaces(earlier, later), "{earlier} / {later}");
        }
    }

    #[test]
    fn an_everyday_event_replaces_nothing() {
        for (earlier, later) in [
            ("We use Jira for bugs.", "Closed three bugs in Jira."),
            ("My phone is an iPhone.", "I left my phone at the restaurant."),
            ("The choir meets on Tuesdays.", "Choir was cancelled on Tuesday."),
        ] {
            assert!(!replaces(earlier, later), "{earlier} / {later}");
        }
    }

    #[test]
    fn a_change_to_what_the_earlier_statement_says_replaces_nothing() {
        assert!(!replaces("We use Linear for tickets.", "We moved tickets from Jira to Linear."));
    }

    #[test]
    fn a_pair_that_is_far_apart_by_meaning_is_not_linked() {
        let announcement = Announcement::read("We ditched Mocha.").unwrap();
        let is_linked = |closeness| announcement.replaces("Our tests run on Mocha.", &|_, _| Some(closeness)).is_some();
        assert_eq!([0.0, 0.6].map(is_linked), [false, true]);
    }

    #[test]
    fn every_signal_has_a_fitted_weight() {
        let announcement = Announcement::read("We ditched Mocha.").unwrap();
        let Evidence { words, meaning } = announcement.evidence("Our tests run on Mocha.", &|_, _| Some(0.5)).unwrap();
        let all = [words.clone(), meaning.unwrap()].concat();
        for (signals, weights) in [(words, &FITTED.words), (all, &FITTED.meaning)] {
            assert!(BTreeMap::from_iter(signals).into_keys().eq(weights.keys()));
        }
    }

    #[test]
    fn a_change_that_has_not_happened_replaces_nothing() {
        for later in ["We nearly ditched Mocha.", "We haven't ditched Mocha.", "Have we ditched Mocha?"] {
            assert!(!replaces("Our tests run on Mocha.", later), "{later}");
        }
    }

    #[test]
    fn a_later_sentence_can_take_a_change_back() {
        assert!(Announcement::is_doubted_in("We ditched Mocha. Rolled it back an hour later."));
    }

    #[test]
    fn links_are_precise_on_model_labelled_changes() {
        let files = [
            include_str!("../../../../data/changes-development.tsv"),
            include_str!("../../../../data/pairs-development.tsv"),
        ];
        let pairs = files.iter().flat_map(|it| it.lines()).map(|line| Vec::from_iter(line.split('\t')));
        let (right, wrong): (Vec<_>, Vec<_>) =
            pairs.filter(|it| replaces(it[2], it[3])).partition(|it| it[0] == "replaces");
        // The minimum is the measured value, to catch regressions.
        assert!(wrong.is_empty() && right.len() >= 34, "{} right, and these wrong: {wrong:#?}", right.len());
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_question_replaces_nothing(text in "((We|ditched|Mocha|moved|to|now|7|é|,|[$]9|on|Monday) ){0,10}") {
            let question = format!("{text}?");
            prop_assert!(!replaces(&text, &question));
        }
    }
}
