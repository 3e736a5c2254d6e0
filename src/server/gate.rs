//! What every request passes before a handler sees it: the origin check, its key, its rate and its org's turn.
//! Scopes and roles are left to the operations, which MCP shares.

use std::{
    net::{IpAddr, Ipv4Addr, Ipv6Addr},
    time::{Duration, Instant},
};

use actix_web::{
    HttpMessage, HttpRequest,
    body::{BoxBody, MessageBody},
    dev::{ServiceRequest, ServiceResponse},
    http::{Method, header::HeaderName},
    middleware::Next,
    web,
};
use cg_actors::{Balance, Lane, Service, Turn};
use cg_config::{Mode, Settings};
use cg_domain::{
    Code, Result,
    agent::Sponsor,
    caller::Caller,
    keys::{self, KeyDigest, KeyScope},
};
use secrecy::ExposeSecret;

use super::{error::Refusal, extract::read_body};
use crate::wire::{ADMIN_KEY_HEADER, AGENT_KEY_HEADER, ERASURES_HEADER};

/// They take a key, and have other ways in.
const KEY_OPTIONAL: &[&str] = &["/v1/agents/register", "/v1/auth/token", "/v1/console/link"];
/// The `POST` routes that mostly read.
const ASKING: &[&str] = &[
    "/v1/memory/recall",
    "/v1/memory/relate",
    "/v1/memory/expand",
    "/v1/context/compile",
    "/v1/ag-ui",
    "/v1/ucp/catalog",
    "/mcp",
    super::a2a::PATH,
];
/// A request that has waited longer is authenticated again, so that a slow body cannot outlast a revocation.
const CALLER_AGE_MAX: Duration = Duration::from_millis(500);
/// Waiting costs the node nothing, and slows a client that tries again at once.
const THROTTLED_PAUSE: Duration = Duration::from_millis(250);

/// Digests are compared, so the time taken says nothing of a key.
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
            admin_key: keys::digest(admin_key),
            metrics_key: settings.metrics_key.as_ref().map(|key| keys::digest(key.expose_secret())),
            trusted_proxies: settings.trusted_proxies,
        }
    }

    /// On whose word this request may register an agent.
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
        keys::digest(key) == self.admin_key
    }

    /// What a console's cookie keeps of the admin key.
    pub fn operator_mark(&self) -> KeyDigest {
        keys::digest([b"cg.operator.v1\n".as_slice(), &self.admin_key].concat())
    }

    pub fn must_be_admin(&self, request: &HttpRequest) -> Result<()> {
        match header(request, ADMIN_KEY_HEADER) {
            Some(key) if self.is_admin_key(key) => Ok(()),
            Some(_) => Err(Code::Forbidden.because("this admin key is wrong")),
            None => Err(Code::Unauthenticated.because("send the admin key as `X-Admin-Key`")),
        }
    }

    pub fn must_read_metrics(&self, request: &HttpRequest) -> Result<()> {
        let key = bearer(request).or_else(|| header(request, ADMIN_KEY_HEADER)).map(keys::digest);
        if self.mode == Mode::Local || key.is_some_and(|key| key == self.admin_key || Some(key) == self.metrics_key) {
            return Ok(());
        }
        Err(Code::Unauthenticated.because("send the metrics key or the admin key as `Authorization: Bearer`"))
    }

    /// Where a request comes from. Only the entries that our own proxies added to `X-Forwarded-For` are believed.
    pub fn address(&self, request: &HttpRequest) -> IpAddr {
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
        let host = header(request, "Host");
        let origin = header(request, "Origin");
        // HTTP/2 has the host in the address.
        let host = host.or_else(|| request.uri().authority().map(|it| it.as_str()));
        if self.mode == Mode::Local && !is_local(host, origin) {
            return Err(Code::ForeignOrigin.because("a local service answers only its own address and its own pages"));
        }
        if is_mcp && !is_own_origin(host, origin) {
            return Err(Code::ForeignOrigin.because("MCP is not served to the pages of other sites"));
        }
        Ok(())
    }

    /// Sets `balance` also when it refuses.
    async fn check(
        &self,
        service: &Service,
        request: &mut ServiceRequest,
        balance: &mut Option<Balance>,
    ) -> Result<Option<Turn>> {
        let (request, payload) = request.parts_mut();
        // As the router sees it, with escapes undone.
        let path = request.match_info().as_str();
        let is_mcp = path.starts_with("/mcp");
        self.check_origin(request, is_mcp)?;
        if !is_mcp && !path.starts_with("/v1/") && !["/metrics", super::a2a::PATH].contains(&path) {
            return Ok(None);
        }
        let credential = header(request, AGENT_KEY_HEADER).or_else(|| bearer(request));
        let is_of_a_run = path.starts_with("/v1/sessions/") && path.split('/').nth(4) == Some("workflow");
        let is_keyless = ["/metrics", "/v1/auth/join"].contains(&path)
            || path.starts_with("/v1/federation/")
            || path.starts_with("/v1/admin/")
            || (is_of_a_run && credential.is_none() && header(request, ADMIN_KEY_HEADER).is_some())
            || (KEY_OPTIONAL.contains(&path) && (credential.is_none() || header(request, ADMIN_KEY_HEADER).is_some()));
        let caller = match credential {
            _ if is_keyless => Ok(None),
            Some(credential) => service.authenticate(credential).await.map(|caller| Some((caller, credential))),
            None => Err(Code::Unauthenticated.because("send an API key as `X-Agent-Key`")),
        };
        let since = Instant::now();
        if let Ok(Some((caller, _))) = &caller {
            // For the log.
            request.extensions_mut().insert(caller.principal());
        }
        *balance = match &caller {
            Ok(Some((caller, _))) => service.spend_request(caller).await,
            Err(error) if error.code.status() >= 500 => None,
            _ => service.spend_anonymous(self.address(request)).await,
        };
        if let Err(refusal) = balance.iter().try_for_each(Balance::must_allow) {
            tokio::time::sleep(THROTTLED_PAUSE).await;
            return Err(refusal);
        }
        let (mut caller, credential) = match caller {
            Ok(Some(known)) => known,
            // MCP refuses in its own form, and only the calls that need a key.
            Err(error) if !is_mcp || error.code != Code::Unauthenticated => return Err(error),
            _ => return Ok(None),
        };
        // The body first, so that a slow sender holds no turn.
        let body = read_body(request, payload).await?;
        let is_asking = request.method() == Method::GET || ASKING.iter().any(|start| path.starts_with(start));
        let turn = service.turn(&caller, if is_asking { Lane::Asking } else { Lane::Writing }, body.len()).await?;
        if since.elapsed() > CALLER_AGE_MAX {
            caller = service.authenticate(credential).await?;
        }
        *payload = body.into();
        request.extensions_mut().insert(caller);
        request.extensions_mut().insert(turn.clone());
        Ok(Some(turn))
    }
}

