//! Size checks and canonical encoding for JSON. Values are counted, since parsing can grow a small one a hundredfold.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value;

use super::limits::MAP_BYTES_MAX;
use crate::{Code, Result};

/// The most values in one JSON or YAML document. Keys count too.
pub const VALUES_MAX: usize = 200_000;
const TEXT_BYTES_PER_VALUE: usize = 64;

/// Counts the values without parsing the document. An empty list or map counts twice.
pub fn count_values(json: &[u8]) -> usize {
    let mut count = 1;
    let mut in_string = false;
    let mut bytes = json.iter();
    while let Some(byte) = bytes.next() {
        match byte {
            b'"' => in_string = !in_string,
            b'\\' => drop(bytes.next()),
            b'[' | b'{' | b',' | b':' if !in_string => count += 1,
            _ => {}
        }
    }
    count
}

/// The number of values, where a long string counts as several.
pub fn weight(value: &Value) -> usize {
    let of_text = |text: &str| 1 + text.len() / TEXT_BYTES_PER_VALUE;
    match value {
        Value::String(text) => of_text(text),
        Value::Array(items) => 1 + items.iter().map(weight).sum::<usize>(),
        Value::Object(fields) => 1 + fields.iter().map(|(name, it)| of_text(name) + weight(it)).sum::<usize>(),
        _ => 1,
    }
}

/// Canonical JSON (RFC 8785).
pub fn canonical(value: &impl Serialize) -> Vec<u8> {
    serde_json_canonicalizer::to_vec(value).expect("keys are strings, and JSON numbers are finite")
}

/// JSON parsers limit nesting, and a reply nests the data further.
const DATA_DEPTH_MAX: usize = 32;

/// Canonical JSON writes numbers as doubles.
pub(crate) const INTEGER_MAX: f64 = ((1_u64 << 53) - 1) as f64;

/// Checks that `data` fits in an event's body: its depth, its size and the range of its numbers.
pub fn check_json(field: &str, data: &serde_json::Map<String, Value>) -> Result<()> {
    if data.values().any(|value| depth(value) >= DATA_DEPTH_MAX) {
        return Err(Code::TooLong.at(field, format!("may be nested {DATA_DEPTH_MAX} deep")));
    }
    if !data.values().all(numbers_are_exact) {
        return Err(Code::OutOfRange.at(field, "may hold numbers up to 2^53 - 1; send larger ones as strings"));
    }
    if serde_json::to_vec(data).is_ok_and(|bytes| bytes.len() > MAP_BYTES_MAX) {
        return Err(Code::TooLong.at(field, format!("may have {MAP_BYTES_MAX} bytes")));
    }
    Ok(())
}

fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

fn numbers_are_exact(value: &Value) -> bool {
    match value {
        Value::Number(number) => number.as_f64().is_some_and(|number| number.abs() <= INTEGER_MAX),
        Value::Array(items) => items.iter().all(numbers_are_exact),
        Value::Object(fields) => fields.values().all(numbers_are_exact),
        _ => true,
    }
}

pub type StringMap = BTreeMap<String, String>;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn punctuation_inside_strings_is_not_counted() {
        let text = r#"{"a\\": [1, "\",[{:", {"b": null}]}"#;
        assert_eq!(count_values(text.as_bytes()), 8);
        assert_eq!(weight(&text.parse().unwrap()), 8);
    }
}
