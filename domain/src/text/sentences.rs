//! Splits text into sentences, list items and code blocks, keeping abbreviations, numbers, paths and code whole.

use std::ops::Range;

use super::{
    script,
    stop_words::is_common_opener,
    wraps::{self, Paragraph},
};
use crate::core::limits::CLAIM_CHARS_MAX;

/// A sentence that ends with one of these says something by itself, whatever follows it.
pub(super) const STOPS: [char; 3] = ['.', '。', '!'];
const FENCE: &str = "```";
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
pub(super) const CLOSERS: [char; 11] = ['"', '\'', ')', ']', '*', '”', '’', '»', '」', '』', '）'];
/// A name or an example follows these, so a capital after them starts no sentence.
const LEADING_ABBREVIATIONS: &[&str] =
    &["dr", "mr", "mrs", "ms", "prof", "st", "mt", "e.g", "i.e", "vs", "cf", "approx", "fig"];
/// These end a sentence only when a common opening word follows.
const TRAILING_ABBREVIATIONS: &[&str] = &[
    "etc", "inc", "ltd", "corp", "co", "jr", "sr", "no", "dept", "est", "al", "jan", "feb", "mar", "apr", "aug", "sep",
    "sept", "oct", "nov", "dec",
];

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Sentence {
    pub text: String,
    /// The text needed to understand the sentence: its headings, its list's lead-in, its table's header, the question
    /// that it answers, or the sentence that its pronoun refers to.
    pub context: String,
    /// The index of the last sentence of `context`, or of the sentence before its list.
    pub parent: Option<usize>,
    /// The byte range in the text. For a code block, it includes the closing fence.
    pub span: Range<usize>,
    pub kind: Kind,
    /// The sentence is not the first of its paragraph, item, row or heading.
    pub continues_block: bool,
}

impl Sentence {
    /// A deduplication key, equal for sentences that make the same claim.
    pub fn repeat_key(&self) -> (u64, u64) {
        (xxhash_rust::xxh3::xxh3_64(self.context.as_bytes()), super::fingerprint(&self.text))
    }
}

/// A heading, lead-in, table header or sentence that later sentences depend on.
#[derive(Clone)]
struct Lead {
    /// The form in which it appears in `Sentence::context`.
    text: String,
    sentence: Option<usize>,
}

impl Lead {
    /// `text` ends with the last of `sentences`.
    fn new(text: &str, sentences: &[Sentence]) -> Self {
        let text = super::shorten(without_full_stop(text).trim_end_matches([':', '：']), CONTEXT_PART_CHARS_MAX);
        Self { text, sentence: sentences.len().checked_sub(1) }
    }

    fn of_last(sentences: &[Sentence], is_lead: impl Fn(&str) -> bool) -> Option<Self> {
        sentences.last().filter(|last| is_lead(&last.text)).map(|last| Self::new(&last.text, sentences))
    }
}

/// Never empty for a text that is not blank.
pub fn split(text: &str) -> Vec<String> {
    in_context(text).into_iter().map(|sentence| sentence.text).collect()
}

