//! An application's end users: their conversations and their rights.

mod assign;
mod erase;
mod messages;
mod read;

pub use assign::{Assigned, assign};
pub use cg_sql::users::{UserRecords, UserSummary};
pub use erase::erase;
pub use messages::{StoredMessages, store_messages};
pub use read::{export, for_all_users, list};

use cg_actors::clock;
use cg_domain::{Result, core::sha256, identity::caller::Caller, orgs::audit::AuditEntry};

/// An entry about the caller's user. It holds a digest that is salted with its own id, so whoever knows a user's id can
/// prove that the entry is theirs, and no two entries can be matched.
fn entry_about_user(action: &str, caller: &Caller) -> Result<AuditEntry> {
    let entry = AuditEntry::new(clock::new_id(), action, &caller.principal(), clock::now());
    let digest = sha256::digest(format!("{}:{}", entry.id, caller.user()?.as_str()));
    Ok(entry.with("user_digest", hex::encode(digest)))
}
