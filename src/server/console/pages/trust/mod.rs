//! Reviews and agents' profiles.

pub mod profiles;
pub mod review;
