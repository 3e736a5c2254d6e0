//! A count for each of the last days, as bars.

use std::ops::Range;

use cg_domain::orgs::{KeyUsage, RequestCounts};
use cg_service::clock;
use chrono::{Days, NaiveDate};

const DAYS: u64 = 30;
const HEIGHT: i64 = 100;

pub fn days() -> Range<NaiveDate> {
    let tomorrow = clock::now().date_naive() + Days::new(1);
    tomorrow - Days::new(DAYS)..tomorrow
}

pub struct Chart {
    pub title: &'static str,
    pub total: i64,
    pub peak: i64,
    pub bars: Vec<Bar>,
}

pub struct Bar {
    pub day: String,
    pub count: i64,
    /// Out of 100. An empty day still gets a thin bar, so that the bars form an axis.
    pub height: i64,
}

impl Chart {
    pub fn new(title: &'static str, usage: &[KeyUsage], count: fn(&RequestCounts) -> i64) -> Self {
        let of_day = |day| (day, usage.iter().filter(|it| it.day == day).map(|it| count(&it.counts)).sum::<i64>());
        let counts: Vec<_> = days().start.iter_days().take(DAYS as usize).map(of_day).collect();
        let total = counts.iter().map(|it| it.1).sum();
        let peak = counts.iter().map(|it| it.1).max().unwrap_or(0);
        let bar = |(day, count): (NaiveDate, i64)| Bar {
            day: day.format("%-d %b").to_string(),
            count,
            height: (count * HEIGHT / peak.max(1)).max(2),
        };
        Self { title, total, peak, bars: counts.into_iter().map(bar).collect() }
    }
}
