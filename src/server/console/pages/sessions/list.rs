//! The list of sessions.

use cg_domain::{
    access::scope::Scope,
    sessions::{Session, SessionFilter},
};
use cg_service::sessions;

use crate::server::console::pages::prelude::*;

const TITLE_CHARS: usize = 100;

#[derive(Template)]
#[template(path = "sessions.html")]
struct Sessions<'a> {
    ctx: &'a PageContext,
    list: Listing<Session>,
}

/// A session that nobody named goes by its first event, since the default title is the same for all.
pub async fn titled(ctx: &PageContext, mut session: Session) -> Result<Session> {
    let is_unnamed = session.title.is_empty() || session.title == session.default_title();
    if is_unnamed && session.head.count > 0 {
        let first = wire::Event::from(sessions::get_event(&ctx.service, ctx.caller()?, session.id, 1).await?);
        let is_run = session.workflow.is_some() && first.content.is_empty();
        let gist = if is_run { "A workflow run".into() } else { first.gist().preview() };
        session.title = cg_domain::text::shorten(&gist, TITLE_CHARS).if_empty(&session.title);
    }
    Ok(session)
}

pub fn state(session: &Session) -> &'static str {
    if session.ended_at.is_some() { "ended" } else { "open" }
}

pub async fn show(ctx: &PageContext) -> Result<HttpResponse> {
    let fetch = async |page| {
        let in_use = Some(SessionFilter::InUse);
        let listed = sessions::list(&ctx.service, ctx.caller()?, &Scope::default(), in_use, &page).await?;
        let mut items = Vec::new();
        for session in listed.items {
            items.push(titled(ctx, session).await?);
        }
        Ok(Page { items, next: listed.next })
    };
    let keep = |it: &Session| ctx.matches(&[&it.title, it.scope.as_str(), &it.source], state(it));
    render(Sessions { ctx, list: Listing::of_pages(ctx, PAGE_SIZE, fetch, keep).await? })
}
