//! One request to the endpoint, and what its failure means.

use std::{
    io::Read,
    sync::OnceLock,
    time::{Duration, SystemTime},
};

use anyhow::{Context, Result};
use cg_domain::{core::time, text};
use reqwest::{
    StatusCode, Url,
    blocking::{Client, Response},
    header::RETRY_AFTER,
    redirect::Policy,
};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::api_url;

/// Enough for 8,192 numbers, each on an indented line of its own.
const REPLY_BYTES_PER_TEXT_MAX: usize = 512 << 10;
const ERROR_BYTES_MAX: u64 = 16 << 10;
const MESSAGE_CHARS_MAX: usize = 200;
const RETRY_AFTER_MAX: Duration = Duration::from_secs(3_600);

const CHECK_ADDRESS: &str = "Check CG_EMBEDDING_URL, and that the endpoint is running";
const CHECK_KEY: &str = "Check CG_EMBEDDING_KEY";
const CHECK_MODEL: &str = "Check CG_EMBEDDING_URL and CG_EMBEDDING_MODEL";
const CHECK_KEY_AND_MODEL: &str = "Check CG_EMBEDDING_KEY and CG_EMBEDDING_MODEL";
const CHECK_QUOTA: &str = "If this lasts, raise the key's rate limit or quota";
const CHECK_SERVER: &str = "Check the endpoint's own log or status page";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Blame {
    /// The endpoint asks for fewer requests, and may say how long to wait.
    Rate(Option<Duration>),
    Endpoint,
    /// The texts, their number or the endpoint: providers use the same statuses for all three.
    Unknown,
}

#[derive(Debug)]
pub struct Failure {
    pub blame: Blame,
    /// The status says that the request was at fault, so the next one may well pass.
    pub may_be_bad_input: bool,
    /// What the endpoint did. It never quotes a text.
    pub cause: String,
    /// The endpoint's own words, which may quote a text.
    message: Option<String>,
    cure: &'static str,
}

impl Failure {
    fn new(blame: Blame, cause: impl Into<String>, cure: &'static str) -> Self {
        Self { blame, may_be_bad_input: false, cause: cause.into(), message: None, cure }
    }

    /// One line with the cause and the cure.
    pub fn advice(&self) -> String {
        let message = self.message.as_deref().map(|it| format!(" ({it})")).unwrap_or_default();
        format!("the embedding endpoint {}{message}. {}", self.cause, self.cure)
    }
}

pub struct Api {
    http: Client,
    url: Url,
    key: Option<String>,
    pub model: String,
    /// The width of the first reply's vectors.
    width: OnceLock<usize>,
}

#[derive(Deserialize)]
struct Reply {
    data: Vec<Embedding>,
}

#[derive(Deserialize)]
struct Embedding {
    #[serde(default)]
    index: usize,
    embedding: Vec<f32>,
}

impl Api {
    pub fn new(base_url: &str, key: Option<&str>, model: &str) -> Result<Self> {
        let url = api_url::with_route(base_url, "/embeddings")
            .context("CG_EMBEDDING_URL is no http address. Set it to one like https://api.example.com/v1")?;
        let http = Client::builder().redirect(Policy::none()).build()?;
        let key = key.filter(|key| !key.is_empty()).map(Into::into);
        Ok(Self { http, url, key, model: model.into(), width: OnceLock::new() })
    }

    /// One vector for each text.
    pub fn send(&self, texts: &[&str], timeout: Duration) -> Result<Vec<Vec<f32>>, Failure> {
        let mut request = self.http.post(self.url.clone()).json(&json!({ "model": self.model, "input": texts }));
        if let Some(key) = &self.key {
            request = request.bearer_auth(key);
        }
        let response = request.timeout(timeout).send().map_err(unanswered)?;
        if !response.status().is_success() {
            return Err(self.refusal(response));
        }
        let bytes_max = texts.len() * REPLY_BYTES_PER_TEXT_MAX;
        let mut body = Vec::new();
        let broken_off = |_| Failure::new(Blame::Unknown, "did not finish its reply", CHECK_SERVER);
        response.take(bytes_max as u64 + 1).read_to_end(&mut body).map_err(broken_off)?;
        if body.len() > bytes_max {
            return Err(Failure::new(Blame::Unknown, "sent a reply that is too long", CHECK_MODEL));
        }
        self.vectors(&body, texts.len())
    }

