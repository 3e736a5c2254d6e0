//! Admitting a request: its rate limits, and a permit to run.

use std::{net::IpAddr, time::Duration};

use cg_domain::{Result, core::ids::OrgId, identity::caller::Caller, orgs::RequestCounts};

use super::{
    permits::{AdmissionClass, Permit},
    rate_limits::{RateLimit, RateLimitStatus},
    unread::UnreadReplies,
};
use crate::Service;

const MINUTE: Duration = Duration::from_secs(60);

/// Counts a request against its agent and its org. `None` when nothing limits it.
pub async fn spend_request(service: &Service, caller: &Caller) -> Option<RateLimitStatus> {
    let of_agent = requests_per_minute(service)
        .map(|limit| RateLimit::new("requests a minute from this agent", caller.agent.id, limit, MINUTE));
    let of_org = (caller.org.quotas.requests_per_minute)
        .map(|limit| RateLimit::new("requests a minute from this org", &caller.org.id, limit, MINUTE));
    let rate_limits: Vec<_> = of_agent.into_iter().chain(of_org).collect();
    let status = if rate_limits.is_empty() { None } else { Some(service.rate_limiter.spend(&rate_limits).await) };
    let is_refused = status.is_some_and(|it| it.must_allow().is_err());
    service.usage.count(
        caller,
        RequestCounts { requests: (!is_refused).into(), throttled: is_refused.into(), ..RequestCounts::default() },
    );
    status
}

/// Counts a request with no valid key against its IP address. `None` when nothing limits it.
pub async fn spend_anonymous(service: &Service, address: IpAddr) -> Option<RateLimitStatus> {
    let rate_limit =
        RateLimit::new("requests a minute from this address", address, requests_per_minute(service)?, MINUTE);
    Some(service.rate_limiter.spend(&[rate_limit]).await)
}

pub fn unread_replies(service: &Service) -> &UnreadReplies {
    &service.admission.unread_replies
}

/// Waits for a permit to run. Keep the permit until the request is answered.
pub async fn admit(service: &Service, caller: &Caller, class: AdmissionClass, body_bytes: usize) -> Result<Permit> {
    let permit = service.admission.permits.take(&caller.org.id, class, body_bytes).await?;
    service.admission.unread_replies.must_admit(&caller.org.id).map(|()| permit)
}

/// A permit for a request that waits for a facilitator, a chain or a peer.
pub(crate) async fn payment_permit(service: &Service, org: &OrgId) -> Result<Permit> {
    service.admission.permits.take(org, AdmissionClass::Payment, 0).await
}

/// Whether the org's writes arrive faster than they are admitted.
pub(crate) fn is_flooding(service: &Service, org: &OrgId) -> bool {
    service.admission.permits.is_flooding(org)
}

/// Whether more than one org has used this node lately.
pub(crate) fn has_several_orgs(service: &Service) -> bool {
    service.admission.permits.has_several_orgs()
}

fn requests_per_minute(service: &Service) -> Option<i64> {
    (service.settings.mode() == cg_config::Mode::Hosted).then(|| service.settings.rate_limit_per_minute.get().into())
}
