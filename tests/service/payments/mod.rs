//! Priced memories. Purchases are settled on a real local chain.

mod buying;
mod clients;
mod federated;
mod fixtures;
mod offers;
mod settlement;
mod ucp;
