//! Digests of files and JSON values. Keys are in JavaScript's order, not RFC 8785's, so `json::canonical` cannot be
//! used.

use serde_json::Value;

const ORDER: &str = r##" _-,;:!?.'"()[]{}@*/\&#%`^+<=>|~$0123456789abcdefghijklmnopqrstuvwxyz"##;

pub fn of_bytes(bytes: impl AsRef<[u8]>) -> String {
    format!("sha256:{}", hex::encode(crate::core::sha256::digest(bytes)))
}

pub fn of_value(value: &Value) -> String {
    of_bytes(text(value))
}

/// Unicode's root collation, for printable ASCII. Case only breaks ties.
pub fn collation_key(text: &str) -> (Vec<usize>, Vec<bool>) {
    let rank = |c: char| ORDER.find(c.to_ascii_lowercase()).unwrap_or(ORDER.len() + c as usize);
    text.chars().map(|c| (rank(c), c.is_ascii_uppercase())).unzip()
}

/// Parses a JavaScript array index: digits with no leading zero.
pub(super) fn index(key: &str) -> Option<u32> {
    key.parse().ok().filter(|number: &u32| *number < u32::MAX && number.to_string() == key)
}

fn text(value: &Value) -> String {
    match value {
        Value::Object(fields) => {
            let mut fields: Vec<_> = fields.iter().collect();
            fields.sort_by_cached_key(|(key, _)| (index(key).unwrap_or(u32::MAX), collation_key(key)));
            let fields =
                fields.into_iter().map(|(key, value)| format!("{}:{}", Value::from(key.as_str()), text(value)));
            format!("{{{}}}", Vec::from_iter(fields).join(","))
        }
        Value::Array(items) => format!("[{}]", Vec::from_iter(items.iter().map(text)).join(",")),
        Value::Number(number) => serde_json_canonicalizer::to_string(&number.as_f64()).unwrap_or_default(),
        other => other.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn keys_are_in_javascript_order() {
        assert_eq!(
            text(&json!({ "b": 1.0, "A": [], "10": 0, "9": 0, "a": "é" })),
            r#"{"9":0,"10":0,"a":"é","A":[],"b":1}"#
        );
    }

    #[test]
    fn numbers_are_written_as_javascript_would() {
        assert_eq!(text(&json!([1e21, -0.0, 9_007_199_254_740_993_u64, 1e-7])), "[1e+21,0,9007199254740992,1e-7]");
    }

    #[test]
    fn text_sorts_by_the_root_collation() {
        assert!(["a_b", "a-b", "a.b", "a1", "ab", "aB", "B", "é"].is_sorted_by_key(|it| collation_key(it)));
    }
}
