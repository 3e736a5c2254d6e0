//! Memories, with their claims and the entities that those name.

pub(crate) mod access;
pub mod amend;
pub mod authored;
pub mod boosts;
pub mod browse;
pub mod cost;
pub mod deletion;
pub mod expiries;
mod find;
pub mod overrides;
mod read;
pub mod rereads;
mod write;

pub use find::{
    ClaimFilter, ListFilter, ListedRow, Statements, claims_in_one_passage, claims_naming, fact_statements,
    few_statements, list, list_claims, neighbours, with_facts, with_standing_facts,
};
pub(crate) use read::{claim, memory};
pub use read::{for_index, get, load, lock, of_claim, places, vectors};
pub use write::{curate, erase_some, insert, save_votes, set_policy};
