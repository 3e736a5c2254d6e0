//! The org's own masking rules as the service last gave them, so that nothing they match is ever spooled.

use anyhow::Result;
use cg_domain::{
    orgs::content_policy::{ContentPolicy, Redact, Rules},
    sessions::event::{Body, EventRequest},
    text::secrets::Masker,
};
use serde_json::Value;

use super::project::Project;
use crate::local::files;

const FILE: &str = "redact.json";
/// The fields of a hook's input that hold what people and programs said.
const TEXT_FIELDS: &str = "prompt tool_input tool_response tool_output error error_message content text last_assistant_message prompt_response";

/// The built-in rules always apply on this machine.
pub fn saved(project: &Project) -> Result<Rules> {
    let redact = files::read_json::<Redact>(&project.state(FILE)).ok().flatten().unwrap_or_default();
    Ok(Rules::new(ContentPolicy { redact: Redact { builtin: true, ..redact }, ..ContentPolicy::default() }, &[])?)
}

pub fn keep(project: &Project, known: &Rules, current: &Redact) -> Result<()> {
    if known.policy.redact == (Redact { builtin: true, ..current.clone() }) {
        return Ok(());
    }
    files::write_json(&project.state(FILE), current)
}

/// Applies the org's patterns before any text is cut, so that a match is not cut in two and missed.
pub fn mask_input(input: &mut Value, rules: &Rules) {
    let mut masker = Masker::new(false, rules.patterns(), &[]);
    let fields = input.as_object_mut().into_iter().flatten();
    fields
        .filter(|(name, _)| TEXT_FIELDS.split(' ').any(|it| it == *name))
        .for_each(|(_, said)| masker.mask_values(said));
}

pub fn redacted(event: EventRequest, rules: &Rules) -> EventRequest {
    let content = event.content.unwrap_or_default();
    let metadata = event.metadata.unwrap_or_default();
    let mut body = Body { content, metadata, data: event.data.unwrap_or_default() };
    rules.redact(&event.event_type.to_lowercase(), &mut body);
    let checkpoint_reason = event.checkpoint_reason.as_deref().map(|reason| rules.masked(reason));
    EventRequest {
        content: Some(body.content),
        metadata: Some(body.metadata),
        data: Some(body.data),
        checkpoint_reason,
        ..event
    }
}
