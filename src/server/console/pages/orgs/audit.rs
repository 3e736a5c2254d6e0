//! The audit trail, newest first.

use crate::server::console::pages::prelude::*;

#[derive(Template)]
#[template(path = "audit.html")]
struct Audit<'a> {
    ctx: &'a PageContext,
    entries: Vec<cg_domain::audit::AuditEntry>,
    next: Option<String>,
    names: Names,
}

pub async fn show(ctx: &PageContext) -> Result<HttpResponse> {
    let Page { items, next } = ctx.service.audit(ctx.caller()?, true, &ctx.page(50)?).await?;
    render(Audit { ctx, entries: items, next: ctx.next_page(&next), names: ctx.names().await? })
}
