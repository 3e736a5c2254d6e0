//! Matches each keyword of a question to each sentence of a text: by its term, and by the closest word in meaning.

use super::question::Question;
use crate::text::{
    dates,
    outline::{Cue, Outline},
    terms::{Keyword, Term},
};

/// A set of keywords, as a bit for each.
pub type KeywordSet = u32;
/// If a question has more keywords, only the rarest are matched.
const KEYWORDS_MAX: usize = KeywordSet::BITS as usize;
/// The similarities assumed without word vectors, for a keyword that is present and for one that is missing.
const HELD_SIMILARITY: f32 = 0.7;
const MISSING_SIMILARITY: f32 = 0.15;
/// Two keywords are a phrase if their terms are no further apart than this.
const PHRASE_DISTANCE_MAX: usize = 2;

/// A question's keywords, weighted for one index.
#[derive(Debug, Clone, Default)]
pub struct Keywords {
    pub all: Vec<Keyword>,
    /// Each keyword's weight by rarity. The weights add up to 1.
    weights: Vec<f32>,
    /// The keywords that are whole words.
    pub whole: KeywordSet,
    pub names: KeywordSet,
    /// The keywords that are part of a date.
    pub dates: KeywordSet,
    /// The keywords that occur in no readable memory.
    pub unknown: KeywordSet,
    /// How many words the readable memories have.
    pub store_words: f32,
    /// A bitmap of the terms' low 8 bits, which rejects most other terms with one lookup.
    term_bitmap: [u64; 4],
}

impl Keywords {
    /// `rarities` has each keyword's rarity, and whether any memory contains the keyword.
    pub fn new(question: &Question, rarities: &[(f32, bool)], store_words: f32) -> Self {
        let mut kept: Vec<_> = question.keywords.iter().zip(rarities).enumerate().collect();
        kept.sort_by(|(_, a), (_, b)| b.1.1.cmp(&a.1.1).then((b.0.weight * b.1.0).total_cmp(&(a.0.weight * a.1.0))));
        kept.truncate(KEYWORDS_MAX);
        kept.sort_by_key(|(place, _)| *place);
        let total: f32 = kept.iter().map(|(_, (keyword, (rarity, _)))| keyword.weight * rarity).sum();
        let mut keywords = Self { store_words, ..Self::default() };
        for (bit, (_, (keyword, (rarity, is_known)))) in kept.into_iter().enumerate() {
            let is_date = !question.dates.periods.is_empty() && dates::is_date_word(&keyword.word.to_lowercase());
            let is_name = keyword.word.starts_with(char::is_uppercase) && !question.text.starts_with(&keyword.word);
            keywords.whole |= KeywordSet::from(keyword.weight >= 1.0) << bit;
            keywords.dates |= KeywordSet::from(is_date) << bit;
            keywords.names |= KeywordSet::from(is_name && !is_date) << bit;
            keywords.unknown |= KeywordSet::from(!is_known && !is_date) << bit;
            keywords.weights.push(keyword.weight * rarity / total);
            keywords.all.push(keyword.clone());
            for term in [keyword.term].into_iter().chain(keyword.variant) {
                keywords
                    .term_bitmap
                    .get_mut(term as usize >> 6 & 3)
                    .into_iter()
                    .for_each(|bits| *bits |= 1 << (term & 63));
            }
        }
        keywords
    }

    pub fn len(&self) -> usize {
        self.all.len()
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    /// The keywords that match a term.
    #[inline]
    pub fn matching(&self, term: Term) -> KeywordSet {
        if self.term_bitmap.get(term as usize >> 6 & 3).is_none_or(|bits| bits >> (term & 63) & 1 == 0) {
            return 0;
        }
        self.all.iter().enumerate().map(|(bit, keyword)| KeywordSet::from(keyword.is(term)) << bit).sum()
    }

    /// The share of the question's total keyword weight that is in `set`.
    pub fn share(&self, set: KeywordSet) -> f32 {
        members(set).filter_map(|bit| self.weights.get(bit)).fold(0.0, |sum, weight| sum + weight)
    }

    /// The mean of a value for each keyword, weighted by rarity.
    pub fn weighted(&self, values: impl IntoIterator<Item = f32>) -> f32 {
        self.weights.iter().zip(values).map(|(weight, value)| weight * value).sum()
    }

    /// The weighted mean of each keyword's best similarity in any of `texts`.
    pub fn closest_in(&self, texts: &[&TextMatch]) -> f32 {
        let closest = |at: usize| texts.iter().filter_map(|text| text.closest.get(at)).copied().fold(0.0, f32::max);
        self.weighted((0..self.len()).map(closest))
    }
}

pub fn members(mut set: KeywordSet) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (set != 0).then(|| set.trailing_zeros() as usize)?;
        set &= set - 1;
        Some(bit)
    })
}

pub fn contains(set: KeywordSet, bit: usize) -> bool {
    set >> bit & 1 == 1
}

