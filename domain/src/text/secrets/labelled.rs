//! Finds secrets by the name beside them: in settings, code, headers, tables and sentences.

use std::{ops::Range, sync::LazyLock};

use aho_corasick::AhoCorasick;

use super::{
    Found, MASK_START, is_listed,
    names::{self, Cue},
    values::{is_all_random, is_given_password, is_hex, is_literal, is_password, is_password_in_prose, is_random},
};
use crate::text::{offset_in, script};

/// How far after a name its value may start, and how much of a value is inspected. These bound the work per name.
const VALUE_DISTANCE_BYTES: usize = 160;
const INSPECTED_BYTES: usize = 256;
const NAME_BYTES_MAX: usize = 80;
const PROSE_WORDS_MAX: usize = 9;
/// The words after which a sentence gives the value.
const LINKING_WORDS: &str = "is was to be now use using still ist lautet es est é è это — – - -> → = 是 为 為 は 는 은";
/// After these, a random value only identifies something.
const IDENTIFIERS: &str =
    "id ids hash fingerprint commit checksum digest sha public address name named prefix thumbprint";
const QUOTES: [(&str, &str); 8] =
    [("\\\"", "\\\""), ("\"", "\""), ("'", "'"), ("`", "`"), ("“", "”"), ("‘", "’"), ("„", "“"), ("「", "」")];

static HINTS: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let capitalised = names::HINTS.iter().filter_map(|hint| {
        let mut chars = hint.chars();
        Some(chars.next().filter(|c| !c.is_ascii())?.to_uppercase().chain(chars).collect::<String>())
    });
    let hints = names::HINTS.iter().map(ToString::to_string).chain(capitalised);
    AhoCorasick::builder().ascii_case_insensitive(true).build(hints).expect("a test builds it")
});

fn head(text: &str, bytes: usize) -> &str {
    text.get(..text.floor_char_boundary(bytes)).unwrap_or(text)
}

fn is_in_name(c: char) -> bool {
    (c.is_alphanumeric() && !script::is_unspaced(c) && !script::is_hangul(c)) || "_.-".contains(c)
}

pub fn find(text: &str, found: &mut Vec<Found>) {
    let mut done = 0;
    for hint in HINTS.find_iter(text) {
        let Some(name) = Some(hint.range()).filter(|it| it.start >= done).and_then(|it| name_around(text, it)) else {
            continue;
        };
        done = name.end;
        let before = text.get(..name.start).unwrap_or_default();
        let rest = text.get(name.end..).unwrap_or_default();
        let name = text.get(name).unwrap_or_default();
        let near =
            before.get(before.ceil_char_boundary(before.len().saturating_sub(NAME_BYTES_MAX))..).unwrap_or_default();
        let word_before = near.strip_suffix(' ').and_then(|it| it.rsplit(|c: char| !c.is_alphanumeric()).next());
        let cue = names::cue(name, word_before.unwrap_or_default(), before.chars().next_back());
        let Some(cue) = cue.filter(|_| !before.ends_with(MASK_START)) else { continue };
        let label = Label { name, cue, near };
        let values = label.value(rest).into_iter().chain(label.column(rest));
        for value in values.map(|it| it.trim_end_matches(|c: char| c.is_whitespace() || ".,;".contains(c))) {
            let start = offset_in(text, value);
            let kind = if cue == Cue::Password { "password" } else { "secret" };
            found.push(Found { range: start..start + value.len(), kind });
            done = start + value.len();
        }
    }
}

/// Expands a hint to the whole name around it. `None` if that is too long to be a name.
fn name_around(text: &str, hint: Range<usize>) -> Option<Range<usize>> {
    if !text.get(hint.clone())?.starts_with(is_in_name) {
        return Some(hint);
    }
    let length = |chars: &mut dyn Iterator<Item = char>| {
        let length: usize = chars.take(NAME_BYTES_MAX).take_while(|c| is_in_name(*c)).map(char::len_utf8).sum();
        (length < NAME_BYTES_MAX).then_some(length)
    };
    let start = hint.start - length(&mut text.get(..hint.start)?.chars().rev())?;
    let end = hint.end + length(&mut text.get(hint.end..)?.chars())?;
    Some(start..start + text.get(start..end)?.trim_end_matches(['.', '-']).len())
}

#[derive(Debug, Clone, Copy)]
struct Value<'a> {
    text: &'a str,
    is_quoted: bool,
}

