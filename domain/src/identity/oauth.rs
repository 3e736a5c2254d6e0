//! OAuth 2.1 clients and their authorization requests.
//!
//! Anyone may register a client, so nothing is stored for one: its id encodes its name and redirect URIs. Neither is
//! vouched for, which is why the consent page shows where the browser will be sent.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use serde::{Deserialize, Serialize};
use url::Url;

use super::keys::KeyScope;
use crate::{
    Code, Result,
    core::{limits, sha256},
};

/// A client never manages an org.
pub const GRANTABLE_SCOPES: &[KeyScope] = &[KeyScope::Read, KeyScope::Write, KeyScope::Publish, KeyScope::Review];
const REDIRECT_URIS_MAX: usize = 8;
const REDIRECT_URI_CHARS_MAX: usize = 256;
const STATE_CHARS_MAX: usize = 2_048;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Client {
    pub name: String,
    pub redirect_uris: Vec<String>,
}

impl Client {
    pub fn new(name: &str, redirect_uris: Vec<String>) -> Result<Self> {
        limits::within("redirect_uris", redirect_uris.len(), 1..=REDIRECT_URIS_MAX)?;
        redirect_uris.iter().try_for_each(|uri| parse_redirect_uri("redirect_uris", uri).map(drop))?;
        Ok(Self { name: limits::name("client_name", name)?.into(), redirect_uris })
    }

    pub fn id(&self) -> String {
        BASE64_URL_SAFE_NO_PAD.encode(serde_json::json!(self).to_string())
    }

    pub fn from_id(id: &str) -> Result<Self> {
        let decoded = BASE64_URL_SAFE_NO_PAD.decode(id).ok().and_then(|json| serde_json::from_slice(&json).ok());
        let Self { name, redirect_uris } =
            decoded.ok_or_else(|| Code::InvalidValue.at("client_id", "is not that of a registered client"))?;
        Self::new(&name, redirect_uris)
    }

    /// A native app listens on whichever port is free, so the port of a loopback URI may differ (RFC 8252).
    fn redirect_uri(&self, requested: &str) -> Result<Url> {
        let url = parse_redirect_uri("redirect_uri", requested)?;
        let is_registered = |registered: &String| {
            let Ok(mut other) = Url::parse(registered) else { return false };
            registered == requested || (is_loopback(&other) && other.set_port(url.port()).is_ok() && other == url)
        };
        if !self.redirect_uris.iter().any(is_registered) {
            return Err(Code::InvalidValue.at("redirect_uri", "is not one that this client registered"));
        }
        Ok(url)
    }
}

fn parse_redirect_uri(field: &str, text: &str) -> Result<Url> {
    let is_safe = |url: &Url| {
        let has_credentials = !url.username().is_empty() || url.password().is_some();
        (url.scheme() == "https" || is_loopback(url)) && url.fragment().is_none() && !has_credentials
    };
    Url::parse(limits::required(field, text, REDIRECT_URI_CHARS_MAX)?).ok().filter(is_safe).ok_or_else(|| {
        Code::InvalidValue.at(field, "must be an https URL, or http on this computer, with no fragment or user name")
    })
}

fn is_loopback(url: &Url) -> bool {
    url.scheme() == "http" && url.host_str().is_some_and(crate::core::host::is_loopback)
}

/// The query of an authorization request, as it was sent.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct AuthorizationParams {
    pub response_type: String,
    pub client_id: String,
    pub redirect_uri: String,
    pub code_challenge: String,
    pub code_challenge_method: String,
    pub scope: String,
    pub state: Option<String>,
    pub resource: Option<String>,
}

/// An authorization request that a person may be asked about.
#[derive(Debug, Clone)]
pub struct Authorization {
    pub client: Client,
    pub redirect_uri: Url,
    pub code_challenge: String,
    /// What the client asks for. The person decides what it gets.
    pub scopes: Vec<KeyScope>,
    pub resource: String,
    state: Option<String>,
}

