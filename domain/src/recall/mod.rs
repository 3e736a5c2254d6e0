//! Ranking: from the evidence for each memory to the claims that answer a question.

pub mod bm25;
pub mod candidate;
pub mod changes;
pub mod filter;
pub mod first_pass;
pub mod hints;
pub mod hits;
pub mod linked_hits;
pub mod matching;
pub mod model;
pub mod pack;
pub mod passage;
pub mod question;
pub mod rank;
pub mod relate;
pub mod signals;
pub mod updates;

use crate::named_enum;

/// A hit that scores this much answers the question; clients drop those that score less.
pub const GOOD_SCORE: f32 = 0.55;
/// The least relevance for a hit to go into a pack.
pub const RELEVANT: f32 = 0.3;

named_enum! {
    /// Why a claim was taken or left out.
    Reason {
        TextMatch = "text_match",
        MeaningMatch = "meaning_match",
        DateMatch = "date_match",
        ThreadMatch = "thread_match",
        /// It replaces or disputes a claim that matches.
        Linked = "linked",
        Superseded = "superseded",
        NoTextMatch = "no_text_match",
        MemoryInactive = "memory_inactive",
        PaymentRequired = "payment_required",
        NearDuplicate = "near_duplicate",
        BelowMinScore = "below_min_score",
        /// It matches, and does not bear on the question enough for a pack.
        NotRelevant = "not_relevant",
        BelowLimit = "below_limit",
        TokenBudgetExceeded = "token_budget_exceeded",
    }
}
