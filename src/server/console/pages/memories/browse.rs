//! Searching and browsing memories, and adding one.

use std::sync::Arc;

use cg_domain::{
    access::scope::{Scope, ScopeFilter},
    core::{limits::RECALL_HITS_MAX, paging::OffsetPage},
    identity::caller::{Caller, ReadOptions},
    live::follow::Interests,
    memories::{VisibleMemory, filters::BrowseFilter},
    recall::{Reason, filter::RecallFilter},
};
use cg_service::{
    live,
    memories::{self, IdempotencyKey, MemoriesQuery},
    recall::{self, RecallQuery},
};

use crate::server::console::pages::prelude::*;

const FILTERS: [(&str, &str); 8] = [
    ("", "All"),
    ("mine", "Mine"),
    ("org", "My org"),
    ("shared", "Shared with me"),
    ("following", "Following"),
    ("federated", "Federated"),
    ("locked", "Locked"),
    ("archived", "Archived"),
];

#[derive(Template)]
#[template(path = "knowledge.html")]
struct Knowledge<'a> {
    ctx: &'a PageContext,
    /// Each memory with the claim that matched the search, if there was one.
    memories: Vec<(wire::Memory, String)>,
    next: Option<String>,
}

fn shelf(filter: &str, caller: &Caller) -> Option<BrowseFilter> {
    match filter {
        "mine" => Some(BrowseFilter::By(caller.agent.id)),
        "shared" => Some(BrowseFilter::SharedWithMe),
        "federated" => Some(BrowseFilter::Federated),
        "locked" => Some(BrowseFilter::Locked),
        "archived" => Some(BrowseFilter::Withdrawn),
        _ => None,
    }
}

pub async fn show(ctx: &PageContext) -> Result<HttpResponse> {
    let service = &ctx.service;
    let caller = ctx.caller()?;
    let filter = ctx.query.get("from");
    let scopes = ScopeFilter { under: Scope::parse_filter(ctx.query.get("scope"))?, include_unscoped: false };
    let read_options = ReadOptions {
        scopes,
        other_orgs: (!filter.is_empty()).then_some(!["mine", "org", "archived"].contains(&filter)),
    };
    if let Some(text) = ctx.query.given("q") {
        return render(Knowledge { ctx, memories: search(ctx, text, read_options).await?, next: None });
    }
    let page = ctx.page(PAGE_SIZE)?;
    let Page { items, next } = match shelf(filter, caller) {
        Some(shelf) => memories::list_by_filter(service, caller, shelf, &read_options, &page).await?,
        None if filter == "following" => Page {
            items: live::feed(service, caller, &read_options, OffsetPage { limit: 100, offset: 0 }).await?,
            next: None,
        },
        None => {
            memories::list(
                service,
                caller,
                MemoriesQuery {
                    only_users: false,
                    read_options,
                    include_inactive: false,
                    origin: Default::default(),
                    page,
                },
            )
            .await?
        }
    };
    render(Knowledge {
        ctx,
        memories: items.iter().map(|it| (it.as_ref().into(), String::new())).collect(),
        next: ctx.next_page(&next),
    })
}

/// Applies the browse filter to the best hundred hits and to the offers.
async fn search(ctx: &PageContext, text: &str, read_options: ReadOptions) -> Result<Vec<(wire::Memory, String)>> {
    let service = &ctx.service;
    let caller = ctx.caller()?;
    let filter = ctx.query.get("from");
    let author = (filter == "mine").then(|| caller.agent.id.to_string());
    let by_author = RecallFilter::parse(None, Default::default(), author, Default::default())?;
    let recalled = recall::explain(
        service,
        caller,
        &RecallQuery { filter: by_author, ..RecallQuery::new(text.into(), RECALL_HITS_MAX, read_options) },
    )
    .await?;
    let wanted = if filter == "archived" { Reason::MemoryInactive } else { Reason::PaymentRequired };
    let withheld = recalled.left_out.into_iter().filter(|(_, reason)| *reason == wanted).map(|(hit, _)| hit);
    let interests =
        Interests::new(if filter == "following" { live::list_following(service, caller).await? } else { Vec::new() });
    let is_admitted = |memory: &Arc<VisibleMemory>| match shelf(filter, caller) {
        Some(shelf) => shelf.holds(memory, caller.agent.id),
        None => filter != "following" || interests.include(memory),
    };
    let mut seen = std::collections::HashSet::new();
    let hits = recalled
        .hits
        .into_iter()
        .chain(withheld)
        .filter(|hit| is_admitted(&hit.claim.memory) && seen.insert(hit.claim.memory.id));
    Ok(hits.take(2 * PAGE_SIZE).map(|hit| (hit.claim.memory.as_ref().into(), hit.claim.in_full())).collect())
}

pub async fn act(ctx: &PageContext, action: &str) -> Result<ActionOutcome> {
    if action != "store" {
        return no_action(ctx, action).await;
    }
    let more = json!({ "content": ctx.form.get("content"), "price": ctx.form.price()?.unwrap_or(0.0), "access_list": ctx.form.list("access_list") });
    let request: wire::StoreRequest = ctx.form.request(&["visibility", "scope", "description", "source_uri"], more)?;
    let stored = memories::store(&ctx.service, ctx.caller()?, request.into(), &IdempotencyKey::default()).await?;
    Ok(ActionOutcome::Redirect(format!("/console/memories/{}?done=store", stored.memory.id)))
}
