//! The limits that users can run into and that several layers share, with their checks. Other limits are constants
//! beside the code that enforces them.

use std::{collections::BTreeMap, fmt::Display, ops::RangeInclusive};

use crate::{Code, Result};

pub const BODY_BYTES_MAX: usize = 1 << 20;
pub const CONTENT_CHARS_MAX: usize = 102_400;
pub const QUERY_CHARS_MAX: usize = 8_000;
pub const NAME_CHARS_MAX: usize = 128;
pub const LABEL_CHARS_MAX: usize = 2_000;
pub const LIST_ITEMS_MAX: usize = 100;
pub const MAP_BYTES_MAX: usize = 32 << 10;
pub const BATCH_ITEMS_MAX: usize = 500;
pub const FORGET_ITEMS_MAX: usize = 5_000;
pub const EXPIRY_DAYS_MAX: i64 = 36_500;
pub const PRICE_MAX: f64 = 1e9;
pub const SCOPE_SEGMENTS_MAX: usize = 8;
pub const SCOPE_CHARS_MAX: usize = 256;
pub const USER_ID_CHARS_MAX: usize = 256;
pub const IDEMPOTENCY_KEY_CHARS_MAX: usize = 256;

pub const CLAIM_CHARS_MAX: usize = 2_000;
pub const CLAIMS_PER_MEMORY_MAX: usize = 1_000;
pub const ENTITIES_PER_CLAIM_MAX: usize = 32;
/// How much of its memory's evidence list, and of its citation list, each claim repeats.
pub const COPIED_LIST_BYTES_MAX: usize = 2 << 10;

pub const RECALL_HITS_MAX: usize = 100;
pub const EXPANDED_ITEMS_MAX: usize = 50;
pub const HITS_PER_MEMORY_MAX: usize = 3;
pub const DECISIONS_MAX: usize = 200;
pub const PACK_CLAIMS_MAX: usize = 500;
pub const TOKEN_BUDGET_MAX: usize = 128_000;
pub const RELATE_DEPTH_MAX: usize = 10;
pub const RELATE_CLAIMS_PER_STEP_MAX: usize = 2_000;
pub const RELATE_PATHS_MAX: usize = 100;
pub const PAGE_ITEMS_MAX: usize = 10_000;
/// Limits on the sum of `Memory::cost`: for a page, a batch, one recall's candidates, and any single read.
pub const PAGE_COST_MAX: usize = 32 << 20;
pub const BATCH_COST_MAX: usize = 32 << 20;
pub const QUESTION_COST_MAX: usize = 64 << 20;
pub const READ_COST_MAX: usize = 128 << 20;
/// For a page of anything other than memories and claims.
pub const PAGE_BYTES_MAX: usize = 8 << 20;
/// A log keeps every entry for at least this long.
pub const LOG_DAYS: i64 = 7;

pub const EMAIL_CHARS_MAX: usize = 254;
pub const PASSWORD_CHARS: RangeInclusive<usize> = 12..=256;
pub const KEYS_PER_AGENT_MAX: usize = 500;
pub const KEY_OVERLAP_SECONDS_MAX: i64 = 30 * 86_400;
pub const TOKEN_SECONDS_MAX: usize = 3_600;
pub const INVITATION_DAYS_MAX: usize = 30;
pub const OPEN_INVITATIONS_MAX: usize = 1_000;
pub const EXPORT_LINE_BYTES_MAX: usize = 16 << 20;

pub const PROFILE_SUMMARY_CHARS_MAX: usize = 500;
pub const PROFILE_LINKS_MAX: usize = 10;
pub const FOLLOWS_PER_AGENT_MAX: usize = 200;
pub const WATCHES_PER_AGENT_MAX: usize = 200;
pub const WATCHES_PER_ORG_MAX: usize = 20_000;
pub const MEANING_WATCHES_PER_ORG_MAX: usize = 500;
pub const NOTIFICATION_DAYS: i64 = 30;
pub const WINDOW_ITEMS_MAX: i64 = 100;
pub const FEED_OFFSET_MAX: i64 = 500;
pub const OFFSET_MAX: i64 = 20_000;

// The longest legal memory must fit in a request, even with every character escaped as \uXXXX.
const _: () = assert!(CONTENT_CHARS_MAX * 6 < BODY_BYTES_MAX);

/// A number from a request, or its default.
pub fn count(field: &str, given: Option<i64>, default: usize, max: usize) -> Result<usize> {
    given.map_or(Ok(default), |given| within(field, given, 1..=max as i64).map(|count| count as usize))
}

pub fn within<T: PartialOrd + Display>(field: &str, value: T, range: RangeInclusive<T>) -> Result<T> {
    if range.contains(&value) {
        return Ok(value);
    }
    let value = super::strings::shorten(&value.to_string(), 24);
    Err(Code::OutOfRange.at(field, format!("must be {} to {}, got {value}", range.start(), range.end())))
}

pub fn at_most_chars(field: &str, text: &str, max: usize) -> Result<()> {
    match text.chars().count() {
        length if length > max => Err(Code::TooLong.at(field, format!("may have {max} characters, got {length}"))),
        _ => Ok(()),
    }
}

pub fn at_most_items(field: &str, length: usize, max: usize) -> Result<()> {
    if length > max {
        return Err(Code::TooLong.at(field, format!("may have {max} items, got {length}")));
    }
    Ok(())
}

pub fn once_masked(bytes: usize) -> Result<()> {
    match bytes < MASKED_BYTES_MAX {
        true => Ok(()),
        false => Err(Code::TooLong.because("the org's patterns match so often that the masked text is too long")),
    }
}

/// Trims a text, and refuses it if it is blank or too long.
pub fn required<'a>(field: &str, text: &'a str, max: usize) -> Result<&'a str> {
    let text = super::strings::trim(text);
    if text.is_empty() {
        return Err(Code::BlankText.at(field, "must not be blank"));
    }
    at_most_chars(field, text, max)?;
    Ok(text)
}

/// A name that others will see: one short line.
pub fn name<'a>(field: &str, text: &'a str) -> Result<&'a str> {
    let text = required(field, text, NAME_CHARS_MAX)?;
    if text.chars().any(char::is_control) {
        return Err(Code::InvalidValue.at(field, "must not hold line breaks or other control characters"));
    }
    Ok(text)
}

pub fn labels(field: &str, list: &[String]) -> Result<()> {
    at_most_items(field, list.len(), LIST_ITEMS_MAX)?;
    list.iter().try_for_each(|label| at_most_chars(field, label, LABEL_CHARS_MAX))
}

pub fn map(field: &str, map: &BTreeMap<String, String>) -> Result<()> {
    at_most_items(field, map.len(), LIST_ITEMS_MAX)?;
    let bytes: usize = map.iter().map(|(key, value)| key.len() + value.len()).sum();
    if bytes > MAP_BYTES_MAX {
        return Err(Code::TooLong.at(field, format!("may have {MAP_BYTES_MAX} bytes, got {bytes}")));
    }
    Ok(())
}

/// The largest that a text may grow when an org's own patterns mask it.
pub const MASKED_BYTES_MAX: usize = 2 << 20;
