//! A workflow run's changes, as events in its session.

use serde_json::{Value, json};

use super::event::{Event, EventDraft};
use crate::{
    orgs::content_policy::Rules,
    workflows::run::{RunChange, RunState},
};

pub const EVENT_PREFIX: &str = "workflow_";

impl RunChange {
    /// `by` names who made the change.
    pub fn into_event(self, by: &str, rules: &Rules) -> EventDraft {
        let Value::Object(mut data) = json!(self) else { unreachable!("a tagged enum is an object") };
        let name =
            format!("{EVENT_PREFIX}{}", data.remove("change").as_ref().and_then(Value::as_str).unwrap_or_default());
        data.insert("by".into(), by.into());
        let mut draft = EventDraft::of_service(&name, None, data, rules);
        if let Self::Outcome { key, outcome, .. } = &self {
            draft.body.content = format!("{key}: {outcome}");
        }
        draft
    }

    pub fn of(event: &Event) -> Option<Self> {
        let mut data = event.body.data.clone();
        data.insert("change".into(), event.header.event_type.strip_prefix(EVENT_PREFIX)?.into());
        serde_json::from_value(data.into()).ok()
    }
}

impl RunState {
    pub fn apply(&mut self, event: &Event) {
        match RunChange::of(event).zip(event.header.session_id.parse().ok()) {
            Some((change, session)) => self.change(change, session),
            None => *self = Self::Erased,
        }
    }
}
