//! Splits text into sentences, list items and code blocks, keeping abbreviations, numbers, paths and code whole.

use super::stop_words::{is_common_opener, is_stop_word};
use crate::limits::CLAIM_CHARS_MAX;

const FENCE: &str = "```";
/// A line at least this long that stops mid-sentence was wrapped by an editor.
const WRAPPED_LINE_CHARS_MIN: usize = 60;
const CONTEXT_PART_CHARS_MAX: usize = 120;
const PRONOUNS: &[&str] = &["it", "its", "they", "their", "he", "she", "this", "that", "these", "those"];
/// German writes a day as `3. März`.
const MONTHS_AFTER_A_DOT: &[&str] = &[
    "Januar",
    "Februar",
    "März",
    "April",
    "Mai",
    "Juni",
    "Juli",
    "August",
    "September",
    "Oktober",
    "November",
    "Dezember",
];
const CLOSERS: [char; 11] = ['"', '\'', ')', ']', '*', '”', '’', '»', '」', '』', '）'];
/// A name or an example follows these, so a capital after them starts no sentence.
const LEADING: &[&str] = &["dr", "mr", "mrs", "ms", "prof", "st", "mt", "e.g", "i.e", "vs", "cf", "approx", "fig"];
/// These end a sentence only when a common opening word follows.
const TRAILING: &[&str] = &[
    "etc", "inc", "ltd", "corp", "co", "jr", "sr", "no", "dept", "est", "al", "jan", "feb", "mar", "apr", "aug", "sep",
    "sept", "oct", "nov", "dec",
];

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Sentence {
    pub text: String,
    /// What it cannot be understood without: its headings, and the line that leads into its list, its table's header,
    /// the question that it answers, or the sentence that its pronoun refers to.
    pub context: String,
}

/// Never empty for a text that is not blank.
pub fn split(text: &str) -> Vec<String> {
    in_context(text).into_iter().map(|sentence| sentence.text).collect()
}

pub fn in_context(text: &str) -> Vec<Sentence> {
    let (mut sentences, mut headings, mut lead_in) = (Vec::<Sentence>::new(), Vec::new(), None);
    let (mut row_above, mut header) = (None::<String>, None);
    for Block { kind, text } in blocks(text) {
        let is_row = kind == Kind::Item && text.starts_with('|');
        let previous = std::mem::replace(&mut row_above, is_row.then(|| text.clone()));
        if !is_row || (header.is_none() && text.contains('-') && text.chars().all(|c| "|-: ".contains(c))) {
            header = previous.filter(|_| is_row);
        }
        let last = sentences.last().map(|last| last.text.clone());
        let mut antecedent = None;
        match kind {
            Kind::Heading(level) => {
                headings.retain(|(above, _)| *above < level);
                lead_in = None;
            }
            Kind::Prose => {
                lead_in = None;
                antecedent = last.filter(|last| last.ends_with(['?', '？', ':', '：']));
            }
            Kind::Item | Kind::Code => {}
        }
        let parts = if kind == Kind::Code { vec![text.trim()] } else { split_prose(&text) };
        let parts = parts.into_iter().filter(|part| part.chars().any(|c| c.is_alphanumeric() || !c.is_ascii()));
        let mut subject = None;
        for part in parts.flat_map(bounded) {
            let near = antecedent.take().or(subject.clone().filter(|_| opens_with_pronoun(part)));
            let above = headings.iter().map(|(_, heading)| heading).chain(&lead_in).chain(&header).chain(&near);
            let above: Vec<_> = above
                .map(|it: &String| {
                    super::shorten(without_full_stop(it).trim_end_matches([':', '：']), CONTEXT_PART_CHARS_MAX)
                })
                .collect();
            sentences.push(Sentence { text: part.to_owned(), context: above.join(" > ") });
            if !opens_with_pronoun(part) {
                subject = Some(part.to_owned());
            }
        }
        match kind {
            Kind::Heading(level) => headings.push((level, text)),
            Kind::Prose => {
                lead_in =
                    sentences.last().map(|last| last.text.clone()).filter(|last| !last.ends_with(['.', '。', '!']))
            }
            Kind::Item | Kind::Code => {}
        }
    }
    if sentences.is_empty() {
        sentences.extend(bounded(text.trim()).map(|part| Sentence { text: part.to_owned(), context: String::new() }));
    }
    sentences
}

pub fn opens_with_pronoun(sentence: &str) -> bool {
    let first = sentence.split(|c: char| !c.is_alphabetic()).next().unwrap_or_default();
    PRONOUNS.iter().any(|pronoun| pronoun.eq_ignore_ascii_case(first))
}

