//! Purchases, entitlements, listings, on-chain identities, and each org's ledger and payout address.

pub mod ledger;
pub mod listings;
pub mod onchain;
pub mod payouts;
pub mod purchases;
