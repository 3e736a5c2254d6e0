//! Reviews, sentinels and profiles.

mod profiles;
mod reviews;

pub use profiles::*;
pub use reviews::*;
