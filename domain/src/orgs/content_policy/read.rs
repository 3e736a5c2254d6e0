//! Parses and validates a content policy.

use serde::{Deserialize, de::IgnoredAny};
use serde_saphyr::Spanned;

use super::{ClaimRule, ContentPolicy, Rules, event_types, rules::compile};
use crate::{
    Code, Result,
    core::{
        limits::{self, LIST_ITEMS_MAX},
        yaml,
    },
};

pub const POLICY_BYTES_MAX: usize = 64 << 10;
const PATTERNS_MAX: usize = 50;
const STEPS_MAX: usize = 10;
const STEP_COUNT_MAX: usize = 20;
const NAME_CHARS_MAX: usize = 64;

/// A second parse of the policy that finds the line number of each pattern, for errors.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Lines {
    redact: Option<Box<Lines>>,
    patterns: Vec<Lines>,
    regex: Option<Spanned<IgnoredAny>>,
}

fn line_of_pattern(text: &str, index: usize) -> Option<u64> {
    Some(yaml::read::<Lines>(text).ok()?.redact?.patterns.get(index)?.regex.as_ref()?.referenced.line())
}

impl ContentPolicy {
    /// From YAML, or JSON. `{}` is the default policy.
    pub fn read(text: &str) -> Result<Self> {
        if text.len() > POLICY_BYTES_MAX {
            return Err(Code::TooLong.because(format!("a policy may have {POLICY_BYTES_MAX} bytes")));
        }
        let unreadable = |problem| Code::InvalidValue.because(format!("the policy is unreadable: {problem}"));
        // An empty file is more likely a mistake than a request to mask less.
        let mut policy = yaml::read::<Option<Self>>(text)
            .map_err(unreadable)?
            .ok_or_else(|| Code::BlankText.because("the policy is empty; `{}` is the default one"))?;
        if serde_json::to_string(&policy)
            .is_ok_and(|json| json.len() > 2 * POLICY_BYTES_MAX || json.contains("\\u0000"))
        {
            return Err(unreadable("its aliases make it too long, or it holds the NUL character".into()));
        }
        limits::at_most_items("redact.patterns", policy.redact.patterns.len(), PATTERNS_MAX)?;
        for (index, pattern) in policy.redact.patterns.iter().enumerate() {
            let checked = name("name", &pattern.name, "_-.").and_then(|()| compile(&pattern.regex));
            checked.map_err(|mut error| {
                let line = line_of_pattern(text, index).map(|line| format!("line {line}: ")).unwrap_or_default();
                error = error.within(&format!("redact.patterns[{index}]"));
                error.message.insert_str(0, &line);
                error
            })?;
        }
        limits::labels("redact.drop_fields", &policy.redact.drop_fields)?;
        limits::labels("publish.extra_names", &policy.publish.extra_names)?;
        for extra in &mut policy.publish.extra_names {
            extra.make_ascii_lowercase();
            name("publish.extra_names", extra, "_-.+")?;
        }
        limits::at_most_items("event_types", policy.event_types.len(), LIST_ITEMS_MAX)?;
        for (event_type, schema) in std::mem::take(&mut policy.event_types) {
            policy
                .event_types
                .insert(event_types::type_name(&event_type).map_err(|it| it.within("event_types"))?, schema);
        }
        limits::at_most_items("rules", policy.rules.len(), LIST_ITEMS_MAX)?;
        for (index, rule) in policy.rules.iter_mut().enumerate() {
            rule.check().map_err(|error| error.within(&format!("rules[{index}]")))?;
        }
        Rules::new(policy, &[]).map(|rules| rules.policy)
    }
}

impl ClaimRule {
    fn check(&mut self) -> Result<()> {
        name("claim_type", &self.claim_type, "_-.:")?;
        if self.claim_type.to_ascii_lowercase().starts_with("cg:") {
            return Err(
                Code::InvalidValue.at("claim_type", "must not start with `cg:`, which the built-in claims have")
            );
        }
        limits::within("confidence", self.confidence, 0.0..=1.0)?;
        limits::within("sequence", self.sequence.len(), 1..=STEPS_MAX)?;
        for step in &mut self.sequence {
            step.event_type = event_types::type_name(&step.event_type)?;
            limits::within("min_count", step.min_count, 1..=STEP_COUNT_MAX)?;
        }
        Ok(())
    }
}

fn name(field: &str, name: &str, marks: &str) -> Result<()> {
    let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || marks.contains(c));
    if is_plain && (1..=NAME_CHARS_MAX).contains(&name.len()) {
        return Ok(());
    }
    Err(Code::InvalidValue.at(field, format!("must be 1 to {NAME_CHARS_MAX} letters, digits or any of {marks}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn defaults_are_filled_in_before_hashing_however_the_file_was_saved() {
        let spelled = "\u{feff}redact: {builtin: true, patterns: [], drop_fields: []}\r\n\r\ncapture: full\r\n";
        let hashes = ["{}", spelled].map(|text| ContentPolicy::read(text).unwrap().hash());
        assert_eq!(hashes, [ContentPolicy::default().hash(); 2]);
    }

    #[test]
    fn a_fault_is_named_with_its_line() {
        let patterns =
            |regex| format!("redact:\n  patterns:\n    - {{name: a, regex: b}}\n    - name: c\n      regex: {regex}");
        for (text, expected) in [
            (patterns("'(x'"), "line 5: redact.patterns[1]: `regex` is no pattern: unclosed group"),
            (patterns("'x*'"), "line 5: redact.patterns[1]: `regex` matches the empty text"),
            (patterns("'(\\w{99}){99}'"), "line 5: redact.patterns[1]: `regex` is too large"),
            ("capture: full\nredcat: {}".into(), "line 2"),
            ("# nothing\n".into(), "the policy is empty"),
            ("event_types: {deploy: {type: 7}}".into(), "`event_types.deploy` is no JSON Schema"),
            ("event_types: {deploy: {$ref: '#'}}".into(), "must not use references"),
            ("rules: [{claim_type: 'cg:All', confidence: 1, sequence: []}]".into(), "must not start with `cg:`"),
        ] {
            let message = ContentPolicy::read(&text).unwrap_err().message;
            assert!(message.contains(expected), "{message}");
        }
    }
}
