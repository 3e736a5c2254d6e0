use actix_web::{HttpResponse, get, post, web::Json};
use cg_domain::core::ids::{AgentId, WatchId};
use cg_service::live::{self, NotificationFilter};
use utoipa_actix_web::service_config::ServiceConfig;

use super::{Service, paged};
use crate::{
    server::{
        error::Reply,
        extract::{Auth, Body, Id, Params},
    },
    wire::{Flag, NewWatch, Notification, NotificationParams, PageParams, Watch, WatchParams, WatchRequest},
};

pub fn configure(app: &mut ServiceConfig) {
    app.service(create_watch).service(list_watches).service(deactivate_watch).service(list_notifications);
}

/// Watch for readable claims that are stored from now on
#[utoipa::path(tag = "watches", request_body = WatchRequest, responses((status = 200, body = NewWatch)))]
#[post("/v1/watch")]
async fn create_watch(service: Service, Auth(caller): Auth, Body(body): Body<WatchRequest>) -> Reply<Json<NewWatch>> {
    Ok(Json(live::create_watch(&service, &caller, body.parse(&caller)?).await?.into()))
}

/// List the caller's watches, newest first
#[utoipa::path(tag = "watches", params(WatchParams, PageParams), responses((status = 200, body = [Watch])))]
#[get("/v1/watch")]
async fn list_watches(
    service: Service,
    Auth(caller): Auth,
    Params(params): Params<WatchParams>,
    Params(page): Params<PageParams>,
) -> Reply<HttpResponse> {
    Ok(paged(
        live::list_watches(&service, &caller, params.include_inactive == Some(Flag(true)), &page.or_limit(1_000)?)
            .await?,
        Watch::from,
    ))
}

/// End a watch
#[utoipa::path(tag = "watches", params(("id" = String, Path)), responses((status = 200, body = Watch)))]
#[post("/v1/watch/{id}/deactivate")]
async fn deactivate_watch(service: Service, Auth(caller): Auth, Id(id): Id<WatchId>) -> Reply<Json<Watch>> {
    Ok(Json(live::deactivate_watch(&service, &caller, id).await?.into()))
}

/// List the caller's notifications, newest first
#[utoipa::path(tag = "watches", params(("id" = String, Path, description = "The caller's agent id"), NotificationParams, PageParams),
    responses((status = 200, body = [Notification])))]
#[get("/v1/notifications/{id}")]
async fn list_notifications(
    service: Service,
    Auth(caller): Auth,
    Id(id): Id<AgentId>,
    Params(params): Params<NotificationParams>,
    Params(page): Params<PageParams>,
) -> Reply<HttpResponse> {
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
    Ok(paged(page, Notification::from))
}
