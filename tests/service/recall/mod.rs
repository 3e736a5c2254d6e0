//! Recall, packs and search indexes.

mod dates;
mod embeddings;
mod endpoints;
mod filters;
mod fixtures;
mod languages;
mod matching;
mod meilisearch;
mod model_files;
mod packs;
mod passages;
mod relate;
mod scores;
