//! Storing chat messages.

use serde_json::{Value, json};

use super::{application, listed};
use crate::support::Agent;

/// Sends the texts as the user's and the assistant's by turns.
fn send(user: &Agent, texts: &[&str]) -> Value {
    let message = |(text, role)| json!({ "role": role, "content": text });
    let messages = Vec::from_iter(texts.iter().zip(["user", "assistant"].iter().cycle()).map(message));
    user.post("/v1/memory/messages", json!({ "conversation_id": "c1", "messages": messages })).ok()
}

fn added(user: &Agent, texts: &[&str]) -> usize {
    send(user, texts)["memory_ids"].as_array().unwrap().len()
}

#[test]
fn a_whole_history_stores_only_what_is_new() {
    let (_app, agent) = application();
    let history = ["Hi", "Hello", "yes", "Done.", "yes", "Done."];
    let counts = [1, 2, 4, 4, 6].map(|count| added(&agent.for_user("ana"), &history[..count]));
    assert_eq!(counts, [1, 1, 2, 0, 2]);
}

#[test]
fn a_window_of_the_history_stores_only_what_is_new() {
    let (_app, agent) = application();
    let history = ["a", "b", "c", "d", "e", "f", "g", "h"];
    assert_eq!([0, 2, 4].map(|start| added(&agent.for_user("ana"), &history[start..start + 4])), [4, 2, 2]);
}

#[test]
fn a_regenerated_answer_does_not_repeat_its_question() {
    let (_app, agent) = application();
    assert_eq!(
        ["One", "Two", "Three"].map(|answer| added(&agent.for_user("ana"), &["Pick a number", answer])),
        [2, 1, 1]
    );
}

#[test]
fn what_is_said_again_in_a_later_turn_is_stored_again() {
    let (_app, agent) = application();
    let turns = [["I moved to Lisbon.", "Noted."], ["I moved to Porto.", "Noted."], ["I moved to Lisbon.", "Noted."]];
    let counts = [0, 1, 2, 2].map(|turn| added(&agent.for_user("ana"), &turns[turn]));
    assert_eq!(counts, [2, 2, 2, 0]);
}

#[test]
fn two_users_with_one_conversation_id_each_keep_their_messages() {
    let (_app, agent) = application();
    assert_eq!(["ana", "bo"].map(|user| added(&agent.for_user(user), &["Hi"])), [1, 1]);
}

#[test]
fn a_deleted_message_does_not_come_back_with_the_history() {
    let (_app, agent) = application();
    let ana = agent.for_user("ana");
    let stored = send(&ana, &["My passport is X123.", "Noted."]);
    ana.delete(&format!("/v1/memories/{}", stored["memory_ids"][0].as_str().unwrap())).ok();
    send(&ana, &["My passport is X123.", "Noted.", "Thanks"]);
    assert_eq!(listed(&ana), ["Assistant: Noted.", "User: Thanks"]);
}

#[test]
fn a_history_that_is_sent_by_many_at_once_is_stored_once() {
    let (_app, agent) = application();
    let ana = agent.for_user("ana");
    std::thread::scope(|scope| (0..8).for_each(|_| drop(scope.spawn(|| send(&ana, &["Hi", "Hello"])))));
    assert_eq!(listed(&ana), ["Assistant: Hello", "User: Hi"]);
}

#[test]
fn a_short_answer_is_packed_with_its_question() {
    let (_app, agent) = application();
    let ana = agent.for_user("ana");
    send(&ana, &["I need new boots.", "Which shoe size do you take?", "41, wide fit"]);
    assert!(ana.pack("What is my shoe size?", 500)["text"].as_str().unwrap().contains("41, wide fit"));
}

#[test]
fn a_secret_in_a_message_is_masked() {
    let (app, agent) = application();
    let stored = send(&agent.for_user("ana"), &["Use postgres://app:hunter22@db/shop"]);
    assert_eq!(stored["masked"], json!({ "url_password": 1 }));
    assert_eq!(app.sql().tables_holding("hunter22"), [""; 0]);
}

#[test]
fn one_bad_message_stores_none() {
    let (_app, agent) = application();
    let messages = json!([{ "role": "user", "content": "Hi" }, { "role": "user", "content": 7 }]);
    let problem = agent.post("/v1/memory/messages", json!({ "messages": messages })).problem();
    assert!(problem.contains("messages[1]: `content`"), "{problem}");
    assert_eq!(listed(&agent), [""; 0]);
}

#[test]
fn a_second_yes_is_stored_when_it_gets_another_answer() {
    let (_app, agent) = application();
    let turns = [["yes", "Shall I book it?"], ["yes", "Booked."], ["yes", "Booked."]];
    assert_eq!(turns.map(|turn| added(&agent.for_user("ana"), &turn)), [2, 2, 0]);
}
