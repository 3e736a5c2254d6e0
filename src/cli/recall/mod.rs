//! Commands for recalling, packing and relating what is known, and for scoring recall.

pub mod eval;
pub mod pack;
pub mod reindex;
pub mod relate;
pub mod search;
