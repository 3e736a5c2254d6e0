//! Storing, sharing, editing and deleting memories.

mod access;
mod deleting;
mod forgetting;
mod history;
mod sharing;
mod storing;
mod versions;
