//! Watches, follows, the feed and streams.

mod ag_ui;
mod feed;
mod streams;
mod watches;

pub use ag_ui::*;
pub use feed::*;
pub use streams::*;
pub use watches::*;
