//! Searching and browsing memories.

use cg_domain::access::policy::Policy;

use super::filter::{Filter, MORE_FILTERS, SHELVES};
use crate::server::console::{audience::Audience, pages::prelude::*};

#[derive(Template)]
#[template(path = "knowledge.html")]
struct Knowledge<'a> {
    ctx: &'a PageContext,
    list: Listing<Excerpt>,
    authors: Vec<(String, String)>,
    has_more_filters: bool,
    /// Set if the visitor may change all that match.
    audience: Option<Audience>,
}

pub async fn show(ctx: &PageContext) -> Result<HttpResponse> {
    let service = &ctx.service;
    let filter = Filter::parse(ctx)?;
    let list = match &filter.search {
        Some(text) => {
            Listing::of_all(ctx, filter.hits(service, text).await?, |_| true)?.map(|it| Excerpt::of_hit(ctx, &it))
        }
        None => {
            let fetch = async |page| filter.page(service, page).await;
            Listing::of_pages(ctx, PAGE_SIZE, fetch, |it| filter.admits(it))
                .await?
                .map(|it| Excerpt::of_memory(ctx, &it))
        }
    };
    let names = Names::load(ctx).await?;
    let is_of_other_orgs = ["federated", "locked"].contains(&ctx.query.get("from"));
    let may_change = ctx.can("write") && Filter::is_given(ctx) && !is_of_other_orgs && !list.items.is_empty();
    render(Knowledge {
        ctx,
        list,
        authors: names.everyone(),
        has_more_filters: MORE_FILTERS.iter().any(|name| !ctx.query_value(name).is_empty()),
        audience: may_change.then(|| Audience::of_policy(ctx, &names, &Policy::default())),
    })
}
