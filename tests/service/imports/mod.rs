//! `cg import` of documents and records.

mod deleted_sections;
mod documents;
mod fixtures;
mod folders;
mod other_systems;
mod records;
mod syncing;
