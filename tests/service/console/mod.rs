//! The web console.

mod administration;
mod browser;
mod decisions;
mod every_form;
pub mod fixtures;
mod forms;
mod keys;
mod knowledge;
mod lists;
mod privacy;
mod sessions;
mod sign_in;
mod stale_forms;
