//! `cg import` of documents and records.

mod deleted_sections;
mod fixtures;
mod folders;
mod other_systems;
mod records;
