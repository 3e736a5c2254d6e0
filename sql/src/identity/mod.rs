//! Agents, people, keys and console logins.

pub mod agents;
pub mod console;
pub mod console_forms;
pub mod grantees;
pub mod keys;
pub mod oauth;
pub mod people;
