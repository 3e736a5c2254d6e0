//! The web console.

mod administration;
mod browser;
mod fixtures;
mod forms;
mod privacy;
mod sessions;
mod sign_in;
