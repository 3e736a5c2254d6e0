//! Contextual word vectors. They come from the run that embeds a passage, and are kept at one bit a dimension. The
//! stored form is a record for each word, in the text's order: its byte offset as a little-endian `u32`, then the signs
//! of its first 192 dimensions.

use std::collections::HashSet;

use cg_domain::{
    recall::{
        matching::{KeywordSet, Keywords, Similarities},
        question::is_question_word,
    },
    text::{
        outline::Outline,
        terms::{self, Term},
    },
};

const LANES: usize = 3;
pub const DIMENSIONS: usize = 64 * LANES;
const OFFSET_BYTES: usize = size_of::<u32>();
const RECORD_BYTES: usize = OFFSET_BYTES + DIMENSIONS / 8;
/// What a memory may store for each of its passages.
const PASSAGE_BYTES_MAX: usize = 1_024;
/// Signs alone shrink a cosine by about this factor, which is the square root of pi/2.
const SIGN_CORRECTION: f32 = 1.25;

type Bits = [u64; LANES];

/// A word of a text, with the mean of its tokens' states.
#[derive(Debug, Clone)]
pub struct Word<'a> {
    /// A slice of the text.
    pub text: &'a str,
    /// At most `DIMENSIONS` values.
    pub vector: Vec<f32>,
}

fn bits(values: &[f32], is_set: impl Fn(f32) -> bool) -> Bits {
    let mut bits = Bits::default();
    for (lane, values) in bits.iter_mut().zip(values.chunks(64)) {
        *lane = values.iter().zip(0..).map(|(value, bit)| u64::from(is_set(*value)) << bit).sum();
    }
    bits
}

