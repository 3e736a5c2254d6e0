//! Removes running headers, running footers and page numbers.

use std::collections::HashMap;

use super::lines::{Line, Metrics};
use crate::pattern;

/// How many lines a header or a footer may have.
const MARGIN_LINES_MAX: usize = 3;

pub fn strip(pages: &mut [Vec<Line>], metrics: Metrics) {
    // Once for the top, and once more with each page upside down.
    for _ in 0..2 {
        for _ in 0..MARGIN_LINES_MAX {
            strip_first_lines(pages, metrics);
        }
        for page in pages.iter_mut() {
            page.reverse();
        }
    }
}

fn strip_first_lines(pages: &mut [Vec<Line>], metrics: Metrics) {
    let mut repeats = HashMap::<String, usize>::new();
    for key in pages.iter().enumerate().flat_map(|(index, page)| keys(page, index)) {
        *repeats.entry(key).or_default() += 1;
    }
    let is_running = |(index, page): (usize, &Vec<Line>)| {
        let Some(line) = page.first().filter(|line| !metrics.is_large(&line.whole)) else { return false };
        let count = keys(page, index).iter().filter_map(|key| repeats.get(key)).copied().max().unwrap_or(0);
        let is_on_most = count >= 2 && count * 2 > pages.len();
        // The header of a long table is on every page too.
        let may_head_table = line.phrases.len() > 1
            && page.get(1).is_some_and(|next| next.phrases.len() >= line.phrases.len() && distance(line, next) < 2.6);
        match is_apart(page, metrics) {
            _ if may_head_table => false,
            true => count >= 3 || is_on_most || is_page_number(&line.whole.text, pages.len()),
            false => is_on_most && !line.whole.starts_lower_case() && page.len() > 1,
        }
    };
    let running: Vec<bool> = pages.iter().enumerate().map(is_running).collect();

    // A header that names the section may never repeat, but it stands where the others do.
    let mut votes = HashMap::<i32, i32>::new();
    for (line, is_running) in
        pages.iter().zip(&running).filter_map(|(page, is_running)| Some((page.first()?, is_running)))
    {
        *votes.entry(height(line)).or_default() += if *is_running { 2 } else { -1 };
    }
    for (page, is_running) in pages.iter_mut().zip(running) {
        let is_in_margin = page.first().is_some_and(|line| {
            !metrics.is_large(&line.whole) && votes.get(&height(line)).is_some_and(|votes| *votes >= 4)
        });
        if is_running || (is_in_margin && is_apart(page, metrics)) {
            page.remove(0);
        }
    }
}

fn height(line: &Line) -> i32 {
    line.whole.baseline.round() as i32
}

fn distance(line: &Line, next: &Line) -> f32 {
    line.drop_from(next).abs()
}

fn is_apart(page: &[Line], metrics: Metrics) -> bool {
    match page {
        [line, next, ..] => distance(line, next) > metrics.spacing * 1.6,
        _ => true,
    }
}

/// What stays the same from page to page in a running line: all of it, or all but a number that counts the pages.
fn keys(page: &[Line], index: usize) -> Vec<String> {
    let Some(line) = page.first() else { return Vec::new() };
    let text = &line.whole.text;
    let counted = pattern!(r"\d+").find_iter(text).take(8).filter_map(|number| {
        let offset = number.as_str().parse::<i64>().ok()? - index as i64;
        Some(format!("{}<{offset}>{}", text.get(..number.start())?, text.get(number.end()..)?))
    });
    counted.chain([text.clone()]).map(|key| format!("{} {key}", height(line))).collect()
}

fn is_page_number(text: &str, page_count: usize) -> bool {
    text.parse().is_ok_and(|number: usize| number <= page_count)
        || pattern!(r"(?i)^([ivx]{1,5}|[-–] ?\d+ ?[-–]|page \d+( ?(of|/) ?\d+)?|\d+ of \d+)$").is_match(text)
}
