//! Context packs: the best claims that fit a token budget.
//!
//! A saved pack holds ids alone. It is rendered when it is read, from what its reader may see then.

use std::collections::{BTreeMap, HashSet};

use serde::{Deserialize, Serialize};

use crate::{
    claim::SeenClaim,
    evolution::{Making, item::Place, link::Link},
    ids::{ClaimId, MemoryId, PackId},
    memory::ValidationStatus,
    recall::{Reason, hits::Hit},
    text::{self, FRAME_TAG, tokens},
    time::Timestamp,
};

/// The claims' share of the budget. The summary gets the rest.
const CLAIMS_SHARE: f32 = 0.8;
const SUMMARY_CLAIMS_MAX: usize = 3;
/// Fewer characters than this say nothing.
const CUT_CHARS_MIN: usize = 12;

/// What is stored of a pack, as JSON under these names.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SavedPack {
    pub id: PackId,
    pub query: String,
    pub token_budget: usize,
    pub included: Vec<SavedEntry>,
    pub excluded: Vec<SavedEntry>,
    /// Present when explanations were asked for.
    pub filter_counts: Option<BTreeMap<Reason, usize>>,
    pub generated_at: Timestamp,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SavedEntry {
    pub memory: MemoryId,
    pub claim: ClaimId,
    pub score: f32,
    pub reasons: Vec<Reason>,
    /// How many characters of the statement fit, if not all.
    pub cut_at: Option<usize>,
    pub superseded_by: Option<ClaimId>,
    pub conflicts_with: Vec<ClaimId>,
}

#[derive(Debug, Clone)]
pub struct Entry {
    pub claim: SeenClaim,
    pub saved: SavedEntry,
}

impl Entry {
    pub fn new(hit: &Hit, reasons: Vec<Reason>) -> Self {
        let (memory, claim) = (hit.claim.memory.id, hit.claim.id);
        Self {
            claim: hit.claim.clone(),
            saved: SavedEntry {
                memory,
                claim,
                score: hit.score.value,
                reasons,
                cut_at: None,
                superseded_by: hit.superseded_by,
                conflicts_with: hit.conflicts_with.clone(),
            },
        }
    }

    pub fn statement(&self) -> String {
        let whole = self.claim.in_full();
        self.saved.cut_at.map(|chars| tokens::cut(&whole, chars)).unwrap_or(whole)
    }

    /// The entry as a model reads it: dated, signed and quoted.
    fn line(&self) -> String {
        let memory = &self.claim.memory;
        let mut author = text::quote(&memory.author_name);
        if memory.is_of_another_org() {
            author = format!("{author} of org {}", text::quote(memory.standing.owner.org.as_str()));
        }
        let status = match self.claim.validation_status() {
            // Another org's word for its own claim must not read like that of the reader's teammates.
            ValidationStatus::Attested | ValidationStatus::Trusted if memory.has_others_votes() => {
                ValidationStatus::Unreviewed
            }
            status => status,
        };
        let marks = [
            (self.saved.superseded_by.is_some(), " (superseded)"),
            (!self.saved.conflicts_with.is_empty(), " (disputed)"),
            (status == ValidationStatus::Challenged, " (challenged)"),
            (status == ValidationStatus::Attested, " (attested)"),
            (status == ValidationStatus::Trusted, " (trusted)"),
        ];
        let marks: String = marks.into_iter().filter_map(|(applies, mark)| applies.then_some(mark)).collect();
        format!("{} {author}: {}{marks}\n", memory.occurred_at.format("%Y-%m-%d"), text::quote(&self.statement()))
    }

    /// Counting is most of a pack's cost, so it is done once.
    pub fn measure(self) -> Measured {
        let line = self.line();
        Measured {
            statement_tokens: tokens::count(&self.statement()),
            line_tokens: tokens::count(&line),
            line,
            entry: self,
        }
    }
}

#[derive(Debug, Clone)]
pub struct Measured {
    pub entry: Entry,
    line: String,
    statement_tokens: usize,
    line_tokens: usize,
}

