//! Keys, people and invitations.

pub mod keys;
pub mod team;
