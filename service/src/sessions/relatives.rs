//! What is tied to a session: its ancestors, its forks and the memories that were kept from it.

use std::sync::Arc;

use cg_actors::clock;
use cg_domain::{
    Result,
    core::{ids::SessionId, limits::PAGE_COST_MAX},
    identity::caller::Caller,
    memories::VisibleMemory,
    sessions::Session,
};
use cg_sql::{memories::deletion, sessions::kept};

use super::resume;
use crate::{Service, memories};

const ANCESTORS_MAX: usize = 20;
const FORKS_MAX: i64 = 200;
const OUTCOMES_MAX: usize = 1_000;

#[derive(Debug)]
pub struct Family {
    /// The nearest ancestors that still exist, oldest first.
    pub ancestors: Vec<Session>,
    /// The newest direct forks.
    pub forks: Vec<Session>,
}

pub async fn family(service: &Service, caller: &Caller, id: SessionId) -> Result<Family> {
    let session = resume::get(service, caller, id).await?;
    let conn = service.db.tenant(&caller.org.id).await?;
    let mut ancestors = Vec::<Session>::new();
    while ancestors.len() < ANCESTORS_MAX
        && let Some(fork) = &ancestors.last().unwrap_or(&session).fork
        && let Some(parent) = cg_sql::sessions::get(&conn, &session.owner, fork.parent).await?
    {
        ancestors.push(parent);
    }
    ancestors.reverse();
    Ok(Family { ancestors, forks: cg_sql::sessions::forks(&conn, &session, FORKS_MAX).await? })
}

/// The outcomes of the session's latest turns.
pub async fn outcomes(service: &Service, caller: &Caller, id: SessionId) -> Result<Vec<Arc<VisibleMemory>>> {
    let owner = resume::get(service, caller, id).await?.owner;
    let conn = service.db.reader(&owner).await?;
    let ids = kept::outcomes_of(&conn, &owner, id, OUTCOMES_MAX).await?.into_iter().map(|it| it.id).collect();
    let ids = memories::affordable(&conn, ids, PAGE_COST_MAX).await?;
    let visible = memories::load_visible_bounded(&conn, &owner, &ids, clock::now()).await?;
    Ok(visible.into_values().filter(|it| it.access_attrs.owner == owner).collect())
}

/// How many memories are deleted with the session.
pub async fn count_memories(service: &Service, caller: &Caller, id: SessionId) -> Result<usize> {
    let owner = resume::get(service, caller, id).await?.owner;
    Ok(deletion::of_sessions(&service.db.tenant(&owner.org).await?, &owner, &[id], None).await?.len())
}
