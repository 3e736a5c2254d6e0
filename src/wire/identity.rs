//! Keys, tokens, people and invitations on the wire. What holds a password has no `Debug`.

use cg_domain::{
    Code, Result,
    core::{
        ids::{AgentId, InvitationId, KeyId, OrgId},
        time::Timestamp,
    },
    identity::{
        agent::AgentStatus,
        keys::{self, KeyScope, NewKeyParams},
        people::{self, Role},
    },
    sessions::chain::base64,
};
use cg_service::{
    clock,
    identity::{self, Invitee, NewTokenParams},
};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::{Time, id_or_empty};

/// A misspelled field would leave a key with more than was meant, so it is refused.
#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct KeyRequest {
    name: String,
    /// The default is those of `read`, `write` and `review` that the key in use has.
    scopes: Option<Vec<KeyScope>>,
    /// Whether the new key may itself make, rotate and revoke the agent's keys.
    makes_keys: Option<bool>,
    /// The default is when the key in use expires.
    expires_at: Option<String>,
    expires_in_days: Option<i64>,
}

impl KeyRequest {
    pub fn parse(self) -> Result<NewKeyParams> {
        let expires_at = keys::expiry(self.expires_at.as_deref(), self.expires_in_days, clock::now())?;
        Ok(NewKeyParams {
            name: self.name,
            scopes: self.scopes,
            makes_keys: self.makes_keys.unwrap_or(false),
            expires_at,
        })
    }
}

#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct RotationRequest {
    /// How long the old key goes on working. The default is a day.
    pub overlap_seconds: Option<i64>,
    /// Of the new key. The default is when the old one would have expired.
    expires_at: Option<String>,
    expires_in_days: Option<i64>,
}

impl RotationRequest {
    pub fn expiry(&self) -> Result<Option<Timestamp>> {
        keys::expiry(self.expires_at.as_deref(), self.expires_in_days, clock::now())
    }
}

#[derive(Debug, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct KeyParams {
    /// The default is the caller. Another agent needs the scope `manage`.
    pub agent_id: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Key {
    pub key_id: KeyId,
    pub name: String,
    pub scopes: Vec<KeyScope>,
    pub makes_keys: bool,
    pub expires_at: Option<Time>,
    /// Other nodes report it within five seconds.
    pub last_used_at: Option<Time>,
    pub created_at: Time,
}

impl From<keys::Key> for Key {
    fn from(keys::Key { id, name, scopes, makes_keys, expires_at, last_used_at, created_at, .. }: keys::Key) -> Self {
        let expires_at = expires_at.map(Time);
        let last_used_at = last_used_at.map(Time);
        Self { key_id: id, name, scopes, makes_keys, expires_at, last_used_at, created_at: Time(created_at) }
    }
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct NewKey {
    #[serde(flatten)]
    pub key: Key,
    /// Shown this once.
    pub api_key: String,
}

impl From<identity::NewKey> for NewKey {
    fn from(new: identity::NewKey) -> Self {
        Self { key: new.key.into(), api_key: new.secret }
    }
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct TokenRequest {
    /// With `email` and `password`, in place of an API key.
    org_id: Option<String>,
    email: Option<String>,
    password: Option<String>,
    /// The default is all that the key or the person has.
    scopes: Option<Vec<KeyScope>>,
    /// In seconds, up to 3,600. The default is 900.
    expires_in: Option<i64>,
}

impl TokenRequest {
    /// The org, the address and the password, if it has any of them.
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
        NewTokenParams { scopes: self.scopes.clone(), seconds: self.expires_in }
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
}

impl From<identity::Token> for Token {
    fn from(identity::Token { jwt, agent, scopes, expires_at }: identity::Token) -> Self {
        Self {
            access_token: jwt,
            token_type: "Bearer".into(),
            expires_in: expires_at.timestamp() - clock::now().timestamp(),
            expires_at: Time(expires_at),
            scopes,
            agent_id: agent.id,
            org_id: agent.org,
        }
    }
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Jwks {
    keys: Vec<Jwk>,
}

#[derive(Debug, Serialize, ToSchema)]
struct Jwk {
    kty: &'static str,
    crv: &'static str,
    alg: &'static str,
    r#use: &'static str,
    kid: String,
    x: String,
}

impl Jwks {
    pub fn new(keys: impl Iterator<Item = (String, Vec<u8>)>) -> Self {
        let jwk = |(kid, public): (_, Vec<u8>)| Jwk {
            kty: "OKP",
            crv: "Ed25519",
            alg: "EdDSA",
            r#use: "sig",
            kid,
            x: base64(&public),
        };
        Self { keys: keys.map(jwk).collect() }
    }
}

#[derive(Debug, Deserialize, ToSchema)]
pub struct SigningRotationRequest {
    /// End the tokens that are out now. Otherwise they last until they expire.
    pub end_tokens: Option<bool>,
}

#[derive(Deserialize, ToSchema)]
pub struct JoinRequest {
    /// The invitation's code.
    pub invitation: String,
    /// What the person's memories are signed with. The default is the start of their address.
    pub name: Option<String>,
    pub password: String,
}

#[derive(Deserialize, ToSchema)]
pub struct PasswordRequest {
    pub password: String,
    pub new_password: String,
}

#[derive(Debug, Deserialize, ToSchema)]
pub struct RoleRequest {
    pub role: Role,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Person {
    /// The agent through which they act.
    pub agent_id: AgentId,
    pub name: String,
    pub email: String,
    pub role: Role,
    pub status: AgentStatus,
    pub last_activity_at: Option<Time>,
    pub created_at: Time,
}

impl From<people::Person> for Person {
    fn from(people::Person { agent, email }: people::Person) -> Self {
        Self {
            agent_id: agent.id,
            name: agent.name,
            email,
            role: agent.role.unwrap_or(Role::Viewer),
            status: agent.status,
            last_activity_at: agent.last_activity_at.map(Time),
            created_at: Time(agent.created_at),
        }
    }
}

#[derive(Debug, Deserialize, ToSchema)]
pub struct InvitationRequest {
    email: String,
    /// The default is `member`.
    role: Option<Role>,
    /// Up to 30. The default is 7.
    expires_in_days: Option<i64>,
}

impl From<InvitationRequest> for Invitee {
    fn from(request: InvitationRequest) -> Self {
        Self { email: request.email, role: request.role.unwrap_or(Role::Member), days: request.expires_in_days }
    }
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Invitation {
    pub invitation_id: InvitationId,
    pub org_id: OrgId,
    pub email: String,
    pub role: Role,
    /// Empty for the operator.
    pub invited_by: String,
    pub expires_at: Time,
    pub created_at: Time,
}

impl From<people::Invitation> for Invitation {
    fn from(
        people::Invitation { id, org, email, role, invited_by, expires_at, created_at }: people::Invitation,
    ) -> Self {
        let invited_by = id_or_empty(invited_by);
        let expires_at = Time(expires_at);
        let created_at = Time(created_at);
        Self { invitation_id: id, org_id: org, email, role, invited_by, expires_at, created_at }
    }
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Invited {
    #[serde(flatten)]
    pub details: Invitation,
    /// The code to join with. Shown this once.
    pub invitation: String,
}

impl From<identity::Invited> for Invited {
    fn from(invited: identity::Invited) -> Self {
        Self { details: invited.invitation.into(), invitation: invited.code }
    }
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct ConsoleLink {
    /// It lasts five minutes.
    pub code: String,
}
