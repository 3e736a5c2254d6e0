//! The markup inside a paragraph of reStructuredText.

use std::collections::HashMap;

use regex::Captures;

use crate::{group, markdown, pattern};

pub struct Inline {
    /// What each `|name|` stands for, by its name in lower case.
    substitutions: HashMap<String, String>,
}

impl Inline {
    pub fn new(document: &str) -> Self {
        let definitions = pattern!(r"(?m)^ *\.\. +\|([^|\n]+)\| +([\w-]+):: *(.*)").captures_iter(document);
        let substitutions = definitions.map(|found| {
            let name = group(&found, 1);
            let kind = group(&found, 2);
            let value = group(&found, 3);
            (name.to_lowercase(), if kind.eq_ignore_ascii_case("replace") { value.to_owned() } else { String::new() })
        });
        Self { substitutions: substitutions.collect() }
    }

    pub fn text(&self, source: &str) -> String {
        let source = pattern!(r"\|([^|\s][^|]*)\|_{0,2}").replace_all(source, |found: &Captures| {
            self.substitutions.get(&group(found, 1).to_lowercase()).map_or(group(found, 0), String::as_str).to_owned()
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
        let named = |name| found.name(name).map(|group| group.as_str());
        if let Some(code) = named("code") {
            markdown::code_span(code)
        } else if let Some(text) = named("text") {
            interpreted(&named("role").unwrap_or_default().to_lowercase(), text, named("link").is_some())
        } else if let Some(inner) = named("strong").or(named("emphasis")) {
            plain(inner)
        } else {
            named("escaped").or(named("note")).or(named("reference")).unwrap_or_default().to_owned()
        }
    });
    replaced.into_owned()
}

/// Text in single backquotes: a link, or a name with a role such as `:func:`.
fn interpreted(role: &str, text: &str, is_link: bool) -> String {
    if let Some(found) = pattern!(r"^(.*?) *<([^<>]+)>$").captures(text).filter(|_| is_link || !role.is_empty()) {
        let label = group(&found, 1);
        let target = group(&found, 2);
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
