//! Printing, for people or as JSON.

use anyhow::{Context, Result};
use console::style;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{client::Reply, wire::Time};

pub use cg_domain::text::counted;

/// `println!` that returns its error, so that a closed pipe is no panic.
macro_rules! say {
    ($($argument:tt)*) => {{
        use std::io::Write;
        writeln!(std::io::stdout(), $($argument)*).map_err(anyhow::Error::from)
    }};
}
pub(super) use say;

#[derive(Debug, Clone, Copy)]
pub struct Output {
    pub json: bool,
}

impl Output {
    /// With `--json`, prints the reply as it came. Otherwise parses it, and hands it to `describe`.
    pub fn show<T: DeserializeOwned>(self, reply: &Reply<T>, describe: impl FnOnce(T) -> Result<()>) -> Result<()> {
        self.report(&reply.json, || describe(reply.parse().context("the service's reply has an unknown form")?))
    }

    /// The same for a list, with a sentence for when it is empty and a hint for when it has more pages.
    pub fn list<T: DeserializeOwned>(
        self,
        reply: &Reply<Vec<T>>,
        empty: &str,
        describe: impl FnMut(T) -> Result<()>,
    ) -> Result<()> {
        if let Some(cursor) = &reply.next_cursor {
            note(&format!("There are more: add --cursor {cursor}"));
        }
        self.show(
            reply,
            |items| if items.is_empty() { say!("{empty}") } else { items.into_iter().try_for_each(describe) },
        )
    }

    /// With `--json`, prints a result that the command has put together itself. Otherwise calls `describe`.
    pub fn report(self, result: &Value, describe: impl FnOnce() -> Result<()>) -> Result<()> {
        if self.json { say!("{result:#}") } else { describe() }
    }
}

/// Stored text with no control characters but line breaks and tabs, so that it cannot drive the terminal.
pub fn plain(text: &str) -> String {
    let is_unsafe = |c: char| {
        (c.is_control() && !matches!(c, '\n' | '\t')) || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    text.replace("\r\n", "\n").replace(is_unsafe, "\u{fffd}")
}

pub fn line(text: &str) -> String {
    plain(&cg_domain::text::one_line(text))
}

pub fn preview(text: &str) -> String {
    cg_domain::text::shorten(&line(text), 160)
}

/// The dim line under an item. Empty facts are left out.
pub fn facts(facts: &[&dyn ToString]) -> String {
    let facts: Vec<_> = facts.iter().map(|fact| line(&fact.to_string())).filter(|fact| !fact.is_empty()).collect();
    style(facts.join(" · ")).dim().to_string()
}

/// Labelled values, one to a line. Empty values are left out.
pub fn fields(fields: &[(&str, &dyn ToString)]) -> Result<()> {
    let width = fields.iter().map(|(label, _)| label.len()).max().unwrap_or(0);
    let values = fields.iter().map(|(label, value)| (label, line(&value.to_string()))).filter(|(_, it)| !it.is_empty());
    values.into_iter().try_for_each(|(label, value)| say!("{}  {value}", style(format!("{label:width$}")).dim()))
}

/// A remark on standard error, so that it stays out of pipes.
pub fn note(text: &str) {
    eprintln!("{}", style(plain(text)).dim().for_stderr());
}

pub fn day(time: Time) -> String {
    time.0.format("%Y-%m-%d").to_string()
}

pub fn moment(time: Time) -> String {
    time.0.format("%Y-%m-%d %H:%M:%S UTC").to_string()
}