/// The stored form of `words`, which are slices of `text`. Over the limit, drops repeats first, then the shortest.
pub fn encode(text: &str, words: &[Word<'_>], passages: usize) -> Vec<u8> {
    let mut seen = HashSet::new();
    let mut kept: Vec<_> = words.iter().filter(|word| terms::of_word(word.text).is_some()).collect();
    kept.sort_by_cached_key(|word| std::cmp::Reverse((seen.insert(word.text), word.text.len())));
    kept.truncate(passages * (PASSAGE_BYTES_MAX / RECORD_BYTES));
    kept.sort_by_key(|word| word.text.as_ptr());
    let mut stored = Vec::with_capacity(kept.len() * RECORD_BYTES);
    for word in kept {
        stored.extend((cg_domain::text::offset_in(text, word.text) as u32).to_le_bytes());
        stored.extend(bits(&word.vector, |value| value > 0.0).into_iter().flat_map(u64::to_le_bytes));
    }
    stored
}

#[inline(always)]
fn decode(record: &[u8; RECORD_BYTES]) -> (usize, Bits) {
    let (offset, signs) = record.split_first_chunk().expect("a record starts with an offset");
    let mut bits = Bits::default();
    bits.iter_mut().zip(signs.as_chunks().0).for_each(|(lane, bytes)| *lane = u64::from_le_bytes(*bytes));
    (u32::from_le_bytes(*offset) as usize, bits)
}

/// A vector of the question, in a form that is compared with a stored one by counting bits. A large value counts three
/// times as much as a small one.
#[derive(Debug, Clone, Copy, Default)]
pub struct Probe {
    signs: Bits,
    nonzero: Bits,
    large: Bits,
    /// The similarity if every sign agrees, and how much each unit of disagreement subtracts.
    best: f32,
    step: f32,
}

impl Probe {
    /// `baseline` is the similarity of unrelated words, which becomes 0.
    pub fn new(vector: &[f32], baseline: f32) -> Self {
        let values = vector.get(..DIMENSIONS).unwrap_or(vector);
        let width = values.len() as f32;
        let typical = (values.iter().map(|it| it * it).sum::<f32>() / width).sqrt();
        let nonzero = bits(values, |value| value != 0.0);
        let large = bits(values, |value| value.abs() > typical);
        let count = |bits: Bits| bits.into_iter().map(u64::count_ones).sum::<u32>() as f32;
        let norm = ((count(nonzero) + 8.0 * count(large)) * width).sqrt().max(1.0);
        let unit = SIGN_CORRECTION / norm / (1.0 - baseline);
        Self {
            signs: bits(values, |value| value > 0.0),
            nonzero,
            large,
            best: unit * (count(nonzero) + 2.0 * count(large)) - baseline / (1.0 - baseline),
            step: 2.0 * unit,
        }
    }

    #[inline(always)]
    fn similarity(&self, word: &Bits) -> f32 {
        let mut disagreement = 0;
        for (((word, signs), nonzero), large) in word.iter().zip(self.signs).zip(self.nonzero).zip(self.large) {
            disagreement += ((word ^ signs) & nonzero).count_ones() + 2 * ((word ^ signs) & large).count_ones();
        }
        self.best - self.step * disagreement as f32
    }

    /// The similarity to an unquantised vector.
    pub fn similarity_to(&self, vector: &[f32]) -> f32 {
        self.similarity(&bits(vector, |value| value > 0.0))
    }
}

/// The word vectors of a question.
#[derive(Debug, Clone, Default)]
pub struct QueryWords {
    keywords: Vec<(Term, Probe)>,
    /// The vector of the question word, such as "when".
    asking: Probe,
    whole: Probe,
}

impl QueryWords {
    pub fn new(words: &[Word<'_>], whole: &[f32], baseline: f32) -> Self {
        let probe = |word: &Word<'_>| Probe::new(&word.vector, baseline);
        let asking = words.iter().find(|word| is_question_word(&word.text.to_lowercase()));
        Self {
            keywords: words.iter().filter_map(|word| Some((terms::of_word(word.text)?, probe(word)))).collect(),
            asking: asking.map(probe).unwrap_or_default(),
            whole: Probe::new(whole, baseline),
        }
    }

    pub fn matcher(&self, keywords: &Keywords) -> WordMatcher {
        let found = keywords.all.iter().map(|keyword| self.keywords.iter().find(|(term, _)| *term == keyword.term));
        WordMatcher {
            measured: found.clone().zip(0..).map(|(probe, bit)| KeywordSet::from(probe.is_some()) << bit).sum(),
            keywords: found.map(|it| it.map(|(_, probe)| *probe).unwrap_or_default()).collect(),
            asking: self.asking,
            whole: self.whole,
        }
    }
}

/// Compares a question's words with those of stored texts.
pub struct WordMatcher {
    /// One for each keyword.
    keywords: Vec<Probe>,
    measured: KeywordSet,
    asking: Probe,
    whole: Probe,
}

impl WordMatcher {
    pub fn similarities(&self, outline: &Outline, stored: &[u8]) -> Similarities {
        if stored.is_empty() || self.keywords.is_empty() {
            return Similarities::default();
        }
        #[cfg(target_arch = "x86_64")]
        {
            #[target_feature(enable = "popcnt")]
            fn with_popcnt(matcher: &WordMatcher, outline: &Outline, stored: &[u8]) -> Similarities {
                matcher.scan(outline, stored)
            }
            // SAFETY: the function asks only for the feature that has just been detected.
            #[allow(unsafe_code)]
            if is_x86_feature_detected!("popcnt") {
                return unsafe { with_popcnt(self, outline, stored) };
            }
        }
        self.scan(outline, stored)
    }

    #[inline(always)]
    fn scan(&self, outline: &Outline, stored: &[u8]) -> Similarities {
        let count = outline.sentences.len();
        let mut all = Similarities {
            keywords: vec![0.0; count * self.keywords.len()],
            measured: self.measured,
            asking: Vec::with_capacity(count),
            whole: Vec::with_capacity(count),
        };
        let mut words = stored.as_chunks().0.iter().map(decode).peekable();
        for (span, row) in outline.sentences.iter().zip(all.keywords.chunks_exact_mut(self.keywords.len())) {
            let mut asking = 0.0_f32;
            let mut whole = 0.0;
            let mut length = 0;
            while let Some((_, word)) = words.next_if(|(offset, _)| *offset < span.range().end) {
                for (closest, probe) in row.iter_mut().zip(&self.keywords) {
                    let similarity = probe.similarity(&word);
                    *closest = if similarity > *closest { similarity } else { *closest };
                }
                asking = asking.max(self.asking.similarity(&word));
                whole += self.whole.similarity(&word);
                length += 1;
            }
            all.asking.push(asking);
            all.whole.push(whole / length.max(1) as f32);
        }
        all
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    #[test]
    fn a_passage_stores_at_most_a_kilobyte() {
        let text: String = (0..80).map(|number| format!("word{number} ")).collect();
        let words: Vec<_> = text.split_whitespace().map(|text| Word { text, vector: vec![1.0; DIMENSIONS] }).collect();
        assert!((1_000..=1_024).contains(&encode(&text, &words, 1).len()));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_similarity_is_close_to_the_exact_cosine(
            pairs in prop::collection::vec((-1_f32..1.0, -1_f32..1.0), DIMENSIONS),
            shared in 0_f32..1.0,
        ) {
            let (a, b): (Vec<f32>, Vec<f32>) = pairs.into_iter().map(|(a, b)| (a, shared * a + (1.0 - shared) * b)).unzip();
            let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
            let exact = dot(&a, &b) / (dot(&a, &a) * dot(&b, &b)).sqrt();
            prop_assert!((Probe::new(&a, 0.0).similarity_to(&b) - exact).abs() < 0.25);
        }
    }
}
