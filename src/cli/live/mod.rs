//! Commands for watches, notifications, follows and streams.

pub mod follows;
mod stream;
pub mod watches;
