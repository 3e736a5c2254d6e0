//! The audit trail, newest first.

use cg_service::orgs;

use crate::server::console::pages::prelude::*;

#[derive(Template)]
#[template(path = "audit.html")]
struct Audit<'a> {
    ctx: &'a PageContext,
    entries: Vec<cg_domain::orgs::audit::AuditEntry>,
    next: Option<String>,
    names: Names,
}

pub async fn show(ctx: &PageContext) -> Result<HttpResponse> {
    let Page { items, next } = orgs::list_audit_entries(&ctx.service, ctx.caller()?, true, &ctx.page(50)?).await?;
    render(Audit { ctx, entries: items, next: ctx.next_page(&next), names: ctx.names().await? })
}
