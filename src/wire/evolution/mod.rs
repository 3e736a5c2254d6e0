//! Feedback, links, skills, compact and dream.

mod expand;
mod feedback;
mod links;
mod passes;
mod skills;

pub use expand::*;
pub use feedback::*;
pub use links::*;
pub use passes::*;
pub use skills::*;