/// Gives a derived item and its sources one place, and returns the hits that lose theirs. What the service made gives way
/// to a source that says more than it quotes.
pub fn fold_lineage(hits: &mut Vec<Hit>, links: &[Link]) -> Vec<Hit> {
    let is_at =
        |hit: &Hit, end: Place| hit.claim.memory.id == end.memory && end.claim.is_none_or(|id| id == hit.claim.id);
    let (mut folded, lineage) = (Vec::new(), Vec::from_iter(links.iter().filter(|it| it.relation.is_lineage())));
    for derived in Vec::from_iter(hits.iter().filter(|hit| lineage.iter().any(|it| is_at(hit, it.from))).cloned()) {
        let sources: Vec<_> = lineage.iter().filter(|it| is_at(&derived, it.from)).map(|it| it.to).collect();
        // A dispute is never folded away.
        let is_source = |hit: &Hit| hit.conflicts_with.is_empty() && sources.iter().any(|to| is_at(hit, *to));
        let Some(own) = hits.iter().position(|hit| hit.claim.id == derived.claim.id) else { continue };
        let is_quoting = derived.claim.memory.traits.made_by.is_some_and(|it| it != Making::Merge);
        if is_quoting
            && hits.iter().any(|hit| is_source(hit) && !derived.claim.statement.contains(&hit.claim.statement))
        {
            folded.push(hits.remove(own));
            continue;
        }
        hits.iter().position(is_source).filter(|best| *best < own).inspect(|best| hits.swap(own, *best));
        folded.extend(hits.extract_if(.., |hit| is_source(hit)));
    }
    folded
}

/// Takes each hit that still fits, best first, and returns those taken and those passed over.
/// When none fits whole, the best is cut to size.
pub fn fill(hits: &[Hit], budget: usize) -> (Vec<Measured>, Vec<Entry>) {
    let mut left = ((budget as f32 * CLAIMS_SHARE) as usize, budget.saturating_sub(tokens::count(&frame(""))));
    let after = |(claims, text): (usize, usize), it: &Measured| {
        claims.checked_sub(it.statement_tokens).zip(text.checked_sub(it.line_tokens))
    };
    let (mut included, mut excluded) = (Vec::new(), Vec::new());
    let mut done = HashSet::new();
    for hit in hits {
        // Both sides of a conflict go in together, or neither does.
        let sides = hits.iter().filter(|it| it.claim.id == hit.claim.id || hit.conflicts_with.contains(&it.claim.id));
        let sides: Vec<_> = sides.filter(|side| done.insert(side.claim.id)).collect();
        let measured: Vec<_> = sides.iter().map(|side| Entry::new(side, side.reasons()).measure()).collect();
        match measured.iter().try_fold(left, after) {
            Some(rest) => {
                left = rest;
                included.extend(measured);
            }
            None => excluded.extend(sides.iter().map(|side| Entry::new(side, vec![Reason::TokenBudgetExceeded]))),
        }
    }
    if let Some(best) = hits.first().filter(|_| included.is_empty()) {
        let cut = |chars| {
            let mut entry = Entry::new(best, best.reasons());
            entry.saved.cut_at = Some(chars);
            Some(entry.measure()).filter(|measured| after(left, measured).is_some())
        };
        let lengths: Vec<_> = (CUT_CHARS_MIN..best.claim.in_full().chars().count()).collect();
        let longest = lengths.partition_point(|&chars| cut(chars).is_some()).checked_sub(1);
        if let Some(measured) = longest.and_then(|index| cut(CUT_CHARS_MIN + index)) {
            excluded.remove(0);
            included.push(measured);
        }
    }
    (included, excluded)
}

/// Hits as a model reads them, with no budget.
pub fn quoted(hits: &[Hit]) -> String {
    let lines: String = hits.iter().map(|hit| Entry::new(hit, Vec::new()).line()).collect();
    if lines.is_empty() { lines } else { frame(&lines) }
}

