//! Parsing timestamps in the formats that people write.

use std::cell::LazyCell;

use chrono::{DateTime, Datelike, FixedOffset, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta, Utc, Weekday};

use crate::{Code, Result};

pub type Timestamp = DateTime<Utc>;

const WITH_ZONE: &[&str] =
    &["%Y-%m-%dT%H:%M:%S%.f%#z", "%Y-%m-%d %H:%M:%S%.f%#z", "%Y-%m-%dT%H:%M%#z", "%Y-%m-%d %H:%M:%S %#z"];
const WITHOUT_ZONE: &[&str] = &["%Y-%m-%dT%H:%M:%S%.f", "%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%dT%H:%M", "%Y-%m-%d %H:%M"];
const DAYS: &[&str] =
    &["%Y-%m-%d", "%Y/%m/%d", "%d %B %Y", "%d-%B-%Y", "%B %d %Y", "%Y.%m.%d", "%Y_%m_%d", "%Y年%m月%d日"];
const WORDED: &[&str] =
    &["%B %d %Y %H:%M:%S", "%B %d %Y %H:%M", "%B %d %Y %I:%M:%S %p", "%B %d %Y %I:%M %p", "%d %B %Y %H:%M"];

/// `Saturday, May 4th, 2019` becomes `May 4 2019`.
fn without_ornaments(text: &str) -> String {
    let words = text.split([' ', ',']).filter(|word| !["", "of", "at"].contains(word));
    let plain = |word: &'_ str| {
        let number = word.trim_end_matches(char::is_alphabetic);
        let is_ordinal = number.parse::<u8>().is_ok() && ["st", "nd", "rd", "th"].iter().any(|it| word.ends_with(it));
        if is_ordinal { number.into() } else { String::from(word.trim_end_matches('.')) }
    };
    Vec::from_iter(words.skip_while(|word| word.parse::<Weekday>().is_ok()).map(plain)).join(" ")
}

/// Parses a timestamp or a date. With no zone it is UTC. `01/02/2024` is refused as ambiguous.
pub fn parse(field: &str, text: &str) -> Result<Timestamp> {
    parse_zoned(field, text).map(|moment| moment.to_utc())
}

/// Like `parse`, but keeps the writer's offset from UTC.
pub fn parse_zoned(field: &str, text: &str) -> Result<DateTime<FixedOffset>> {
    let text = text.trim().trim_end_matches(" UTC");
    let zoned = || WITH_ZONE.iter().find_map(|form| DateTime::parse_from_str(text, form).ok());
    let plain = LazyCell::new(|| without_ornaments(text));
    let naive = || WITHOUT_ZONE.iter().chain(WORDED).find_map(|form| NaiveDateTime::parse_from_str(&plain, form).ok());
    let day = || DAYS.iter().find_map(|form| NaiveDate::parse_from_str(&plain, form).ok());
    (DateTime::parse_from_rfc3339(text).or_else(|_| DateTime::parse_from_rfc2822(text)).ok().or_else(zoned))
        .or_else(|| Some(naive().or_else(|| Some(day()?.and_time(NaiveTime::MIN)))?.and_utc().fixed_offset()))
        .map(|moment| to_microseconds(moment.to_utc()).with_timezone(moment.offset()))
        // Four digits, so that `01/02/03` is not taken for the year 1.
        .filter(|moment| (1000..=9999).contains(&moment.to_utc().year()))
        .ok_or_else(|| {
            Code::InvalidValue.at(field, "must be a date such as 2026-03-19, 19 March 2026 or 2026-03-19T10:00:00Z")
        })
}

pub fn parse_optional(field: &str, text: Option<&str>) -> Result<Option<Timestamp>> {
    text.filter(|text| !text.trim().is_empty()).map(|text| parse(field, text)).transpose()
}

/// The offset of a time that `parse` accepts, in minutes east of UTC. 0 if it gives none.
pub fn utc_offset_minutes(text: Option<&str>) -> i16 {
    let moment = text.and_then(|text| parse_zoned("", text).ok());
    moment.map_or(0, |moment| (moment.offset().local_minus_utc() / 60) as i16)
}

/// The local date at `moment` for that offset from UTC.
pub fn local_day(moment: Timestamp, utc_offset_minutes: i16) -> NaiveDate {
    (moment + TimeDelta::minutes(utc_offset_minutes.into())).date_naive()
}

/// Postgres keeps microseconds, and a reply must equal what is read back later.
pub fn to_microseconds(moment: Timestamp) -> Timestamp {
    DateTime::from_timestamp_micros(moment.timestamp_micros()).unwrap_or(moment)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_day_agree() {
        let forms =
            ["2024-03-11", "2024/3/11", "11 March 2024", "11-mar-2024", "Mar 11, 2024", "2024-03-11 00:00:00 UTC"];
        for text in forms.into_iter().chain(["2024-03-11T02:00:00+0200", " 2024-03-11t00:00:00z "]) {
            assert_eq!(parse("at", text).unwrap().to_rfc3339(), "2024-03-11T00:00:00+00:00", "{text}");
        }
    }

    #[test]
    fn ambiguous_and_absurd_dates_are_refused() {
        for text in
            ["01/02/2024", "01/02/03", "2024-02-30", "+200000-01-01", "yesterday", "9999-12-31T23:59:60Z", "1710115200"]
        {
            assert_eq!(parse("at", text).unwrap_err().field.as_deref(), Some("at"), "{text}");
        }
    }
}
