//! Commands for storing, listing, editing and deleting memories, and their claims.

pub mod claims;
pub mod forget;
pub mod history;
pub mod manage;
mod selection;
pub mod store;
