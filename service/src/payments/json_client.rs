//! An HTTP client for the JSON services that the operator configures: the chain and the facilitator.

use std::time::Duration;

use anyhow::Context;
use reqwest::{Client, Method, Url};
use serde_json::Value;

use super::credential::Credential;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);

pub struct JsonClient {
    client: Client,
    /// The URL may hold an API key, so no message includes it.
    url: String,
    credential: Option<Credential>,
    /// The settings to check if the address or the key is wrong.
    settings: &'static str,
}

impl JsonClient {
    pub fn new(url: &str, credential: Option<Credential>, settings: &'static str) -> anyhow::Result<Self> {
        let parsed = Url::parse(url).ok().filter(|it| matches!(it.scheme(), "http" | "https"));
        let client = Client::builder().redirect(reqwest::redirect::Policy::none()).connect_timeout(CONNECT_TIMEOUT);
        let is_plain = parsed.context("must be an http or https address")?.scheme() == "http";
        let client = if is_plain { client.tls_certs_only([]).no_proxy() } else { client };
        Ok(Self { client: client.build()?, url: url.trim_end_matches('/').into(), credential, settings })
    }

    /// Sends a POST with `body`, or else a GET. A refusal in JSON is a reply like any other.
    pub async fn call(&self, path: &str, body: Option<&Value>, timeout: Duration) -> Result<Value, String> {
        let method = if body.is_some() { Method::POST } else { Method::GET };
        let url = Url::parse(&format!("{}{path}", self.url)).map_err(|error| error.to_string())?;
        let bearer = self.credential.as_ref().map(|it| it.bearer(&method, &url)).transpose()?;
        let request = self.client.request(method, url).timeout(timeout);
        let request = body.into_iter().fold(request, |request, body| request.json(body));
        let request = bearer.iter().fold(request, |request, token| request.bearer_auth(token));
        let reply =
            request.send().await.map_err(|error| anyhow::Error::from(error.without_url()).root_cause().to_string())?;
        let status = reply.status().as_u16();
        match reply.json().await {
            _ if status == 401 => Err(format!("it refuses the key; check {}", self.settings)),
            _ if status == 404 => Err(format!("it has no such path; check {}", self.settings)),
            Err(_) if status < 500 && status != 429 => {
                Err(format!("it answered {status} with no JSON; check {}", self.settings))
            }
            parsed => parsed.map_err(|_| format!("it answered {status} with no JSON")),
        }
    }
}
