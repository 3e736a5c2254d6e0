//! Agents, people, keys and console logins.

pub mod agents;
pub mod console;
pub mod grantees;
pub mod keys;
pub mod oauth;
pub mod people;
