//! What an org's feedback has made of an item, and how an item fades without it.

use super::{DerivationRule, Stability, item::Item};
use crate::time::Timestamp;

pub const USED: f64 = 0.3;
pub const UNUSED: f64 = -0.1;
pub const SKILL_OUTCOME: f64 = 0.1;
/// A vote this low asks for a review.
pub const COMPLAINT: f64 = -0.5;
pub const DEPRECATING_BOOST: f64 = 0.3;
const IMPORTANCE_MIN: f64 = 0.1;
/// The reason of a memory that compact archived.
pub const DECAYED: &str = "decayed";

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct ItemUsage {
    pub boost: f64,
    pub uses: i32,
    pub last_used_at: Option<Timestamp>,
}

impl Default for ItemUsage {
    fn default() -> Self {
        Self { boost: 1.0, uses: 0, last_used_at: None }
    }
}

/// Rounded, so that ten tenths make one.
fn bounded(boost: f64) -> f64 {
    (boost.clamp(0.1, 5.0) * 1e6).round() / 1e6
}

impl ItemUsage {
    pub fn moved(self, by: f64, uses: i32, now: Timestamp) -> Self {
        Self {
            boost: bounded(self.boost + by),
            uses: self.uses.saturating_add(uses).max(0),
            last_used_at: (uses > 0).then_some(now).or(self.last_used_at),
        }
    }

    /// What recall multiplies a score by.
    pub fn factor(self) -> f64 {
        0.9 + 0.2 / (1.0 + (1.0 - self.boost).exp())
    }

    /// What one item that stands for all of these starts with.
    pub fn inherited(all: &[Self]) -> Self {
        Self {
            boost: bounded(all.iter().map(|it| it.boost).sum::<f64>() / all.len().max(1) as f64),
            ..all.iter().fold(Self::default(), |sum, it| sum + *it)
        }
    }
}

impl std::ops::Add for ItemUsage {
    type Output = Self;

    fn add(self, more: Self) -> Self {
        Self {
            boost: bounded(self.boost + more.boost - 1.0),
            uses: self.uses.saturating_add(more.uses),
            last_used_at: self.last_used_at.max(more.last_used_at),
        }
    }
}

impl Item {
    /// From timestamps alone, so that no number of passes makes it fade faster. A restored memory starts afresh.
    pub fn importance(&self, now: Timestamp) -> f64 {
        let memory = &self.memory;
        let usage = self.usage();
        let half_life = match memory.attributes.stability {
            Stability::Stable => 70.0,
            Stability::Transient => 7.0,
            Stability::Permanent | Stability::Ephemeral => return 1.0,
        };
        let is_unused_dream = usage.uses == 0 && memory.attributes.made_by.is_some_and(DerivationRule::is_dream);
        let half_life = if is_unused_dream { half_life / 3.0 } else { half_life };
        let left = |since: Timestamp| 0.5_f64.powf((now - since).as_seconds_f64().max(0.0) / 86_400.0 / half_life);
        let restored_at = memory.curated_at.filter(|_| !memory.is_withdrawn());
        left(restored_at.unwrap_or(memory.created_at))
            + usage.last_used_at.map_or(0.0, |at| (0.02 * f64::from(usage.uses)).min(0.5) * left(at))
    }

    pub fn has_decayed(&self, now: Timestamp) -> bool {
        self.importance(now) < IMPORTANCE_MIN
    }
}

#[cfg(test)]
mod tests {
    use chrono::TimeDelta;

    use super::*;
    use crate::{
        draft::{Submission, tests::stored},
        evolution::Attributes,
    };

    #[test]
    fn a_transient_item_lasts_23_days_and_no_feedback_changes_no_score() {
        let attributes = Attributes { stability: Stability::Transient, ..Attributes::default() };
        let item = Item::whole(
            &stored(Submission { content: "A note.".into(), attributes, ..Default::default() }).unwrap().into(),
        );
        assert_eq!([23, 24].map(|days| item.has_decayed(Timestamp::UNIX_EPOCH + TimeDelta::days(days))), [false, true]);
        assert_eq!(ItemUsage::default().factor(), 1.0);
        let moved = |by| ItemUsage::default().moved(by, 0, Timestamp::UNIX_EPOCH).boost;
        assert_eq!([-1.0, 9.0].map(moved), [0.1, 5.0]);
    }
}
