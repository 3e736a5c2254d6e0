//! Resolves the names and emails that people type in an access list to ids.

use crate::{
    Code, Error, Result,
    access::{closed, policy::PolicyChange},
    core::{
        ids::{AgentId, OrgId},
        limits::{self, LIST_ITEMS_MAX},
    },
};

#[derive(Debug, Clone)]
pub struct Teammate {
    pub id: AgentId,
    pub name: String,
    /// Only a person has an email.
    pub email: Option<String>,
}

/// The existing teammates, agents and orgs that a request's names are resolved against.
#[derive(Debug, Clone, Default)]
pub struct GranteeDirectory {
    pub team: Vec<Teammate>,
    /// Agents of any org.
    pub agents: Vec<AgentId>,
    pub orgs: Vec<OrgId>,
    /// Whether an error may suggest a teammate's name.
    pub suggests: bool,
}

impl GranteeDirectory {
    /// A teammate's name wins over an org's. `prefix` is put before the field name in errors.
    pub fn resolve(&self, change: &mut PolicyChange, prefix: &str) -> Result<()> {
        let field = format!("{prefix}access_list");
        limits::at_most_items(&field, change.grantees().count(), LIST_ITEMS_MAX)?;
        let resolved = change.grantees().map(|typed| self.grantee(&field, typed)).collect::<Result<Vec<_>>>()?;
        if !resolved.is_empty() {
            change.access_list = Some(resolved);
        }
        Ok(())
    }

    fn grantee(&self, field: &str, typed: &str) -> Result<String> {
        limits::name(field, typed)?;
        if let Some(id) = typed.parse().ok().filter(|id| self.agents.contains(id)).or(self.teammate(field, typed)?) {
            return Ok(id.to_string());
        }
        if closed::is_closed(typed) || self.orgs.iter().any(|org| org.as_str() == typed) {
            return Ok(typed.into());
        }
        Err(self.unknown(field, typed, "teammate, agent or org"))
    }

    /// Finds a teammate by id, name or email.
    pub fn member(&self, field: &str, typed: &str) -> Result<AgentId> {
        let typed = limits::name(field, typed)?;
        typed.parse().ok().or(self.teammate(field, typed)?).ok_or_else(|| self.unknown(field, typed, "teammate"))
    }

    /// The teammate with this name or email. An exact match wins over one that differs in letter case.
    fn teammate(&self, field: &str, typed: &str) -> Result<Option<AgentId>> {
        let lower = typed.to_lowercase();
        let exact = Vec::from_iter(self.team.iter().filter(|it| it.name == typed || it.email.as_ref() == Some(&lower)));
        let loose = || Vec::from_iter(self.team.iter().filter(|it| it.name.to_lowercase() == lower));
        match if exact.is_empty() { loose() } else { exact }.as_slice() {
            [] => Ok(None),
            [only] => Ok(Some(only.id)),
            several => {
                let problem = format!("names `{typed}`, as {} teammates are called; give an id", several.len());
                Err(Code::InvalidValue.at(field, problem))
            }
        }
    }

    /// `kinds` says what the entry could have been.
    fn unknown(&self, field: &str, typed: &str, kinds: &str) -> Error {
        let lower = typed.to_lowercase();
        let similarity = |it: &&Teammate| {
            let names = it.email.iter().cloned().chain([it.name.to_lowercase()]);
            names.map(|name| (1e3 * strsim::jaro_winkler(&lower, &name)) as u32).max()
        };
        let nearest = self.team.iter().filter(|_| self.suggests).max_by_key(similarity);
        let advice = nearest.map(|it| format!("; the nearest teammate is `{}`", it.name)).unwrap_or_default();
        Code::InvalidValue.at(field, format!("names `{typed}`, which is no {kinds}{advice}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn id(number: u128) -> AgentId {
        AgentId(uuid::Uuid::from_u128(number))
    }

    fn resolved(typed: &str) -> Result<String, String> {
        let people = [("bob", Some("bob@example.com")), ("Builder", None), ("scout", None), ("scout", None)];
        let teammate = |(number, (name, email)): (u128, (&str, Option<&str>))| Teammate {
            id: id(number),
            name: name.into(),
            email: email.map(Into::into),
        };
        let directory = GranteeDirectory {
            team: (0..).zip(people).map(teammate).collect(),
            agents: Vec::new(),
            orgs: ["bob", "rival"].map(OrgId::stored).into(),
            suggests: true,
        };
        directory.grantee("list", typed).map_err(|error| error.message)
    }

    #[test]
    fn a_name_or_an_email_is_found_in_any_letter_case() {
        for typed in ["BOB", "Bob@Example.com"] {
            assert_eq!(resolved(typed), Ok(id(0).to_string()), "{typed}");
        }
    }

    #[test]
    fn a_teammate_wins_over_an_org_of_that_name() {
        assert_eq!(resolved("bob"), Ok(id(0).to_string()));
    }

    #[test]
    fn a_name_that_two_share_is_refused() {
        assert_eq!(resolved("scout").unwrap_err(), "`list` names `scout`, as 2 teammates are called; give an id");
    }

    #[test]
    fn a_refusal_names_the_nearest_teammate() {
        let refusal = "`list` names `bulder`, which is no teammate, agent or org; the nearest teammate is `Builder`";
        assert_eq!(resolved("bulder").unwrap_err(), refusal);
    }
}
