//! Watches, follows, the feed and streams.

mod ag_ui;
mod feed;
mod streams;
mod watches;

use cg_domain::core::ids::{AgentId, SubscriptionId, WatchId};
use cg_service::live::Channel;

pub use self::{ag_ui::*, feed::*, streams::*, watches::*};
use super::{Admission::Read, Endpoint, PageParams, Raw, ReadParams, WindowParams};

pub const CREATE_WATCH: Endpoint<(), (), WatchRequest, NewWatch> = Endpoint::post("/v1/watch").for_users();
pub const LIST_WATCHES: Endpoint<(), (WatchParams, PageParams), (), Vec<Watch>> =
    Endpoint::get("/v1/watch").for_users();
pub const DEACTIVATE_WATCH: Endpoint<WatchId, (), (), Watch> = Endpoint::post("/v1/watch/{id}/deactivate").for_users();
pub const LIST_NOTIFICATIONS: Endpoint<AgentId, (NotificationParams, PageParams), (), Vec<Notification>> =
    Endpoint::get("/v1/notifications/{id}").for_users();

pub const FOLLOW: Endpoint<(), (), FollowRequest, Subscription> = Endpoint::post("/v1/follow");
pub const UNFOLLOW: Endpoint<SubscriptionId, (), (), ()> = Endpoint::delete("/v1/follow/{id}");
pub const LIST_FOLLOWING: Endpoint<(), (), (), Vec<Subscription>> = Endpoint::get("/v1/following");
pub const LIST_FOLLOWERS: Endpoint<(), PageParams, (), Vec<Subscription>> = Endpoint::get("/v1/followers");
pub const GET_FEED: Endpoint<(), (WindowParams, ReadParams), (), Vec<FeedItem>> = Endpoint::get("/v1/feed").for_users();
/// Server-sent events, each with a `StreamEvent` as its data.
pub const OPEN_STREAM: Endpoint<Channel, StreamParams, (), Raw> = Endpoint::get("/v1/stream/{channel}").for_users();

pub const RUN_AG_UI: Endpoint<(), (), RunInput, Raw> = Endpoint::post("/v1/ag-ui").admission(Read).for_users();
