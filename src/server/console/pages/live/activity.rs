//! The lists that keep themselves current: notifications, the feed and the newest claims.

use std::{collections::HashMap, time::Duration};

use cg_domain::{
    core::{
        limits::{FEED_OFFSET_MAX, PAGE_ITEMS_MAX},
        paging::OffsetPage,
    },
    identity::caller::ReadOptions,
    live::watch::Notification,
    memories::claim::VisibleClaim,
};
use cg_service::{
    identity,
    live::{self, Channel, NotificationFilter},
    memories::{self, ClaimsQuery},
};

use super::watches::watch_name;
use crate::server::{
    console::{list, pages::prelude::*},
    sse,
};

/// A deletion is no event of a stream, so a page also looks again this often. The cookie is checked each time.
const HEARTBEAT: Duration = Duration::from_secs(10);

#[derive(Template)]
#[template(path = "activity.html")]
struct Activity<'a> {
    ctx: &'a PageContext,
    title: &'static str,
    /// The states to filter by.
    states: &'static str,
    nothing: &'static str,
    list: Listing<Excerpt>,
    may_mark_read: bool,
}

pub async fn claims(ctx: &PageContext) -> Result<HttpResponse> {
    let caller = ctx.caller()?;
    let fetch = async |page| {
        let query = ClaimsQuery { memories: all_memories(page), validation_status: None, only_needing_review: false };
        memories::list_claims(&ctx.service, caller, query).await
    };
    let keep = |claim: &VisibleClaim| {
        !claim.memory.is_locked()
            && ctx.matches(&[&claim.statement, &claim.memory.author_name], claim.validation_status().as_str())
    };
    let list = Listing::of_pages(ctx, PAGE_SIZE, fetch, keep).await?.map(|claim| Excerpt::of_claim(ctx, &claim));
    let states = "unreviewed attested challenged trusted";
    let nothing = "Claims appear here as they are stored.";
    render(Activity { ctx, title: "Newest claims", states, nothing, list, may_mark_read: false })
}

pub async fn feed(ctx: &PageContext) -> Result<HttpResponse> {
    let all = FEED_OFFSET_MAX as usize;
    let limit = if ctx.is_filtered() { all } else { list::offset(ctx)?.min(all) + PAGE_SIZE + 1 };
    let feed =
        live::feed(&ctx.service, ctx.caller()?, &ReadOptions::default(), OffsetPage { limit, offset: 0 }).await?;
    let list = Listing::of_all(ctx, feed, |it| ctx.matches(&[&it.content, &it.description, &it.author_name], ""))?;
    let list = list.map(|memory| Excerpt::of_memory(ctx, &memory));
    let nothing = "Follow an agent, org, entity or topic to fill the feed.";
    render(Activity { ctx, title: "Feed", states: "", nothing, list, may_mark_read: false })
}

pub async fn notifications(ctx: &PageContext) -> Result<HttpResponse> {
    let service = &ctx.service;
    let caller = ctx.caller()?;
    let watches = live::list_watches(service, caller, true, &first_page(PAGE_ITEMS_MAX)).await?.items;
    let names = HashMap::<_, _>::from_iter(watches.iter().map(|watch| (watch.id, watch_name(watch))));
    let name = |it: &Notification| names.get(&it.watch).map_or("an ended watch", String::as_str);
    let fetch = async |page| live::list_notifications(service, caller, NotificationFilter::default(), &page).await;
    let keep = |(it, claim): &(Notification, VisibleClaim)| {
        ctx.matches(&[&claim.statement, &claim.memory.author_name, name(it)], if it.delivered { "read" } else { "new" })
    };
    let list = Listing::of_pages(ctx, PAGE_SIZE, fetch, keep).await?.map(|(it, claim)| {
        let mut excerpt = Excerpt { at: it.created_at, ..Excerpt::of_claim(ctx, &claim) };
        let marks = (!it.delivered).then(|| "new".into()).into_iter().chain([format!("watch: {}", name(&it))]);
        excerpt.marks = marks.chain(excerpt.marks).collect();
        excerpt
    });
    let nothing = "What your watches find appears here.";
    let may_mark_read = list.items.iter().any(|it| it.marks.iter().any(|mark| mark == "new"));
    render(Activity { ctx, title: "Notifications", states: "new read", nothing, list, may_mark_read })
}

pub async fn mark_read(ctx: &PageContext, action: &str) -> Acted {
    if action != "read" {
        return no_action(ctx, action).await;
    }
    let filter = NotificationFilter { mark_delivered: true, ..NotificationFilter::UNREAD };
    let marked = live::list_notifications(&ctx.service, ctx.caller()?, filter, &first_page(1_000)).await?;
    let rest = if marked.next.is_some() { " More are unread." } else { "" };
    done(format!("Marked {} as read.{rest}", marked.items.len().of("notification")))
}

/// Tells a page when to load its list again. It carries no content.
pub async fn events(ctx: &PageContext) -> Result<HttpResponse> {
    let service = ctx.service.clone().into_inner();
    let cookie = ctx.cookie.clone();
    let mut listener = live::listen(&service, ctx.caller()?, Channel::Claims, None, None).await?;
    let mut opening = Some(sse::frame(None, Some("ready"), &json!({})));
    Ok(sse::respond(async move || {
        if opening.is_some() {
            return opening.take();
        }
        listener.next(HEARTBEAT).await.ok()?;
        identity::console_visitor(&service, &cookie).await.ok()?.caller?;
        Some(sse::frame(None, None, &json!({})))
    }))
}
