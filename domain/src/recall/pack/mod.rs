//! Context packs: the best passages that fit a token budget.
//!
//! A saved pack holds ids and positions, and no stored text. It is rendered when it is read, from what its reader may
//! see then.

mod fill;
mod lineage;
mod profile;
mod text;

use std::{collections::BTreeMap, ops::Range};

pub use fill::{Contents, fill};
pub use lineage::fold_lineage;
pub use profile::ProfileText;
use serde::{Deserialize, Serialize};
pub use text::{Labels, quoted};

use super::{Reason, hits::Hit, passage::Excerpt};
use crate::{
    access::scope::Scope,
    core::{
        ids::{ClaimId, MemoryId, PackId},
        time::Timestamp,
    },
    memories::claim::VisibleClaim,
    text::tokens,
};

const SUMMARY_CLAIMS_MAX: usize = 3;

/// What is stored of a pack, as JSON under these names.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SavedPack {
    pub id: PackId,
    pub query: String,
    /// The scope that the question was asked in. It is erased along with the question.
    #[serde(default, skip_serializing_if = "Scope::is_empty")]
    pub scope: Scope,
    pub token_budget: usize,
    /// The claims whose standing facts lead it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub profile: Vec<(MemoryId, ClaimId)>,
    pub included: Vec<SavedEntry>,
    #[serde(default)]
    pub excerpts: Vec<SavedExcerpt>,
    #[serde(default)]
    pub labels: Labels,
    pub excluded: Vec<SavedEntry>,
    /// Present when explanations were asked for.
    pub filter_counts: Option<BTreeMap<Reason, usize>>,
    pub generated_at: Timestamp,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SavedEntry {
    pub memory: MemoryId,
    pub claim: ClaimId,
    /// Its bytes in the memory's text, if it is part of an excerpt.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub range: Option<Range<usize>>,
    pub score: f32,
    pub reasons: Vec<Reason>,
    /// How many characters of the statement fit, if not all.
    pub cut_at: Option<usize>,
    /// Only the nearest part of the claim's context fitted.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_abridged: bool,
    pub superseded_by: Option<ClaimId>,
    pub conflicts_with: Vec<ClaimId>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SavedExcerpt {
    pub memory: MemoryId,
    pub ranges: Vec<Range<usize>>,
    pub reply: Option<MemoryId>,
}

impl From<&Excerpt> for SavedExcerpt {
    fn from(Excerpt { memory, ranges, reply }: &Excerpt) -> Self {
        Self { memory: memory.id, ranges: ranges.clone(), reply: *reply }
    }
}

#[derive(Debug, Clone)]
pub struct Entry {
    pub claim: VisibleClaim,
    pub saved: SavedEntry,
}

impl Entry {
    pub fn new(hit: &Hit, reasons: Vec<Reason>) -> Self {
        Self {
            claim: hit.claim.clone(),
            saved: SavedEntry {
                memory: hit.claim.memory.id,
                claim: hit.claim.id,
                range: None,
                score: hit.score.value,
                reasons,
                cut_at: None,
                is_abridged: false,
                superseded_by: hit.superseded_by,
                conflicts_with: hit.conflicts_with.clone(),
            },
        }
    }

    pub fn statement(&self) -> String {
        let whole = match self.claim.context.rsplit_once(" > ").filter(|_| self.saved.is_abridged) {
            Some((_, nearest)) => format!("{nearest} > {}", self.claim.statement),
            None => self.claim.in_full(),
        };
        self.saved.cut_at.map(|chars| tokens::cut(&whole, chars)).unwrap_or(whole)
    }
}

#[derive(Debug, Clone)]
pub struct Pack {
    pub saved: SavedPack,
    pub profile: ProfileText,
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
    pub fn new(saved: SavedPack, profile: ProfileText, contents: Contents, mut excluded: Vec<Entry>) -> Self {
        excluded.retain(|_| saved.filter_counts.is_some());
        let Contents { included, text, text_tokens, .. } = contents;
        let mut claim_tokens = profile.tokens;
        let mut sources = BTreeMap::new();
        for entry in &included {
            let statement = entry.statement();
            let count = tokens::count(&statement);
            claim_tokens += count;
            sources.insert(entry.saved.memory, count * entry.claim.memory.content.len() / statement.len().max(1));
        }
        let settled =
            included.iter().filter(|it| it.saved.conflicts_with.is_empty() && it.saved.superseded_by.is_none());
        let top: Vec<_> = settled.take(SUMMARY_CLAIMS_MAX).map(Entry::statement).collect();
        let summaries = (0..=top.len()).rev().filter_map(|count| top.get(..count)).map(|top| top.join("; "));
        let (summary_tokens, summary) = (summaries.map(|summary| (tokens::count(&summary), summary)))
            .find(|(tokens, _)| claim_tokens + tokens <= saved.token_budget)
            .unwrap_or_default();
        Self {
            tokens_used: (profile.tokens + text_tokens).max(claim_tokens + summary_tokens),
            source_tokens: sources.values().sum(),
            text: format!("{}\n{text}", profile.text).trim_matches('\n').into(),
            saved,
            profile,
            included,
            excluded,
            summary,
        }
    }
}