impl Authorization {
    /// `resource` is the URL of this service's MCP endpoint.
    pub fn parse(params: AuthorizationParams, resource: &str) -> Result<Self> {
        let client = Client::from_id(&params.client_id)?;
        let redirect_uri = client.redirect_uri(&params.redirect_uri)?;
        if params.response_type != "code" {
            return Err(Code::InvalidValue.at("response_type", "must be `code`"));
        }
        let is_digest = BASE64_URL_SAFE_NO_PAD.decode(&params.code_challenge).is_ok_and(|it| it.len() == 32);
        if params.code_challenge_method != "S256" || !is_digest {
            return Err(Code::InvalidValue.at("code_challenge", "must be a PKCE challenge of the method `S256`"));
        }
        must_name_resource(params.resource.as_deref(), resource)?;
        params.state.iter().try_for_each(|state| limits::at_most_chars("state", state, STATE_CHARS_MAX))?;
        // Scopes that we do not know, such as `offline_access`, are ignored, as RFC 6749 allows.
        let named = KeyScope::split(&params.scope);
        let scopes = KeyScope::common(if named.is_empty() { KeyScope::EVERYDAY } else { &named }, GRANTABLE_SCOPES);
        let AuthorizationParams { code_challenge, state, .. } = params;
        Ok(Self { client, redirect_uri, code_challenge, scopes, resource: resource.into(), state })
    }

    /// The host that will receive the code. Unlike its name, a client cannot make this up.
    pub fn redirect_host(&self) -> &str {
        self.redirect_uri.host_str().unwrap_or_default()
    }

    pub fn is_native_app(&self) -> bool {
        is_loopback(&self.redirect_uri)
    }

    /// The name under which the grant is listed among the keys.
    pub fn grant_name(&self) -> String {
        let name: String = self.client.name.chars().take(limits::NAME_CHARS_MAX / 2).collect();
        format!("{name} ({})", self.redirect_host()).chars().take(limits::NAME_CHARS_MAX).collect()
    }

    /// Where the browser goes with the answer, which is a `code` or an `error`.
    pub fn response_url(&self, name: &str, value: &str, issuer: &str) -> Url {
        let mut url = self.redirect_uri.clone();
        let state = self.state.iter().map(|state| ("state", state));
        url.query_pairs_mut().append_pair(name, value).extend_pairs(state).append_pair("iss", issuer);
        url
    }
}

/// Checks a `resource` parameter (RFC 8707). The query, which chooses tool sets, does not make it another resource.
pub fn must_name_resource(named: Option<&str>, resource: &str) -> Result<()> {
    let identity = |text| Url::parse(text).ok().map(|url| (url.origin(), url.path().trim_end_matches('/').to_owned()));
    match named {
        Some(named) if identity(named) != identity(resource) => {
            Err(Code::InvalidValue.at("resource", format!("must be {resource}")))
        }
        _ => Ok(()),
    }
}

pub fn is_same_url(one: &str, other: &str) -> bool {
    Url::parse(one).is_ok_and(|one| Url::parse(other) == Ok(one))
}

/// PKCE's `S256` transformation.
pub fn code_challenge(verifier: &str) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(sha256::digest(verifier))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn client(uri: &str) -> Result<Client> {
        Client::new("Notes", vec![uri.into()])
    }

    #[test]
    fn an_unsafe_redirect_uri_cannot_be_registered() {
        let uris =
            ["http://example.com/", "javascript:alert(1)", "https://example.com/#a", "https://a@example.com/", "/"];
        for uri in uris {
            assert!(client(uri).is_err(), "{uri}");
        }
    }

    #[test]
    fn a_loopback_redirect_uri_may_use_another_port() {
        assert!(client("http://127.0.0.1:1/done").unwrap().redirect_uri("http://127.0.0.1:2/done").is_ok());
    }

    #[test]
    fn any_other_redirect_uri_must_match_exactly() {
        for uri in ["https://example.com:8/done", "https://example.com/done/", "https://example.com/done?a"] {
            assert!(client("https://example.com/done").unwrap().redirect_uri(uri).is_err(), "{uri}");
        }
    }

    #[test]
    fn a_resource_may_choose_tool_sets() {
        assert!(must_name_resource(Some("https://Example.com/mcp/?tools=all"), "https://example.com/mcp").is_ok());
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_client_is_read_back_from_its_id(name in "[^\\pC\\s]{1,40}", path in "[a-z/?=]{0,30}") {
            let client = Client::new(&name, vec![format!("https://example.com/{path}")]).unwrap();
            prop_assert_eq!(Client::from_id(&client.id()).unwrap(), client);
        }
    }
}
