//! reStructuredText, read line by line.
//!
//! The `rst_parser` crate has no tables, and rejects the directives and roles that every Sphinx project uses.

mod directives;
mod inline;
mod table;

use crate::markdown::{self, FrontMatter, dedent, indent};
use crate::{Document, group, pattern};

pub fn read(text: &str) -> Document {
    let text = text.replace('\t', "        ");
    let lines: Vec<&str> = text.lines().map(str::trim_end).collect();
    let mut reader = Reader { inline: inline::Inline::new(&text), styles: Vec::new(), front: FrontMatter::default() };
    let blocks = reader.blocks(&lines);
    // A document's title is a first heading whose style no other heading has.
    let mut titles = blocks.iter().filter_map(|block| block.strip_prefix("# "));
    if let Some(title) = titles.next().filter(|_| titles.next().is_none()) {
        reader.front.title.get_or_insert_with(|| title.to_owned());
    }
    markdown::document(reader.front, &blocks)
}

struct Reader {
    inline: inline::Inline,
    /// Each heading's mark and whether it has an overline, in order of first use, which gives the levels.
    styles: Vec<(char, bool)>,
    front: FrontMatter,
}

impl Reader {
    fn blocks(&mut self, mut lines: &[&str]) -> Vec<String> {
        let mut blocks = Vec::new();
        while let Some(line) = lines.first() {
            if line.is_empty() {
                take(&mut lines, 1);
            } else {
                blocks.push(self.block(line, &mut lines));
            }
        }
        blocks
    }

    /// Reads the block that starts with `line`, the first of `lines`.
    fn block(&mut self, line: &str, lines: &mut &[&str]) -> String {
        if indent(line) > 0 {
            return markdown::join(&self.blocks(&indented(lines)));
        }
        if let Some(heading) = self.heading(lines) {
            return heading;
        }
        if let Some(table) = table::take(lines) {
            let rows: Vec<Vec<String>> =
                table.rows.iter().map(|row| row.iter().map(|cell| self.cell(cell)).collect()).collect();
            return markdown::table(&rows, table.header_rows);
        }
        if line == ".." || line.starts_with(".. ") || line.starts_with("__ ") {
            take(lines, 1);
            return self.explicit(line, &indented(lines));
        }
        if bullet(line).is_some() {
            let items = items(lines);
            return markdown::list(items.iter().map(|(marker, body)| markdown::item(marker, &self.blocks(body))));
        }
        if let Some(found) = pattern!(r"^:([^:`]+):(?: +|$)(.*)").captures(line) {
            let name = group(&found, 1);
            let first = group(&found, 2);
            take(lines, 1);
            let body = self.blocks(&[vec![first], indented(lines)].concat());
            if name.eq_ignore_ascii_case("date") && self.styles.len() <= 2 {
                self.front.date.get_or_insert_with(|| body.join(" "));
            }
            return if body.is_empty() { String::new() } else { markdown::labelled(&capitalised(name), &body) };
        }
        if line.starts_with(">>>") {
            return markdown::fence("python", &take_while(lines, |line| !line.is_empty()).join("\n"));
        }
        self.paragraph(lines)
    }

    fn cell(&mut self, text: &str) -> String {
        let lines: Vec<&str> = text.lines().map(str::trim_end).collect();
        markdown::cell(&self.blocks(&dedent(&lines)))
    }

    fn heading(&mut self, lines: &mut &[&str]) -> Option<String> {
        let has_overline = match **lines {
            [over, title, under, ..] => over == under && !title.is_empty() && adornment(over).is_some(),
            _ => false,
        };
        let title = *lines.get(usize::from(has_overline))?;
        let underline = *lines.get(usize::from(has_overline) + 1)?;
        let style = (adornment(underline)?, has_overline);
        if !has_overline && (underline.len() < title.chars().count().min(4) || adornment(title).is_some()) {
            return None;
        }
        take(lines, if has_overline { 3 } else { 2 });
        if !self.styles.contains(&style) {
            self.styles.push(style);
        }
        let level = self.styles.iter().position(|known| *known == style)? + 1;
        Some(markdown::heading(level, &self.inline.text(title)))
    }

