//! Contextual word vectors. They come from the run that embeds a passage, and are kept at one bit a dimension. The
//! stored form is a record for each word, in the text's order: its byte offset as a little-endian `u32`, then the signs
//! of its first 192 dimensions.

use std::{array::from_fn, collections::HashSet};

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
/// How many probes fill a 512-bit register.
const GROUP: usize = 8;
const PROBES_BEFORE_KEYWORDS: usize = 2;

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
    fn similarity(&self, disagreement: f32) -> f32 {
        self.best - self.step * disagreement
    }

    /// The similarity to an unquantised vector.
    pub fn similarity_to(&self, vector: &[f32]) -> f32 {
        let lanes = bits(vector, |value| value > 0.0).into_iter().zip(self.signs).zip(self.nonzero).zip(self.large);
        let counts = lanes.map(|(((word, signs), nonzero), large)| disagreement(word ^ signs, nonzero, large));
        self.similarity(counts.sum::<u64>() as f32)
    }
}

#[inline(always)]
fn disagreement(differing: u64, nonzero: u64, large: u64) -> u64 {
    u64::from((differing & nonzero).count_ones()) + 2 * u64::from((differing & large).count_ones())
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
        let probes = found.clone().map(|it| it.map(|(_, probe)| *probe).unwrap_or_default());
        let probes = Vec::from_iter([self.whole, self.asking].into_iter().chain(probes));
        WordMatcher {
            measured: found.zip(0..).map(|(probe, bit)| KeywordSet::from(probe.is_some()) << bit).sum(),
            groups: probes.chunks(GROUP).map(ProbeGroup::new).collect(),
            probes,
        }
    }
}

/// The bits of several probes side by side, so that vector instructions compare a word with all of them at once.
struct ProbeGroup {
    signs: [[u64; GROUP]; LANES],
    nonzero: [[u64; GROUP]; LANES],
    large: [[u64; GROUP]; LANES],
}

impl ProbeGroup {
    fn new(probes: &[Probe]) -> Self {
        let side_by_side = |bits: fn(&Probe) -> &Bits| {
            from_fn(|lane| from_fn(|at| probes.get(at).and_then(|it| bits(it).get(lane)).copied().unwrap_or(0)))
        };
        Self {
            signs: side_by_side(|it| &it.signs),
            nonzero: side_by_side(|it| &it.nonzero),
            large: side_by_side(|it| &it.large),
        }
    }

    /// For each probe, its least disagreement with any of the words, and the sum over all of them.
    #[inline(always)]
    fn compare(&self, words: &[[u8; RECORD_BYTES]]) -> [[u64; GROUP]; 2] {
        let mut least = [u64::MAX; GROUP];
        let mut total = [0; GROUP];
        for (_, word) in words.iter().map(decode) {
            let mut counts = [0; GROUP];
            for (((word, signs), nonzero), large) in word.iter().zip(&self.signs).zip(&self.nonzero).zip(&self.large) {
                for (((count, signs), nonzero), large) in counts.iter_mut().zip(signs).zip(nonzero).zip(large) {
                    *count += disagreement(word ^ signs, *nonzero, *large);
                }
            }
            for ((least, total), count) in least.iter_mut().zip(&mut total).zip(counts) {
                *least = count.min(*least);
                *total += count;
            }
        }
        [least, total]
    }
}

/// Compares a question's words with those of stored texts.
pub struct WordMatcher {
    /// The whole question, its question word, and then each keyword.
    probes: Vec<Probe>,
    groups: Vec<ProbeGroup>,
    measured: KeywordSet,
}

impl WordMatcher {
    pub fn similarities(&self, outline: &Outline, stored: &[u8]) -> Similarities {
        if stored.is_empty() || self.probes.len() == PROBES_BEFORE_KEYWORDS {
            return Similarities::default();
        }
        #[cfg(target_arch = "x86_64")]
        {
            #[target_feature(enable = "avx512vpopcntdq,avx512vl,popcnt")]
            fn with_avx512(matcher: &WordMatcher, outline: &Outline, stored: &[u8]) -> Similarities {
                matcher.scan(outline, stored)
            }
            #[target_feature(enable = "popcnt")]
            fn with_popcnt(matcher: &WordMatcher, outline: &Outline, stored: &[u8]) -> Similarities {
                matcher.scan(outline, stored)
            }
            // SAFETY: each function asks only for features that have just been detected.
            #[allow(unsafe_code)]
            if is_x86_feature_detected!("popcnt") {
                if is_x86_feature_detected!("avx512vpopcntdq") && is_x86_feature_detected!("avx512vl") {
                    return unsafe { with_avx512(self, outline, stored) };
                }
                return unsafe { with_popcnt(self, outline, stored) };
            }
        }
        self.scan(outline, stored)
    }

    #[inline(always)]
    fn scan(&self, outline: &Outline, stored: &[u8]) -> Similarities {
        let count = outline.sentences.len();
        let mut all = Similarities {
            keywords: Vec::with_capacity(count * self.probes.len()),
            measured: self.measured,
            asking: Vec::with_capacity(count),
            whole: Vec::with_capacity(count),
        };
        let mut rest = stored.as_chunks().0;
        for span in &outline.sentences {
            let length = rest.iter().take_while(|word| decode(word).0 < span.range().end).count();
            let words = rest.split_off(..length).unwrap_or_default();
            let mut number = 0;
            for (group, probes) in self.groups.iter().zip(self.probes.chunks(GROUP)) {
                let [least, total] = group.compare(words);
                for ((probe, least), total) in probes.iter().zip(least).zip(total) {
                    let closest = probe.similarity(least as f32).max(0.0);
                    match number {
                        0 if length == 0 => all.whole.push(0.0),
                        0 => all.whole.push(probe.similarity(total as f32 / length as f32)),
                        1 => all.asking.push(closest),
                        _ => all.keywords.push(closest),
                    }
                    number += 1;
                }
            }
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
