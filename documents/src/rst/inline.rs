//! The markup inside a paragraph of reStructuredText.

use std::collections::HashMap;

use regex::Captures;

use crate::{markdown, pattern};

pub struct Inline {
    /// What each `|name|` stands for, by its name in lower case.
    substitutions: HashMap<String, String>,
}

impl Inline {
    pub fn new(document: &str) -> Self {
        let definitions = pattern!(r"(?m)^ *\.\. +\|([^|\n]+)\| +([\w-]+):: *(.*)").captures_iter(document);
        let substitutions = definitions.map(|found| {
            let [name, kind, value] = found.extract().1;
            (name.to_lowercase(), if kind.eq_ignore_ascii_case("replace") { value.to_owned() } else { String::new() })
        });
        Self { substitutions: substitutions.collect() }
    }

    pub fn text(&self, source: &str) -> String {
        let source = pattern!(r"\|([^|\s][^|]*)\|_{0,2}").replace_all(source, |found: &Captures| {
            let (whole, [name]) = found.extract();
            self.substitutions.get(&name.to_lowercase()).map_or(whole, String::as_str).to_owned()
        });
        plain(&source)
    }
}

fn plain(source: &str) -> String {
    let markup = pattern!(concat!(
        r"``(?<code>.+?)``",
        r"|(?::(?<role>[\w:+.-]+):)?`(?<text>[^`]+)`(?<link>__?)?",
        r"|\B\*\*(?<strong>[^\s*](?:.*?\S)??)\*\*\B|\B\*(?<emphasis>[^\s*](?:[^*]*[^\s*])?)\*\B",
        r"|\\ |\\(?<escaped>.)",
        r"|(?<note>\[[\w#*-]+\])_|\b(?<reference>[[:alnum:]]+)_\b",
    ));
    let replaced = markup.replace_all(source, |found: &Captures| {
        let group = |name| found.name(name).map(|group| group.as_str());
        if let Some(code) = group("code") {
            markdown::code_span(code)
        } else if let Some(text) = group("text") {
            interpreted(&group("role").unwrap_or_default().to_lowercase(), text, group("link").is_some())
        } else if let Some(inner) = group("strong").or(group("emphasis")) {
            plain(inner)
        } else {
            group("escaped").or(group("note")).or(group("reference")).unwrap_or_default().to_owned()
        }
    });
    replaced.into_owned()
}

/// Text in single backquotes: a link, or a name with a role such as `:func:`.
fn interpreted(role: &str, text: &str, is_link: bool) -> String {
    if let Some(found) = pattern!(r"^(.*?) *<([^<>]+)>$").captures(text).filter(|_| is_link || !role.is_empty()) {
        let [label, target] = found.extract().1;
        return if label.is_empty() { target } else { label }.to_owned();
    }
    match role {
        _ if is_link => text.to_owned(),
        "pep" | "rfc" => format!("{} {text}", role.to_uppercase()),
        "ref" | "doc" | "term" | "abbr" | "dfn" | "emphasis" | "strong" | "guilabel" | "sub" => text.to_owned(),
        "sup" => format!("^{text}"),
        _ => markdown::code_span(text.trim_start_matches(['~', '!'])),
    }
}
