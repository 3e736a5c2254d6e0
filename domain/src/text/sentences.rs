//! Splits text into sentences, list items and code blocks, keeping abbreviations, numbers, paths and code whole.

use super::stop_words::is_common_opener;
use crate::limits::CLAIM_CHARS_MAX;

const FENCE: &str = "```";
/// A line at least this long that stops mid-sentence was wrapped by an editor.
const WRAPPED_LINE_CHARS_MIN: usize = 60;
const CLOSERS: [char; 11] = ['"', '\'', ')', ']', '*', '”', '’', '»', '」', '』', '）'];
/// A name or an example follows these, so a capital after them starts no sentence.
const LEADING: &[&str] = &["dr", "mr", "mrs", "ms", "prof", "st", "mt", "e.g", "i.e", "vs", "cf", "approx", "fig"];
/// These end a sentence only when a common opening word follows.
const TRAILING: &[&str] = &[
    "etc", "inc", "ltd", "corp", "co", "jr", "sr", "no", "dept", "est", "al", "jan", "feb", "mar", "apr", "aug", "sep",
    "sept", "oct", "nov", "dec",
];

/// Never empty for a text that is not blank.
pub fn split(text: &str) -> Vec<String> {
    let mut sentences = Vec::new();
    for block in blocks(text) {
        let parts = match &block {
            Block::Prose(prose) => split_prose(prose),
            Block::Code(code) => vec![code.trim()],
        };
        let parts = parts.into_iter().filter(|part| part.chars().any(|c| c.is_alphanumeric() || !c.is_ascii()));
        sentences.extend(parts.flat_map(bounded).map(str::to_owned));
    }
    if sentences.is_empty() {
        sentences.extend(bounded(text.trim()).map(str::to_owned));
    }
    sentences
}

/// A question mark stays: without it a question would read as a statement.
pub fn without_full_stop(sentence: &str) -> &str {
    Some(sentence.trim_end().trim_end_matches(['.', '!', '。', '！'])).filter(|it| !it.is_empty()).unwrap_or(sentence)
}

enum Block {
    Prose(String),
    Code(String),
}

fn blocks(text: &str) -> Vec<Block> {
    let (mut blocks, mut in_fence, mut may_continue) = (Vec::new(), false, false);
    for raw in text.lines() {
        let line = super::trim(raw);
        let is_fence =
            line.starts_with(FENCE) && line.matches(FENCE).count() == 1 && line.split_whitespace().count() < 3;
        let body = without_marker(line);
        match blocks.last_mut() {
            _ if is_fence => {
                in_fence = !in_fence;
                blocks.extend(in_fence.then(|| Block::Code(String::new())));
            }
            Some(Block::Code(code)) if in_fence => code.extend([raw, "\n"]),
            _ if line.is_empty() => {}
            Some(Block::Prose(prose)) if may_continue && body == line && !line.starts_with('|') => {
                prose.extend([" ", line]);
            }
            _ => blocks.push(Block::Prose(body.to_owned())),
        }
        may_continue =
            !line.starts_with(['#', '|']) && (line.ends_with(',') || line.chars().count() >= WRAPPED_LINE_CHARS_MIN);
    }
    blocks
}

/// Strips a bullet, an item's number or a heading's hashes.
pub fn without_marker(line: &str) -> &str {
    let Some((marker, rest)) = line.split_once([' ', '\t']) else { return line };
    let is_number = |digits: &str| (1..=3).contains(&digits.len()) && digits.bytes().all(|b| b.is_ascii_digit());
    let is_marker = matches!(marker, "-" | "*" | "+" | "•" | ">")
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
    if LEADING.contains(&word.as_str()) {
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
        let text = format!(
            "# Plan\r\n\r\n- buy milk\r\n2. fix bike\r\n```sh\r\na. b\r\nc\r\n```\r\n---\r\n{wrapped}\r\nhere."
        );
        assert_eq!(split(&text), ["Plan", "buy milk", "fix bike", "a. b\nc", &format!("{wrapped} here.")]);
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
