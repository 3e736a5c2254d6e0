//! Memories, with their claims and the entities that those name.

pub mod authored;
pub mod cost;
pub mod deletion;
mod find;
pub mod listings;
pub(crate) mod reach;
mod read;
pub mod shelves;
pub mod verdicts;
mod write;

pub use find::{
    ClaimFilter, ListFilter, ListedRow, Statements, claims_naming, fact_statements, list, list_claims, neighbours,
    with_facts,
};
pub(crate) use read::{claim, memory};
pub use read::{for_index, get, load, lock, of_claim, places, vectors};
pub use write::{curate, erase_some, insert, save_votes, set_policy};