pub fn in_context(text: &str) -> Vec<Sentence> {
    let mut sentences = Vec::<Sentence>::new();
    let mut headings = Vec::<(usize, Lead)>::new();
    let mut lead_in = None;
    let mut before_list = None;
    let mut outer_items = Vec::<(usize, Lead)>::new();
    let mut row_above = None;
    let mut header = None;
    for block in blocks(text) {
        let kind = block.kind;
        let previous = row_above.take();
        let is_rule = || block.text.contains('-') && block.text.chars().all(|c| "|-: ".contains(c));
        if kind != Kind::Row || (header.is_none() && is_rule()) {
            header = previous.filter(|_| kind == Kind::Row);
        }
        outer_items.retain(|(indent, _)| *indent < block.indent);
        if matches!(kind, Kind::Heading(_) | Kind::Prose) {
            before_list = None;
        }
        let mut antecedent = None;
        match kind {
            Kind::Heading(level) => {
                headings.retain(|(above, _)| *above < level);
                lead_in = None;
            }
            Kind::Prose => {
                lead_in = None;
                antecedent = Lead::of_last(&sentences, |last| last.ends_with(['?', '？', ':', '：']));
            }
            Kind::Item | Kind::Row | Kind::Code => {}
        }
        let parts = if kind == Kind::Code { vec![block.text.trim()] } else { split_prose(&block.text) };
        let parts = parts.into_iter().filter(|part| part.chars().any(|c| c.is_alphanumeric() || !c.is_ascii()));
        let first = sentences.len();
        let mut subject = None;
        for part in parts.flat_map(split_to_max_length) {
            let has_pronoun = opens_with_pronoun(part);
            let referent = || Lead::of_last(sentences.get(..=subject.filter(|_| has_pronoun)?)?, |_| true);
            let near = antecedent.take().or_else(referent);
            let nearer = || lead_in.iter().chain(outer_items.iter().map(|(_, item)| item)).chain(&header).chain(&near);
            let above = || headings.iter().map(|(_, heading)| heading).chain(nearer());
            let place = |lead: Option<&Lead>| lead.and_then(|lead| lead.sentence);
            if !has_pronoun {
                subject = Some(sentences.len());
            }
            sentences.push(Sentence {
                text: part.to_owned(),
                context: above().map(|lead| lead.text.as_str()).collect::<Vec<_>>().join(" > "),
                parent: place(nearer().next_back()).or(before_list).or(place(above().next_back())),
                span: block.span_of(part),
                kind,
                continues_block: sentences.len() > first,
            });
        }
        if let Some(last) = sentences.get_mut(first..).and_then(<[_]>::last_mut) {
            last.span.end = last.span.end.max(block.end);
        }
        match kind {
            Kind::Heading(level) => headings.push((level, Lead::new(&block.text, &sentences))),
            Kind::Prose => {
                lead_in = Lead::of_last(&sentences, |last| !last.ends_with(STOPS));
                before_list = sentences.len().checked_sub(1).filter(|last| *last >= first);
            }
            Kind::Item => {
                let lead = Lead::of_last(&sentences, |last| last.trim_end_matches('*').ends_with([':', '：']));
                outer_items.extend(lead.filter(|_| sentences.len() > first).map(|lead| (block.indent, lead)));
            }
            Kind::Row => row_above = Some(Lead::new(&block.text, &sentences)),
            Kind::Code => {}
        }
    }
    if sentences.is_empty() {
        sentences.extend(split_to_max_length(text.trim()).map(|part| {
            let start = super::offset_in(text, part);
            Sentence {
                text: part.to_owned(),
                context: String::new(),
                parent: None,
                span: start..start + part.len(),
                kind: Kind::Prose,
                continues_block: false,
            }
        }));
    }
    sentences
}

pub fn opens_with_pronoun(sentence: &str) -> bool {
    let first = sentence.split(|c: char| !c.is_alphabetic()).next().unwrap_or_default();
    PRONOUNS.iter().any(|pronoun| pronoun.eq_ignore_ascii_case(first))
}

/// Strips a final full stop or exclamation mark. A question mark stays, or a question would read as a statement. So do
/// the dots of `cd ..`.
pub fn without_full_stop(sentence: &str) -> &str {
    let bare = sentence.trim_end().trim_end_matches(['.', '!', '。', '！']);
    if bare.is_empty() || bare.ends_with([' ', '/', '\\']) { sentence } else { bare }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Heading(usize),
    Prose,
    Item,
    Row,
    Code,
}

struct Block {
    kind: Kind,
    text: String,
    /// For each line, its start offset in `text` and in the source.
    origins: Vec<(usize, usize)>,
    /// How far its first line is indented.
    indent: usize,
    /// Where it ends in the source.
    end: usize,
}

impl Block {
    fn new(kind: Kind, indent: usize, source: &str, line: &str) -> Self {
        let mut block = Self { kind, text: String::new(), origins: Vec::new(), indent, end: 0 };
        block.push(source, "", line);
        block
    }

