//! reStructuredText, read line by line.
//!
//! The `rst_parser` crate has no tables, and rejects the directives and roles that every Sphinx project uses.

mod inline;
mod table;

use crate::markdown::{self, FrontMatter, dedent, indent};
use crate::{Document, pattern};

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
            let [name, first] = found.extract().1;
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
        let (title, mark, has_overline) = match **lines {
            [over, title, under, ..] if over == under && !title.is_empty() && adornment(over).is_some() => {
                (title, adornment(over)?, true)
            }
            [title, under, ..] if under.len() >= title.chars().count().min(4) && adornment(title).is_none() => {
                (title, adornment(under)?, false)
            }
            _ => return None,
        };
        take(lines, if has_overline { 3 } else { 2 });
        let style = (mark, has_overline);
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

    /// A block that starts with two dots: a directive, a footnote, or something that is never shown.
    fn explicit(&mut self, line: &str, body: &[&str]) -> String {
        if let Some(found) = pattern!(r"^\.\. +([\w:.+-]+?) ?::(?: +|$)(.*)").captures(line) {
            let [name, argument] = found.extract().1;
            return self.directive(&name.to_lowercase(), argument, body);
        }
        let Some(found) = pattern!(r"^\.\. +(\[[^\]]+\]) *(.*)").captures(line) else { return String::new() };
        let [label, first] = found.extract().1;
        markdown::labelled(label, &self.blocks(&[&[first], body].concat()))
    }

    fn directive(&mut self, name: &str, argument: &str, mut body: &[&str]) -> String {
        let options = take_while(&mut body, |line| pattern!(r"^:[\w -]+:( |$)").is_match(line));
        let option = |name: &str| {
            options.iter().find_map(|line| Some(line.to_lowercase().strip_prefix(name)?.trim().to_owned()))
        };
        match name {
            "code" | "code-block" | "sourcecode" => markdown::fence(argument, &dedent(body).join("\n")),
            "math" | "parsed-literal" | "doctest" | "testcode" | "testoutput" | "ipython" | "graphviz" | "mermaid"
            | "csv-table" | "productionlist" => markdown::fence("", &[&[argument], body].concat().join("\n")),
            "include" | "literalinclude" | "image" | "raw" | "toctree" | "contents" | "index" | "meta"
            | "highlight" | "module" | "currentmodule" | "py:module" | "py:currentmodule" | "sectnum" | "role"
            | "default-role" | "testsetup" | "testcleanup" | "tabularcolumns" => String::new(),
            "title" => {
                self.front.title = Some(argument.to_owned());
                String::new()
            }
            "figure" | "only" | "container" | "rst-class" | "glossary" | "hlist" | "tabs" | "tab-set" | "epigraph" => {
                markdown::join(&self.blocks(body))
            }
            "list-table" => {
                take_while(&mut body, str::is_empty);
                let mut rows = Vec::new();
                for (_, row) in items(&mut dedent(body).as_slice()) {
                    let mut row = row.as_slice();
                    take_while(&mut row, str::is_empty);
                    rows.push(items(&mut row).iter().map(|(_, cell)| markdown::cell(&self.blocks(cell))).collect());
                }
                let header_rows = option(":header-rows:").and_then(|count| count.parse().ok()).unwrap_or(0);
                markdown::join(&[self.inline.text(argument), markdown::table(&rows, header_rows)])
            }
            "note" | "tip" | "hint" | "important" | "warning" | "caution" | "attention" | "danger" | "error"
            | "todo" => markdown::labelled(&capitalised(name), &self.blocks(&[&[argument], body].concat())),
            "seealso" => markdown::labelled("See also", &self.blocks(&[&[argument], body].concat())),
            _ => {
                let lead = match name {
                    "versionadded" => "Added in version ",
                    "versionchanged" => "Changed in version ",
                    "deprecated" => "Deprecated since version ",
                    _ => "",
                };
                // The argument may be a signature, whose stars are not emphasis.
                let label = if argument.contains('(') { argument.to_owned() } else { self.inline.text(argument) };
                markdown::labelled(&format!("{lead}{label}"), &self.blocks(body))
            }
        }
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
