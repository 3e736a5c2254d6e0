//! Keys, passwords, people and agents.

pub mod agents;
pub mod consent;
pub mod keys;
pub mod password;
pub mod people;
