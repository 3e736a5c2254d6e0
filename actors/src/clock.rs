//! The service's only sources of time and randomness.

use cg_domain::core::time::{self, Timestamp};
use uuid::Uuid;

pub fn now() -> Timestamp {
    time::to_microseconds(chrono::Utc::now())
}

/// Ordered by time, so that new rows land at the end of their indexes.
pub fn new_id<T: From<Uuid>>() -> T {
    Uuid::now_v7().into()
}

pub fn random_bytes<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).expect("the operating system gives random bytes");
    bytes
}
