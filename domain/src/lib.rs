//! ContextGraph's domain logic. Nothing here does I/O, reads the clock or is async: time and ids are passed in.

pub mod access;
pub mod core;
pub mod evolution;
pub mod federation;
#[cfg(test)]
mod fuzz;
pub mod identity;
pub mod imports;
pub mod live;
pub mod memories;
pub mod orgs;
pub mod payments;
pub mod protocol_tasks;
pub mod recall;
pub mod sessions;
pub mod text;
pub mod trust;
pub mod users;
pub mod workflows;

pub use core::error::{Code, Error, Result};

/// Property tests run the same cases every time.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
