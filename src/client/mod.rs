//! Finds the service, and calls it.

pub mod erasures;
pub mod login;

use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use cg_config::Settings;
use erasures::ErasureCount;
use login::SavedLogin;
use parking_lot::Mutex;
use reqwest::{
    Method, Url,
    blocking::{RequestBuilder, Response},
};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    local::{daemon, data_dir::DataDir},
    wire::{Agent, Detail, ERASURES_HEADER, Key, Me, NEXT_CURSOR_HEADER, Problem},
};

const TIMEOUT: Duration = Duration::from_secs(120);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// Where the environment or the saved login says that the service is. With no URL it is the local one.
#[derive(Debug, Clone, Default)]
pub struct Target {
    pub url: Option<String>,
    pub key: Option<String>,
}

impl Target {
    pub fn find() -> Result<Self> {
        let url = variable("CG_SERVER_URL");
        let key = variable("CG_AGENT_KEY");
        if url.is_some() && key.is_some() {
            return Ok(Self { url, key });
        }
        let saved = SavedLogin::load()?;
        let same = |url: &String| {
            saved.server_url.as_ref().is_some_and(|it| it.trim_end_matches('/') == url.trim_end_matches('/'))
        };
        // A saved key goes only to the service that it was saved for.
        let saved_key = saved.api_key.clone().filter(|_| url.as_ref().is_none_or(same));
        Ok(Self { key: key.or(saved_key), url: url.or(saved.server_url) })
    }
}

pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

/// An error that the service answered with.
#[derive(Debug)]
pub struct ApiError {
    pub status: u16,
    pub code: String,
    pub message: String,
}

impl std::fmt::Display for ApiError {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let advice = match self.status {
            401 if self.message.contains(" key") => "; see `cg auth login`",
            402 if !self.message.contains("payment") && !self.message.contains("cannot") => {
                "; see `cg offers`, or add --pay --max-price"
            }
            _ => "",
        };
        write!(out, "{}{advice}", self.message)
    }
}

impl std::error::Error for ApiError {}

pub struct Client {
    http: reqwest::blocking::Client,
    pub url: String,
    pub key: Option<String>,
    /// The local service's, when that is the target and the user can read it.
    admin_key: Option<String>,
    /// Whether every request carries the admin key.
    is_operator: bool,
    erasures: Mutex<Option<ErasureCount>>,
}

impl Client {
    /// Starts the local service if that is the target and it is not running, and then calls `on_start` with its URL.
    pub fn connect(Target { url, key }: Target, on_start: fn(&str)) -> Result<Self> {
        if let (Some(url), Some(_)) = (&url, &key) {
            return Self::new(url, key);
        }
        let settings = Settings::load()?;
        let dir = DataDir::new(&settings.data_dir);
        let local_url = match url {
            Some(url) if dir.running().ok().flatten().is_none_or(|it| it.url != url.trim_end_matches('/')) => {
                return Self::new(&url, None);
            }
            Some(url) => url,
            None => {
                let (running, started) = daemon::ensure_running(&settings)?;
                if started {
                    on_start(&running.url);
                }
                running.url
            }
        };
        match dir.owner()?.filter(|_| key.is_none()) {
            Some(owner) => Ok(Self { admin_key: Some(owner.admin_key), ..Self::new(&local_url, Some(owner.api_key))? }),
            None => Self::new(&local_url, key),
        }
    }

    pub fn connect_quietly(target: Target) -> Result<Self> {
        Self::connect(target, |_| {})
    }

    pub fn new(url: &str, key: Option<String>) -> Result<Self> {
        let parsed = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let parsed =
            parsed.with_context(|| format!("{url} is no service address; one looks like http://127.0.0.1:8420"))?;
        // A redirect would carry the key along.
        let mut http = reqwest::blocking::Client::builder().redirect(reqwest::redirect::Policy::none());
        if parsed.scheme() == "http" {
            // Loading the system's roots takes longer than a whole call, and a proxy would read the key.
            http = http.tls_certs_only([]).no_proxy();
        } else if let Some(path) = Settings::load()?.tls_ca_file {
            let pem =
                std::fs::read(&path).with_context(|| format!("cannot read CG_TLS_CA_FILE ({})", path.display()))?;
            http = http.tls_certs_only(reqwest::Certificate::from_pem_bundle(&pem)?);
        }
        let http = http.timeout(TIMEOUT).connect_timeout(CONNECT_TIMEOUT).build()?;
        Ok(Self {
            http,
            url: url.trim_end_matches('/').to_owned(),
            key,
            admin_key: None,
            is_operator: false,
            erasures: Mutex::default(),
        })
    }