impl<'a> Value<'a> {
    /// Reads the value at the start of `rest`. `accepts` sees only its first `INSPECTED_BYTES`.
    fn read(rest: &'a str, accepts: impl Fn(Value) -> bool) -> Option<&'a str> {
        accepts(Self::at(head(rest, INSPECTED_BYTES))).then(|| Self::at(rest).text)
    }

    fn at(rest: &'a str) -> Self {
        let rest = ["N", "b", "r", "@"]
            .iter()
            .find_map(|it| rest.strip_prefix(it).filter(|it| it.starts_with(['"', '\''])))
            .unwrap_or(rest);
        match QUOTES.iter().find_map(|(open, close)| Some((rest.strip_prefix(open)?, *close))) {
            Some((inside, close)) => Self { text: quoted(inside, close), is_quoted: true },
            None => Self { text: unquoted(rest), is_quoted: false },
        }
    }
}

/// The text up to the closing quote, or to the end of the line if the quote was cut off.
fn quoted<'a>(inside: &'a str, close: &str) -> &'a str {
    let ends_here = |&(at, c): &(usize, char)| {
        let (before, rest) = inside.split_at(at);
        c == '\n'
            || (rest.starts_with(close) && !(close == "\"" && before.ends_with('\\')))
            || (close == "\"" && ["\\n", "\\r", "\\t"].iter().any(|it| rest.starts_with(it)))
    };
    head(inside, inside.char_indices().find(ends_here).map_or(inside.len(), |(at, _)| at))
}

/// An unquoted value. It also ends at typographic marks and at CJK text. It includes a `&` or `<` that does not open a
/// parameter, tag or type.
fn unquoted(rest: &str) -> &str {
    let ends_here = |&(at, c): &(usize, char)| {
        let after = || {
            head(rest.get(at + 1..).unwrap_or_default(), 40)
                .trim_start_matches(|c: char| c.is_alphanumeric() || "_-".contains(c))
        };
        match c {
            '&' => {
                after().starts_with(['=', '&'])
                    || rest.get(at..).is_some_and(|it| it.starts_with("&amp;"))
                    || rest.get(at + 1..).is_none_or(|it| it.is_empty() || it.starts_with(' '))
            }
            '<' => !(after().is_empty() || after().starts_with([' ', '\n', '"', '\'', ';'])),
            ',' => after().starts_with('='),
            _ => {
                c.is_whitespace()
                    || "\"'`;\\".contains(c)
                    || matches!(c, '\u{2000}'..='\u{206f}' | '\u{2e80}'..='\u{ffff}')
            }
        }
    };
    let value =
        head(rest, rest.char_indices().find(ends_here).map_or(rest.len(), |(at, _)| at)).trim_end_matches(['.', ',']);
    let value = value.strip_suffix("**").unwrap_or(value);
    if value.contains(['(', '[', '{']) { value } else { value.trim_end_matches([')', ']', '}']) }
}

/// A name that suggests a secret value.
struct Label<'a> {
    name: &'a str,
    cue: Cue,
    /// The text just before the name.
    near: &'a str,
}

