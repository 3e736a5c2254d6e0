//! Links, feedback, skills, and the queries of compact and dream.

pub mod feedback;
pub mod links;
pub mod passes;
pub mod skills;
