//! The checks that a request passes before its handler runs: origin, authentication, rate limit, admission and the
//! end user.
//!
//! Which of them apply is declared by its endpoint. Scopes and roles are checked by the operations, which MCP shares.

use std::{
    net::{IpAddr, Ipv4Addr, Ipv6Addr},
    time::{Duration, Instant},
};

use actix_web::{
    HttpMessage, HttpRequest,
    body::{BoxBody, MessageBody},
    dev::{ServiceRequest, ServiceResponse},
    http::header::HeaderName,
    middleware::Next,
    web,
};
use cg_config::{Mode, Settings};
use cg_domain::{
    Code, Result,
    core::sha256,
    identity::{
        agent::Sponsor,
        caller::Caller,
        keys::{KeyDigest, KeyScope},
    },
};
use cg_service::{
    Service,
    admission::{self, AdmissionClass, Permit, RateLimitStatus},
    identity,
};
use secrecy::ExposeSecret;

use super::{
    error::ApiError,
    named_users::NamedUsers,
    request::{bearer, header, host, mcp_url, read_body},
    routes::Routes,
    unread_replies,
};
use crate::wire::{ADMIN_KEY_HEADER, AGENT_KEY_HEADER, AccessPolicy, Admission, Authentication, ERASURES_HEADER};

/// A request that has waited longer is authenticated again, so that a slow body cannot outlast a revocation.
const CALLER_AGE_MAX: Duration = Duration::from_millis(500);
/// Delays a 429. That costs the node nothing, and slows a client that retries at once.
const THROTTLED_PAUSE: Duration = Duration::from_millis(250);

/// Why an MCP request's bearer token was not accepted.
#[derive(Clone)]
pub struct RefusedBearer(pub cg_domain::Error);

/// Keys are compared by their digests, so the time that a comparison takes reveals nothing of a key.
pub struct Gate {
    mode: Mode,
    admin_key: KeyDigest,
    metrics_key: Option<KeyDigest>,
    trusted_proxies: usize,
}

impl Gate {
    pub fn new(settings: &Settings, admin_key: &str) -> Self {
        Self {
            mode: settings.mode(),
            admin_key: sha256::digest(admin_key),
            metrics_key: settings.metrics_key.as_ref().map(|key| sha256::digest(key.expose_secret())),
            trusted_proxies: settings.trusted_proxies,
        }
    }

    /// Who authorises this request to register an agent.
    pub fn sponsor(&self, request: &HttpRequest) -> Result<Sponsor> {
        match (header(request, ADMIN_KEY_HEADER), request.extensions().get::<Caller>()) {
            (Some(_), _) => self.must_be_admin(request).map(|()| Sponsor::Admin),
            (None, Some(member)) => {
                member.must_have(KeyScope::Manage).map(|()| Sponsor::Member(member.principal(), member.key.clone()))
            }
            (None, None) if self.mode == Mode::Local => Ok(Sponsor::Founder),
            (None, None) => Err(Code::Forbidden.because("registering needs `X-Admin-Key` or a member's `X-Agent-Key`")),
        }
    }

    pub fn is_admin_key(&self, key: &str) -> bool {
        sha256::digest(key) == self.admin_key
    }

    /// Stored with an operator's console session, so that changing the admin key ends it.
    pub fn operator_mark(&self) -> KeyDigest {
        sha256::digest([b"cg.operator.v1\n".as_slice(), &self.admin_key].concat())
    }

    pub fn must_be_admin(&self, request: &HttpRequest) -> Result<()> {
        match header(request, ADMIN_KEY_HEADER) {
            Some(key) if self.is_admin_key(key) => Ok(()),
            Some(_) => Err(Code::Forbidden.because("this admin key is wrong")),
            None => Err(Code::Unauthenticated.because("send the admin key as `X-Admin-Key`")),
        }
    }

    fn must_read_metrics(&self, request: &HttpRequest) -> Result<()> {
        let key = bearer(request).or_else(|| header(request, ADMIN_KEY_HEADER)).map(sha256::digest);
        if self.mode == Mode::Local || key.is_some_and(|key| key == self.admin_key || Some(key) == self.metrics_key) {
            return Ok(());
        }
        Err(Code::Unauthenticated.because("send the metrics key or the admin key as `Authorization: Bearer`"))
    }

