//! Joins wrapped lines, and decides which of the hyphens at their ends are part of a word.

use std::collections::HashSet;

use regex::Captures;

use super::lines::is_east_asian;
use crate::{group, pattern};

/// Stands for a hyphen at the end of a line until all the document's words are known.
const UNDECIDED: char = '\u{1}';

/// Words that often start a compound, and seldom a longer word.
const COMPOUND_STARTS: [&str; 12] =
    ["well", "self", "non", "cross", "long", "short", "high", "low", "third", "two", "full", "real"];

pub fn join(mut text: String, line: &str) -> String {
    let mut ending = text.chars().rev();
    let last = ending.next();
    let ends_in_word = ending.next().is_some_and(char::is_alphanumeric);
    match last {
        None => {}
        Some('\u{ad}') => text.truncate(text.trim_end_matches('\u{ad}').len()),
        Some('-' | '‐') if ends_in_word && line.starts_with(char::is_lowercase) => {
            text.pop();
            text.push(UNDECIDED);
        }
        Some('-' | '‐' | '/' | '—') if ends_in_word => {}
        Some(last) if is_east_asian(last) && line.starts_with(is_east_asian) => {}
        Some(_) => text.push(' '),
    }
    text + line
}

/// Goes by how the rest of the document spells the word.
pub fn resolve(blocks: &[String]) -> Vec<String> {
    let is_between_words = |letter: char| !letter.is_alphanumeric() && letter != '-' && letter != UNDECIDED;
    let spellings: HashSet<&str> = blocks.iter().flat_map(|block| block.split(is_between_words)).collect();
    let words: HashSet<String> = spellings.into_iter().map(str::to_lowercase).collect();
    let is_known = |word: &str| words.contains(&word.to_lowercase());
    let decide = |found: &Captures| {
        let start = group(found, 1);
        let end = group(found, 2);
        let joined = format!("{start}{end}");
        let compound = format!("{start}-{end}");
        let looks_compound = (start.len() > 3 && end.len() > 3 && is_known(start) && is_known(end))
            || start.contains(|letter: char| letter == '-' || letter.is_ascii_digit())
            || COMPOUND_STARTS.contains(&start.to_lowercase().as_str());
        if is_known(&compound) || (looks_compound && !is_known(&joined)) { compound } else { joined }
    };
    let resolve = |block: &String| pattern!(r"([\w-]+)\x01(\w+)").replace_all(block, decide).replace(UNDECIDED, "");
    blocks.iter().map(|block| if block.contains(UNDECIDED) { resolve(block) } else { block.clone() }).collect()
}
