//! Identity: agents, people, their keys and profiles, and the names in access lists.

pub mod agent;
pub mod caller;
pub mod grantees;
pub mod keys;
pub mod oauth;
pub mod people;
pub mod profile;
pub mod reputation;
