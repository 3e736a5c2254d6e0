//! Deliberate damage to the database, to show that each check can fail.

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;

use super::{
    cluster::Cluster,
    ledger::{Kind, Ledger, Marker, WriteStatus},
};

/// Each is named after the check that must find it.
#[derive(Clone, Copy, ValueEnum)]
pub enum Plant {
    /// Delete an acknowledged memory
    Lost,
    /// Put one memory's text into a second
    Doubled,
    /// Put a deleted memory's text into another
    Returned,
    /// Put one org's text into another's memory
    Crossed,
    /// Change the salt of an event's body
    Chain,
}

impl Plant {
    pub fn apply(self, cluster: &Cluster, ledger: &Ledger) -> Result<()> {
        let memory = |org, skipped, predicate: fn(WriteStatus) -> bool| {
            let entries = ledger.entries(org, Kind::Memory).into_iter();
            entries
                .filter(|entry| predicate(entry.status))
                .nth(skipped)
                .map(|entry| entry.marker)
                .context("too few memories")
        };
        let is_held = |status| status == WriteStatus::Acknowledged;
        let victim = format!("content like '%{}%'", memory(0, 0, is_held)?);
        let add =
            |marker: Marker| format!("update memories set content = content || ' {}' where {victim}", marker.text());
        let sql = match self {
            Self::Lost => format!("delete from memories where {victim}"),
            Self::Doubled => add(memory(0, 1, is_held)?),
            Self::Returned => add(memory(0, 0, |status| matches!(status, WriteStatus::Deleted(_)))?),
            Self::Crossed => add(memory(1, 0, is_held)?),
            Self::Chain => "update session_event_bodies set salt = sha256(salt)
                where salt = (select salt from session_event_bodies limit 1)"
                .into(),
        };
        ensure!(cluster.sql(&format!("{sql} returning org_id"))?.len() == 1, "the plant did not change one row");
        Ok(())
    }
}
