//! The service behind every adapter: actors, operations and background workers. Nothing here knows of HTTP.

pub mod clock;
mod compute;
mod embedding_model;
mod evolution;
mod identity;
mod live;
mod llm;
pub mod operations;
mod payments;
mod peering;
mod plans;
mod redis;
mod registry;
mod retrieval;
mod service;
mod session;
mod signing;
mod tenant;
mod workers;

pub use clock::now;
pub use embedding_model::ModelStatus;
pub use live::{Channel, Event, Listener};
pub use llm::Llm;
pub use payments::{PaymentState, PurchaseRelay};
pub use peering::Participation;
pub use plans::{AdmissionClass, Permit, RateLimitStatus, UnreadReplies, UnreadReply};
pub use service::Service;
pub use tenant::Committed;
