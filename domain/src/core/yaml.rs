//! YAML 1.2, with limits that stop alias bombs.

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::json::VALUES_MAX;
use crate::Result;

/// Aliases may expand to this many values plus one for each input byte, so the cost stays proportional to the input.
const REPEATED_VALUES: usize = 2_000;
const TEXT_BYTES_MAX: usize = 8 << 20;

/// The error names the line.
pub fn read<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    let repeats = VALUES_MAX.min(REPEATED_VALUES + text.len());
    #[rustfmt::skip]
    let options = serde_saphyr::options! {
        strict_booleans: true,
        allow_numeric_underscores: false,
        lowercase_radix_prefixes_only: true,
        merge_keys: serde_saphyr::MergeKeyPolicy::AsOrdinary,
        with_snippet: false,
        budget: serde_saphyr::budget! { max_nodes: VALUES_MAX, max_total_scalar_bytes: TEXT_BYTES_MAX },
        alias_limits: serde_saphyr::alias_limits! { max_total_replayed_events: repeats },
    };
    serde_saphyr::from_str_with_options(text, options)
        .map_err(|error| super::strings::shorten(&super::strings::one_line(&error.to_string()), 400))
}

pub fn write(value: &impl serde::Serialize) -> String {
    serde_saphyr::to_string(value).expect("keys are strings")
}

/// Splits YAML front matter from the body. If the text between the `---` lines is not a map, all of it is body.
pub fn front_matter(content: &str) -> (Result<Value, String>, &str) {
    let mut lines = content.split_inclusive('\n').scan(0, |end, line| {
        *end += line.len();
        Some((*end - line.len(), line.trim_end(), *end))
    });
    let opening = lines.next().filter(|(_, line, _)| super::strings::trim(line) == "---");
    let Some(((.., start), (end, _, after))) =
        opening.and_then(|opening| Some((opening, lines.find(|(_, line, _)| *line == "---")?)))
    else {
        return (Ok(json!({})), content);
    };
    match read::<Value>(content.get(start..end).unwrap_or_default()) {
        Ok(fields @ Value::Object(_)) => (Ok(fields), content.get(after..).unwrap_or_default()),
        other => (other.map(|_| json!({})), content),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    #[test]
    fn aliases_may_repeat_in_proportion_to_the_text() {
        let read = |uses| super::read::<Value>(&format!("[&a [{}], {}]", "0,".repeat(100), "*a,".repeat(uses)));
        assert_eq!([10, 90].map(|uses| read(uses).is_ok()), [true, false]);
    }

    #[test]
    fn the_spellings_of_yaml_1_1_are_text() {
        let read = super::read::<Value>("{a: [1_000, 0X1F, yes, 0x1F], <<: {b: 1}}");
        assert_eq!(read, Ok(json!({ "a": ["1_000", "0X1F", "yes", 31], "<<": { "b": 1 } })));
    }
}
