//! Memories and their claims.

mod claims;
mod history;
mod memory;

pub use claims::*;
pub use history::*;
pub use memory::*;
