//! Passages: the text that is shown for a hit. A short memory is shown whole; a long one, as its best sentences and
//! their neighbours.

use std::{
    collections::{BTreeSet, HashSet},
    ops::Range,
    sync::Arc,
};

use super::filter::RecallFilter;
use crate::{
    core::ids::MemoryId,
    memories::{ValidationStatus, VisibleMemory, claim::VisibleClaim},
    text::{
        ELLIPSIS, first_chars,
        outline::{Cue, Outline, speaker_of},
    },
};

/// A memory up to this size is read whole, and a hit's passage of a longer one grows to about this size.
const SHORT_BYTES_MAX: usize = 640;
/// The share of a neighbour's probability that is added to a sentence's worth, at distances 1 and 2.
const NEIGHBOUR_SHARES: [f32; 2] = [0.25, 0.08];
/// How many sentences of a row, on each side, come with one of its cells.
const ROW_SENTENCES_MAX: usize = 16;
/// How much of a claim's opening is looked for in its memory.
const CLAIM_PREFIX_CHARS: usize = 40;

/// The ranker's scores for a memory's sentences.
#[derive(Debug, Clone, Default)]
pub struct SentenceScores {
    pub outline: Arc<Outline>,
    /// For each sentence, its chance of being the one that answers. They add up to 1.
    pub chances: Vec<f32>,
    /// For each sentence, the share of the question that it holds with its context.
    pub coverage: Vec<f32>,
    /// The question that the memory answers, in the turn before it.
    pub question: Option<(MemoryId, Range<usize>)>,
}

/// Pieces of one memory's text.
#[derive(Debug, Clone)]
pub struct Excerpt {
    pub memory: Arc<VisibleMemory>,
    pub ranges: Vec<Range<usize>>,
    /// If this excerpt is shown as a question, the memory that answers it.
    pub reply: Option<MemoryId>,
}

impl Excerpt {
    /// Removes the sentences of challenged claims, since an excerpt cannot carry a status marker.
    pub fn without_challenged(mut self) -> Self {
        let challenged: Vec<_> = VisibleClaim::all(&self.memory).filter(is_challenged).collect();
        if challenged.is_empty() {
            return self;
        }
        let outline = Outline::of(&self.memory.content);
        let all = claim_sentences(&self.memory, &outline);
        let sentences = challenged.iter().filter_map(|claim| all.get(claim.position()).cloned()).flatten();
        let spans = sentences.filter(|it| !outline.has(*it, Cue::IsLeadIn)).filter_map(|it| outline.sentences.get(it));
        let ranges: HashSet<_> = spans.map(|span| span.range()).collect();
        self.ranges.retain(|range| !ranges.contains(range));
        self
    }

    /// The pieces in their order, with an ellipsis for what lies between them and without blank lines.
    pub fn text(&self) -> String {
        let content = &self.memory.content;
        let mut ranges = self.ranges.clone();
        ranges.sort_by_key(|range| range.start);
        let mut runs = Vec::<Range<usize>>::new();
        for range in ranges {
            match runs.last_mut() {
                Some(run) if range.start <= run.end => run.end = run.end.max(range.end),
                _ => runs.push(range),
            }
        }
        let piece = |run: Range<usize>| {
            let lines = content.get(run)?.trim().split(['\n', '\r']).map(str::trim_end).filter(|it| !it.is_empty());
            Some(lines.collect::<Vec<_>>().join("\n"))
        };
        runs.into_iter().filter_map(piece).collect::<Vec<_>>().join(&format!(" {ELLIPSIS} "))
    }
}

pub fn is_challenged(claim: &VisibleClaim) -> bool {
    claim.validation_status() == ValidationStatus::Challenged
}

/// A recalled memory, from which passages are taken.
#[derive(Debug, Clone)]
pub struct PassageSource {
    pub memory: Arc<VisibleMemory>,
    scores: Arc<SentenceScores>,
    /// For each claim, its sentences.
    claim_sentences: Vec<Range<usize>>,
    /// The sentences that may be shown beside a hit. Their claims are checked for links first.
    allowed: BTreeSet<usize>,
    /// The question that the memory answers, if the reader may see it.
    pub question: Option<Excerpt>,
}

