//! Memories, with their claims and the entities that those name.

pub mod authored;
mod find;
pub mod listings;
pub(crate) mod reach;
mod read;
pub mod shelves;
pub mod verdicts;
mod write;

pub(crate) use find::to_forget;
pub use find::{
    ClaimFilter, ListFilter, Listed, Statements, claims_naming, fact_statements, kept_from, list, list_claims,
    neighbours, own_matching, with_facts,
};
pub(crate) use read::{claim, memory};
pub use read::{for_index, get, load, lock, of_claim, places, vectors};
pub use write::{curate, erase, erase_some, insert, save_votes, set_policy};
