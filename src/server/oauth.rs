//! MCP's authorization: discovery documents, client registration and the token endpoints. Consent is a console page.
//!
//! These follow OAuth's RFCs in their requests and errors, so they are not in the OpenAPI document.

use actix_web::{HttpRequest, HttpResponse, ResponseError, middleware::DefaultHeaders, web};
use cg_domain::{
    Code, Error, Result,
    identity::{
        keys::KeyScope,
        oauth::{Client, GRANTABLE_SCOPES, must_name_resource},
    },
};
use cg_service::{
    Service, clock,
    identity::oauth::{self, Tokens},
};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::json;

use super::{
    console,
    error::ApiError,
    request::{base_url, mcp_url, read_body},
    routes::Routes,
};
use crate::wire::{AccessPolicy, Admission, Authentication, MCP};

const RESOURCE_METADATA: &str = "/.well-known/oauth-protected-resource";
const GRANT_TYPES: [&str; 2] = ["authorization_code", "refresh_token"];
const BODY_BYTES_MAX: usize = 16 * 1024;

pub fn add_routes(routes: &mut Routes) {
    let policy = AccessPolicy::new(Authentication::Anonymous, Admission::Write);
    routes.guard_prefix("/oauth/", AccessPolicy { body_bytes_max: BODY_BYTES_MAX, ..policy });
}

pub fn configure(app: &mut web::ServiceConfig) {
    let endpoints = web::scope("/oauth")
        .wrap(DefaultHeaders::new().add(("Cache-Control", "no-store")))
        .service(web::resource("/register").post(register))
        .service(web::resource("/token").post(token))
        .service(web::resource("/revoke").post(revoke));
    app.service(endpoints)
        .service(web::resource([RESOURCE_METADATA.into(), format!("{RESOURCE_METADATA}{}", MCP.path)]).get(resource))
        .service(web::resource("/.well-known/oauth-authorization-server").get(authorization_server));
}

