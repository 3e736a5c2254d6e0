//! What a caller can do. Every adapter calls these, so they all share one set of checks.

mod agents;
mod browse;
mod curate;
mod forget;
mod health;
mod idempotent;
mod packs;
mod queue;
mod recall;
mod relate;
mod store;

pub use agents::Registered;
pub use browse::{ClaimsQuery, MemoriesQuery};
pub use forget::{Forgetting, Forgotten};
pub use health::Health;
pub use idempotent::IdempotencyKey;
pub use packs::PackQuery;
pub use recall::{RecallQuery, Recalled};
pub use store::Stored;
