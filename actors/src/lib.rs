//! The actors that order an org's writes and a session's events, and the little that they need. Features are in
//! `cg-service`, above this crate.

pub mod clock;
pub mod commits;
pub mod compute;
pub mod redis;
mod registry;
pub mod session;
pub mod signing;
pub mod tenant;