impl PassageSource {
    /// `find` gives a memory that the reader may see.
    pub fn new(
        memory: Arc<VisibleMemory>,
        scores: Arc<SentenceScores>,
        find: impl Fn(MemoryId) -> Option<Arc<VisibleMemory>>,
    ) -> Self {
        // A peer's listing gets its text once it is bought, which may be after it was ranked.
        let scores = if scores.outline.text_bytes() == memory.content.len() { scores } else { Arc::default() };
        let question = scores.question.clone().and_then(|(id, range)| {
            let asker = find(id)?;
            let ranges = speaker_of(&asker.content, range.start).into_iter().chain([range.clone()]).collect();
            let question = Excerpt { memory: asker, ranges, reply: Some(memory.id) }.without_challenged();
            Some(question).filter(|it| it.ranges.contains(&range))
        });
        let claim_sentences = claim_sentences(&memory, &scores.outline);
        Self { memory, scores, claim_sentences, allowed: BTreeSet::new(), question }
    }

    pub fn outline(&self) -> &Outline {
        &self.scores.outline
    }

    pub fn is_short(&self) -> bool {
        self.memory.content.len() <= SHORT_BYTES_MAX
    }

    fn sentences_of(&self, claim: &VisibleClaim) -> Range<usize> {
        self.claim_sentences.get(claim.position()).cloned().unwrap_or_default()
    }

    /// The claim's byte range in the memory's text. `None` if the claim is worded differently from the text.
    pub fn range_of(&self, claim: &VisibleClaim) -> Option<Range<usize>> {
        let spans = self.outline().sentences.get(self.sentences_of(claim))?;
        Some(spans.first()?.range().start..spans.last()?.range().end)
    }

    /// The probability that this claim, among the memory's claims, is the answer.
    pub fn chance_of(&self, claim: &VisibleClaim) -> f32 {
        self.scores.chances.get(self.sentences_of(claim)).unwrap_or_default().iter().sum()
    }

    /// The claims that pass the filter and are not just headings or lead-ins, each with its coverage of the question.
    pub fn claims_best_first(&self, filter: &RecallFilter) -> Vec<(VisibleClaim, f32)> {
        let only_leads = |claim: &VisibleClaim| {
            let sentences = self.sentences_of(claim);
            sentences.len() == 1 && self.outline().has(sentences.start, Cue::IsLeadIn)
        };
        let mut claims: Vec<_> = VisibleClaim::all(&self.memory)
            .filter(|claim| {
                self.memory.claims.len() == 1 || (!only_leads(claim) && filter.admits_claim(&self.memory, claim))
            })
            .map(|claim| (self.chance_of(&claim), claim))
            .collect();
        // Among claims that share a sentence, a reviewed one comes first.
        let review = |claim: &VisibleClaim| (is_challenged(claim), claim.votes.len());
        claims.sort_by(|a, b| b.0.total_cmp(&a.0).then_with(|| review(&b.1).cmp(&review(&a.1))));
        let coverage = |claim: &VisibleClaim| {
            self.scores.coverage.get(self.sentences_of(claim)).unwrap_or_default().iter().copied().fold(0.0, f32::max)
        };
        claims.into_iter().map(|(_, claim)| (claim.clone(), coverage(&claim))).collect()
    }

    /// A sentence's chance, with a share of its neighbours'.
    fn worth(&self, sentence: usize) -> f32 {
        let chance = |at: Option<usize>| at.and_then(|it| self.scores.chances.get(it)).copied().unwrap_or(0.0);
        let from_neighbours = |(share, distance): (&f32, usize)| {
            share * chance(sentence.checked_sub(distance)).max(chance(Some(sentence + distance)))
        };
        chance(Some(sentence)) + NEIGHBOUR_SHARES.iter().zip(1..).map(from_neighbours).sum::<f32>()
    }

