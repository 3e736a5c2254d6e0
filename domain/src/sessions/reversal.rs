//! Whether a later rule or decision takes back an earlier one: "Use RQ instead of Celery" after "Let's go with Celery".

use std::collections::HashSet;

use crate::text::wording::{Word, Wording};

const REJECTING: &str =
    "never,not,no,don,dont,avoid,stop,drop,dropping,ditch,ditching,scrap,forget,replace,replacing,than,off";
const MOVING: &str = "switch,switching,switched,move,moving,moved,migrate,migrating,away,back";
const CHANGING: &str = "now,actually,instead,after all,again,anymore,switch,switching,changed,fine,allowed";
/// What follows one of these says where the rule applies.
const PLACING: &str = "for,in,on,as,when,inside";
const REASONING: &str = "because,since,so,cause";
/// These are about deciding, and not what was decided.
const LIGHT: &str = "use,using,always,go,going,let,lets,ll,re,ve,decided,decision,agreed,chose,settled,stick,keep,please,now,\
    actually,instead,rather,longer,anymore,again,forward,ok,okay,must,rule,prefer,changed,mind,scratch,repo,project,fine,allowed";

/// A rule's terms, by their part in it.
#[derive(Debug, Default)]
pub struct Stance {
    adopted: HashSet<String>,
    rejected: HashSet<String>,
    place: HashSet<String>,
    signals_change: bool,
    /// It picks one thing for a purpose, as in "use Redis for the cache".
    is_choice: bool,
}

impl Stance {
    pub fn of(rule: &str) -> Self {
        let wording = Wording::of(crate::text::first_chars(rule, 400));
        let mut stance = Self { signals_change: wording.says(CHANGING), ..Self::default() };
        let mut is_rejecting = false;
        let mut is_placing = false;
        let mut previous = None::<&Word>;
        for word in wording.words.iter().take_while(|word| !word.is_in(REASONING) || word.opens_sentence) {
            let follows = |list| previous.is_some_and(|it| it.is_in(list));
            if word.is_in(REJECTING)
                || (word.lower == "of" && follows("instead"))
                || (word.lower == "from" && follows(MOVING))
            {
                (is_rejecting, is_placing) = (true, false);
            } else if word.is_in("but")
                || (is_rejecting && word.is_in("to,with") && wording.says("from,replace,replacing"))
            {
                (is_rejecting, is_placing) = (false, false);
            } else if word.is_in(PLACING) {
                is_placing = !follows("now");
            } else if word.has_substance() && !word.is_in(LIGHT) && !word.is_in(MOVING) {
                let part = match (is_placing, is_rejecting) {
                    (true, _) => &mut stance.place,
                    (_, true) => &mut stance.rejected,
                    _ => &mut stance.adopted,
                };
                part.insert(word.stem.clone());
            }
            if word.ends_clause {
                (is_rejecting, is_placing) = (false, false);
            }
            previous = Some(word);
        }
        stance.is_choice = wording.says("use,using,go with,going with,switch to,switching to,chose")
            && wording.says("for,as")
            && (1..=2).contains(&stance.adopted.len());
        stance
    }

    pub fn reverses(&self, earlier: &Self) -> bool {
        // A later rule for one place is an exception to a general one.
        let is_same_place = self.place.is_empty()
            || self.place.iter().any(|it| earlier.place.contains(it) || earlier.adopted.contains(it));
        let is_in = |terms: &HashSet<String>, other: &Self| {
            !terms.is_disjoint(&other.adopted)
                && terms.iter().all(|it| other.adopted.contains(it) || other.place.contains(it))
        };
        let rejects_it = is_in(&self.rejected, earlier);
        let adopts_it =
            is_in(&earlier.rejected, self) && self.signals_change && self.rejected.is_disjoint(&earlier.rejected);
        let chooses_another = self.is_choice
            && earlier.is_choice
            && !self.place.is_empty()
            && self.place == earlier.place
            && self.adopted.is_disjoint(&earlier.adopted);
        (is_same_place && (rejects_it || adopts_it)) || chooses_another
    }
}

#[cfg(test)]
mod tests {
    use super::Stance;

    fn reverses(earlier: &str, later: &str) -> bool {
        Stance::of(later).reverses(&Stance::of(earlier))
    }

    #[test]
    fn a_rule_that_says_the_opposite_reverses() {
        for (earlier, later) in [
            ("Let's go with Celery for the jobs.", "Use RQ instead of Celery."),
            ("We decided to use Redis for the cache.", "We decided to use Memcached for the cache."),
            ("Always use pnpm, not npm.", "Use npm, not pnpm."),
            ("Never use mocks.", "From now on use mocks."),
            ("We'll use Mocha.", "We're switching from Mocha to Vitest."),
            ("Always squash commits.", "Never squash commits."),
        ] {
            assert!(reverses(earlier, later), "{earlier} / {later}");
        }
    }

    #[test]
    fn a_rule_about_something_else_reverses_nothing() {
        for (earlier, later) in [
            ("Always log the request id.", "Never log the request body."),
            ("We'll use Postgres for orders.", "Never use Postgres arrays."),
            ("Always use pnpm.", "Use npm, not pnpm, for the docs site."),
            ("We'll use Redis for the cache.", "We'll use RQ for the jobs."),
            ("Never use mocks.", "Never use mocks."),
            ("Never edit the generated client.", "From now on rebuild the generated client."),
        ] {
            assert!(!reverses(earlier, later), "{earlier} / {later}");
        }
    }
}
