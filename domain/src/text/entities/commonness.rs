//! How common a word is, and in which case it is mostly written.
//!
//! The token vocabulary serves as a frequency list: a frequent word is one token, and the more frequent it is, the
//! lower that token's rank.

use crate::text::tokens;

/// Endings, each with what it replaces in the stem: `tidied` is a form of `tidy`.
#[rustfmt::skip]
const INFLECTIONS: &[(&str, &str)] = &[
    ("s", ""), ("es", ""), ("ies", "y"), ("ed", ""), ("ed", "e"), ("ied", "y"), ("ing", ""), ("ing", "e"), ("ly", ""),
    ("ily", "y"), ("ers", ""), ("ers", "e"), ("able", ""), ("able", "e"),
    ("iable", "y"), ("ful", ""), ("less", ""),
];
const PREFIXES: &[&str] = &["un", "re", "pre", "non", "mis", "over", "under", "sub", "auto", "de"];
/// Even a rare word with one of these endings is seldom a name.
#[rustfmt::skip]
const ORDINARY_ENDINGS: &[&str] = &[
    "tion", "tions", "sion", "sions", "ment", "ments", "ness", "ity", "ities", "ous", "ously", "ally", "ized", "ised",
    "ated", "ating", "izing", "ising", "ize", "ency", "ancy", "ology", "ism", "ical", "ative", "ible", "ably", "ibly",
    "ently", "antly", "ively", "fully", "ingly", "edly",
];
/// Shorter tokens are often pieces of words.
const STEM_BYTES_MIN: usize = 4;
/// A word with a lower rank than this in lower case is common, however often it is capitalised.
const FREQUENT_RANK: u32 = 22_000;
/// A word is nearly as often capitalised as not if the two ranks are within this ratio.
const CLOSE_RANK_RATIO: f32 = 1.35;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Commonness {
    /// Mostly written in lower case: `lunch`.
    Common,
    /// Nearly as often capitalised: `beacon`.
    Ambiguous,
    /// Mostly capitalised: `Paris`.
    Proper,
    /// Unknown in either case: `kestrel`.
    Rare,
}

impl Commonness {
    pub fn of(lower_case: &str) -> Self {
        match Self::by_rank(lower_case) {
            Self::Rare if is_derived(lower_case) => Self::Common,
            // Headings and code capitalise words such as `Returns`.
            Self::Proper | Self::Ambiguous if tokens::rank(lower_case).is_some() && is_derived(lower_case) => {
                Self::Common
            }
            ranked => ranked,
        }
    }

    pub fn is_ordinary(self) -> bool {
        matches!(self, Self::Common | Self::Ambiguous)
    }

    fn by_rank(lower_case: &str) -> Self {
        match (tokens::rank(lower_case), tokens::rank(&capitalised(lower_case))) {
            (None, None) => Self::Rare,
            (None, Some(_)) => Self::Proper,
            (Some(lower), _) if lower < FREQUENT_RANK => Self::Common,
            (Some(lower), Some(capital)) if capital < lower => Self::Proper,
            (Some(lower), Some(capital)) if (capital as f32) < lower as f32 * CLOSE_RANK_RATIO => Self::Ambiguous,
            (Some(_), _) => Self::Common,
        }
    }
}

/// Whether the word in capitals is an ordinary word, as `NEVER` is and `JSON` is not.
pub fn is_shouted(lower_case: &str) -> bool {
    let rank = |word: String| tokens::rank(&word).unwrap_or(u32::MAX);
    lower_case.len() >= STEM_BYTES_MIN
        && lower_case.contains(['a', 'e', 'i', 'o', 'u'])
        && Commonness::of(lower_case).is_ordinary()
        && rank(capitalised(lower_case)) <= rank(lower_case.to_uppercase())
}

fn is_derived(word: &str) -> bool {
    let is_stem = |stem: &str| stem.len() >= STEM_BYTES_MIN && Commonness::by_rank(stem).is_ordinary();
    let is_inflected = |(ending, replaced): &(&str, &str)| {
        word.strip_suffix(ending).is_some_and(|stem| is_stem(&format!("{stem}{replaced}")))
    };
    let has_ending = |ending: &&str| word.strip_suffix(ending).is_some_and(|stem| stem.len() >= STEM_BYTES_MIN);
    let has_prefix =
        |prefix: &&str| word.strip_prefix(prefix).is_some_and(|stem| stem.len() > STEM_BYTES_MIN && is_stem(stem));
    ORDINARY_ENDINGS.iter().any(has_ending) || INFLECTIONS.iter().any(is_inflected) || PREFIXES.iter().any(has_prefix)
}

fn capitalised(word: &str) -> String {
    let mut chars = word.chars();
    chars.next().into_iter().flat_map(char::to_uppercase).chain(chars).collect()
}
