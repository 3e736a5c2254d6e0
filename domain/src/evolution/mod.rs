//! How memories evolve: decay, links, evidence, compact and dream.

pub mod cohort;
pub mod compact;
pub mod decay;
pub mod dream;
pub mod evidence;
pub mod link;
pub mod merging;
pub mod prompts;
