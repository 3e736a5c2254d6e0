//! Entities: runs of capitalised words and acronyms.
//!
//! Entities have no table. Each claim keeps its own spelling, so an entity leaks nothing from claims that the reader
//! cannot see, and disappears with the last claim that names it.

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::stop_words::{is_common_opener, is_stop_word};
use crate::core::{
    ids::{EntityId, OrgId},
    limits::{ENTITIES_PER_CLAIM_MAX, NAME_CHARS_MAX},
    sha256,
};

const TITLES: &[&str] = &["dr", "mr", "mrs", "ms", "prof"];
const COMPANIES: &[&str] = &["corp", "corporation", "inc", "ltd", "llc", "gmbh", "co", "company", "labs", "systems"];
const ORGANIZATIONS: &[&str] = &["team", "group", "university", "institute", "foundation", "agency", "council", "bank"];
/// Nouns that take a number as part of a name: `Cold room 14` is one name, but `Dana bought 14` is not.
const NUMBERED: &[&str] = &[
    "bay", "block", "building", "cluster", "desk", "dock", "floor", "gate", "hall", "lab", "lane", "level", "line",
    "node", "rack", "room", "server", "shard", "site", "station", "tank", "unit", "ward", "zone",
];
/// A number after these is a date, not part of a name.
const MONTHS: &[&str] = &["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];

/// Claims store these as JSON, under these names.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entity {
    pub name: String,
    /// The name in lower case, by which entities are matched.
    pub key: String,
    pub kind: String,
}

impl Entity {
    /// The same for every mention within an org.
    pub fn id(&self, org: &OrgId) -> EntityId {
        let digest = sha256::digest(format!("{org}\n{}", self.key));
        EntityId(Uuid::from_bytes(digest.first_chunk().copied().unwrap_or_default()))
    }
}

pub fn alias_key(name: &str) -> String {
    super::one_line(name.trim().trim_end_matches('.')).to_lowercase()
}

pub fn find(statement: &str) -> Vec<Entity> {
    // A name ends where a script without spaces begins.
    let spaced = statement.replace(|c| super::script::is_unspaced(c) || "，、。（）".contains(c), " , ");
    let mut finder = Finder::default();
    let mut opens_clause = true;
    let mut raws = spaced.split_whitespace().peekable();
    while let Some(raw) = raws.next() {
        let word = trimmed(raw);
        let word = word.split(['\'', '’']).next().filter(|_| has_clitic(word)).unwrap_or(word);
        let lower = word.to_lowercase();
        if !raw.starts_with(word) {
            finder.close();
        }
        let is_acronym = word.chars().count() > 1 && !word.chars().any(char::is_lowercase);
        let is_common = if opens_clause { is_common_opener(&lower) } else { is_stop_word(&lower) };
        let is_name = word.starts_with(char::is_uppercase) && (is_acronym || !is_common) && !raw.contains("[REDACTED");
        if is_name && TITLES.contains(&lower.as_str()) {
            finder.close();
            finder.titled = true;
        } else if NUMBERED.contains(&word) && raws.peek().is_some_and(|next| finder.takes_number(trimmed(next))) {
            finder.run.push(word);
        } else if is_name || finder.takes_number(word) {
            finder.run.push(word);
            if !is_name || !raw.ends_with(word) {
                finder.close();
            }
        } else {
            finder.close();
        }
        opens_clause = raw.ends_with([':', '.', '!', '?']);
    }
    finder.close();
    finder.found
}

fn trimmed(raw: &str) -> &str {
    raw.trim_matches(|c: char| !c.is_alphanumeric())
}

fn has_clitic(word: &str) -> bool {
    let end = word.rsplit_once(['\'', '’']).map(|(_, end)| end);
    end.is_some_and(|end| ["s", "m", "re", "ve", "ll", "d"].contains(&end))
}

#[derive(Default)]
struct Finder<'a> {
    run: Vec<&'a str>,
    titled: bool,
    found: Vec<Entity>,
}

impl Finder<'_> {
    /// `Room 14` and `Room 15` are two things.
    fn takes_number(&self, word: &str) -> bool {
        let is_month = |name: &str| MONTHS.contains(&super::first_chars(name, 3).to_lowercase().as_str());
        word.parse::<u32>().is_ok() && self.run.last().is_some_and(|name| !is_month(name))
    }

    fn close(&mut self) {
        let Some(last) = self.run.last().map(|word| word.to_lowercase()) else { return };
        let is_given_name = |word: &&str| word.chars().skip(1).all(char::is_lowercase);
        let kind = if COMPANIES.contains(&last.as_str()) {
            "company"
        } else if ORGANIZATIONS.contains(&last.as_str()) {
            "organization"
        } else if self.titled || (self.run.len() == 2 && self.run.iter().all(is_given_name)) {
            "person"
        } else {
            "topic"
        };
        let name = std::mem::take(&mut self.run).join(" ");
        let key = alias_key(&name);
        self.titled = false;
        if (2..=NAME_CHARS_MAX).contains(&name.chars().count())
            && self.found.len() < ENTITIES_PER_CLAIM_MAX
            && self.found.iter().all(|known| known.key != key)
        {
            self.found.push(Entity { name, key, kind: kind.to_owned() });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(statement: &str, names: &[&str]) {
        assert_eq!(find(statement).into_iter().map(|entity| entity.name).collect::<Vec<_>>(), names);
    }

    #[test]
    fn capitalised_words_and_acronyms_are_entities() {
        check("Yesterday Acme Corp told Dr. Okafor about Dana's AWS bill", &["Acme Corp", "Okafor", "Dana", "AWS"]);
    }

    #[test]
    fn common_opening_words_are_not_entities() {
        check("The lunch is ready. It is hot. I'm in", &[]);
    }

    #[test]
    fn an_entity_is_listed_once_whatever_its_case() {
        check("Oslo, Bergen (Norway) and OSLO", &["Oslo", "Bergen", "Norway"]);
    }

    #[test]
    fn a_number_joins_a_name_only_if_it_identifies_it() {
        check("Room 14 opens on March 3 for OPS-2291", &["Room 14", "March", "OPS-2291"]);
        check("Cold room 14 is by Loading bay 2, and Dana bought 3", &["Cold room 14", "Loading bay 2", "Dana"]);
    }

    #[test]
    fn a_name_ends_at_a_script_without_spaces() {
        check("我们使用Redis和Postgres", &["Redis", "Postgres"]);
    }

    #[test]
    fn a_masked_secret_is_not_an_entity() {
        check("It uses [REDACTED:github_token]", &[]);
    }

    #[test]
    fn an_entity_id_depends_only_on_the_org_and_the_folded_name() {
        let id = |name, org| find(name)[0].id(&OrgId::stored(org));
        assert_eq!(id("ACME Corp", "one"), id("Acme  Corp", "one"));
        assert_ne!(id("Acme Corp", "one"), id("Acme Corp", "two"));
    }
}
