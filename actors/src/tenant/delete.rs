//! Deleting memories at a user's request.

use std::collections::HashSet;

use cg_domain::{
    Result,
    access::policy::Visibility,
    core::{ids::MemoryId, principal::Principal},
    imports::tombstone::{Fingerprints, Tombstone},
    orgs::audit::AuditEntry,
    sessions::outcome::OutcomeText,
};
use cg_sql::{
    imports::tombstones,
    memories::deletion::{self, Deleted},
};

use super::unit::UnitOfWork;

impl UnitOfWork {
    /// Deletes the memories and their earlier versions, and leaves tombstones for imports. The caller must have checked
    /// that `actor` is allowed to.
    pub async fn delete(&mut self, actor: &Principal, ids: &[MemoryId]) -> Result<()> {
        if ids.is_empty() {
            return Ok(());
        }
        self.flush().await?;
        let named = HashSet::<_>::from_iter(ids);
        let mut tombstones = Vec::new();
        let mut was_in_teammates_briefs = false;
        let versions = deletion::with_versions(&self.tx, ids).await?;
        for Deleted { change, access_attrs, mark, is_generated, is_kept, content } in
            deletion::delete(&self.tx, &versions).await?
        {
            let author = access_attrs.owner.agent;
            let answer =
                content.as_deref().filter(|_| is_kept).map(OutcomeText::of).filter(|it| !it.request.is_empty());
            let of_answer =
                answer.into_iter().flat_map(|it| Tombstone::of_answer(author, &access_attrs.scope, it.answer));
            let of_owner = |tombstone| (access_attrs.owner.clone(), tombstone);
            tombstones.extend(of_answer.map(of_owner));
            was_in_teammates_briefs |= is_kept && access_attrs.policy.visibility != Visibility::Private;
            let fingerprints = content.map(|it| Fingerprints::new(author, &access_attrs.scope, mark.as_ref(), &it));
            tombstones.extend(fingerprints.map(|it| of_owner(it.tombstone())));
            tombstones.extend(is_generated.then(|| of_owner(Tombstone::of_generated(change.memory))));
            // A teammate's earlier versions are private, even to whoever deletes the memory.
            if author == actor.agent || named.contains(&change.memory) {
                let entry = self.entry("delete_memory", actor).about(&access_attrs).with("memory_id", change.memory);
                self.audit(AuditEntry { target: (author != actor.agent).then_some(author), ..entry });
            }
            self.log([change]);
        }
        if was_in_teammates_briefs {
            cg_sql::sessions::count_erasure_for_all(&self.tx).await?;
        }
        tombstones::insert(&self.tx, &tombstones).await
    }
}
