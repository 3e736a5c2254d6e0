//! Provenance: verifying a session's hash chain, and exporting proofs of it. `docs/provenance.md` has the formats.

pub mod bundle;
pub mod names;
pub mod proof;
pub mod prov;
pub mod public;
pub mod summary;
#[cfg(test)]
mod tests;
pub mod verify;
