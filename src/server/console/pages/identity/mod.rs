//! Keys, people and invitations.

pub mod consent;
pub mod keys;
pub mod team;
