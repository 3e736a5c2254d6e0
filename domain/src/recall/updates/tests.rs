use std::sync::Arc;

use chrono::{NaiveDate, TimeDelta};

use super::*;
use crate::{
    core::time::Timestamp,
    memories::builder::{MemoryBuilder, memory, number_of},
    recall::{
        first_pass::Evidence,
        passage::{PassageSource, SentenceScores},
        rank::Score,
    },
    text::outline::Outline,
};

fn days_ago(days: i64, content: &str) -> MemoryBuilder {
    memory(content).with(|it| it.occurred_at = Timestamp::UNIX_EPOCH - TimeDelta::days(days))
}

/// All have the same vector, so that only the other rules decide.
fn ranked(number: usize, memory: &MemoryBuilder) -> RankedMemory {
    let memory = memory.build(number);
    let scores = SentenceScores { outline: Arc::new(Outline::of(&memory.content)), ..Default::default() };
    let evidence = Evidence { cosines: Some((0.5, 0.5)), ..Default::default() };
    RankedMemory {
        source: PassageSource::new(memory, Arc::new(scores), |_| None),
        score: Score { evidence, update: -5.0 * number as f32, relevance: 1.0, ..Score::default() },
        mean_vector: vec![1.0],
        baseline: 0.0,
    }
}

/// The memories' numbers in their new order. Followers are numbered after the others.
fn order(question: &str, memories: &[MemoryBuilder], followers: &[MemoryBuilder]) -> Vec<usize> {
    let mut all = Vec::from_iter(memories.iter().chain(followers).enumerate().map(|(number, it)| ranked(number, it)));
    let followers = all.split_off(memories.len());
    put_first(&mut all, followers, &Question::read(question, NaiveDate::default()));
    all.iter().map(|it| number_of(&it.source.memory)).collect()
}

fn overtakes(question: &str, earlier: MemoryBuilder, later: MemoryBuilder) -> bool {
    order(question, &[earlier, later], &[]) == [1, 0]
}

fn leads(question: &str, earlier: &str, later: &str) -> bool {
    overtakes(question, days_ago(9, earlier), days_ago(1, later))
}

const RUNNER: &str = "Which test runner do we use?";
const MOCHA: &str = "Our tests run on Mocha.";
const DITCHED: &str = "We ditched Mocha last sprint.";

#[test]
fn a_later_statement_on_the_same_matter_leads() {
    assert!(leads(RUNNER, MOCHA, DITCHED));
}

#[test]
fn the_last_of_several_changes_leads() {
    let changes = [days_ago(9, MOCHA), days_ago(5, "We switched to Jest."), days_ago(1, "We moved to Vitest.")];
    assert_eq!(order(RUNNER, &changes, &[]).first(), Some(&2));
}

#[test]
fn a_follower_is_added_only_if_it_is_an_update() {
    let followers = [days_ago(1, DITCHED), days_ago(2, "Our tests are slow.")];
    assert_eq!(order(RUNNER, &[days_ago(9, MOCHA)], &followers), [1, 0]);
}

#[test]
fn a_section_of_a_later_file_leads_only_if_it_is_very_near() {
    for (text, cosine, first) in
        [("Our tests run on Jest.", 0.5, 0), ("Our tests run on Jest.", 0.9, 1), (DITCHED, 0.5, 0), (DITCHED, 0.6, 1)]
    {
        let section = days_ago(1, text).with(|it| it.source_metadata.section_refs = vec!["Tests".into()]);
        let mut all =
            vec![ranked(0, &days_ago(9, MOCHA)), RankedMemory { mean_vector: vec![cosine], ..ranked(1, &section) }];
        put_first(&mut all, Vec::new(), &Question::read(RUNNER, NaiveDate::default()));
        assert_eq!(all.first().map(|it| number_of(&it.source.memory)), Some(first), "{text} {cosine}");
    }
}

#[test]
fn a_question_about_the_past_keeps_its_order() {
    assert!(!leads("Which test runner did we use before?", MOCHA, DITCHED));
}

#[test]
fn a_name_that_only_the_earlier_statement_has_keeps_it_first() {
    assert!(!leads(
        "When is invoice 2207 due?",
        "Invoice 2207 is due on Friday.",
        "Invoice 2208 is now due on Monday."
    ));
}

#[test]
fn another_thing_of_the_same_kind_is_no_update() {
    assert!(!leads(
        "When is the paper collection?",
        "The paper collection is on Monday.",
        "The glass collection moved to Friday."
    ));
}

#[test]
fn a_statement_with_no_answer_of_the_same_kind_is_no_update() {
    assert!(!leads("Which port does the proxy use?", "The proxy port is 3128.", "The proxy is managed by hand."));
}

#[test]
fn a_place_without_a_name_can_follow_one_with_a_name() {
    assert!(leads("Where do I live?", "I live in Leeds.", "I moved to the coast."));
}

#[test]
fn a_message_that_asks_something_is_no_update() {
    assert!(!leads(RUNNER, MOCHA, "Can you help? We ditched Mocha."));
}

#[test]
fn a_plan_is_no_update() {
    assert!(!leads(RUNNER, MOCHA, "We will move to Vitest."));
}

#[test]
fn a_statement_dated_in_the_future_is_no_update() {
    assert!(!overtakes(RUNNER, days_ago(9, MOCHA), days_ago(-30, DITCHED)));
}

#[test]
fn another_scope_holds_no_update() {
    assert!(!overtakes(RUNNER, days_ago(9, MOCHA), days_ago(1, DITCHED).scope("shop")));
}

#[test]
fn another_users_statement_is_no_update() {
    let theirs = days_ago(1, DITCHED).with(|it| it.source_metadata.metadata = [("user_id".into(), "u2".into())].into());
    assert!(!overtakes(RUNNER, days_ago(9, MOCHA), theirs));
}

#[test]
fn a_teammates_later_word_does_not_pass_an_attested_claim() {
    assert!(!overtakes(RUNNER, days_ago(9, MOCHA).attested(), days_ago(1, DITCHED).author(2)));
}

#[test]
fn a_challenged_statement_is_no_update() {
    assert!(!overtakes(RUNNER, days_ago(9, MOCHA), days_ago(1, DITCHED).challenged()));
}

#[test]
fn a_cosine_that_the_model_gives_to_any_two_texts_is_no_nearness() {
    let [one, other] = [[1.0, 0.0], [0.8, 0.6]].map(|vector| RankedMemory {
        mean_vector: vector.into(),
        baseline: 0.8,
        ..ranked(0, &memory(MOCHA))
    });
    assert!(cosine(&one, &other).abs() < 1e-6);
}

#[test]
fn a_statement_whose_update_leads_already_lifts_no_other() {
    let memories = [days_ago(2, DITCHED), days_ago(9, MOCHA), days_ago(3, "We ditched the nightly run.")];
    let mut all = Vec::from_iter(memories.iter().enumerate().map(|(number, it)| ranked(number, it)));
    all[2].mean_vector = vec![0.9];
    put_first(&mut all, Vec::new(), &Question::read(RUNNER, NaiveDate::default()));
    assert_eq!(Vec::from_iter(all.iter().map(|it| number_of(&it.source.memory))), [0, 1, 2]);
}
