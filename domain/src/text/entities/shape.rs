//! What a word's spelling alone says about whether it is a name.

use super::lexicon::{Class, Classes};

/// These follow a dot in a name, as in `Node.js`. Any other ending marks a file, a host or a method.
const DOTTED_ENDINGS: &[&str] = &["js", "net", "io", "ai", "com", "org", "dev"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Lower,
    /// A whole number.
    Number,
    /// `5th`.
    Ordinal,
    /// One capital letter.
    Initial,
    Capitalised,
    /// An acronym, or a word that is shouted.
    Capitals,
    /// Spelled as only names are: `iOS`, `GitHub`, `37signals`, `OPS-2291`, `payment_service`.
    Coined,
    /// A file name, version, quantity, setting or the like.
    Other,
}

impl Shape {
    pub fn of(word: &str, is_code: bool) -> Self {
        let coined_if = |is_name| if is_name { Self::Coined } else { Self::Other };
        let is_capitalised = word.starts_with(char::is_uppercase);
        let has_lower = word.contains(char::is_lowercase);
        if is_number(word) {
            Self::Number
        } else if ["st", "nd", "rd", "th"].iter().filter_map(|it| word.strip_suffix(it)).any(is_number) {
            Self::Ordinal
        } else if word.contains('_') || (is_code && !is_capitalised && word.contains('-')) {
            coined_if(has_lower && names_a_component(word, is_code))
        } else if word.starts_with(char::is_numeric) {
            coined_if(is_name_after_digits(word))
        } else if let Some((_, ending)) = word.rsplit_once('.').filter(|(_, ending)| ending.chars().count() > 1) {
            let has_version = ending.starts_with(char::is_numeric) && word.contains('-');
            coined_if(is_capitalised && (has_version || DOTTED_ENDINGS.contains(&ending.to_lowercase().as_str())))
        } else if !is_capitalised {
            if is_name_with_late_capital(word) { Self::Coined } else { Self::Lower }
        } else if word.contains(|c: char| c.is_numeric() || "+#".contains(c)) {
            coined_if(!is_version_or_quarter(word))
        } else if word.chars().count() == 1 {
            Self::Initial
        } else if !has_lower || word.strip_suffix('s').is_some_and(is_acronym) {
            Self::Capitals
        } else if word.split(['-', '.']).any(|part| part.chars().skip(1).any(char::is_uppercase)) {
            Self::Coined
        } else {
            Self::Capitalised
        }
    }
}

fn is_number(word: &str) -> bool {
    word.parse::<u32>().is_ok()
}

fn is_acronym(word: &str) -> bool {
    word.len() > 1 && word.bytes().all(|byte| byte.is_ascii_uppercase())
}

/// Code spans are mostly fields and functions, so there the last part must say what is named.
fn names_a_component(word: &str, is_code: bool) -> bool {
    let last = Classes::of(&word.rsplit(['_', '-']).next().unwrap_or_default().to_lowercase());
    let first = Classes::of(word.split(['_', '-']).next().unwrap_or_default());
    let is_code_like = last.has(Class::Field) || first.has(Class::Verb) || first.has(Class::Grammar);
    !word.contains('.') && (last.has(Class::Component) || !(is_code || is_code_like))
}

/// `37signals` and `1Password`, but not `30seconds`, `5GB`, `3-day` or a hash.
fn is_name_after_digits(word: &str) -> bool {
    let rest = word.trim_start_matches(char::is_numeric);
    let letters = rest.strip_prefix('-').filter(|it| it.starts_with(char::is_uppercase)).unwrap_or(rest);
    (letters.len() > 3 || (letters.len() == 3 && is_acronym(letters)))
        && !Classes::of(&letters.to_lowercase()).has(Class::Generic)
        && letters.chars().all(char::is_alphabetic)
        && !letters.chars().all(|c| c.is_ascii_hexdigit())
        && !Classes::of(&letters.to_lowercase()).has(Class::Unit)
}

/// `eBay` and `macOS`, but not `getUser` or `userID`.
fn is_name_with_late_capital(word: &str) -> bool {
    let Some((start, rest)) = word.find(char::is_uppercase).map(|at| word.split_at(at)) else { return false };
    let is_brand = !start.contains(['a', 'o', 'u', 'i', 'e']) || start.len() == 1 || rest == "OS";
    is_brand && start.len() <= 6 && rest.len() > 1 && start.bytes().all(|byte| byte.is_ascii_lowercase())
}

fn is_version_or_quarter(word: &str) -> bool {
    word.strip_prefix(['V', 'Q']).is_some_and(|rest| rest.chars().all(|c| c.is_numeric() || c == '.'))
}
