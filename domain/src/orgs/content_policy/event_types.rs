//! The parts of a session's event that a content policy can name.

use crate::{Code, Result, named_enum, text};

const TYPE_CHARS_MAX: usize = 64;

named_enum! {
    EventStatus {
        Succeeded = "succeeded",
        Failed = "failed",
    }
}

impl EventStatus {
    pub fn of_failure(failed: bool) -> Self {
        if failed { Self::Failed } else { Self::Succeeded }
    }

    pub fn is_failure(self) -> bool {
        self == Self::Failed
    }
}

pub fn type_name(given: &str) -> Result<String> {
    let name = text::one_line(text::first_chars(given, 4 * TYPE_CHARS_MAX)).to_lowercase().replace(' ', "_");
    if name.len() > TYPE_CHARS_MAX || !name.chars().all(|c| c.is_ascii_alphanumeric() || "_.:-".contains(c)) {
        return Err(Code::InvalidValue.at("event_type", "must be up to 64 of a-z, 0-9, `_`, `.`, `:` and `-`"));
    }
    Ok(if name.is_empty() { "note".into() } else { name })
}
