//! People. Each acts through their own agent, and their role limits what that agent's keys may do.

use unicode_normalization::UnicodeNormalization;

use super::{agent::Agent, keys::KeyScope};
use crate::{
    Code, Result,
    core::{
        ids::{AgentId, InvitationId, OrgId},
        limits::{self, EMAIL_CHARS_MAX, PASSWORD_CHARS},
        time::Timestamp,
    },
    named_enum,
};

named_enum! {
    Role {
        Viewer = "viewer",
        Member = "member",
        Admin = "admin",
        Owner = "owner",
    }
}

impl Role {
    pub fn scopes(self) -> &'static [KeyScope] {
        match self {
            Self::Viewer => &[KeyScope::Read],
            Self::Member => KeyScope::EVERYDAY,
            Self::Admin | Self::Owner => KeyScope::ALL,
        }
    }
}

#[derive(Debug, Clone)]
pub struct Person {
    pub agent: Agent,
    /// Empty for the owner of a local service, who has only a key.
    pub email: String,
}

#[derive(Debug, Clone)]
pub struct Invitation {
    pub id: InvitationId,
    pub org: OrgId,
    pub email: String,
    pub role: Role,
    /// `None` for the operator.
    pub invited_by: Option<AgentId>,
    pub expires_at: Timestamp,
    pub created_at: Timestamp,
}

/// An address is only a name to sign in with: nothing is ever sent to it.
pub fn email(text: &str) -> Result<String> {
    let address = limits::required("email", text, EMAIL_CHARS_MAX)?.to_lowercase();
    let has_both_parts = address.rsplit_once('@').is_some_and(|(name, site)| !name.is_empty() && !site.is_empty());
    if !has_both_parts || address.contains(|c: char| c.is_whitespace() || c.is_control()) {
        return Err(Code::InvalidValue.at("email", "must be an address such as name@example.com"));
    }
    Ok(address)
}

/// A password in Unicode NFKC, so that it matches on any keyboard. It has no `Debug`, so that it cannot be logged.
pub struct Password(String);

impl Password {
    pub fn typed(text: &str) -> Result<Self> {
        limits::at_most_chars("password", text, *PASSWORD_CHARS.end())?;
        Ok(Self(text.nfkc().collect()))
    }

    pub fn chosen(field: &str, text: &str) -> Result<Self> {
        if !PASSWORD_CHARS.contains(&text.chars().count()) {
            let (least, most) = PASSWORD_CHARS.into_inner();
            return Err(Code::InvalidValue.at(field, format!("must have {least} to {most} characters")));
        }
        Self::typed(text)
    }

    pub fn as_bytes(&self) -> &[u8] {
        self.0.as_bytes()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_email_is_trimmed_and_lower_cased() {
        assert_eq!(email(" Owner@Example.COM\r\n").unwrap(), "owner@example.com");
    }

    #[test]
    fn a_malformed_email_is_refused() {
        assert!(["owner", "@example.com", "owner@", "an owner@example.com"].iter().all(|text| email(text).is_err()));
    }

    #[test]
    fn a_password_is_the_same_composed_or_decomposed() {
        let [composed, apart] = ["caf\u{e9}", "cafe\u{301}"].map(|text| Password::typed(text).unwrap());
        assert_eq!(composed.as_bytes(), apart.as_bytes());
    }
}
