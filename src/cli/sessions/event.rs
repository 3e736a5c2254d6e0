//! `cg session event`.

use anyhow::Result;
use cg_domain::{
    orgs::content_policy::event_types::EventStatus,
    sessions::event::{EventRequest, Privacy},
};
use clap::Args;
use serde_json::{Map, Value, json};

use super::{checkpoints::describe_checkpoint, selection::SessionArg};
use crate::{
    cli::output::{Output, say},
    coding::shell,
    wire::{RECORD_EVENT, Recorded},
};

fn object(text: &str) -> serde_json::Result<Map<String, Value>> {
    serde_json::from_str(text)
}

#[derive(Args)]
pub struct NewEvent {
    /// decision, constraint, todo, failure, resolved, note, file_write, shell_command, test_run, …
    #[arg(value_name = "TYPE", required_unless_present = "named_type", conflicts_with = "named_type")]
    event_type: Option<String>,
    #[arg(allow_hyphen_values = true, conflicts_with = "named_text")]
    text: Option<String>,
    /// The same as TYPE
    #[arg(long = "type", value_name = "TYPE")]
    named_type: Option<String>,
    /// The same as TEXT
    #[arg(long = "text", value_name = "TEXT", allow_hyphen_values = true)]
    named_text: Option<String>,
    /// The command that was run
    #[arg(long)]
    cmd: Option<String>,
    /// Sets the status too
    #[arg(long, allow_negative_numbers = true)]
    exit_code: Option<i64>,
    /// succeeded or failed
    #[arg(long)]
    status: Option<EventStatus>,
    /// An object, such as {"framework": "pytest", "passed": 12}
    #[arg(long, value_parser = object, value_name = "JSON")]
    data: Option<Map<String, Value>>,
    /// An object of strings
    #[arg(long, value_parser = object, value_name = "JSON")]
    metadata_json: Option<Map<String, Value>>,
    /// Commit to it, and leave it out of metrics and claims
    #[arg(long)]
    sealed: bool,
    #[arg(long)]
    important: bool,
    /// Take a checkpoint after it
    #[arg(long)]
    auto_checkpoint: bool,
    #[arg(long)]
    token_budget: Option<u32>,
    #[arg(long)]
    checkpoint_reason: Option<String>,
    #[command(flatten)]
    session: SessionArg,
}

impl NewEvent {
    pub fn run(self, out: Output) -> Result<()> {
        let event_type = self.event_type.or(self.named_type).unwrap_or_default();
        let mut data = self.data.unwrap_or_default();
        let program = self.cmd.as_deref().map(|command| shell::read(command, "", None).program);
        let is_run = ["test_run", "build_run"].iter().any(|it| event_type.eq_ignore_ascii_case(it));
        let implied = [
            ("command", json!(self.cmd)),
            (if is_run { "framework" } else { "program" }, json!(program)),
            ("exit_code", json!(self.exit_code)),
        ];
        for (name, value) in implied.into_iter().filter(|(_, value)| !value.is_null()) {
            data.entry(name).or_insert(value);
        }
        let body = EventRequest {
            event_type,
            content: self.text.or(self.named_text),
            data: Some(data),
            status: self.status.or(self.exit_code.map(|code| EventStatus::of_failure(code != 0))),
            privacy: self.sealed.then_some(Privacy::Sealed),
            important: self.important.then_some(true),
            auto_checkpoint: Some(self.auto_checkpoint),
            token_budget: self.token_budget.map(Into::into),
            checkpoint_reason: self.checkpoint_reason,
            ..Default::default()
        };
        let session = self.session.open()?;
        let reply = session.call(RECORD_EVENT).json(&body).unchecked_field("metadata", self.metadata_json).send()?;
        if reply.json.get("checkpoint").is_some_and(Value::is_object) {
            session.sync();
        }
        out.show(&reply, |Recorded { event, delta_pack, .. }| {
            say!("Recorded event {}: {}", event.sequence, event.event_type)?;
            delta_pack.map_or(Ok(()), describe_checkpoint)
        })
    }
}
