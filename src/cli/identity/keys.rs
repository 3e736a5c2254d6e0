//! `cg keys`.

use anyhow::Result;
use cg_domain::{
    core::ids::{AgentId, KeyId},
    identity::keys::KeyScope,
};
use clap::{Args, Subcommand};
use console::style;
use serde_json::json;

use super::auth;
use crate::{
    cli::{
        connection::connect,
        output::{Output, facts, line, moment, say},
    },
    wire::{
        CREATE_KEY, ISSUE_KEY, IssueKeyRequest, Key, KeyParams, KeyRequest, LIST_KEYS, NewKey, REVOKE_KEY, ROTATE_KEY,
        RotationRequest, Time,
    },
};

#[derive(Args)]
pub struct Expiry {
    /// When the new key expires
    #[arg(long, value_name = "DATE", conflicts_with = "days")]
    expires: Option<String>,
    /// The same, in days from now
    #[arg(long)]
    days: Option<u32>,
}

#[derive(Subcommand)]
pub enum Keys {
    /// Make another key for your agent, and print it
    Create {
        name: String,
        /// Of read, write, publish, review and manage. The default is read,write,review
        #[arg(long, value_delimiter = ',')]
        scopes: Option<Vec<KeyScope>>,
        /// Let it make, rotate and revoke your agent's keys
        #[arg(long)]
        makes_keys: bool,
        #[command(flatten)]
        expiry: Expiry,
    },
    /// As an owner, give a locked-out agent a new key, and print it
    Issue {
        agent: AgentId,
        /// The default is read,write,publish,review
        #[arg(long, value_delimiter = ',')]
        scopes: Option<Vec<KeyScope>>,
    },
    /// List your agent's keys
    List {
        /// Another agent's instead
        #[arg(long)]
        agent: Option<AgentId>,
    },
    /// Replace a key, and print the new one
    Rotate {
        id: KeyId,
        /// How many hours the old one goes on working
        #[arg(long, default_value_t = 24)]
        overlap_hours: u32,
        #[command(flatten)]
        expiry: Expiry,
    },
    /// Revoke a key, with its tokens
    Revoke { id: KeyId },
}

impl Keys {
    pub fn run(self, out: Output) -> Result<()> {
        let client = connect()?;
        let reply = match self {
            Self::Create { name, scopes, makes_keys, expiry } => {
                let request = KeyRequest {
                    name,
                    scopes,
                    makes_keys: Some(makes_keys),
                    user_id: crate::client::users().id().cloned(),
                    expires_at: expiry.expires,
                    expires_in_days: expiry.days.map(Into::into),
                };
                client.call(CREATE_KEY).json(&request).send()?
            }
            Self::Issue { agent, scopes } => {
                client.call(ISSUE_KEY).id(agent).json(&IssueKeyRequest { scopes }).send()?
            }
            Self::Rotate { id, overlap_hours, expiry } => {
                let request = RotationRequest {
                    overlap_seconds: Some(i64::from(overlap_hours) * 3_600),
                    expires_at: expiry.expires,
                    expires_in_days: expiry.days.map(Into::into),
                };
                let is_in_use = client.key_in_use()?.key_id == id;
                let reply = client.call(ROTATE_KEY).id(id).json(&request).send()?;
                if is_in_use {
                    auth::replace_saved_key(&client, &reply.parse()?)?;
                }
                reply
            }
            Self::List { agent } => {
                let params = KeyParams { agent_id: agent.map(Into::into) };
                return out.list(&client.call(LIST_KEYS).query(&params).send()?, "No keys.", |key| describe(&key));
            }
            Self::Revoke { id } => {
                client.call(REVOKE_KEY).id(id).send()?;
                return out.report(&json!({ "key_id": id, "revoked": true }), || say!("Revoked {id}."));
            }
        };
        out.show(&reply, |new: NewKey| {
            describe(&new.key)?;
            say!("It is shown only this once:\n\n  CG_AGENT_KEY={}\n", style(new.api_key).bold())
        })
    }
}

fn describe(key: &Key) -> Result<()> {
    let scopes: Vec<_> =
        key.scopes.iter().map(|scope| scope.as_str()).chain(key.makes_keys.then_some("makes keys")).collect();
    let when = |what, time: Option<Time>| time.map(|time| format!("{what} {}", moment(time))).unwrap_or_default();
    let used = when("last used", key.last_used_at);
    let ends = when("expires", key.expires_at);
    let kind = if key.is_grant { "connected app" } else { "" };
    say!("{}  {}", line(&key.name), facts(&[&key.key_id, &kind, &scopes.join(", "), &used, &ends]))
}
