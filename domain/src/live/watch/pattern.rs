//! The conditions that narrow a watch. All must hold, and a list holds if any of its members does.

use serde_json::Value;

use super::Watch;
use crate::{
    Code, Result,
    access::{policy::Visibility, scope::Scope},
    core::{
        ids::AgentId,
        limits::{self, LIST_ITEMS_MAX},
        time::Timestamp,
    },
    memories::{Memory, ValidationStatus, claim::Claim},
    text::{entities::alias_key, shorten},
};

pub type Fields = serde_json::Map<String, Value>;

const KNOWN: &str = "entities, entity_types, relation_types, source_org_ids, visibility_levels, min_confidence, \
    source_agent_id, claim_type, validation_status, visibility, entity and scope";

#[derive(Debug, Clone)]
enum Condition {
    Entities(Vec<String>),
    EntityTypes(Vec<String>),
    RelationTypes(Vec<String>),
    ClaimTypes(Vec<String>),
    Orgs(Vec<String>),
    Authors(Vec<AgentId>),
    Visibilities(Vec<Visibility>),
    Statuses(Vec<ValidationStatus>),
    Scopes(Vec<Scope>),
    MinConfidence(f32),
}

#[derive(Debug, Clone, Default)]
pub struct Pattern(Vec<Condition>);

impl Pattern {
    pub fn of(watch: &Watch) -> Result<Self> {
        let mut pattern = Self::default();
        pattern.add("filters", &watch.filters, false)?;
        pattern.add("pattern", &watch.pattern, true)?;
        Ok(pattern)
    }

    pub fn parse(fields: &Fields) -> Result<Self> {
        let mut pattern = Self::default();
        pattern.add("pattern", fields, true).map(|()| pattern)
    }

    /// Whether the pattern is limited to certain orgs or authors.
    pub fn names_its_sources(&self) -> bool {
        self.0.iter().any(|it| matches!(it, Condition::Orgs(_) | Condition::Authors(_)))
    }

    /// The single scope that the pattern names. Empty if it names none, or several.
    pub fn only_scope(&self) -> Scope {
        let scopes = self
            .0
            .iter()
            .find_map(|it| if let Condition::Scopes(scopes) = it { Some(scopes.as_slice()) } else { None });
        if let Some([only]) = scopes { only.clone() } else { Scope::default() }
    }

    /// With `is_strict`, an unknown key is refused, since ignoring it would match more than was meant.
    fn add(&mut self, place: &str, fields: &Fields, is_strict: bool) -> Result<()> {
        for (key, value) in fields {
            let field = format!("{place}.{}", shorten(key, 40));
            match (key.as_str(), value) {
                (_, Value::Null) => {}
                ("pattern", Value::Object(inner)) if !is_strict => self.add(&field, inner, true)?,
                ("pattern", _) if !is_strict => return Err(Code::InvalidValue.at(&field, "must be an object")),
                _ => match condition(&field, key, value)? {
                    // Clients send an empty list for a condition that they do not set.
                    Some(_) if value.as_array().is_some_and(Vec::is_empty) => {}
                    Some(condition) => self.0.push(condition),
                    None if is_strict => {
                        return Err(Code::InvalidValue.at(&field, format!("is unknown; there are {KNOWN}")));
                    }
                    None => {}
                },
            }
        }
        Ok(())
    }

    /// Entity keys, of which a matching claim must name at least one.
    pub fn entities(&self) -> Option<&[String]> {
        self.0
            .iter()
            .find_map(|condition| if let Condition::Entities(keys) = condition { Some(keys.as_slice()) } else { None })
    }

    pub fn admits(&self, memory: &Memory, claim: &Claim, now: Timestamp) -> bool {
        let access_attrs = &memory.access_attrs;
        let has = |names: &[String], name: &str| names.iter().any(|it| it.eq_ignore_ascii_case(name));
        self.0.iter().all(|condition| match condition {
            Condition::Entities(keys) => claim.entities.iter().any(|entity| keys.contains(&entity.key)),
            Condition::EntityTypes(kinds) => claim.entities.iter().any(|entity| has(kinds, &entity.kind)),
            Condition::RelationTypes(kinds) => claim.relation_type().is_some_and(|kind| has(kinds, kind)),
            Condition::ClaimTypes(kinds) => has(kinds, claim.kind()),
            Condition::Orgs(orgs) => orgs.iter().any(|org| org == access_attrs.owner.org.as_str()),
            Condition::Authors(agents) => agents.contains(&access_attrs.owner.agent),
            Condition::Visibilities(levels) => levels.contains(&access_attrs.policy.visibility),
            Condition::Statuses(statuses) => statuses.contains(&claim.status(memory, now)),
            Condition::Scopes(scopes) => scopes.iter().any(|scope| scope.contains(&access_attrs.scope)),
            Condition::MinConfidence(least) => claim.confidence >= *least,
        })
    }
}

/// `None` for an unknown key.
fn condition(field: &str, key: &str, value: &Value) -> Result<Option<Condition>> {
    let text = |text: &str| Ok(text.to_owned());
    let claim_type = |name: &str| match name.to_lowercase().as_str() {
        "attribute" | "relationship" => text(name),
        _ => Err(Code::InvalidValue.because("expected attribute or relationship")),
    };
    let agent = |id: &str| AgentId::try_from(id.to_owned()).map_err(|problem| Code::InvalidValue.because(problem));
    Ok(Some(match key {
        "entities" | "entity" => Condition::Entities(each(field, value, |name| Ok(alias_key(name)))?),
        "entity_types" => Condition::EntityTypes(each(field, value, text)?),
        "relation_types" => Condition::RelationTypes(each(field, value, text)?),
        "claim_type" => Condition::ClaimTypes(each(field, value, claim_type)?),
        "source_org_ids" => Condition::Orgs(each(field, value, text)?),
        "source_agent_id" => Condition::Authors(each(field, value, agent)?),
        "visibility_levels" | "visibility" => Condition::Visibilities(each(field, value, str::parse)?),
        "validation_status" => Condition::Statuses(each(field, value, str::parse)?),
        "scope" => Condition::Scopes(each(field, value, Scope::parse)?),
        "min_confidence" => {
            let number = value.as_f64().or_else(|| value.as_str()?.trim().parse().ok());
            let number = number.ok_or_else(|| Code::InvalidValue.at(field, "must be a number"))?;
            Condition::MinConfidence(limits::within(field, number, 0.0..=1.0)? as f32)
        }
        _ => return Ok(None),
    }))
}

/// Reads a string, or a list of them.
fn each<T>(field: &str, value: &Value, read: impl Fn(&str) -> Result<T>) -> Result<Vec<T>> {
    let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    limits::at_most_items(field, items.len(), LIST_ITEMS_MAX)?;
    let item = |item: &Value| {
        let text =
            item.as_str().ok_or_else(|| Code::InvalidValue.at(field, "must be a string or a list of strings"))?;
        read(text.trim()).map_err(|error| Code::InvalidValue.at(field, format!("is unreadable: {error}")))
    };
    items.iter().map(item).collect()
}
