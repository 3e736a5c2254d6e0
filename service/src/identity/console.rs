//! Signing a browser in. Its cookie is a random secret that stands for a key, so it ends when that does.

use cg_actors::clock;
use cg_domain::{
    Code, Result,
    core::sha256,
    identity::{
        caller::Caller,
        keys::{
            KeyDigest, {self},
        },
    },
};
use cg_sql::identity::console::{
    ConsoleLogin, {self},
};
use chrono::TimeDelta;

use super::{
    authenticate::{
        must_be_usable, {self},
    },
    sign_in::Token,
};
use crate::Service;

pub const COOKIE_LIFE: TimeDelta = TimeDelta::hours(12);
const LINK_LIFE: TimeDelta = TimeDelta::minutes(5);

/// Who is behind a cookie.
#[derive(Default)]
pub struct ConsoleVisitor {
    pub caller: Option<Caller>,
    /// Stands for the admin key that they have shown.
    pub operator_mark: Option<KeyDigest>,
}

/// Tells this installation's cookie from that of another on the same host.
pub fn cookie_name(service: &Service) -> String {
    format!("cg_session_{}", service.issuer.rsplit('-').next().unwrap_or_default())
}

pub fn new_cookie() -> String {
    keys::secret("", clock::random_bytes())
}

async fn add_login(service: &Service, login: ConsoleLogin, is_link: bool) -> Result<String> {
    let secret = new_cookie();
    let life = if is_link { LINK_LIFE } else { COOKIE_LIFE };
    console::insert(&service.db.system().await?, &sha256::digest(&secret), &login, is_link, clock::now() + life)
        .await
        .map(|()| secret)
}

/// Returns a cookie, or with `is_link` a code that can be traded for one, once.
pub async fn open_console(
    service: &Service,
    ConsoleVisitor { caller, operator_mark }: &ConsoleVisitor,
    is_link: bool,
) -> Result<String> {
    // A cookie has all of its key's scopes, and a token may have been given fewer.
    if caller.as_ref().is_some_and(|it| it.token_signer.is_some()) {
        return Err(Code::Forbidden.because("a token cannot open the console; use a key or a password"));
    }
    add_login(
        service,
        ConsoleLogin { key: caller.as_ref().map(|it| it.key.id), operator_mark: *operator_mark },
        is_link,
    )
    .await
}

/// For the token of a person who has just given their password, which is then thrown away.
pub async fn open_console_as_person(service: &Service, token: Token) -> Result<String> {
    let key = authenticate::authenticate(service, &token.jwt).await?.key.id;
    console::prolong(&service.db.system().await?, key, clock::now() + COOKIE_LIFE).await?;
    add_login(service, ConsoleLogin { key: Some(key), operator_mark: None }, false).await
}

pub async fn follow_console_link(service: &Service, code: &str) -> Result<String> {
    let login = console::take(&service.db.system().await?, &sha256::digest(code), true, clock::now()).await?;
    let spent = || Code::Unauthenticated.because("this link has been used or has expired; run `cg console` again");
    add_login(service, login.ok_or_else(spent)?, false).await
}

/// Nobody, for a cookie that is unknown or has ended.
pub async fn console_visitor(service: &Service, cookie: &str) -> Result<ConsoleVisitor> {
    let system = service.db.system().await?;
    let Some(ConsoleLogin { key, operator_mark }) =
        console::by_cookie(&system, &sha256::digest(cookie), clock::now()).await?
    else {
        return Ok(ConsoleVisitor::default());
    };
    let caller = match key {
        Some(key) => cg_sql::identity::keys::caller_by_id(&system, key).await?.and_then(|it| must_be_usable(it).ok()),
        None => None,
    };
    Ok(ConsoleVisitor { operator_mark: operator_mark.filter(|_| caller.is_some() == key.is_some()), caller })
}

pub async fn close_console(service: &Service, cookie: &str, caller: Option<&Caller>) -> Result<()> {
    console::take(&service.db.system().await?, &sha256::digest(cookie), false, clock::now()).await?;
    match caller.filter(|it| it.key.is_login) {
        Some(caller) => super::keys::revoke_key(service, caller, caller.key.id).await,
        None => Ok(()),
    }
}
