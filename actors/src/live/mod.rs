//! Telling agents what has happened: streams, watches and webhooks. All follow the logs, so any node can take over.

mod hub;
mod listener;
pub mod matcher;
mod position;
pub mod webhook;

pub use hub::StreamHub;
pub use listener::{Channel, Event, Listener};
