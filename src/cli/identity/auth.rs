//! `cg auth`, and the saved login.

use std::io::{IsTerminal, stdin};

use anyhow::{Result, ensure};
use cg_domain::identity::keys::KeyScope;
use clap::Subcommand;
use serde::Serialize;
use serde_json::json;

use super::agents;
use crate::{
    cli::{
        connection::{connect, connect_to},
        options::ask,
        output::{Output, line, note, say},
    },
    client::{Client, Target, login::SavedLogin, variable},
    local::files,
    wire::{
        Agent, CHANGE_PASSWORD, CREATE_KEY, CREATE_TOKEN, Endpoint, JOIN_ORG, JoinRequest, KeyRequest, NewKey,
        PasswordRequest, REVOKE_KEY, SIGN_OUT, Token, TokenRequest,
    },
};

/// Saves the successor of the key in use after a rotation. The local owner's key is saved by the service itself.
pub fn replace_saved_key(client: &Client, new: &NewKey) -> Result<()> {
    let login = SavedLogin::load()?;
    if login.api_key == client.key {
        SavedLogin { api_key: Some(new.api_key.clone()), ..login }.save()?;
        note("Commands on this machine now use the new key.");
    }
    Ok(())
}

#[derive(Subcommand)]
pub enum Auth {
    /// Log in with an API key, or with --email as a person. What is not given is asked for
    Login {
        /// The service's address, or `local`
        #[arg(long)]
        url: Option<String>,
        /// The API key. Leave it out to keep it out of your shell's history
        #[arg(long, conflicts_with = "email")]
        key: Option<String>,
        /// Sign in with this address and a password
        #[arg(long)]
        email: Option<String>,
        /// The org that the address belongs to
        #[arg(long, requires = "email")]
        org: Option<String>,
    },
    /// Accept an invitation, choose a password and log in
    Join {
        invitation: String,
        /// The service's address, or `local`
        #[arg(long)]
        url: Option<String>,
        /// What your memories are signed with. The default is the start of your address
        #[arg(long)]
        name: Option<String>,
    },
    /// Change your password
    Password,
    /// Print a short-lived token
    Token {
        /// Fewer than the key has: read, write, publish, review, manage
        #[arg(long, value_delimiter = ',')]
        scopes: Option<Vec<KeyScope>>,
        /// How long it lasts, up to 3600
        #[arg(long)]
        seconds: Option<u32>,
    },
    /// Show whom commands act as
    Status,
    /// Forget the saved login, and go back to the local service
    Logout,
}

impl Auth {
    pub fn run(self, out: Output) -> Result<()> {
        match self {
            Self::Login { url, key, email: None, .. } => {
                let url = service_url(url)?;
                let key = given(key, "API key: ", true)?;
                ensure!(
                    !key.is_empty(),
                    "a key is needed; `cg agents register` makes one, and a person logs in with --email"
                );
                save(url, key, false, out)
            }
            Self::Login { url, email: Some(email), org, .. } => {
                let url = service_url(url)?;
                let org = given(org, "Org: ", false)?;
                let password = ask("Password: ", true)?;
                let request = TokenRequest {
                    org_id: Some(org),
                    email: Some(email),
                    password: Some(password),
                    ..Default::default()
                };
                sign_in(url, CREATE_TOKEN, &request, out)
            }
            Self::Join { invitation, url, name } => {
                let url = service_url(url)?;
                sign_in(url, JOIN_ORG, &JoinRequest { invitation, name, password: new_password()? }, out)
            }
            Self::Password => {
                let client = connect()?;
                let password = ask("Present password: ", true)?;
                client
                    .call(CHANGE_PASSWORD)
                    .json(&PasswordRequest { password, new_password: new_password()? })
                    .send()?;
                out.report(&json!({ "changed": true }), || say!("Changed. Your keys still work; see `cg keys list`."))
            }
            Self::Token { scopes, seconds } => {
                let request = TokenRequest { scopes, expires_in: seconds.map(Into::into), ..Default::default() };
                let reply = connect()?.call(CREATE_TOKEN).json(&request).send()?;
                out.show(&reply, |token: Token| say!("{}", token.access_token))
            }
            Self::Status => {
                let client = connect()?;
                out.show(&client.own_agent()?, |me| agents::describe(&me, &client.url))
            }
            Self::Logout => {
                SavedLogin::load().into_iter().for_each(revoke);
                files::remove(&SavedLogin::path())?;
                out.report(&json!({ "logged_out": true }), || say!("Logged out."))
            }
        }
    }
}

/// Revokes the key if signing in created it, because only this machine has it.
fn revoke(SavedLogin { server_url: url, api_key: key, is_signed_in, .. }: SavedLogin) {
    let end = |client: Client| client.call(REVOKE_KEY).id(client.key_in_use()?.key_id).send();
    if is_signed_in && let Err(error) = connect_to(Target { url, key }).and_then(end) {
        note(&format!("The key that this machine signed in with was not revoked: {error:#}"));
    }
}

fn given(value: Option<String>, question: &str, is_secret: bool) -> Result<String> {
    Ok(value.map_or_else(|| ask(question, is_secret), Ok)?.trim().to_owned())
}

/// `None` is the local service.
fn service_url(url: Option<String>) -> Result<Option<String>> {
    let url = given(url.or_else(|| variable("CG_SERVER_URL")), "Service address [local]: ", false)?;
    Ok(Some(url).filter(|url| !url.is_empty() && url != "local"))
}

fn new_password() -> Result<String> {
    let password = ask("New password: ", true)?;
    ensure!(!stdin().is_terminal() || password == ask("Once more: ", true)?, "the two passwords differ");
    Ok(password)
}

/// Trades the password for a token, and the token for an API key for this machine. Only that key is saved.
fn sign_in<Body: Serialize>(
    url: Option<String>,
    endpoint: Endpoint<(), (), Body, Token>,
    body: &Body,
    out: Output,
) -> Result<()> {
    let address = connect_to(Target { url: url.clone(), key: None })?.url;
    let token = Client::new(&address, None)?.call(endpoint).json(body).send()?.parse()?;
    let person = Client::new(&address, Some(token.access_token))?;
    let name = format!("cg on {}", rustix::system::uname().nodename().to_string_lossy());
    let request = KeyRequest { name, scopes: Some(token.scopes), makes_keys: Some(true), ..Default::default() };
    let key = person.call(CREATE_KEY).json(&request).send()?.parse()?;
    person.call(SIGN_OUT).send()?;
    save(url, key.api_key, true, out)
}

fn save(url: Option<String>, key: String, is_signed_in: bool, out: Output) -> Result<()> {
    let client = connect_to(Target { url: url.clone(), key: Some(key.clone()) })?;
    let reply = client.own_agent()?;
    let agent_id = Some(reply.parse()?.agent_id.to_string());
    let earlier = SavedLogin::load().ok().filter(|it| it.api_key.as_ref() != Some(&key));
    SavedLogin { server_url: url, api_key: Some(key), agent_id, is_signed_in, ..Default::default() }.save()?;
    earlier.into_iter().for_each(revoke);
    out.show(&reply, |me: Agent| {
        say!("Logged in to {} as {} of {}.", client.url, line(&me.name), line(me.org_id.as_str()))
    })
}
