//! The web console.

mod browser;
mod fixtures;
mod forms;
mod privacy;
mod sessions;
mod sign_in;
