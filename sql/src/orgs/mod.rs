//! An org's content policies and usage, and exporting, restoring and erasing all of its rows.

pub mod content_policies;
pub mod erasure;
pub mod transfer;
pub mod usage;
