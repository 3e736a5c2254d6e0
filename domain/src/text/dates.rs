//! Dates as search terms. A memory has those of when it occurred and of the days that it speaks of; a question has
//! those of the dates that it names.

use chrono::{Datelike, Month, Months, NaiveDate, TimeDelta, Weekday};

use super::terms::{Term, label};

/// What a text says about time.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Dates {
    /// Of years, and of months, each with its year if that is known.
    pub periods: Vec<Term>,
    /// Of days, each with its year if that is known.
    pub days: Vec<Term>,
    /// Of the same months and days in any year, which a question that gives no year finds.
    pub yearly: Vec<Term>,
    /// It names a time before `today`, or a date.
    pub looks_back: bool,
    /// It has a date, a weekday or a word such as "ago".
    pub tells_time: bool,
}

impl Dates {
    /// Reads relative dates against `today`.
    pub fn in_text(text: &str, today: NaiveDate) -> Self {
        let words: Vec<_> = text
            .split(|c: char| !c.is_alphanumeric() && c != '-')
            .filter(|it| !it.is_empty())
            .map(str::to_lowercase)
            .collect();
        let word = |at: usize, offset: isize| {
            at.checked_add_signed(offset).and_then(|at| words.get(at)).map_or("", String::as_str)
        };
        let mut dates = Self::default();
        for at in 0..words.len() {
            let named = dates.absolute([word(at, -2), word(at, -1), word(at, 0), word(at, 1), word(at, 2)]);
            let relative = dates.relative([word(at, -2), word(at, -1), word(at, 0)], today);
            dates.tells_time |= named || relative;
            dates.looks_back |= named;
        }
        dates
    }

    pub fn add_day(&mut self, day: NaiveDate) {
        self.add(Some(day.year()), Some(day.month()), Some(day.day()));
    }

    fn add(&mut self, year: Option<i32>, month: Option<u32>, day: Option<u32>) {
        let push = |terms: &mut Vec<Term>, kind, value: String| {
            let term = label(kind, &value);
            if !terms.contains(&term) && terms.len() < TERMS_MAX {
                terms.push(term);
            }
        };
        year.into_iter().for_each(|year| push(&mut self.periods, "year", year.to_string()));
        let (Some(month), year) = (month, year.map(|year| format!("{year}-")).unwrap_or_default()) else { return };
        push(&mut self.periods, "month", format!("{year}{month}"));
        push(&mut self.yearly, "month", month.to_string());
        if let Some(day) = day {
            push(&mut self.days, "day", format!("{year}{month}-{day}"));
            push(&mut self.yearly, "day", format!("{month}-{day}"));
        }
    }

    fn absolute(&mut self, [earlier, before, word, after, later]: [&str; 5]) -> bool {
        let year = |word: &str| word.parse().ok().filter(|year| (1900..2100).contains(year));
        let day = |word: &str| {
            word.trim_end_matches(['s', 't', 'n', 'd', 'r', 'h']).parse().ok().filter(|day| (1..=31).contains(day))
        };
        if word.starts_with(|c: char| c.is_ascii_digit()) {
            match (NaiveDate::parse_from_str(word, "%Y-%m-%d"), year(word)) {
                (Ok(date), _) => self.add_day(date),
                (_, Some(year)) => self.add(Some(year), None, None),
                _ => return false,
            }
            return true;
        }
        let Ok(month) = word.parse::<Month>() else { return false };
        let day = day(if before == "of" { earlier } else { before }).or(day(after));
        // "May", "march" and "mar" are also ordinary words.
        let is_plain = word.len() > 3 && word != "march";
        let is_month =
            is_plain || day.is_some() || year(after).is_some() || matches!(before, "in" | "during" | "since" | "until");
        self.add(year(after).or(day.and(year(later))), Some(month.number_from_month()).filter(|_| is_month), day);
        is_month
    }

    fn relative(&mut self, [earlier, before, word]: [&str; 3], today: NaiveDate) -> bool {
        let (count, unit) = match (earlier, before, word) {
            (.., "yesterday") | (_, "last", "night") => (-1, "day"),
            (.., "today" | "tonight") | (_, "this", "morning" | "afternoon" | "evening") => (0, "day"),
            (.., "tomorrow") => (1, "day"),
            (count, unit, "ago") => {
                match super::small_number(if matches!(count, "a" | "an") { "one" } else { count }) {
                    Some(count) => (-count.min(10_000), unit.trim_end_matches('s')),
                    None => return true,
                }
            }
            (_, "last" | "past", unit) => (-1, unit),
            (_, "this", unit) => (0, unit),
            (_, "next", unit) => (1, unit),
            _ => return word == "recently" || (word.len() > 3 && word.parse::<Weekday>().is_ok()),
        };
        self.looks_back |= count < 0;
        let months = |count: i64| match count < 0 {
            true => today.checked_sub_months(Months::new(count.unsigned_abs() as u32)),
            false => today.checked_add_months(Months::new(count as u32)),
        };
        let days = |count| today.checked_add_signed(TimeDelta::days(count));
        let weekday = unit.parse::<Weekday>().ok().filter(|_| unit.len() > 3);
        match (unit, weekday) {
            ("day", _) => days(count).into_iter().for_each(|day| self.add_day(day)),
            (_, Some(weekday)) => {
                let ahead = i64::from(weekday.days_since(today.weekday()));
                let shift = if count < 0 {
                    ahead - 7
                } else if ahead == 0 {
                    7 * count
                } else {
                    ahead
                };
                days(shift).into_iter().for_each(|day| self.add_day(day));
            }
            ("week" | "weekend", _) => {
                days(7 * count).into_iter().for_each(|it| self.add(Some(it.year()), Some(it.month()), None))
            }
            ("month", _) => months(count).into_iter().for_each(|it| self.add(Some(it.year()), Some(it.month()), None)),
            ("year", _) => self.add(Some(today.year() + count as i32), None, None),
            _ => return word == "ago" || matches!(unit, "spring" | "summer" | "autumn" | "fall" | "winter"),
        }
        true
    }
}

/// A text that lists more dates than this is about none of them.
const TERMS_MAX: usize = 32;

#[cfg(test)]
mod tests {
    use super::*;

    fn dates(text: &str) -> Dates {
        let mut dates = Dates::in_text(text, NaiveDate::from_ymd_opt(2024, 3, 1).unwrap());
        dates.periods.sort_unstable();
        dates
    }

    #[test]
    fn relative_and_written_dates_agree() {
        for text in [
            "Yesterday",
            "last night",
            "a day ago",
            "last Thursday",
            "29 February 2024",
            "Feb 29th, 2024",
            "the 29th of Feb 2024",
        ] {
            assert_eq!(dates(text), dates("2024-02-29"), "{text}");
        }
        assert_eq!(dates("three months ago"), dates("in December 2023"));
        assert_eq!(dates("next Friday"), Dates { looks_back: false, ..dates("8 March 2024") });
        assert_ne!(dates("today").days, dates("1 March 2023").days);
        assert_eq!(dates("today").yearly, [dates("1 March").periods, dates("1 March").days].concat());
        assert!(dates("today").periods.iter().all(|term| !dates("March 2023").periods.contains(term)));
        assert_eq!(dates("We may march on this port, 8080"), Dates::default());
    }
}
