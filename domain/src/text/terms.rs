//! Search terms: stems for words, pairs of characters for scripts without spaces, and identifiers kept whole.
//! No character is search syntax.

use std::borrow::Cow;

use foldhash::{HashMap, HashMapExt};
use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};
use xxhash_rust::xxh3::xxh3_64;

pub use super::stems::stem;
use super::{
    language::{self, Language},
    script,
    stop_words::is_stop_word,
};

/// A term's hash. Indexes hold no words.
pub type Term = u64;

/// Signs that join the parts of a version, path, address or ticket key.
const JOINERS: [char; 8] = ['.', '-', '_', '/', '\\', ':', '@', '\''];
/// Longer than any word: past it, text is only matched whole.
pub(super) const WORD_BYTES_MAX: usize = 96;

/// The letters that Hebrew joins to a word for "the", "and", "in", "to", "from", "as" and "that".
const HEBREW_PREFIXES: [char; 7] = ['ה', 'ו', 'ב', 'ל', 'מ', 'כ', 'ש'];
/// Outside English, words that start with the same letters are mostly forms of one word, which a stemmer often misses.
const PREFIX_CHARS: usize = 5;
/// Keyword weights for a part of a word, and for a bigram that contains a stop word or particle.
const PART_WEIGHT: f32 = 0.4;
const GRAMMAR_WEIGHT: f32 = 0.1;

/// A text's terms, with how often each occurs.
#[derive(Debug, Clone, Default)]
pub struct Bag {
    pub counts: HashMap<Term, u16>,
}

impl Bag {
    pub fn of(terms: &[Term]) -> Self {
        let mut counts = HashMap::<Term, u16>::with_capacity(terms.len());
        for term in terms {
            let count = counts.entry(*term).or_default();
            *count = count.saturating_add(1);
        }
        Self { counts }
    }
}

pub fn bag(text: &str) -> Bag {
    let mut terms = Vec::new();
    append(text, Language::detect(text), &mut terms);
    Bag::of(&terms)
}

/// Appends a text's terms in order, and returns its word count. Variants of a word are not counted.
pub fn append(text: &str, language: Option<Language>, terms: &mut Vec<Term>) -> u32 {
    let mut length = 0;
    scan(text, language, &mut |term, role| {
        terms.push(hash(term));
        length += u32::from(role.is_word());
    });
    length
}

fn hash(term: &str) -> Term {
    xxh3_64(term.as_bytes())
}

/// A term for a property of a text, such as its author or month. It cannot collide with a word.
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

/// One word of a question.
#[derive(Debug, Clone, PartialEq)]
pub struct Keyword {
    pub term: Term,
    /// An alternative term: the stem in the question's language, or the word without its Hebrew prefix.
    pub variant: Option<Term>,
    /// As it was written. Empty for an identifier of several words, and in a script without spaces.
    pub word: String,
    /// 1 for a whole word.
    pub weight: f32,
}

impl Keyword {
    pub fn is(&self, term: Term) -> bool {
        self.term == term || self.variant == Some(term)
    }
}

/// A question's distinct words, in order and without its language's stop words.
pub fn keywords(question: &str) -> Vec<Keyword> {
    let language = Language::detect(question);
    let mut keywords = Vec::<Keyword>::new();
    let mut prefixes = Vec::new();
    let mut characters = Vec::new();
    let mut seen = std::collections::HashSet::new();
    let mut is_open = false;
    scan(question, language, &mut |text, role| {
        let keyword = |word: &str, weight| Keyword { term: hash(text), variant: None, word: word.into(), weight };
        let found = match role {
            Role::Word(word) if language.is_some_and(|it| it.is_stop_word(word)) => None,
            Role::Word(word) => Some(keyword(word, 1.0)),
            Role::Pair if has_grammar(text) => Some(keyword("", GRAMMAR_WEIGHT)),
            Role::Pair | Role::Whole => Some(keyword("", 1.0)),
            Role::Prefix => {
                prefixes.extend(is_open.then(|| keyword("", PART_WEIGHT)));
                return;
            }
            Role::Variant => {
                return keywords
                    .last_mut()
                    .filter(|_| is_open)
                    .into_iter()
                    .for_each(|last| last.variant = Some(hash(text)));
            }
            Role::Character if !language::is_unspaced_grammar(text) => {
                characters.push(keyword("", PART_WEIGHT));
                None
            }
            Role::Character | Role::Digits | Role::Fragment => None,
        };
        let new = found.filter(|it| seen.insert(it.term));
        is_open = new.is_some();
        keywords.extend(new);
    });
    // In a sentence, any character may be a word by itself. In a bare word it is only a part.
    if keywords.iter().any(|it| it.weight == GRAMMAR_WEIGHT) {
        keywords.extend(characters.into_iter().filter(|it| seen.insert(it.term)));
    }
    keywords.extend(prefixes.into_iter().filter(|it| seen.insert(it.term)));
    keywords
}