    /// `line` is a slice of `source`.
    fn push(&mut self, source: &str, separator: &str, line: &str) {
        let start = super::offset_in(source, line);
        self.text.push_str(separator);
        self.origins.push((self.text.len(), start));
        self.text.push_str(line);
        self.end = start + line.len();
    }

    /// Where a slice of `text` lies in the source.
    fn span_of(&self, part: &str) -> Range<usize> {
        let in_source = |at: usize| {
            let line = self.origins.partition_point(|(start, _)| *start <= at).saturating_sub(1);
            self.origins.get(line).map_or(0, |(start, origin)| origin + at - start)
        };
        let start = super::offset_in(&self.text, part);
        in_source(start)..in_source(start + part.len())
    }
}

fn blocks(text: &str) -> Vec<Block> {
    let mut lines = text.lines().flat_map(|line| line.split('\r'));
    // A lone `12. März` is a date.
    let is_numbered = |line: &str| line.starts_with(char::is_numeric) && without_marker(line) != line;
    let has_numbered_list = lines.clone().filter(|line| is_numbered(line.trim())).nth(1).is_some();
    let mut blocks = Vec::<Block>::new();
    let mut in_fence = false;
    let mut previous = "";
    let mut paragraph = Paragraph::default();
    while let Some(raw) = lines.next() {
        let line = super::trim(raw);
        let indent = raw.len() - raw.trim_start().len();
        let body = if is_numbered(line) && !has_numbered_list { line } else { without_marker(line) };
        let kind = match line.bytes().take_while(|&byte| byte == b'#').count() {
            _ if body.starts_with('|') => Kind::Row,
            _ if body == line => Kind::Prose,
            level @ 1..=6 => Kind::Heading(level),
            _ => Kind::Item,
        };
        if previous.is_empty() && !in_fence {
            paragraph = Paragraph::starting([line].into_iter().chain(lines.clone().map(super::trim)));
        }
        let goes_on_quoting = kind == Kind::Item && previous.starts_with("> ") && line.starts_with("> ");
        let may_continue =
            |block: &Block| matches!(block.kind, Kind::Prose | Kind::Item) && (kind == Kind::Prose || goes_on_quoting);
        match blocks.last_mut() {
            last if line.starts_with(FENCE) && line.matches(FENCE).count() == 1 => {
                if let Some(code) = last.filter(|_| in_fence) {
                    code.end = super::offset_in(text, line) + line.len();
                }
                in_fence = !in_fence;
                // Text after the fence's language name may be content, so it is kept.
                let (_, info) = line.split_at(line.find(' ').unwrap_or(line.len()));
                blocks.push(Block::new(Kind::Code, indent, text, info));
            }
            Some(code) if in_fence => code.push(text, "\n", raw),
            _ if line.is_empty() => {}
            Some(block) if may_continue(block) && is_wrapped(paragraph, previous, body) => {
                let is_unspaced = previous.ends_with(script::is_unspaced) && body.starts_with(script::is_unspaced);
                block.push(text, if is_unspaced { "" } else { " " }, body);
            }
            _ => blocks.push(Block::new(kind, indent, text, body)),
        }
        previous = line;
    }
    blocks
}

