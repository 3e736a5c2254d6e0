//! Browsing and changing memories.

pub mod browse;
pub mod detail;
