//! ContextGraph's rules. Nothing here does I/O, reads the clock or is async: time and ids are passed in.

pub mod access;
pub mod agent;
pub mod audit;
pub mod caller;
pub mod claim;
pub mod content;
pub mod draft;
pub mod errand;
pub mod error;
pub mod evm;
pub mod evolution;
pub mod export;
pub mod facts;
pub mod federation;
pub mod follow;
#[cfg(test)]
mod fuzz;
pub mod grantee;
pub mod ids;
pub mod import;
pub mod job;
pub mod json;
pub mod keys;
pub mod limits;
pub mod listing;
pub mod memory;
#[cfg(test)]
mod memory_builder;
mod named;
pub mod onchain;
pub mod org;
pub mod pack;
pub mod payment;
pub mod people;
pub mod policy;
pub mod profile;
pub mod provenance;
pub mod recall;
pub mod relate;
pub mod review;
pub mod scope;
pub mod sentinel;
pub mod session;
pub mod source;
pub mod text;
pub mod time;
pub mod watch;
pub mod workflow;
pub mod yaml;

pub use error::{Code, Error, Result};

/// Property tests run the same cases every time.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