    /// Where a request comes from. Only the entries that our own proxies added to `X-Forwarded-For` are trusted.
    pub fn client_address(&self, request: &HttpRequest) -> IpAddr {
        let forwarded =
            request.headers().get_all("X-Forwarded-For").flat_map(|it| it.to_str().unwrap_or("?").split(','));
        let forwarded =
            self.trusted_proxies.checked_sub(1).and_then(|hops| forwarded.rev().nth(hops)?.trim().parse().ok());
        let peer = || request.peer_addr().map_or(Ipv4Addr::UNSPECIFIED.into(), |peer| peer.ip());
        match forwarded.unwrap_or_else(peer).to_canonical() {
            // One customer has a whole /64.
            IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
            address => address,
        }
    }

    fn check_origin(&self, request: &HttpRequest, is_mcp: bool) -> Result<()> {
        let host = host(request);
        let origin = header(request, "Origin");
        if self.mode == Mode::Local && !is_local(host, origin) {
            return Err(Code::ForeignOrigin.because("a local service answers only its own address and its own pages"));
        }
        if is_mcp && !is_own_origin(host, origin) {
            return Err(Code::ForeignOrigin.because("MCP is not served to the pages of other sites"));
        }
        Ok(())
    }

    /// Returns the admission permit, if the request has a caller. Sets `rate_limit` also when it refuses.
    async fn check(
        &self,
        service: &Service,
        policy: Option<AccessPolicy>,
        request: &mut ServiceRequest,
        rate_limit: &mut Option<RateLimitStatus>,
    ) -> Result<Option<Permit>> {
        let (request, payload) = request.parts_mut();
        let is_mcp = policy.is_some_and(|it| it.authentication == Authentication::KeyForToolCalls);
        self.check_origin(request, is_mcp)?;
        // An endpoint that needs a key is checked even if it is declared unmetered.
        let is_open =
            |it: &AccessPolicy| it.admission == Admission::Unmetered && it.authentication == Authentication::Anonymous;
        let Some(policy) = policy.filter(|it| !is_open(it)) else { return Ok(None) };
        request.extensions_mut().insert(policy);
        let credential = header(request, AGENT_KEY_HEADER).or_else(|| bearer(request));
        let has_admin_key = header(request, ADMIN_KEY_HEADER).is_some();
        let resource = is_mcp.then(|| mcp_url(service, request));
        let authenticate = |credential| identity::authenticate_at(service, credential, resource.as_deref());
        let caller = match credential {
            _ if !needs_agent_key(policy.authentication, credential.is_some(), has_admin_key) => Ok(None),
            Some(credential) => authenticate(credential).await.map(|caller| Some((caller, credential))),
            None => Err(Code::Unauthenticated.because("send an API key as `X-Agent-Key`")),
        };
        let since = Instant::now();
        if let Ok(Some((caller, _))) = &caller {
            // For the log.
            request.extensions_mut().insert(caller.principal());
        }
        *rate_limit = match &caller {
            Ok(Some((caller, _))) => admission::spend_request(service, caller).await,
            Err(error) if error.code.status() >= 500 => None,
            _ => admission::spend_anonymous(service, self.client_address(request)).await,
        };
        if let Err(refusal) = rate_limit.iter().try_for_each(RateLimitStatus::must_allow) {
            tokio::time::sleep(THROTTLED_PAUSE).await;
            return Err(refusal);
        }
        let (mut caller, credential) = match caller {
            Ok(Some(known)) => known,
            Ok(None) => return self.check_operator_key(policy.authentication, request).map(|()| None),
            // MCP refuses in JSON-RPC's form, and only the calls that need a key.
            Err(error) if is_mcp && error.code == Code::Unauthenticated => {
                if bearer(request).is_some() {
                    request.extensions_mut().insert(RefusedBearer(error));
                }
                return Ok(None);
            }
            Err(error) => return Err(error),
        };
        // The body is read first, so that a slow sender holds no permit.
        let body = read_body(request, payload).await?;
        let named = NamedUsers::read(request, &body, policy.users)?;
        let lane = if policy.admission == Admission::Read { AdmissionClass::Read } else { AdmissionClass::Write };
        let permit = admission::admit(service, &caller, lane, body.len()).await?;
        if since.elapsed() > CALLER_AGE_MAX {
            caller = authenticate(credential).await?;
        }
        let caller = named.apply(service, caller, policy.users, request).await?;
        *payload = body.into();
        request.extensions_mut().insert(caller);
        request.extensions_mut().insert(permit.clone());
        Ok(Some(permit))
    }

