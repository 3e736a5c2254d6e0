//! Signing a browser in. Its cookie is a random secret that stands for a key, so it ends when that does.

use cg_domain::{
    Code, Result,
    caller::Caller,
    keys::{self, KeyDigest},
};
use cg_sql::console::{self, ConsoleLogin};
use chrono::TimeDelta;

use super::admission::must_be_good;
use crate::{Service, clock};

pub const COOKIE_LIFE: TimeDelta = TimeDelta::hours(12);
const LINK_LIFE: TimeDelta = TimeDelta::minutes(5);

/// Who is behind a cookie.
#[derive(Default)]
pub struct ConsoleVisitor {
    pub caller: Option<Caller>,
    /// Stands for the admin key that they have shown.
    pub operator_mark: Option<KeyDigest>,
}

impl Service {
    /// Tells this installation's cookie from that of another on the same host.
    pub fn cookie_name(&self) -> String {
        format!("cg_session_{}", self.issuer.rsplit('-').next().unwrap_or_default())
    }

    pub fn new_cookie() -> String {
        keys::secret("", clock::random_bytes())
    }

    async fn add_login(&self, login: ConsoleLogin, is_link: bool) -> Result<String> {
        let secret = Self::new_cookie();
        let life = if is_link { LINK_LIFE } else { COOKIE_LIFE };
        console::insert(&self.db.system().await?, &keys::digest(&secret), &login, is_link, clock::now() + life)
            .await
            .map(|()| secret)
    }

    /// Returns a cookie, or with `is_link` a code that can be traded for one, once.
    pub async fn open_console(
        &self,
        ConsoleVisitor { caller, operator_mark }: &ConsoleVisitor,
        is_link: bool,
    ) -> Result<String> {
        // A cookie has all of its key's scopes, and a token may have been given fewer.
        if caller.as_ref().is_some_and(|it| it.token_signer.is_some()) {
            return Err(Code::Forbidden.because("a token cannot open the console; use a key or a password"));
        }
        self.add_login(
            ConsoleLogin { key: caller.as_ref().map(|it| it.key.id), operator_mark: *operator_mark },
            is_link,
        )
        .await
    }

    /// For the token of a person who has just given their password, which is then thrown away.
    pub async fn open_console_as_person(&self, token: super::Token) -> Result<String> {
        let key = self.authenticate(&token.jwt).await?.key.id;
        console::prolong(&self.db.system().await?, key, clock::now() + COOKIE_LIFE).await?;
        self.add_login(ConsoleLogin { key: Some(key), operator_mark: None }, false).await
    }

    pub async fn follow_console_link(&self, code: &str) -> Result<String> {
        let login = console::take(&self.db.system().await?, &keys::digest(code), true, clock::now()).await?;
        let spent = || Code::Unauthenticated.because("this link has been used or has expired; run `cg console` again");
        self.add_login(login.ok_or_else(spent)?, false).await
    }

    /// Nobody, for a cookie that is unknown or has ended.
    pub async fn visitor(&self, cookie: &str) -> Result<ConsoleVisitor> {
        let system = self.db.system().await?;
        let Some(ConsoleLogin { key, operator_mark }) =
            console::by_cookie(&system, &keys::digest(cookie), clock::now()).await?
        else {
            return Ok(ConsoleVisitor::default());
        };
        let caller = match key {
            Some(key) => cg_sql::keys::caller_by_id(&system, key).await?.and_then(|it| must_be_good(it).ok()),
            None => None,
        };
        Ok(ConsoleVisitor { operator_mark: operator_mark.filter(|_| caller.is_some() == key.is_some()), caller })
    }

    pub async fn close_console(&self, cookie: &str, caller: Option<&Caller>) -> Result<()> {
        console::take(&self.db.system().await?, &keys::digest(cookie), false, clock::now()).await?;
        match caller.filter(|it| it.key.is_login) {
            Some(caller) => self.revoke_key(caller, caller.key.id).await,
            None => Ok(()),
        }
    }
}
