//! Live activity, watches, follows, webhooks and dead letters.

pub mod activity;
pub mod dead_letters;
pub mod follows;
pub mod watches;
