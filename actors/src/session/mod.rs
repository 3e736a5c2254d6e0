//! The session's actor. It runs one command at a time and keeps the fold between them. The session's row lock is what
//! really orders writes, so the same actor may run on two nodes.

mod erase;
mod folds;
mod live;
mod rewrite;

use std::{sync::Arc, time::Duration};

use actix::{Actor, ActorFutureExt, ArbiterHandle, AtomicResponse, Context, Handler, Message, WrapFuture};
use cg_domain::{
    Code, Result,
    access::scope::Scope,
    core::{ids::SessionId, principal::Principal},
    orgs::content_policy::Rules,
};
use futures_util::future::LocalBoxFuture;
use tokio::sync::oneshot;

use crate::{commits::CommitNotifier, registry::Registry};

pub use erase::{EraseTarget, Erased};
pub use folds::{DescribeStep, FoldStore};
pub use live::SessionState;
pub use rewrite::{CapturedMemories, delete};

const QUEUE_MAX: usize = 256;
/// Bounded, because the actor does nothing else during a command.
const COMMAND_TIMEOUT: Duration = Duration::from_secs(60);

/// The session actors of this node.
pub struct Sessions {
    /// The owner is part of the key, so nobody else can fill a session's queue.
    pub registry: Registry<(Principal, SessionId), SessionActor>,
    pub folds: Arc<FoldStore>,
    commits: Arc<CommitNotifier>,
}

impl Sessions {
    pub fn new(arbiters: Vec<ArbiterHandle>, folds: FoldStore, commits: Arc<CommitNotifier>) -> Self {
        let folds = Arc::new(folds);
        let shared = Arc::clone(&folds);
        let create = move |(owner, id)| SessionActor(Some(SessionState::new(owner, id, Arc::clone(&shared))));
        Self { registry: Registry::new(arbiters, QUEUE_MAX, create), folds, commits }
    }

    /// Erases the target and its copies from all of the owner's sessions in `scope`.
    pub async fn erase(
        &self,
        owner: &Principal,
        id: SessionId,
        scope: Scope,
        target: EraseTarget,
        dry_run: bool,
        rules: Arc<Rules>,
    ) -> Result<Erased> {
        let erase = async move |state: &mut SessionState| state.erase(&scope, &target, dry_run, &rules).await;
        let (erased, committed) = self.run(owner, id, erase).await?;
        self.commits.add(&owner.org, committed);
        Ok(erased)
    }

    /// Runs `command` in the session's actor, after the commands that are queued already.
    pub async fn run<T: Send + 'static>(
        &self,
        owner: &Principal,
        id: SessionId,
        command: impl AsyncFnOnce(&mut SessionState) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let unknown = || Code::Unavailable.because("the outcome is unknown; try again").retry_after(1);
        let (actor, permit) = self.registry.admit(&(owner.clone(), id), 1)?;
        let (reply, outcome) = oneshot::channel();
        actor.do_send(RunCommand(Box::new(move |mut session_state| {
            Box::pin(async move {
                let outcome = tokio::time::timeout(COMMAND_TIMEOUT, command(&mut session_state))
                    .await
                    .unwrap_or_else(|_| Err(unknown()));
                // The fold may hold events that were never committed.
                if outcome.is_err() {
                    session_state.forget();
                }
                drop(permit);
                let _caller_has_gone = reply.send(outcome);
                session_state
            })
        })));
        outcome.await.map_err(|_| unknown())?
    }
}

/// Holds `None` while a command has the state.
pub struct SessionActor(Option<SessionState>);

impl Actor for SessionActor {
    type Context = Context<Self>;
}

struct RunCommand(Box<dyn FnOnce(SessionState) -> LocalBoxFuture<'static, SessionState> + Send>);

impl Message for RunCommand {
    type Result = ();
}

impl Handler<RunCommand> for SessionActor {
    type Result = AtomicResponse<Self, ()>;

    fn handle(&mut self, RunCommand(command): RunCommand, _: &mut Context<Self>) -> Self::Result {
        let session_state =
            self.0.take().expect("an atomic response lets no message in until it has put the state back");
        AtomicResponse::new(Box::pin(
            command(session_state).into_actor(self).map(|session_state, actor, _| actor.0 = Some(session_state)),
        ))
    }
}
