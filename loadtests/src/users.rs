//! What one end user's requests cost in an org of 10,000 users, against an org that has that user alone.

use std::time::Duration;

use anyhow::Result;
use reqwest::Method;
use serde_json::{Value, json};

use crate::{
    dice::Dice,
    in_parallel, median_ms,
    million::{CAP_BYTES, settle_with_copied_vectors},
    service::{Caller, Service},
    timed,
};

const USERS: usize = 10_000;
const MEMORIES: usize = 100;
const QUESTIONS: usize = 300;
const FACTS: [&str; 5] = [
    "I live in Berlin.",
    "I'm allergic to peanuts.",
    "I have two kids.",
    "I prefer short answers.",
    "I moved to Lisbon.",
];

fn name(user: usize) -> String {
    format!("user-{user}")
}

fn stock(caller: &Caller, user: usize) -> Result<()> {
    let mut dice = Dice::seeded(user as u64);
    let texts = FACTS.map(String::from).into_iter().chain(std::iter::repeat_with(|| dice.sentence()));
    caller.store(texts.take(MEMORIES).map(|content| json!({ "content": content, "user_id": name(user) })))
}

fn time(caller: &Caller, path: &str, body: &Value) -> Result<Duration> {
    timed(|| caller.send(Method::POST, path, Some(body)))
}

pub fn run() -> Result<()> {
    let mut service = Service::hosted()?;
    let alone = service.caller.register("first")?;
    stock(&alone, 0)?;
    service.wait_until_indexed()?;
    service.serve(&[("CG_EMBEDDING_MODEL", "none"), ("CG_EVOLUTION_SECONDS", "0")])?;
    let crowded = service.caller.register("crowded")?;
    in_parallel(USERS, |user| stock(&crowded, user))?;
    settle_with_copied_vectors(&service)?;
    service.serve_capped(CAP_BYTES, &[])?;
    let [alone, crowded] = [alone, crowded].map(|it| Caller::new(service.caller.url.clone(), it.key));
    let callers = [alone?, crowded?];
    let [_, crowded] = &callers;

    let mut dice = Dice::seeded(USERS as u64);
    let mut first = Vec::new();
    for user in 1..USERS {
        first.push(time(crowded, "/v1/memory/recall", &json!({ "query": dice.question(), "user_id": name(user) }))?);
    }
    println!("each user's first recall, which loads their index: p50 {:.2} ms", median_ms(first));
    for (what, path) in
        [("recall", "/v1/memory/recall"), ("pack", "/v1/context/compile"), ("turn", "/v1/memory/messages")]
    {
        let mut times = [Vec::new(), Vec::new()];
        for _ in 0..QUESTIONS {
            for (caller, times) in callers.iter().zip(&mut times) {
                let messages = ["user", "assistant"].map(|role| json!({ "role": role, "content": dice.sentence() }));
                times.push(time(
                    caller,
                    path,
                    &json!({ "query": dice.question(), "messages": messages, "user_id": name(0) }),
                )?);
            }
        }
        let [alone, among] = times.map(median_ms);
        println!("{what} p50: {alone:.2} ms alone, {among:.2} ms among {USERS} users: {:.2} times", among / alone);
    }
    let listing = timed(|| crowded.send(Method::GET, "/v1/users?prefix=user-5", None))?;
    let export = timed(|| crowded.send(Method::GET, "/v1/users/export?user_id=user-7", None))?;
    let erasure = time(crowded, "/v1/users/erase", &json!({ "user_id": name(7) }))?;
    println!("a page of users takes {listing:.0?}, an export {export:.0?} and an erasure {erasure:.0?}");
    println!("the node took at most {} MB", service.peak_bytes()? >> 20);
    Ok(())
}
