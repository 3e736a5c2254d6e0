//! The sentinels' verdicts and review tasks. Votes are part of a claim, in `memories`.

pub mod sentinels;
