//! What a session's chain can prove, and the forms in which that is handed over. `docs/provenance.md` has the formats.

pub mod bundle;
pub mod names;
pub mod proof;
pub mod prov;
pub mod public;
pub mod summary;
#[cfg(test)]
mod tests;
pub mod verify;
