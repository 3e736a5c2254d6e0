//! Browsing and changing memories.

pub mod add;
pub mod browse;
pub mod bulk;
pub mod detail;
mod filter;
