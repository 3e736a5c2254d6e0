//! Tokens, for a key or for a person's password, and the keys that sign them.

use std::{net::IpAddr, time::Duration};

use cg_actors::{
    clock,
    tenant::{UnitOfWork, Write},
};
use cg_domain::{
    Code, Error, Result,
    core::{
        ids::OrgId,
        limits::{self, TOKEN_SECONDS_MAX},
        time::Timestamp,
        user::UserId,
    },
    identity::{
        agent::{Agent, AgentStatus},
        caller::Caller,
        keys::{Key, KeyScope, NewKeyParams},
        people::{self, Password},
    },
};
use cg_sql::{
    db::instance::{self, Purpose, SigningKey},
    identity::{agents, keys, people::Account},
};
use chrono::TimeDelta;

use super::tokens::{self, AUDIENCE, Claims};
use crate::{Service, admission::RateLimit};

const TOKEN_SECONDS: usize = 900;
/// Password attempts from one IP address for one account, since its last success.
const GUESSES: (i64, Duration) = (10, Duration::from_secs(900));
/// Attempts for one account from anywhere. Higher, so that one attacker cannot lock the owner out.
const ACCOUNT_GUESSES: (i64, Duration) = (100, Duration::from_secs(3_600));
/// Attempts from one IP address for all accounts.
const ADDRESS_GUESSES: (i64, Duration) = (120, Duration::from_secs(60));

#[derive(Debug, Clone, Default)]
pub struct NewTokenParams {
    pub scopes: Option<Vec<KeyScope>>,
    pub seconds: Option<i64>,
    pub user: Option<UserId>,
}

#[derive(Debug)]
pub struct Token {
    pub jwt: String,
    pub agent: Agent,
    pub scopes: Vec<KeyScope>,
    pub user: Option<UserId>,
    pub expires_at: Timestamp,
}

impl NewTokenParams {
    /// `key`, narrowed to the token's scopes, user and lifetime.
    fn narrow(self, key: &Key, now: Timestamp) -> Result<Key> {
        let seconds = limits::count("expires_in", self.seconds, TOKEN_SECONDS, TOKEN_SECONDS_MAX)?;
        let params =
            NewKeyParams { name: key.name.clone(), scopes: self.scopes, user: self.user, ..NewKeyParams::default() };
        let Key { scopes, user, .. } = key.make(params, KeyScope::ALL, key.id, now)?;
        Ok(key.clone().narrowed(&scopes, Some(now + TimeDelta::seconds(seconds as i64))).bound_to(user))
    }
}

/// Issues a token with at most the scopes of the caller's key.
pub async fn token_for_key(service: &Service, caller: &Caller, params: NewTokenParams) -> Result<Token> {
    if caller.token_signer.is_some() {
        return Err(Code::Forbidden.because("a token cannot be traded for another; send a key or a password"));
    }
    let params = NewTokenParams { user: caller.users.owner_of_new(params.user)?, ..params };
    issue_token(service, caller.agent.clone(), params.narrow(&caller.key, clock::now())?).await
}

/// Issues a token for a person's password. Attempts are rate limited by account and by IP address.
pub async fn sign_in(
    service: &Service,
    org: &str,
    email: &str,
    password: &str,
    from: IpAddr,
    params: NewTokenParams,
) -> Result<Token> {
    let org = org_meant_by(service, OrgId::parse("org_id", org)?).await?;
    let email = people::email(email)?;
    let account = check_password(service, &org, &email, password, from).await?;
    log_in(service, &org, account, params).await
}

pub async fn has_password(service: &Service, caller: &Caller) -> Result<bool> {
    let org = &caller.org.id;
    Ok(cg_sql::identity::people::of_agent(&service.db.tenant(org).await?, org, caller.agent.id).await?.is_some())
}

/// Ends the person's other logins. Their API keys stay.
pub async fn change_password(service: &Service, caller: &Caller, current: &str, new: &str, from: IpAddr) -> Result<()> {
    super::keys::must_make_keys(caller)?;
    let org = &caller.org.id;
    let new = Password::chosen("new_password", new)?;
    let account = cg_sql::identity::people::of_agent(&service.db.tenant(org).await?, org, caller.agent.id).await?;
    let email = account.ok_or_else(|| Code::Forbidden.because("only a person who signs in has a password"))?.email;
    let account = check_password(service, org, &email, current, from).await?;
    let password_hash = service.identity.passwords.hash(new).await?;
    service.tenants.write(org, ChangePassword { caller: caller.clone(), account, password_hash }).await
}

/// The keys that sign checkpoints, current and retired.
pub async fn checkpoint_keys(service: &Service) -> Result<Vec<SigningKey>> {
    instance::keys(&service.db.system().await?, Purpose::Checkpoints).await
}

/// The keys that verify tokens.
pub async fn token_keys(service: &Service) -> Result<Vec<SigningKey>> {
    instance::keys(&service.db.system().await?, Purpose::Tokens).await
}

