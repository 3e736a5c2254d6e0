//! Commands for storing, listing, editing and deleting memories, and their claims.

pub mod claims;
pub mod forget;
pub mod history;
pub mod manage;
pub mod store;
mod selection;
