//! Events as they come, the feed, and watches with what they have found.

use std::time::Duration;

use cg_actors::{Channel, operations::Inbox};
use cg_domain::{caller::Lens, follow::Subscription, listing::Window};

use super::prelude::*;
use crate::server::{request::header, sse};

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
        feed: service
            .feed(caller, &Lens::default(), Window { limit: 15, offset: 0 })
            .await?
            .iter()
            .map(|it| it.as_ref().into())
            .collect(),
        following: service.following(caller).await?,
        watches: shown(service.watches(caller, false, &first(200)).await?.items),
        notifications: shown(service.notifications(caller, Inbox::default(), &first(15)).await?.items),
        names: v.names().await?,
    })
}

pub async fn events(v: &Visit) -> Result<HttpResponse> {
    let service = v.service.clone().into_inner();
    let cookie = v.cookie.clone();
    let mut listener = service.listen(v.caller()?, Channel::Claims, None, header(&v.request, "Last-Event-ID")).await?;
    let mut opening = Some(sse::frame(Some(&listener.id()), Some("ready"), &json!({})));
    Ok(sse::respond(async move || {
        if opening.is_some() {
            return opening.take();
        }
        let events = listener.next(HEARTBEAT).await.ok()?;
        service.visitor(&cookie).await.ok()?.caller?;
        let frames = events.into_iter().map(|(id, event)| sse::frame(Some(&id), None, &wire::StreamEvent::from(event)));
        Some(frames.chain([":\n\n".into()]).collect())
    }))
}

pub async fn act(v: &Visit, action: &str) -> Result<Done> {
    let service = &v.service;
    let caller = v.caller()?;
    let form = &v.form;
    match action {
        "watch" => drop(
            service
                .watch(caller, form.request::<wire::WatchRequest>(&["query", "match"], json!({}))?.parse(caller)?)
                .await?,
        ),
        "unwatch" if !v.is_confirmed() => return Ok(Done::Ask("End this watch? It cannot be started again.".into())),
        "unwatch" => drop(service.deactivate_watch(caller, form.id()?).await?),
        "follow" => drop(service.follow(caller, form.get("kind").parse()?, form.get("target")).await?),
        "unfollow" => service.unfollow(caller, form.id()?).await?,
        "read" => {
            drop(service.notifications(caller, Inbox { mark_delivered: true, ..Inbox::UNREAD }, &first(1_000)).await?)
        }
        _ => return no_action(v, action).await,
    }
    Ok(Done::Stay)
}
