//! Divides one column of lines into headings, paragraphs, list items, code and tables.

use super::lines::{Line, Metrics, Phrase};
use super::{hyphens, tables};
use crate::pattern;

const HEADING_CHARS_MAX: usize = 200;
/// A longer run of bold text at the size of the body is emphasis.
const BOLD_HEADING_CHARS_MAX: usize = 80;

pub enum Block {
    /// `size` is in half points.
    Heading {
        text: String,
        size: i32,
    },
    Text(Text),
    Code(String),
    Table(Vec<Vec<String>>),
}

/// A paragraph or a list item.
pub struct Text {
    pub text: String,
    /// A list item's marker, as Markdown writes it.
    pub marker: Option<String>,
    /// In points, from the left of the column.
    pub indent: f32,
    pub size: f32,
    /// Whether the last line reaches the margin, as it does when the paragraph goes on in the next column.
    pub fills_last_line: bool,
}

#[derive(Clone, Copy)]
struct Frame {
    left: f32,
    right: f32,
    metrics: Metrics,
}

pub fn blocks(mut lines: &[Line], metrics: Metrics) -> Vec<Block> {
    let left = lines.iter().map(|line| line.whole.left).fold(f32::MAX, f32::min);
    let right = lines.iter().map(|line| line.whole.right).fold(f32::MIN, f32::max);
    let frame = Frame { left, right, metrics };
    let mut blocks = Vec::new();
    while let Some(first) = lines.first() {
        let rest = lines;
        let mut take = |length: usize| lines.split_off(..length).unwrap_or_default();
        blocks.push(match table(rest, metrics) {
            Some((rows, length)) => {
                take(length);
                Block::Table(rows)
            }
            None if frame.is_code(first) => {
                Block::Code(code(take(rest.iter().take_while(|line| frame.is_code(line)).count())))
            }
            None => frame.paragraph(&first.whole, take(frame.paragraph_length(rest))),
        });
    }
    blocks
}

fn table(lines: &[Line], metrics: Metrics) -> Option<(Vec<Vec<String>>, usize)> {
    tables::at_start(lines, metrics)
        .filter(|(_, length)| !lines.iter().take(*length).any(|line| has_leader(&line.whole)))
}

/// Whether a row of dots leads to a number, as in a table of contents.
fn has_leader(line: &Phrase) -> bool {
    pattern!(r"(\. ?){5}").is_match(&line.text)
}

/// Restores indents, alignment and blank lines from the positions.
fn code(lines: &[Line]) -> String {
    let left = lines.iter().map(|line| line.whole.left).fold(f32::MAX, f32::min);
    let mut code = String::new();
    let mut above: Option<&Line> = None;
    for line in lines {
        if above.is_some_and(|above| line.drop_from(above) > 1.9) {
            code.push('\n');
        }
        let mut text = String::new();
        for phrase in &line.phrases {
            let column = (((phrase.left - left) / (0.6 * phrase.size)).round() as usize).min(200);
            text = format!("{text:column$}{}", phrase.text) + " ";
        }
        code += text.trim_end();
        code.push('\n');
        above = Some(line);
    }
    code
}

/// A list item's marker and its text.
fn item(text: &str) -> Option<[&str; 2]> {
    let item = pattern!(r"^(?:([•◦▪▫●○■□‣⁃∙·➢✓\x{e000}-\x{f8ff}]) ?|([*–-]|\d{1,3}[.)]|\(?[a-z][.)]) )(.+)");
    Some(item.captures(text)?.extract().1)
}

impl Frame {
    fn is_code(self, line: &Line) -> bool {
        line.whole.is_monospace && !self.metrics.is_typewritten
    }

    fn paragraph_length(self, lines: &[Line]) -> usize {
        let Some(first) = lines.first() else { return 0 };
        let mut margin = first.whole.right;
        let mut length = 1;
        for (above, line) in lines.iter().zip(lines.iter().skip(1)) {
            margin = margin.max(line.whole.right);
            let starts_table = || table(lines.get(length..).unwrap_or_default(), self.metrics).is_some();
            if !self.continues(&first.whole, above, line, margin) || starts_table() {
                break;
            }
            length += 1;
        }
        length
    }

