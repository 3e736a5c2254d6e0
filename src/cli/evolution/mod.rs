//! Commands for how memory matures: compact, dream, feedback, evidence and skills.

pub mod browse;
pub mod evidence;
pub mod evolve;
mod skill_export;
pub mod skills;
