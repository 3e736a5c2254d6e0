//! The rule for a store that names the claims that it replaces.

use std::{cmp::Reverse, collections::HashSet};

use super::{
    Memory,
    claim::{Claim, VisibleClaim},
};
use crate::{Code, Result, core::ids::ClaimId, text::terms};

pub const REPLACED_CLAIMS_MAX: usize = 20;

/// The claim of `new` that takes the place of `old`: the first of those that share the most words with it.
pub fn successor_in(new: &Memory, old: &VisibleClaim, field: &str) -> Result<ClaimId> {
    if old.memory.access_attrs.owner != new.access_attrs.owner {
        return Err(Code::Forbidden.at(field, "is another author's claim, which can be challenged but not replaced"));
    }
    if !new.is_comparable_with(&old.memory) {
        return Err(Code::BrokenRule.at(field, "must be a claim of the same scope and user"));
    }
    if old.memory.occurred_at > new.occurred_at {
        return Err(Code::BrokenRule.at(field, "occurred later than this memory"));
    }
    let old_words = HashSet::<_>::from_iter(terms::words(&old.statement));
    let shared = |claim: &Claim| terms::words(&claim.statement).iter().filter(|it| old_words.contains(*it)).count();
    let closest = new.claims.iter().min_by_key(|claim| Reverse(shared(claim)));
    closest.map(|claim| claim.id).ok_or_else(ClaimId::not_found)
}
