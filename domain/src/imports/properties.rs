//! What a note says of itself: its file's name, and its front matter in YAML or TOML, however loosely that is written.

use std::sync::LazyLock;

use chrono::NaiveDate;
use regex::Regex;
use serde_json::{Map, Value};

use super::{DateOrder, Fields, field_name, fields::AMBIGUOUS_DATE};
use crate::{
    Result,
    core::{
        json::StringMap,
        limits::{LIST_ITEMS_MAX, MAP_BYTES_MAX, NAME_CHARS_MAX},
        yaml,
    },
    text::{self, terms},
};

/// Opens the paragraph that makes a note's properties searchable.
pub(super) const PROPERTIES_LABEL: &str = "Properties: ";
/// In order of preference.
const DATES: &[&str] = &[
    "occurred_at",
    "date",
    "created_at",
    "created",
    "date_created",
    "creation_date",
    "published",
    "published_at",
    "publishdate",
    "pubdate",
    "timestamp",
    "time",
];
/// These change with every save, also for the sections that have not changed.
const LAST_CHANGES: &[&str] = &["updated_at", "updated", "lastmod", "modified", "date_modified"];
/// These tell a program how to show the note, and say nothing.
const PRESENTATION: &[&str] = &[
    "alwaysapply",
    "banner",
    "cover",
    "cssclass",
    "cssclasses",
    "draft",
    "globs",
    "image",
    "layout",
    "nav_order",
    "permalink",
    "publish",
    "sidebar_label",
    "sidebar_position",
    "slug",
    "template",
    "toc",
    "weight",
];
const GENERIC_NAMES: &[&str] = &["readme", "index", "untitled", "note", "notes", "main"];

static DAY: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?:^|\D)((?:19|20)\d\d)([-_. /]?)(\d\d)([-_. /]?)(\d\d)(?:\D|$|\d{4}(?:\d\d)?(?:\D|$))")
        .expect("it is valid")
});

/// Splits a note into its front matter, with the lines that enclose it, and its body.
pub(super) fn split(content: &str) -> (&str, &str) {
    let mut lines = content.split_inclusive('\n');
    let fence = lines.next().map(text::trim).filter(|line| ["---", "+++"].contains(line));
    let closing = fence.and_then(|fence| lines.find(|line| line.trim_end() == fence));
    let parts = closing.map(|line| content.split_at(text::offset_in(content, line) + line.len()));
    // Text between two rules is no front matter.
    parts.filter(|(front, _)| fields(front).is_some()).unwrap_or(("", content))
}

fn fields(front: &str) -> Option<Map<String, Value>> {
    let (fence, rest) = front.split_once('\n')?;
    let fence = text::trim(fence);
    let inner = rest.trim_end().strip_suffix(fence)?;
    let strict = if fence == "+++" {
        inner.parse::<toml::Table>().ok().map(|it| of_toml(it.into()))
    } else {
        yaml::read(inner).ok()
    };
    match strict {
        Some(Value::Object(fields)) if fields.keys().any(|name| is_field_name(name)) => Some(fields),
        _ if inner.trim().is_empty() => Some(Map::new()),
        _ => loose_fields(inner, if fence == "+++" { '=' } else { ':' }),
    }
}

fn of_toml(value: toml::Value) -> Value {
    match value {
        toml::Value::Table(fields) => fields.into_iter().map(|(name, value)| (name, of_toml(value))).collect(),
        toml::Value::Array(items) => items.into_iter().map(of_toml).collect(),
        toml::Value::Datetime(moment) => moment.to_string().into(),
        plain => serde_json::json!(plain),
    }
}

fn is_field_name(text: &str) -> bool {
    text.starts_with(char::is_alphabetic) && text::word_count(text) <= 3
}

/// Reads `name: value` lines. Any other line goes on with the value before it.
fn loose_fields(lines: &str, separator: char) -> Option<Map<String, Value>> {
    let mut fields = Vec::<(String, String)>::new();
    let unquoted = |value: &str| value.trim().trim_matches(['"', '\'']).to_owned();
    for line in lines.lines().filter(|line| !line.trim().is_empty() && !line.starts_with('#')) {
        match line.split_once(separator).filter(|(name, _)| is_field_name(name)) {
            Some((name, value)) => fields.push((name.trim().into(), unquoted(value))),
            None => {
                let (_, value) = fields.last_mut()?;
                let item = line.trim().strip_prefix("- ");
                value.push_str(if value.is_empty() {
                    ""
                } else if item.is_some() {
                    ", "
                } else {
                    " "
                });
                value.push_str(&unquoted(item.unwrap_or(line)));
            }
        }
    }
    (!fields.is_empty()).then(|| fields.into_iter().map(|(name, value)| (name, value.into())).collect())
}

