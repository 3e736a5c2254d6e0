//! Payments under way, what they entitle to, and each org's ledger and payout address.

pub mod ledger;
pub mod listings;
pub mod onchain;
pub mod payouts;
pub mod purchases;
