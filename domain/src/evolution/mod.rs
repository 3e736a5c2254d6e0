//! How memory matures: decay, links and evidence, and what compact and dream make.

pub mod cohort;
pub mod compact;
pub mod decay;
pub mod dream;
pub mod evidence;
pub mod link;
pub mod merging;
pub mod prompts;
