//! `cg session erase`.

use std::io::{IsTerminal, stdin};

use anyhow::{Result, ensure};
use clap::{ArgGroup, Args};

use super::{bundle, selection::SessionArg};
use crate::{
    cli::{
        options::ask,
        output::{Output, facts, preview, say},
    },
    coding::copies,
    wire::{ERASE_EVENTS, EraseEventsRequest, ErasedEvents, NOTHING_ERASED},
};

#[derive(Args)]
#[command(group = ArgGroup::new("what").required(true))]
pub struct Erase {
    /// The events' numbers, as `cg session events` shows them
    #[arg(group = "what", value_delimiter = ',')]
    sequences: Option<Vec<u64>>,
    /// Every event that holds this text as whole words. On a terminal it shows them first, and asks
    #[arg(long, group = "what", value_name = "TEXT", allow_hyphen_values = true)]
    containing: Option<String>,
    /// Every event of this session
    #[arg(long, group = "what")]
    all: bool,
    /// Show what would go, and erase nothing
    #[arg(long)]
    dry_run: bool,
    /// Do not ask
    #[arg(short, long)]
    yes: bool,
    #[command(flatten)]
    session: SessionArg,
}

impl Erase {
    pub fn run(self, out: Output) -> Result<()> {
        let session = self.session.open()?;
        let erase = |dry_run: bool| {
            if dry_run {
                // A service too old to send the erasure counter also ignores `dry_run`, and would erase.
                session.client.me()?;
                ensure!(session.client.erasures().is_some(), "this service has no dry run; upgrade it, or add --yes");
            }
            let body = EraseEventsRequest {
                sequences: self.sequences.clone(),
                containing: self.containing.clone(),
                all: Some(self.all),
                dry_run: Some(dry_run),
            };
            session.call(ERASE_EVENTS).json(&body).send()
        };
        if self.dry_run {
            return out.show(&erase(true)?, |it| preview_lines(&it).iter().try_for_each(|line| say!("{line}")));
        }
        if self.containing.is_some() && !self.yes && stdin().is_terminal() {
            let matches = erase(true)?.parse()?;
            if matches.summary().is_some() {
                let answer =
                    ask(&format!("{}\nErase this for good? [y/N] ", preview_lines(&matches).join("\n")), false)?;
                ensure!(["y", "yes"].contains(&answer.trim().to_lowercase().as_str()), "nothing was erased");
            }
        }
        let reply = erase(false)?;
        copies::refresh(&session.client)?;
        out.show(&reply, |it: ErasedEvents| {
            bundle::note_unchanged(|id| it.sessions.contains(&id))?;
            say!("{}", it.summary().map_or(NOTHING_ERASED.into(), |what| format!("Erased {what}.")))
        })
    }
}

fn preview_lines(matches: &ErasedEvents) -> Vec<String> {
    let events = matches
        .sample
        .iter()
        .map(|it| format!("{}\n  {}", preview(&it.gist()), facts(&[&it.event_type, &it.session_id, &it.sequence])));
    let total = matches.summary().map_or("Nothing matches.".into(), |what| format!("Would erase {what}."));
    events.chain([total]).collect()
}
