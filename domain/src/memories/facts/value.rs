//! A fact's value, and whether two values surely differ.

use chrono::{Month, Weekday};

use crate::text::small_number;

const SECONDS: [(&str, f64); 8] = [
    ("ms", 0.001),
    ("second", 1.0),
    ("minute", 60.0),
    ("hour", 3_600.0),
    ("day", 86_400.0),
    ("week", 604_800.0),
    ("month", 2_592_000.0),
    ("year", 31_104_000.0),
];
const BYTES: [(&str, f64); 4] = [("kb", 1e3), ("mb", 1e6), ("gb", 1e9), ("tb", 1e12)];

#[derive(Debug, Clone, PartialEq)]
pub enum Part {
    /// A number with its unit, or with the symbols around it.
    Amount(f64, String),
    MinuteOfDay(u32),
    /// A version, an ISO date or an identifier, split into its components.
    Code(Vec<String>),
    Month(Month),
    Weekday(Weekday),
    Name(String),
    Word(String),
}

#[derive(Debug, Clone)]
pub struct Value {
    pub parts: Vec<Part>,
    /// The statement says that it has changed to this.
    pub is_new: bool,
}

impl Value {
    /// Whether the values certainly differ. Different notations do not count, nor does one value adding detail.
    pub fn differs_from(&self, other: &Self) -> bool {
        let is_text = |value: &Self| value.parts.iter().all(|part| matches!(part, Part::Name(_) | Part::Word(_)));
        if is_text(self) && is_text(other) {
            let is_name = |value: &Self| value.parts.iter().any(|part| matches!(part, Part::Name(_)));
            let is_within = |one: &Self, other: &Self| {
                one.parts.iter().all(|part| other.parts.iter().any(|it| it.text() == part.text()))
            };
            let are_alike = is_name(self) == is_name(other) || self.is_new || other.is_new;
            return are_alike && !is_within(self, other) && !is_within(other, self);
        }
        let verdicts: Option<Vec<_>> =
            self.parts.iter().zip(&other.parts).map(|(one, other)| one.differs_from(other)).collect();
        verdicts.is_some_and(|verdicts| verdicts.contains(&true))
    }
}

impl Part {
    /// Parses a number, a time, a code or part of a date. Also returns whether it consumed the `next` word.
    pub fn measure(word: &str, is_capitalised: bool, next: &str) -> Option<(Self, bool)> {
        if let Some(part) = Self::minute_of_day(word, next) {
            return Some(part);
        }
        let digits = word.trim_matches(|c: char| !c.is_ascii_digit());
        let number = digits.replace(',', "").parse().ok().or(small_number(word).map(|number| number as f64));
        let signs = if digits.is_empty() { String::new() } else { word.replacen(digits, "", 1) };
        let is_amount = signs.len() <= 3 && !word.starts_with(char::is_alphabetic) || digits.is_empty();
        if let Some(number) = number.filter(|_| is_amount) {
            let unit = |name: &str| {
                let scale = |units: &[(&str, f64)]| {
                    units.iter().find(|(unit, _)| name == *unit || name.strip_suffix('s') == Some(unit)).map(|it| it.1)
                };
                scale(&SECONDS).map(|scale| (scale, "s")).or(scale(&BYTES).map(|scale| (scale, "b")))
            };
            return Some(match (unit(&signs), unit(next)) {
                (Some((scale, unit)), _) => (Self::Amount(number * scale, unit.into()), false),
                (_, Some((scale, unit))) => (Self::Amount(number * scale, unit.into()), true),
                _ if ["st", "nd", "rd", "th"].contains(&signs.as_str()) => (Self::Amount(number, String::new()), false),
                _ => (Self::Amount(number, signs), false),
            });
        }
        let part = if !digits.is_empty() {
            Self::Code(word.trim_start_matches('v').split(['.', '-', '/']).map(Into::into).collect())
        } else if let Some(weekday) = word.trim_end_matches('s').parse().ok().filter(|_| word.len() > 5) {
            Self::Weekday(weekday)
        } else {
            Self::Month(word.parse().ok().filter(|_| is_capitalised)?)
        };
        Some((part, false))
    }

    fn minute_of_day(word: &str, next: &str) -> Option<(Self, bool)> {
        let next = next.replace('.', "");
        let (clock, half, used_next) = match word.split_at_checked(word.len().saturating_sub(2)) {
            _ if word == "noon" => ("12", "pm", false),
            Some((clock, half @ ("am" | "pm"))) => (clock, half, false),
            _ if matches!(next.as_str(), "am" | "pm") => (word, next.as_str(), true),
            _ => (Some(word).filter(|word| word.contains(':'))?, "", false),
        };
        let (hour, minute) = clock.split_once(':').unwrap_or((clock, "0"));
        let hour = u32::from(hour.parse::<u8>().ok()?);
        let minute = u32::from(minute.parse::<u8>().ok()?);
        let hour = if half.is_empty() { hour } else { hour % 12 + if half == "pm" { 12 } else { 0 } };
        Some((Self::MinuteOfDay(60 * hour + minute), used_next))
    }

    fn text(&self) -> &str {
        if let Self::Name(text) | Self::Word(text) = self { text } else { "" }
    }

    /// `None` when the two cannot be compared.
    fn differs_from(&self, other: &Self) -> Option<bool> {
        let pieces = |number: f64| number.to_string().split('.').map(String::from).collect::<Vec<_>>();
        let are_apart = |one: &[String], other: &[String]| one.iter().zip(other).any(|(one, other)| one != other);
        match (self, other) {
            // A week is about 7 days, a month about 4 weeks, and a gigabyte 1,000 or 1,024 megabytes.
            (Self::Amount(one, unit), Self::Amount(other, other_unit)) if unit == other_unit => {
                let slack = if matches!(unit.as_str(), "s" | "b") { 0.025 } else { 0.0 };
                Some((one - other).abs() > slack * one.max(*other))
            }
            (Self::Amount(number, unit), Self::Code(code)) | (Self::Code(code), Self::Amount(number, unit)) => {
                let is_version = unit.is_empty()
                    && code.first().is_some_and(|first| first.len() < 4 && first.parse::<u32>().is_ok());
                is_version.then(|| are_apart(&pieces(*number), code))
            }
            (Self::Code(one), Self::Code(other)) => Some(are_apart(one, other)),
            // 3:00 may be 3 pm.
            (Self::MinuteOfDay(one), Self::MinuteOfDay(other)) => Some(one % 720 != other % 720),
            (Self::Month(one), Self::Month(other)) => Some(one != other),
            (Self::Weekday(one), Self::Weekday(other)) => Some(one != other),
            _ => None,
        }
    }
}
