//! Context packs: the best claims that fit a token budget.
//!
//! A saved pack holds ids alone. It is rendered when it is read, from what its reader may see then.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{
    claim::SeenClaim,
    ids::{ClaimId, MemoryId, PackId},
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
            saved: SavedEntry { memory, claim, score: hit.score.value, reasons, cut_at: None },
        }
    }

    pub fn statement(&self) -> String {
        self.saved
            .cut_at
            .map_or_else(|| self.claim.statement.clone(), |chars| tokens::cut(&self.claim.statement, chars))
    }

    /// The entry as a model reads it: dated, signed and quoted.
    fn line(&self, statement: &str) -> String {
        let memory = &self.claim.memory;
        let author = match memory.is_of_another_org() {
            true => format!(
                "{} of org {}",
                text::quote(&memory.author_name),
                text::quote(memory.standing.owner.org.as_str())
            ),
            false => text::quote(&memory.author_name),
        };
        format!("{} {author}: {}\n", memory.occurred_at.format("%Y-%m-%d"), text::quote(statement))
    }
}

/// Takes each hit that still fits, best first, and returns those taken and those passed over.
/// When none fits whole, the best is cut to size.
pub fn fill(hits: &[Hit], budget: usize) -> (Vec<Entry>, Vec<Entry>) {
    let mut claims_left = (budget as f32 * CLAIMS_SHARE) as usize;
    let mut text_left = budget.saturating_sub(tokens::count(&frame("")));
    let cost = |entry: &Entry, statement: &str| (tokens::count(statement), tokens::count(&entry.line(statement)));
    let (mut included, mut excluded) = (Vec::new(), Vec::new());
    for hit in hits {
        let entry = Entry::new(hit, hit.reasons());
        let (as_claim, as_text) = cost(&entry, &hit.claim.statement);
        if as_claim <= claims_left && as_text <= text_left {
            claims_left -= as_claim;
            text_left -= as_text;
            included.push(entry);
        } else {
            excluded.push(Entry::new(hit, vec![Reason::TokenBudgetExceeded]));
        }
    }
    if let Some(best) = hits.first().filter(|_| included.is_empty()) {
        let mut entry = Entry::new(best, best.reasons());
        let fits = |cut: &str| matches!(cost(&entry, cut), (claim, text) if claim <= claims_left && text <= text_left);
        entry.saved.cut_at = tokens::longest_cut(&best.claim.statement, fits).filter(|&chars| chars >= CUT_CHARS_MIN);
        if entry.saved.cut_at.is_some() {
            excluded.remove(0);
            included.push(entry);
        }
    }
    (included, excluded)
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
    pub fn render(saved: SavedPack, included: Vec<Entry>, excluded: Vec<Entry>) -> Self {
        let statements: Vec<String> = included.iter().map(Entry::statement).collect();
        let claim_tokens: usize = statements.iter().map(|statement| tokens::count(statement)).sum();
        let summary = (1..=SUMMARY_CLAIMS_MAX)
            .map_while(|count| statements.get(..count).map(|top| top.join("; ")))
            .take_while(|summary| claim_tokens + tokens::count(summary) <= saved.token_budget)
            .last()
            .unwrap_or_default();
        let lines: String = included.iter().zip(&statements).map(|(entry, statement)| entry.line(statement)).collect();
        let text = if lines.is_empty() { lines } else { frame(&lines) };
        let sources: BTreeMap<_, _> = included.iter().map(|it| (it.saved.memory, &it.claim.memory.content)).collect();
        Self {
            tokens_used: tokens::count_lines(&text).max(claim_tokens + tokens::count(&summary)),
            source_tokens: sources.values().map(|content| tokens::estimate(content)).sum(),
            saved,
            included,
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
        let hit = |content: &String| Hit { claim: SeenClaim::at(&seen(content), 0).unwrap(), score: Score::default() };
        let (included, excluded) = fill(&contents.iter().map(hit).collect::<Vec<_>>(), budget);
        let saved = SavedPack {
            id: Uuid::nil().into(),
            query: String::new(),
            token_budget: budget,
            included: Vec::new(),
            excluded: Vec::new(),
            filter_counts: None,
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
