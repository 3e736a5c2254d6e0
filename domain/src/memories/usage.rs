//! An item's use count and ranking boost, from an org's feedback.

use crate::core::time::Timestamp;

pub const USED: f64 = 0.3;
pub const UNUSED: f64 = -0.1;
pub const SKILL_OUTCOME: f64 = 0.1;
/// Feedback this low opens a review task.
pub const COMPLAINT: f64 = -0.5;
pub const DEPRECATING_BOOST: f64 = 0.3;
/// The curation reason of a memory that compact archived because it had decayed.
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

/// Clamps a boost, and rounds it so that ten steps of 0.1 add up to exactly 1.
fn clamp_boost(boost: f64) -> f64 {
    (boost.clamp(0.1, 5.0) * 1e6).round() / 1e6
}

impl ItemUsage {
    pub fn moved(self, by: f64, uses: i32, now: Timestamp) -> Self {
        Self {
            boost: clamp_boost(self.boost + by),
            uses: self.uses.saturating_add(uses).max(0),
            last_used_at: (uses > 0).then_some(now).or(self.last_used_at),
        }
    }

    /// What recall multiplies a score by.
    pub fn factor(self) -> f64 {
        0.9 + 0.2 / (1.0 + (1.0 - self.boost).exp())
    }

    /// The usage that a merged item starts with: its sources' mean boost and total uses.
    pub fn inherited(all: &[Self]) -> Self {
        Self {
            boost: clamp_boost(all.iter().map(|it| it.boost).sum::<f64>() / all.len().max(1) as f64),
            ..all.iter().fold(Self::default(), |sum, it| sum + *it)
        }
    }
}

impl std::ops::Add for ItemUsage {
    type Output = Self;

    fn add(self, more: Self) -> Self {
        Self {
            boost: clamp_boost(self.boost + more.boost - 1.0),
            uses: self.uses.saturating_add(more.uses),
            last_used_at: self.last_used_at.max(more.last_used_at),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_item_without_feedback_keeps_its_score() {
        assert_eq!(ItemUsage::default().factor(), 1.0);
    }

    #[test]
    fn a_boost_is_clamped() {
        let moved = |by| ItemUsage::default().moved(by, 0, Timestamp::UNIX_EPOCH).boost;
        assert_eq!([-1.0, 9.0].map(moved), [0.1, 5.0]);
    }
}