    fn stands_alone(&self, sentence: usize) -> bool {
        !self.outline().has(sentence, Cue::IsLeadIn) && !self.outline().has(sentence, Cue::Repeats)
    }

    /// The sentences of a claim's passage: all of a short memory, and else its own and the likeliest beside them.
    fn around(&self, claim: &VisibleClaim) -> Vec<usize> {
        let spans = &self.outline().sentences;
        let own = self.sentences_of(claim);
        if self.is_short() || own.is_empty() {
            return (0..spans.len()).filter(|_| !own.is_empty()).collect();
        }
        let bytes = |sentence: usize| spans.get(sentence).map_or(0, |span| span.range().len());
        let mut size: usize = own.clone().map(bytes).sum();
        let mut beside: Vec<_> = own.start.checked_sub(1).into_iter().chain([own.end]).collect();
        beside.retain(|it| *it < spans.len() && self.stands_alone(*it));
        beside.sort_by(|a, b| self.worth(*b).total_cmp(&self.worth(*a)));
        beside.retain(|sentence| {
            size += bytes(*sentence);
            size <= SHORT_BYTES_MAX
        });
        own.chain(beside).collect()
    }

    /// Allows the sentences of a hit's passage to be shown. For a pack, the memory's first hit also allows each
    /// sentence whose worth times `share_of_best` is at least `1 / token_budget`.
    pub fn allow_around(&mut self, claim: &VisibleClaim, token_budget: Option<usize>, share_of_best: f32) {
        let mut sentences = self.around(claim);
        if let Some(budget) = token_budget.filter(|_| self.allowed.is_empty()) {
            let is_worthy =
                |it: &usize| self.stands_alone(*it) && share_of_best * self.worth(*it) * budget as f32 >= 1.0;
            sentences.extend((0..self.outline().sentences.len()).filter(is_worthy));
        }
        let mut allowed = std::mem::take(&mut self.allowed);
        allowed.extend(sentences.into_iter().flat_map(|sentence| self.needed_by(sentence)));
        self.allowed = allowed;
    }

    /// The claims that might be shown.
    pub fn allowed_claims(&self) -> impl Iterator<Item = VisibleClaim> {
        VisibleClaim::all(&self.memory).filter(|claim| self.allowed.range(self.sentences_of(claim)).next().is_some())
    }

    /// Keeps the sentences of these claims out of other claims' passages. A heading or a lead-in stays unless it states a
    /// fact, since without it what follows could mean the opposite.
    pub fn withhold(&mut self, is_withheld: impl Fn(&VisibleClaim) -> bool) {
        let outline = &self.scores.outline;
        let claim_of = |sentence: usize| outline.sentences.get(sentence).map(|span| span.claim);
        let may_go = |claim: VisibleClaim| {
            self.sentences_of(&claim).filter(move |it| claim.fact_key.is_some() || !outline.has(*it, Cue::IsLeadIn))
        };
        let withheld: BTreeSet<_> = self.allowed_claims().filter(is_withheld).flat_map(may_go).map(claim_of).collect();
        self.allowed.retain(|sentence| !withheld.contains(&claim_of(*sentence)));
    }

    /// The sentence with the rest of its row, and all that it depends on.
    fn needed_by(&self, sentence: usize) -> impl Iterator<Item = usize> {
        let outline = self.outline();
        [sentence].into_iter().chain(outline.ancestors(sentence)).flat_map(|sentence| {
            let continues = |it: &usize| outline.has(*it, Cue::ContinuesLine);
            let before = (1..=sentence).rev().take(ROW_SENTENCES_MAX).take_while(continues).count();
            let after = (sentence + 1..).take(ROW_SENTENCES_MAX).take_while(continues).count();
            sentence - before..=sentence + after
        })
    }