/// A value as a person would write it, without the brackets of lists and links.
fn in_words(value: &Value) -> String {
    let joined = |parts: Vec<String>| Vec::from_iter(parts.into_iter().filter(|it| !it.is_empty())).join(", ");
    match value {
        Value::Null => String::new(),
        Value::String(words) => text::one_line(&words.replace("[[", "").replace("]]", "")),
        Value::Array(items) => joined(items.iter().map(in_words).collect()),
        Value::Object(fields) => joined(fields.iter().map(|(name, it)| format!("{name} {}", in_words(it))).collect()),
        plain => plain.to_string(),
    }
}

#[derive(Debug, Default)]
pub(super) struct Properties {
    pub title: Option<String>,
    /// The file's name, if it says anything.
    pub name: Option<String>,
    pub date: Option<String>,
    pub modified: Option<String>,
    pub tags: Vec<String>,
    pub metadata: StringMap,
    /// Each `name: value` that a reader could ask about.
    statements: Vec<String>,
}

impl Properties {
    pub fn of(path: &str, front: &str, date_order: Option<DateOrder>) -> Result<Self> {
        let given = fields(front).unwrap_or_default().into_iter().map(|(name, value)| (field_name(&name), value));
        let mut given = Map::from_iter(given.filter(|(_, value)| !in_words(value).is_empty()));
        let date = own_date(&given, DATES, date_order)?;
        let modified = own_date(&given, LAST_CHANGES, date_order).unwrap_or_default();
        given.retain(|name, _| modified.is_none() || !LAST_CHANGES.contains(&name.as_str()));
        let is_stated = |name: &str, value: &Value| {
            let is_date = DATES.contains(&name) && date.is_some() && in_words(value).contains(char::is_numeric);
            name != "title" && !is_date && !PRESENTATION.contains(&name)
        };
        let stated = given.iter().filter(|(name, value)| is_stated(name, value));
        let statements =
            stated.map(|(name, value)| format!("{}: {}", name.replace('_', " "), in_words(value))).collect();
        let title = given.get("title").map(in_words);
        let mut rest = Fields::of(given.into())?;
        rest.take(&["title"]);
        // Takes the date out. Whether it is readable is settled above.
        let _read = rest.date(date_order);
        // What is too long for a label is still in the note's text.
        let tags = rest.tags().into_iter().filter(|tag| tag.chars().count() <= NAME_CHARS_MAX).take(LIST_ITEMS_MAX / 2);
        let tags = tags.collect();
        let mut metadata = rest.into_metadata();
        let mut bytes = 0;
        metadata.retain(|name, value| {
            bytes += name.len() + value.len();
            bytes <= MAP_BYTES_MAX / 2
        });
        Ok(Self {
            title,
            name: name_of(path),
            date: date.or_else(|| day_in(path)),
            modified,
            tags,
            metadata,
            statements,
        })
    }

    /// The paragraph for the note's first section. It has the file's name too, unless the section's `headings` do.
    pub fn paragraph(&self, headings: &str) -> Option<String> {
        let said = terms::words(headings);
        let name = self.name.as_ref().filter(|name| terms::words(name).iter().any(|word| !said.contains(word)));
        let statements =
            Vec::from_iter(name.map(|name| format!("file: {name}")).into_iter().chain(self.statements.clone()));
        (!statements.is_empty()).then(|| format!("{PROPERTIES_LABEL}{}", statements.join("; ")))
    }

    pub fn says_anything(&self) -> bool {
        self.title.is_some() || !self.statements.is_empty()
    }
}

/// An unreadable date, as in a template, is ignored. Only an ambiguous one is an error.
fn own_date(given: &Map<String, Value>, names: &[&str], order: Option<DateOrder>) -> Result<Option<String>> {
    for value in names.iter().filter_map(|name| given.get(*name)) {
        match Fields::of(serde_json::json!({ "date": in_words(value) }))?.date(order) {
            Err(error) if !error.message.contains(AMBIGUOUS_DATE) => {}
            date => return date,
        }
    }
    Ok(None)
}

