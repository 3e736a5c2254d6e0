//! What each key has used, by day.

use std::ops::Range;

use cg_domain::{
    Result,
    core::{
        ids::OrgId,
        paging::{Page, PageRequest},
    },
    identity::{caller::Caller, keys::KeyScope},
    orgs::KeyUsage,
};
use cg_sql::orgs::usage;
use chrono::NaiveDate;

use crate::Service;

/// Usage by key and day: the whole org's with `manage`, and else the caller's own.
pub async fn list_usage(
    service: &Service,
    caller: &Caller,
    days: &Range<NaiveDate>,
    page: &PageRequest,
) -> Result<Page<KeyUsage>> {
    let agent =
        if caller.manages() { None } else { caller.key.must_have(KeyScope::Read).map(|()| Some(caller.agent.id))? };
    service.usage.save(&service.db).await?;
    usage::list(&service.db.tenant(&caller.org.id).await?, Some(&caller.org.id), agent, days, page).await
}

/// Usage by key and day, of one org or of all. For the operator.
pub async fn list_all_usage(
    service: &Service,
    org: Option<&OrgId>,
    days: &Range<NaiveDate>,
    page: &PageRequest,
) -> Result<Page<KeyUsage>> {
    service.usage.save(&service.db).await?;
    usage::list(&service.db.system().await?, org, None, days, page).await
}
