//! What every request passes before a handler sees it: the origin check, its key and the rate limit.

use std::{
    net::IpAddr,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

use actix_web::{
    HttpMessage, HttpRequest,
    body::MessageBody,
    dev::{ServiceRequest, ServiceResponse},
    middleware::Next,
    web,
};
use cg_actors::Service;
use cg_config::{Mode, Settings};
use cg_domain::{
    Code, Result,
    agent::{Caller, Sponsor},
    ids::AgentId,
    keys::{self, KeyDigest, Power},
};
use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter, clock::Clock};

use super::error::Refusal;

const REGISTRATION_PATH: &str = "/v1/agents/register";
const ADMIN_KEY_HEADER: &str = "X-Admin-Key";
/// How often the rate limiter forgets the quiet.
const PRUNE_EVERY_REQUESTS: usize = 10_000;

/// Whose allowance a request uses. Never a header's value, which a caller could vary.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
enum Payer {
    Agent(AgentId),
    Address(Option<IpAddr>),
}

pub struct Gate {
    mode: Mode,
    admin_key: KeyDigest,
    limiter: DefaultKeyedRateLimiter<Payer>,
    requests: AtomicUsize,
}

impl Gate {
    pub fn new(settings: &Settings, admin_key: &str) -> Self {
        let limiter = RateLimiter::keyed(Quota::per_minute(settings.rate_limit_per_minute));
        Self { mode: settings.mode(), admin_key: keys::digest(admin_key), limiter, requests: AtomicUsize::new(0) }
    }

    /// On whose word this request may register an agent.
    pub fn sponsor(&self, request: &HttpRequest) -> Result<Sponsor> {
        // Digests are compared, so the time taken says nothing of the key.
        match (header(request, ADMIN_KEY_HEADER), request.extensions().get::<Caller>()) {
            (Some(key), _) if keys::digest(key) == self.admin_key => Ok(Sponsor::Admin),
            (Some(_), _) => Err(Code::Forbidden.because("this admin key is wrong")),
            (None, Some(member)) => {
                member.must_have(Power::Manage).map(|()| Sponsor::Member(member.principal(), member.key.powers.clone()))
            }
            (None, None) if self.mode == Mode::Local => Ok(Sponsor::Founder),
            (None, None) => Err(Code::Forbidden.because("registering needs `X-Admin-Key` or a member's `X-Agent-Key`")),
        }
    }

    pub fn must_be_admin(&self, request: &HttpRequest) -> Result<()> {
        match header(request, ADMIN_KEY_HEADER) {
            Some(_) => self.sponsor(request).map(drop),
            None => Err(Code::Unauthenticated.because("send the admin key as `X-Admin-Key`")),
        }
    }

    async fn check(&self, service: &Service, request: &HttpRequest) -> Result<()> {
        if self.mode == Mode::Local && !is_local(header(request, "Host"), header(request, "Origin")) {
            return Err(Code::ForeignOrigin.because("a local service answers only its own address and its own pages"));
        }
        let is_mcp = request.match_info().as_str().starts_with("/mcp");
        if is_mcp && !is_own_origin(header(request, "Host"), header(request, "Origin")) {
            return Err(Code::ForeignOrigin.because("MCP is not served to the pages of other sites"));
        }
        if !is_mcp && !request.path().starts_with("/v1/") {
            return Ok(());
        }
        let address = Payer::Address(request.peer_addr().map(|address| address.ip()));
        let bearer =
            || header(request, "Authorization")?.split_once(' ').filter(|it| it.0.eq_ignore_ascii_case("bearer"));
        let key = header(request, "X-Agent-Key").or_else(|| bearer().map(|(_, key)| key.trim()));
        let is_keyless_registration =
            request.path() == REGISTRATION_PATH && (key.is_none() || header(request, ADMIN_KEY_HEADER).is_some());
        if is_keyless_registration || request.path().starts_with("/v1/admin/") {
            return self.spend(&address);
        }
        let caller = match key {
            Some(key) => service.authenticate(key).await,
            None => Err(Code::Unauthenticated.because("send an API key as `X-Agent-Key`")),
        };
        self.spend(&caller.as_ref().map_or(address, |caller| Payer::Agent(caller.agent.id)))?;
        match caller {
            // MCP refuses in its own form, and only the calls that need a key.
            Err(error) if is_mcp && error.code == Code::Unauthenticated => {}
            caller => drop(request.extensions_mut().insert(caller?)),
        }
        Ok(())
    }

    fn spend(&self, payer: &Payer) -> Result<()> {
        if self.mode == Mode::Local {
            return Ok(());
        }
        if self.requests.fetch_add(1, Relaxed).is_multiple_of(PRUNE_EVERY_REQUESTS) {
            self.limiter.retain_recent();
        }
        self.limiter.check_key(payer).map_err(|until| {
            let seconds = until.wait_time_from(self.limiter.clock().now()).as_secs() + 1;
            Code::RateLimited.because(format!("too many requests; try again in {seconds} s")).retry_after(seconds)
        })
    }
}

pub async fn admit(
    gate: web::Data<Gate>,
    service: web::Data<Service>,
    request: ServiceRequest,
    next: Next<impl MessageBody>,
) -> actix_web::Result<ServiceResponse<impl MessageBody>> {
    gate.check(&service, request.request()).await.map_err(Refusal::from)?;
    next.call(request).await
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
