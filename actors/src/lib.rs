//! The service behind every adapter: actors, operations and background workers. Nothing here knows of HTTP.

pub mod clock;
mod compute;
mod evolution;
mod finding;
mod identity;
mod live;
mod llm;
mod meaning;
pub mod operations;
mod payments;
mod peering;
mod plans;
mod redis;
mod registry;
mod service;
mod session;
mod signing;
mod tenant;
mod workers;

pub use clock::now;
pub use live::{Channel, Event, Listener};
pub use llm::Llm;
pub use meaning::ModelStatus;
pub use payments::{PaymentState, Relay};
pub use peering::Participation;
pub use plans::{Balance, Lane, Turn};
pub use service::Service;
pub use tenant::Committed;