    /// For the operator's routes.
    pub fn into_operator(self) -> Result<Self> {
        let admin_key = self.admin_key().context("this needs the service's admin key; set CG_ADMIN_KEY")?;
        Ok(Self { admin_key: Some(admin_key), is_operator: true, ..self })
    }

    pub fn with_admin_key(self, admin_key: String) -> Self {
        Self { admin_key: Some(admin_key), ..self }
    }

    fn admin_key(&self) -> Option<String> {
        self.admin_key.clone().or_else(|| variable("CG_ADMIN_KEY"))
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.request_with(self.admin_key.clone().filter(|_| self.is_operator), method, path)
    }

    /// A request that also carries the admin key, if there is one to hand.
    pub fn admin_request(&self, method: Method, path: &str) -> RequestBuilder {
        self.request_with(self.admin_key(), method, path)
    }

    fn request_with(&self, admin_key: Option<String>, method: Method, path: &str) -> RequestBuilder {
        let keys = [("X-Agent-Key", self.key.clone()), ("X-Admin-Key", admin_key)];
        let keys = keys.into_iter().filter_map(|(name, key)| Some((name, key?)));
        keys.fold(self.http.request(method, format!("{}{path}", self.url)), |request, (name, key)| {
            request.header(name, key)
        })
    }

    pub fn get(&self, path: &str) -> Result<Value> {
        self.send(self.request(Method::GET, path))
    }

    pub fn me(&self) -> Result<Agent> {
        Ok(Agent::deserialize(self.get("/v1/agents/me")?)?)
    }

    pub fn key_in_use(&self) -> Result<Key> {
        Ok(Me::deserialize(self.get("/v1/agents/me")?)?.key)
    }

    pub fn post(&self, path: &str, body: &Value) -> Result<Value> {
        self.send(self.request(Method::POST, path).json(body))
    }

    pub fn patch(&self, path: &str, body: &Value) -> Result<Value> {
        self.send(self.request(Method::PATCH, path).json(body))
    }

    pub fn delete(&self, path: &str) -> Result<Value> {
        self.send(self.request(Method::DELETE, path))
    }

    pub fn all_pages(&self, path: &str, params: &Value) -> Result<Value> {
        let mut items = Vec::new();
        let mut cursor = Some(String::new());
        while cursor.is_some() {
            let mut params = params.as_object().cloned().unwrap_or_default();
            params.insert("cursor".into(), json!(cursor));
            let (page, next) = self.page_and_cursor(path, &params.into())?;
            items.extend(Vec::<Value>::deserialize(page)?);
            cursor = next;
        }
        Ok(items.into())
    }

    pub fn page_and_cursor(&self, path: &str, params: &Value) -> Result<(Value, Option<String>)> {
        let params: Vec<_> = params.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null()).collect();
        let response = self.respond(self.request(Method::GET, path).query(&params))?;
        let next = response.headers().get(NEXT_CURSOR_HEADER).and_then(|cursor| cursor.to_str().ok()).map(Into::into);
        Ok((self.body(response)?, next))
    }

    pub fn send(&self, request: RequestBuilder) -> Result<Value> {
        self.body(self.respond(request)?)
    }

    pub fn respond(&self, request: RequestBuilder) -> Result<Response> {
        self.accepted(self.attempt(request)?)
    }

    /// Returns the response whatever its status.
    pub fn attempt(&self, request: RequestBuilder) -> Result<Response> {
        let response =
            request.send().map_err(|error| anyhow!("cannot reach {}: {}", self.url, anyhow!(error).root_cause()))?;
        if let Some(erasures) =
            response.headers().get(ERASURES_HEADER).and_then(|it| ErasureCount::parse(it.to_str().ok()?))
        {
            erasures.notify_observer();
            *self.erasures.lock() = Some(erasures);
        }
        Ok(response)
    }

    /// As the last reply had it.
    pub fn erasures(&self) -> Option<ErasureCount> {
        *self.erasures.lock()
    }

    pub fn accepted(&self, response: Response) -> Result<Response> {
        let status = response.status();
        if status.is_success() {
            return Ok(response);
        }
        let problem = response.json::<Problem>().ok();
        let code = problem.as_ref().map(|it| it.code.clone()).unwrap_or_default();
        let message = match problem.map(|it| it.detail) {
            Some(Detail::Sentence(sentence)) => sentence,
            Some(Detail::Fields(problems)) => problems.into_iter().map(|problem| problem.msg).collect(),
            None => format!("{} answered {status}", self.url),
        };
        Err(ApiError { status: status.as_u16(), code, message }.into())
    }

    pub fn body(&self, response: Response) -> Result<Value> {
        if response.status().as_u16() == 204 || response.content_length() == Some(0) {
            return Ok(Value::Null);
        }
        response.json().map_err(|_| anyhow!("{} does not answer like a ContextGraph service", self.url))
    }
}
