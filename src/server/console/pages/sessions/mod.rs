//! The visitor's own sessions.

pub mod actions;
pub mod detail;
pub mod list;
mod turns;
