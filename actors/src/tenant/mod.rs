//! The tenant's actor. While one transaction commits, the next gathers every write that arrives.

mod batch;
mod delete;
pub mod lineage;
mod unit;

use std::{collections::VecDeque, sync::Arc};

use actix::{Actor, ActorFutureExt, ArbiterHandle, AsyncContext, Context, Handler, Message, WrapFuture};
use cg_domain::{Code, Result, core::ids::OrgId};
use cg_sql::Db;
use tokio::sync::oneshot;

use crate::{commits::CommitNotifier, registry::Registry};
use batch::{Queued, Waiting};

pub use unit::{UnitOfWork, Write};

/// A write takes one place in its tenant's queue, and one more for each this many bytes that it holds.
const BYTES_PER_PLACE: usize = 16 << 10;
const BATCH_PLACES_MAX: usize = 256;

/// The tenant actors of this node.
pub struct Tenants {
    pub registry: Registry<OrgId, TenantActor>,
}

impl Tenants {
    pub fn new(arbiters: Vec<ArbiterHandle>, queue_max: usize, db: Db, commits: Arc<CommitNotifier>) -> Self {
        let create = move |org| TenantActor {
            org,
            db: db.clone(),
            commits: Arc::clone(&commits),
            waiting: VecDeque::new(),
            committing: false,
        };
        Self { registry: Registry::new(arbiters, queue_max, create) }
    }

    /// Returns once the write is committed. Dropping the future does not cancel the write.
    pub async fn write<W: Write>(&self, org: &OrgId, write: W) -> Result<W::Output> {
        let (reply, outcome) = oneshot::channel();
        let (actor, places) = self.registry.admit(org, 1 + write.bytes() / BYTES_PER_PLACE)?;
        actor.do_send(Submit(Box::new(Queued { write, outcome: None, reply, places })));
        outcome.await.map_err(|_| Code::Unavailable.because("the write's outcome is unknown").retry_after(1))?
    }
}

pub struct TenantActor {
    org: OrgId,
    db: Db,
    commits: Arc<CommitNotifier>,
    waiting: VecDeque<Box<dyn Waiting>>,
    committing: bool,
}

impl Actor for TenantActor {
    type Context = Context<Self>;
}

struct Submit(Box<dyn Waiting>);

impl Message for Submit {
    type Result = ();
}

impl Handler<Submit> for TenantActor {
    type Result = ();

    fn handle(&mut self, Submit(write): Submit, context: &mut Context<Self>) {
        self.waiting.push_back(write);
        self.commit_next(context);
    }
}

impl TenantActor {
    fn commit_next(&mut self, context: &mut Context<Self>) {
        if self.committing || self.waiting.is_empty() {
            return;
        }
        let mut batch = Vec::new();
        let mut places = 0;
        while places < BATCH_PLACES_MAX
            && let Some(write) = self.waiting.pop_front()
        {
            places += write.places();
            batch.push(write);
        }
        self.committing = true;
        let commit = batch::commit(self.db.clone(), self.org.clone(), batch);
        context.spawn(commit.into_actor(self).map(|committed, actor, context| {
            actor.commits.add(&actor.org, committed);
            actor.committing = false;
            actor.commit_next(context);
        }));
    }
}
