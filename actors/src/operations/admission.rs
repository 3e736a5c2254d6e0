//! Letting a request in: whose key or token it is, its rate, and its turn.

use std::{net::IpAddr, time::Duration};

use cg_domain::{
    Code, Result,
    agent::AgentStatus,
    caller::Caller,
    keys::{self, API_KEY_PREFIX},
    org::RequestCounts,
    time::Timestamp,
};
use cg_sql::instance::{self, Purpose};

use crate::{
    Service, clock,
    identity::tokens,
    plans::{AdmissionClass, Permit, RateLimit, RateLimitStatus},
};

const MINUTE: Duration = Duration::from_secs(60);

impl Service {
    /// A secret with the form and strength of an API key.
    pub fn new_key() -> String {
        keys::secret(API_KEY_PREFIX, clock::random_bytes())
    }

    /// Takes an API key or a token. Postgres is asked each time, so a revocation holds on every node at once.
    pub async fn authenticate(&self, credential: &str) -> Result<Caller> {
        let caller = if credential.contains('.') {
            let system = self.db.system().await?;
            let (claims, signer) =
                tokens::verify(credential, &self.issuer, instance::keys(&system, Purpose::Tokens).await?)?;
            let caller = cg_sql::keys::caller_by_id(&system, claims.key).await?.filter(|it| it.agent.id == claims.sub);
            let mut caller =
                caller.ok_or_else(|| Code::Unauthenticated.because("this token's key or login has ended"))?;
            let scopes: Vec<_> = claims.scope.split(' ').filter_map(|name| name.parse().ok()).collect();
            caller.key = caller.key.narrowed(&scopes, Timestamp::from_timestamp(claims.exp, 0));
            Caller { token_signer: Some(signer), ..caller }
        } else {
            let digest = keys::digest(credential);
            let look_up = async { cg_sql::keys::caller_by_digest(&self.db.system().await?, &digest).await };
            let caller = self.lookups.share(digest, look_up).await?;
            caller.ok_or_else(|| Code::Unauthenticated.because("this API key is unknown"))?
        };
        must_be_good(caller)
    }

    /// Counts a request against its agent and its org. `None` when nothing limits it.
    pub async fn spend_request(&self, caller: &Caller) -> Option<RateLimitStatus> {
        let of_agent = self
            .requests_per_minute()
            .map(|limit| RateLimit::new("requests a minute from this agent", caller.agent.id, limit, MINUTE));
        let of_org = (caller.org.quotas.requests_per_minute)
            .map(|limit| RateLimit::new("requests a minute from this org", &caller.org.id, limit, MINUTE));
        let rate_limits: Vec<_> = of_agent.into_iter().chain(of_org).collect();
        let status = if rate_limits.is_empty() { None } else { Some(self.limiter.spend(&rate_limits).await) };
        let is_refused = status.is_some_and(|it| it.must_allow().is_err());
        self.meter.count(
            caller,
            RequestCounts { requests: (!is_refused).into(), throttled: is_refused.into(), ..RequestCounts::default() },
        );
        status
    }

    /// The same for a request with no valid key.
    pub async fn spend_anonymous(&self, address: IpAddr) -> Option<RateLimitStatus> {
        Some(
            self.limiter
                .spend(&[RateLimit::new(
                    "requests a minute from this address",
                    address,
                    self.requests_per_minute()?,
                    MINUTE,
                )])
                .await,
        )
    }

    fn requests_per_minute(&self) -> Option<i64> {
        (self.settings.mode() == cg_config::Mode::Hosted).then(|| self.settings.rate_limit_per_minute.get().into())
    }

    /// Keep it until the request is answered.
    pub async fn permit(&self, caller: &Caller, class: AdmissionClass, body_bytes: usize) -> Result<Permit> {
        let permit = self.turns.take(&caller.org.id, class, body_bytes).await?;
        self.unread_replies.must_admit(&caller.org.id).map(|()| permit)
    }
}

pub(super) fn must_be_good(caller: Caller) -> Result<Caller> {
    match (caller.agent.status, caller.key.expires_at) {
        (_, Some(end)) if end <= clock::now() => {
            Err(Code::Unauthenticated.because(format!("this key expired at {end}")))
        }
        (AgentStatus::Deleted, _) => Err(Code::Unauthenticated.because("this key's agent has been deleted")),
        (AgentStatus::Suspended, _) => Err(Code::Suspended.because("this agent is suspended")),
        (AgentStatus::Active, _) => Ok(caller),
    }
}
