//! Finds the parts of a page that are set in columns, and puts them in reading order.

use std::collections::BTreeMap;
use std::ops::Range;

use super::lines::{self, Line, Phrase, is_east_asian};

/// Lines of full width that make a column beyond doubt, whatever else it holds.
const SURE_LINES: usize = 12;

/// The page as runs of lines, each to be read from top to bottom.
pub fn split(mut page: Vec<Line>) -> Vec<Vec<Line>> {
    let Some((gutter, rows)) = find(&page) else { return vec![page] };
    let below = page.split_off(rows.end);
    let mut right: Vec<Phrase> = page.split_off(rows.start).into_iter().flat_map(|line| line.phrases).collect();
    let left = right.extract_if(.., |phrase| phrase.left < gutter).collect();
    let parts = [page, lines::of_phrases(left), lines::of_phrases(right), below];
    parts.into_iter().filter(|part| !part.is_empty()).flat_map(split).collect()
}

/// The leftmost gutter with prose on both sides, and the lines that it runs through.
fn find(page: &[Line]) -> Option<(f32, Range<usize>)> {
    let mut edges = BTreeMap::<i32, usize>::new();
    for phrase in page.iter().flat_map(|line| &line.phrases).filter(|phrase| is_wordy(phrase)) {
        *edges.entry(phrase.left.round() as i32).or_default() += 1;
    }
    let mut gutters = edges.into_iter().filter(|(_, count)| *count >= 2).map(|(edge, _)| edge as f32 - 3.0);
    gutters.find_map(|gutter| {
        let crosses = |line: &Line| line.phrases.iter().any(|phrase| phrase.left < gutter && phrase.right > gutter);
        let mut start = 0;
        for run in page.split(crosses) {
            if is_two_columns(run, gutter) {
                let ends_page = start + run.len() == page.len();
                return Some((gutter, start..start + length(run, gutter, ends_page)));
            }
            start += run.len() + 1;
        }
        None
    })
}

fn is_wordy(phrase: &Phrase) -> bool {
    phrase.text.split(' ').count() >= 4 || phrase.text.chars().filter(|letter| is_east_asian(*letter)).count() >= 10
}

/// The cells of a table stand side by side too, but they are narrow, uneven, or do not run on from line to line.
fn is_two_columns(run: &[Line], gutter: f32) -> bool {
    let left: Vec<&Phrase> = run.iter().flat_map(|line| &line.phrases).filter(|phrase| phrase.left < gutter).collect();
    let right: Vec<&Phrase> =
        run.iter().filter_map(|line| line.phrases.iter().find(|phrase| phrase.left >= gutter)).collect();
    let width = gutter - left.iter().map(|phrase| phrase.left).fold(gutter, f32::min);
    let left = Side::of(&left, width);
    let right = Side::of(&right, width);
    (left.is_prose(3) && right.is_prose(2)) || left.faces_code(&right) || right.faces_code(&left)
}

/// Counts of the lines on one side of a gutter.
struct Side {
    all: usize,
    full: usize,
    /// The full lines that start in the middle of a sentence.
    wrapped: usize,
    code: usize,
}

impl Side {
    fn of(phrases: &[&Phrase], width: f32) -> Self {
        let full = phrases.iter().filter(|phrase| phrase.width() > width * 0.6 && is_wordy(phrase));
        Self {
            all: phrases.len(),
            wrapped: full.clone().filter(|phrase| !phrase.text.starts_with(char::is_uppercase)).count(),
            full: full.count(),
            code: phrases.iter().filter(|phrase| phrase.is_monospace).count(),
        }
    }

    fn is_prose(&self, lines_min: usize) -> bool {
        self.wrapped >= SURE_LINES
            || (self.full >= lines_min && self.full * 2 > self.all && self.wrapped * 3 >= self.full)
    }

    fn faces_code(&self, other: &Self) -> bool {
        self.wrapped >= SURE_LINES && other.full >= 3 && other.full + other.code >= SURE_LINES
    }
}

/// Short lines below the columns, such as the next heading, cross no gutter but are not part of the left column.
fn length(run: &[Line], gutter: f32, ends_page: bool) -> usize {
    let Some(last_right) = run.iter().rposition(|line| line.whole.right > gutter) else { return run.len() };
    let pairs = run.iter().zip(run.iter().skip(1)).zip(1..).skip(last_right);
    let mut gaps =
        pairs.filter(|((above, line), _)| above.whole.baseline - line.whole.baseline > 1.6 * above.whole.size);
    let Some(((above, line), index)) = gaps.next() else { return run.len() };
    // At the end of a page, the left column may simply be the longer one.
    let starts_section = index <= last_right + 3 && (line.whole.is_bold || line.whole.size > above.whole.size + 0.5);
    if !ends_page || starts_section { index } else { run.len() }
}
