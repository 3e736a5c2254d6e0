//! Groups a session's events into turns: a request, the steps taken for it, the answer, and the outcome that was kept.

use std::sync::Arc;

use cg_domain::{
    core::ids::MemoryId,
    memories::VisibleMemory,
    sessions::{
        kept::sequences,
        outcome::{EVENTS_KEY, OutcomeText},
        reading::Kind,
    },
};

use crate::{server::console::display::Words, wire::Event};

#[derive(Default)]
pub struct Turn {
    pub request: Option<Event>,
    pub steps: Vec<Event>,
    pub answer: Option<Event>,
    /// The memory of the turn, with the files, commits and fixes that it lists.
    pub outcome: Option<(MemoryId, String)>,
}

impl Turn {
    fn holds(&self, sequence: u64) -> bool {
        self.request.iter().chain(&self.steps).chain(&self.answer).any(|event| event.sequence == sequence)
    }
}

pub fn group(events: Vec<Event>, outcomes: &[Arc<VisibleMemory>]) -> Vec<Turn> {
    let mut turns = Vec::<Turn>::new();
    for event in events {
        let kind = Kind::of(&event.event_type);
        let starts_turn = kind == Kind::Request || turns.last().is_none_or(|turn| turn.answer.is_some());
        turns.extend(starts_turn.then(Turn::default));
        let Some(turn) = turns.last_mut() else { continue };
        match kind {
            Kind::Request => turn.request = Some(event),
            Kind::TurnEnd => turn.answer = Some(event),
            _ => turn.steps.push(event),
        }
    }
    for outcome in outcomes {
        let events = outcome.source_metadata.ingest_metadata.get(EVENTS_KEY).map(|list| sequences(list));
        let last = events.into_iter().flatten().max().unwrap_or_default();
        if let Some(turn) = turns.iter_mut().find(|turn| turn.holds(last)) {
            turn.outcome = Some((outcome.id, OutcomeText::of(&outcome.content).changes.into()));
        }
    }
    turns
}

/// An event's fields other than its content, each as text. A command's output comes first.
pub fn fields(event: &Event) -> Vec<(String, String)> {
    let data = event.data.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
    let data =
        data.map(|(name, value)| (name.clone(), value.as_str().map_or_else(|| format!("{value:#}"), Into::into)));
    let mut fields = Vec::from_iter(event.metadata.clone().into_iter().chain(data));
    fields.sort_by_key(|(name, _)| name != "output");
    fields
}

/// The line that stands for a step until it is opened.
pub fn headline(event: &Event) -> String {
    let path = event.data.get("path").and_then(|path| path.as_str()).filter(|_| event.content.is_empty());
    path.map_or_else(|| event.gist(), Into::into).preview()
}
