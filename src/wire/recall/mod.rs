//! Recall, explain, relate and context packs.

mod explain;
mod packs;
mod relate;
mod search;

pub use explain::*;
pub use packs::*;
pub use relate::*;
pub use search::*;
