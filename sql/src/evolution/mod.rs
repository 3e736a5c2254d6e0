//! Links, feedback and flags, and the queries of compact, dream and import.

pub mod feedback;
pub mod flags;
pub mod imports;
pub mod links;
pub mod passes;
pub mod stock;
pub mod tombstones;

use cg_domain::{Result, evolution::item::ItemRef};

use crate::row::Row;

fn place(row: &Row, [memory, claim]: [&str; 2]) -> Result<ItemRef> {
    Ok(ItemRef { memory: row.id(memory)?, claim: row.optional_id(claim)? })
}
