//! Watches, follows, the feed and streams.

use std::time::Duration;

use actix_web::{HttpResponse, web::Json};
use cg_domain::core::{
    ids::{AgentId, SubscriptionId, WatchId},
    limits::{self, FEED_OFFSET_MAX},
};
use cg_service::{
    clock,
    live::{self, NotificationFilter},
};
use serde_json::json;

use super::Service;
use crate::{
    server::{
        error::ApiResult,
        extract::{Auth, Body, ChannelInPath, Id, LastEventId, ParamGroups, Params},
        reply::{Created, Empty, List, NoContent},
        routes::Routes,
        sse::{self, frame},
    },
    wire::{
        self, FeedItem, Flag, FollowRequest, NewWatch, Notification, NotificationParams, PageParams, ReadParams,
        StreamEvent, StreamParams, Subscription, Time, Watch, WatchParams, WatchRequest, WindowParams,
    },
};

const HEARTBEAT_SECONDS_MAX: usize = 300;

pub fn add_routes(routes: &mut Routes) {
    let mut api = routes.group("watches");
    api.add(wire::CREATE_WATCH, create_watch, "Watch for readable claims that are stored from now on");
    api.add(wire::LIST_WATCHES, list_watches, "List the caller's watches, newest first");
    api.add(wire::DEACTIVATE_WATCH, deactivate_watch, "End a watch");
    api.add(wire::LIST_NOTIFICATIONS, list_notifications, "List the caller's notifications, newest first")
        .describe_id("The caller's agent id");

    let mut api = routes.group("live");
    api.add(wire::FOLLOW, follow, "Follow an agent, an org, an entity or a topic");
    api.add(wire::UNFOLLOW, unfollow, "End a subscription").describe_reply("Ended");
    api.add(wire::LIST_FOLLOWING, list_following, "List the caller's subscriptions, oldest first");
    api.add(wire::LIST_FOLLOWERS, list_followers, "List the subscriptions to the caller, oldest first");
    api.add(
        wire::GET_FEED,
        get_feed,
        "List the memories that match the caller's subscriptions: recent ones, and those of reputable \
         authors, first",
    );
    api.add(wire::OPEN_STREAM, open_stream, "Stream events: `claims`, `feed` or `notifications`")
        .details("With `Last-Event-ID` it goes on after that event, on any node.")
        .produces::<StreamEvent>("text/event-stream");
}

async fn create_watch(
    service: Service,
    Auth(caller): Auth,
    Body(body): Body<WatchRequest>,
) -> ApiResult<Json<NewWatch>> {
    Ok(Json(live::create_watch(&service, &caller, body.parse(&caller)?).await?.into()))
}

async fn list_watches(
    service: Service,
    Auth(caller): Auth,
    ParamGroups((params, page)): ParamGroups<(WatchParams, PageParams)>,
) -> ApiResult<List<Watch>> {
    Ok(List::page(
        live::list_watches(&service, &caller, params.include_inactive == Some(Flag(true)), &page.or_limit(1_000)?)
            .await?,
        Watch::from,
    ))
}

async fn deactivate_watch(service: Service, Auth(caller): Auth, Id(id): Id<WatchId>) -> ApiResult<Json<Watch>> {
    Ok(Json(live::deactivate_watch(&service, &caller, id).await?.into()))
}

async fn list_notifications(
    service: Service,
    Auth(caller): Auth,
    Id(id): Id<AgentId>,
    ParamGroups((params, page)): ParamGroups<(NotificationParams, PageParams)>,
) -> ApiResult<List<Notification>> {
    caller.must_be(Some(&id.to_string()))?;
    let page = live::list_notifications(
        &service,
        &caller,
        NotificationFilter {
            mark_delivered: params.mark_delivered == Some(Flag(true)),
            ..NotificationFilter::default()
        },
        &page.or_limit(200)?,
    )
    .await?;
    Ok(List::page(page, Notification::from))
}

async fn follow(
    service: Service,
    Auth(caller): Auth,
    Body(body): Body<FollowRequest>,
) -> ApiResult<Created<Subscription>> {
    Ok(Created::new(Subscription::from(live::follow(&service, &caller, body.target_type, &body.target_id).await?)))
}

async fn unfollow(service: Service, Auth(caller): Auth, Id(id): Id<SubscriptionId>) -> ApiResult<NoContent> {
    live::unfollow(&service, &caller, id).await?;
    Ok(Empty)
}

async fn list_following(service: Service, Auth(caller): Auth) -> ApiResult<List<Subscription>> {
    Ok(List::new(live::list_following(&service, &caller).await?.into_iter().map(Into::into)))
}

async fn list_followers(
    service: Service,
    Auth(caller): Auth,
    Params(page): Params<PageParams>,
) -> ApiResult<List<Subscription>> {
    Ok(List::page(live::list_followers(&service, &caller, &page.or_limit(1_000)?).await?, Subscription::from))
}

async fn get_feed(
    service: Service,
    Auth(caller): Auth,
    ParamGroups((window, read_options)): ParamGroups<(WindowParams, ReadParams)>,
) -> ApiResult<List<FeedItem>> {
    let items = live::feed(&service, &caller, &read_options.parse()?, window.parse(FEED_OFFSET_MAX)?).await?;
    List::large(items, None, FeedItem::from).await
}

async fn open_stream(
    service: Service,
    Auth(caller): Auth,
    LastEventId(last_id): LastEventId,
    Params(params): Params<StreamParams>,
    ChannelInPath(channel): ChannelInPath,
) -> ApiResult<HttpResponse> {
    let heartbeat =
        Duration::from_secs(limits::count("heartbeat", params.heartbeat, 30, HEARTBEAT_SECONDS_MAX)? as u64);
    let last_id = last_id.as_deref();
    let mut listener =
        live::listen(&service, &caller, channel, params.include_other_orgs.map(|flag| flag.0), last_id).await?;
    let now = || json!({ "timestamp": Time(clock::now()) });
    // `READY` gives a reader who is cut off before the first event an id to resume from.
    let mut ready = last_id.is_none().then(|| frame(Some(&listener.id()), Some("READY"), &now()));
    if listener.is_before_cut {
        let notice =
            StreamEvent { event_type: "COMPACTED".into(), timestamp: Time(clock::now()), fields: Default::default() };
        ready = Some(frame(None, Some(&notice.event_type), &notice));
    }
    Ok(sse::respond(async move || {
        if ready.is_some() {
            return ready.take();
        }
        let events = listener.next(heartbeat).await.ok()?;
        if events.is_empty() {
            return Some(frame(None, Some("HEARTBEAT"), &now()));
        }
        let events = events.into_iter().map(|(id, event)| (id, StreamEvent::from(event)));
        Some(events.map(|(id, event)| frame(Some(&id), Some(&event.event_type), &event)).collect())
    }))
}
