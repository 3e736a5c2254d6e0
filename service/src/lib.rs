//! The application layer. Each feature's folder has its operations, its state and its workers. An operation is a
//! function that takes the [`Service`] and, unless it is the operator's, the caller. Every adapter calls these, so they
//! all share one set of checks.

pub mod admission;
mod context;
pub mod core;
pub mod evolution;
pub mod federation;
pub mod identity;
pub mod imports;
pub mod live;
pub mod memories;
pub mod node;
pub mod orgs;
pub mod payments;
pub mod protocol_tasks;
pub mod recall;
mod scheduler;
pub mod sessions;
pub mod trust;
pub mod users;
pub mod workflows;

pub use cg_actors::clock;
pub use context::Service;
