//! The session's actor. It runs one command at a time and keeps the fold between them. The session's row lock is what
//! really orders writes, so the same actor may run on two nodes.

mod erase;
mod folds;
mod live;
mod rewrite;
mod run;

use std::{sync::Arc, time::Duration};

use actix::{Actor, ActorFutureExt, ArbiterHandle, AtomicResponse, Context, Handler, Message, WrapFuture};
use cg_domain::{Code, Result, access::Principal, ids::SessionId};
pub use erase::{EraseTarget, Erased};
pub use folds::FoldStore;
use futures_util::future::LocalBoxFuture;
pub use live::SessionState;
pub use rewrite::{KeptMemories, delete};
pub use run::RunStatus;
use tokio::sync::oneshot;

use crate::registry::Registry;

const QUEUE_MAX: usize = 256;
/// The actor does nothing else meanwhile.
const COMMAND_TIMEOUT: Duration = Duration::from_secs(60);

/// The owner is part of the key, so nobody else can fill a session's queue.
pub struct Sessions(pub Registry<(Principal, SessionId), SessionActor>);

impl Sessions {
    pub fn new(arbiters: Vec<ArbiterHandle>, folds: Arc<FoldStore>) -> Self {
        Self(Registry::new(arbiters, QUEUE_MAX, move |(owner, id)| {
            SessionActor(Some(SessionState::new(owner, id, Arc::clone(&folds))))
        }))
    }

    pub async fn run<T: Send + 'static>(
        &self,
        owner: &Principal,
        id: SessionId,
        command: impl AsyncFnOnce(&mut SessionState) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let unknown = || Code::Unavailable.because("the outcome is unknown; try again").retry_after(1);
        let (actor, permit) = self.0.admit(&(owner.clone(), id), 1)?;
        let (reply, outcome) = oneshot::channel();
        actor.do_send(Run(Box::new(move |mut session_state| {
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

/// Empty while a command has the state.
pub struct SessionActor(Option<SessionState>);

impl Actor for SessionActor {
    type Context = Context<Self>;
}

struct Run(Box<dyn FnOnce(SessionState) -> LocalBoxFuture<'static, SessionState> + Send>);

impl Message for Run {
    type Result = ();
}

impl Handler<Run> for SessionActor {
    type Result = AtomicResponse<Self, ()>;

    fn handle(&mut self, Run(command): Run, _: &mut Context<Self>) -> Self::Result {
        let session_state =
            self.0.take().expect("an atomic response lets no message in until it has put the state back");
        AtomicResponse::new(Box::pin(
            command(session_state).into_actor(self).map(|session_state, actor, _| actor.0 = Some(session_state)),
        ))
    }
}
