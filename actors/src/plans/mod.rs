//! Sharing a service among orgs: request rates, turns on a node, and counting what each key uses.

mod limiter;
mod line;
mod meter;
mod turns;
mod unread;

pub use limiter::{RateLimit, RateLimitStatus, RateLimiter};
pub use meter::UsageCounter;
pub use turns::{AdmissionClass, Permit, Permits};
pub use unread::{UnreadReplies, UnreadReply};
