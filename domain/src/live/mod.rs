//! Watches and follows.

pub mod follow;
pub mod watch;