    /// For a request that has no agent as its caller.
    fn check_operator_key(&self, authentication: Authentication, request: &HttpRequest) -> Result<()> {
        match authentication {
            Authentication::AdminKey | Authentication::AgentOrAdminKey => self.must_be_admin(request),
            Authentication::MetricsKey => self.must_read_metrics(request),
            _ => Ok(()),
        }
    }
}

fn needs_agent_key(authentication: Authentication, has_agent_key: bool, has_admin_key: bool) -> bool {
    match authentication {
        Authentication::AgentKey | Authentication::KeyForToolCalls => true,
        Authentication::AgentOrAdminKey => has_agent_key || !has_admin_key,
        Authentication::OptionalKey => has_agent_key && !has_admin_key,
        Authentication::AdminKey
        | Authentication::MetricsKey
        | Authentication::SignedPeer
        | Authentication::Anonymous => false,
    }
}

pub async fn admit(
    gate: web::Data<Gate>,
    service: web::Data<Service>,
    routes: web::Data<Routes>,
    mut request: ServiceRequest,
    next: Next<impl MessageBody + 'static>,
) -> actix_web::Result<ServiceResponse<BoxBody>> {
    let mut rate_limit = None;
    // The path as the router sees it, with its escapes undone.
    let policy = routes.policy(request.method(), request.match_info().as_str());
    let admitted = gate.check(&service, policy, &mut request, &mut rate_limit).await;
    let erasures = request.extensions().get::<Caller>().map(|it| format!("{}.{}", it.agent.id, it.erasures));
    let mut response = match admitted {
        Ok(permit) => {
            let response = next.call(request).await;
            // Dropping it would not do: the request holds a clone for as long as a stream lasts.
            permit.iter().for_each(Permit::end);
            unread_replies::count(&service, response?.map_into_boxed_body())
        }
        Err(error) => request.error_response(ApiError::from(error)),
    };
    if let Some(value) = erasures.and_then(|it| it.try_into().ok()) {
        response.headers_mut().insert(HeaderName::from_static(ERASURES_HEADER), value);
    }
    if let Some(RateLimitStatus { limit, remaining, reset_seconds, .. }) = rate_limit {
        let values =
            [("ratelimit-limit", limit), ("ratelimit-remaining", remaining), ("ratelimit-reset", reset_seconds as i64)];
        for (name, value) in values {
            response.headers_mut().insert(HeaderName::from_static(name), value.into());
        }
    }
    Ok(response)
}

/// Keeps web pages away from a local service: a rebound DNS name fails on `Host`, and a plain request on `Origin`.
fn is_local(host: Option<&str>, origin: Option<&str>) -> bool {
    let Some(host) = host else { return false };
    let name = host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(host, |(name, _)| name);
    cg_domain::core::host::is_loopback(name) && is_own_origin(Some(host), origin)
}

fn is_own_origin(host: Option<&str>, origin: Option<&str>) -> bool {
    origin.is_none_or(|origin| origin.split_once("://").is_some_and(|(_, site)| Some(site) == host))
}

#[cfg(test)]
mod tests {
    use super::is_local;

    #[test]
    fn a_loopback_host_is_local() {
        for host in ["localhost:8420", "127.0.0.1", "[::1]:8420", "[::1]"] {
            assert!(is_local(Some(host), None), "{host}");
        }
    }

    #[test]
    fn the_services_own_pages_are_local() {
        for host in ["localhost:8420", "127.0.0.1", "[::1]:8420", "[::1]"] {
            assert!(is_local(Some(host), Some(&format!("http://{host}"))), "{host}");
        }
    }

    #[test]
    fn another_host_is_not_local() {
        for host in ["example.com", "localhost.example.com:8420", "127.0.0.1.example.com", "0.0.0.0:8420"] {
            assert!(!is_local(Some(host), None), "{host}");
        }
    }

    #[test]
    fn a_page_of_another_origin_is_not_local() {
        for origin in ["null", "http://localhost:3000", "https://example.com"] {
            assert!(!is_local(Some("localhost:8420"), Some(origin)), "{origin}");
        }
    }
}
