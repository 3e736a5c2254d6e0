//! The mechanics of knowing who calls: password hashes, tokens, and noticing that a stream's key has been revoked.

mod lookups;
mod passwords;
pub mod tokens;
mod vigil;

pub use lookups::SharedLookups;
pub use passwords::Passwords;
pub use vigil::RevocationWatcher;
