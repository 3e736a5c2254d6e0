//! How an unused item loses importance over time.

use crate::{
    core::time::Timestamp,
    memories::{
        attributes::{DerivationRule, Stability},
        item::Item,
    },
};

const IMPORTANCE_MIN: f64 = 0.1;

impl Item {
    /// Computed from timestamps, so it does not depend on how often compact runs. Restoring a memory resets its age.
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
    use crate::memories::{
        attributes::Attributes,
        draft::{Submission, tests::stored},
    };

    #[test]
    fn a_transient_item_lasts_23_days() {
        let attributes = Attributes { stability: Stability::Transient, ..Attributes::default() };
        let item = Item::whole(
            &stored(Submission { content: "A note.".into(), attributes, ..Default::default() }).unwrap().into(),
        );
        assert_eq!([23, 24].map(|days| item.has_decayed(Timestamp::UNIX_EPOCH + TimeDelta::days(days))), [false, true]);
    }
}
