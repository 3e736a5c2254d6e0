//! Peers, the log that they read, and the copies that come from them.

pub mod outbound;
pub mod peers;
pub mod replicas;
