//! Fills a pack's token budget. Hits are added in rank order. Between hits, the passages already included grow by any
//! sentence that is likelier to hold the answer than the next hit.

use std::collections::{HashMap, HashSet};

use super::{Entry, Labels, text::render};
use crate::{
    core::ids::MemoryId,
    recall::{
        Reason,
        hits::Hit,
        passage::{Excerpt, PassageSource},
    },
    text::{self, tokens},
};

/// The claim lists' share of the budget. The summary gets the rest.
const CLAIMS_SHARE: f32 = 0.8;
/// A label is shortened if it would leave less than this share of the budget for the text.
const WORDS_SHARE_MIN: f32 = 0.4;

/// What a pack holds.
#[derive(Debug, Clone, Default)]
pub struct Contents {
    pub included: Vec<Entry>,
    /// One for each memory that has text in a passage.
    pub excerpts: Vec<Excerpt>,
    pub labels: Labels,
    pub text: String,
    pub text_tokens: usize,
}

impl Contents {
    fn new(included: Vec<Entry>, excerpts: Vec<Excerpt>, labels: Labels) -> Self {
        let text = render(&included, &excerpts, labels);
        Self { text_tokens: tokens::count(&text), included, excerpts, labels, text }
    }

    /// Renders a saved pack again. A claim may have gained a status marker, and so its own line, so the last entries
    /// are dropped if the budget requires.
    pub fn from_saved(included: Vec<Entry>, excerpts: Vec<Excerpt>, labels: Labels, budget: usize) -> Self {
        let excerpts: Vec<_> = excerpts.into_iter().map(Excerpt::without_challenged).collect();
        longest_within(included.len(), budget, |count| {
            let entries = included.get(..count).unwrap_or_default();
            let memories: HashSet<_> = entries.iter().map(|entry| entry.saved.memory).collect();
            let is_needed =
                |it: &&Excerpt| [Some(it.memory.id), it.reply].iter().flatten().any(|id| memories.contains(id));
            Self::new(entries.into(), excerpts.iter().filter(is_needed).cloned().collect(), labels)
        })
    }

    fn of(additions: &[Addition]) -> Self {
        let mut excerpts = Vec::<Excerpt>::new();
        let mut places = HashMap::new();
        for new in additions.iter().flat_map(|it| &it.excerpts) {
            let place = *places.entry(new.memory.id).or_insert(excerpts.len());
            match excerpts.get_mut(place) {
                Some(excerpt) => {
                    excerpt.ranges.extend(new.ranges.iter().cloned());
                    excerpt.reply = excerpt.reply.or(new.reply);
                }
                None => excerpts.push(new.clone()),
            }
        }
        Self::new(additions.iter().flat_map(|it| it.entries.clone()).collect(), excerpts, Labels::Full)
    }
}

/// Entries and excerpts that are added together or not at all.
#[derive(Default)]
struct Addition {
    entries: Vec<Entry>,
    excerpts: Vec<Excerpt>,
}

/// How much text to include with a hit. The first variant that fits is used.
#[derive(Clone, Copy, PartialEq)]
enum Extent {
    WithQuestion,
    Whole,
    Least,
}

struct PackBuilder<'a> {
    sources: &'a HashMap<MemoryId, PassageSource>,
    text_tokens_left: usize,
    claim_tokens_left: usize,
    additions: Vec<Addition>,
    /// The byte ranges that are already counted against the budget.
    pieces: HashSet<(MemoryId, usize, usize)>,
    labels: HashSet<String>,
    /// The memories whose passages may grow.
    growing: HashSet<MemoryId>,
}

