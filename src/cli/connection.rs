//! Connects a command to the service, and tells the user when that starts the local one.

use anyhow::Result;

use super::output::note;
use crate::client::{Client, Target};

/// Connects to the service that the environment or the saved login names, or else to the local one.
pub fn connect() -> Result<Client> {
    connect_to(Target::find()?)
}

pub fn connect_to(target: Target) -> Result<Client> {
    Client::connect(target, note_started)
}

pub fn note_started(url: &str) {
    note(&format!("Started the local service at {url}. `cg stop` ends it."));
}
