//! Paths into facts, and the checks that nodes make of them.

use serde::Deserialize;
use serde_json::Value;

use super::{Object, digest};

pub fn at<'a>(facts: &'a Object, path: &str) -> Option<&'a Value> {
    let mut segments = path.split('.');
    let first = facts.get(segments.next()?)?;
    segments.try_fold(first, |value, segment| match value {
        Value::Array(items) => items.get(digest::index(segment)? as usize),
        other => other.get(segment),
    })
}

/// Whether the paths are equal, or one is a prefix of the other.
pub fn overlap(one: &str, other: &str) -> bool {
    one.split('.').zip(other.split('.')).all(|(one, other)| one == other)
}

/// Creates intermediate objects. `None` if the path is taken or runs through a value that is not an object.
pub fn insert(facts: &mut Object, path: &str, value: Value) -> Option<()> {
    match path.split_once('.') {
        Some((first, rest)) => insert(facts.entry(first).or_insert(Object::new().into()).as_object_mut()?, rest, value),
        None => facts.insert(path.into(), value).is_none().then_some(()),
    }
}

#[derive(Debug, Clone, Deserialize)]
pub struct Check {
    pub path: String,
    #[serde(default)]
    equals: Value,
    exists: Option<bool>,
}

impl Check {
    /// What the check wants, and what the facts hold instead.
    pub fn describe(&self, facts: &Object) -> String {
        let wanted = match self.exists {
            Some(true) => "set".into(),
            Some(false) => "absent".into(),
            None => self.equals.to_string(),
        };
        let found = at(facts, &self.path).map_or("not set".into(), Value::to_string);
        format!("{} must be {wanted}, and is {found}", self.path)
    }

    pub fn holds(&self, facts: &Object) -> bool {
        match (at(facts, &self.path), self.exists) {
            (found, Some(wanted)) => found.is_some() == wanted,
            (Some(Value::Number(number)), None) => number.as_f64() == self.equals.as_f64(),
            (found, None) => found == Some(&self.equals),
        }
    }
}
