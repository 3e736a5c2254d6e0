//! Directives, footnotes and comments.

use super::{Reader, capitalised, items, take_while};
use crate::markdown::{self, dedent};
use crate::{group, pattern};

impl Reader {
    /// A block that starts with two dots: a directive, a footnote, or something that is never shown.
    pub(super) fn explicit(&mut self, line: &str, body: &[&str]) -> String {
        if let Some(found) = pattern!(r"^\.\. +([\w:.+-]+?) ?::(?: +|$)(.*)").captures(line) {
            let name = group(&found, 1);
            let argument = group(&found, 2);
            return self.directive(&name.to_lowercase(), argument, body);
        }
        let Some(found) = pattern!(r"^\.\. +(\[[^\]]+\]) *(.*)").captures(line) else { return String::new() };
        let label = group(&found, 1);
        let first = group(&found, 2);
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