/// Returns the contents, and the hits that did not fit. When none fits whole, the best is cut to size.
pub fn fill(hits: &[Hit], sources: &HashMap<MemoryId, PassageSource>, budget: usize) -> (Contents, Vec<Entry>) {
    let mut builder = PackBuilder {
        sources,
        text_tokens_left: budget.saturating_sub(tokens::count(&Labels::Full.frame(""))),
        claim_tokens_left: (budget as f32 * CLAIMS_SHARE) as usize,
        additions: Vec::new(),
        pieces: HashSet::new(),
        labels: HashSet::new(),
        growing: HashSet::new(),
    };
    let mut growth = growth(hits, sources);
    let mut tried = HashSet::new();
    for hit in hits {
        let chance =
            sources.get(&hit.claim.memory.id).filter(|it| !it.is_short()).map_or(1.0, |it| it.chance_of(&hit.claim));
        builder.grow(&mut growth, hit.score.share_of_best * chance);
        // Both sides of a conflict go in together, or neither does.
        let sides = hits.iter().filter(|it| it.claim.id == hit.claim.id || hit.conflicts_with.contains(&it.claim.id));
        let sides: Vec<_> = sides.filter(|side| tried.insert(side.claim.id)).collect();
        if !sides.is_empty() {
            builder.take(&sides);
        }
    }
    builder.grow(&mut growth, 0.0);

    // Token counts were summed piece by piece, which is not exact, so check the rendered text.
    let additions = builder.additions;
    let mut contents =
        longest_within(additions.len(), budget, |count| Contents::of(additions.get(..count).unwrap_or_default()));
    if contents.included.is_empty() {
        contents = hits.first().and_then(|best| shrink_to_fit(best, budget)).unwrap_or_default();
    }
    let included: HashSet<_> = contents.included.iter().map(|entry| entry.claim.id).collect();
    let passed_over = hits.iter().filter(|hit| !included.contains(&hit.claim.id));
    let passed_over = passed_over.map(|hit| Entry::new(hit, vec![Reason::TokenBudgetExceeded])).collect();
    (contents, passed_over)
}

/// The contents of the longest prefix of `count` parts that fits the budget.
fn longest_within(count: usize, budget: usize, of_first: impl Fn(usize) -> Contents) -> Contents {
    let fitting = |count| Some(of_first(count)).filter(|it| it.text_tokens <= budget);
    let shorter = || fitting(Vec::from_iter(1..count).partition_point(|count| fitting(*count).is_some()));
    fitting(count).or_else(shorter).unwrap_or_default()
}

/// A sentence that a passage could grow by.
struct Growth {
    worth: f32,
    memory: MemoryId,
    sentence: usize,
}

/// Best first.
fn growth(hits: &[Hit], sources: &HashMap<MemoryId, PassageSource>) -> Vec<Growth> {
    let mut seen = HashSet::new();
    let mut all = Vec::new();
    for hit in hits.iter().filter(|hit| seen.insert(hit.claim.memory.id)) {
        let memory = hit.claim.memory.id;
        let sentences = sources.get(&memory).into_iter().flat_map(PassageSource::growth);
        all.extend(sentences.map(|(worth, sentence)| Growth {
            worth: hit.score.share_of_best * worth,
            memory,
            sentence,
        }));
    }
    all.sort_by(|a, b| b.worth.total_cmp(&a.worth));
    all
}

