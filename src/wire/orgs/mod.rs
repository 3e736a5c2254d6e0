//! Orgs: settings, administration, usage, audit, content policy, export and restore.

mod audit;
mod content_policy;
mod org;
mod restore;
mod usage;

pub use audit::*;
pub use content_policy::*;
pub use org::*;
pub use restore::*;
pub use usage::*;
