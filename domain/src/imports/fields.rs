//! Reads an imported record's fields, however their names are spelled.

use chrono::DateTime;
use serde_json::{Map, Value};

use crate::{
    Code, Result,
    core::{
        json,
        limits::{LABEL_CHARS_MAX, LIST_ITEMS_MAX},
        time,
    },
    named_enum, text,
};

pub(super) const AMBIGUOUS_DATE: &str = "could be either of two days";
const CONTENT: &[&str] = &["content", "page_content", "memory", "text", "body", "note", "notes", "fact", "document"];
const DATES: &[&str] = &["occurred_at", "created_at", "date", "timestamp", "created", "time"];
const VECTORS: &[&str] = &["embedding", "embeddings", "vector", "vectors", "sparse_embedding"];

named_enum! {
    /// How to read `01/02/2024`.
    DateOrder {
        DayFirst = "dmy",
        MonthFirst = "mdy",
    }
}

impl DateOrder {
    /// The date order that a record's date implies, if it can be parsed in only one.
    pub fn shown_by(record: Value) -> Option<Self> {
        let reads = |order: &&Self| Fields::of(record.clone()).and_then(|mut it| it.date(Some(**order))).is_ok();
        let mut fitting = Self::ALL.iter().filter(reads);
        fitting.next().copied().filter(|_| fitting.next().is_none())
    }
}

/// `Created At` and `createdAt` are `created_at`.
pub fn field_name(given: &str) -> String {
    let name = text::trim(given)
        .split([' ', '-', '_', '\u{a0}', '\n', '\r'])
        .filter(|it| !it.is_empty())
        .collect::<Vec<_>>()
        .join("_")
        .to_lowercase();
    let known = [
        "created_at",
        "updated_at",
        "replaced_by",
        "expiration_date",
        "occurred_at",
        "page_content",
        "user_id",
        "agent_id",
        "run_id",
        "task_id",
        "tool_calls",
        "source_uri",
    ];
    known.into_iter().find(|known| known.replace('_', "") == name).map_or(name, Into::into)
}

pub fn is_content_field(name: &str) -> bool {
    CONTENT.contains(&field_name(name).as_str())
}

/// Removes large fields that are never read, such as embeddings, so that they need not be sent.
pub fn slimmed(mut record: Value) -> Value {
    if super::transcripts::is_line(&record) {
        return super::transcripts::slimmed(&record);
    }
    if let Some(fields) = record.as_object_mut() {
        fields.retain(|name, _| !VECTORS.contains(&field_name(name).as_str()));
    }
    record
}

pub(super) fn as_text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), |text| text::trim(text).replace("\r\n", "\n"))
}

/// A record's non-blank fields, by normalised name. Reading a field removes it.
pub(super) struct Fields(Map<String, Value>);