fn stem(path: &str) -> &str {
    let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

/// The day in a name such as `2024-03-11 standup.md` or `May 4th, 2019.md`, or in a path such as `2024/03/11.md`.
fn day_in(path: &str) -> Option<String> {
    let in_digits = |text: &str| {
        let (_, [year, first, month, second, day]) = DAY.captures(text)?.extract();
        NaiveDate::from_ymd_opt(year.parse().ok()?, month.parse().ok()?, day.parse().ok()?).filter(|_| first == second)
    };
    let name = stem(path);
    let with_folders = || Vec::from_iter(path.rsplit('/').take(3)).into_iter().rev().collect::<Vec<_>>().join("/");
    let in_folders =
        || in_digits(&with_folders()).filter(|day| with_folders().starts_with(&day.format("%Y/").to_string()));
    let day =
        in_digits(name).or_else(|| Some(crate::core::time::parse("", name).ok()?.date_naive())).or_else(in_folders);
    day.map(|day| day.to_string())
}

/// A file's name without its date, and without the id that some tools add.
fn name_of(path: &str) -> Option<String> {
    let stem = stem(path);
    let is_id = |word: &str| word.len() >= 16 && word.chars().all(|c| c.is_ascii_hexdigit());
    let undated = DAY.captures(stem).and_then(|it| Some(it.get(1)?.start()..it.get(5)?.end()));
    let undated = undated.and_then(|range| stem.get(range)).map_or(stem.into(), |day| stem.replace(day, " "));
    let words = Vec::from_iter(undated.split([' ', '_', '-']).filter(|word| !word.is_empty() && !is_id(word)));
    let name = words.join(" ");
    let is_generic =
        GENERIC_NAMES.contains(&name.to_lowercase().as_str()) || crate::core::time::parse("", stem).is_ok();
    let has_word = name.chars().filter(|c| c.is_alphabetic()).count() > 1 || !name.is_ascii();
    (has_word && !is_generic && !path.starts_with("stdin:")).then_some(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(path: &str, note: &str) -> Properties {
        Properties::of(path, split(note).0, None).unwrap()
    }

    #[test]
    fn loose_front_matter_keeps_its_fields_and_the_body() {
        let notes = [
            ("---\nglobs: **/*.ts\nowner: Dana\n---\nBody", "owner: Dana"),
            ("---\nsummary: Postmortem: cache outage\n---\nBody", "summary: Postmortem: cache outage"),
            ("---\nrelated: [[Alder]], [[Birch]]\n---\nBody", "related: Alder, Birch"),
            ("---\ncast:\n\t- [[Ann]]\n\t- @bo\n---\nBody", "cast: Ann, @bo"),
            ("+++\nowner = Dana Reyes\n+++\nBody", "owner: Dana Reyes"),
            ("+++\nauthors = ['Ann', 'Bo']\n+++\nBody", "authors: Ann, Bo"),
            ("---\nOwner: Dana\nowner: Dana\n---\nBody", "owner: Dana"),
        ];
        for (note, statement) in notes {
            assert_eq!((read("a.md", note).statements, split(note).1), (vec![statement.into()], "Body"));
        }
    }

    #[test]
    fn text_between_two_rules_is_body() {
        let note = "---\nWe met at noon, and this was said: nothing.\n---\nBody";
        assert_eq!(split(note), ("", note));
    }

    #[test]
    fn a_notes_own_date_is_read_in_the_usual_spellings() {
        let fields = [
            "date: May 4th, 2019",
            "Created: 2019-05-04 10:20",
            "date: '[[2019-05-04]]'",
            "date created: Saturday, May 4th 2019, 3:20:11 pm",
            "pubDate: 4 May 2019",
            "date: 2019-05-04 10:20:00 +0200",
            "date: '{{date}}'\npublished: 2019.05.04",
        ];
        let in_front = fields.map(|field| read("a.md", &format!("---\n{field}\n---\n")));
        let paths =
            ["2019_05_04.md", "standup 2019-05-04.md", "201905041020 idea.md", "May 4th, 2019.md", "/j/2019/05/04.md"];
        let in_toml = read("a.md", "+++\ndate = 2019-05-04\n+++\n");
        for note in in_front.into_iter().chain(paths.map(|path| read(path, ""))).chain([in_toml]) {
            assert!(note.date.as_ref().is_some_and(|date| date.starts_with("2019-05-04")), "{note:?}");
        }
    }

    #[test]
    fn a_name_counts_only_if_it_says_something() {
        let paths = ["/a/Green_house.md", "2024-03-11-standup.md", "Plan 0123456789abcdef0123456789abcdef.md"];
        assert_eq!(paths.map(|path| name_of(path).unwrap()), ["Green house", "standup", "Plan"]);
        for path in ["README.md", "2024-03-11.md", "May 4th, 2019.md", "0017.md", "stdin:1f2e"] {
            assert_eq!(name_of(path), None, "{path}");
        }
    }
}
