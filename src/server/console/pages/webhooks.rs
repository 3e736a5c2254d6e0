//! Watches that post to an address, and the jobs that have failed for good.

use cg_domain::{core::job::JobStatus, live::watch::Watch};
use cg_service::{live, node};

use super::prelude::*;

#[derive(Template)]
#[template(path = "webhooks.html")]
struct Webhooks<'a> {
    v: &'a Visit,
    watches: Vec<Watch>,
    dead: Vec<wire::Job>,
    next: Option<String>,
    names: Names,
}

pub async fn show(v: &Visit) -> Result<HttpResponse> {
    let service = &v.service;
    let caller = v.caller()?;
    let watches = live::list_watches(service, caller, false, &first(200))
        .await?
        .items
        .into_iter()
        .filter(|it| it.webhook.is_some())
        .collect();
    let Page { items, next } =
        node::list_jobs(service, caller, Some(JobStatus::DeadLettered), &v.page(PAGE_SIZE)?).await?;
    render(Webhooks { v, watches, dead: shown(items), next: v.next_page(&next), names: v.names().await? })
}

pub async fn act(v: &Visit, action: &str) -> Result<Done> {
    let service = &v.service;
    let caller = v.caller()?;
    let form = &v.form;
    match action {
        "create" => {
            let request: wire::WatchRequest = form.request(
                &["query"],
                json!({ "delivery_mode": "webhook", "filters": { "webhook_url": form.get("url") } }),
            )?;
            Ok(Done::Reveal(
                "The signing secret",
                live::create_watch(service, caller, request.parse(caller)?).await?.1.unwrap_or_default(),
            ))
        }
        "replay" => {
            node::replay_jobs(service, caller, form.given("id").map(str::parse).transpose()?).await.map(|_| Done::Stay)
        }
        "unwatch" => super::live::act(v, action).await,
        _ => no_action(v, action).await,
    }
}
