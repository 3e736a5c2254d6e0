//! Search terms: stems for words, pairs of characters for scripts without spaces, and identifiers kept whole.
//! No character is search syntax.

use std::{borrow::Cow, collections::HashMap};

use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};
use xxhash_rust::xxh3::xxh3_64;

use super::{script, stop_words::is_stop_word};

/// A term's hash. Indexes hold no words.
pub type Term = u64;

/// Signs that join the parts of a version, path, address or ticket key.
const JOINERS: [char; 8] = ['.', '-', '_', '/', '\\', ':', '@', '\''];
/// Longer than any word: past it, text is only matched whole.
const WORD_BYTES_MAX: usize = 96;

/// A text's terms, with how often each occurs.
#[derive(Debug, Clone, Default)]
pub struct Bag {
    pub counts: HashMap<Term, u16>,
    /// In words. Further spellings of one word do not add to it.
    pub length: u32,
}

pub fn bag(text: &str) -> Bag {
    let mut bag = Bag::default();
    scan(text, &mut |term, role| {
        let count = bag.counts.entry(xxh3_64(term.as_bytes())).or_default();
        *count = count.saturating_add(1);
        bag.length += u32::from(role == Role::Word);
    });
    bag
}

/// A term for something about a text, such as its author or its month. No word has the same.
pub fn label(kind: &str, value: &str) -> Term {
    xxh3_64(format!("\0{kind}\0{value}").as_bytes())
}

/// The distinct words of a text that could be mistyped, folded and not stemmed.
pub fn spellings(text: &str) -> std::collections::BTreeSet<String> {
    let words = text.split(|c: char| !c.is_alphanumeric() || class(c) != Class::Spaced);
    let can_be_mistyped = |word: &String| {
        (4..=30).contains(&word.chars().count()) && word.chars().all(char::is_alphabetic) && !is_stop_word(word)
    };
    words.map(fold).filter(can_be_mistyped).collect()
}

/// A question's distinct terms, in order.
pub fn of_query(text: &str) -> Vec<Term> {
    let (mut terms, mut seen) = (Vec::new(), std::collections::HashSet::new());
    scan(text, &mut |term, role| {
        let term = xxh3_64(term.as_bytes());
        if role != Role::Fragment && seen.insert(term) {
            terms.push(term);
        }
    });
    terms
}

/// The words that carry a text's meaning, stemmed, in order.
pub fn words(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    scan(text, &mut |term, role| words.extend((role == Role::Word).then(|| term.to_owned())));
    words
}

/// The term of each of those words, and whether it has no digit.
pub fn in_order(text: &str) -> impl Iterator<Item = (Term, bool)> {
    words(text).into_iter().map(|word| (xxh3_64(word.as_bytes()), !word.contains(char::is_numeric)))
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Role {
    Word,
    /// Several words as one identifier.
    Whole,
    /// A piece by which a text can be found, though a question is not broken into such pieces.
    Fragment,
}

type Emit<'a> = &'a mut dyn FnMut(&str, Role);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    Spaced,
    Paired,
    Emoji,
    Gap,
}

fn class(c: char) -> Class {
    if c.is_ascii() {
        let joins = c.is_ascii_alphanumeric() || JOINERS.contains(&c) || matches!(c, '+' | '#');
        if joins { Class::Spaced } else { Class::Gap }
    } else if script::is_unspaced(c) || script::is_hangul(c) {
        Class::Paired
    } else if script::is_emoji(c) {
        Class::Emoji
    } else if is_letter(c) {
        Class::Spaced
    } else {
        Class::Gap
    }
}

fn is_letter(c: char) -> bool {
    c.is_alphanumeric() || (is_combining_mark(c) && c != '\u{fe0f}')
}

fn scan(text: &str, emit: Emit<'_>) {
    let text = super::without_escapes(text);
    let text = normalise(&text);
    let mut rest = text.as_ref();
    while let Some(kind) = rest.chars().next().map(class) {
        let (run, after) = rest.split_at(rest.find(|c| class(c) != kind).unwrap_or(rest.len()));
        match kind {
            Class::Spaced => token(run, emit),
            Class::Paired => pairs(run, emit),
            Class::Emoji => run.chars().for_each(|c| emit(c.encode_utf8(&mut [0; 4]), Role::Word)),
            Class::Gap => {}
        }
        rest = after;
    }
}

