//! Which earlier claims a new memory may replace, to offer them to its author, and which it surely does.

use std::sync::Arc;

use super::rank::Score;
use crate::{
    memories::{
        Memory, VisibleMemory,
        attributes::TRACE,
        claim::VisibleClaim,
        facts::{
            announcement::{Announcement, Closeness},
            setting::Setting,
        },
        item::{Item, ItemRef},
    },
    text::{self, outline::speaker_label},
};

/// How many matches are looked at, and how many claims are offered.
pub const CHECKED_MAX: usize = 10;
const OFFERED_MAX: usize = 3;
/// A memory with more claims is not read as a statement of change.
pub const ANNOUNCEMENT_CLAIMS_MAX: i32 = 4;
/// How near a claim must be, and how far it may be behind the nearest. Set on the model-labelled changes in `data/`.
const NEARNESS_MIN: f32 = 0.3;
const GAP_MAX: f32 = 0.1;

/// How near a match is by meaning, or by shared words while it has no vector.
fn nearness(score: &Score) -> f32 {
    score.evidence.closeness().unwrap_or(score.coverage + NEARNESS_MIN / 2.0)
}

pub fn is_near(score: &Score) -> bool {
    nearness(score) >= NEARNESS_MIN
}

/// A claim that the new memory repeats is not replaced by it, and what evolution made follows its sources.
pub fn could_replace(new: &Memory, old: &VisibleClaim) -> bool {
    let fingerprint = text::fingerprint(&old.statement);
    new.is_comparable_with(&old.memory)
        && (old.memory.occurred_at, old.memory.id) < (new.occurred_at, new.id)
        && old.memory.attributes.made_by.is_none()
        && new.claims.iter().all(|claim| text::fingerprint(&claim.statement) != fingerprint)
}

/// The nearest few of the claims, nearest first.
pub fn nearest(mut claims: Vec<(VisibleClaim, Score)>) -> Vec<VisibleClaim> {
    claims.sort_by(|a, b| nearness(&b.1).total_cmp(&nearness(&a.1)));
    let least = claims.first().map_or(0.0, |(_, score)| nearness(score) - GAP_MAX);
    claims.into_iter().take(OFFERED_MAX).filter(|(_, score)| nearness(score) >= least).map(|(claim, _)| claim).collect()
}

/// A turn of a conversation is not one, since whom it speaks of depends on the turns around it.
pub fn is_plain_statement(memory: &Memory) -> bool {
    memory.attributes.made_by.is_none()
        && memory.source_metadata.source_type != TRACE
        && speaker_label(&memory.content).is_none()
}

/// The claims among `earlier` that the memory's announcements replace, each with the claim that replaces it.
pub fn announced(
    new: &Arc<VisibleMemory>,
    earlier: &[VisibleClaim],
    closeness: Closeness<'_>,
) -> Vec<(ItemRef, ItemRef)> {
    if Announcement::is_doubted_in(&new.content) {
        return Vec::new();
    }
    let is_own = |old: &&VisibleClaim| old.memory.access_attrs.owner == new.access_attrs.owner;
    let earlier = Vec::from_iter(earlier.iter().filter(is_own).filter(|old| is_plain_statement(&old.memory)));
    let mut links: Vec<(ItemRef, ItemRef)> = Vec::new();
    for claim in VisibleClaim::all(new) {
        let Some(announcement) = Announcement::read(&claim.in_full()) else { continue };
        let alike = earlier.iter().filter(|old| !Setting::of(old).tells_apart(&Setting::of(&claim)));
        let chances = alike.filter_map(|old| Some((*old, announcement.replaces(&old.in_full(), closeness)?)));
        let chances: Vec<_> = chances.collect();
        // One change ends one fact, though that may have been stated more than once.
        let best = chances.iter().map(|(_, chance)| *chance).fold(0.0, f32::max);
        for (old, _) in chances.into_iter().filter(|(_, chance)| *chance >= best) {
            let old = Item::from(old).place();
            if links.iter().all(|(linked, _)| *linked != old) {
                links.push((old, Item::from(&claim).place()));
            }
        }
    }
    links
}
