//! Watches, the feed, streams and webhooks.

mod ag_ui;
mod feed;
mod streams;
mod watches;
mod webhooks;