    fn paragraph(&mut self, lines: &mut &[&str]) -> String {
        let own = take_while(lines, |line| !line.is_empty() && indent(line) == 0);
        if matches!(own, [rule] if rule.len() >= 4 && adornment(rule).is_some()) {
            return String::new();
        }
        if own.iter().all(|line| *line == "|" || line.starts_with("| ")) {
            let verse: Vec<String> = own.iter().map(|line| self.inline.text(line.trim_start_matches('|'))).collect();
            return markdown::paragraph(&verse.join("\n"));
        }
        let text = own.join(" ");
        if let Some(lead) = text.strip_suffix("::") {
            let colon = if lead.is_empty() || lead.ends_with(' ') { "" } else { ":" };
            let lead = markdown::paragraph(&format!("{}{colon}", self.inline.text(lead)));
            return markdown::join(&[lead, markdown::fence("", &indented(lines).join("\n"))]);
        }
        let text = markdown::paragraph(&self.inline.text(&text));
        let is_term = own.len() == 1 && lines.first().is_some_and(|next| indent(next) > 0);
        if is_term { markdown::labelled(&text, &self.blocks(&indented(lines))) } else { text }
    }
}

fn take<'a, 'b>(lines: &mut &'a [&'b str], count: usize) -> &'a [&'b str] {
    lines.split_off(..count.min(lines.len())).unwrap_or_default()
}

fn take_while<'a, 'b>(lines: &mut &'a [&'b str], keep: impl Fn(&str) -> bool) -> &'a [&'b str] {
    take(lines, lines.iter().take_while(|line| keep(line)).count())
}

/// Takes the indented lines that come next, and removes their indent.
fn indented<'a>(lines: &mut &[&'a str]) -> Vec<&'a str> {
    dedent(take_while(lines, |line| line.is_empty() || indent(line) > 0))
}

/// The mark that a line repeats, if it holds nothing else.
fn adornment(line: &str) -> Option<char> {
    let mark = line.chars().next().filter(char::is_ascii_punctuation)?;
    (line.len() >= 2 && line != ".." && line != "::" && line.chars().all(|letter| letter == mark)).then_some(mark)
}

/// A list item's marker, and the text after it.
fn bullet(line: &str) -> Option<[&str; 2]> {
    Some(pattern!(r"^([-*+•]|#\.|\(?\d{1,3}[.)])(?: +|$)(.*)").captures(line)?.extract().1)
}

/// Takes the items of one list, each as its Markdown marker and its lines.
fn items<'a>(lines: &mut &[&'a str]) -> Vec<(String, Vec<&'a str>)> {
    let mut items = Vec::new();
    let mut was_numbered = None;
    while let Some(&line) = lines.first()
        && let Some([marker, first]) = bullet(line)
    {
        let is_numbered = marker.ends_with(['.', ')']);
        if *was_numbered.get_or_insert(is_numbered) != is_numbered {
            break;
        }
        take(lines, 1);
        let number = marker.trim_matches(['(', ')', '.']).parse().unwrap_or(items.len() + 1);
        // Only the marker's width is removed, so that a literal block under the first line stays indented.
        let width = line.chars().count() - first.chars().count();
        let rest = take_while(lines, |line| line.is_empty() || indent(line) > 0);
        let rest = rest.iter().map(|line| line.get(indent(line).min(width)..).unwrap_or_default());
        let marker = if is_numbered { format!("{number}.") } else { "-".to_owned() };
        items.push((marker, std::iter::once(first).chain(rest).collect()));
    }
    items
}

fn capitalised(name: &str) -> String {
    let mut letters = name.chars();
    let first = letters.next().into_iter().flat_map(char::to_uppercase);
    // A field such as "param maxRetries" ends in a name, whose case matters.
    let rest = if name.contains(' ') { letters.as_str().to_owned() } else { letters.as_str().to_lowercase() };
    first.chain(rest.chars()).collect()
}
