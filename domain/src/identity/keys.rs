//! API keys. Only their digests are stored; they have 256 random bits, so a fast hash is enough.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use chrono::TimeDelta;

use crate::{
    Code, Result,
    core::{
        ids::KeyId,
        limits::{self, EXPIRY_DAYS_MAX},
        time::{self, Timestamp},
        user::{UserId, Users},
    },
    named_enum,
};

pub const API_KEY_PREFIX: &str = "cgk_";
pub const INVITATION_PREFIX: &str = "cgi_";

named_enum! {
    /// What a key may do.
    KeyScope {
        Read = "read",
        Write = "write",
        Publish = "publish",
        Review = "review",
        Manage = "manage",
    }
}

impl KeyScope {
    /// Enough to work within an org.
    pub const EVERYDAY: &[Self] = &[Self::Read, Self::Write, Self::Review];
    /// All that a key for one end user may have.
    pub const OF_USERS: &[Self] = &[Self::Read, Self::Write];

    pub fn action_description(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Write => "store, change or delete",
            Self::Publish => "publish or share outside its org",
            Self::Review => "review claims",
            Self::Manage => "manage agents, people or settings",
        }
    }

    /// As OAuth writes them.
    pub fn join(scopes: &[Self]) -> String {
        Vec::from_iter(scopes.iter().map(|scope| scope.as_str())).join(" ")
    }

    /// Reads what `join` writes, and leaves out unknown names.
    pub fn split(names: &str) -> Vec<Self> {
        names.split(' ').filter_map(|name| name.parse().ok()).collect()
    }

    /// Those that are in both lists, each once and in order.
    pub fn common(one: &[Self], other: &[Self]) -> Vec<Self> {
        Self::ALL.iter().copied().filter(|scope| one.contains(scope) && other.contains(scope)).collect()
    }
}

/// An API key, a person's login or an OAuth grant. Every token is issued for one of these.
#[derive(Debug, Clone)]
pub struct Key {
    pub id: KeyId,
    pub name: String,
    pub scopes: Vec<KeyScope>,
    /// Whether it may make, rotate and revoke its own agent's keys.
    pub makes_keys: bool,
    pub is_login: bool,
    /// Whether it was granted to an OAuth client, which holds tokens for it and no secret.
    pub is_grant: bool,
    /// The only end user that it can act for.
    pub user: Option<UserId>,
    pub expires_at: Option<Timestamp>,
    pub last_used_at: Option<Timestamp>,
    pub created_at: Timestamp,
}

/// The requested properties of a new key.
#[derive(Debug, Clone, Default)]
pub struct NewKeyParams {
    pub name: String,
    pub scopes: Option<Vec<KeyScope>>,
    pub makes_keys: bool,
    pub user: Option<UserId>,
    pub expires_at: Option<Timestamp>,
}

/// A key's expiry, from either `expires_at` or `expires_in_days`.
pub fn expiry(at: Option<&str>, in_days: Option<i64>, now: Timestamp) -> Result<Option<Timestamp>> {
    match (time::parse_optional("expires_at", at)?, in_days) {
        (Some(_), Some(_)) => Err(Code::InvalidValue.at("expires_at", "cannot go with `expires_in_days`")),
        (Some(at), None) if at <= now => Err(Code::OutOfRange.at("expires_at", "must lie in the future")),
        (at, None) => Ok(at),
        (None, Some(days)) => {
            Ok(Some(now + TimeDelta::days(limits::within("expires_in_days", days, 1..=EXPIRY_DAYS_MAX)?)))
        }
    }
}

impl Key {
    /// A key with every scope and no expiry.
    pub fn unbounded(id: KeyId, name: &str, now: Timestamp) -> Self {
        Self {
            id,
            name: name.into(),
            scopes: KeyScope::ALL.to_vec(),
            makes_keys: true,
            is_login: false,
            is_grant: false,
            user: None,
            expires_at: None,
            last_used_at: None,
            created_at: now,
        }
    }

    pub fn must_have(&self, scope: KeyScope) -> Result<()> {
        if self.scopes.contains(&scope) {
            return Ok(());
        }
        Err(Code::Forbidden
            .because(format!("this key may not {}: it lacks the scope `{scope}`", scope.action_description())))
    }

    pub fn has_expired(&self, now: Timestamp) -> bool {
        self.expires_at.is_some_and(|end| end <= now)
    }