impl PackBuilder<'_> {
    /// Tries to add each sentence that is worth more than `least`, from the memories already included.
    fn grow(&mut self, growth: &mut Vec<Growth>, least: f32) {
        let worthy = growth.partition_point(|it| it.worth > least);
        let due: Vec<_> = growth.extract_if(..worthy, |it| self.growing.contains(&it.memory)).collect();
        for Growth { memory, sentence, .. } in due {
            let excerpts = self.sources.get(&memory).map(|source| source.sentence(sentence));
            self.try_add(Addition { entries: Vec::new(), excerpts: excerpts.into_iter().collect() });
        }
    }

    fn take(&mut self, hits: &[&Hit]) {
        for extent in [Extent::WithQuestion, Extent::Whole, Extent::Least] {
            let mut addition = Addition::default();
            hits.iter().for_each(|hit| self.add_hit(&mut addition, hit, extent));
            if self.try_add(addition) {
                let current = hits.iter().filter(|hit| hit.superseded_by.is_none());
                return self.growing.extend(current.map(|hit| hit.claim.memory.id));
            }
        }
    }

    fn add_hit(&self, addition: &mut Addition, hit: &Hit, extent: Extent) {
        let mut entry = Entry::new(hit, hit.reasons());
        if let Some(source) = self.sources.get(&hit.claim.memory.id) {
            entry.saved.range = source.range_of(&hit.claim);
            let is_current = hit.superseded_by.is_none();
            if is_current && extent == Extent::WithQuestion {
                addition.excerpts.extend(source.question.clone());
            }
            if !entry.needs_own_line() {
                let is_whole = source.is_short() && extent != Extent::Least;
                addition.excerpts.push(if is_whole {
                    source.default_excerpt(&hit.claim)
                } else {
                    source.minimal_excerpt(&hit.claim)
                });
            }
        }
        addition.entries.push(entry);
    }

    /// Returns whether the addition fitted.
    fn try_add(&mut self, mut addition: Addition) -> bool {
        let mut claim_tokens = 0;
        let mut text_tokens = 0;
        let mut labels = Vec::new();
        let mut pieces = Vec::new();
        for entry in &addition.entries {
            claim_tokens += tokens::count(&entry.statement());
            if entry.needs_own_line() {
                text_tokens += tokens::count(&entry.line(Labels::Full));
                pieces.extend(entry.saved.range.clone().map(|range| (entry.saved.memory, range.start, range.end)));
            }
        }
        for excerpt in &mut addition.excerpts {
            let id = excerpt.memory.id;
            excerpt.ranges.retain(|range| !self.pieces.contains(&(id, range.start, range.end)));
            if excerpt.ranges.is_empty() {
                continue;
            }
            pieces.extend(excerpt.ranges.iter().map(|range| (id, range.start, range.end)));
            text_tokens += tokens::count(&text::quote(&excerpt.text()));
            let label = Labels::Full.of(&excerpt.memory);
            if !self.labels.contains(&label) && !labels.contains(&label) {
                text_tokens += tokens::count(label.trim_end());
                labels.push(label);
            }
        }
        let fits = text_tokens <= self.text_tokens_left && claim_tokens <= self.claim_tokens_left;
        if fits {
            self.text_tokens_left -= text_tokens;
            self.claim_tokens_left -= claim_tokens;
            self.pieces.extend(pieces);
            self.labels.extend(labels);
            self.additions.push(addition);
        }
        fits
    }
}

