//! API keys.

use cg_domain::core::user::UserId;
use cg_domain::{
    Result,
    core::{ids::KeyId, time::Timestamp},
    identity::keys::{self, KeyScope, NewKeyParams},
};
use cg_service::{clock, identity};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::wire::Time;

/// A misspelled field would leave a key with more than was meant, so it is refused.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct KeyRequest {
    pub name: String,
    /// The default is those of `read`, `write` and `review` that the key in use has.
    pub scopes: Option<Vec<KeyScope>>,
    /// Whether the new key may itself make, rotate and revoke the agent's keys.
    pub makes_keys: Option<bool>,
    /// The only end user that the new key can act for. Such a key may only read and write.
    #[schema(value_type = Option<String>)]
    pub user_id: Option<UserId>,
    /// The default is when the key in use expires.
    pub expires_at: Option<String>,
    pub expires_in_days: Option<i64>,
}

impl KeyRequest {
    pub fn parse(self) -> Result<NewKeyParams> {
        let expires_at = keys::expiry(self.expires_at.as_deref(), self.expires_in_days, clock::now())?;
        Ok(NewKeyParams {
            name: self.name,
            scopes: self.scopes,
            makes_keys: self.makes_keys.unwrap_or(false),
            user: self.user_id,
            expires_at,
        })
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct IssueKeyRequest {
    /// The default is those of `read`, `write`, `publish` and `review` that the key in use has.
    pub scopes: Option<Vec<KeyScope>>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct RotationRequest {
    /// How long the old key goes on working. The default is a day.
    pub overlap_seconds: Option<i64>,
    /// Of the new key. The default is when the old one would have expired.
    pub expires_at: Option<String>,
    pub expires_in_days: Option<i64>,
}

impl RotationRequest {
    pub fn expiry(&self) -> Result<Option<Timestamp>> {
        keys::expiry(self.expires_at.as_deref(), self.expires_in_days, clock::now())
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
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
    /// Whether it is an OAuth grant to a connected app. It can be revoked, but not rotated.
    #[serde(default)]
    #[schema(required)]
    pub is_grant: bool,
    /// The only end user that it can act for, or empty.
    #[serde(default)]
    #[schema(required)]
    pub user_id: String,
    pub expires_at: Option<Time>,
    /// Other nodes report it within five seconds.
    pub last_used_at: Option<Time>,
    pub created_at: Time,
}

impl From<keys::Key> for Key {
    fn from(key: keys::Key) -> Self {
        let keys::Key { id, name, scopes, makes_keys, is_grant, user, expires_at, last_used_at, created_at, .. } = key;
        let user_id = user.map(String::from).unwrap_or_default();
        let expires_at = expires_at.map(Time);
        let last_used_at = last_used_at.map(Time);
        Self {
            key_id: id,
            name,
            scopes,
            makes_keys,
            is_grant,
            user_id,
            expires_at,
            last_used_at,
            created_at: Time(created_at),
        }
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
