//! The audit trail, newest first.

use cg_service::orgs;

use super::prelude::*;

#[derive(Template)]
#[template(path = "audit.html")]
struct Audit<'a> {
    v: &'a Visit,
    entries: Vec<cg_domain::orgs::audit::AuditEntry>,
    next: Option<String>,
    names: Names,
}

pub async fn show(v: &Visit) -> Result<HttpResponse> {
    let Page { items, next } = orgs::list_audit_entries(&v.service, v.caller()?, true, &v.page(50)?).await?;
    render(Audit { v, entries: items, next: v.next_page(&next), names: v.names().await? })
}
