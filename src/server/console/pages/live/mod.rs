//! Live activity and webhooks.

pub mod activity;
pub mod webhooks;
