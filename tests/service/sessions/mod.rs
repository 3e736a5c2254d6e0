//! Sessions, their checkpoints and their provenance.

mod checkpoint_state;
mod deleting;
mod erasing;
mod events;
mod fixtures;
mod forgetting_prompts;
mod publishing;
mod resuming;
mod verifying;
