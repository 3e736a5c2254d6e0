//! The sentinels' verdicts, and other reasons to review a claim.

pub mod flags;
pub mod verdicts;
