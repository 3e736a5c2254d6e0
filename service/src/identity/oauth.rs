//! OAuth grants: a person's consent, and the codes and refresh tokens by which a client uses it.

use cg_actors::{
    clock,
    tenant::{UnitOfWork, Write},
};
use cg_domain::{
    Code, Error, Result,
    core::{ids::KeyId, limits::TOKEN_SECONDS_MAX, sha256},
    identity::{
        caller::Caller,
        keys::{self, Key, KeyDigest, KeyScope, NewKeyParams},
        oauth::{self, Authorization, GRANTABLE_SCOPES},
    },
};
use cg_sql::identity::oauth::{self as grants, Grant, Rotation};
use chrono::TimeDelta;

use super::{
    Token,
    authenticate::{authenticate_at, must_be_usable},
    keys::{must_have_room, must_make_keys, revoke_key},
    sign_in::issue_token_for,
};
use crate::Service;

const CODE_LIFE: TimeDelta = TimeDelta::minutes(5);
/// A grant ends when it has not been refreshed for this long.
const IDLE_LIFE: TimeDelta = TimeDelta::days(90);
/// A client may refresh from two threads at once. The loser is refused, but is not taken for a thief.
const REFRESH_RACE: TimeDelta = TimeDelta::seconds(30);
const CODE_PREFIX: &str = "cgc_";
const REFRESH_PREFIX: &str = "cgr_";
/// Separates a refresh token's family from its own secret. Base64url does not use it.
const FAMILY_END: char = '~';

#[derive(Debug)]
pub struct Tokens {
    pub access: Token,
    pub refresh: String,
}

/// The scopes that the caller could grant.
pub fn grantable_scopes(caller: &Caller) -> Result<Vec<KeyScope>> {
    caller.must_be_active()?;
    must_make_keys(caller)?;
    Ok(KeyScope::common(&caller.key.scopes, GRANTABLE_SCOPES))
}

/// Records the caller's consent, and returns the authorization code.
pub async fn grant(service: &Service, caller: &Caller, request: &Authorization, chosen: &[KeyScope]) -> Result<String> {
    let scopes = Some(KeyScope::common(chosen, &grantable_scopes(caller)?));
    let now = clock::now();
    let params = NewKeyParams { name: request.grant_name(), scopes, ..NewKeyParams::default() };
    let key = caller.key.make(params, &[], clock::new_id(), now)?;
    let key = Key { is_grant: true, ..key.narrowed(GRANTABLE_SCOPES, Some(now + CODE_LIFE)) };
    let code = keys::secret(CODE_PREFIX, clock::random_bytes());
    let write = AddGrant { caller: caller.clone(), key, request: request.clone(), code: sha256::digest(&code) };
    service.tenants.write(&caller.org.id, write).await.map(|()| code)
}

/// Exchanges a code for tokens. A code that comes twice may have been stolen, so its grant is then revoked.
pub async fn exchange_code(
    service: &Service,
    client_id: &str,
    code: &str,
    verifier: &str,
    redirect_uri: Option<&str>,
) -> Result<Tokens> {
    let found = grants::by_code(&service.db.system().await?, &sha256::digest(code)).await?;
    let grant = of_client(found, client_id, "code")?;
    if oauth::code_challenge(verifier) != grant.code_challenge {
        return Err(refused("the `code_verifier` does not match the challenge"));
    }
    if redirect_uri.is_some_and(|uri| !oauth::is_same_url(uri, &grant.redirect_uri)) {
        return Err(refused("the `redirect_uri` is not the one that the code was sent to"));
    }
    let family = keys::secret(REFRESH_PREFIX, clock::random_bytes());
    if let Some(tokens) = issue(service, &grant, &family, None).await? {
        return Ok(tokens);
    }
    end(service, grant.key).await?;
    Err(refused("this code has been used, so its grant is revoked; connect again"))
}

