//! Gathers pieces of text into phrases and lines.
//!
//! Positions are in points, from the bottom left of the page. Distances are mostly in ems: multiples of the font size.

use std::collections::BTreeMap;

use pdf_inspector::TextItem;

use crate::pattern;

/// In ems. A wider gap may divide columns or cells.
pub const GUTTER_MIN: f32 = 0.8;
/// In ems. A narrower gap is inside a word.
const SPACE_MIN: f32 = 0.13;
/// In ems. How far a list item's text may be from its marker.
const MARKER_GAP_MAX: f32 = 3.0;

/// Text on one line with no wide gap in it.
#[derive(Clone)]
pub struct Phrase {
    pub text: String,
    pub left: f32,
    pub right: f32,
    pub baseline: f32,
    pub size: f32,
    pub is_bold: bool,
    pub is_monospace: bool,
}

impl Phrase {
    pub fn width(&self) -> f32 {
        self.right - self.left
    }

    pub fn starts_lower_case(&self) -> bool {
        self.text.starts_with(char::is_lowercase)
    }

    /// Whether the first word of `next` would have fitted after this phrase, so that the line did not just wrap.
    pub fn has_room_for(&self, next: &Phrase, margin: f32) -> bool {
        let word = next.text.split(' ').next().unwrap_or_default().chars().count().min(20);
        let letter_width = next.width() / next.text.chars().count().max(1) as f32;
        self.right + (word + 3) as f32 * letter_width < margin
    }

    fn append(&mut self, next: &Phrase) {
        let has_space =
            next.left - self.right > SPACE_MIN * self.size || self.text.ends_with(' ') || next.text.starts_with(' ');
        let space = if has_space { " " } else { "" };
        // Most of the text gives the size, so that a bullet or a footnote mark does not.
        if next.text.len() > self.text.len() {
            self.size = next.size;
            self.baseline = next.baseline;
        }
        self.is_bold = next.is_bold && (self.is_bold || is_marker(&self.text));
        self.is_monospace &= next.is_monospace;
        self.right = self.right.max(next.right);
        self.text = if is_right_to_left(&self.text) && is_right_to_left(&next.text) {
            format!("{}{space}{}", next.text.trim(), self.text.trim())
        } else {
            format!("{}{space}{}", self.text.trim_end(), next.text.trim_start())
        };
    }
}

pub struct Line {
    /// From left to right.
    pub phrases: Vec<Phrase>,
    /// All the phrases as one.
    pub whole: Phrase,
}

impl Line {
    fn new(phrases: Vec<Phrase>) -> Option<Self> {
        let mut whole = phrases.first()?.clone();
        for phrase in phrases.iter().skip(1) {
            whole.append(phrase);
        }
        Some(Self { phrases, whole })
    }

    /// The distance down from the line above, in ems.
    pub fn drop_from(&self, above: &Line) -> f32 {
        (above.whole.baseline - self.whole.baseline) / self.whole.size
    }
}

/// The lines of a page, from the top.
pub fn of_items(mut items: Vec<TextItem>) -> Vec<Line> {
    let turned: Vec<TextItem> = items.extract_if(.., |item| !is_near(item.rotation, 180.0)).collect();
    let rows = rows(items.into_iter().filter_map(piece).collect());
    let mut lines: Vec<Line> = rows.into_iter().filter_map(|row| Line::new(join_pieces(row))).collect();
    // Text that runs up or down has no place among the lines, so it follows them. Slanted text is a watermark.
    let mut baseline = 0.0;
    for mut phrase in turned.into_iter().filter(|item| is_near(item.rotation, 90.0)).filter_map(piece) {
        baseline -= 4.0 * phrase.size;
        phrase = Phrase { baseline, size: 1.0, is_bold: false, text: phrase.text.trim().to_owned(), ..phrase };
        lines.extend(Line::new(vec![phrase]));
    }
    lines
}

/// Sets text that has no positions as if it were body text.
pub fn of_plain_text(text: &str, metrics: Metrics) -> Vec<Line> {
    let phrases = text.lines().enumerate().map(|(index, line)| Phrase {
        text: line.trim().to_owned(),
        left: 0.0,
        right: line.chars().count() as f32 * metrics.size / 2.0,
        baseline: -(index as f32) * metrics.size * metrics.spacing,
        size: metrics.size,
        is_bold: false,
        is_monospace: false,
    });
    of_phrases(phrases.collect())
}

/// Whether an angle is within a few degrees of a multiple of `step`.
fn is_near(degrees: f32, step: f32) -> bool {
    (degrees + 5.0).rem_euclid(step) < 10.0
}

pub fn of_phrases(phrases: Vec<Phrase>) -> Vec<Line> {
    rows(phrases).into_iter().filter_map(Line::new).collect()
}

