//! Watches: those that notify in the console, and those that post to an address.

use cg_domain::{
    core::{ids::WatchId, limits::WATCHES_PER_AGENT_MAX},
    live::watch::Watch,
};
use cg_service::live;

use crate::server::console::pages::prelude::*;

#[derive(Template)]
#[template(path = "watches.html")]
struct Watches<'a> {
    ctx: &'a PageContext,
    list: Listing<Watch>,
    are_webhooks: bool,
}

pub fn watch_name(watch: &Watch) -> String {
    watch.name.if_empty(&watch.query.if_empty("Everything"))
}

async fn active(ctx: &PageContext) -> Result<Vec<Watch>> {
    Ok(live::list_watches(&ctx.service, ctx.caller()?, false, &first_page(WATCHES_PER_AGENT_MAX)).await?.items)
}

pub async fn show(ctx: &PageContext) -> Result<HttpResponse> {
    let are_webhooks = ctx.is_in("/webhooks");
    let list = Listing::of_all(ctx, active(ctx).await?, |watch| {
        let url = watch.webhook.as_ref().map_or("", |hook| &hook.url);
        watch.webhook.is_some() == are_webhooks && ctx.matches(&[&watch_name(watch), &watch.query, url], "")
    })?;
    render(Watches { ctx, list, are_webhooks })
}

pub async fn act(ctx: &PageContext, action: &str) -> Acted {
    let service = &ctx.service;
    let caller = ctx.caller()?;
    let form = &ctx.form;
    match action {
        "watch" => {
            let request: wire::WatchRequest = form.request(&["query", "match"], json!({}))?;
            let (watch, _) = live::create_watch(service, caller, request.parse(caller)?).await?;
            done(format!("Started the watch “{}”. It looks at what is stored from now on.", watch_name(&watch)))
        }
        "create" => {
            let more = json!({ "delivery_mode": "webhook", "filters": { "webhook_url": form.get("url") } });
            let request: wire::WatchRequest = form.request(&["query"], more)?;
            let (watch, secret) = live::create_watch(service, caller, request.parse(caller)?).await?;
            let message = format!("Added the webhook “{}”. This secret signs what it posts.", watch_name(&watch));
            Receipt { secret, ..Receipt::new(message) }.done()
        }
        "unwatch" => {
            let id = form.id()?;
            let watch = active(ctx).await?.into_iter().find(|it| it.id == id).ok_or_else(WatchId::not_found)?;
            let name = watch_name(&watch);
            let question = Question::new(format!("End “{name}”?"))
                .effect("It cannot be started again.")
                .effect_if(watch.webhook.is_some(), "What it has not delivered yet will never be sent.");
            ctx.confirm(question)?;
            live::deactivate_watch(service, caller, id).await?;
            done(format!("Ended “{name}”."))
        }
        _ => no_action(ctx, action).await,
    }
}