pub async fn admit(
    gate: web::Data<Gate>,
    service: web::Data<Service>,
    mut request: ServiceRequest,
    next: Next<impl MessageBody + 'static>,
) -> actix_web::Result<ServiceResponse<BoxBody>> {
    let mut balance = None;
    let admitted = gate.check(&service, &mut request, &mut balance).await;
    let erasures = request.extensions().get::<Caller>().map(|it| format!("{}.{}", it.agent.id, it.erasures));
    let mut response = match admitted {
        Ok(turn) => {
            let response = next.call(request).await;
            // The request keeps a clone for as long as a stream lasts.
            turn.iter().for_each(Turn::end);
            super::unread::count(&service, response?.map_into_boxed_body())
        }
        Err(error) => request.error_response(Refusal::from(error)),
    };
    if let Some(value) = erasures.and_then(|it| it.try_into().ok()) {
        response.headers_mut().insert(HeaderName::from_static(ERASURES_HEADER), value);
    }
    if let Some(Balance { limit, remaining, reset_seconds, .. }) = balance {
        let values =
            [("ratelimit-limit", limit), ("ratelimit-remaining", remaining), ("ratelimit-reset", reset_seconds as i64)];
        for (name, value) in values {
            response.headers_mut().insert(HeaderName::from_static(name), value.into());
        }
    }
    Ok(response)
}

fn bearer(request: &HttpRequest) -> Option<&str> {
    let (scheme, credential) = header(request, "Authorization")?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| credential.trim())
}

/// A header's text. One that is not text reads as `?`, so that it never passes for absent.
pub fn header<'a>(request: &'a HttpRequest, name: &str) -> Option<&'a str> {
    request.headers().get(name).map(|value| value.to_str().unwrap_or("?")).filter(|value| !value.is_empty())
}

/// Keeps web pages away from a local service: a rebound DNS name fails on `Host`, and a plain request on `Origin`.
fn is_local(host: Option<&str>, origin: Option<&str>) -> bool {
    let Some(host) = host else { return false };
    let name = host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(host, |(name, _)| name);
    let is_loopback = name.eq_ignore_ascii_case("localhost")
        || name.trim_matches(['[', ']']).parse::<IpAddr>().is_ok_and(|address| address.is_loopback());
    is_loopback && is_own_origin(Some(host), origin)
}

fn is_own_origin(host: Option<&str>, origin: Option<&str>) -> bool {
    origin.is_none_or(|origin| origin.split_once("://").is_some_and(|(_, site)| Some(site) == host))
}

#[cfg(test)]
mod tests {
    use super::is_local;

    #[test]
    fn only_loopback_names_and_the_services_own_pages_are_local() {
        for host in ["localhost:8420", "127.0.0.1", "[::1]:8420", "[::1]"] {
            assert!(is_local(Some(host), None) && is_local(Some(host), Some(&format!("http://{host}"))), "{host}");
        }
        for host in ["example.com", "localhost.example.com:8420", "127.0.0.1.example.com", "0.0.0.0:8420"] {
            assert!(!is_local(Some(host), None), "{host}");
        }
        for origin in ["null", "http://localhost:3000", "https://example.com"] {
            assert!(!is_local(Some("localhost:8420"), Some(origin)), "{origin}");
        }
    }
}
