//! Tokens, passwords and console sign-in. A type that holds a password has no `Debug`.

use cg_domain::core::user::UserId;
use cg_domain::{
    Code, Result,
    core::ids::{AgentId, OrgId},
    identity::{keys::KeyScope, people::Role},
    sessions::chain::base64,
};
use cg_service::{
    clock,
    identity::{self, Invitee, NewTokenParams},
};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::wire::{InvitationRequest, Time};

#[derive(Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct TokenRequest {
    /// With `email` and `password`, in place of an API key.
    pub org_id: Option<String>,
    pub email: Option<String>,
    pub password: Option<String>,
    /// The default is all that the key or the person has.
    pub scopes: Option<Vec<KeyScope>>,
    /// The only end user that the token can act for. Such a token may only read and write.
    #[schema(value_type = Option<String>)]
    pub user_id: Option<UserId>,
    /// In seconds, up to 3,600. The default is 900.
    pub expires_in: Option<i64>,
}

impl TokenRequest {
    /// The org, the email and the password. `None` if the request has none of them.
    pub fn login(&self) -> Result<Option<[&str; 3]>> {
        match [&self.org_id, &self.email, &self.password] {
            [None, None, None] => Ok(None),
            [Some(org), Some(email), Some(password)] => Ok(Some([org, email, password])),
            [None, ..] => Err(Code::MissingField.at("org_id", "is required to sign in")),
            [_, None, _] => Err(Code::MissingField.at("email", "is required to sign in")),
            _ => Err(Code::MissingField.at("password", "is required to sign in")),
        }
    }

    pub fn params(&self) -> NewTokenParams {
        NewTokenParams { scopes: self.scopes.clone(), user: self.user_id.clone(), seconds: self.expires_in }
    }
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Token {
    /// A JWT. Send it as `Authorization: Bearer`.
    pub access_token: String,
    /// `Bearer`.
    pub token_type: String,
    /// In seconds.
    pub expires_in: i64,
    pub expires_at: Time,
    pub scopes: Vec<KeyScope>,
    pub agent_id: AgentId,
    pub org_id: OrgId,
    /// The only end user that it can act for, or empty.
    #[serde(default)]
    #[schema(required)]
    pub user_id: String,
}

impl From<identity::Token> for Token {
    fn from(identity::Token { jwt, agent, scopes, user, expires_at }: identity::Token) -> Self {
        Self {
            access_token: jwt,
            token_type: "Bearer".into(),
            expires_in: expires_at.timestamp() - clock::now().timestamp(),
            expires_at: Time(expires_at),
            scopes,
            agent_id: agent.id,
            org_id: agent.org,
            user_id: user.map(String::from).unwrap_or_default(),
        }
    }
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Jwks {
    pub keys: Vec<Jwk>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Jwk {
    pub kty: String,
    pub crv: String,
    pub alg: String,
    pub r#use: String,
    pub kid: String,
    pub x: String,
}

impl Jwks {
    pub fn new(keys: impl Iterator<Item = (String, Vec<u8>)>) -> Self {
        let jwk = |(kid, public): (_, Vec<u8>)| Jwk {
            kty: "OKP".into(),
            crv: "Ed25519".into(),
            alg: "EdDSA".into(),
            r#use: "sig".into(),
            kid,
            x: base64(&public),
        };
        Self { keys: keys.map(jwk).collect() }
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct SigningRotationRequest {
    /// End the tokens that are out now. Otherwise they last until they expire.
    pub end_tokens: Option<bool>,
}

#[derive(Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct JoinRequest {
    /// The invitation's code.
    pub invitation: String,
    /// What the person's memories are signed with. The default is the start of their address.
    pub name: Option<String>,
    pub password: String,
}

#[derive(Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct PasswordRequest {
    pub password: String,
    pub new_password: String,
}

impl From<InvitationRequest> for Invitee {
    fn from(request: InvitationRequest) -> Self {
        Self { email: request.email, role: request.role.unwrap_or(Role::Member), days: request.expires_in_days }
    }
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct ConsoleLink {
    /// It lasts five minutes.
    pub code: String,
}

/// The console page that takes a `ConsoleLink`'s code, as `?code=`.
pub const CONSOLE_LINK_PATH: &str = "/console/enter";
