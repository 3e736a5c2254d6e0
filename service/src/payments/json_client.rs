//! An HTTP client for the JSON services that the operator configures: the chain and the facilitator.

use std::time::Duration;

use anyhow::Context;
use reqwest::{Client, Method, Url};
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);

pub struct JsonClient {
    client: Client,
    /// The URL may hold an API key, so no message includes it.
    url: String,
    bearer: Option<SecretString>,
}

impl JsonClient {
    pub fn new(url: &str, bearer: Option<SecretString>) -> anyhow::Result<Self> {
        let parsed = Url::parse(url).ok().filter(|it| matches!(it.scheme(), "http" | "https"));
        let client = Client::builder().redirect(reqwest::redirect::Policy::none()).connect_timeout(CONNECT_TIMEOUT);
        let is_plain = parsed.context("must be an http or https address")?.scheme() == "http";
        let client = if is_plain { client.tls_certs_only([]).no_proxy() } else { client };
        Ok(Self { client: client.build()?, url: url.trim_end_matches('/').into(), bearer })
    }

    /// Sends a POST with `body`, or else a GET. The reply is parsed whatever its status.
    pub async fn call(&self, path: &str, body: Option<&Value>, timeout: Duration) -> Result<Value, String> {
        let method = if body.is_some() { Method::POST } else { Method::GET };
        let request = self.client.request(method, format!("{}{path}", self.url)).timeout(timeout);
        let request = body.into_iter().fold(request, |request, body| request.json(body));
        let request = self.bearer.iter().fold(request, |request, key| request.bearer_auth(key.expose_secret()));
        let reply =
            request.send().await.map_err(|error| anyhow::Error::from(error.without_url()).root_cause().to_string())?;
        let status = reply.status().as_u16();
        reply.json().await.map_err(|_| format!("it answered {status} with no JSON"))
    }
}
