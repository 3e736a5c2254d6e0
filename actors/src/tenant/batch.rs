//! Commits waiting writes of any kind together, and answers each.

use cg_domain::{Code, Error, Result, core::ids::OrgId};
use cg_sql::Db;
use futures_util::future::LocalBoxFuture;
use tokio::sync::{OwnedSemaphorePermit, oneshot};

use super::unit::{UnitOfWork, Write};
use crate::commits::Committed;

pub struct Queued<W: Write> {
    pub write: W,
    /// Held back until the commit.
    pub outcome: Option<Result<W::Output>>,
    pub reply: oneshot::Sender<Result<W::Output>>,
    pub places: OwnedSemaphorePermit,
}

/// A `Queued` with its write's type erased.
pub trait Waiting: Send {
    /// Fails only if the whole transaction has failed.
    fn apply<'a>(&'a mut self, unit: &'a mut UnitOfWork) -> LocalBoxFuture<'a, Result<()>>;
    fn answer(self: Box<Self>, failure: Option<&Error>);
    fn places(&self) -> usize;
}

impl<W: Write> Waiting for Queued<W> {
    fn apply<'a>(&'a mut self, unit: &'a mut UnitOfWork) -> LocalBoxFuture<'a, Result<()>> {
        Box::pin(async {
            let outcome = match unit.org() {
                Ok(org) if org.status.is_closed() && !W::WHILE_CLOSED => Err(org.status.refusal()),
                _ => self.write.apply(unit).await,
            };
            match outcome {
                Err(error) if error.code.status() >= 500 => return Err(error),
                outcome => self.outcome = Some(outcome),
            }
            Ok(())
        })
    }

    fn answer(self: Box<Self>, failure: Option<&Error>) {
        let Self { write, outcome, reply, places } = *self;
        // Dropped before the reply, so that a caller who writes again at once finds room in the queue.
        drop((write, places));
        if let Some(outcome) = failure.cloned().map(Err).or(outcome) {
            let _caller_has_gone = reply.send(outcome);
        }
    }

    fn places(&self) -> usize {
        self.places.num_permits()
    }
}

pub async fn commit(db: Db, org: OrgId, batch: Vec<Box<dyn Waiting>>) -> Committed {
    let mut groups = vec![batch];
    let mut all = Committed::default();
    while let Some(mut group) = groups.pop() {
        match attempt(&db, &org, &mut group).await {
            // The database refused something and nothing was committed. One bad write must not fail the others.
            Err(error) if error.code == Code::Internal && group.len() > 1 => {
                groups.extend(group.into_iter().rev().map(|write| vec![write]));
            }
            outcome => {
                if let Ok(this) = outcome {
                    all = Committed { memories: all.memories + this.memories, head: all.head.max(this.head) };
                }
                group.into_iter().for_each(|write| write.answer(outcome.as_ref().err()));
            }
        }
    }
    all
}

async fn attempt(db: &Db, org: &OrgId, writes: &mut [Box<dyn Waiting>]) -> Result<Committed> {
    let mut unit = UnitOfWork::begin(db.begin(org).await?).await?;
    for write in writes {
        write.apply(&mut unit).await?;
    }
    unit.commit().await
}
