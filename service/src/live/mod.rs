//! Telling agents what has happened: streams, watches, webhooks and the feed. All follow the logs, so any node can take
//! over.

mod address_guard;
mod announce;
mod follows;
mod hub;
mod listener;
mod matcher;
mod position;
mod watch_worker;
mod watches;
mod webhooks;

use std::{sync::Arc, time::Duration};

use crate::{
    Service,
    scheduler::{self, POLL, Step},
};
use hub::StreamHub;
use matcher::Watchlists;
use webhooks::Sender;

pub(crate) use address_guard::parse_webhook_url;
pub use follows::{feed, follow, list_followers, list_following, unfollow};
pub use listener::{Channel, Event, listen};
pub use watches::{
    NewWatchParams, NotificationFilter, create_watch, deactivate_watch, list_notifications, list_watches,
};
pub use webhooks::{Delivery, describe_delivery};
pub(crate) use webhooks::{
    FinishDelivery, Render, deliver_webhook, delivery_failed, guards_webhooks, post_webhook, receiver_lane,
    webhook_timeout,
};

const STREAM_POLL_INTERVAL: Duration = Duration::from_millis(250);

pub(crate) struct State {
    hub: StreamHub,
    watchlists: Watchlists,
    webhooks: Sender,
}

impl State {
    /// `event_key` encrypts the ids of streams' events.
    pub fn new(event_key: &[u8; 16], render: Render) -> anyhow::Result<Self> {
        Ok(Self { hub: StreamHub::new(event_key)?, watchlists: Watchlists::default(), webhooks: Sender::new(render) })
    }
}

pub fn is_stopping(service: &Service) -> bool {
    *service.live.hub.is_closed.borrow()
}

/// Ends all streams, which would otherwise delay the server's shutdown.
pub fn end_streams(service: &Service) {
    service.live.hub.close();
}

pub(crate) fn stream_count(service: &Service) -> usize {
    service.live.hub.streams()
}

pub(crate) fn start_workers(service: &Arc<Service>) {
    let commits = &service.commits;
    if let Some(redis) = service.redis.clone() {
        let commits = Arc::clone(commits);
        actix::spawn(async move { redis.listen(|org, head| commits.hint(org, head)).await });
    }
    scheduler::repeat(
        service,
        "telling other nodes",
        Arc::clone(&commits.wake_announcer),
        POLL,
        announce::tell_other_nodes,
    );
    scheduler::repeat(
        service,
        "waking streams",
        Arc::clone(&commits.stream_wakeups.wake),
        POLL,
        announce::wake_streams,
    );
    scheduler::repeat(service, "polling for streams", Arc::default(), STREAM_POLL_INTERVAL, async |service| {
        service.live.hub.refresh(&service.background_db, None).await.map(|()| Step::Done)
    });
    scheduler::repeat(service, "matching watches", Arc::clone(&commits.wake_watches), POLL, watch_worker::run_once);
}