/// The `WWW-Authenticate` header that tells an MCP client where to sign in.
pub fn challenge(service: &Service, request: &HttpRequest, was_token_refused: bool) -> String {
    let error = if was_token_refused { r#"error="invalid_token", "# } else { "" };
    let base = base_url(service, request);
    let scope = KeyScope::join(KeyScope::EVERYDAY);
    format!(r#"Bearer {error}resource_metadata="{base}{RESOURCE_METADATA}{}", scope="{scope}""#, MCP.path)
}

/// RFC 9728.
async fn resource(service: web::Data<Service>, request: HttpRequest) -> HttpResponse {
    HttpResponse::Ok().json(json!({
        "resource": mcp_url(&service, &request),
        "resource_name": "ContextGraph",
        "authorization_servers": [base_url(&service, &request)],
        "scopes_supported": GRANTABLE_SCOPES,
        "bearer_methods_supported": ["header"],
    }))
}

/// RFC 8414.
async fn authorization_server(service: web::Data<Service>, request: HttpRequest) -> HttpResponse {
    let base = base_url(&service, &request);
    HttpResponse::Ok().json(json!({
        "issuer": base,
        "authorization_endpoint": format!("{base}{}{}", console::ROOT, console::CONSENT_PATH),
        "token_endpoint": format!("{base}/oauth/token"),
        "registration_endpoint": format!("{base}/oauth/register"),
        "revocation_endpoint": format!("{base}/oauth/revoke"),
        "scopes_supported": GRANTABLE_SCOPES,
        "response_types_supported": ["code"],
        "grant_types_supported": GRANT_TYPES,
        "code_challenge_methods_supported": ["S256"],
        "token_endpoint_auth_methods_supported": ["none"],
        "revocation_endpoint_auth_methods_supported": ["none"],
        "authorization_response_iss_parameter_supported": true,
    }))
}

#[derive(Deserialize)]
struct Registration {
    client_name: Option<String>,
    redirect_uris: Vec<String>,
}

/// RFC 7591. Every client is a public one, whatever it asks for.
async fn register(request: HttpRequest, payload: web::Payload) -> Result<HttpResponse, OauthError> {
    let body = read_body(&request, &mut payload.into_inner()).await?;
    let Registration { client_name, redirect_uris } =
        serde_json::from_slice(&body).map_err(|error| OauthError::new("invalid_client_metadata", error))?;
    let client = Client::new(client_name.as_deref().unwrap_or("An unnamed app"), redirect_uris).map_err(|error| {
        let is_of_uri = error.field.as_deref() == Some("redirect_uris");
        OauthError { name: if is_of_uri { "invalid_redirect_uri" } else { "invalid_client_metadata" }, error }
    })?;
    Ok(HttpResponse::Created().json(json!({
        "client_id": client.id(),
        "client_name": client.name,
        "redirect_uris": client.redirect_uris,
        "grant_types": GRANT_TYPES,
        "response_types": ["code"],
        "token_endpoint_auth_method": "none",
    })))
}

#[derive(Deserialize)]
struct TokenRequest {
    grant_type: String,
    client_id: String,
    resource: Option<String>,
    code: Option<String>,
    code_verifier: Option<String>,
    redirect_uri: Option<String>,
    refresh_token: Option<String>,
}

async fn token(
    service: web::Data<Service>,
    request: HttpRequest,
    payload: web::Payload,
) -> Result<HttpResponse, OauthError> {
    let form: TokenRequest = read_form(&request, payload).await?;
    must_name_resource(form.resource.as_deref(), &mcp_url(&service, &request))
        .map_err(|error| OauthError { name: "invalid_target", error })?;
    let required = |name, value: Option<String>| value.ok_or_else(|| Code::InvalidValue.at(name, "is required"));
    let Tokens { access, refresh } = match form.grant_type.as_str() {
        "authorization_code" => {
            let code = required("code", form.code)?;
            let verifier = required("code_verifier", form.code_verifier)?;
            oauth::exchange_code(&service, &form.client_id, &code, &verifier, form.redirect_uri.as_deref()).await?
        }
        "refresh_token" => {
            oauth::refresh(&service, &form.client_id, &required("refresh_token", form.refresh_token)?).await?
        }
        _ => return Err(OauthError::new("unsupported_grant_type", format!("use {}", GRANT_TYPES.join(" or ")))),
    };
    Ok(HttpResponse::Ok().json(json!({
        "access_token": access.jwt,
        "token_type": "Bearer",
        "expires_in": (access.expires_at - clock::now()).num_seconds(),
        "refresh_token": refresh,
        "scope": KeyScope::join(&access.scopes),
    })))
}

#[derive(Deserialize)]
struct Revocation {
    token: String,
}

/// RFC 7009.
async fn revoke(
    service: web::Data<Service>,
    request: HttpRequest,
    payload: web::Payload,
) -> Result<HttpResponse, OauthError> {
    let Revocation { token } = read_form(&request, payload).await?;
    oauth::revoke(&service, &token, &mcp_url(&service, &request)).await?;
    Ok(HttpResponse::Ok().finish())
}

async fn read_form<T: DeserializeOwned>(request: &HttpRequest, payload: web::Payload) -> Result<T> {
    let body = read_body(request, &mut payload.into_inner()).await?;
    serde_urlencoded::from_bytes(&body)
        .map_err(|error| Code::InvalidValue.because(format!("the form is wrong: {error}")))
}

#[derive(Debug)]
struct OauthError {
    name: &'static str,
    error: Error,
}

impl OauthError {
    fn new(name: &'static str, description: impl ToString) -> Self {
        Self { name, error: Code::InvalidValue.because(description.to_string()) }
    }
}

impl From<Error> for OauthError {
    fn from(error: Error) -> Self {
        let is_of_grant = matches!(error.code, Code::Unauthenticated | Code::Suspended);
        Self { name: if is_of_grant { "invalid_grant" } else { "invalid_request" }, error }
    }
}

impl std::fmt::Display for OauthError {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.error.fmt(out)
    }
}

impl ResponseError for OauthError {
    fn error_response(&self) -> HttpResponse {
        // A client discards its tokens after a 400, so a fault of ours must not look like one.
        if self.error.code.status() >= 500 || self.error.retry_after_seconds.is_some() {
            return ApiError::from(self.error.clone()).error_response();
        }
        HttpResponse::BadRequest().json(json!({ "error": self.name, "error_description": self.error.message }))
    }
}
