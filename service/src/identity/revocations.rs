//! Ends a stream when its caller's key is revoked or its rights change. One query checks all of a node's streams.

use std::collections::{HashMap, HashSet};

use cg_actors::clock;
use cg_domain::{Code, Error, Result, identity::caller::Caller};
use cg_sql::{
    Db,
    db::instance::{self, Purpose},
    identity::keys,
};
use parking_lot::Mutex;
use tokio::sync::oneshot;

use crate::Service;

#[derive(Default)]
pub struct RevocationWatcher(Mutex<Vec<(Caller, oneshot::Sender<Error>)>>);

impl RevocationWatcher {
    fn watch(&self, caller: &Caller) -> impl Future<Output = Error> + use<> {
        let (revoke, revoked) = oneshot::channel();
        self.0.lock().push((caller.clone(), revoke));
        async {
            revoked
                .await
                .unwrap_or_else(|_| Code::Unavailable.because("the caller could not be checked").retry_after(1))
        }
    }

    /// If the check itself fails, every stream ends.
    pub async fn check(&self, db: &Db) -> Result<()> {
        let mut watched = std::mem::take(&mut *self.0.lock());
        watched.retain(|(_, revoke)| !revoke.is_closed());
        if watched.is_empty() {
            return Ok(());
        }
        let system = db.system().await?;
        let now = clock::now();
        let ids = Vec::from_iter(watched.iter().map(|(caller, _)| caller.key.id).collect::<HashSet<_>>());
        let (valid, signers) =
            futures_util::try_join!(keys::still_good(&system, &ids, now), instance::keys(&system, Purpose::Tokens))?;
        let valid = HashMap::<_, _>::from_iter(valid);
        let is_still_valid = |caller: &Caller| {
            valid.get(&caller.key.id) == Some(&(caller.agent.role, caller.org.status))
                && caller.key.expires_at.is_none_or(|end| end > now)
                && caller.token_signer.as_ref().is_none_or(|id| signers.iter().any(|key| key.key_id == *id))
        };
        for (_, revoke) in watched.extract_if(.., |(caller, _)| !is_still_valid(caller)) {
            let _it_has_ended =
                revoke.send(Code::Unauthenticated.because("the key has ended, or what it may do has changed"));
        }
        self.0.lock().append(&mut watched);
        Ok(())
    }
}

/// Resolves, with the reason, when the caller's stream or export must end.
pub(crate) fn until_revoked(service: &Service, caller: &Caller) -> impl Future<Output = Error> + use<> {
    service.identity.revocations.watch(caller)
}