/// A question mark stays, since without it a question would read as a statement. So do the dots of `cd ..`.
pub fn without_full_stop(sentence: &str) -> &str {
    let bare = sentence.trim_end().trim_end_matches(['.', '!', '。', '！']);
    if bare.is_empty() || bare.ends_with([' ', '/', '\\']) { sentence } else { bare }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Heading(usize),
    Prose,
    Item,
    Code,
}

struct Block {
    kind: Kind,
    text: String,
}

fn blocks(text: &str) -> Vec<Block> {
    let lines = || text.lines().flat_map(|line| line.split('\r'));
    // A lone `12. März` is a date.
    let is_numbered = |line: &str| line.starts_with(char::is_numeric) && without_marker(line) != line;
    let has_numbered_list = lines().filter(|line| is_numbered(line.trim())).nth(1).is_some();
    let (mut blocks, mut in_fence, mut previous) = (Vec::<Block>::new(), false, "");
    for raw in lines() {
        let line = super::trim(raw);
        let body = if is_numbered(line) && !has_numbered_list { line } else { without_marker(line) };
        let kind = match line.bytes().take_while(|&byte| byte == b'#').count() {
            _ if body == line && !line.starts_with('|') => Kind::Prose,
            level @ 1..=6 => Kind::Heading(level),
            _ => Kind::Item,
        };
        match blocks.last_mut() {
            _ if line.starts_with(FENCE) && line.matches(FENCE).count() == 1 => {
                in_fence = !in_fence;
                // Words after the language's name may be the author's own.
                let info = line.trim_start_matches('`').split_once(' ').map_or("", |(_, rest)| rest);
                blocks.push(Block { kind: Kind::Code, text: format!("{info}\n") });
            }
            Some(code) if in_fence => code.text.extend([raw, "\n"]),
            _ if line.is_empty() => {}
            Some(block) if kind == Kind::Prose && is_wrapped(previous, line) => block.text.extend([" ", line]),
            _ => blocks.push(Block { kind, text: body.to_owned() }),
        }
        previous = line;
    }
    blocks
}

/// Whether an editor broke one sentence into these two lines. Lines of a log or a chat stay apart.
fn is_wrapped(first: &str, second: &str) -> bool {
    let hangs = first.ends_with(',') || first.rsplit(' ').next().is_some_and(is_stop_word);
    let goes_on =
        second.starts_with(char::is_lowercase) && second.split(' ').next().is_some_and(|word| !word.ends_with(':'));
    !first.starts_with(['#', '|', '`'])
        && (first.ends_with(',') || first.chars().count() >= WRAPPED_LINE_CHARS_MIN)
        && (hangs || goes_on)
}

/// Strips a bullet, an item's number or a heading's hashes. In `> 5 retries` the sign is part of the text.
pub fn without_marker(line: &str) -> &str {
    let Some((marker, rest)) = line.split_once([' ', '\t']) else { return line };
    let is_number = |digits: &str| (1..=3).contains(&digits.len()) && digits.bytes().all(|b| b.is_ascii_digit());
    let is_marker = matches!(marker, "-" | "*" | "+" | "•")
        || (marker == ">" && !rest.starts_with(char::is_numeric))
        || marker.bytes().all(|byte| byte == b'#')
        || marker.strip_suffix(['.', ')']).is_some_and(is_number);
    if is_marker { rest.trim_start() } else { line }
}

fn split_prose(prose: &str) -> Vec<&str> {
    let (mut sentences, mut start, mut in_code) = (Vec::new(), 0, false);
    let last_tick = prose.rfind('`');
    for (at, c) in prose.char_indices() {
        if c == '`' {
            in_code = !in_code && Some(at) != last_tick;
        }
        if in_code || at < start || !matches!(c, '.' | '!' | '?' | '。' | '！' | '？' | '।' | '؟') {
            continue;
        }
        let (before, after) = (prose.get(start..at).unwrap_or_default(), prose.get(at + c.len_utf8()..));
        let after = after.unwrap_or_default().trim_start_matches(CLOSERS);
        let ends = match c {
            '.' | '!' | '?' => after.starts_with(char::is_whitespace) && ends_sentence(before, c, after.trim_start()),
            _ => !after.starts_with(['。', '！', '？']),
        };
        if ends {
            let end = prose.len() - after.len();
            sentences.extend(prose.get(start..end).map(str::trim));
            start = end;
        }
    }
    sentences.extend(prose.get(start..).map(str::trim));
    sentences
}

