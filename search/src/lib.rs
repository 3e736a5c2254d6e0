//! Embeddings and the in-memory view. This crate proposes memories; it does not know who may read what.

pub mod download;
pub mod embedding;
pub mod view;
