//! Memories, with their claims and the entities that those name.

mod find;
mod read;
mod write;

pub use find::{
    ClaimFilter, ListFilter, Listed, claims_naming, list, list_claims, neighbours, own_matching, with_facts,
};
pub(crate) use read::{claim, memory};
pub use read::{for_index, get, load, lock, of_claim};
pub use write::{curate, erase, erase_some, insert, save_votes, set_policy};