    /// Whether `line` is in the paragraph that starts with `first`. `margin` is how far right that paragraph reaches.
    fn continues(self, first: &Phrase, above: &Line, line: &Line, margin: f32) -> bool {
        // An abstract or a quotation may be spaced more widely than the body.
        let runs_on = line.whole.starts_lower_case()
            && above.whole.text.len() > 40
            && above.whole.text.ends_with(|last: char| last.is_alphabetic() || last == ',' || last == '-');
        let is_far = line.drop_from(above) > self.metrics.spacing.max(1.15) * if runs_on { 1.45 } else { 1.18 };
        let is_code = self.is_code(line);
        let above = &above.whole;
        let line = &line.whole;
        if is_far || (line.size - above.size).abs() > 0.12 * line.size || has_leader(above) {
            return false;
        }
        let has_ended = above.text.ends_with(['.', ':', '!', '?', '。']);
        let is_short = above.right - self.left < 0.6 * (self.right - self.left);
        let has_room = above.has_room_for(line, margin) || is_short;
        if let Some([marker, _]) = item(&line.text) {
            // A wrapped line may happen to start with a number or a dash.
            let is_bullet = !marker.starts_with(|letter: char| letter.is_ascii() || letter == '–');
            let is_next_item =
                item(&first.text).is_some() && (line.left < first.left + 0.5 * line.size || !marker.ends_with('.'));
            return !(is_bullet || is_next_item || has_ended || has_room);
        }
        if self.metrics.is_large(line) {
            return !line.text.starts_with(|letter: char| letter.is_ascii_digit());
        }
        if is_code {
            return !has_ended && !has_room;
        }
        if line.starts_lower_case() && !(has_ended && has_room) {
            return true;
        }
        let is_indented = line.left > above.left + 0.8 * line.size && item(&above.text).is_none();
        let leaves_item = item(&first.text).is_some() && line.left < first.left + 0.3 * line.size;
        let changes_weight = line.is_bold != above.is_bold && (has_ended || above.is_bold && line.right > above.right);
        !(has_room || changes_weight || (has_ended && (is_indented || leaves_item)))
    }

    fn paragraph(self, first: &Phrase, lines: &[Line]) -> Block {
        let text = lines.iter().fold(String::new(), |text, line| hyphens::join(text, &line.whole.text));
        let length = text.chars().count();
        let is_large =
            self.metrics.is_large(first) && length <= HEADING_CHARS_MAX && !(lines.len() > 1 && text.ends_with('.'));
        let is_bold = lines.iter().all(|line| line.whole.is_bold)
            && first.size > self.metrics.size - 0.5
            && length <= BOLD_HEADING_CHARS_MAX
            && !text.ends_with(['.', ',', ';'])
            && !first.starts_lower_case();
        let is_bullet = item(&text).is_some_and(|[marker, _]| !marker.ends_with(['.', ')']));
        let is_entry = lines.iter().any(|line| has_leader(&line.whole));
        let has_words = text.chars().filter(|letter| letter.is_alphabetic()).count() >= 2;
        if (is_large || is_bold) && has_words && !is_bullet && !is_entry {
            return Block::Heading { text, size: (first.size * 2.0).round() as i32 };
        }
        let text = if is_entry { pattern!(r"( ?\.){4,} ?").replace_all(&text, " … ").into_owned() } else { text };
        let fills_last_line = !is_entry
            && length > 40
            && lines.last().is_some_and(|last| self.right - last.whole.right < 0.15 * (self.right - self.left));
        let block = |marker: Option<&str>, text: &str| {
            Block::Text(Text {
                text: text.to_owned(),
                marker: marker.map(str::to_owned),
                indent: first.left - self.left,
                size: first.size,
                fills_last_line,
            })
        };
        match item(&text) {
            Some([_, rest]) if is_bullet => block(Some("-"), rest),
            // Markdown cannot count with letters, but the text may refer to a clause by its letter.
            Some([letter, _]) if letter.contains(char::is_alphabetic) => block(Some("-"), &text),
            Some([number, rest]) => block(Some(&number.replace(')', ".")), rest),
            None => block(None, &text),
        }
    }
}
