//! How memories mature: compact, dream, feedback, links and skills.

mod compact;
mod detail_levels;
mod dream;
mod feedback;
mod fixtures;
mod links;
mod llm;
mod privacy;
mod skills;