fn normalise(text: &str) -> Cow<'_, str> {
    if text.is_ascii() {
        return text.into();
    }
    let plain = |c| match c {
        '’' => Some('\''),
        '‐' => Some('-'),
        '\u{ad}' | '\u{200c}' | '\u{200d}' => None,
        c => Some(c),
    };
    text.nfkc().filter_map(plain).collect::<String>().into()
}

fn pairs(run: &str, emit: Emit<'_>) {
    let chars: Vec<char> = run.chars().collect();
    if chars.len() == 1 {
        return emit(run, Role::Word);
    }
    chars.windows(2).for_each(|pair| emit(&String::from_iter(pair), Role::Word));
    // One Han character can be a word, and so can the syllable before a Korean particle.
    let singles = chars.iter().enumerate().filter(|&(at, &c)| script::is_han(c) || (at == 0 && script::is_hangul(c)));
    singles.for_each(|(_, c)| emit(c.encode_utf8(&mut [0; 4]), Role::Fragment));
}

/// A run of letters, digits and joiners.
fn token(run: &str, emit: Emit<'_>) {
    let token = run.trim_matches(|c| !is_letter(c));
    if token.is_empty() {
        return;
    }
    let after = run.trim_start_matches(|c| !is_letter(c)).strip_prefix(token).unwrap_or_default();
    if let Some(sign) = ["++", "#"].into_iter().find(|sign| after.starts_with(sign)) {
        emit(&format!("{}{sign}", fold(token)), Role::Whole);
    }
    let token = without_clitic(token);
    let parts = || token.split(|c| c != '\'' && !is_letter(c)).filter(|part| !part.is_empty());
    parts().for_each(|part| word(part, emit));
    if parts().nth(1).is_some() {
        emit(&fold(token), Role::Whole);
        // `retry.rs` finds `src/net/retry.rs`, and `example.com` finds `ops@example.com`.
        let inner = token.split(['/', '\\', ':', '@']).filter(|it| it.len() < token.len() && it.contains(JOINERS));
        inner.for_each(|segment| emit(&fold(segment), Role::Whole));
        // `4.5.6` finds `libfrob-4.5.6.tar.gz`.
        let numbers = token.split(|c: char| !c.is_ascii_digit() && c != '.').map(|it| it.trim_matches('.'));
        numbers.filter(|it| it.contains('.') && it.len() < token.len()).for_each(|it| emit(it, Role::Fragment));
    }
    // `2.5.1` finds `v2.5.1`.
    if let Some(version) = token.strip_prefix(['v', 'V']).filter(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
    {
        emit(&fold(version), Role::Whole);
    }
}

fn without_clitic(word: &str) -> &str {
    let is_clitic = |end: &str| ["s", "m", "re", "ve", "ll", "d"].iter().any(|it| it.eq_ignore_ascii_case(end));
    word.rsplit_once('\'').filter(|(_, end)| is_clitic(end)).map_or(word, |(word, _)| word)
}

fn word(word: &str, emit: Emit<'_>) {
    let lower = fold(word);
    if is_stop_word(&lower) {
        if matches!(word, "IT" | "US" | "WHO" | "CAN") {
            emit(&lower, Role::Word);
        }
        return;
    }
    emit(&stem(&lower), Role::Word);
    // `l'école` is found by `école`, and `O'Brien` by `Brien`.
    if let Some((_, rest)) = lower.split_once('\'').filter(|(_, rest)| rest.len() > 2) {
        emit(&stem(rest), Role::Fragment);
    }
    let humps = humps(word);
    if humps.len() > 1 {
        humps.into_iter().map(fold).filter(|it| !is_stop_word(it)).for_each(|it| emit(&stem(&it), Role::Fragment));
    }
}

/// The parts of `parseHttpReply` and `250ms`.
fn humps(word: &str) -> Vec<&str> {
    let is_plain = word.bytes().skip(1).all(|byte| byte.is_ascii_lowercase());
    if is_plain || word.len() > WORD_BYTES_MAX {
        return Vec::new();
    }
    let (mut parts, mut start) = (Vec::new(), 0);
    for ((_, before), (at, c)) in word.char_indices().zip(word.char_indices().skip(1)) {
        if (before.is_lowercase() && c.is_uppercase()) || before.is_numeric() != c.is_numeric() {
            parts.extend(word.get(start..at));
            start = at;
        }
    }
    parts.extend(word.get(start..));
    // A hash falls into many meaningless pieces.
    if parts.iter().filter(|part| part.starts_with(char::is_numeric)).count() > 1 { Vec::new() } else { parts }
}

/// Lower case, without the accents that people leave out when they type a search.
pub fn fold(word: &str) -> String {
    if word.is_ascii() {
        return word.to_ascii_lowercase();
    }
    let mut folded = String::with_capacity(word.len());
    for c in word.chars().flat_map(char::to_lowercase) {
        match c {
            'ß' => folded.push_str("ss"),
            'ς' => folded.push('σ'),
            'ё' => folded.push('е'),
            'ı' => folded.push('i'),
            'ł' => folded.push('l'),
            'ø' => folded.push('o'),
            'đ' => folded.push('d'),
            // Accents, and the vowel marks of Hebrew and Arabic.
            '\u{0300}'..='\u{036f}' | '\u{0591}'..='\u{05c7}' | '\u{064b}'..='\u{0652}' => {}
            c if script::is_latin(c) || script::is_greek(c) => folded.extend(c.nfd().take(1)),
            c => folded.push(c),
        }
    }
    folded
}

pub fn stem(word: &str) -> Cow<'_, str> {
    let algorithm = match word.chars().next() {
        _ if word.len() > WORD_BYTES_MAX || word.contains(char::is_numeric) => return word.into(),
        Some(c) if script::is_latin(c) => Algorithm::English,
        Some(c) if script::is_cyrillic(c) => Algorithm::Russian,
        Some(c) if script::is_arabic(c) => Algorithm::Arabic,
        _ => return word.into(),
    };
    Stemmer::create(algorithm).stem(word)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn finds(query: &str, text: &str) -> bool {
        let (terms, bag) = (of_query(query), bag(text));
        !terms.is_empty() && terms.iter().all(|term| bag.counts.contains_key(term))
    }

    #[test]
    fn every_term_of_these_questions_is_in_the_text() {
        for (query, text) in [
            ("deploying", "We deploy on Friday"),
            ("dana", "Dana’s laptop"),
            ("cafe", "CAFÉ"),
            ("strasse", "Straße"),
            ("αθηνα", "στην Αθήνα"),
            ("сервер", "Серверы перезапущены"),
            ("备份", "仓库的备份每周三执行"),
            ("猫", "我的猫很好"),
            ("東京", "明日は東京へ行きます"),
            ("서버", "서버는 내일 재시작됩니다"),
            ("ข้อมูล", "สำรองข้อมูลทุกวัน"),
            ("बैकअप", "बैकअप हर रात चलता है"),
            ("redis", "使用Redis缓存"),
            ("ｒｅｄｉｓ", "Redis"),
            ("retry.rs", "in src/net/retry.rs."),
            ("\"pre-push", "The pre-push check"),
            ("doesn't", "It doesn’t run"),
            ("2.5.1", "upgraded to v2.5.1"),
            ("reply", "call parseHttpReply()"),
            ("école", "à l'école"),
            ("c++", "We use C++."),
            ("IT", "Ask IT."),
            ("zorblax", "\u{1b}[1mzorblax\u{1b}[0m"),
            ("4.5.6", "libfrob-4.5.6.tar.gz"),
            ("lodz soren שלום", "Łódź Søren שָׁלוֹם"),
            ("🚀", "🚀️"),
        ] {
            assert!(finds(query, text), "{query} in {text}");
        }
    }

    #[test]
    fn neighbouring_identifiers_and_stop_words_do_not_match() {
        for (query, text) in [("3.10.2", "3.2.10"), ("OPS-2291", "OPS-2219 2291"), ("the", "the"), ("c++", "C#")] {
            assert!(!finds(query, text), "{query} in {text}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_text_is_found_by_each_of_its_words(words in prop::collection::vec("\\PC{1,12}", 1..8)) {
            let bag = bag(&words.join(" "));
            for word in &words {
                prop_assert!(of_query(word).iter().all(|term| bag.counts.contains_key(term)), "{:?}", word);
            }
        }
    }
}
