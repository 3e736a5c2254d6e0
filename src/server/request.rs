//! Reads the parts of an HTTP request that every protocol needs.

use std::time::Duration;

use actix_web::{FromRequest, HttpMessage, HttpRequest, dev::Payload, web};
use cg_domain::{Code, Result, core::limits::BODY_BYTES_MAX};
use cg_service::{Service, admission::Permit};

use crate::wire::{AccessPolicy, MCP};

const BODY_TIMEOUT: Duration = Duration::from_secs(30);

/// A header's text. One that is not text reads as `?`, so that it is never taken for absent.
pub fn header<'a>(request: &'a HttpRequest, name: &str) -> Option<&'a str> {
    request.headers().get(name).map(|value| value.to_str().unwrap_or("?")).filter(|value| !value.is_empty())
}

pub fn bearer(request: &HttpRequest) -> Option<&str> {
    let (scheme, credential) = header(request, "Authorization")?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| credential.trim())
}

/// HTTP/2 has the host in the URI, and no `Host` header.
pub fn host(request: &HttpRequest) -> Option<&str> {
    header(request, "Host").or_else(|| request.uri().authority().map(|it| it.as_str()))
}

/// The address at which the caller reaches this service.
pub fn base_url(service: &Service, request: &HttpRequest) -> String {
    let scheme = if request.app_config().secure() { "https" } else { "http" };
    let requested = || format!("{scheme}://{}", host(request).unwrap_or("localhost"));
    service.settings.public_base_url.as_deref().map_or_else(requested, |url| url.trim().trim_end_matches('/').into())
}

/// The URL of the MCP endpoint, which is the audience of an OAuth access token.
pub fn mcp_url(service: &Service, request: &HttpRequest) -> String {
    base_url(service, request) + MCP.path
}

/// The admission permit that the gate took for the request. An operation releases it before a long wait.
pub fn permit(request: &HttpRequest) -> Permit {
    request.extensions().get().cloned().unwrap_or_default()
}

/// Reads the whole body, up to the limit of the request's endpoint.
pub async fn read_body(request: &HttpRequest, payload: &mut Payload) -> Result<web::Bytes> {
    let limit = request.extensions().get::<AccessPolicy>().map_or(BODY_BYTES_MAX, |policy| policy.body_bytes_max);
    let too_large = || Code::BodyTooLarge.because(format!("the body may have {limit} bytes"));
    let broken = |_| Code::InvalidJson.because("the body broke off");
    let declared = header(request, "Content-Length").and_then(|length| length.parse::<usize>().ok());
    if declared.is_some_and(|length| length > limit) {
        return Err(too_large());
    }
    let payload = web::Payload::from_request(request, payload).into_inner().map_err(broken)?;
    let bytes = tokio::time::timeout(BODY_TIMEOUT, payload.to_bytes_limited(limit)).await;
    let bytes = bytes.map_err(|_| Code::BodyTimeout.because("the body took too long to arrive"))?;
    bytes.map_err(|_| too_large())?.map_err(broken)
}