/// How close the words of each sentence come to those of a question.
#[derive(Debug, Clone, Default)]
pub struct Similarities {
    /// A row for each sentence, with its closest word's similarity to each keyword.
    pub keywords: Vec<f32>,
    /// The keywords that have a vector.
    pub measured: KeywordSet,
    /// For each sentence, its closest word's similarity to the question word, such as "when".
    pub asking: Vec<f32>,
    /// For each sentence, its words' mean similarity to the whole question.
    pub whole: Vec<f32>,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct SentenceMatch {
    /// The keywords in the sentence or in its headings, lead-in, table header or question.
    pub held: KeywordSet,
    /// `held`, plus the keywords in the sentence that its pronoun refers to.
    pub in_context: KeywordSet,
    /// The keywords that are adjacent in the sentence as they are in the question.
    pub in_phrases: KeywordSet,
}

/// How one text matches a question's keywords, sentence by sentence.
#[derive(Debug, Clone, Default)]
pub struct TextMatch {
    pub sentences: Vec<SentenceMatch>,
    pub similarities: Similarities,
    pub held: KeywordSet,
    /// For each keyword, its similarity to the closest word of the text.
    pub closest: Vec<f32>,
}

impl TextMatch {
    /// `is_of_the_date` means that the text is from the date that the question names, so the date keywords match.
    pub fn new(outline: &Outline, keywords: &Keywords, mut similarities: Similarities, is_of_the_date: bool) -> Self {
        let dates = if is_of_the_date { keywords.dates } else { 0 };
        // A turn's speaker applies to all of its sentences.
        let throughout = dates | outline.speaker.map_or(0, |name| keywords.matching(name));
        let width = keywords.len();
        let measured = similarities.measured & !throughout;
        similarities.keywords.resize(outline.sentences.len() * width, 0.0);
        let mut sentences = Vec::<SentenceMatch>::with_capacity(outline.sentences.len());
        let mut closest = vec![0.0_f32; width];
        for place in 0..outline.sentences.len() {
            let lead = outline.ancestors(place).find(|it| outline.has(*it, Cue::IsLeadIn));
            let earlier = |place: Option<usize>| place.and_then(|it| sentences.get(it)).copied().unwrap_or_default();
            let mut sentence = SentenceMatch::of(outline.terms_of(place), keywords);
            sentence.held |= throughout | earlier(lead).held;
            sentence.in_context = sentence.held | earlier(outline.parent(place)).in_context;
            sentences.push(sentence);
            let (rows_before, row) = similarities.keywords.split_at_mut(place * width);
            let lead_row = lead.and_then(|lead| rows_before.get(lead * width..)).unwrap_or_default();
            for (bit, (similarity, closest)) in row.iter_mut().zip(&mut closest).enumerate() {
                *similarity = match (contains(measured, bit), contains(sentence.held, bit)) {
                    (true, _) => similarity.max(lead_row.get(bit).copied().unwrap_or(0.0)),
                    (false, true) => HELD_SIMILARITY,
                    (false, false) => MISSING_SIMILARITY,
                };
                *closest = closest.max(*similarity);
            }
        }
        let held = sentences.iter().fold(0, |held, sentence| held | sentence.held);
        Self { sentences, similarities, held, closest }
    }

    /// A sentence's similarity to each keyword. Empty past the last sentence.
    pub fn row(&self, sentence: usize) -> &[f32] {
        let width = self.closest.len();
        self.similarities.keywords.get(sentence * width..(sentence + 1) * width).unwrap_or_default()
    }

    /// The best scores over the text's sentences.
    pub fn best_sentences(&self, outline: &Outline, keywords: &Keywords) -> BestSentences {
        let mut best = BestSentences::default();
        for (place, sentence) in self.sentences.iter().enumerate() {
            let kind = if outline.has(place, Cue::Asks) { &mut best.asking } else { &mut best.telling };
            *kind = kind.max(keywords.weighted(self.row(place).iter().copied()));
            best.coverage = best.coverage.max(keywords.share(sentence.in_context));
            best.phrases = best.phrases.max(keywords.share(sentence.in_phrases));
        }
        best
    }
}

/// The best score of any one sentence of a text, for each measure.
#[derive(Debug, Clone, Copy, Default)]
pub struct BestSentences {
    /// The weighted similarity of the best question, and of the best statement.
    pub asking: f32,
    pub telling: f32,
    pub coverage: f32,
    pub phrases: f32,
}

impl SentenceMatch {
    fn of(terms: &[Term], keywords: &Keywords) -> Self {
        let mut sentence = Self::default();
        let mut last: Option<(usize, KeywordSet)> = None;
        for (place, term) in terms.iter().enumerate() {
            let found = keywords.matching(*term);
            sentence.held |= found;
            if found & keywords.whole == 0 {
                continue;
            }
            if let Some((_, before)) = last.filter(|(at, _)| place - at <= PHRASE_DISTANCE_MAX) {
                let follows = found & before << 1;
                sentence.in_phrases |= follows | follows >> 1;
            }
            last = Some((place, found));
        }
        sentence
    }
}
