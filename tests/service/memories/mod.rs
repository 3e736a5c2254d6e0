//! Storing, sharing, editing and deleting memories.

mod access;
mod bulk;
mod deleting;
mod forgetting;
mod history;
mod replacing;
mod sharing;
mod storing;
mod versions;
