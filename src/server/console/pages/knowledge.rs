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

use super::prelude::*;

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
    v: &'a Visit,
    /// Each with the claim that matched, or with none.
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

pub async fn show(v: &Visit) -> Result<HttpResponse> {
    let service = &v.service;
    let caller = v.caller()?;
    let filter = v.query.get("from");
    let scopes = ScopeFilter { under: Scope::parse_filter(v.query.get("scope"))?, include_unscoped: false };
    let read_options = ReadOptions {
        scopes,
        other_orgs: (!filter.is_empty()).then_some(!["mine", "org", "archived"].contains(&filter)),
    };
    if let Some(text) = v.query.given("q") {
        return render(Knowledge { v, memories: search(v, text, read_options).await?, next: None });
    }
    let page = v.page(PAGE_SIZE)?;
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
                MemoriesQuery { read_options, include_inactive: false, origin: Default::default(), page },
            )
            .await?
        }
    };
    render(Knowledge {
        v,
        memories: items.iter().map(|it| (it.as_ref().into(), String::new())).collect(),
        next: v.next_page(&next),
    })
}

/// Of the best hundred hits, and the offers, those that the filter admits.
async fn search(v: &Visit, text: &str, read_options: ReadOptions) -> Result<Vec<(wire::Memory, String)>> {
    let service = &v.service;
    let caller = v.caller()?;
    let filter = v.query.get("from");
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

pub async fn act(v: &Visit, action: &str) -> Result<Done> {
    if action != "store" {
        return no_action(v, action).await;
    }
    let more = json!({ "content": v.form.get("content"), "price": v.form.price()?.unwrap_or(0.0), "access_list": v.form.list("access_list") });
    let request: wire::StoreRequest = v.form.request(&["visibility", "scope", "description", "source_uri"], more)?;
    let stored = memories::store(&v.service, v.caller()?, request.into(), &IdempotencyKey::default()).await?;
    Ok(Done::Go(format!("/console/memories/{}?done=store", stored.memory.id)))
}
