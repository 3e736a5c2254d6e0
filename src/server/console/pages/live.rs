//! Events as they come, the feed, and watches with what they have found.

use std::time::Duration;

use cg_domain::{core::paging::OffsetPage, identity::caller::ReadOptions, live::follow::Subscription};
use cg_service::{
    identity,
    live::{self, Channel, NotificationFilter},
};

use super::prelude::*;
use crate::server::{header, stream};

/// Its cookie is checked this often, so that signing out ends a stream.
const HEARTBEAT: Duration = Duration::from_secs(15);

#[derive(Template)]
#[template(path = "live.html")]
struct Live<'a> {
    v: &'a Visit,
    feed: Vec<wire::Memory>,
    following: Vec<Subscription>,
    watches: Vec<wire::Watch>,
    notifications: Vec<wire::Notification>,
    names: Names,
}

pub async fn show(v: &Visit) -> Result<HttpResponse> {
    let service = &v.service;
    let caller = v.caller()?;
    render(Live {
        v,
        feed: live::feed(service, caller, &ReadOptions::default(), OffsetPage { limit: 15, offset: 0 })
            .await?
            .iter()
            .map(|it| it.as_ref().into())
            .collect(),
        following: live::list_following(service, caller).await?,
        watches: shown(live::list_watches(service, caller, false, &first(200)).await?.items),
        notifications: shown(
            live::list_notifications(service, caller, NotificationFilter::default(), &first(15)).await?.items,
        ),
        names: v.names().await?,
    })
}

pub async fn events(v: &Visit) -> Result<HttpResponse> {
    let service = v.service.clone().into_inner();
    let cookie = v.cookie.clone();
    let mut listener =
        live::listen(&service, v.caller()?, Channel::Claims, None, header(&v.request, "Last-Event-ID")).await?;
    let mut opening = Some(stream::frame(Some(&listener.id()), Some("ready"), &json!({})));
    Ok(stream::respond(async move || {
        if opening.is_some() {
            return opening.take();
        }
        let events = listener.next(HEARTBEAT).await.ok()?;
        identity::console_visitor(&service, &cookie).await.ok()?.caller?;
        let frames =
            events.into_iter().map(|(id, event)| stream::frame(Some(&id), None, &wire::StreamEvent::from(event)));
        Some(frames.chain([":\n\n".into()]).collect())
    }))
}

pub async fn act(v: &Visit, action: &str) -> Result<Done> {
    let service = &v.service;
    let caller = v.caller()?;
    let form = &v.form;
    match action {
        "watch" => drop(
            live::create_watch(
                service,
                caller,
                form.request::<wire::WatchRequest>(&["query", "match"], json!({}))?.parse(caller)?,
            )
            .await?,
        ),
        "unwatch" if !v.is_confirmed() => return Ok(Done::Ask("End this watch? It cannot be started again.".into())),
        "unwatch" => drop(live::deactivate_watch(service, caller, form.id()?).await?),
        "follow" => drop(live::follow(service, caller, form.get("kind").parse()?, form.get("target")).await?),
        "unfollow" => live::unfollow(service, caller, form.id()?).await?,
        "read" => drop(
            live::list_notifications(
                service,
                caller,
                NotificationFilter { mark_delivered: true, ..NotificationFilter::UNREAD },
                &first(1_000),
            )
            .await?,
        ),
        _ => return no_action(v, action).await,
    }
    Ok(Done::Stay)
}
