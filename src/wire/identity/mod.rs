//! Agents, keys, people and tokens.

mod agents;
mod keys;
mod onchain;
mod people;
mod tokens;

pub use agents::*;
pub use keys::*;
pub use onchain::*;
pub use people::*;
pub use tokens::*;
