use std::time::Duration;

use actix_web::{HttpRequest, HttpResponse, delete, get, post, web::Json};
use cg_actors::Channel;
use cg_domain::{
    ids::SubscriptionId,
    limits::{self, FEED_OFFSET_MAX},
};
use serde_json::json;
use utoipa_actix_web::service_config::ServiceConfig;

use super::{Service, large, paged};
use crate::{
    server::{
        error::Reply,
        extract::{Auth, Body, Id, Params},
        gate::header,
        stream,
        stream::frame,
    },
    wire::{
        FeedItem, FollowRequest, PageParams, ReadParams, StreamEvent, StreamParams, Subscription, Time, WindowParams,
    },
};

const HEARTBEAT_SECONDS_MAX: usize = 300;

pub fn configure(app: &mut ServiceConfig) {
    app.service(follow)
        .service(unfollow)
        .service(list_following)
        .service(list_followers)
        .service(get_feed)
        .service(open_stream);
}

/// Follow an agent, an org, an entity or a topic
#[utoipa::path(tag = "live", request_body = FollowRequest, responses((status = 201, body = Subscription)))]
#[post("/v1/follow")]
async fn follow(service: Service, Auth(caller): Auth, Body(body): Body<FollowRequest>) -> Reply<HttpResponse> {
    Ok(HttpResponse::Created()
        .json(Subscription::from(service.follow(&caller, body.target_type, &body.target_id).await?)))
}

/// End a subscription
#[utoipa::path(tag = "live", params(("id" = String, Path)), responses((status = 204, description = "Ended")))]
#[delete("/v1/follow/{id}")]
async fn unfollow(service: Service, Auth(caller): Auth, Id(id): Id<SubscriptionId>) -> Reply<HttpResponse> {
    service.unfollow(&caller, id).await?;
    Ok(HttpResponse::NoContent().finish())
}

/// List the caller's subscriptions, oldest first
#[utoipa::path(tag = "live", responses((status = 200, body = [Subscription])))]
#[get("/v1/following")]
async fn list_following(service: Service, Auth(caller): Auth) -> Reply<Json<Vec<Subscription>>> {
    Ok(Json(service.following(&caller).await?.into_iter().map(Into::into).collect()))
}

/// List the subscriptions to the caller, oldest first
#[utoipa::path(tag = "live", params(PageParams), responses((status = 200, body = [Subscription])))]
#[get("/v1/followers")]
async fn list_followers(service: Service, Auth(caller): Auth, Params(page): Params<PageParams>) -> Reply<HttpResponse> {
    Ok(paged(service.followers(&caller, &page.or_limit(1_000)?).await?, Subscription::from))
}

/// List the memories that match the caller's subscriptions: recent ones, and those of reputable authors, first
#[utoipa::path(tag = "live", params(WindowParams, ReadParams), responses((status = 200, body = [FeedItem])))]
#[get("/v1/feed")]
async fn get_feed(
    service: Service,
    Auth(caller): Auth,
    Params(window): Params<WindowParams>,
    Params(lens): Params<ReadParams>,
) -> Reply<HttpResponse> {
    let items = service.feed(&caller, &lens.parse()?, window.parse(FEED_OFFSET_MAX)?).await?;
    large(HttpResponse::Ok(), items, FeedItem::from).await
}

/// Stream events: `claims`, `feed` or `notifications`
///
/// With `Last-Event-ID` it goes on after that event, on any node.
#[utoipa::path(tag = "live", params(("channel" = inline(Channel), Path), ("Last-Event-ID" = Option<String>, Header), StreamParams),
    responses((status = 200, body = StreamEvent, content_type = "text/event-stream")))]
#[get("/v1/stream/{channel}")]
async fn open_stream(
    service: Service,
    Auth(caller): Auth,
    Params(params): Params<StreamParams>,
    request: HttpRequest,
) -> Reply<HttpResponse> {
    let channel: Channel =
        request.match_info().query("channel").parse().map_err(|_| cg_domain::Error::not_found("stream"))?;
    let heartbeat =
        Duration::from_secs(limits::count("heartbeat", params.heartbeat, 30, HEARTBEAT_SECONDS_MAX)? as u64);
    let last_id = header(&request, crate::wire::LAST_EVENT_ID_HEADER);
    let mut listener = service.listen(&caller, channel, params.include_other_orgs.map(|flag| flag.0), last_id).await?;
    let now = || json!({ "timestamp": Time(cg_actors::now()) });
    // So that a reader who is cut off before the first event has an id to resume from.
    let mut ready = last_id.is_none().then(|| frame(Some(&listener.id()), Some("READY"), &now()));
    if listener.is_before_cut {
        let notice = StreamEvent {
            event_type: "COMPACTED".into(),
            timestamp: Time(cg_actors::now()),
            fields: Default::default(),
        };
        ready = Some(frame(None, Some(&notice.event_type), &notice));
    }
    Ok(stream::respond(async move || {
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