/// Replaces the signing keys. For the operator. With `end_tokens`, issued tokens stop working at once.
pub async fn rotate_signing_keys(service: &Service, end_tokens: bool) -> Result<()> {
    let system = service.db.system().await?;
    let now = clock::now();
    // Later than any key was made, whatever the clock of the node that made it.
    let all = now + TimeDelta::days(1);
    instance::retire_keys(&system, Purpose::Checkpoints, all, now).await?;
    instance::retire_keys(&system, Purpose::Tokens, all, now).await?;
    if end_tokens {
        instance::withdraw_token_keys(&system, all).await?;
    }
    service.keyring.replenish(&system).await
}

pub(super) async fn log_in(service: &Service, org: &OrgId, account: Account, params: NewTokenParams) -> Result<Token> {
    let (agent, login) = service.tenants.write(org, CreateLogin { account, params }).await?;
    issue_token(service, agent, login).await
}

/// The name's letter case counts only if several orgs differ by it alone.
async fn org_meant_by(service: &Service, typed: OrgId) -> Result<OrgId> {
    let alike = cg_sql::db::tenants::named_alike(&service.db.system().await?, &typed).await?;
    Ok(<[_; 1]>::try_from(alike).map_or(typed, |[only]| only))
}

fn wrong_password() -> Error {
    Code::Unauthenticated.because("the org, address or password is wrong")
}

async fn check_password(service: &Service, org: &OrgId, email: &str, password: &str, from: IpAddr) -> Result<Account> {
    let rate_limit = |of, whose: String, (limit, window)| RateLimit::new(of, whose, limit, window);
    let guesses = rate_limit("wrong passwords", format!("{org}\n{email}\n{from}"), GUESSES);
    let all = [
        guesses,
        rate_limit("sign-ins to this account", format!("{org}\n{email}"), ACCOUNT_GUESSES),
        rate_limit("sign-ins from this address", from.to_string(), ADDRESS_GUESSES),
    ];
    service.rate_limiter.spend(&all).await.must_allow()?;
    let account = cg_sql::identity::people::by_email(&service.db.tenant(org).await?, org, email).await?;
    let hash = account.as_ref().map(|account| account.password_hash.clone());
    let is_right = service.identity.passwords.matches(Password::typed(password)?, hash).await?;
    let account = account.filter(|_| is_right).ok_or_else(wrong_password)?;
    service.rate_limiter.reset(&guesses).await;
    Ok(account)
}

async fn issue_token(service: &Service, agent: Agent, key: Key) -> Result<Token> {
    issue_token_for(service, agent, key, AUDIENCE).await
}

/// The token has the scopes and the expiry of `key`.
pub(super) async fn issue_token_for(service: &Service, agent: Agent, key: Key, audience: &str) -> Result<Token> {
    let now = clock::now();
    let scopes = key.scopes;
    let claims = Claims {
        iss: service.issuer.clone(),
        aud: audience.into(),
        sub: agent.id,
        org: agent.org.clone(),
        key: key.id,
        scope: KeyScope::join(&scopes),
        user_id: key.user.clone(),
        iat: now.timestamp(),
        iat_micros: key.user.as_ref().map(|_| now.timestamp_micros()),
        exp: key.expires_at.unwrap_or(now).timestamp(),
    };
    let seed = service.keyring.seed(&service.db.system().await?, Purpose::Tokens).await?;
    let expires_at = Timestamp::from_timestamp(claims.exp, 0).unwrap_or(now);
    Ok(Token { jwt: tokens::sign(&claims, &seed)?, agent, scopes, user: key.user, expires_at })
}

/// A password may have been changed, or its person removed, while it was being checked.
async fn must_be_current(unit: &UnitOfWork, account: &Account) -> Result<()> {
    let current = cg_sql::identity::people::of_agent(&unit.tx, unit.tx.org(), account.agent).await?;
    current.filter(|it| it.password_hash == account.password_hash).map(drop).ok_or_else(wrong_password)
}

struct CreateLogin {
    account: Account,
    params: NewTokenParams,
}

impl Write for CreateLogin {
    type Output = (Agent, Key);

    async fn apply(&self, unit: &mut UnitOfWork) -> Result<Self::Output> {
        must_be_current(unit, &self.account).await?;
        let agent = agents::get(&unit.tx, unit.tx.org(), self.account.agent).await?;
        if agent.status != AgentStatus::Active {
            return Err(Code::Suspended.because("this person is suspended"));
        }
        let scopes = agent.role.ok_or_else(wrong_password)?.scopes().to_vec();
        let whole = Key { scopes, is_login: true, ..Key::unbounded(clock::new_id(), "sign-in", unit.now) };
        let login = self.params.clone().narrow(&whole, unit.now)?;
        keys::insert(&unit.tx, agent.id, &login, None).await?;
        unit.audit(unit.entry("sign_in", &agent.principal()));
        Ok((agent, login))
    }
}

struct ChangePassword {
    caller: Caller,
    account: Account,
    password_hash: String,
}

impl Write for ChangePassword {
    type Output = ();

    async fn apply(&self, unit: &mut UnitOfWork) -> Result<()> {
        must_be_current(unit, &self.account).await?;
        let person = self.caller.principal();
        cg_sql::identity::people::save(
            &unit.tx,
            &Account { password_hash: self.password_hash.clone(), ..self.account.clone() },
        )
        .await?;
        keys::end_logins(&unit.tx, person.agent, Some(self.caller.key.id)).await?;
        unit.audit(unit.entry("change_password", &person));
        Ok(())
    }
}
