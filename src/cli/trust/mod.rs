//! Commands for the review queue, the sentinels and finding agents.

pub mod discover;
pub mod review;
