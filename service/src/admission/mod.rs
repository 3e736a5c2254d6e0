//! Sharing a node among orgs: request rates, permits to run, and counting what each key uses.

mod permits;
mod rate_limits;
mod requests;
mod unread;
mod usage;
mod wait_queue;

use std::{sync::Arc, time::Duration};

use crate::{
    Service,
    scheduler::{self, Step},
};
use permits::Permits;
use unread::UnreadReplies;

pub use permits::{AdmissionClass, Permit};
pub use rate_limits::RateLimitStatus;
pub(crate) use rate_limits::{RateLimit, RateLimiter};
pub use requests::{admit, spend_anonymous, spend_request, unread_replies};
pub(crate) use requests::{has_several_orgs, is_flooding, payment_permit};
pub use unread::UnreadReply;
pub(crate) use usage::UsageCounter;

const USAGE_INTERVAL: Duration = Duration::from_secs(5);
const CLEANUP_INTERVAL: Duration = Duration::from_secs(60);

#[derive(Default)]
pub(crate) struct State {
    permits: Permits,
    unread_replies: UnreadReplies,
}

pub(crate) fn start_workers(service: &Arc<Service>) {
    scheduler::repeat(service, "saving usage", Arc::default(), USAGE_INTERVAL, async |service| {
        service.usage.save(&service.background_db).await.map(|()| Step::Done)
    });
    scheduler::repeat(service, "dropping idle queues", Arc::default(), CLEANUP_INTERVAL, async |service| {
        service.rate_limiter.forget_closed_windows();
        service.admission.permits.forget_idle();
        Ok(Step::Done)
    });
}
