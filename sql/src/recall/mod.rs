//! Vectors and saved packs.

pub mod embeddings;
pub mod packs;