    fn vectors(&self, body: &[u8], count: usize) -> Result<Vec<Vec<f32>>, Failure> {
        let mut data = serde_json::from_slice::<Reply>(body).map(|reply| reply.data).unwrap_or_default();
        if data.len() != count || data.iter().any(|it| it.embedding.is_empty()) {
            return Err(Failure::new(Blame::Unknown, "did not send a vector for each text", CHECK_MODEL));
        }
        if data.iter().any(|it| it.embedding.len() != *self.width.get_or_init(|| it.embedding.len())) {
            let cure = "If its model was changed, restart this service";
            return Err(Failure::new(Blame::Unknown, "sent vectors of another width than before", cure));
        }
        data.sort_by_key(|it| it.index);
        Ok(data.into_iter().map(|it| it.embedding).collect())
    }

    fn refusal(&self, response: Response) -> Failure {
        let status = response.status();
        let header = response.headers().get(RETRY_AFTER).and_then(|it| it.to_str().ok());
        let wait = header.and_then(|it| retry_after(it, SystemTime::now()));
        let (blame, cure) = match status {
            StatusCode::TOO_MANY_REQUESTS => (Blame::Rate(wait), CHECK_QUOTA),
            StatusCode::SERVICE_UNAVAILABLE if wait.is_some() => (Blame::Rate(wait), CHECK_SERVER),
            StatusCode::UNAUTHORIZED => (Blame::Endpoint, CHECK_KEY),
            StatusCode::PAYMENT_REQUIRED => (Blame::Endpoint, CHECK_QUOTA),
            StatusCode::NOT_FOUND | StatusCode::METHOD_NOT_ALLOWED => (Blame::Endpoint, CHECK_MODEL),
            _ if status.is_redirection() => (Blame::Endpoint, CHECK_ADDRESS),
            _ if status.is_client_error() => (Blame::Unknown, CHECK_KEY_AND_MODEL),
            _ => (Blame::Unknown, CHECK_SERVER),
        };
        let cause = format!("answered {}", status.as_u16());
        Failure { blame, may_be_bad_input: status.is_client_error(), cause, message: self.message(response), cure }
    }

    fn message(&self, response: Response) -> Option<String> {
        let body: Value = serde_json::from_reader(response.take(ERROR_BYTES_MAX)).ok()?;
        let places = ["/error/message", "/0/error/message", "/error", "/message", "/detail"];
        let message = places.iter().find_map(|place| body.pointer(place)?.as_str())?;
        let message = self.key.as_ref().map_or_else(|| message.into(), |key| message.replace(key, "[key]"));
        let message = text::one_line(&text::without_escapes(&text::secrets::masked(&message)));
        Some(text::first_chars(&message, MESSAGE_CHARS_MAX).into())
    }
}

fn unanswered(error: reqwest::Error) -> Failure {
    // A batch may be too large to finish in time, and a text may make the endpoint hang up.
    let blame = if error.is_connect() || error.is_builder() { Blame::Endpoint } else { Blame::Unknown };
    let cure = if error.is_builder() { CHECK_KEY } else { CHECK_ADDRESS };
    let error = anyhow::Error::from(error.without_url());
    Failure::new(blame, format!("did not answer: {}", error.root_cause()), cure)
}

/// The header is a number of seconds or a date.
fn retry_after(header: &str, now: SystemTime) -> Option<Duration> {
    let wait = match header.trim().parse::<f64>() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok()?,
        Err(_) => SystemTime::from(time::parse("Retry-After", header).ok()?).duration_since(now).ok()?,
    };
    Some(wait.min(RETRY_AFTER_MAX))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retry_after_is_read_in_each_form() {
        let now = time::parse("now", "2015-10-21T07:28:00Z").unwrap().into();
        let cases = [("30", Some(30)), ("Wed, 21 Oct 2015 07:29:00 GMT", Some(60)), ("1e9", Some(3_600)), ("-1", None)];
        for (header, seconds) in cases {
            assert_eq!(retry_after(header, now), seconds.map(Duration::from_secs), "{header}");
        }
    }
}
