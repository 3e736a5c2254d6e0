//! Commands for agents, keys, people and logging in.

pub mod agents;
pub mod auth;
pub mod console;
pub mod keys;
pub mod people;