fn ends_sentence(before: &str, mark: char, after: &str) -> bool {
    let word = before.rsplit(char::is_whitespace).next().unwrap_or_default();
    let goes_on = after.starts_with(char::is_lowercase);
    if word.is_empty() {
        // `a ? b : c` and `find . -name`, but not French `Vraiment ? Oui`.
        return mark != '.' && after.starts_with(char::is_uppercase);
    }
    if mark != '.' {
        return true;
    }
    let word = word.trim_start_matches(|c: char| !c.is_alphanumeric()).to_lowercase();
    let is_initials = word.split('.').all(|part| part.chars().count() == 1 && part.chars().all(char::is_alphabetic));
    let is_day =
        word.len() < 3 && word.parse::<u8>().is_ok() && MONTHS_AFTER_A_DOT.iter().any(|month| after.starts_with(month));
    if is_day || LEADING.contains(&word.as_str()) {
        false
    } else if is_initials || TRAILING.contains(&word.as_str()) {
        let next = after.split(|c: char| !c.is_alphabetic()).next().unwrap_or_default();
        !goes_on && is_common_opener(&next.to_lowercase())
    } else {
        !(word.ends_with('.') && goes_on)
    }
}

/// Pieces of at most `CLAIM_CHARS_MAX` characters, cut at a space where there is one.
fn bounded(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let head = super::first_chars(rest, CLAIM_CHARS_MAX);
        let space = head.rfind(char::is_whitespace).filter(|&at| head.len() < rest.len() && at > 0);
        let (piece, after) = rest.split_at(space.unwrap_or(head.len()));
        rest = after.trim_start();
        (!piece.is_empty()).then(|| piece.trim_end())
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// `¦` marks each place where the text must be split.
    fn check(marked: &str) {
        assert_eq!(split(&marked.replace('¦', "")), marked.split('¦').map(str::trim).collect::<Vec<_>>());
    }

    #[test]
    fn prose() {
        check("Dr. Okafor moved db.example.org to v1.2.3 for $4.20.¦ See lib/io.rs, e.g. Line 4.");
        check("Check x != 0 and a ? b : c.¦ Run `a. B` first!¦ Why?¦ because.");
        check("J. R. Hale picked plan B.¦ Then Acme Inc. agreed... at last.¦ He said \"go.\"¦ We went.");
        check("wifi is down.¦ ask the porter");
        check("部署在周五。¦真的吗？！¦他说「好。」¦Yes");
    }

    #[test]
    fn lists_code_and_wrapped_lines() {
        let wrapped = "This line is long enough for an editor to have wrapped it just about";
        let text =
            format!("# Plan\r\n\r\n- buy milk\r\n* fix bike\r\n```sh\r\na. b\r\nc\r\n```\r\n---\r\n{wrapped}\r\nhere.");
        assert_eq!(split(&text), ["Plan", "buy milk", "fix bike", "a. b\nc", &format!("{wrapped} here.")]);
    }

    #[test]
    fn nothing_that_carries_meaning_is_taken_for_markup() {
        let turn = "Alice: I would move the launch from Friday to the following Monday";
        for text in [
            "> 5 retries means a dead node",
            "12. März ist der Stichtag, nicht der 3. Mai",
            &format!("{turn}\n¦Bob: no"),
            "one\r¦two",
        ] {
            check(text);
        }
        assert_eq!(["git add .", "cd ../..", "Done..."].map(without_full_stop), ["git add .", "cd ../..", "Done"]);
        assert_eq!(split("```rust title x\nlet a;\n```\nOne. Two."), ["title x\nlet a;", "One.", "Two."]);
    }

    #[test]
    fn a_sentence_keeps_what_it_cannot_be_understood_without() {
        let text = "# Prod\n## Rules\nNever:\n- restart\n\nWho approves?\nAda does. The disk is old. It is full. It hums.\n# Staging\n- Port: 80\n| env | port |\n|---|--:|\n| - | - |\n| qa | 81 |\n- Done";
        let contexts: Vec<_> = in_context(text).into_iter().map(|it| format!("{}|{}", it.context, it.text)).collect();
        let expected = [
            "|Prod",
            "Prod|Rules",
            "Prod > Rules|Never:",
            "Prod > Rules > Never|restart",
            "Prod > Rules|Who approves?",
            "Prod > Rules > Who approves?|Ada does.",
            "Prod > Rules|The disk is old.",
            "Prod > Rules > The disk is old|It is full.",
            "Prod > Rules > The disk is old|It hums.",
            "|Staging",
            "Staging|Port: 80",
            "Staging|| env | port |",
            "Staging > | env | port ||| qa | 81 |",
            "Staging|Done",
        ];
        assert_eq!(contexts, expected);
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn no_letter_is_lost_and_no_piece_is_too_long(text in "([a-zA-Zé字]{1,8}|[ .!?。\n\"-]|`[a-z]){1,60}", times in 1_usize..40) {
            let text = text.repeat(times);
            let sentences = split(&text);
            let letters = |text: &str| text.chars().filter(|c| c.is_alphabetic()).collect::<String>();
            prop_assert_eq!(letters(&sentences.concat()), letters(&text));
            prop_assert!(sentences.iter().all(|it| (1..=CLAIM_CHARS_MAX).contains(&it.chars().count())));
        }
    }
}
