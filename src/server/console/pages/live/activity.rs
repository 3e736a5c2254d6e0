//! Events as they come, the feed, and watches with what they have found.

use std::time::Duration;

use cg_domain::{core::paging::OffsetPage, identity::caller::ReadOptions, live::follow::Subscription};
use cg_service::{
    identity,
    live::{self, Channel, NotificationFilter},
};

use crate::server::{console::pages::prelude::*, request::header, sse};

/// A stream's cookie is checked this often, so that signing out ends a stream.
const HEARTBEAT: Duration = Duration::from_secs(15);

#[derive(Template)]
#[template(path = "live.html")]
struct Live<'a> {
    ctx: &'a PageContext,
    feed: Vec<wire::Memory>,
    following: Vec<Subscription>,
    watches: Vec<wire::Watch>,
    notifications: Vec<wire::Notification>,
    names: Names,
}

pub async fn show(ctx: &PageContext) -> Result<HttpResponse> {
    let service = &ctx.service;
    let caller = ctx.caller()?;
    render(Live {
        ctx,
        feed: live::feed(service, caller, &ReadOptions::default(), OffsetPage { limit: 15, offset: 0 })
            .await?
            .iter()
            .map(|it| it.as_ref().into())
            .collect(),
        following: live::list_following(service, caller).await?,
        watches: convert_all(live::list_watches(service, caller, false, &first_page(200)).await?.items),
        notifications: convert_all(
            live::list_notifications(service, caller, NotificationFilter::default(), &first_page(15)).await?.items,
        ),
        names: ctx.names().await?,
    })
}

pub async fn events(ctx: &PageContext) -> Result<HttpResponse> {
    let service = ctx.service.clone().into_inner();
    let cookie = ctx.cookie.clone();
    let mut listener =
        live::listen(&service, ctx.caller()?, Channel::Claims, None, header(&ctx.request, "Last-Event-ID")).await?;
    let mut opening = Some(sse::frame(Some(&listener.id()), Some("ready"), &json!({})));
    Ok(sse::respond(async move || {
        if opening.is_some() {
            return opening.take();
        }
        let events = listener.next(HEARTBEAT).await.ok()?;
        identity::console_visitor(&service, &cookie).await.ok()?.caller?;
        let frames = events.into_iter().map(|(id, event)| sse::frame(Some(&id), None, &wire::StreamEvent::from(event)));
        Some(frames.chain([":\n\n".into()]).collect())
    }))
}

pub async fn act(ctx: &PageContext, action: &str) -> Result<ActionOutcome> {
    let service = &ctx.service;
    let caller = ctx.caller()?;
    let form = &ctx.form;
    match action {
        "watch" => drop(
            live::create_watch(
                service,
                caller,
                form.request::<wire::WatchRequest>(&["query", "match"], json!({}))?.parse(caller)?,
            )
            .await?,
        ),
        "unwatch" if !ctx.is_confirmed() => {
            return Ok(ActionOutcome::Confirm("End this watch? It cannot be started again.".into()));
        }
        "unwatch" => drop(live::deactivate_watch(service, caller, form.id()?).await?),
        "follow" => drop(live::follow(service, caller, form.get("kind").parse()?, form.get("target")).await?),
        "unfollow" => live::unfollow(service, caller, form.id()?).await?,
        "read" => drop(
            live::list_notifications(
                service,
                caller,
                NotificationFilter { mark_delivered: true, ..NotificationFilter::UNREAD },
                &first_page(1_000),
            )
            .await?,
        ),
        _ => return no_action(ctx, action).await,
    }
    Ok(ActionOutcome::Stay)
}
