//! A project's state: what still holds of its rules and of the work in its recent sessions.

use std::{cmp::Reverse, collections::HashSet, sync::Arc};

use chrono::TimeDelta;

use super::{
    Session, checks,
    fold::{Bucket, Fold, StateItem},
    lifetime,
    reversal::Stance,
};
use crate::{core::time::Timestamp, text};

/// How many of a project's sessions its open work is read from.
pub const SESSIONS_MAX: usize = 10;
/// What an answer left to do is never closed by name, so it counts only in this many of the latest sessions.
const LOOSE_ENDS_SESSIONS_MAX: usize = 3;
const FAILURE_AGE_MAX: TimeDelta = TimeDelta::days(7);
const TASK_AGE_MAX: TimeDelta = TimeDelta::days(30);

/// A standing constraint or decision.
#[derive(Debug, Clone)]
pub struct Rule {
    pub text: String,
    pub bucket: Bucket,
    pub at: Timestamp,
    /// Set if the rule is a teammate's.
    pub author: Option<String>,
    /// False once it has been superseded or archived.
    pub holds: bool,
}

#[derive(Debug, Default)]
pub struct ProjectState {
    /// Those that hold, newest first.
    pub rules: Vec<Rule>,
    /// The fingerprints of the others.
    outdated: HashSet<u64>,
    passed: Vec<(String, Timestamp)>,
    pub tasks: Vec<StateItem>,
    pub failures: Vec<StateItem>,
    pub unanswered: Vec<String>,
    /// Where each unfinished workflow run is.
    pub steps: Vec<String>,
}

impl ProjectState {
    /// `kept` are the rules that are memories. `sessions` are newest first.
    pub fn new(kept: Vec<Rule>, sessions: &[(Session, Arc<Fold>)], now: Timestamp) -> Self {
        // A fork has all that its parent had, and knows better what is still open.
        let is_continued = |session: &Session| {
            let mut forks = sessions.iter().filter_map(|(it, _)| it.fork.as_ref());
            forks.any(|fork| fork.parent == session.id && fork.base.event_count >= session.head.count)
        };
        let sessions = Vec::from_iter(sessions.iter().filter(|(session, _)| !is_continued(session)));
        let folds = Vec::from_iter(sessions.iter().map(|(_, fold)| fold.as_ref()));
        let (rules, outdated) = standing(kept, &folds);
        let passed = Vec::from_iter(folds.iter().flat_map(|fold| fold.passed.iter().cloned()));
        let mut open = open_work(&folds, &passed);
        let mut newest_first = |bucket, age_max| {
            let mut items = open.take(bucket, |item| now - item.seen_at < age_max);
            items.reverse();
            items
        };
        let latest =
            sessions.iter().take(LOOSE_ENDS_SESSIONS_MAX).filter(|(it, _)| now - it.updated_at < FAILURE_AGE_MAX);
        let running = sessions.iter().filter(|(_, fold)| fold.has_open_run());
        Self {
            rules,
            outdated,
            passed,
            tasks: newest_first(Bucket::OpenTasks, TASK_AGE_MAX),
            failures: newest_first(Bucket::Failures, FAILURE_AGE_MAX),
            unanswered: latest.filter_map(|(_, fold)| fold.turn.unanswered()).map(Into::into).collect(),
            steps: running.map(|(session, fold)| format!("{} Its session is {}.", fold.step, session.id)).collect(),
        }
    }

    pub fn is_outdated(&self, rule: &str) -> bool {
        self.outdated.contains(&text::fingerprint(rule))
    }

    /// A session's own state, with the project's rules and open work as older items.
    pub fn added_to(&self, own: &Fold) -> Fold {
        let mut fold = own.clone();
        for bucket in [Bucket::Constraints, Bucket::Decisions] {
            fold.take(bucket, |item| self.is_outdated(&item.text));
        }
        fold.take(Bucket::Failures, |item| has_passed(item, &self.passed));
        let rules = self.rules.iter().map(|rule| (rule.bucket, StateItem::new(rule.bucket, &rule.text, rule.at)));
        let tasks = self.tasks.iter().map(|it| (Bucket::OpenTasks, it.clone()));
        fold.add_older(
            rules.chain(tasks).chain(self.failures.iter().map(|it| (Bucket::Failures, it.clone()))).collect(),
        );
        if fold.step.is_empty() {
            fold.step = self.steps.first().cloned().unwrap_or_default();
        }
        fold
    }
}

