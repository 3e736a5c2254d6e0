//! Writes Markdown blocks. Every reader goes through here, so that all formats come out alike.

use crate::{Document, pattern};

/// What a document says about itself.
#[derive(Default)]
pub struct FrontMatter {
    pub title: Option<String>,
    pub date: Option<String>,
    /// When it was last saved.
    pub modified: Option<String>,
}

pub fn document(front: FrontMatter, blocks: &[String]) -> Document {
    let title = front.title.map(|title| one_line(&title)).filter(|title| !is_placeholder(title));
    let [date, modified] = [front.date, front.modified].map(|date| date.map(|date| plain_date(&date)));
    let mut markdown = String::new();
    for (key, value) in [("title", title), ("date", date), ("modified", modified)] {
        if let Some(value) = value.filter(|value| !value.is_empty()) {
            markdown += &format!("{key}: {}\n", serde_json::Value::String(value));
        }
    }
    if !markdown.is_empty() {
        markdown = format!("---\n{markdown}---\n\n");
    }
    let body = join(blocks);
    markdown = if body.is_empty() { String::new() } else { format!("{markdown}{body}\n") };
    Document { markdown, warnings: Vec::new() }
}

/// Programs fill in a missing title with a stock phrase or the file's name.
fn is_placeholder(title: &str) -> bool {
    let stock = pattern!(concat!(
        r"(?i)^\W*(untitled( document)?|unknown|no title|title|none|unspecified|(word )?document|slide",
        r"|(powerpoint )?presentation)[\W\d]*$|^microsoft \w+ - |\.(docx?|odt|rtf|pdf|dvi|tex|indd|pptx?|xlsx?)$",
    ));
    stock.is_match(title)
}

/// The ISO day in a date, if it has one. Otherwise the date as its author wrote it.
fn plain_date(date: &str) -> String {
    pattern!(r"\d{4}-\d\d-\d\d").find(date).map_or_else(|| one_line(date), |day| day.as_str().to_owned())
}

pub fn join(blocks: &[String]) -> String {
    let filled: Vec<&str> = blocks.iter().map(String::as_str).filter(|block| !block.is_empty()).collect();
    filled.join("\n\n")
}

pub fn one_line(text: &str) -> String {
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    // Soft hyphens and zero-width spaces are invisible, but would keep a word from matching a search.
    line.replace(['\u{ad}', '\u{200b}', '\u{feff}'], "")
}

pub fn heading(level: usize, text: &str) -> String {
    let text = one_line(text);
    if text.is_empty() { text } else { format!("{} {text}", "#".repeat(level.clamp(1, 6))) }
}

/// Escapes only what would change the document's structure: a heading, an underline, a fence or a comment.
pub fn paragraph(text: &str) -> String {
    let structure = pattern!(r"^(#{1,6}( |$)|```|~~~|<!--|[=-]+$)");
    let lines = text.lines().map(one_line).filter(|line| !line.is_empty());
    lines.map(|line| if structure.is_match(&line) { format!("\\{line}") } else { line }).collect::<Vec<_>>().join("\n")
}

pub fn code_span(text: &str) -> String {
    let code = text.trim();
    if code.is_empty() || code.contains('`') { text.to_owned() } else { text.replacen(code, &format!("`{code}`"), 1) }
}

pub fn fence(language: &str, code: &str) -> String {
    let code = code.trim_end().trim_start_matches('\n');
    if code.is_empty() {
        return String::new();
    }
    let longest_run = code.split(|letter| letter != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("{fence}{}\n{code}\n{fence}", language.to_lowercase())
}

pub fn quote(blocks: &[String]) -> String {
    join(blocks).lines().map(|line| format!("> {line}").trim_end().to_owned()).collect::<Vec<_>>().join("\n")
}

/// Puts a label such as "Note" in front of the blocks it introduces.
pub fn labelled(label: &str, blocks: &[String]) -> String {
    let body = join(blocks);
    let label = label.trim_end_matches(':');
    if body.is_empty() || label.is_empty() {
        return format!("{label}{body}");
    }
    let gap = if is_list(&body) || body.starts_with(['|', '>', '#']) || body.starts_with("```") { "\n\n" } else { " " };
    format!("{label}:{gap}{body}")
}

pub fn is_list(block: &str) -> bool {
    pattern!(r"^(-|\d+\.) ").is_match(block)
}

/// One list item. `marker` is `-` or a number with its dot.
pub fn item(marker: &str, blocks: &[String]) -> String {
    let indent = " ".repeat(marker.chars().count() + 1);
    let mut item = String::new();
    for block in blocks.iter().filter(|block| !block.is_empty()) {
        if !item.is_empty() && !is_list(block) {
            item.push('\n');
        }
        for line in block.lines() {
            if item.is_empty() {
                item = format!("{marker} {line}");
            } else {
                item += format!("\n{indent}{line}").trim_end_matches(' ');
            }
        }
    }
    item
}

pub fn list(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().filter(|item| !item.is_empty()).collect::<Vec<_>>().join("\n")
}

/// Blocks as the one line that a table cell allows.
pub fn cell(blocks: &[String]) -> String {
    let text = join(blocks);
    one_line(&pattern!(r"(?m)^\s*(```.*|\|( --- \|)+)$").replace_all(&text, ""))
}

/// A GFM table. It has room for one header row, so several are merged column by column.
pub fn table(rows: &[Vec<String>], header_rows: usize) -> String {
    let width = rows.iter().filter_map(|row| row.iter().rposition(|cell| !cell.is_empty())).max();
    let Some(width) = width.map(|last| last + 1) else { return String::new() };
    // Few authors mark the header. Without a mark, two columns are more often names and their values.
    let header_rows = if header_rows == 0 || header_rows >= rows.len() { usize::from(width > 2) } else { header_rows };
    let header: Vec<String> = (0..width)
        .map(|column| {
            let mut names: Vec<&str> =
                rows.iter().take(header_rows).filter_map(|row| row.get(column)).map(String::as_str).collect();
            names.dedup();
            one_line(&names.join(" "))
        })
        .collect();
    let line = |row: &Vec<String>| {
        let cells = (0..width).map(|column| row.get(column).map(|cell| cell.replace('|', "\\|")).unwrap_or_default());
        format!("| {} |", cells.collect::<Vec<_>>().join(" | "))
    };
    let mut lines = vec![line(&header), line(&vec!["---".to_owned(); width])];
    lines.extend(rows.iter().skip(header_rows).filter(|row| row.iter().any(|cell| !cell.is_empty())).map(line));
    lines.join("\n")
}

/// The number of spaces and tabs that a line starts with.
pub fn indent(line: &str) -> usize {
    line.len() - line.trim_start_matches([' ', '\t']).len()
}

/// Removes the indent that all lines share.
pub fn dedent<'a>(lines: &[&'a str]) -> Vec<&'a str> {
    let shared = lines.iter().filter(|line| !line.trim().is_empty()).map(|line| indent(line)).min().unwrap_or(0);
    lines.iter().map(|line| line.get(shared..).unwrap_or_default()).collect()
}