/// The best claim alone, with the nearest part of its context and as much of a label as leaves room for its words.
/// It is cut if it must be.
fn shrink_to_fit(best: &Hit, budget: usize) -> Option<Contents> {
    let with = |labels, cut_at| {
        let mut entry = Entry::new(best, best.reasons());
        entry.saved.cut_at = cut_at;
        entry.saved.is_abridged = true;
        let fits_the_list = tokens::count(&entry.statement()) <= budget;
        Some(Contents::new(vec![entry], Vec::new(), labels)).filter(|it| fits_the_list && it.text_tokens <= budget)
    };
    let forms = [Labels::Full, Labels::Short, Labels::None, Labels::Bare];
    let leaves_room = |labels: &Labels| {
        let overhead = with(*labels, Some(0)).map(|empty| empty.text_tokens);
        overhead.is_some_and(|it| (budget - it) as f32 >= WORDS_SHARE_MIN * budget as f32)
    };
    let roomy = forms.into_iter().find(leaves_room).unwrap_or(Labels::Bare);
    let whole = forms.into_iter().take((roomy as usize).max(Labels::Short as usize) + 1).find_map(|it| with(it, None));
    whole.or_else(|| {
        let lengths: Vec<_> = (1..best.claim.in_full().chars().count()).collect();
        let longest = lengths.partition_point(|chars| with(roomy, Some(*chars)).is_some());
        with(roomy, Some(longest)).filter(|_| longest > 0)
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::recall::{passage::tests::source, rank::Score};

    /// Each memory with the word that marks its hit.
    fn pack_with(budget: usize, memories: &[(&str, &str)], change: impl Fn(&mut Hit)) -> (Contents, Vec<Entry>) {
        let mut hits = Vec::new();
        let mut sources = HashMap::new();
        for (content, word) in memories {
            let (source, claim) = source(content, word, Some(budget));
            hits.push(Hit::new(claim, Score { share_of_best: 1.0, ..Score::default() }));
            sources.insert(source.memory.id, source);
        }
        hits.iter_mut().for_each(change);
        fill(&hits, &sources, budget)
    }

    /// Without the ids, which differ from run to run.
    fn text(budget: usize, memories: &[(&str, &str)]) -> String {
        let text = pack_with(budget, memories, |_| {}).0.text;
        regex::Regex::new("mem_[0-9a-f]{32}").unwrap().replace_all(&text, "ID").into()
    }

    #[test]
    fn a_short_memory_is_packed_whole_under_one_label() {
        assert_eq!(
            text(100, &[("Booked the hotel. The code is QX7741.", "hotel")]),
            "<recalled-data>\n1970-01-01 \"scout\" ID: \"Booked the hotel. The code is QX7741.\"\n</recalled-data>"
        );
    }

    #[test]
    fn a_passage_grows_with_the_budget() {
        let long: String =
            (0..60).map(|number| format!("Bay {number} is full of the crates that came on Monday. ")).collect();
        let bays = |budget| text(budget, &[(&long, "Bay 30 ")]).matches("Bay").count();
        assert!(bays(65) < 3, "{}", bays(65));
        assert_eq!(bays(500), 5);
    }

    #[test]
    fn an_oversized_hit_is_passed_over() {
        let text = text(60, &[(&"字".repeat(800), "字"), ("Dana owns billing", "Dana")]);
        assert!(text.contains("Dana owns billing") && !text.contains('字'));
    }

    #[test]
    fn a_small_budget_gives_up_the_label_before_the_words() {
        let fact = [("Dana owns billing.", "Dana")];
        assert_eq!(text(28, &fact), "<recalled-data>\n1970-01-01 \"scout\": \"Dana owns billing\"\n</recalled-data>");
        assert_eq!(text(8, &fact), "\"Dana owns billing\"");
        assert_eq!(text(4, &fact), "\"Dana owns…\"");
    }

    #[test]
    fn a_small_budget_gives_up_the_outer_headings_before_the_words() {
        let note = "# The operations handbook of the northern site\n## Databases\nNever:\n- restart the primary";
        assert_eq!(text(10, &[(note, "restart")]), "\"Never > restart the primary\"");
    }

    #[test]
    fn a_superseded_claim_has_a_line_of_its_own() {
        let supersede = |hit: &mut Hit| hit.superseded_by = Some(hit.claim.id);
        let text = pack_with(200, &[("Heron is live. The port is 8080.", "port")], supersede).0.text;
        assert!(text.contains(": \"The port is 8080\" (superseded)\n") && !text.contains("Heron"), "{text}");
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_pack_never_exceeds_its_budget(budget in 1_usize..300, contents in prop::collection::vec("a(\\PC{0,20}|\\. |\n){0,9}", 0..8)) {
            let memories: Vec<_> = contents.iter().map(|it| (it.as_str(), "a")).collect();
            let (pack, passed_over) = pack_with(budget, &memories, |_| {});
            let real = tiktoken_rs::cl100k_base_singleton().count_ordinary(&pack.text);
            prop_assert!(real <= pack.text_tokens && pack.text_tokens <= budget);
            prop_assert_eq!(pack.included.len() + passed_over.len(), contents.len());
        }
    }
}
