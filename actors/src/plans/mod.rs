//! Sharing a service among orgs: request rates, turns on a node, and counting what each key uses.

mod limiter;
mod line;
mod meter;
mod turns;
mod unread;

pub use limiter::{Allowance, Balance, Limiter};
pub use meter::Meter;
pub use turns::{Lane, Turn, Turns};
pub use unread::{UnreadReplies, UnreadReply};
