//! Watches that post to an address, and the jobs that have failed for good.

use cg_domain::{core::job::JobStatus, live::watch::Watch};
use cg_service::{live, node};

use crate::server::console::pages::prelude::*;

#[derive(Template)]
#[template(path = "webhooks.html")]
struct Webhooks<'a> {
    ctx: &'a PageContext,
    watches: Vec<Watch>,
    dead: Vec<wire::Job>,
    next: Option<String>,
    names: Names,
}

pub async fn show(ctx: &PageContext) -> Result<HttpResponse> {
    let service = &ctx.service;
    let caller = ctx.caller()?;
    let watches = live::list_watches(service, caller, false, &first_page(200))
        .await?
        .items
        .into_iter()
        .filter(|it| it.webhook.is_some())
        .collect();
    let Page { items, next } =
        node::list_jobs(service, caller, Some(JobStatus::DeadLettered), &ctx.page(PAGE_SIZE)?).await?;
    render(Webhooks { ctx, watches, dead: convert_all(items), next: ctx.next_page(&next), names: ctx.names().await? })
}

pub async fn act(ctx: &PageContext, action: &str) -> Result<ActionOutcome> {
    let service = &ctx.service;
    let caller = ctx.caller()?;
    let form = &ctx.form;
    match action {
        "create" => {
            let request: wire::WatchRequest = form.request(
                &["query"],
                json!({ "delivery_mode": "webhook", "filters": { "webhook_url": form.get("url") } }),
            )?;
            Ok(ActionOutcome::ShowSecret(
                "The signing secret",
                live::create_watch(service, caller, request.parse(caller)?).await?.1.unwrap_or_default(),
            ))
        }
        "replay" => node::replay_jobs(service, caller, form.given("id").map(str::parse).transpose()?)
            .await
            .map(|_| ActionOutcome::Stay),
        "unwatch" => super::activity::act(ctx, action).await,
        _ => no_action(ctx, action).await,
    }
}
