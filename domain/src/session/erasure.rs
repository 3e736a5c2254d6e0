//! Which events an erasure takes, and the notices that it leaves.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{
    Session,
    event::{CONTENT_ERASED, Event, EventDraft},
};
use crate::{
    Code, Result,
    content::Rules,
    limits::{self, LABEL_CHARS_MAX},
};

/// In one request, and in one notice.
const SEQUENCES_MAX: usize = 10_000;

#[derive(Debug, Clone)]
pub enum Erasure {
    Events(BTreeSet<u64>),
    /// Those that hold this text anywhere, in any letter case.
    Containing(String),
    All,
}

impl Erasure {
    pub fn parse(sequences: Option<Vec<u64>>, containing: Option<&str>, all: bool) -> Result<Self> {
        match (sequences, containing, all) {
            (Some(list), None, false) if !list.is_empty() => {
                limits::at_most_items("sequences", list.len(), SEQUENCES_MAX)
                    .map(|()| Self::Events(list.into_iter().collect()))
            }
            (None, Some(text), false) => {
                Ok(Self::Containing(limits::required("containing", text, LABEL_CHARS_MAX)?.to_lowercase()))
            }
            (None, None, true) => Ok(Self::All),
            _ => Err(Code::BrokenRule.because("say what to erase, by just one of `sequences`, `containing` and `all`")),
        }
    }

    /// The events after the first number, through the second, are all that it could take.
    pub fn span(&self, session: &Session) -> Result<(u64, u64)> {
        let Self::Events(named) = self else { return Ok((0, session.head.count)) };
        let within = |it: Option<&u64>| limits::within("sequences", it.copied().unwrap_or(0), 1..=session.head.count);
        Ok((within(named.first())? - 1, within(named.last())?))
    }

    pub fn choose<'a>(&self, page: &'a [Event]) -> Result<Vec<&'a Event>> {
        let is_notice = |event: &Event| event.header.event_type == CONTENT_ERASED;
        let is_meant = |event: &&Event| match self {
            Self::Events(named) => named.contains(&event.sequence),
            Self::Containing(text) => !is_notice(event) && holds(&serde_json::json!(event.body), text, 0),
            Self::All => !is_notice(event),
        };
        let chosen: Vec<_> = page.iter().filter(|event| !event.is_erased()).filter(is_meant).collect();
        match chosen.iter().find(|event| is_notice(event)) {
            Some(notice) => {
                Err(Code::BrokenRule.at("sequences", format!("names {}, the notice of an erasure", notice.sequence)))
            }
            None => Ok(chosen),
        }
    }
}

/// The body's own three keys are not the user's text.
fn holds(value: &Value, text: &str, depth: usize) -> bool {
    match value {
        Value::String(it) => it.to_lowercase().contains(text),
        Value::Number(it) => it.to_string().contains(text),
        Value::Array(items) => items.iter().any(|it| holds(it, text, depth + 1)),
        Value::Object(fields) => fields
            .iter()
            .any(|(key, it)| (depth > 0 && key.to_lowercase().contains(text)) || holds(it, text, depth + 1)),
        _ => false,
    }
}

pub fn notices(sequences: &[u64], rules: &Rules) -> impl Iterator<Item = EventDraft> {
    let data = |part: &[u64]| [("sequences".into(), part.into())].into_iter().collect();
    sequences.chunks(SEQUENCES_MAX).map(move |part| EventDraft::of_service(CONTENT_ERASED, None, data(part), rules))
}
