//! Watches, notifications and follows.

pub mod follows;
pub mod notifications;
pub mod watches;
