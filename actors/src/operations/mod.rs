//! What a caller can do. Every adapter calls these, so they all share one set of checks.

mod agents;
mod browse;
mod capture;
mod curate;
mod forget;
mod health;
mod history;
mod idempotent;
mod keys;
mod packs;
mod queue;
mod recall;
mod relate;
mod resume;
mod review;
mod sessions;
mod store;
mod watch;

pub use agents::Registered;
pub(crate) use browse::see;
pub use browse::{ClaimsQuery, MemoriesQuery};
pub use capture::{Capture, Captured};
pub use forget::{Forgetting, Forgotten};
pub use health::{Health, IndexStatus};
pub use idempotent::IdempotencyKey;
pub use packs::PackQuery;
pub use recall::{RecallQuery, Recalled};
pub use resume::{Diff, Examined, Resumed};
pub use sessions::{DeltaPack, Recorded};
pub use store::Stored;
