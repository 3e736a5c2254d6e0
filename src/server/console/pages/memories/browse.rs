//! Searching and browsing memories, and adding one.

use std::sync::Arc;

use cg_actors::operations::{IdempotencyKey, MemoriesQuery, RecallQuery};
use cg_domain::{
    caller::{Caller, Lens},
    follow::Interests,
    limits::RECALL_HITS_MAX,
    listing::{Shelf, Window},
    memory::Seen,
    recall::{Reason, filter::RecallFilter},
    scope::{Scope, ScopeFilter},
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

fn shelf(filter: &str, caller: &Caller) -> Option<Shelf> {
    match filter {
        "mine" => Some(Shelf::By(caller.agent.id)),
        "shared" => Some(Shelf::SharedWithMe),
        "federated" => Some(Shelf::Federated),
        "locked" => Some(Shelf::Locked),
        "archived" => Some(Shelf::Withdrawn),
        _ => None,
    }
}

pub async fn show(ctx: &PageContext) -> Result<HttpResponse> {
    let service = &ctx.service;
    let caller = ctx.caller()?;
    let filter = ctx.query.get("from");
    let scopes = ScopeFilter { under: Scope::parse_filter(ctx.query.get("scope"))?, include_unscoped: false };
    let lens =
        Lens { scopes, other_orgs: (!filter.is_empty()).then_some(!["mine", "org", "archived"].contains(&filter)) };
    if let Some(text) = ctx.query.given("q") {
        return render(Knowledge { ctx, memories: search(ctx, text, lens).await?, next: None });
    }
    let page = ctx.page(PAGE_SIZE)?;
    let Page { items, next } = match shelf(filter, caller) {
        Some(shelf) => service.shelf(caller, shelf, &lens, &page).await?,
        None if filter == "following" => {
            Page { items: service.feed(caller, &lens, Window { limit: 100, offset: 0 }).await?, next: None }
        }
        None => {
            service
                .memories(caller, MemoriesQuery { lens, include_inactive: false, origin: Default::default(), page })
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
async fn search(ctx: &PageContext, text: &str, lens: Lens) -> Result<Vec<(wire::Memory, String)>> {
    let service = &ctx.service;
    let caller = ctx.caller()?;
    let filter = ctx.query.get("from");
    let author = (filter == "mine").then(|| caller.agent.id.to_string());
    let by_author = RecallFilter::parse(None, Default::default(), author, Default::default())?;
    let recalled = service
        .explain(caller, &RecallQuery { filter: by_author, ..RecallQuery::new(text.into(), RECALL_HITS_MAX, lens) })
        .await?;
    let wanted = if filter == "archived" { Reason::MemoryInactive } else { Reason::PaymentRequired };
    let withheld = recalled.left_out.into_iter().filter(|(_, reason)| *reason == wanted).map(|(hit, _)| hit);
    let interests = Interests::new(if filter == "following" { service.following(caller).await? } else { Vec::new() });
    let is_admitted = |memory: &Arc<Seen>| match shelf(filter, caller) {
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
    let stored = ctx.service.store(ctx.caller()?, request.into(), &IdempotencyKey::default()).await?;
    Ok(ActionOutcome::Redirect(format!("/console/memories/{}?done=store", stored.memory.id)))
}
