//! Reviews, sentinels and profiles.

mod fixtures;
mod profiles;
mod review_queue;
mod reviews;
mod sentinels;
mod settling;
