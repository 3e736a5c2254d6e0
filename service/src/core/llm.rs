//! An OpenAI-compatible chat endpoint. Nothing depends on it: every caller has a plain result to fall back on.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use cg_config::Settings;
use cg_domain::{evolution::prompts::Prompt, orgs::Org};
use cg_search::api_url;
use parking_lot::Mutex;
use reqwest::{Client, Url, redirect::Policy};
use secrecy::{ExposeSecret, SecretString};
use serde_json::{Value, json};

use crate::Service;

/// After a failure the LLM is skipped for this long.
const PAUSE: Duration = Duration::from_secs(15);
const ANSWER_BYTES_MAX: usize = 256 << 10;

pub struct Llm {
    pub model: String,
    http: Client,
    url: Url,
    key: Option<SecretString>,
    failed_at: Mutex<Option<Instant>>,
}

impl Llm {
    pub fn new(settings: &Settings) -> Result<Option<Self>> {
        let Some(base) = &settings.llm_base_url else { return Ok(None) };
        let model = settings.llm_model.clone().context("`llm_base_url` needs `llm_model`")?;
        let url = api_url::with_route(base, "/chat/completions").context("`llm_base_url` is no http address")?;
        let timeout = Duration::from_secs(settings.llm_timeout_seconds.get().into());
        let http = Client::builder().redirect(Policy::none()).timeout(timeout).build()?;
        Ok(Some(Self { model, http, url, key: settings.llm_api_key.clone(), failed_at: Mutex::default() }))
    }

    pub fn is_paused(&self) -> bool {
        self.failed_at.lock().is_some_and(|at| at.elapsed() < PAUSE)
    }

    /// Like `complete`, but a failure is logged, pauses the LLM and gives `None`.
    pub async fn ask(&self, prompt: &Prompt) -> Option<String> {
        if self.is_paused() {
            return None;
        }
        let failed = |error: &anyhow::Error| {
            tracing::warn!("going on without the LLM: {error:#}");
            *self.failed_at.lock() = Some(Instant::now());
        };
        self.complete(prompt).await.inspect_err(failed).ok()
    }

    pub async fn complete(&self, Prompt { system, user }: &Prompt) -> Result<String> {
        let messages = json!([{ "role": "system", "content": system }, { "role": "user", "content": user }]);
        let mut request = self.http.post(self.url.clone()).json(&json!({ "model": self.model, "messages": messages }));
        if let Some(key) = &self.key {
            request = request.bearer_auth(key.expose_secret());
        }
        let mut reply =
            request.send().await.and_then(|it| it.error_for_status()).map_err(reqwest::Error::without_url)?;
        let mut body = Vec::new();
        while let Some(chunk) = reply.chunk().await.map_err(reqwest::Error::without_url)? {
            body.extend(chunk);
            ensure!(body.len() <= ANSWER_BYTES_MAX, "its answer is too long");
        }
        let body: Value = serde_json::from_slice(&body).unwrap_or_default();
        Ok(body
            .pointer("/choices/0/message/content")
            .and_then(Value::as_str)
            .context("its answer is no chat completion")?
            .into())
    }
}

pub(crate) fn llm(service: &Service) -> Option<&Llm> {
    service.core.llm.as_ref()
}

/// The LLM, if one is configured and the org has opted in.
pub(crate) fn llm_for_org<'a>(service: &'a Service, org: &Org) -> Option<&'a Llm> {
    llm(service).filter(|_| org.use_llm)
}
