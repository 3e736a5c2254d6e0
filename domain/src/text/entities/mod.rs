//! Entities: the names in a memory, found by rules.
//!
//! Entities have no table. Each claim keeps its own spelling, so an entity leaks nothing from claims that the reader
//! cannot see, and disappears with the last claim that names it.

mod capitals;
mod commonness;
mod lexicon;
mod markup;
mod names;
mod shape;
mod short_forms;
#[cfg(test)]
mod tests;
mod usage;
mod words;

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use self::{capitals::Reading, names::Name, short_forms::ShortForms, usage::Usage};
use super::sentences::Kind;
use crate::core::{
    ids::{EntityId, OrgId},
    limits::ENTITIES_PER_CLAIM_MAX,
    sha256,
};

/// Claims store these as JSON, under these names.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entity {
    pub name: String,
    /// The name in lower case, by which entities are matched. A short form has the key of its full name.
    pub key: String,
    /// `topic` unless the name shows what it names.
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

/// The entities of a text that stands alone.
pub fn find(statement: &str) -> Vec<Entity> {
    find_all(&[(statement, Kind::Prose)]).pop().unwrap_or_default()
}

/// The entities of each statement. The statements must all be of one memory, since each is read in the light of the
/// others.
pub fn find_all(statements: &[(&str, Kind)]) -> Vec<Vec<Entity>> {
    let texts: Vec<_> = statements.iter().map(|(statement, _)| markup::plain(statement)).collect();
    let words: Vec<_> = texts.iter().zip(statements).map(|(text, (_, kind))| words::split(text, *kind)).collect();
    let usage = Usage::of(&words);
    let names: Vec<_> =
        texts.iter().zip(&words).map(|(text, words)| names::find(&Reading::new(text, words, &usage))).collect();
    let short_forms = ShortForms::of(names.iter().flatten());
    names.iter().map(|names| distinct_entities(names, &short_forms)).collect()
}

fn distinct_entities(names: &[Name], short_forms: &ShortForms) -> Vec<Entity> {
    let mut entities = Vec::<Entity>::new();
    for name in names {
        let full = short_forms.full_name(name);
        if entities.len() < ENTITIES_PER_CLAIM_MAX && entities.iter().all(|known| known.key != full.key) {
            let kind = full.kind.as_str().to_owned();
            entities.push(Entity { name: name.text.clone(), key: full.key.clone(), kind });
        }
    }
    entities
}
