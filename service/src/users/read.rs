//! What a manager reads of users: the list of them, all their memories at once, and one user's export.

use cg_actors::clock;
use cg_domain::{
    Code, Result,
    core::user::Users,
    identity::{caller::Caller, keys::KeyScope},
    orgs::{audit::AuditEntry, export::USER_FORMAT},
};
use cg_sql::users::UserSummary;
use futures_util::Stream;

use crate::{Service, orgs};

/// The caller of one request that reads across users. `operation` names it in the audit trail.
pub async fn for_all_users(service: &Service, caller: Caller, operation: &str) -> Result<Caller> {
    caller.must_read_and(KeyScope::Manage)?;
    if caller.users != Users::None {
        return Err(Code::InvalidValue.at("all_users", "does not go with `user_id`"));
    }
    let entry = AuditEntry::new(clock::new_id(), "read_across_users", &caller.principal(), clock::now());
    service.tenants.write(&caller.org.id, entry.with("operation", operation)).await?;
    Ok(Caller { users: Users::All, ..caller })
}

/// A page of the users whose ids start with `prefix`, by id, and whether more follow.
pub async fn list(
    service: &Service,
    caller: &Caller,
    prefix: &str,
    after: &str,
    limit: usize,
) -> Result<(Vec<UserSummary>, bool)> {
    let org = &for_all_users(service, caller.clone(), "list_users").await?.org.id;
    let mut users = cg_sql::users::list(&service.db.tenant(org).await?, org, prefix, after, limit + 1).await?;
    let has_more = users.len() > limit;
    users.truncate(limit);
    Ok((users, has_more))
}

/// Exports what is held about the caller's user. An owner gets all of it, and another manager what they may read.
pub async fn export(service: &Service, caller: &Caller) -> Result<impl Stream<Item = Result<Vec<u8>>> + use<>> {
    caller.key.must_have(KeyScope::Manage)?;
    caller.key.must_have(KeyScope::Read)?;
    orgs::stream_export(service, caller, USER_FORMAT, super::entry_about_user("export_user", caller)?).await
}
