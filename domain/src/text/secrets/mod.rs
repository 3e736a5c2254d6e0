//! Masks credentials before anything is stored, hashed or logged. Commit hashes and UUIDs survive.

mod labelled;
mod names;
mod nearby;
mod rules;
mod stated;
#[cfg(test)]
mod tests;
mod values;

use std::{collections::BTreeMap, ops::Range, sync::LazyLock};

use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::core::{json::StringMap, limits::MASKED_BYTES_MAX};

const MASK_START: &str = "[REDACTED:";

/// A secret in a text.
struct Found {
    range: Range<usize>,
    kind: &'static str,
}

/// `list` is separated by spaces.
fn is_listed(list: &str, word: &str) -> bool {
    list.split(' ').any(|it| it.eq_ignore_ascii_case(word))
}

/// How many secrets of each kind were masked.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Masked(pub BTreeMap<String, u32>);

/// Masks secrets and counts them. The default applies only the built-in rules.
#[derive(Default)]
pub struct Masker<'a> {
    skips_builtin: bool,
    patterns: &'a [(String, Regex)],
    /// Keys to remove from maps and objects, in lower case.
    dropped: &'a [String],
    pub found: Masked,
}

impl<'a> Masker<'a> {
    pub fn new(builtin: bool, patterns: &'a [(String, Regex)], dropped: &'a [String]) -> Self {
        Self { skips_builtin: !builtin, patterns, dropped, found: Masked::default() }
    }

    /// Replaces each secret in `text` by `[REDACTED:<kind>]`.
    pub fn mask(&mut self, text: &mut String) {
        self.mask_builtin(text);
        self.mask_patterns(text);
    }

    /// A hook masks before the service does, so a pattern must not match within a mask.
    fn mask_patterns(&mut self, text: &mut String) {
        static MASK: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"\[REDACTED:[A-Za-z0-9_.-]{1,64}\]").expect("a test compiles it"));
        for (name, pattern) in self.patterns {
            let mut masks = MASK.find_iter(text).peekable();
            let mut masked = String::new();
            let mut copied = 0;
            for found in pattern.find_iter(text).filter(|found| !found.is_empty()) {
                while masks.next_if(|mask| mask.end() < found.end()).is_some() {}
                // Past this size the text is rejected anyway, and many patterns could grow it without bound.
                if masked.len() > MASKED_BYTES_MAX {
                    copied = text.len();
                    break;
                }
                if masks.peek().is_none_or(|mask| mask.start() > found.start()) {
                    masked.extend([text.get(copied..found.start()).unwrap_or_default(), MASK_START, name, "]"]);
                    copied = found.end();
                    *self.found.0.entry(name.clone()).or_default() += 1;
                }
            }
            text.replace_range(..copied, &masked);
        }
    }

    fn keeps(&self, key: &str) -> bool {
        self.dropped.is_empty() || !self.dropped.contains(&key.to_lowercase())
    }

    fn mask_builtin(&mut self, text: &mut String) {
        if self.skips_builtin {
            return;
        }
        let mut found = Vec::new();
        rules::find(text, &mut found);
        labelled::find(text, &mut found);
        nearby::find(text, &mut found);
        stated::find(text, &mut found);
        found.retain(|it| text.get(it.range.clone()).is_some_and(|it| !it.is_empty() && !it.contains(MASK_START)));
        // Overlapping matches are masked as one. The sort is stable, so on a tie the kind from `rules` wins.
        found.sort_by_key(|it| it.range.start);
        let mut masked = String::new();
        let mut copied = 0;
        for Found { range, kind } in found {
            if range.start >= copied {
                masked.extend([text.get(copied..range.start).unwrap_or_default(), MASK_START, kind, "]"]);
                *self.found.0.entry(kind.to_owned()).or_default() += 1;
            }
            copied = copied.max(range.end);
        }
        text.replace_range(..copied, &masked);
    }

    /// Masks keys and values, and values that only their key shows to be secret.
    pub fn mask_map(&mut self, map: &mut StringMap) {
        for (mut key, value) in std::mem::take(map) {
            if !self.keeps(&key) {
                continue;
            }
            self.mask(&mut key);
            let value = self.mask_value(&key, &value);
            map.insert(key, value);
        }
    }

    pub fn mask_object(&mut self, object: &mut serde_json::Map<String, Value>) {
        for (mut key, mut value) in std::mem::take(object) {
            if !self.keeps(&key) {
                continue;
            }
            self.mask(&mut key);
            self.mask_json(&key, &mut value);
            object.insert(key, value);
        }
    }

    /// Leaves the keys as they are.
    pub fn mask_values(&mut self, value: &mut Value) {
        match value {
            Value::String(text) => self.mask(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.mask_values(item)),
            Value::Object(fields) => fields.values_mut().for_each(|item| self.mask_values(item)),
            _ => {}
        }
    }

    fn mask_json(&mut self, key: &str, value: &mut Value) {
        match value {
            Value::String(text) => *text = self.mask_value(key, text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.mask_json(key, item)),
            Value::Object(fields) => self.mask_object(fields),
            _ => {}
        }
    }

    fn mask_value(&mut self, key: &str, value: &str) -> String {
        let prefix = format!("{key}=\"");
        let mut pair = format!("{prefix}{value}");
        self.mask_builtin(&mut pair);
        let mut value = pair.strip_prefix(&prefix).unwrap_or(&pair).to_owned();
        self.mask_patterns(&mut value);
        value
    }
}

pub fn masked(text: &str) -> String {
    let mut text = text.to_owned();
    Masker::default().mask(&mut text);
    text
}
