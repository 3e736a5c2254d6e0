//! What a character's script means for splitting words.

/// Chinese, Japanese, Thai, Lao, Khmer, Burmese and Tibetan, which put no spaces between words.
pub fn is_unspaced(c: char) -> bool {
    is_han(c)
        || matches!(c, '\u{0e01}'..='\u{0f03}' | '\u{0f40}'..='\u{103f}' | '\u{1780}'..='\u{17d3}')
        || (matches!(c, '\u{3041}'..='\u{30ff}') && c != '・')
}

pub fn is_han(c: char) -> bool {
    matches!(c, '々' | '\u{3400}'..='\u{4dbf}' | '\u{4e00}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{323af}')
}

pub fn is_hiragana(c: char) -> bool {
    matches!(c, '\u{3041}'..='\u{309f}')
}

/// Korean has spaces, but attaches particles to its words.
pub fn is_hangul(c: char) -> bool {
    matches!(c, '\u{ac00}'..='\u{d7af}')
}

pub fn is_latin(c: char) -> bool {
    c < '\u{0250}' || matches!(c, '\u{1e00}'..='\u{1eff}')
}

pub fn is_greek(c: char) -> bool {
    matches!(c, '\u{0370}'..='\u{03ff}' | '\u{1f00}'..='\u{1fff}')
}

pub fn is_cyrillic(c: char) -> bool {
    matches!(c, '\u{0400}'..='\u{052f}')
}

pub fn is_arabic(c: char) -> bool {
    matches!(c, '\u{0620}'..='\u{06d3}')
}

pub fn is_emoji(c: char) -> bool {
    matches!(c, '\u{2600}'..='\u{27bf}' | '\u{1f300}'..='\u{1f3fa}' | '\u{1f400}'..='\u{1faff}')
}
