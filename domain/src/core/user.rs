//! An application's end users.

use std::{fmt, sync::Arc};

use serde::{Deserialize, Serialize};

use super::limits::{self, USER_ID_CHARS_MAX};
use crate::{Code, Result};

/// An application's opaque id for one of its users, compared byte for byte. It may be an email address, so it has no
/// `Display`, and `Debug` hides it.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct UserId(Arc<str>);

impl UserId {
    pub fn parse(field: &str, text: &str) -> Result<Self> {
        // A blank id is likely an unset variable. Taking it for no user would store or read too widely.
        if super::strings::trim(text).is_empty() {
            return Err(Code::BlankText.at(field, "must not be blank"));
        }
        if text.contains('\0') {
            return Err(Code::NulByte.at(field, "must not hold the NUL character"));
        }
        limits::at_most_chars(field, text, USER_ID_CHARS_MAX)?;
        Ok(Self(text.into()))
    }

    pub fn parse_optional(text: Option<&str>) -> Result<Option<Self>> {
        text.map(|text| Self::parse("user_id", text)).transpose()
    }

    /// Wraps an id from storage, where the empty text stands for no user.
    pub fn stored(text: &str) -> Option<Self> {
        (!text.is_empty()).then(|| Self(text.into()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for UserId {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("UserId(..)")
    }
}

impl From<UserId> for String {
    fn from(user: UserId) -> Self {
        user.as_str().into()
    }
}

impl TryFrom<String> for UserId {
    type Error = crate::Error;

    fn try_from(text: String) -> Result<Self> {
        Self::parse("user_id", &text)
    }
}

/// The end users that a request acts for, or that stored data belongs to.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub enum Users {
    #[default]
    None,
    One(UserId),
    /// Only for a read. What such a read leaves behind, such as a saved pack, belongs to no user.
    All,
}

impl Users {
    pub fn id(&self) -> Option<&UserId> {
        if let Self::One(id) = self { Some(id) } else { None }
    }

    /// The value of a `user_id` column.
    pub fn stored(&self) -> &str {
        self.id().map_or("", UserId::as_str)
    }

    /// The `user_id` that a query compares with. `None` stands for any.
    pub fn filter(&self) -> Option<&str> {
        (*self != Self::All).then(|| self.stored())
    }

    /// Whether a request for these users may read what belongs to `owner`.
    pub fn may_read(&self, owner: &Self) -> bool {
        *owner == Self::None || self.includes(owner)
    }

    pub fn includes(&self, owner: &Self) -> bool {
        *self == Self::All || self == owner
    }

    /// `text` made distinct for each user, for a digest. With no user it is unchanged.
    pub fn qualify(&self, text: String) -> String {
        // No stored text holds NUL, so no two pairs give the same result.
        self.id().map(|id| format!("{text}\0{}", id.as_str())).unwrap_or(text)
    }

    /// These users narrowed to `named`. A request cannot act for two users.
    pub fn narrowed_to(&self, named: Option<UserId>) -> Result<Self> {
        match (self, named) {
            (_, None) => Ok(self.clone()),
            (Self::One(own), Some(named)) if *own != named => {
                Err(Code::Forbidden.at("user_id", "is not the user that this request or its key is for"))
            }
            (_, Some(named)) => Ok(Self::One(named)),
        }
    }

    /// The user that something new belongs to, if a request for these users makes it and it names `named`.
    pub fn owner_of_new(&self, named: Option<UserId>) -> Result<Option<UserId>> {
        Ok(self.narrowed_to(named)?.id().cloned())
    }
}

impl From<Option<UserId>> for Users {
    fn from(user: Option<UserId>) -> Self {
        user.map_or(Self::None, Self::One)
    }
}

#[cfg(test)]
pub(crate) mod tests {
    use super::*;

    pub fn user(id: &str) -> Users {
        UserId::stored(id).into()
    }

    #[test]
    fn an_id_is_kept_byte_for_byte() {
        for id in [" bob", "Bob", "auth0|123", "李雷", "a@b.example/x"] {
            assert_eq!(UserId::parse("user_id", id).unwrap().as_str(), id);
        }
    }

    #[test]
    fn a_blank_id_is_refused() {
        for id in ["", " ", "\t\n", "\u{feff}"] {
            assert_eq!(UserId::parse("user_id", id).unwrap_err().code, Code::BlankText);
        }
    }

    #[test]
    fn an_id_is_limited_in_characters() {
        assert!(UserId::parse("user_id", &"李".repeat(USER_ID_CHARS_MAX)).is_ok());
        assert!(UserId::parse("user_id", &"a".repeat(USER_ID_CHARS_MAX + 1)).is_err());
    }

    #[test]
    fn debug_output_hides_the_id() {
        assert!(!format!("{:?}", user("ana@example.com")).contains("ana"));
    }
}
