//! Gives memories that were stored with no user their users.

use std::collections::{BTreeMap, HashMap};

use crate::{
    Code, Result,
    access::scope::Scope,
    core::{limits, user::UserId},
};

const SCOPES_MAX: usize = 10_000;

/// Where a memory's user is found.
#[derive(Debug, Clone)]
pub enum Assignment {
    /// Its `metadata.user_id`.
    Metadata,
    /// The nearest scope in this table that holds it.
    Scopes(HashMap<Scope, UserId>),
}

impl Assignment {
    /// Scopes have no letter case, so two ids that differ only in case may have shared one. That is refused.
    pub fn of_scopes(table: &BTreeMap<String, String>) -> Result<Self> {
        limits::at_most_items("scopes", table.len(), SCOPES_MAX)?;
        let mut users = HashMap::new();
        for (given, user) in table {
            let scope = Scope::parse_filter(given).map_err(|error| error.within("scopes"))?;
            if scope.is_empty() {
                return Err(Code::BlankText.at("scopes", "must not hold a blank scope"));
            }
            let user = UserId::parse("scopes", user)?;
            if users.insert(scope.clone(), user.clone()).is_some_and(|other| other != user) {
                let problem = format!("gives two users for `{}`, whose memories cannot be told apart", scope.as_str());
                return Err(Code::InvalidValue.at("scopes", problem));
            }
        }
        Ok(Self::Scopes(users))
    }

    /// `None` if the memory stays no user's. An error if its label cannot be an id.
    pub fn user_of(&self, scope: &Scope, label: Option<&str>) -> Result<Option<UserId>> {
        let Self::Scopes(users) = self else { return UserId::parse_optional(label) };
        let mut paths = std::iter::successors(Some(scope.as_str()), |path| Some(path.rsplit_once('/')?.0));
        Ok(paths.find_map(|path| users.get(&Scope::stored(path.into()))).cloned())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn table(rows: &[(&str, &str)]) -> Result<Assignment> {
        Assignment::of_scopes(&rows.iter().map(|(scope, user)| (scope.to_string(), user.to_string())).collect())
    }

    #[test]
    fn the_nearest_scope_decides() {
        let assignment = table(&[("Users/Ana", "Ana"), ("users/ana/son", "Leo")]).unwrap();
        let user_of = |scope| assignment.user_of(&Scope::parse(scope).unwrap(), None).unwrap().map(String::from);
        let users = ["users/ana", "users/ana/trips", "users/ana/son/school", "users/anabel", ""].map(user_of);
        assert_eq!(users.each_ref().map(Option::as_deref), [Some("Ana"), Some("Ana"), Some("Leo"), None, None]);
    }

    #[test]
    fn two_users_of_one_scope_are_refused() {
        let error = table(&[("users/Xk9", "Xk9"), ("users/xK9", "xK9")]).unwrap_err();
        assert!(error.message.contains("two users for `users/xk9`"), "{error}");
    }
}
