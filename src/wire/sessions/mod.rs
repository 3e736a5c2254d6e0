//! Sessions, checkpoints and provenance.

mod checkpoints;
mod provenance;
mod session;

pub use checkpoints::*;
pub use provenance::*;
pub use session::*;
