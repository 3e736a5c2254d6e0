//! `cg auth`, and the saved login.

use std::{
    io::{IsTerminal, stdin},
    path::PathBuf,
};

use anyhow::{Result, ensure};
use cg_config::paths;
use clap::Subcommand;
use console::Term;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{
    agents,
    client::{Client, Target},
    output::{Output, line, say},
};
use crate::{api::wire::Agent, runtime::files};

/// `~/.contextgraph/config.json`. With no `server_url`, the key is for the local service.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Login {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub server_url: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub api_key: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent_id: Option<String>,
    /// The active session.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session_id: Option<String>,
    #[serde(flatten)]
    pub others: Map<String, Value>,
}

impl Login {
    fn path() -> PathBuf {
        paths::client_dir().join("config.json")
    }

    pub fn load() -> Result<Self> {
        let saved: Self = files::read_json(&Self::path())?.unwrap_or_default();
        let set = |value: Option<String>| value.filter(|value| !value.is_empty());
        Ok(Self { server_url: set(saved.server_url), api_key: set(saved.api_key), ..saved })
    }

    pub fn save(&self) -> Result<()> {
        files::write_json(&Self::path(), self)
    }
}

#[derive(Subcommand)]
pub enum Auth {
    /// Check a key and save it. What is not given is asked for
    Login {
        /// The service's address, or `local`
        #[arg(long)]
        url: Option<String>,
        /// The API key. Leave it out to keep it out of your shell's history
        #[arg(long)]
        key: Option<String>,
    },
    /// Show whom commands act as
    Status,
    /// Forget the saved login, and go back to the local service
    Logout,
}

impl Auth {
    pub fn run(self, out: Output) -> Result<()> {
        match self {
            Self::Login { url, key } => {
                let url = url.map_or_else(|| ask("Service address [local]: ", false), Ok)?;
                let url = Some(url).filter(|url| !url.is_empty() && url != "local");
                let key = key.map_or_else(|| ask("API key: ", true), Ok)?;
                ensure!(!key.is_empty(), "a key is needed; `cg agents register` makes one");
                let client = Client::to(Target { url: url.clone(), key: Some(key.clone()) })?;
                let reply = client.get("/v1/agents/me")?;
                let agent_id = Some(Agent::deserialize(&reply)?.agent_id.to_string());
                Login { server_url: url, api_key: Some(key), agent_id, ..Default::default() }.save()?;
                out.show(&reply, |me: Agent| {
                    say!("Logged in to {} as {} of {}.", client.url, line(&me.name), line(me.org_id.as_str()))
                })
            }
            Self::Status => {
                let client = Client::connect()?;
                out.show(&client.get("/v1/agents/me")?, |me| agents::describe(&me, &client.url))
            }
            Self::Logout => {
                files::remove(&Login::path())?;
                out.show(&json!({ "logged_out": true }), |_: Value| say!("Logged out."))
            }
        }
    }
}

fn ask(question: &str, secret: bool) -> Result<String> {
    let mut answer = String::new();
    if stdin().is_terminal() {
        Term::stderr().write_str(question)?;
    }
    if stdin().is_terminal() && secret {
        answer = Term::stderr().read_secure_line()?;
    } else {
        stdin().read_line(&mut answer)?;
    }
    Ok(answer.trim().to_owned())
}
