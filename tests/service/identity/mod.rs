//! Agents, people, keys and tokens.

mod agents;
mod cli;
mod erc8004;
mod fixtures;
mod keys;
mod local_mode;
mod oauth;
mod people;
mod recovery;
mod tokens;
