//! Recall, packs and search indexes.

mod dates;
mod embeddings;
mod endpoints;
mod filters;
mod fixtures;
mod matching;
mod meilisearch;
mod packs;
mod passages;
mod relate;
mod scores;
