//! Calls to a peer.

use std::time::Duration;

use cg_domain::{
    Code, Result,
    core::limits,
    federation::{Failure, Fault},
};
use cg_service::clock;
use ed25519_dalek::SigningKey;
use reqwest::{Client, RequestBuilder, Url};
use serde::Serialize;
use serde_json::Value;

use crate::{
    Federation,
    protocol::{BATCH_BYTES_MAX, WAIT_SECONDS_MAX, quoted, to_json},
    signature::{self, Headers, Message},
};

const ADDRESS_CHARS_MAX: usize = 100;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const TIMEOUT: Duration = Duration::from_secs(WAIT_SECONDS_MAX as u64 + 35);

/// Normalises an instance's address to a scheme, a host and any non-default port. Plain HTTP must be on loopback.
pub fn parse_address(field: &str, text: &str) -> Result<String> {
    let url = Url::parse(limits::required(field, text, ADDRESS_CHARS_MAX)?).ok();
    let url = url.filter(|url| matches!(url.scheme(), "http" | "https"));
    let url = url.ok_or_else(|| Code::BrokenRule.at(field, "must be an address such as https://memory.example.com"))?;
    let address = url.origin().ascii_serialization();
    if url.as_str() != format!("{address}/") {
        return Err(Code::BrokenRule.at(field, "must have no path, query, user or password"));
    }
    if url.scheme() == "http" && !url.host_str().is_some_and(cg_domain::core::host::is_loopback) {
        return Err(Code::BrokenRule.at(field, "must be https, unless it is on loopback"));
    }
    Ok(address)
}

pub struct Reply {
    pub status: u16,
    pub headers: Headers,
    pub body: Vec<u8>,
}

impl Reply {
    /// Turns an unexpected reply into a failure. The reply's content is untrusted, and only quoted.
    pub fn refusal(&self) -> Failure {
        let problem: Value = serde_json::from_slice(&self.body).unwrap_or_default();
        let detail = problem.get("detail").and_then(Value::as_str).map(|it| format!(": {}", quoted(it)));
        Fault::Refused.because(format!("it answered {}{}", self.status, detail.unwrap_or_default()))
    }
}

fn unreachable(error: reqwest::Error) -> Failure {
    let cause = anyhow::Error::from(error.without_url()).root_cause().to_string();
    Fault::Unreachable.because(format!("it cannot be reached: {}", quoted(&cause)))
}

impl Federation {
    pub(crate) fn client_for(&self, url: &str) -> Result<Client, Failure> {
        let client = Client::builder().redirect(reqwest::redirect::Policy::none()).user_agent("ContextGraph");
        let client = match &self.roots {
            // A proxy would take plain text off this machine.
            _ if url.starts_with("http:") => client.tls_certs_only([]).no_proxy(),
            Some(roots) => client.tls_certs_merge(roots.clone()),
            None => client,
        };
        client.connect_timeout(CONNECT_TIMEOUT).timeout(TIMEOUT).build().map_err(unreachable)
    }
}

/// Builds a signed POST, and returns it with its nonce.
pub fn signed(client: &Client, key: &SigningKey, url: &str, message: &impl Serialize) -> (RequestBuilder, String) {
    let body = to_json(message);
    let nonce = hex::encode(clock::random_bytes::<16>());
    let headers = signature::sign(key, Message::Request(url), &body, clock::now(), Some(&nonce)).into_pairs();
    let request = client.post(url).header("Content-Type", "application/json").body(body);
    (headers.fold(request, |request, (name, value)| request.header(name, value)), nonce)
}

pub async fn call(request: RequestBuilder) -> Result<Reply, Failure> {
    let mut response = request.send().await.map_err(unreachable)?;
    let headers = Headers::read(|name| response.headers().get(name)?.to_str().ok());
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(unreachable)? {
        if body.len() + chunk.len() > BATCH_BYTES_MAX {
            return Err(Fault::TooLarge.because(format!("a reply may have {BATCH_BYTES_MAX} bytes")));
        }
        body.extend_from_slice(&chunk);
    }
    Ok(Reply { status: response.status().as_u16(), headers, body })
}

#[cfg(test)]
mod tests {
    use super::parse_address;

    fn parse(text: &str) -> Result<String, String> {
        parse_address("url", text).map_err(|error| error.message)
    }

    #[test]
    fn an_address_is_normalised() {
        for text in ["https://b.example", " HTTPS://B.Example:443/ "] {
            assert_eq!(parse(text).unwrap(), "https://b.example");
        }
    }

    #[test]
    fn plain_http_is_accepted_on_loopback() {
        for text in ["http://127.0.0.1:8420", "http://[::1]:8420", "http://localhost"] {
            assert_eq!(parse(text).unwrap(), text);
        }
    }

    #[test]
    fn plain_http_is_refused_off_loopback() {
        for text in ["http://b.example", "http://10.0.0.1", "http://localhost.example"] {
            assert_eq!(parse(text).unwrap_err(), "`url` must be https, unless it is on loopback");
        }
    }

    #[test]
    fn an_address_that_is_not_a_bare_http_origin_is_refused() {
        for text in
            ["b.example", "ftp://b.example", "https://b.example/cg", "https://u:p@b.example", "https://b.example?x", ""]
        {
            assert!(parse(text).is_err(), "{text}");
        }
    }
}