impl Fields {
    pub fn of(record: Value) -> Result<Self> {
        let Value::Object(given) = record else { return Err(Code::InvalidValue.because("a record must be an object")) };
        let mut fields = Map::new();
        for (name, value) in given
            .into_iter()
            .filter(|(_, value)| !value.is_null() && value.as_str().is_none_or(|it| !text::trim(it).is_empty()))
        {
            if fields.insert(field_name(&name), value).is_some() {
                return Err(Code::InvalidValue.at(&text::shorten(&field_name(&name), 80), "is given twice"));
            }
        }
        fields.retain(|name, _| !VECTORS.contains(&name.as_str()));
        Ok(Self(fields))
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    pub fn has_content(&self) -> bool {
        CONTENT.iter().any(|name| self.0.get(*name).is_some_and(Value::is_string))
    }

    pub fn take(&mut self, names: &[&str]) -> Option<Value> {
        names.iter().find_map(|name| self.0.remove(*name))
    }

    pub fn replace(&mut self, name: &str, value: Value) {
        self.0.insert(name.into(), value);
    }

    pub fn text(&mut self, names: &[&str]) -> Option<String> {
        self.take(names).as_ref().map(as_text)
    }

    pub fn required(&mut self, name: &str) -> Result<String> {
        self.text(&[name]).ok_or_else(|| Code::MissingField.at(name, "is required"))
    }

    pub fn content(&mut self) -> Result<String> {
        match self.take(CONTENT) {
            Some(Value::Array(_) | Value::Object(_)) => Err(Code::InvalidValue.at("content", "must be text")),
            Some(value) => Ok(as_text(&value)),
            None => {
                Err(Code::MissingField
                    .because("this record has no text in `content`, `text`, `memory` or `page_content`"))
            }
        }
    }

    /// Also parses JSON that is given as a string, as in a CSV cell.
    pub fn json(&mut self, names: &[&str]) -> Option<Value> {
        let value = self.take(names)?;
        let inner = value.as_str().filter(|it| it.trim_start().starts_with(['{', '[']));
        Some(inner.and_then(|text| serde_json::from_str(text).ok()).unwrap_or(value))
    }

    pub fn tags(&mut self) -> Vec<String> {
        let lists = [self.json(&["tags"]), self.json(&["categories"])].into_iter().flatten();
        let of_list = |list: Value| match list {
            Value::Array(items) => items.iter().map(as_text).collect::<Vec<_>>(),
            other => as_text(&other).split([',', ';', '|']).map(|tag| tag.trim().to_owned()).collect(),
        };
        lists.flat_map(of_list).collect()
    }

    /// The record's date, as RFC 3339.
    pub fn date(&mut self, order: Option<DateOrder>) -> Result<Option<String>> {
        let Some((name, given)) = DATES.iter().find_map(|name| Some((*name, self.text(&[name])?))) else {
            return Ok(None);
        };
        let shown = text::shorten(&given, 40);
        let unreadable =
            || Code::InvalidValue.at(name, format!("is no date that can be read: {shown}; write it as 2026-03-19"));
        let moment = match (given.parse::<f64>(), given.len()) {
            (Ok(_), 8) => chrono::NaiveDate::parse_from_str(&given, "%Y%m%d")
                .ok()
                .map(|day| day.and_time(Default::default()).and_utc()),
            // Seconds or milliseconds since 1970. A smaller number could be anything.
            (Ok(number @ 1e8..1e11), _) => DateTime::from_timestamp_micros((number * 1e6) as i64),
            (Ok(number @ 1e11..1e14), _) => DateTime::from_timestamp_millis(number as i64),
            _ => {
                let zoned = time::parse_zoned(name, &in_iso_order(name, &given, order)?.unwrap_or(given));
                return Ok(Some(zoned.map_err(|_| unreadable())?.to_rfc3339()));
            }
        };
        Ok(Some(moment.ok_or_else(unreadable)?.to_rfc3339()))
    }

    /// The record's `metadata`, and every field that has not been read.
    pub fn into_metadata(mut self) -> json::StringMap {
        let given = match self.json(&["metadata"]) {
            Some(Value::Object(fields)) => fields,
            other => other.map(|value| ("metadata".into(), value)).into_iter().collect(),
        };
        let has_value =
            |(_, value): &(String, Value)| !value.is_null() && value.as_array().is_none_or(|it| !it.is_empty());
        let all = given.into_iter().chain(self.0).filter(has_value).take(LIST_ITEMS_MAX);
        all.map(|(name, value)| (name, text::shorten(&as_text(&value), LABEL_CHARS_MAX))).collect()
    }
}

/// Rewrites `25/03/2024 2:05 PM` as `2024-03-25 14:05:00`. `None` for a date in another format.
fn in_iso_order(field: &str, given: &str, order: Option<DateOrder>) -> Result<Option<String>> {
    let (date, clock) =
        given.split_once(' ').map_or((given, "0:00"), |(date, clock)| (date.trim_end_matches(','), clock.trim()));
    let numbers: Vec<_> = date.split(['/', '.', '-']).map(|part| part.parse::<u32>().ok()).collect();
    let clock = ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S %p", "%I:%M %p"]
        .iter()
        .find_map(|form| chrono::NaiveTime::parse_from_str(clock, form).ok());
    let (&[Some(first), Some(second), Some(last)], Some(clock)) = (numbers.as_slice(), clock) else { return Ok(None) };
    let (year, month, day) = match order {
        _ if first >= 1000 => (first, second, last),
        _ if last < 1000 => return Ok(None),
        Some(DateOrder::DayFirst) => (last, second, first),
        Some(DateOrder::MonthFirst) => (last, first, second),
        None if first > 12 || first == second || date.contains('.') => (last, second, first),
        None if second > 12 => (last, first, second),
        None => {
            return Err(
                Code::InvalidValue.at(field, format!("{AMBIGUOUS_DATE}: {date}; give the date order, dmy or mdy"))
            );
        }
    };
    Ok(Some(format!("{year}-{month:02}-{day:02} {clock}")))
}
