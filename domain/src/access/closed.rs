//! Closed grants: entries of an access list whose org is gone or unknown. They match nobody.

use crate::{core::limits::NAME_CHARS_MAX, text};

/// No org's name can start like this.
const PREFIX: &str = "_closed:";

pub fn is_closed(grantee: &str) -> bool {
    grantee.starts_with(PREFIX)
}

pub fn close(org: &str) -> String {
    text::first_chars(&format!("{PREFIX}{org}"), NAME_CHARS_MAX).into()
}