fn is_wrapped(paragraph: Paragraph, first: &str, second: &str) -> bool {
    let has_words = |line: &str| line.contains(char::is_alphanumeric);
    match first.strip_suffix('.') {
        _ if !has_words(first) || !has_words(second) => false,
        // An abbreviation or an initial.
        Some(before) => !ends_sentence(before, '.', second) && !before.ends_with([' ', '.']),
        None => !wraps::ends_with_stop(first) && paragraph.wraps(first, second),
    }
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
    let mut sentences = Vec::new();
    let mut start = 0;
    let mut in_code = false;
    let last_tick = prose.rfind('`');
    for (at, c) in prose.char_indices() {
        if c == '`' {
            in_code = !in_code && Some(at) != last_tick;
        }
        if in_code || at < start || !matches!(c, '.' | '!' | '?' | '。' | '！' | '？' | '।' | '؟') {
            continue;
        }
        let before = prose.get(start..at).unwrap_or_default();
        let after = prose.get(at + c.len_utf8()..);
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
    if is_day || LEADING_ABBREVIATIONS.contains(&word.as_str()) {
        false
    } else if is_initials || TRAILING_ABBREVIATIONS.contains(&word.as_str()) {
        let next = after.split(|c: char| !c.is_alphabetic()).next().unwrap_or_default();
        !goes_on && is_common_opener(&next.to_lowercase())
    } else {
        !(word.ends_with('.') && goes_on)
    }
}

/// Pieces of at most `CLAIM_CHARS_MAX` characters, cut at a space where there is one.
fn split_to_max_length(mut rest: &str) -> impl Iterator<Item = &str> {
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
    fn prose_is_split_only_at_sentence_ends() {
        check("Dr. Okafor moved db.example.org to v1.2.3 for $4.20.¦ See lib/io.rs, e.g. Line 4.");
        check("Check x != 0 and a ? b : c.¦ Run `a. B` first!¦ Why?¦ because.");
        check("J. R. Hale picked plan B.¦ Then Acme Inc. agreed... at last.¦ He said \"go.\"¦ We went.");
        check("wifi is down.¦ ask the porter");
        check("部署在周五。¦真的吗？！¦他说「好。」¦Yes");
    }

    #[test]
    fn markdown_is_split_into_its_blocks() {
        let wrapped = "This line is long enough for an editor to have wrapped it just about";
        let text =
            format!("# Plan\r\n\r\n- buy milk\r\n* fix bike\r\n```sh\r\na. b\r\nc\r\n```\r\n---\r\n{wrapped}\r\nhere.");
        assert_eq!(split(&text), ["Plan", "buy milk", "fix bike", "a. b\nc", &format!("{wrapped} here.")]);
    }

    #[test]
    fn a_line_wrap_never_ends_a_sentence() {
        for text in [
            "Engineers must never\n`DROP` a table.",
            "You shouldn’t\ndrop the table.",
            "There is no\nbackup of it.",
            "Because the replicas lag during the nightly backup, engineers must never\n`DROP` a table at night.",
            "The contract was countersigned by\nMarguerite Duval in Lyon.",
            "The nightly export is written to bucket\nS3_EXPORTS and kept for nine days.",
            "The retry limit for uploads was raised to\n12 after the outage.",
            "`cg serve` listens on the loopback interface\nunless a key is set.",
            "Der Schlüssel für den Serverraum liegt im\nBüro der Verwaltung.",
            "Ask the duty officer, Dr.\nOkafor, first.",
            "- Do not\n  restart the primary.",
            "> The restore must never be run against\n> Production without a ticket.",
            "仓库的备份每周三凌晨执行并且必须保留\n至少九天。",
        ] {
            assert_eq!(split(text).len(), 1, "{text}");
        }
    }

    #[test]
    fn lines_that_are_records_stay_apart() {
        for text in [
            "2026-01-05 10:00:01 worker 3 started on node alder\n2026-01-05 10:00:02 Worker 4 stopped.",
            "retries: never\ntimeout: 30",
            "oat milk\nbicycle pump",
            "Notes on the quarterly planning meeting\nThe budget was approved.",
            "Dana Reyes\nHarbour Street 12",
        ] {
            assert_eq!(split(text).len(), 2, "{text}");
        }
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
    }

    #[test]
    fn dots_that_are_a_path_are_not_stripped_as_a_full_stop() {
        assert_eq!(["git add .", "cd ../..", "Done..."].map(without_full_stop), ["git add .", "cd ../..", "Done"]);
    }

    #[test]
    fn words_after_the_language_of_a_code_fence_are_kept() {
        assert_eq!(split("```rust title x\nlet a;\n```\nOne. Two."), ["title x\nlet a;", "One.", "Two."]);
    }

    #[test]
    fn an_item_that_ends_with_a_colon_leads_those_under_it() {
        let contexts = in_context("- Never:\n  - restart\n  - truncate\n- Log it").into_iter().map(|it| it.context);
        assert_eq!(Vec::from_iter(contexts), ["", "Never", "Never", ""]);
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
