//! An OpenAI-compatible `/embeddings` endpoint.

use std::time::Duration;

use anyhow::{Result, bail};
use reqwest::{blocking::Client, redirect::Policy};
use serde::Deserialize;
use serde_json::json;

use crate::breaker::Breaker;

const TEXTS_AT_ONCE: usize = 32;
const QUERY_TIMEOUT: Duration = Duration::from_secs(2);
const INDEXING_TIMEOUT: Duration = Duration::from_secs(60);

/// A transient failure that is not caused by the text.
#[derive(Debug)]
pub struct Outage(pub String);

impl std::fmt::Display for Outage {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(&self.0)
    }
}

impl std::error::Error for Outage {}

pub struct Endpoint {
    http: Client,
    url: String,
    key: Option<String>,
    pub(super) model: String,
    breaker: Breaker,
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

impl Endpoint {
    /// `base_url` is what comes before `/embeddings`.
    pub fn new(base_url: &str, key: Option<&str>, model: &str) -> Result<Self> {
        let url = format!("{}/embeddings", base_url.trim_end_matches('/').trim_end_matches("/embeddings"));
        let http = Client::builder().redirect(Policy::none()).build()?;
        Ok(Self { http, url, key: key.map(Into::into), model: model.into(), breaker: Breaker::default() })
    }

    /// An urgent call has a short timeout, and fails at once while the breaker is open.
    pub(super) fn embed(&self, texts: &[&str], is_urgent: bool) -> Result<Vec<Vec<f32>>> {
        if is_urgent && self.breaker.is_open() {
            bail!(Outage("the embedding endpoint has just failed".into()));
        }
        let mut vectors = Vec::new();
        for texts in texts.chunks(TEXTS_AT_ONCE) {
            let mut request = self.http.post(&self.url).json(&json!({ "model": self.model, "input": texts }));
            if let Some(key) = &self.key {
                request = request.bearer_auth(key);
            }
            let reply = request.timeout(if is_urgent { QUERY_TIMEOUT } else { INDEXING_TIMEOUT }).send();
            let mut reply: Reply = match reply.and_then(|reply| reply.error_for_status()?.json()) {
                Ok(reply) => reply,
                Err(error) if error.status().is_some_and(|status| matches!(status.as_u16(), 400 | 413 | 422)) => {
                    bail!(error.without_url())
                }
                Err(error) => {
                    self.breaker.trip();
                    bail!(Outage(format!(
                        "the embedding endpoint failed: {:#}",
                        anyhow::Error::from(error.without_url())
                    )));
                }
            };
            reply.data.sort_by_key(|it| it.index);
            vectors.extend(reply.data.into_iter().map(|it| it.embedding));
        }
        Ok(vectors)
    }
}
