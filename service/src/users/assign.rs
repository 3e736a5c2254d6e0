//! Giving memories of no user their users, whoever stored them.

use std::collections::{HashMap, HashSet};

use cg_actors::tenant::{UnitOfWork, Write};
use cg_domain::{
    Result,
    core::{
        ids::MemoryId,
        limits::PAGE_COST_MAX,
        principal::Principal,
        user::{UserId, Users},
    },
    identity::{caller::Caller, keys::KeyScope},
    users::assignment::Assignment,
};
use cg_sql::{memories::cost, users};

use crate::Service;

const MEMORIES_AT_ONCE: i64 = 500;

#[derive(Debug, Default)]
pub struct Assigned {
    pub memories: usize,
    pub users: usize,
    /// Left, because a user's memory cannot be open to another org.
    pub open_to_other_orgs: usize,
    /// Left, because their label is blank or too long.
    pub invalid_ids: usize,
    /// Left, because nothing names their user.
    pub unmatched: usize,
}

/// A repeat finishes a run that broke off.
pub async fn assign(service: &Service, caller: &Caller, assignment: &Assignment, dry_run: bool) -> Result<Assigned> {
    caller.must_have(KeyScope::Manage)?;
    let org = &caller.org.id;
    let mut counts = Assigned::default();
    let mut seen = HashSet::new();
    let mut after = None;
    loop {
        let mut page = users::unassigned(&service.db.tenant(org).await?, org, after.as_ref(), MEMORIES_AT_ONCE).await?;
        let mut users = HashMap::new();
        for memory in &page {
            match assignment.user_of(&memory.scope, memory.label.as_deref()) {
                Err(_) => counts.invalid_ids += 1,
                Ok(None) => counts.unmatched += 1,
                Ok(Some(_)) if memory.crosses_orgs => counts.open_to_other_orgs += 1,
                Ok(Some(user)) => drop(users.insert(memory.id, user)),
            }
        }
        counts.memories += users.len();
        seen.extend(users.values().cloned());
        while !dry_run && !users.is_empty() {
            let costs = cost::of(&service.db.tenant(org).await?, &Vec::from_iter(users.keys().copied())).await?;
            let some = cost::affordable(&costs, PAGE_COST_MAX).into_iter().filter_map(|id| users.remove_entry(&id));
            let write = AssignUsers { manager: caller.principal(), users: some.collect() };
            if write.users.is_empty() {
                break;
            }
            service.tenants.write(org, write).await?;
        }
        after = page.pop();
        if after.is_none() {
            return Ok(Assigned { users: seen.len(), ..counts });
        }
    }
}

struct AssignUsers {
    manager: Principal,
    users: HashMap<MemoryId, UserId>,
}

impl Write for AssignUsers {
    type Output = ();

    async fn apply(&self, unit: &mut UnitOfWork) -> Result<()> {
        let loaded = cg_sql::memories::load(&unit.tx, &Vec::from_iter(self.users.keys().copied())).await?;
        let mut memories = Vec::from_iter(loaded.into_values());
        for memory in &mut memories {
            memory.access_attrs.owner.users = Users::from(self.users.get(&memory.id).cloned());
            memory.renew_fact_keys();
        }
        unit.log(users::assign(&unit.tx, &memories).await?);
        unit.audit(unit.entry("assign_users", &self.manager).with("memories", memories.len()));
        Ok(())
    }
}
