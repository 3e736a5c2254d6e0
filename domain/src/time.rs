//! Timestamps as people write them.

use chrono::{DateTime, Datelike, NaiveDate, NaiveDateTime, NaiveTime, Utc};

use crate::{Code, Result};

pub type Timestamp = DateTime<Utc>;

const WITH_ZONE: &[&str] = &["%Y-%m-%dT%H:%M:%S%.f%#z", "%Y-%m-%d %H:%M:%S%.f%#z", "%Y-%m-%dT%H:%M%#z"];
const WITHOUT_ZONE: &[&str] = &["%Y-%m-%dT%H:%M:%S%.f", "%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%dT%H:%M", "%Y-%m-%d %H:%M"];
const DAYS: &[&str] = &["%Y-%m-%d", "%Y/%m/%d", "%d %B %Y", "%d-%B-%Y", "%B %d, %Y", "%B %d %Y"];

/// Reads a moment or a day. With no zone it is UTC. `01/02/2024` is refused, since it names two days.
pub fn parse(field: &str, text: &str) -> Result<Timestamp> {
    let text = text.trim().trim_end_matches(" UTC");
    let zoned = || WITH_ZONE.iter().find_map(|form| DateTime::parse_from_str(text, form).ok());
    let naive = || WITHOUT_ZONE.iter().find_map(|form| NaiveDateTime::parse_from_str(text, form).ok());
    let day = || DAYS.iter().find_map(|form| NaiveDate::parse_from_str(text, form).ok());
    (DateTime::parse_from_rfc3339(text).or_else(|_| DateTime::parse_from_rfc2822(text)).ok().or_else(zoned))
        .map(|moment| moment.to_utc())
        .or_else(|| naive().or_else(|| day().map(|day| day.and_time(NaiveTime::MIN))).map(|moment| moment.and_utc()))
        // Four digits, so that `01/02/03` is not taken for the year 1.
        .filter(|moment| (1000..=9999).contains(&to_microseconds(*moment).year()))
        .map(to_microseconds)
        .ok_or_else(|| {
            Code::InvalidValue.at(field, "must be a date such as 2026-03-19, 19 March 2026 or 2026-03-19T10:00:00Z")
        })
}

pub fn parse_optional(field: &str, text: Option<&str>) -> Result<Option<Timestamp>> {
    text.filter(|text| !text.trim().is_empty()).map(|text| parse(field, text)).transpose()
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
