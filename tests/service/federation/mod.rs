//! Instances that share what they publish.

mod filters;
mod peers;
mod protocol;
mod remote_claims;
mod replication;