/// Exchanges a refresh token for new tokens. One that comes again later revokes its grant.
pub async fn refresh(service: &Service, client_id: &str, token: &str) -> Result<Tokens> {
    let grant = of_client(of_refresh_token(service, token).await?, client_id, "refresh token")?;
    if let Some(tokens) = issue(service, &grant, family(token), Some(sha256::digest(token))).await? {
        return Ok(tokens);
    }
    // Read again, since the winner of a race may have refreshed after the first read.
    let refreshed_at = of_refresh_token(service, token).await?.and_then(|grant| grant.refreshed_at);
    if refreshed_at.is_some_and(|at| clock::now() < at + REFRESH_RACE) {
        return Err(refused("this refresh token has been used"));
    }
    end(service, grant.key).await?;
    Err(refused("this refresh token has been used, so its grant is revoked; connect again"))
}

/// Ends the grant behind a refresh token or an access token. An unknown token is no error (RFC 7009).
pub async fn revoke(service: &Service, token: &str, resource: &str) -> Result<()> {
    if let Some(grant) = of_refresh_token(service, token).await? {
        return end(service, grant.key).await;
    }
    match authenticate_at(service, token, Some(resource)).await {
        Ok(caller) if caller.key.is_grant => end(service, caller.key.id).await,
        Err(error) if error.code.status() >= 500 => Err(error),
        _ => Ok(()),
    }
}

fn family(refresh_token: &str) -> &str {
    refresh_token.split(FAMILY_END).next().unwrap_or_default()
}

async fn of_refresh_token(service: &Service, token: &str) -> Result<Option<Grant>> {
    grants::by_family(&service.db.system().await?, &sha256::digest(family(token))).await
}

fn of_client(grant: Option<Grant>, client_id: &str, credential: &str) -> Result<Grant> {
    grant
        .filter(|grant| grant.client_digest == sha256::digest(client_id))
        .ok_or_else(|| refused(format!("this {credential} is unknown, revoked or another client's")))
}

/// `None` if `previous` is not the grant's current refresh token.
async fn issue(service: &Service, grant: &Grant, family: &str, previous: Option<KeyDigest>) -> Result<Option<Tokens>> {
    let holder = holder(service, grant.key).await?.ok_or_else(|| refused("this grant has been revoked"))?;
    let Caller { agent, key, org, .. } = must_be_usable(holder)?;
    let refresh = keys::secret(&format!("{family}{FAMILY_END}"), clock::random_bytes());
    let rotation = Rotation { family: sha256::digest(family), previous, next: sha256::digest(&refresh) };
    let now = clock::now();
    let rotated = grants::rotate(&service.db.tenant(&org.id).await?, key.id, &rotation, now, now + IDLE_LIFE).await?;
    let Some(grant_expiry) = rotated else { return Ok(None) };
    let expires_at = Some(grant_expiry.min(now + TimeDelta::seconds(TOKEN_SECONDS_MAX as i64)));
    let access = issue_token_for(service, agent, Key { expires_at, ..key }, &grant.resource).await?;
    Ok(Some(Tokens { access, refresh }))
}

async fn holder(service: &Service, grant: KeyId) -> Result<Option<Caller>> {
    cg_sql::identity::keys::caller_by_id(&service.db.system().await?, grant).await
}

async fn end(service: &Service, grant: KeyId) -> Result<()> {
    match holder(service, grant).await? {
        Some(caller) => revoke_key(service, &caller, grant).await,
        None => Ok(()),
    }
}

fn refused(why: impl Into<String>) -> Error {
    Code::Unauthenticated.because(why.into())
}

struct AddGrant {
    caller: Caller,
    key: Key,
    request: Authorization,
    code: KeyDigest,
}

impl Write for AddGrant {
    type Output = ();

    async fn apply(&self, unit: &mut UnitOfWork) -> Result<()> {
        let Self { caller, key, request, code } = self;
        must_have_room(&cg_sql::identity::keys::list(&unit.tx, caller.agent.id).await?)?;
        cg_sql::identity::keys::insert(&unit.tx, caller.agent.id, key, None).await?;
        grants::insert(&unit.tx, key.id, request, code, caller.key.max_child_expiry()).await?;
        let entry = unit.entry("connect_app", &caller.principal()).with("key_id", key.id);
        unit.audit(entry.with("host", request.redirect_host()).with("scopes", KeyScope::join(&key.scopes)));
        Ok(())
    }
}