fn has_grammar(pair: &str) -> bool {
    let is_grammar = |c: char| language::is_unspaced_grammar(c.encode_utf8(&mut [0; 4]));
    language::is_unspaced_grammar(pair) || pair.chars().any(is_grammar)
}

/// A question's distinct terms, in order. Any text that contains the question has all of them.
pub fn of_query(text: &str) -> Vec<Term> {
    keywords(text).into_iter().filter(|it| it.weight != PART_WEIGHT).map(|it| it.term).collect()
}

/// The term of a single word. `None` for an English stop word.
pub fn of_word(word: &str) -> Option<Term> {
    let lower = fold(word);
    (!is_stop_word(&lower)).then(|| hash(&stem(&lower)))
}

/// The words that carry a text's meaning, stemmed, in order.
pub fn words(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    scan(text, None, &mut |term, role| words.extend(role.is_word().then(|| term.to_owned())));
    words
}

/// The term of each of the text's `words`, and whether the word has no digit.
pub fn in_order(text: &str) -> impl Iterator<Item = (Term, bool)> {
    words(text).into_iter().map(|word| (hash(&word), !word.contains(char::is_numeric)))
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Role<'a> {
    /// With its spelling in the text.
    Word(&'a str),
    /// Two characters of a script without spaces.
    Pair,
    /// Several words as one identifier.
    Whole,
    /// Another term for the word before it.
    Variant,
    /// The first letters of the word before it.
    Prefix,
    /// One character of a script without spaces.
    Character,
    /// One group of a number such as 12,500.
    Digits,
    /// A piece under which a text is indexed. Questions are not split into such pieces.
    Fragment,
}

impl Role<'_> {
    fn is_word(self) -> bool {
        matches!(self, Self::Word(_) | Self::Pair | Self::Digits)
    }
}

type Emit<'a> = &'a mut dyn FnMut(&str, Role<'_>);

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

fn scan(text: &str, language: Option<Language>, emit: Emit<'_>) {
    let text = super::without_escapes(text);
    let text = normalise(&text);
    let mut rest = text.as_ref();
    while let Some(kind) = rest.chars().next().map(class) {
        let grouped = grouped_number(rest);
        let (run, after) = rest.split_at(grouped.or_else(|| rest.find(|c| class(c) != kind)).unwrap_or(rest.len()));
        match kind {
            Class::Spaced if grouped.is_some() => {
                run.split(',').for_each(|digits| emit(digits, Role::Digits));
                emit(&run.replace(',', ""), Role::Whole);
            }
            Class::Spaced => token(run, language, emit),
            Class::Paired => pairs(run, emit),
            Class::Emoji => run.chars().for_each(|c| emit(c.encode_utf8(&mut [0; 4]), Role::Word(""))),
            Class::Gap => {}
        }
        rest = after;
    }
}

/// The length of the number such as `12,500` that `text` starts with.
fn grouped_number(text: &str) -> Option<usize> {
    let digits = |text: &str| text.bytes().take_while(u8::is_ascii_digit).count();
    let first = Some(digits(text)).filter(|count| (1..=3).contains(count))?;
    let mut end = first;
    while text.get(end..)?.strip_prefix(',').is_some_and(|rest| digits(rest) == 3) {
        end += 4;
    }
    (end > first).then_some(end)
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
        return emit(run, Role::Word(""));
    }
    chars.windows(2).for_each(|pair| emit(&String::from_iter(pair), Role::Pair));
    // One Han character can be a word, and so can the syllable before a Korean particle.
    let singles = chars.iter().enumerate().filter(|&(at, &c)| script::is_han(c) || (at == 0 && script::is_hangul(c)));
    singles.for_each(|(_, c)| emit(c.encode_utf8(&mut [0; 4]), Role::Character));
}

