//! A content policy with its patterns and schemas compiled.

use std::{
    collections::BTreeMap,
    sync::{Arc, LazyLock},
};

use jsonschema::{PatternOptions, Validator};
use regex::{Regex, RegexBuilder};
use serde_json::Value;

use super::ContentPolicy;
use crate::{
    Code, Result,
    access::scope::Scope,
    core::sha256::Hash,
    text::{self, secrets::Masker},
};

const PATTERN_BYTES_MAX: usize = 2 << 20;

static DEFAULT: LazyLock<Arc<Rules>> =
    LazyLock::new(|| Arc::new(Rules::new(ContentPolicy::default(), &[]).expect("it has nothing to compile")));

pub struct Rules {
    pub policy: ContentPolicy,
    pub hash: Hash,
    patterns: Vec<(String, Regex)>,
    /// The names of the fields to drop, in lower case.
    pub(crate) dropped: Vec<String>,
    schemas: BTreeMap<String, Validator>,
    pub(crate) path_key: Vec<u8>,
}

pub(super) fn compile(pattern: &str) -> Result<Regex> {
    let refuse = |problem: &str| Code::InvalidValue.at("regex", problem);
    // An editor may have saved `é` as a letter and an accent.
    let composed = unicode_normalization::UnicodeNormalization::nfc(pattern).collect::<String>();
    let pattern = if composed == pattern { composed } else { format!("(?:{pattern})|(?:{composed})") };
    match RegexBuilder::new(&pattern).size_limit(PATTERN_BYTES_MAX).build() {
        Ok(regex) if regex.is_match("") => Err(refuse("matches the empty text")),
        Ok(regex) => Ok(regex),
        Err(regex::Error::Syntax(report)) => {
            Err(refuse(&format!("is no pattern: {}", report.rsplit("error: ").next().unwrap_or_default())))
        }
        Err(_) => Err(refuse("is too large")),
    }
}

fn validator(event_type: &str, schema: &Value) -> Result<Validator> {
    /// References can make a small schema take unbounded time to validate against.
    fn has_reference(value: &Value) -> bool {
        match value {
            Value::Object(fields) => fields.iter().any(|(name, value)| {
                (matches!(name.as_str(), "$ref" | "$dynamicRef" | "$recursiveRef") && value.is_string())
                    || has_reference(value)
            }),
            Value::Array(items) => items.iter().any(has_reference),
            _ => false,
        }
    }
    let field = format!("event_types.{event_type}");
    if has_reference(schema) {
        return Err(Code::InvalidValue.at(&field, "must not use references; write their targets in place"));
    }
    let built = jsonschema::options().with_pattern_options(PatternOptions::regex()).build(schema);
    built.map_err(|error| {
        Code::InvalidValue.at(&field, format!("is no JSON Schema: {}", text::shorten(&error.to_string(), 160)))
    })
}

impl Rules {
    /// `path_key` is the org's secret for hashing paths.
    pub fn new(policy: ContentPolicy, path_key: &[u8]) -> Result<Self> {
        let patterns = policy.redact.patterns.iter().map(|it| Ok((it.name.clone(), compile(&it.regex)?)));
        let schemas = policy.event_types.iter().map(|(name, schema)| Ok((name.clone(), validator(name, schema)?)));
        // `data.command` means `command`.
        let dropped = policy.redact.drop_fields.iter().flat_map(|it| [Some(it.as_str()), it.rsplit('.').next()]);
        Ok(Self {
            hash: policy.hash(),
            patterns: patterns.collect::<Result<_>>()?,
            schemas: schemas.collect::<Result<_>>()?,
            dropped: dropped.flatten().map(str::to_lowercase).collect(),
            path_key: path_key.into(),
            policy,
        })
    }

    /// The rules of an org that has set no policy.
    pub fn standard() -> Arc<Self> {
        Arc::clone(&DEFAULT)
    }

    pub fn masker(&self) -> Masker<'_> {
        Masker::new(self.policy.redact.builtin, &self.patterns, &self.dropped)
    }

    pub fn patterns(&self) -> &[(String, Regex)] {
        &self.patterns
    }

    pub fn masked(&self, text: &str) -> String {
        let mut text = text.to_owned();
        self.masker().mask(&mut text);
        text
    }

    /// Refuses a scope that matches a pattern, since a masked scope would not be valid.
    pub fn scope(&self, given: &str) -> Result<Scope> {
        let scope = Scope::parse(given)?;
        match self.patterns.iter().find(|(_, pattern)| pattern.is_match(given) || pattern.is_match(scope.as_str())) {
            Some((name, _)) => Err(Code::InvalidValue.at("scope", format!("matches the org's pattern `{name}`"))),
            None => Ok(scope),
        }
    }

    pub fn check_data(&self, event_type: &str, data: &serde_json::Map<String, Value>) -> Result<()> {
        let Some(schema) = self.schemas.get(event_type) else { return Ok(()) };
        schema.validate(&data.clone().into()).map_err(|error| {
            let field = format!("data{}", text::shorten(error.instance_path().as_str(), 80).replace('/', "."));
            let problem = text::shorten(&self.masked(&error.masked().to_string()), 160);
            Code::InvalidValue.at(&self.masked(&field), format!("does not fit the org's schema: {problem}"))
        })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn kept(policy: &str, key: &[u8], body: Value) -> Value {
        let mut body = serde_json::from_value(body).unwrap();
        Rules::new(ContentPolicy::read(policy).unwrap(), key).unwrap().apply("shell_command", &mut body);
        json!(body)
    }

    #[test]
    fn patterns_and_dropped_fields_reach_every_string_and_never_a_mask() {
        let policy = "redact: {patterns: [{name: code, regex: '[A-Z]{6}'}], drop_fields: [data.Output]}";
        let body = json!({ "content": "FALCON", "metadata": { "output": "x", "error": "x", "FALCON": "a FALCON" },
            "data": { "list": [{ "OUTPUT": 1, "b": "FALCON" }] } });
        let expected = json!({ "content": "[REDACTED:code]", "metadata": { "[REDACTED:code]": "a [REDACTED:code]" },
            "data": { "list": [{ "b": "[REDACTED:code]" }] } });
        assert_eq!(kept(policy, b"", body), expected);
        assert_eq!(kept(policy, b"", expected.clone()), expected);
    }

    #[test]
    fn capturing_hashes_keeps_counts_and_a_keyed_hash_of_the_path() {
        let body = json!({ "content": "a", "metadata": { "b": "c" },
            "data": { "path": "src/Main.RS", "bytes_written": 3, "new": true, "note": "d", "more": { "e": "f" } } });
        let [one, other] = [b"one", b"two"].map(|key| kept("capture: hashes", key, body.clone()));
        let hash = &one["data"]["path_hash"];
        let data = json!({ "path_hash": hash, "path_extension": "rs", "bytes_written": 3, "new": true });
        assert_eq!(one, json!({ "content": "", "metadata": {}, "data": data }));
        assert_ne!(hash, &other["data"]["path_hash"]);
    }
}
