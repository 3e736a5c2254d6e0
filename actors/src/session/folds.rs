//! Gets a session's fold: from Redis, from a checkpoint's saved state, or from the events.

use std::sync::Arc;

use cg_domain::{
    Result,
    access::Principal,
    ids::AgentId,
    session::{Mark, Session, fold::Fold},
};
use cg_sql::{
    Conn, Db,
    sessions::{self, checkpoints, events},
};

use crate::{compute::Compute, redis::Redis, signing::Keyring};

const EVENTS_AT_ONCE: u64 = 1_000;

/// What the sessions of a node share.
pub struct Folds {
    pub db: Db,
    pub compute: Compute,
    pub redis: Option<Redis>,
    pub keyring: Keyring,
    pub providers: super::run::Providers,
    /// Deletes the copies of an agent's sessions on this machine. Only a local service shares one with its users.
    pub drop_local_copies: Option<fn(AgentId)>,
}

pub struct Found {
    pub fold: Arc<Fold>,
    /// Why the saved state could not be used, if it could not.
    pub unusable: Option<&'static str>,
}

impl Folds {
    /// The fold at one of `owner`'s checkpoints. It is empty once that checkpoint's session has been deleted.
    pub async fn at(&self, conn: &Conn, owner: &Principal, mark: &Mark) -> Result<Found> {
        let Some(redis) = &self.redis else { return self.saved(conn, owner, mark).await };
        let Some(session) = sessions::get(conn, owner, mark.session).await? else {
            return self.saved(conn, owner, mark).await;
        };
        let cached = redis.get(&redis.fold_key(&owner.org, mark, session.erasures)).await;
        if let Some(fold) = cached.and_then(|state| serde_json::from_slice(&state).ok()) {
            return Ok(Found { fold, unusable: None });
        }
        let found = self.saved(conn, owner, mark).await?;
        if found.unusable.is_none() {
            self.remember(&session, mark, &serde_json::to_vec(&found.fold).unwrap_or_default()).await;
        }
        Ok(found)
    }

    /// The same from Postgres alone.
    pub async fn saved(&self, conn: &Conn, owner: &Principal, mark: &Mark) -> Result<Found> {
        let state = checkpoints::state(conn, &owner.org, mark).await?;
        if let Some(fold) = state.as_ref().and_then(|state| serde_json::from_slice(state).ok()) {
            return Ok(Found { fold, unusable: None });
        }
        // An import can bring a fork of a checkpoint that its session lacks here.
        Ok(match sessions::get(conn, owner, mark.session).await?.filter(|_| state.is_some()) {
            Some(session) => {
                Found { fold: self.refold(conn, session, mark).await?, unusable: Some("saved_state_unreadable") }
            }
            None => Found { fold: Arc::default(), unusable: Some("base_deleted") },
        })
    }

    pub async fn remember(&self, session: &Session, mark: &Mark, state: &[u8]) {
        if let Some(redis) = &self.redis {
            redis.set(&redis.fold_key(&session.owner.org, mark, session.erasures), state).await;
        }
    }

    /// Folds the whole lineage, oldest ancestor first.
    async fn refold(&self, conn: &Conn, session: Session, mark: &Mark) -> Result<Arc<Fold>> {
        let mut lineage = vec![(session, mark.event_count)];
        while let Some((child, _)) = lineage.last()
            && let Some(fork) = &child.fork
            && checkpoints::state(conn, &child.owner.org, &fork.base).await?.is_some()
            && let Some(parent) = sessions::get(conn, &child.owner, fork.parent).await?
        {
            lineage.push((parent, fork.base.event_count));
        }
        let mut fold = Arc::default();
        for (session, through) in lineage.iter().rev() {
            fold = self.advance(conn, session, fold, 0, *through).await?;
        }
        Ok(fold)
    }

    /// Applies the session's events after `after`, through `through`.
    pub async fn advance(
        &self,
        conn: &Conn,
        session: &Session,
        mut fold: Arc<Fold>,
        mut after: u64,
        through: u64,
    ) -> Result<Arc<Fold>> {
        while after < through {
            let page = events::between(conn, session, after, through.min(after + EVENTS_AT_ONCE)).await?;
            // None are left only if the session is being deleted.
            after = page.last().ok_or_else(cg_domain::ids::SessionId::not_found)?.sequence;
            let bytes = page.iter().map(|event| event.body.content.len() + 256).sum();
            let apply = move || {
                page.iter().for_each(|event| Arc::make_mut(&mut fold).apply(event));
                fold
            };
            fold = self.compute.over(bytes, apply).await?;
        }
        Ok(fold)
    }
}