/// A run of letters, digits and joiners.
fn token(run: &str, language: Option<Language>, emit: Emit<'_>) {
    if is_plain_lower_case(run) {
        return word(run, language, emit);
    }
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
    parts().for_each(|part| word(part, language, emit));
    if parts().nth(1).is_some() {
        emit(&fold(token), Role::Whole);
        // `12500` finds `12.500` and `12'500`.
        if grouped_number(&token.replace(['.', '\''], ",")) == Some(token.len()) {
            emit(&token.replace(['.', '\''], ""), Role::Fragment);
        }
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

/// Most words are, and need no splitting or folding.
pub(super) fn is_plain_lower_case(word: &str) -> bool {
    word.bytes().all(|byte| byte.is_ascii_lowercase())
}

fn without_clitic(word: &str) -> &str {
    let is_clitic = |end: &str| ["s", "m", "re", "ve", "ll", "d"].iter().any(|it| it.eq_ignore_ascii_case(end));
    word.rsplit_once('\'').filter(|(_, end)| is_clitic(end)).map_or(word, |(word, _)| word)
}

fn word(word: &str, language: Option<Language>, emit: Emit<'_>) {
    let lower = if is_plain_lower_case(word) { Cow::Borrowed(word) } else { fold(word).into() };
    if is_stop_word(&lower) {
        if matches!(word, "IT" | "US" | "WHO" | "CAN") {
            emit(&lower, Role::Word(word));
        }
        return;
    }
    let term = stem(&lower);
    emit(&term, Role::Word(word));
    let own_stem = language.filter(|_| word.len() <= WORD_BYTES_MAX).and_then(|it| it.stem(word));
    if let Some(own_stem) = own_stem.map(|it| fold(&it)).filter(|it| *it != term) {
        emit(&own_stem, Role::Variant);
    }
    let prefix = language.map_or("", |_| super::first_chars(&lower, PREFIX_CHARS));
    if prefix.chars().count() == PREFIX_CHARS && !prefix.contains(char::is_numeric) {
        emit(&format!("{prefix}*"), Role::Prefix);
    }
    if let Some(bare) = without_hebrew_prefix(&lower) {
        emit(bare, Role::Variant);
        without_hebrew_prefix(bare).into_iter().for_each(|barer| emit(barer, Role::Fragment));
    }
    // `l'école` is found by `école`, and `O'Brien` by `Brien`.
    if let Some((_, rest)) = lower.split_once('\'').filter(|(_, rest)| rest.len() > 2) {
        emit(&stem(rest), Role::Fragment);
    }
    let parts = camel_case_parts(word);
    if parts.len() > 1 {
        parts.into_iter().map(fold).filter(|it| !is_stop_word(it)).for_each(|it| emit(&stem(&it), Role::Fragment));
    }
}

fn without_hebrew_prefix(word: &str) -> Option<&str> {
    word.strip_prefix(HEBREW_PREFIXES).filter(|rest| rest.chars().count() >= 3)
}

/// The parts of `parseHttpReply`, `parseHTMLReply` and `250ms`.
fn camel_case_parts(word: &str) -> Vec<&str> {
    let is_plain = word.bytes().skip(1).all(|byte| byte.is_ascii_lowercase());
    if is_plain || word.len() > WORD_BYTES_MAX {
        return Vec::new();
    }
    let mut parts = Vec::new();
    let mut start = 0;
    for ((_, before), (at, c)) in word.char_indices().zip(word.char_indices().skip(1)) {
        // The `s` of `URLs` starts no part.
        let small_letters = word.get(at..).unwrap_or_default().chars().skip(1).take(2).filter(|it| it.is_lowercase());
        let ends_acronym = before.is_uppercase() && c.is_uppercase() && small_letters.count() == 2;
        if ends_acronym || (before.is_lowercase() && c.is_uppercase()) || before.is_numeric() != c.is_numeric() {
            parts.extend(word.get(start..at));
            start = at;
        }
    }
    parts.extend(word.get(start..));
    // A hash would split into many meaningless pieces.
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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn finds(query: &str, text: &str) -> bool {
        let terms = of_query(query);
        let bag = bag(text);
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
            ("html", "parseHTMLResponse drops comments"),
            ("12500", "The budget is 12,500 euros."),
            ("12,500", "The budget is 12500 euros."),
            ("1250000", "Das Budget beträgt 1.250.000 Euro."),
            ("גיבוי", "הגיבוי רץ בכל יום"),
            ("Haus", "Die Schlüssel zu den Häusern sind im Büro."),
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

    #[test]
    fn a_question_loses_the_stop_words_of_its_own_language() {
        assert_eq!(of_query("Wo ist der Fehler in der Funktion?"), of_query("Fehler Funktion"));
    }

    #[test]
    fn a_keyword_is_found_in_another_form_of_its_language() {
        let text = bag("Las impresoras de la oficina fueron cambiadas.");
        let asked = keywords("¿Quién va a cambiar la impresora?");
        let found =
            asked.iter().filter(|keyword| keyword.weight == 1.0 && text.counts.keys().any(|term| keyword.is(*term)));
        assert_eq!(found.map(|it| it.word.as_str()).collect::<Vec<_>>(), ["cambiar", "impresora"]);
    }

    #[test]
    fn a_chinese_sentence_is_also_asked_by_its_single_characters() {
        let has_cat = |question| keywords(question).iter().any(|it| it.is(hash("猫")));
        assert!(has_cat("我的猫叫什么"));
        assert!(!has_cat("熊猫"));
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