    /// Whether its agent, which holds `all`, needs it to go on making keys. A key that expires sooner, such as a
    /// rotated one, is no substitute: it can make no key that outlasts it.
    pub fn is_last_maker(&self, all: &[Self], now: Timestamp) -> bool {
        let lasts = |end| self.expires_at.is_some_and(|own| end >= own && end > now);
        let is_substitute = |it: &Self| it.id != self.id && it.makes_keys && it.expires_at.is_none_or(lasts);
        self.makes_keys && !all.iter().any(is_substitute)
    }

    /// The latest expiry of any key that this one creates. A login sets none, since the person does not expire.
    pub fn max_child_expiry(&self) -> Option<Timestamp> {
        self.expires_at.filter(|_| !self.is_login)
    }

    /// The key as limited by a token. A token with fewer scopes is meant for delegation, so it cannot create keys.
    pub fn narrowed(self, to: &[KeyScope], until: Option<Timestamp>) -> Self {
        let scopes = KeyScope::common(&self.scopes, to);
        let expires_at = self.expires_at.into_iter().chain(until).min();
        Self { makes_keys: self.makes_keys && scopes == self.scopes, scopes, expires_at, ..self }
    }

    /// The key as limited to one user, if any.
    pub fn bound_to(self, user: Option<UserId>) -> Self {
        let Some(user) = self.user.clone().or(user) else { return self };
        let scopes = KeyScope::common(&self.scopes, KeyScope::OF_USERS);
        Self { user: Some(user), scopes, makes_keys: false, ..self }
    }

    /// Creates a key that has no more scopes, users or lifetime than this one. `default_scopes` apply if none is requested.
    pub fn make(&self, params: NewKeyParams, default_scopes: &[KeyScope], id: KeyId, now: Timestamp) -> Result<Self> {
        params.scopes.iter().flatten().try_for_each(|scope| self.must_have(*scope))?;
        let user = Users::from(self.user.clone()).owner_of_new(params.user)?;
        let mut scopes = KeyScope::common(&self.scopes, params.scopes.as_deref().unwrap_or(default_scopes));
        if user.is_some() {
            if params.makes_keys || params.scopes.iter().flatten().any(|it| !KeyScope::OF_USERS.contains(it)) {
                return Err(
                    Code::BrokenRule.at("user_id", "goes only with the scopes `read` and `write`, and makes no keys")
                );
            }
            scopes = KeyScope::common(&scopes, KeyScope::OF_USERS);
        }
        if scopes.is_empty() {
            return Err(Code::InvalidValue.at("scopes", "must name at least one scope"));
        }
        if let Some((max_child_expiry, _)) = self
            .max_child_expiry()
            .zip(params.expires_at)
            .filter(|(max_child_expiry, requested)| requested > max_child_expiry)
        {
            return Err(
                Code::Forbidden.because(format!("this key may not make one that outlasts it, past {max_child_expiry}"))
            );
        }
        let makes_keys = params.makes_keys;
        let expires_at = params.expires_at.or(self.max_child_expiry());
        Ok(Self {
            scopes,
            makes_keys,
            user,
            expires_at,
            ..Self::unbounded(id, limits::name("name", &params.name)?, now)
        })
    }
}

/// Whether an agent with these keys, and no password, can make itself no other.
pub fn is_locked_out(held: &[Key], now: Timestamp) -> bool {
    !held.iter().any(|key| key.makes_keys && !key.has_expired(now))
}

pub type KeyDigest = [u8; 32];

pub fn secret(prefix: &str, random: [u8; 32]) -> String {
    format!("{prefix}{}", BASE64_URL_SAFE_NO_PAD.encode(random))
}

#[cfg(test)]
mod tests {
    use proptest::{option, prelude::*, sample::subsequence};

    use super::*;

    fn day(number: i64) -> Timestamp {
        Timestamp::UNIX_EPOCH + TimeDelta::days(number)
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_key_never_exceeds_its_maker(
            held in subsequence(KeyScope::ALL, 1..=5),
            requested in option::of(subsequence(KeyScope::ALL, 0..=5)),
            (ends, requested_end) in (option::of(1..9_i64), option::of(1..9_i64)),
        ) {
            let id = KeyId(Default::default());
            let maker = Key { scopes: held, expires_at: ends.map(day), ..Key::unbounded(id, "maker", day(0)) };
            let params = NewKeyParams { name: "new".into(), scopes: requested, makes_keys: false, user: None, expires_at: requested_end.map(day) };
            if let Ok(key) = maker.make(params, KeyScope::EVERYDAY, id, day(0)) {
                prop_assert!(key.scopes.iter().all(|scope| maker.scopes.contains(scope)));
                prop_assert!(key.expires_at.unwrap_or(day(99)) <= maker.expires_at.unwrap_or(day(99)));
            }
        }
    }
}
