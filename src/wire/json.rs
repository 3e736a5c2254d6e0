//! Requests to and from JSON. Whatever is wrong with one becomes a short error that names the field.

use std::collections::BTreeMap;

use cg_domain::{
    Code, Error, Result,
    text::{secrets, shorten},
};
use serde::{
    Deserialize, Deserializer, Serialize,
    de::{DeserializeOwned, Error as _},
};
use serde_json::{Map, Value};

const FIELD_CHARS_MAX: usize = 80;
const MESSAGE_CHARS_MAX: usize = 160;

/// Reads a JSON object as a request.
pub fn from_value<T: DeserializeOwned>(mut value: Value) -> Result<T> {
    let Value::Object(fields) = &mut value else {
        return Err(Code::InvalidJson.because("the body must be a JSON object"));
    };
    drop_nulls(fields);
    let batch = fields.get("memories").and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_object);
    batch.chain([&*fields]).flat_map(Map::keys).try_for_each(|name| refuse_near_miss(name))?;
    // Some languages write every number as `3.0`.
    for value in fields.values_mut() {
        *value = value
            .as_f64()
            .filter(|number| number.fract() == 0.0 && number.abs() < 1e15)
            .map_or_else(|| value.take(), |it| (it as i64).into());
    }
    if let Some((name, _)) = fields.iter().find(|(_, value)| holds_nul(value)) {
        return Err(nul_at(name));
    }
    serde_path_to_error::deserialize(value).map_err(|error| explain(Code::InvalidValue, &error))
}

/// Refuses a misspelling of `user_id` or `all_users`. Ignoring `userId` would store one user's text for all to read.
pub fn refuse_near_miss(name: &str) -> Result<()> {
    let letters = String::from_iter(name.chars().filter(char::is_ascii_alphabetic)).to_ascii_lowercase();
    let meant = match letters.as_str() {
        "user" | "users" | "userid" | "userids" | "enduser" | "enduserid" | "xuserid" => "user_id",
        "allusers" | "alluser" => "all_users",
        _ => name,
    };
    if meant == name {
        return Ok(());
    }
    Err(Code::InvalidValue.at(&shorten(name, FIELD_CHARS_MAX), format!("is not a field; use `{meant}`")))
}

/// For a read that is given Mem0's `filters`. Ignoring them would read more than was meant.
pub fn no_filters() -> Error {
    Code::InvalidValue.at("filters", "is not a field; give `user_id`, `scope` and the other filters beside the query")
}

/// Reads metadata, whose numbers and booleans become text. A null is left out.
pub fn metadata<'de, D: Deserializer<'de>>(parser: D) -> Result<Option<BTreeMap<String, String>>, D::Error> {
    let entry = |(name, value)| match value {
        Value::Null => None,
        Value::String(text) => Some(Ok((name, text))),
        Value::Bool(_) | Value::Number(_) => Some(Ok((name, value.to_string()))),
        Value::Array(_) | Value::Object(_) => {
            Some(Err(D::Error::custom("nested, expected text, numbers and booleans")))
        }
    };
    Option::<Map<_, _>>::deserialize(parser)?.map(|fields| fields.into_iter().filter_map(entry).collect()).transpose()
}

/// Writes a request as JSON, without the fields that are `None`.
pub fn to_value(request: &impl Serialize) -> Value {
    let mut value = serde_json::json!(request);
    if let Value::Object(fields) = &mut value {
        drop_nulls(fields);
    }
    value
}

/// Null means the same as absent, in a request and in the objects of its lists.
fn drop_nulls(fields: &mut Map<String, Value>) {
    fields.retain(|_, value| !value.is_null());
    for item in fields.values_mut().filter_map(Value::as_array_mut).flatten().filter_map(Value::as_object_mut) {
        item.retain(|_, value| !value.is_null());
    }
}

pub fn holds_nul(value: &Value) -> bool {
    match value {
        Value::String(text) => text.contains('\0'),
        Value::Array(items) => items.iter().any(holds_nul),
        Value::Object(fields) => fields.iter().any(|(name, value)| name.contains('\0') || holds_nul(value)),
        _ => false,
    }
}

pub fn nul_at(field: &str) -> Error {
    Code::NulByte.at(&shorten(field, FIELD_CHARS_MAX), "must not hold the NUL character")
}

pub fn explain<E: std::fmt::Display>(code: Code, error: &serde_path_to_error::Error<E>) -> Error {
    let path = shorten(error.path().to_string().trim_matches(['.', '?']), FIELD_CHARS_MAX);
    let message = error.inner().to_string();
    if let Some(name) = message.strip_prefix("missing field `").and_then(|rest| rest.strip_suffix('`')) {
        return Code::MissingField.at(format!("{path}.{name}").trim_start_matches('.'), "is required");
    }
    // Serde's message quotes the input, which may be a secret, so only what was expected is kept.
    let message = match message.rsplit_once(", expected ") {
        Some((_, expected)) => format!("expected {}", in_json_terms(expected)),
        None => secrets::masked(&shorten(&message, MESSAGE_CHARS_MAX)),
    };
    if path.is_empty() {
        code.because(format!("unreadable request: {message}"))
    } else {
        code.at(&path, format!("is unreadable: {message}"))
    }
}

fn in_json_terms(expected: &str) -> &str {
    match expected {
        "i64" => "a whole number",
        "f64" => "a number",
        "a sequence" => "a list",
        other if other == "a map" || other.starts_with("struct ") => "an object",
        other => other,
    }
}
