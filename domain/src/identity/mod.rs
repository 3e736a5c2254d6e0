//! Who calls: agents, people, their keys and profiles, and whom an access list names.

pub mod agent;
pub mod caller;
pub mod grantees;
pub mod keys;
pub mod people;
pub mod profile;
pub mod reputation;
