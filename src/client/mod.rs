//! The typed HTTP client. It finds the service, and calls the endpoints that `wire` declares.

mod call;
pub mod erasures;
pub mod login;

use std::{sync::OnceLock, time::Duration};

use anyhow::{Context, Result, anyhow};
use cg_config::Settings;
use cg_domain::core::user::Users;
use erasures::ErasureCount;
use login::SavedLogin;
use parking_lot::Mutex;
use reqwest::{
    Url,
    blocking::{RequestBuilder, Response},
};
use serde_json::{Value, json};

use crate::{
    local::{daemon, data_dir::DataDir},
    wire::{Agent, Detail, ERASURES_HEADER, Endpoint, GET_OWN_AGENT, Key, MCP, NEXT_CURSOR_HEADER, Problem},
};

pub use call::{Call, ReadyCall, Reply};

const TIMEOUT: Duration = Duration::from_secs(120);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

static USERS: OnceLock<Users> = OnceLock::new();

/// Makes every request of this process act for these end users.
pub fn act_for(users: Users) {
    USERS.get_or_init(|| users);
}

pub fn users() -> &'static Users {
    USERS.get().unwrap_or(&Users::None)
}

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
    /// The local service's admin key, if that service is the target and the user can read its data directory.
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
            http = http.tls_certs_merge(reqwest::Certificate::from_pem_bundle(&pem)?);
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

    /// A client that sends the admin key with every request.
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

    pub fn call<Ids, Query, Body, Output>(
        &self,
        endpoint: Endpoint<Ids, Query, Body, Output>,
    ) -> Call<'_, Ids, Query, Body, Output> {
        Call::new(self, endpoint)
    }

    /// The agent that this client acts as. The reply's `key` is left out, because an older service does not send it.
    pub fn own_agent(&self) -> Result<Reply<Agent>> {
        Ok(self.call(GET_OWN_AGENT).send()?.narrow())
    }

    pub fn me(&self) -> Result<Agent> {
        self.own_agent()?.parse()
    }

    pub fn key_in_use(&self) -> Result<Key> {
        Ok(self.call(GET_OWN_AGENT).send()?.parse()?.key)
    }

    /// A JSON-RPC request to the MCP endpoint.
    pub fn call_mcp(&self, method: &str, params: Option<Value>) -> ReadyCall<'_, Value> {
        let request = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
        self.call(MCP).json(&request).header("Accept", "application/json, text/event-stream")
    }

    fn execute(&self, request: RequestBuilder) -> Result<Response> {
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

    /// The erasure count of the latest reply that had one.
    pub fn erasures(&self) -> Option<ErasureCount> {
        *self.erasures.lock()
    }

    /// Turns a status other than 2xx into an [`ApiError`].
    pub fn check_status(&self, response: Response) -> Result<Response> {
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

    pub fn read_reply<T>(&self, response: Response) -> Result<Reply<T>> {
        if response.status().as_u16() == 204 || response.content_length() == Some(0) {
            return Ok(Reply::new(Value::Null));
        }
        let cursor = response.headers().get(NEXT_CURSOR_HEADER).and_then(|cursor| cursor.to_str().ok()).map(Into::into);
        let json = response.json().map_err(|_| anyhow!("{} does not answer like a ContextGraph service", self.url))?;
        Ok(Reply::page(json, cursor))
    }
}