impl Label<'_> {
    fn value<'a>(&self, rest: &'a str) -> Option<&'a str> {
        let after_name = rest.trim_start_matches(['\\', '"', '\'', '*', '`', ']']);
        let is_quoted_name = rest.starts_with(['\\', '"', '\'']);
        let assigned = || self.assigned(after_name);
        let paired = || self.assigned(after_value_key(after_name)?);
        // As in `define('DB_PASSWORD', '…')` and `env.API_KEY || "…"`.
        let default = || {
            let follows = after_name.trim_start_matches([')', ' ']);
            let separators = [",", "||", "??", "or "].into_iter().skip(usize::from(!is_quoted_name));
            let value = separators.filter_map(|separator| follows.strip_prefix(separator)).next()?.trim_start();
            Value::read(value, |it| it.is_quoted && self.is_plainly_secret(it.text, 12))
        };
        assigned()
            .or_else(paired)
            .or_else(default)
            .or_else(|| self.after_space(rest))
            .or_else(|| self.in_sentence(after_name))
    }

    fn assigned<'a>(&self, after_name: &'a str) -> Option<&'a str> {
        let separator = after_name.trim_start_matches([' ', '\t']);
        let is_tight = after_name.strip_prefix('=').is_some_and(|it| !it.starts_with([' ', '>', '=']));
        // A type annotation may come between the name and a quoted value.
        let typed = head(separator, 40).split_once(" = ").filter(|(kind, _)| {
            kind.trim_start_matches([':', ' '])
                .replace("'static ", "")
                .chars()
                .all(|c| c.is_ascii_alphabetic() || "&[]<>".contains(c))
        });
        if let Some((kind, _)) = typed.filter(|(kind, _)| !kind.is_empty()) {
            return Value::read(separator.get(kind.len() + " = ".len()..)?, |it| {
                it.is_quoted && self.accepts(it, false)
            });
        }
        let value = ["=>", ":=", "?=", ":-", "=", ":", "：", ">"].iter().find_map(|it| separator.strip_prefix(it))?;
        let value = value.strip_prefix("** ").unwrap_or(value);
        // A reference to a variable in `psql`.
        if !after_name.starts_with(':') && separator.starts_with(":'") {
            return None;
        }
        let value = if is_tight { value } else { value.trim_start_matches([' ', '\t']) };
        // YAML's block scalars, and a label that has its value under it.
        let below = value.trim_start_matches(['>', '|', '-', '\r']).strip_prefix('\n').filter(|_| !is_tight);
        match below {
            Some(below) => Value::read(below.trim_start_matches([' ', '\t']), |it| self.is_plainly_secret(it.text, 16)),
            None => Value::read(value, |it| self.accepts(it, is_tight)),
        }
    }

    /// Whether a value assigned to the name is a secret. `is_tight` means `NAME=value`, with no spaces.
    fn accepts(&self, Value { text, is_quoted }: Value, is_tight: bool) -> bool {
        // `password=user.password` and `token=auth[1]` are code.
        let is_code = !is_quoted && text.contains(['.', '_', '(', '[']);
        // `password=password` and `forgotPassword = "forgot-password"` only repeat the name.
        if self.cue == Cue::Password && text.to_lowercase().contains("pass") && !is_password(text) {
            return false;
        }
        let is_for_phrase =
            self.name.to_lowercase().contains("phrase") || (is_tight && !self.name.contains(char::is_lowercase));
        let is_phrase = is_quoted && is_literal(text) && is_for_phrase && text.split(' ').count() > 2;
        match self.cue {
            Cue::Password if is_quoted || (is_tight && !is_code) => is_given_password(text) || is_phrase,
            Cue::Password => {
                is_password(text)
                    && (!is_code
                        || is_password_in_prose(text)
                        || text.contains(char::is_uppercase) && !text.contains("()"))
            }
            Cue::Secret => {
                is_literal(text) && is_random(text, 12)
                    || (text.len() >= 10 && !text.contains(' ') && looks_human_chosen(text))
            }
            Cue::Key if self.name.eq_ignore_ascii_case("key") => is_all_random(text, 20) && !is_hex(text),
            Cue::Key => is_all_random(text, 16),
        }
    }

    /// A stricter check, for a value that is only near the name.
    fn is_plainly_secret(&self, text: &str, length_min: usize) -> bool {
        match self.cue {
            Cue::Password => is_password_in_prose(text) || is_random(text, 24),
            Cue::Secret => is_literal(text) && is_all_random(text, length_min),
            Cue::Key => is_all_random(text, 24) && !is_hex(text),
        }
    }

    /// A value that follows the name after a space, as with command flags, SQL and many settings files.
    fn after_space<'a>(&self, rest: &'a str) -> Option<&'a str> {
        let value = rest.strip_prefix([' ', '\t'])?.trim_start_matches([' ', '\t']);
        let line = head(value, VALUE_DISTANCE_BYTES).split('\n').next().unwrap_or_default();
        let given = ["--body ", "--value ", "--secret-string "]
            .iter()
            .find_map(|flag| value.get(line.find(flag)? + flag.len()..));
        let value = given.unwrap_or(value);
        let is_flag = self.name.starts_with('-') && !self.name.contains("ask-") && !self.name.contains("no-");
        let is_keyword = self.name == "PASSWORD";
        Value::read(value, |it| match self.cue {
            _ if it.text.starts_with('-') && !is_random(it.text, 20) => false,
            Cue::Password if is_flag && !it.is_quoted => is_password(it.text),
            _ if is_flag || (is_keyword && it.is_quoted) => self.accepts(it, false),
            _ => self.is_plainly_secret(it.text, 16),
        })
    }

    /// As in "the password for staging is …".
    fn in_sentence<'a>(&self, after_name: &'a str) -> Option<&'a str> {
        if after_name.starts_with(|c: char| c.is_ascii() && c != ' ') {
            return None;
        }
        let mut rest = after_name;
        for _ in 0..PROSE_WORDS_MAX {
            rest = rest.trim_start_matches(' ');
            let first = rest.chars().next()?;
            let length = match first {
                _ if first.is_alphabetic() && !is_in_name(first) || first == '：' => first.len_utf8(),
                _ => head(rest, VALUE_DISTANCE_BYTES)
                    .find(char::is_whitespace)
                    .unwrap_or(rest.len().min(VALUE_DISTANCE_BYTES)),
            };
            let (word, after) = rest.split_at_checked(length)?;
            let bare_word = word.trim_end_matches([':', '：', '*']);
            if word.is_empty()
                || word.contains(MASK_START)
                || word.ends_with(['.', '?', '!', ';', '。'])
                || is_listed(IDENTIFIERS, bare_word)
            {
                return None;
            }
            rest = after;
            if is_listed(LINKING_WORDS, word) || bare_word.len() < word.len() {
                let is_verb = ["is", "is:", "was"].contains(&word);
                let accepts = |it: Value| {
                    let is_given = self.cue == Cue::Password
                        && ((is_verb && it.is_quoted && self.accepts(it, false)) || is_joined_words(it.text));
                    // "The token was leaked, and moved to <a commit's hash>".
                    let may_be_hash = is_hex(it.text) && word == "to";
                    is_given || (self.is_plainly_secret(it.text, 16) && !may_be_hash)
                };
                let value = Value::read(
                    head(rest, VALUE_DISTANCE_BYTES)
                        .find(|c: char| !c.is_whitespace() && c != '*')
                        .and_then(|at| rest.get(at..))?,
                    accepts,
                );
                if value.is_some() {
                    return value;
                }
            }
        }
        None
    }

    /// For a name in a Markdown table: the cell beside it or, if the name is a header, the cells under it.
    fn column<'a>(&self, rest: &'a str) -> Vec<&'a str> {
        let Some(beside) = rest
            .trim_start_matches(['*', '`', ' '])
            .strip_prefix('|')
            .or_else(|| rest.starts_with(['\n', '\r']).then_some(rest))
            .filter(|_| self.near.rsplit('\n').next().is_some_and(|it| it.contains('|')))
        else {
            return Vec::new();
        };
        let read =
            |cell: &'a str| Value::read(cell.trim_start_matches([' ', '*']), |it| self.is_plainly_secret(it.text, 12));
        let is_rule = |line: &str| line.contains("--") && line.chars().all(|c| "|-: \r".contains(c));
        let below = head(beside, INSPECTED_BYTES)
            .split_once('\n')
            .and_then(|(header, _)| Some((header, beside.get(header.len() + 1..)?)));
        let Some((header, below)) =
            below.filter(|(_, it)| head(it, INSPECTED_BYTES).lines().next().is_some_and(is_rule))
        else {
            return read(beside).into_iter().collect();
        };
        let bars_after = header.matches('|').count() + usize::from(beside.len() < rest.len());
        let rows = below.lines().skip(1).take_while(|line| line.contains('|') && !is_rule(line));
        rows.filter_map(|row| read(row.rsplit('|').nth(bars_after)?)).collect()
    }
}