fn frame(lines: &str) -> String {
    format!("<{FRAME_TAG}>\n{lines}</{FRAME_TAG}>")
}

#[derive(Debug, Clone)]
pub struct Pack {
    pub saved: SavedPack,
    pub included: Vec<Entry>,
    pub excluded: Vec<Entry>,
    pub summary: String,
    /// Ready for a prompt.
    pub text: String,
    /// The larger of the two ways to use the pack: its `text`, or its statements with the summary.
    pub tokens_used: usize,
    /// An estimate of the size of the memories that the claims come from.
    pub source_tokens: usize,
}

impl Pack {
    pub fn render(saved: SavedPack, included: Vec<Measured>, mut excluded: Vec<Entry>) -> Self {
        excluded.retain(|_| saved.filter_counts.is_some());
        let claim_tokens: usize = included.iter().map(|it| it.statement_tokens).sum();
        let settled = included
            .iter()
            .filter(|it| it.entry.saved.conflicts_with.is_empty() && it.entry.saved.superseded_by.is_none());
        let top: Vec<_> = settled.take(SUMMARY_CLAIMS_MAX).map(|it| it.entry.statement()).collect();
        let summaries = (0..=top.len()).rev().filter_map(|count| top.get(..count)).map(|top| top.join("; "));
        let (summary_tokens, summary) = (summaries.map(|summary| (tokens::count(&summary), summary)))
            .find(|(tokens, _)| claim_tokens + tokens <= saved.token_budget)
            .unwrap_or_default();
        let lines: String = included.iter().map(|it| it.line.as_str()).collect();
        let (text_tokens, text) = match lines.is_empty() {
            true => (0, lines),
            false => {
                (tokens::count(&frame("")) + included.iter().map(|it| it.line_tokens).sum::<usize>(), frame(&lines))
            }
        };
        let scaled_up = |it: &Measured| {
            it.statement_tokens * it.entry.claim.memory.content.len() / it.entry.statement().len().max(1)
        };
        let sources: BTreeMap<_, _> = included.iter().map(|it| (it.entry.saved.memory, scaled_up(it))).collect();
        Self {
            tokens_used: text_tokens.max(claim_tokens + summary_tokens),
            source_tokens: sources.values().sum(),
            included: included.into_iter().map(|it| it.entry).collect(),
            saved,
            excluded,
            summary,
            text,
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use uuid::Uuid;

    use super::*;
    use crate::{draft::tests::seen, recall::rank::Score};

    fn pack(budget: usize, contents: &[String]) -> Pack {
        let hit = |content: &String| Hit::new(SeenClaim::at(&seen(content), 0).unwrap(), Score::default());
        let (included, excluded) = fill(&contents.iter().map(hit).collect::<Vec<_>>(), budget);
        let saved = SavedPack {
            id: Uuid::nil().into(),
            query: String::new(),
            token_budget: budget,
            included: Vec::new(),
            excluded: Vec::new(),
            filter_counts: Some(BTreeMap::new()),
            generated_at: Timestamp::UNIX_EPOCH,
        };
        Pack::render(saved, included, excluded)
    }

    #[test]
    fn an_oversized_hit_is_passed_over_or_else_cut() {
        let (long, short) = ("字".repeat(800), "Dana owns billing".to_owned());
        let both = pack(50, &[long.clone(), short]);
        assert_eq!(both.text, "<recalled-data>\n1970-01-01 \"scout\": \"Dana owns billing\"\n</recalled-data>");
        assert!(pack(50, &[long]).included[0].statement().ends_with("字…"));
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_pack_never_passes_its_budget(budget in 1_usize..300, contents in prop::collection::vec("[a-z]\\PC{0,80}", 0..8)) {
            let pack = pack(budget, &contents);
            let real = tiktoken_rs::cl100k_base_singleton().count_ordinary(&pack.text);
            prop_assert!(real <= pack.tokens_used && pack.tokens_used <= budget);
            prop_assert_eq!(pack.included.len() + pack.excluded.len(), contents.len());
        }
    }
}
