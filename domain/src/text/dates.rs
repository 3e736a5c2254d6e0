//! Dates as search terms. A memory is indexed under the date it occurred and the dates it mentions; a question is
//! searched by the dates it names.

use chrono::{Datelike, Month, Months, NaiveDate, TimeDelta, Weekday};

use super::terms::{Term, label};

/// What a text says about time.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Dates {
    /// Terms for years and months. A month includes its year if that is known.
    pub periods: Vec<Term>,
    /// The month terms among `periods`.
    pub months: Vec<Term>,
    /// Terms for days, with the year if that is known.
    pub days: Vec<Term>,
    /// The same months and days without a year, to match a question that gives none.
    pub yearly: Vec<Term>,
    /// The text names an absolute date, or a relative one before `today`.
    pub looks_back: bool,
}

impl Dates {
    /// Reads relative dates against `today`.
    pub fn in_text(text: &str, today: NaiveDate) -> Self {
        let words: Vec<_> = text
            .split(|c: char| !c.is_alphanumeric() && !SEPARATORS.contains(&c))
            .flat_map(|word| {
                let word = word.trim_matches(SEPARATORS);
                let is_numeric = word.starts_with(|c: char| c.is_ascii_digit());
                word.split(move |c| !is_numeric && matches!(c, '.' | '/'))
            })
            .filter(|it| !it.is_empty())
            .map(str::to_lowercase)
            .collect();
        let word = |at: usize, offset: isize| {
            at.checked_add_signed(offset).and_then(|at| words.get(at)).map_or("", String::as_str)
        };
        let mut dates = Self::default();
        for at in 0..words.len() {
            let named = dates.absolute([word(at, -2), word(at, -1), word(at, 0), word(at, 1), word(at, 2)]);
            dates.relative([word(at, -2), word(at, -1), word(at, 0)], today);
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
        push(&mut self.months, "month", format!("{year}{month}"));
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
            let days = numeric_days(word);
            days.iter().for_each(|day| self.add_day(*day));
            self.add(year(word), None, None);
            return !days.is_empty() || year(word).is_some();
        }
        let Some(month) = month(word) else { return false };
        let day = day(if before == "of" { earlier } else { before }).or(day(after));
        // "May", "march" and "mar" are also ordinary words.
        let is_plain = word.len() > 3 && word != "march";
        let is_month =
            is_plain || day.is_some() || year(after).is_some() || matches!(before, "in" | "during" | "since" | "until");
        self.add(year(after).or(day.and(year(later))), Some(month.number_from_month()).filter(|_| is_month), day);
        is_month
    }

    fn relative(&mut self, [earlier, before, word]: [&str; 3], today: NaiveDate) {
        let (count, unit) = match (earlier, before, word) {
            ("day", "before", "yesterday") => (-2, "day"),
            ("day", "after", "tomorrow") => (2, "day"),
            (.., "yesterday") | (_, "last", "night") => (-1, "day"),
            (.., "today" | "tonight") | (_, "this", "morning" | "afternoon" | "evening") => (0, "day"),
            (.., "tomorrow") => (1, "day"),
            (count, unit, "ago") => {
                match super::small_number(if matches!(count, "a" | "an") { "one" } else { count }) {
                    Some(count) => (-count.min(10_000), unit.trim_end_matches('s')),
                    None => return,
                }
            }
            (_, "last" | "past", unit) => (-1, unit),
            (_, "this", unit) => (0, unit),
            (_, "next", unit) => (1, unit),
            _ => return,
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
            _ => {}
        }
    }
}

fn month(lower_case: &str) -> Option<Month> {
    if lower_case == "sept" { Some(Month::September) } else { lower_case.parse().ok() }
}

/// Parses a word such as `2024/09/17`, `17.09.2024` or `17-sep-2024`. The ambiguous `3/4/2024` gives two days.
fn numeric_days(word: &str) -> Vec<NaiveDate> {
    if word.matches(SEPARATORS).count() < 2 {
        return Vec::new();
    }
    let parse = |form: &&str| {
        let (day, rest) = NaiveDate::parse_and_remainder(word, form).ok()?;
        ((1900..2100).contains(&day.year()) && (rest.is_empty() || rest.starts_with('t'))).then_some(day)
    };
    NUMERIC_FORMS.iter().filter_map(parse).collect()
}

/// Whether a word refers to a time. `follows_last_or_next` also covers "this" and "past".
#[rustfmt::skip]
pub fn is_time_word(lower_case: &str, follows_last_or_next: bool) -> bool {
    let is_year = || lower_case.trim_end_matches('s').parse().is_ok_and(|year: u16| (1000..2100).contains(&year));
    let is_name = || lower_case != "march" && (month(lower_case).is_some() || lower_case.parse::<Weekday>().is_ok());
    matches!(lower_case, "yesterday" | "today" | "tonight" | "tomorrow" | "ago" | "recently" | "century")
        || (follows_last_or_next && matches!(lower_case,
            "night" | "morning" | "week" | "weekend" | "month" | "year" | "spring" | "summer" | "autumn" | "fall" | "winter"))
        || (lower_case.len() > 3 && (is_year() || is_name()))
}

/// Whether a word can be part of a date expression.
pub fn is_date_word(lower_case: &str) -> bool {
    lower_case.starts_with(|c: char| c.is_ascii_digit())
        || month(lower_case).is_some()
        || is_time_word(lower_case, true)
        || matches!(lower_case, "last" | "next" | "day" | "days" | "before" | "after" | "weeks" | "months")
}

const SEPARATORS: [char; 3] = ['-', '/', '.'];
const NUMERIC_FORMS: &[&str] =
    &["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y", "%d-%b-%Y"];

/// A text that lists more dates than this is not about any one of them, so the rest are ignored.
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
            "Feb. 29, 2024.",
            "2024/02/29",
            "29.02.2024",
            "2/29/2024",
            "29-Feb-2024",
            "2024-02-29T10:00:00Z",
        ] {
            assert_eq!(dates(text), dates("2024-02-29"), "{text}");
        }
        assert_eq!(dates("the day before yesterday"), dates("28 February 2024"));
    }

    #[test]
    fn sept_abbreviates_september() {
        assert_eq!(dates("Sept 17"), dates("17 September"));
    }

    #[test]
    fn an_ambiguous_numeric_date_gives_both_days() {
        assert_eq!(dates("3/4/2024").days, [dates("3 April 2024").days, dates("4 March 2024").days].concat());
    }

    #[test]
    fn months_ago_gives_a_month() {
        assert_eq!(dates("three months ago"), dates("in December 2023"));
    }

    #[test]
    fn a_relative_date_in_the_future_does_not_look_back() {
        assert_eq!(dates("next Friday"), Dates { looks_back: false, ..dates("8 March 2024") });
    }

    #[test]
    fn the_same_date_in_another_year_has_other_terms() {
        assert_ne!(dates("today").days, dates("1 March 2023").days);
        assert!(dates("today").periods.iter().all(|term| !dates("March 2023").periods.contains(term)));
    }

    #[test]
    fn a_date_also_has_terms_without_its_year() {
        assert_eq!(dates("today").yearly, [dates("1 March").periods, dates("1 March").days].concat());
    }

    #[test]
    fn ordinary_words_and_numbers_are_not_dates() {
        assert_eq!(dates("We may march on this port, 8080"), Dates::default());
    }
}
