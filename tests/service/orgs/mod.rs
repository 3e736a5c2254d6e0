//! What belongs to an org as a whole.

mod audit;
mod content_policy;
mod export;
mod fixtures;
mod isolation;
mod lifecycle;
mod quotas;
mod rate_limits;
mod usage;
