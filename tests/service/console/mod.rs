//! The web console.

mod administration;
mod browser;
pub mod fixtures;
mod forms;
mod privacy;
mod sessions;
mod sign_in;