/// The rules that hold, newest first, and the fingerprints of those that do not.
fn standing(mut kept: Vec<Rule>, folds: &[&Fold]) -> (Vec<Rule>, HashSet<u64>) {
    kept.sort_by_key(|rule| Reverse(rule.at));
    // A rule that was recorded without a hook is in its session alone.
    let recorded = folds.iter().flat_map(|fold| fold.all()).filter(|(bucket, item)| {
        matches!(bucket, Bucket::Constraints | Bucket::Decisions) && !item.is_for_session && !item.untrusted
    });
    let recorded = recorded.map(|(bucket, item)| Rule {
        text: item.text.clone(),
        bucket,
        at: item.seen_at,
        author: None,
        holds: true,
    });
    let mut seen = HashSet::new();
    let all = kept.into_iter().map(|rule| (rule, true)).chain(recorded.map(|rule| (rule, false)));
    let mut all = Vec::from_iter(all.filter(|(rule, _)| seen.insert(text::fingerprint(&rule.text))));
    all.retain(|(rule, _)| !lifetime::is_momentary(&rule.text));
    all.sort_by_key(|(rule, _)| Reverse(rule.at));
    all.truncate(super::RULES_MAX);

    let mut rules = Vec::<(Rule, bool, Stance)>::new();
    let mut outdated = HashSet::new();
    for (rule, is_kept) in all {
        let stance = Stance::of(&rule.text);
        // One author's memories are linked when they are stored, and the author may have undone that.
        let is_reversed = rules.iter().any(|(later, is_later_kept, later_stance)| {
            !(is_kept && *is_later_kept && later.author == rule.author)
                && later.at > rule.at
                && later_stance.reverses(&stance)
        });
        if rule.holds && !is_reversed {
            rules.push((rule, is_kept, stance));
        } else {
            outdated.insert(text::fingerprint(&rule.text));
        }
    }
    (rules.into_iter().map(|(rule, ..)| rule).collect(), outdated)
}

fn has_passed(failure: &StateItem, passed: &[(String, Timestamp)]) -> bool {
    let is_covered =
        |check: &String| passed.iter().any(|(wider, at)| *at > failure.seen_at && checks::covers(wider, check));
    failure.check.as_ref().is_some_and(is_covered)
}

/// The tasks and failures of all the sessions, oldest first, without those that any of them has closed since.
fn open_work(folds: &[&Fold], passed: &[(String, Timestamp)]) -> Fold {
    let counts = |place: usize, bucket, item: &StateItem| match bucket {
        Bucket::OpenTasks => !item.is_loose_end() || place < LOOSE_ENDS_SESSIONS_MAX,
        Bucket::Failures => (item.check.is_some() || !item.is_of_command()) && !has_passed(item, passed),
        _ => bucket == Bucket::ResolvedItems,
    };
    let items =
        folds.iter().enumerate().flat_map(|(place, fold)| fold.all().map(move |(bucket, item)| (place, bucket, item)));
    let mut items = Vec::from_iter(items.filter(|(place, bucket, item)| counts(*place, *bucket, item)));
    items.sort_by_key(|(_, _, item)| (item.seen_at, item.recency));
    let mut open = Fold::default();
    for (_, bucket, item) in items {
        match bucket {
            Bucket::ResolvedItems if item.is_inexact => open.close(&item.text),
            Bucket::ResolvedItems => drop(open.close_equal(&item.text)),
            _ => {
                open.take(bucket, |it| it.check.is_some() && it.check == item.check);
                open.insert(bucket, item.clone());
            }
        }
    }
    open
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::sessions::fold::tests::{fold_onto, session};

    /// Each list of events is a session, a minute after the one before.
    fn state(sessions: Value) -> ProjectState {
        let at = |minute: usize| Timestamp::UNIX_EPOCH + TimeDelta::minutes(minute as i64);
        let fold = |(minute, events): (usize, &Value)| {
            let mut events = events.as_array().unwrap().clone();
            for event in &mut events {
                event.as_array_mut().unwrap().resize(3, json!({}));
                event[2]["occurred_at"] = json!(at(minute));
            }
            (session(), Arc::new(fold_onto(Fold::default(), &events)))
        };
        let sessions = Vec::from_iter(sessions.as_array().unwrap().iter().enumerate().map(fold).rev());
        ProjectState::new(Vec::new(), &sessions, at(60))
    }

    fn texts(items: &[StateItem]) -> Vec<&str> {
        items.iter().map(|it| it.text.as_str()).collect()
    }

    #[test]
    fn a_task_is_closed_from_another_session() {
        let state = state(json!([[["todo", "Add tests for login\nWrite the docs"]], [["resolved", "login tests"]]]));
        assert_eq!(texts(&state.tasks), ["Write the docs"]);
    }

    #[test]
    fn a_failure_ends_when_its_check_passes_in_another_session() {
        let run = |check, code| json!(["command", check, { "checks": check, "exit_code": code }]);
        let state = state(json!([[run("pytest -m browser", "1"), run("mypy", "1")], [run("pytest", "0")]]));
        assert_eq!(texts(&state.failures), ["Command failed: mypy"]);
    }

    #[test]
    fn a_throwaway_commands_failure_stays_in_its_session() {
        assert!(state(json!([[["command", "ls nope", { "exit_code": "2" }]]])).failures.is_empty());
    }

    #[test]
    fn a_reversed_decision_gives_way() {
        let state =
            state(json!([[["decision", "Use Celery for the jobs."]], [["decision", "Use RQ instead of Celery."]]]));
        assert_eq!(Vec::from_iter(state.rules.iter().map(|it| &it.text)), ["Use RQ instead of Celery."]);
    }

    #[test]
    fn what_an_old_answer_left_to_do_is_dropped() {
        let left = |what| json!([["turn_end", format!("We still need {what}.")]]);
        let state = state(json!([left("one"), left("two"), left("three"), left("four")]));
        assert_eq!(texts(&state.tasks), ["We still need four.", "We still need three.", "We still need two."]);
    }
}