fn piece(mut item: TextItem) -> Option<Phrase> {
    // Word draws the bullets of a nested list with this letter.
    if item.text.trim() == "o" && item.font.contains("CourierNew") {
        item.text = "◦".to_owned();
    }
    let is_placed = [item.x, item.y, item.width, item.font_size].iter().all(|number| number.is_finite());
    (is_placed && !item.text.trim().is_empty()).then(|| Phrase {
        left: item.x,
        right: item.x + item.width,
        baseline: item.line_y(),
        size: item.font_size.max(1.0),
        is_bold: item.is_bold,
        is_monospace: is_monospace(&item),
        text: format!("{}{}", if is_raised_mark(&item) { "^" } else { "" }, item.text.replace(char::is_control, " ")),
    })
}

fn is_monospace(item: &TextItem) -> bool {
    // A piece that only starts in such a font is narrower. East Asian fonts have a fixed pitch too.
    item.fixed_pitch == Some(true)
        && item.width >= 0.495 * item.font_size * item.text.trim().chars().count() as f32
        && !item.text.chars().any(is_east_asian)
}

/// A footnote mark or an exponent, which must not become part of the word before it.
fn is_raised_mark(item: &TextItem) -> bool {
    item.baseline_shift > 0.0
        && item.text.starts_with(|letter: char| letter.is_ascii_alphanumeric())
        && !matches!(item.text.trim(), "st" | "nd" | "rd" | "th")
}

fn rows(mut phrases: Vec<Phrase>) -> Vec<Vec<Phrase>> {
    phrases.sort_by(|upper, lower| lower.baseline.total_cmp(&upper.baseline));
    let mut rows: Vec<Vec<Phrase>> = Vec::new();
    for phrase in phrases {
        let is_level = |first: &Phrase| first.baseline - phrase.baseline < 0.45 * first.size.max(phrase.size).min(16.0);
        match rows.last_mut() {
            Some(row) if row.first().is_some_and(is_level) => row.push(phrase),
            _ => rows.push(vec![phrase]),
        }
    }
    for row in &mut rows {
        row.sort_by(|first, second| first.left.total_cmp(&second.left));
    }
    rows
}

fn join_pieces(pieces: Vec<Phrase>) -> Vec<Phrase> {
    let mut phrases: Vec<Phrase> = Vec::new();
    for piece in pieces {
        let Some(last) = phrases.last_mut() else {
            phrases.push(piece);
            continue;
        };
        let gap = (piece.left - last.right) / last.size.max(piece.size);
        // Some programs make bold by printing the text twice.
        if piece.left - last.left < 1.0 && piece.text == last.text {
            continue;
        }
        if gap < GUTTER_MIN || (gap < MARKER_GAP_MAX && is_marker(&last.text)) {
            last.append(&piece);
        } else {
            phrases.push(piece);
        }
    }
    for phrase in &mut phrases {
        phrase.text = phrase.text.trim().to_owned();
    }
    phrases
}

fn is_marker(text: &str) -> bool {
    text.len() < 8
        && pattern!(r"^\s*([•◦▪▫●○■□‣⁃∙·➢✓\x{e000}-\x{f8ff}*–-]|\(?(\d[\d.]*|[a-z]|[ivx]+)[.)])\s*$").is_match(text)
}

fn is_right_to_left(text: &str) -> bool {
    text.chars().any(|letter| matches!(letter, '\u{590}'..='\u{8ff}'))
}

/// Whether the letter is of a script that puts no spaces between words.
pub fn is_east_asian(letter: char) -> bool {
    matches!(letter, '\u{3000}'..='\u{9fff}' | '\u{ff00}'..='\u{ffef}')
}

/// What the body text of a document is like.
#[derive(Clone, Copy)]
pub struct Metrics {
    pub size: f32,
    /// In ems. The distance between the lines of a paragraph.
    pub spacing: f32,
    /// In a typewritten document, a fixed pitch does not mark code.
    pub is_typewritten: bool,
}

impl Metrics {
    pub fn of(pages: &[Vec<Line>]) -> Self {
        let lines = || pages.iter().flatten().map(|line| &line.whole);
        let size = commonest(lines().map(|line| (line.size, line.text.len()))).unwrap_or(10.0);
        let drops = pages.iter().flat_map(|page| page.iter().zip(page.iter().skip(1))).filter_map(|(above, line)| {
            let drop = line.drop_from(above);
            // Only a wrapped line is sure to be in the same paragraph as the one above.
            (line.whole.starts_lower_case() && (0.9..2.6).contains(&drop)).then_some((drop, 1))
        });
        let monospace = lines().filter(|line| line.is_monospace).count();
        Self { size, spacing: commonest(drops).unwrap_or(1.2), is_typewritten: monospace * 10 > lines().count() * 9 }
    }

    pub fn is_large(self, phrase: &Phrase) -> bool {
        phrase.size > self.size * 1.12
    }
}

/// The value, to a tenth, that has the most weight.
fn commonest(weighted: impl Iterator<Item = (f32, usize)>) -> Option<f32> {
    let mut weights = BTreeMap::<i32, usize>::new();
    for (value, weight) in weighted {
        *weights.entry((value * 10.0).round() as i32).or_default() += weight;
    }
    weights.into_iter().max_by_key(|(_, weight)| *weight).map(|(tenths, _)| tenths as f32 / 10.0)
}
