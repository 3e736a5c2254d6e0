//! Commands for sessions, their checkpoints and their provenance, and for the coding tools that record them.

pub mod bundle;
pub mod checkpoints;
pub mod coding_tools;
mod erase;
mod event;
mod history;
pub mod manage;
pub mod provenance;
pub mod selection;
