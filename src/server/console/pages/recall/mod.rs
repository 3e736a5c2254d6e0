//! The recall lab and the graph explorer.

pub mod graph;
pub mod lab;