    /// These sentences and those that they need, as far as they are allowed or are the claim's own.
    fn excerpt(&self, sentences: impl IntoIterator<Item = usize>, own: Range<usize>) -> Excerpt {
        let is_shown = |sentence: &usize| own.contains(sentence) || self.allowed.contains(sentence);
        let shown = sentences.into_iter().filter(is_shown).flat_map(|it| self.needed_by(it)).filter(is_shown);
        let spans = BTreeSet::from_iter(shown).into_iter().filter_map(|it| self.outline().sentences.get(it));
        let mut ranges: Vec<_> = spans.map(|span| span.range()).collect();
        // A sentence that continues the previous one needs no speaker label of its own.
        let ends: BTreeSet<_> = ranges.iter().map(|range| range.end).collect();
        let starts = ranges.iter().map(|range| range.start).filter(|start| !ends.contains(start));
        let speakers: Vec<_> = starts.filter_map(|start| speaker_of(&self.memory.content, start)).collect();
        ranges.extend(speakers);
        Excerpt { memory: Arc::clone(&self.memory), ranges, reply: None }
    }

    /// The smallest excerpt: the claim and only the context needed to understand it.
    pub fn minimal_excerpt(&self, claim: &VisibleClaim) -> Excerpt {
        self.excerpt(self.sentences_of(claim), self.sentences_of(claim))
    }

    /// The claim with the sentences around it.
    pub fn default_excerpt(&self, claim: &VisibleClaim) -> Excerpt {
        self.excerpt(self.around(claim), self.sentences_of(claim))
    }

    /// Each allowed sentence that a passage could grow by, with its worth.
    pub fn growth(&self) -> impl Iterator<Item = (f32, usize)> {
        self.allowed.iter().filter(|it| self.stands_alone(**it)).map(|it| (self.worth(*it), *it))
    }

    pub fn sentence(&self, sentence: usize) -> Excerpt {
        self.excerpt([sentence], 0..0)
    }

    /// What a hit shows: the claim's usual passage, after the question that it answers.
    pub fn passage(&self, claim: &VisibleClaim) -> String {
        let own = self.default_excerpt(claim).text();
        match self.question.as_ref().filter(|_| !own.is_empty()) {
            Some(question) if question.memory.access_attrs.owner == self.memory.access_attrs.owner => {
                format!("{}\n{own}", question.text())
            }
            Some(question) => format!("({} asked: {})\n{own}", question.memory.author_name, question.text()),
            None => own,
        }
    }
}

fn claim_sentences(memory: &VisibleMemory, outline: &Outline) -> Vec<Range<usize>> {
    let firsts = (0..outline.sentences.len()).filter(|it| !outline.has(*it, Cue::Repeats));
    if firsts.clone().count() == memory.claims.len() {
        return firsts.map(|sentence| sentence..sentence + 1).collect();
    }
    // Claims may also be whole paragraphs, or several may share a sentence. They are then found by their letters.
    let letters = |text: &str| text.chars().filter(|c| c.is_alphanumeric()).collect::<String>();
    let mut all = String::new();
    let mut ends = Vec::new();
    for span in &outline.sentences {
        all.push_str(&letters(memory.content.get(span.range()).unwrap_or_default()));
        ends.push(all.len());
    }
    let mut from = 0;
    let locate = |claim: &crate::memories::claim::Claim| {
        let sought = letters(&claim.statement);
        let rest = all.get(from..).unwrap_or_default();
        let found = rest.find(&sought).or_else(|| rest.find(first_chars(&sought, CLAIM_PREFIX_CHARS)));
        let Some(offset) = found.filter(|_| !sought.is_empty()) else { return 0..0 };
        from += offset;
        let first = ends.partition_point(|end| *end <= from);
        first..(ends.partition_point(|end| *end < from + sought.len()) + 1).min(ends.len())
    };
    memory.claims.iter().map(locate).collect()
}

#[cfg(test)]
pub(crate) mod tests {
    use super::*;
    use crate::memories::draft::tests::visible_memory;