/// A passphrase such as `twoCatsOneSofa`. One that mentions passwords or keys is taken for a type or function name.
fn is_joined_words(text: &str) -> bool {
    let lower = text.to_lowercase();
    text.chars().all(char::is_alphabetic)
        && names::parts(text).len() >= 4
        && !names::HINTS.iter().any(|it| lower.contains(it))
}

/// Whether a secret looks chosen by a person: it has a symbol in it, or is one word with a number.
fn looks_human_chosen(text: &str) -> bool {
    is_password_in_prose(text)
        && (text.contains(['!', '#', '$', '^', '&', '*', '@']) || !text.contains(['-', '_', '.', '/', ':']))
}

/// Skips from a pair's name to its value, as in `name: X⏎ value:` and `<name>X</name><value>`.
fn after_value_key(after_name: &str) -> Option<&str> {
    let rest =
        ["</name>", "</key>", ": {", ":{"].iter().find_map(|it| after_name.strip_prefix(it)).unwrap_or(after_name);
    let key = head(rest, VALUE_DISTANCE_BYTES)
        .find(|c: char| !c.is_whitespace() && !",\"'\\<-".contains(c))
        .and_then(|at| rest.get(at..))?;
    let after = ["value", "Value", "ParameterValue", "string"].iter().find_map(|it| key.strip_prefix(it))?;
    Some(after.trim_start_matches(['\\', '"', '\'']))
}
