//! Signing a browser in to the console. The cookie is a random secret that refers to a key, and ends with that key.

use cg_actors::clock;
use cg_domain::{
    Code, Result,
    core::sha256,
    identity::{
        caller::Caller,
        keys::{self, KeyDigest},
    },
};
use cg_sql::identity::console::{self, ConsoleLogin};
use chrono::TimeDelta;

use super::{
    authenticate::{self, must_be_usable},
    sign_in::Token,
};
use crate::Service;

pub const COOKIE_LIFE: TimeDelta = TimeDelta::hours(12);
const LINK_LIFE: TimeDelta = TimeDelta::minutes(5);

/// Who is behind a cookie.
#[derive(Default)]
pub struct ConsoleVisitor {
    pub caller: Option<Caller>,
    /// A digest that identifies the admin key, if the visitor gave it.
    pub operator_mark: Option<KeyDigest>,
}

/// Includes the installation's id, so that two installations on one host keep separate cookies.
pub fn cookie_name(service: &Service) -> String {
    format!("cg_session_{}", service.issuer.rsplit('-').next().unwrap_or_default())
}

pub fn new_cookie() -> String {
    keys::secret("", clock::random_bytes())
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
    if caller.as_ref().is_some_and(|it| it.key.user.is_some()) {
        return Err(Code::Forbidden.because("a key for one user cannot open the console"));
    }
    add_login(
        service,
        ConsoleLogin { key: caller.as_ref().map(|it| it.key.id), operator_mark: *operator_mark },
        is_link,
    )
    .await
}

/// Returns a cookie for a person who has just signed in with a password. Their token is then discarded.
pub async fn open_console_as_person(service: &Service, token: Token) -> Result<String> {
    let key = authenticate::authenticate(service, &token.jwt).await?.key.id;
    console::prolong(&service.db.system().await?, key, clock::now() + COOKIE_LIFE).await?;
    add_login(service, ConsoleLogin { key: Some(key), operator_mark: None }, false).await
}

/// Exchanges a one-time code for a cookie.
pub async fn follow_console_link(service: &Service, code: &str) -> Result<String> {
    let login = console::take(&service.db.system().await?, &sha256::digest(code), true, clock::now()).await?;
    let spent = || Code::Unauthenticated.because("this link has been used or has expired; run `cg console` again");
    add_login(service, login.ok_or_else(spent)?, false).await
}

/// The visitor behind a cookie, who is anonymous if the cookie is unknown or has expired.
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
    let caller = caller.map(|caller| Caller { is_in_console: true, ..caller });
    Ok(ConsoleVisitor { operator_mark: operator_mark.filter(|_| caller.is_some() == key.is_some()), caller })
}

/// Ends the cookie, and the login behind it if there is one.
pub async fn close_console(service: &Service, cookie: &str, caller: Option<&Caller>) -> Result<()> {
    console::take(&service.db.system().await?, &sha256::digest(cookie), false, clock::now()).await?;
    match caller.filter(|it| it.key.is_login) {
        Some(caller) => super::keys::revoke_key(service, caller, caller.key.id).await,
        None => Ok(()),
    }
}

async fn add_login(service: &Service, login: ConsoleLogin, is_link: bool) -> Result<String> {
    let secret = new_cookie();
    let life = if is_link { LINK_LIFE } else { COOKIE_LIFE };
    console::insert(&service.db.system().await?, &sha256::digest(&secret), &login, is_link, clock::now() + life)
        .await
        .map(|()| secret)
}
