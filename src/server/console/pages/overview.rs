//! Counts, activity, the most named entities, and what needs attention.

use cg_domain::{core::job::JobStatus, text::entities::Entity};
use cg_service::{
    live::{self, NotificationFilter},
    memories, node, orgs, trust,
};

use super::prelude::*;
use crate::server::console::chart::{self, Chart};

/// Past this, a count is shown as "50+".
const COUNTED_MAX: usize = 50;

#[derive(Template)]
#[template(path = "overview.html")]
struct Overview<'a> {
    ctx: &'a PageContext,
    org: wire::Org,
    charts: [Chart; 2],
    entities: Vec<(Entity, i64)>,
    latest: Vec<Excerpt>,
    /// Each warning with the page that deals with it.
    attention: Vec<(String, String)>,
    language_advice: Option<String>,
    url: String,
}

pub async fn show(ctx: &PageContext) -> Result<HttpResponse> {
    if ctx.is_operator && ctx.member.is_none() {
        return Ok(crate::server::console::redirect("/console/health"));
    }
    let service = &ctx.service;
    let caller = ctx.caller()?;
    if caller.must_be_active().is_err() {
        return Ok(crate::server::console::redirect("/console/settings"));
    }
    let org = wire::Org::from(orgs::get_as_visible(service, caller).await?);
    let usage = orgs::list_usage(service, caller, &chart::days(), &first_page(10_000)).await?.items;
    // Counts of what other agents stored could reveal their private memories.
    let own = Vec::from_iter(usage.iter().filter(|it| it.user.agent == caller.agent.id).cloned());
    let latest = memories::list(service, caller, all_memories(first_page(6))).await?.items;
    let waiting = [
        (trust::review_tasks(service, caller, true, COUNTED_MAX).await?.len(), "claim", "to review", "review"),
        (
            live::list_notifications(service, caller, NotificationFilter::UNREAD, &first_page(COUNTED_MAX))
                .await?
                .items
                .len(),
            "notification",
            "unread",
            "notifications",
        ),
        (
            node::list_jobs(service, caller, Some(JobStatus::DeadLettered), &first_page(COUNTED_MAX))
                .await?
                .items
                .len(),
            "dead letter",
            "to look at",
            "dead-letters",
        ),
    ];
    let waiting = waiting.into_iter().filter(|it| it.0 > 0).map(|(count, noun, what, page)| {
        (format!("{} {what}{}", count.of(noun), if count == COUNTED_MAX { ", or more" } else { "" }), page.to_owned())
    });
    let totals = if caller.manages() { Some(wire::Org::from(orgs::get_own(service, caller).await?)) } else { None };
    let quotas = totals.iter().flat_map(super::orgs::usage::quotas);
    let full = quotas.filter_map(|quota| Some((quota.warning()?, "usage".to_owned())));
    let runs = super::workflows::list::waiting_runs(ctx).await?.into_iter().map(|run| {
        (
            format!("A run by {} waits for you: {}", run.session.author_name, run.step),
            format!("runs/{}", run.session.id),
        )
    });
    render(Overview {
        ctx,
        attention: runs.chain(waiting).chain(full).collect(),
        org,
        charts: [
            Chart::new("Memories that you stored", &own, |it| it.memories),
            Chart::new("Recalls and packs", &usage, |it| it.recalls),
        ],
        entities: memories::top_entities(service, caller, 10).await?,
        latest: latest.iter().map(|memory| Excerpt::of_memory(ctx, memory)).collect(),
        language_advice: cg_service::recall::check_languages(service, caller).await?.advice(),
        url: crate::server::request::base_url(service, &ctx.request),
    })
}