    /// A source whose best sentence is the one that holds `word`, and that claim.
    pub fn source(content: &str, word: &str, token_budget: Option<usize>) -> (PassageSource, VisibleClaim) {
        let memory = visible_memory(content);
        let outline = Arc::new(Outline::of(&memory.content));
        let chance = |range: Range<usize>| f32::from(memory.content.get(range).unwrap().contains(word));
        let chances: Vec<_> = outline.sentences.iter().map(|span| chance(span.range())).collect();
        let scores = SentenceScores { outline, coverage: chances.clone(), chances, question: None };
        let mut source = PassageSource::new(memory, Arc::new(scores), |_| None);
        let (claim, _) = source.claims_best_first(&RecallFilter::default()).remove(0);
        source.allow_around(&claim, token_budget, 1.0);
        (source, claim)
    }

    fn filler(name: &str) -> String {
        (0..40).map(|number| format!("{name} {number} is full. ")).collect()
    }

    #[track_caller]
    fn check(content: &str, word: &str, expected: &str) {
        let (source, claim) = source(content, word, None);
        assert_eq!(source.passage(&claim), expected);
    }

    #[test]
    fn a_short_memory_is_read_whole() {
        check("Booked the hotel.\r\n\r\nThe code is QX7741.", "hotel", "Booked the hotel.\nThe code is QX7741.");
    }

    #[test]
    fn a_sentence_of_a_long_memory_comes_with_its_heading_and_its_neighbours() {
        let content = format!("# Annex\n\n{}The lift is out. {}", filler("Bay"), filler("Bin"));
        check(&content, "lift", "# Annex … Bay 39 is full. The lift is out. Bin 0 is full.");
    }

    #[test]
    fn a_cell_comes_with_its_row_and_its_header() {
        let content = format!("{}\n\n| env | note |\n|---|---|\n| qa | Shared. Wiped nightly. |", filler("Bay"));
        let (source, claim) = source(&content, "Wiped", None);
        assert_eq!(
            source.minimal_excerpt(&claim).text(),
            "Bay 39 is full.\n| env | note |\n|---|---|\n| qa | Shared. Wiped nightly. |"
        );
    }

    #[test]
    fn a_sentence_of_a_long_turn_keeps_its_speaker() {
        check(&format!("Dana: {}The lift is out.", filler("Bay")), "lift", "Dana: … Bay 39 is full. The lift is out.");
    }

    #[test]
    fn a_line_with_no_label_belongs_to_the_nearest_speaker_above() {
        let content = format!("Dana: {}\nOmar: Two things.\n{}The lift is out.", filler("Bay"), filler("Bin"));
        check(&content, "lift", "Omar: … Bin 39 is full. The lift is out.");
    }

    #[test]
    fn an_item_comes_with_the_sentence_before_its_list() {
        let (source, claim) =
            source(&format!("{}Never run these.\n- restart\n- truncate", filler("Bay")), "truncate", None);
        assert_eq!(source.minimal_excerpt(&claim).text(), "Never run these. … - truncate");
    }

    #[test]
    fn a_withheld_lead_in_goes_if_it_states_a_fact() {
        let (mut source, claim) = source("Dana owns billing\n- invoices\n- refunds", "refunds", None);
        source.withhold(|it| it.statement.contains("Dana"));
        assert_eq!(source.passage(&claim), "- invoices\n- refunds");
    }

    #[test]
    fn a_withheld_claim_is_in_no_other_claims_passage() {
        let (mut source, claim) = source("Heron is live. The port is 8080. Ask Dana.", "Heron", None);
        source.withhold(|it| it.statement.contains("8080"));
        assert_eq!(source.passage(&claim), "Heron is live. … Ask Dana.");
    }

    #[test]
    fn a_claim_of_several_sentences_is_found_by_its_letters() {
        let content: String = (0..1_500).map(|number| format!("Bay {number} is full. ")).collect();
        let (source, claim) = source(&content, "Bay 1201 ", None);
        assert_eq!(source.minimal_excerpt(&claim).text(), "Bay 1200 is full. Bay 1201 is full.");
    }
}
