//! The audit trail, newest first.

use cg_domain::{
    core::{ids::KeyId, time::Timestamp},
    orgs::audit::AuditEntry,
};
use cg_service::orgs;

use crate::server::console::pages::prelude::*;

const ENTRIES_PER_PAGE: usize = 50;
/// The details that name an item with a page, each with that page's folder.
const LINKED: [(&str, &str); 3] = [("memory_id", "memories"), ("claim_id", "claims"), ("session_id", "sessions")];

struct Detail {
    name: String,
    value: String,
    url: Option<String>,
    is_id: bool,
}

struct Entry {
    at: Timestamp,
    actor: String,
    action: String,
    details: Vec<Detail>,
}

#[derive(Template)]
#[template(path = "audit.html")]
struct Audit<'a> {
    ctx: &'a PageContext,
    list: Listing<Entry>,
}

fn describe(names: &Names, entry: AuditEntry) -> Entry {
    let target = entry.target.map(|target| ("agent".to_owned(), target.to_string()));
    let detail = |(name, value): (String, String)| Detail {
        url: LINKED.iter().find(|(linked, _)| *linked == name).map(|(_, page)| format!("/console/{page}/{value}")),
        is_id: value.parse::<KeyId>().is_ok()
            || (name.ends_with("_id") && names.of(&value) == value && value.len() > 32),
        name: name.trim_end_matches("_id").words(),
        value: if value.is_empty() { "none".into() } else { names.of(value) },
    };
    Entry {
        at: entry.at,
        actor: names.of(entry.actor),
        action: entry.action.words(),
        details: target.into_iter().chain(entry.details).map(detail).collect(),
    }
}

pub async fn show(ctx: &PageContext) -> Result<HttpResponse> {
    let names = Names::load(ctx).await?;
    let fetch = async |page| {
        let Page { items, next } = orgs::list_audit_entries(&ctx.service, ctx.caller()?, true, &page).await?;
        Ok(Page { items: items.into_iter().map(|entry| describe(&names, entry)).collect(), next })
    };
    let keep = |entry: &Entry| {
        let texts = entry.details.iter().flat_map(|it| [&it.name, &it.value]).chain([&entry.actor, &entry.action]);
        ctx.matches(&Vec::from_iter(texts.map(String::as_str)), "")
    };
    render(Audit { ctx, list: Listing::of_pages(ctx, ENTRIES_PER_PAGE, fetch, keep).await? })
}
