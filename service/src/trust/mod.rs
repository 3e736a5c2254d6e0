//! How far to trust a claim or an agent: reviews, the sentinels and their review queue, and agents' profiles.

mod canary;
mod profiles;
mod review;
mod review_queue;
mod sentinels;
mod settle;

use std::{sync::Arc, time::Duration};

use cg_domain::core::time::Timestamp;
use parking_lot::Mutex;

use crate::{
    Service,
    scheduler::{self, Lanes},
};

pub use canary::has_canary_passed;
pub use cg_sql::memories::authored::ClaimCounts;
pub use profiles::{Activity, agent_activity, agent_trust, discover, get_profile, set_profile};
pub use review::{Reviewed, review, voting_as_caller};
pub use review_queue::{
    SentinelHealth, Summary, VisibleVerdict, list_verdicts, org_summary, review_queue, review_tasks, sentinel_health,
};
pub(crate) use sentinels::SENTINEL_FOLLOWER;
pub use settle::settle;

const SENTINEL_INTERVAL: Duration = Duration::from_millis(500);
const CANARY_INTERVAL: Duration = Duration::from_secs(600);

#[derive(Default)]
pub(crate) struct State {
    /// Whether the sentinels' last canary passed, and when.
    canary: Mutex<Option<(bool, Timestamp)>>,
}

pub(crate) fn start_workers(service: &Arc<Service>) {
    let sentinels = Lanes { name: "judging", count: 2, wake: Arc::default(), pause: SENTINEL_INTERVAL };
    sentinels.start(service, sentinels::due, sentinels::take_turn);
    scheduler::repeat(service, "running the canary", Arc::default(), CANARY_INTERVAL, canary::run_canary);
}
