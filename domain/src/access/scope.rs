//! Scopes separate one project from another. They organise memories and never grant access.

use serde::{Deserialize, Serialize};

use crate::{
    Code, Result,
    core::limits::{self, SCOPE_CHARS_MAX, SCOPE_SEGMENTS_MAX},
};

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Scope(String);

impl Scope {
    pub fn parse(text: &str) -> Result<Self> {
        limits::at_most_chars("scope", text, SCOPE_CHARS_MAX)?;
        let path = text.trim().trim_matches('/').to_ascii_lowercase();
        let is_segment = |segment: &str| {
            !segment.is_empty() && segment.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
        };
        if !path.is_empty() && (path.split('/').count() > SCOPE_SEGMENTS_MAX || !path.split('/').all(is_segment)) {
            return Err(Code::InvalidValue.at(
                "scope",
                format!(
                    "must be a path such as payments/api: up to {SCOPE_SEGMENTS_MAX} parts of a-z, 0-9, `.`, `_`, `-`"
                ),
            ));
        }
        if crate::text::secrets::masked(text) != text {
            return Err(Code::InvalidValue.at("scope", "must not hold a secret"));
        }
        Ok(Self(path))
    }

    /// For a read or a forget. Refuses `teams/`: it is likely `teams/$ID` with `ID` unset, and would match every team.
    pub fn parse_filter(text: &str) -> Result<Self> {
        if !text.is_empty() && text.split('/').any(|segment| segment.trim().is_empty()) {
            return Err(Code::InvalidValue.at("scope", "has an empty segment; a scope looks like payments/api"));
        }
        Self::parse(text)
    }

    /// Wraps a path from storage without validating it again.
    pub fn stored(path: String) -> Self {
        Self(path)
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether `other` is this scope or lies under it. The empty scope is above all others.
    pub fn contains(&self, other: &Self) -> bool {
        self.is_empty() || other.0.strip_prefix(&self.0).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    }
}

/// Which scopes a read looks at.
#[derive(Debug, Clone, Default)]
pub struct ScopeFilter {
    pub under: Scope,
    pub include_unscoped: bool,
}

impl ScopeFilter {
    pub fn only_unscoped() -> Self {
        // No scope starts with a slash.
        Self { under: Scope("/".into()), include_unscoped: true }
    }

    pub fn admits(&self, scope: &Scope) -> bool {
        self.under.contains(scope) || (self.include_unscoped && scope.is_empty())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_scope_holds_its_subtree_on_whole_segments() {
        let scope = |text| Scope::parse(text).unwrap();
        assert!(scope("Payments/").contains(&scope("payments/api")));
        assert!(scope("").contains(&scope("payments")));
        assert!(!scope("pay").contains(&scope("payments")));
        assert!(!scope("payments").contains(&scope("")));
    }

    #[test]
    fn a_filter_with_an_empty_segment_is_refused() {
        for text in ["users/", "/users", "users/ ", "/", " "] {
            assert!(Scope::parse_filter(text).is_err(), "{text}");
        }
    }

    #[test]
    fn malformed_scopes_are_refused() {
        for text in ["a//b", "a b", "é", "a/b/c/d/e/f/g/h/i", &"a".repeat(257)] {
            assert!(Scope::parse(text).is_err(), "{text}");
        }
    }
}
