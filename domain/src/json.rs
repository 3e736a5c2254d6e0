//! How many values JSON holds. Read into memory, a small one takes up to a hundred times its bytes.

use serde_json::Value;

/// In one document, of JSON or of YAML. Keys count too.
pub const VALUES_MAX: usize = 200_000;
const TEXT_BYTES_PER_VALUE: usize = 64;

/// Without reading it. An empty list or map counts twice.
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

/// Its values, where a long text counts as several.
pub fn weight(value: &Value) -> usize {
    let of_text = |text: &str| 1 + text.len() / TEXT_BYTES_PER_VALUE;
    match value {
        Value::String(text) => of_text(text),
        Value::Array(items) => 1 + items.iter().map(weight).sum::<usize>(),
        Value::Object(fields) => 1 + fields.iter().map(|(name, it)| of_text(name) + weight(it)).sum::<usize>(),
        _ => 1,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marks_within_strings_are_no_values() {
        let text = r#"{"a\\": [1, "\",[{:", {"b": null}]}"#;
        assert_eq!([count_values(text.as_bytes()), weight(&text.parse().unwrap())], [8, 8]);
    }
}
