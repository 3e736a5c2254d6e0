//! Finds the caller behind an API key or a token.

use cg_actors::clock;
use cg_domain::{
    Code, Result,
    core::{sha256, time::Timestamp},
    identity::{
        agent::AgentStatus,
        caller::Caller,
        keys::{self, API_KEY_PREFIX, KeyScope},
    },
};
use cg_sql::db::instance::{self, Purpose};

use super::tokens;
use crate::Service;

/// A secret with the form and strength of an API key.
pub fn new_key() -> String {
    keys::secret(API_KEY_PREFIX, clock::random_bytes())
}

/// Takes an API key or a token. Postgres is asked each time, so a revocation holds on every node at once.
pub async fn authenticate(service: &Service, credential: &str) -> Result<Caller> {
    authenticate_at(service, credential, None).await
}

/// Like `authenticate`, and also takes an OAuth access token that was issued for `resource`.
pub async fn authenticate_at(service: &Service, credential: &str, resource: Option<&str>) -> Result<Caller> {
    let caller = if credential.contains('.') {
        let system = service.db.system().await?;
        let (claims, signer) =
            tokens::verify(credential, &service.issuer, resource, instance::keys(&system, Purpose::Tokens).await?)?;
        let caller =
            cg_sql::identity::keys::caller_by_id(&system, claims.key).await?.filter(|it| it.agent.id == claims.sub);
        let mut caller = caller.ok_or_else(|| Code::Unauthenticated.because("this token's key or login has ended"))?;
        let issued_at = claims.iat_micros.and_then(Timestamp::from_timestamp_micros).unwrap_or_default();
        if let Some(user) = &claims.user_id
            && cg_sql::users::was_erased_since(&system, &caller.org.id, user, issued_at).await?
        {
            return Err(Code::Unauthenticated.because("this token's user has been erased"));
        }
        let scopes = KeyScope::split(&claims.scope);
        caller.key = caller.key.narrowed(&scopes, Timestamp::from_timestamp(claims.exp, 0)).bound_to(claims.user_id);
        Caller { users: caller.key.user.clone().into(), token_signer: Some(signer), ..caller }
    } else {
        let digest = sha256::digest(credential);
        let look_up = async { cg_sql::identity::keys::caller_by_digest(&service.db.system().await?, &digest).await };
        let caller = service.identity.lookups.share(digest, look_up).await?;
        caller.ok_or_else(|| Code::Unauthenticated.because("this API key is unknown"))?
    };
    must_be_usable(caller)
}

pub(super) fn must_be_usable(caller: Caller) -> Result<Caller> {
    match (caller.agent.status, caller.key.expires_at) {
        (_, Some(end)) if end <= clock::now() => {
            Err(Code::Unauthenticated.because(format!("this key expired at {end}")))
        }
        (AgentStatus::Deleted, _) => Err(Code::Unauthenticated.because("this key's agent has been deleted")),
        (AgentStatus::Suspended, _) => Err(Code::Suspended.because("this agent is suspended")),
        (AgentStatus::Active, _) => Ok(caller),
    }
}
