//! The memories that are kept of a hook's events: lasting rules, and each turn's outcome.

use std::{collections::BTreeSet, sync::Arc};

use uuid::Uuid;

use super::{
    KEPT, Session,
    event::{Event, OCCURRED_AT},
    fold::Bucket,
    outcome::{self, EVENTS_KEY, MINOR_KEY, Outcome, SAID_KEY},
    reading::Kind,
    source_uri, stated,
};
use crate::{
    Result,
    access::policy::{Policy, PolicyChange, Visibility},
    identity::agent::Agent,
    memories::{
        Memory, SourceMetadata,
        attributes::OUTCOME,
        draft::{Draft, Submission},
    },
    orgs::content_policy::Rules,
};

/// The key of a rule's `ingest_metadata` that says whether it is a decision or a constraint.
const KIND_KEY: &str = "kind";

/// Makes the memories of one request's events.
#[derive(Clone)]
pub struct Keeper {
    pub author: Agent,
    pub rules: Arc<Rules>,
    /// The whole org may read them.
    pub is_shared: bool,
}

impl Keeper {
    /// `outcome` is that of the turn which the event ends, if it ends one.
    pub fn memory_of(
        &self,
        session: &Session,
        event: &Event,
        outcome: Option<&Outcome>,
        new_id: impl FnMut() -> Uuid,
    ) -> Result<Option<Memory>> {
        let Some(submission) = outcome.map_or_else(|| of_rule(event), of_outcome) else { return Ok(None) };
        let visibility = if self.is_shared { Visibility::Org } else { Visibility::Private };
        let submission = Submission {
            policy: PolicyChange { visibility: Some(visibility), ..PolicyChange::default() },
            scope: session.scope.as_str().into(),
            user: session.owner.users.id().cloned(),
            source_uri: source_uri(session.id),
            occurred_at: event.field(OCCURRED_AT).map(|_| event.occurred_at().to_rfc3339()),
            ..submission
        };
        // The author's default price and readers are for what they store on purpose.
        let author = Agent { defaults: Policy::default(), ..self.author.clone() };
        let now = event.created_at;
        let draft = Draft::new(submission, &author, &self.rules, now)?;
        Ok(Some(draft.into_memory(author.principal(), &author.name, now, new_id)))
    }
}

fn submission(content: String, source_type: &str, notes: &[(&str, String)]) -> Submission {
    let source_metadata = SourceMetadata {
        license: "internal".into(),
        source_type: source_type.into(),
        ingest_metadata: notes.iter().map(|(key, value)| (key.to_string(), value.clone())).collect(),
        ..SourceMetadata::default()
    };
    Submission { content, source_metadata, ..Submission::default() }
}

fn of_rule(event: &Event) -> Option<Submission> {
    let kind = if Kind::of(&event.header.event_type) == Kind::Decision { stated::DECISION } else { stated::CONSTRAINT };
    event.is_lasting().then(|| submission(event.body.content.clone(), KEPT, &[(KIND_KEY, kind.into())]))
}

fn of_outcome(outcome: &Outcome) -> Option<Submission> {
    let list = |sequences: &BTreeSet<u64>| Vec::from_iter(sequences.iter().map(u64::to_string)).join(" ");
    let notes = [(EVENTS_KEY, list(&outcome.events)), (SAID_KEY, list(&outcome.said))];
    let mut submission = submission(outcome.text()?, OUTCOME, &notes);
    submission
        .source_metadata
        .ingest_metadata
        .extend(outcome::is_minor(&outcome.answer).then(|| (MINOR_KEY.into(), "true".into())));
    submission.attributes.tags.push(outcome::TAG.into());
    Some(submission)
}

/// Reads one of an outcome's lists of events.
pub fn sequences(list: &str) -> Vec<u64> {
    list.split(' ').filter_map(|it| it.parse().ok()).collect()
}

/// Whether a kept rule is a decision or a constraint.
pub fn bucket_of(rule: &Memory) -> Bucket {
    let noted = rule.source_metadata.ingest_metadata.get(KIND_KEY).map(String::as_str);
    match noted.or_else(|| stated::kind(&rule.content)) {
        Some(stated::CONSTRAINT) => Bucket::Constraints,
        _ => Bucket::Decisions,
    }
}
