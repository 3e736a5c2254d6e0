//! Commands for selling and buying memories.

pub mod trade;
pub mod wallet;
