//! `cg forget`.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use cg_domain::{
    core::ids::MemoryId,
    memories::attributes::OUTCOME,
    sessions::{KEPT, of_source},
};
use clap::{ArgGroup, Args};
use serde_json::json;

use super::manage;
use crate::{
    cli::{
        connection::connect,
        options::OriginArgs,
        output::{Output, counted, note, say},
        sessions::bundle,
    },
    client::{ApiError, Client},
    coding::copies,
    wire::{DELETE_MEMORY, FORGET_MEMORIES, ForgetRequest, Forgotten, GET_MEMORY, MemoryParams},
};

#[derive(Args)]
#[command(group(ArgGroup::new("what").required(true).multiple(true).args(["ids", "scope", "source", "since", "until"])))]
pub struct Forget {
    /// The memories to delete
    #[arg(conflicts_with_all = ["scope", "source", "since", "until", "include_teammates"])]
    ids: Vec<MemoryId>,
    /// Only this scope and those under it
    #[arg(long)]
    scope: Option<String>,
    #[command(flatten)]
    origin: OriginArgs,
    /// Also teammates' memories that are open to the whole org. It needs the scope `manage`
    #[arg(long)]
    include_teammates: bool,
    /// Show what would be deleted, and delete nothing
    #[arg(long)]
    dry_run: bool,
}

impl Forget {
    pub fn run(self, out: Output) -> Result<()> {
        let client = connect()?;
        let forgotten = if self.ids.is_empty() { self.by_filter(&client)? } else { self.by_id(&client)? };
        if !self.dry_run {
            copies::refresh(&client)?;
            bundle::note_unchanged(|_| forgotten.erased_events > 0)?;
        }
        out.report(&json!(forgotten), || self.describe(forgotten))
    }

    fn describe(&self, forgotten: Forgotten) -> Result<()> {
        let Forgotten { matched, deleted, not_deletable, pack_questions, erased_events, sample } = forgotten;
        let questions = match pack_questions {
            0 => String::new(),
            count => format!(" and {}", counted(count, "saved pack's question", "saved packs' questions")),
        };
        if matched + pack_questions == 0 {
            say!("Nothing {}matches, so nothing was deleted.", if not_deletable > 0 { "of yours " } else { "" })?;
        } else if self.dry_run {
            let unlisted = matched - sample.len();
            sample.into_iter().try_for_each(manage::describe_briefly)?;
            let more = if unlisted > 0 { format!(", {unlisted} of them not listed") } else { String::new() };
            say!("Would delete {}{more}{questions}.", counted(matched, "memory", "memories"))?;
        } else {
            say!("Deleted {}{questions}.", counted(deleted, "memory", "memories"))?;
        }
        if erased_events > 0 {
            let verb = if self.dry_run { "Would erase" } else { "Erased" };
            say!("{verb} {} with the same text.", counted(erased_events, "session event", "session events"))?;
        }
        if not_deletable > 0 {
            let advice = if self.include_teammates {
                ""
            } else {
                " An admin's --include-teammates takes those that are open to the org."
            };
            say!(
                "You can read {} by others that you may not delete.{advice}",
                counted(not_deletable, "matching memory", "matching memories")
            )?;
        }
        Ok(())
    }

    fn by_id(&self, client: &Client) -> Result<Forgotten> {
        let ids = BTreeSet::from_iter(self.ids.iter().copied());
        let me = client.me()?.agent_id;
        // All are looked up first, so that one wrong id deletes nothing.
        let mut sample = Vec::new();
        for &id in &ids {
            let memory = client.call(GET_MEMORY).id(id).send().with_context(|| id.to_string())?.parse()?;
            ensure!(memory.agent_id == me, "{id}: only the memory's author may delete it");
            sample.push(memory);
        }
        let sessions = Vec::from_iter(
            sample
                .iter()
                .filter(|it| [KEPT, OUTCOME].contains(&it.source_type.as_str()))
                .filter_map(|it| of_source(&it.source_uri)),
        );
        if !sessions.is_empty() {
            note(
                "A memory that a hook kept takes its prompt out of the project's sessions, and an outcome also its answer and its rules.",
            );
        }
        if self.dry_run {
            return Ok(Forgotten { matched: ids.len(), sample, ..Forgotten::default() });
        }
        for &id in &ids {
            match client.call(DELETE_MEMORY).id(id).send() {
                // Already deleted with another of these memories, as its earlier version or its copy.
                Err(error) if error.downcast_ref::<ApiError>().is_some_and(|it| it.status == 404) => {}
                outcome => drop(outcome?),
            }
        }
        bundle::note_unchanged(|id| sessions.contains(&id))?;
        Ok(Forgotten { matched: ids.len(), deleted: ids.len(), ..Forgotten::default() })
    }

    fn by_filter(&self, client: &Client) -> Result<Forgotten> {
        let MemoryParams { source_uri, since, until, .. } = self.origin.params(client)?;
        let request = ForgetRequest {
            scope: self.scope.clone(),
            source_uri,
            since,
            until,
            include_teammates: Some(self.include_teammates),
            dry_run: Some(self.dry_run),
            ..ForgetRequest::default()
        };
        let mut deleted = 0;
        let mut pack_questions = 0;
        let mut erased_events = 0;
        loop {
            let step = client.call(FORGET_MEMORIES).json(&request).send()?.parse()?;
            pack_questions += step.pack_questions;
            erased_events += step.erased_events;
            if self.dry_run || step.deleted >= step.matched {
                return Ok(Forgotten {
                    matched: deleted + step.matched,
                    deleted: deleted + step.deleted,
                    pack_questions,
                    erased_events,
                    ..step
                });
            }
            deleted += step.deleted;
        }
    }
}
