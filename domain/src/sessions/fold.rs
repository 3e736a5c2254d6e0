//! A session's state, folded from its events. Its size is bounded, so a checkpoint costs the same at any log length.

use std::collections::{BTreeMap, HashSet};

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};

use super::{
    checks,
    event::Event,
    outcome,
    reading::{Kind, lines},
    run_events,
    turn::Turn,
};
use crate::{
    core::time::Timestamp,
    named_enum,
    text::{self, terms},
    workflows::run::RunState,
};

const ITEM_CHARS_MAX: usize = 2_000;
const STALE_AFTER: TimeDelta = TimeDelta::days(7);
/// The word overlap (Dice coefficient) that a resolution needs to close an item that it does not repeat exactly.
const RESOLVING_OVERLAP: f32 = 0.6;
/// The most items per event that are matched by word overlap, since each match scans every open item.
const INEXACT_RESOLUTIONS_MAX: usize = 8;
const PASSED_CHECKS_MAX: usize = 50;
/// The tie of the tasks that a final answer leaves to do.
const LOOSE_END: u64 = 1;
/// A shorter answer, such as "Committed.", leaves those tasks as they are.
const FULL_ANSWER_BYTES_MIN: usize = 200;

named_enum! {
    /// In the order in which they matter to an agent that resumes.
    Bucket {
        Requests = "requests",
        OpenTasks = "open_tasks",
        Constraints = "constraints",
        Decisions = "decisions",
        Failures = "failures",
        ChangedFiles = "changed_files",
        ImportantArtifacts = "important_artifacts",
        Notes = "notes",
        ResolvedItems = "resolved_items",
        ExternalReferences = "external_references",
        Commands = "commands",
    }
}

impl Bucket {
    const OPEN: [Self; 3] = [Self::OpenTasks, Self::Failures, Self::Notes];

    /// Past this count, the least recently seen item is evicted. Its event stays in the log.
    fn items_max(self) -> usize {
        match self {
            Self::Requests => 3,
            Self::OpenTasks | Self::Constraints | Self::Decisions => 1_000,
            _ => 200,
        }
    }

    /// The deduplication key. Paths, commands and links keep their case: `Makefile` is not `makefile`.
    fn key(self, text: &str) -> u64 {
        match self {
            Self::ChangedFiles | Self::Commands | Self::ExternalReferences => {
                xxhash_rust::xxh3::xxh3_64(text::one_line(text).as_bytes())
            }
            _ => text::fingerprint(text),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct StateItem {
    pub text: String,
    key: u64,
    /// Higher for an item that was seen later.
    pub recency: u64,
    pub seen_at: Timestamp,
    pub untrusted: bool,
    /// The key of the item's command, task or task list, by which a later event can replace or close it.
    tie: Option<u64>,
    /// For a failure, the check that must pass to end it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) check: Option<String>,
    /// A rule that does not hold for the project's other sessions.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) is_for_session: bool,
    /// A resolution that matched nothing here, and may be meant for another session's item.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) is_inexact: bool,
}

/// Stored as JSON, under these names. State that cannot be read is folded again from the events.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Fold {
    /// Each bucket's items, in the order in which they were first seen.
    buckets: BTreeMap<Bucket, Vec<StateItem>>,
    overflowed: BTreeMap<Bucket, usize>,
    clock: u64,
    #[serde(default)]
    pub run: RunState,
    #[serde(default)]
    pub turn: Turn,
    /// The checks that passed last, each with its time. They end failures in the project's other sessions.
    #[serde(default)]
    pub(super) passed: Vec<(String, Timestamp)>,
    /// The workflow run's current step, as one line. The code that displays the state fills it in.
    #[serde(skip)]
    pub step: String,
}

pub type Lists = BTreeMap<Bucket, Vec<String>>;

#[derive(Debug, Clone, Default, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Difference {
    pub added: BTreeMap<Bucket, Vec<String>>,
    pub dropped: BTreeMap<Bucket, Vec<String>>,
}

impl Fold {
    pub fn items(&self, bucket: Bucket) -> &[StateItem] {
        self.buckets.get(&bucket).map_or(&[], Vec::as_slice)
    }

    /// How many items were evicted because the bucket was full.
    pub fn overflowed(&self, bucket: Bucket) -> usize {
        self.overflowed.get(&bucket).copied().unwrap_or(0)
    }

    pub fn all(&self) -> impl Iterator<Item = (Bucket, &StateItem)> {
        self.buckets.iter().flat_map(|(bucket, items)| items.iter().map(|item| (*bucket, item)))
    }

    pub fn apply(&mut self, event: &Event) {
        if event.header.event_type.starts_with(run_events::EVENT_PREFIX) {
            return self.run.apply(event);
        }
        self.turn.apply(event);
        if event.is_erased() || event.body.is_of_previous() {
            return;
        }
        let tie = |key| event.field(key).map(|name| Bucket::Commands.key(name));
        let kind = Kind::of(&event.header.event_type);
        match kind {
            Kind::Request => self.add(Bucket::Requests, [event.body.content.as_str()], None, event),
            Kind::TurnEnd => return self.note_loose_ends(event),
            Kind::Decision => self.add(Bucket::Decisions, event.items(), None, event),
            Kind::Constraint => self.add(Bucket::Constraints, event.items(), None, event),
            Kind::Failure => self.add(Bucket::Failures, event.items(), None, event),
            Kind::Artifact => self.add(Bucket::ImportantArtifacts, event.items(), None, event),
            Kind::Link if event.links().is_empty() => self.add(Bucket::ExternalReferences, event.items(), None, event),
            Kind::Link => {}
            Kind::Note => self.add(Bucket::Notes, event.items(), None, event),
            Kind::Pressure => {
                let said = Some(event.body.content.as_str()).filter(|it| !it.is_empty()).or(event.field("reason"));
                self.add(Bucket::Notes, said, None, event);
            }
            Kind::FileChange => {
                self.add(Bucket::ChangedFiles, event.paths(), None, event);
                self.add(Bucket::ImportantArtifacts, event.paths(), None, event);
            }
            Kind::Task => {
                self.take_tied(Bucket::OpenTasks, tie("task_id"));
                self.add(Bucket::OpenTasks, event.items(), tie("task_id"), event);
            }
            Kind::TaskList => {
                let list = tie("list").or(Some(0));
                let done = lines(event.field("done").unwrap_or_default());
                self.take_tied(Bucket::OpenTasks, list);
                for task in &done {
                    self.close_equal(task);
                }
                self.add(Bucket::ResolvedItems, done, None, event);
                self.add(Bucket::OpenTasks, lines(&event.body.content), list, event);
            }
            Kind::Resolved => self.resolve(tie("task_id"), event),
            Kind::Command => {
                self.add(Bucket::Commands, [event.command()], None, event);
                self.record_command_outcome(event.command(), event);
            }
            Kind::Run => {
                self.record_command_outcome(event.field("framework").unwrap_or(&event.header.event_type), event)
            }
        }
        self.add(Bucket::ExternalReferences, event.links(), None, event);
    }

    fn add<'a>(&mut self, bucket: Bucket, texts: impl IntoIterator<Item = &'a str>, tie: Option<u64>, event: &Event) {
        for text in texts.into_iter().filter(|text| !text.is_empty()) {
            let item = StateItem { tie, ..StateItem::of_event(bucket, text, event) };
            self.insert(bucket, item);
        }
    }

    pub(super) fn insert(&mut self, bucket: Bucket, item: StateItem) {
        self.clock += 1;
        let item = StateItem { recency: self.clock, ..item };
        let items = self.buckets.entry(bucket).or_default();
        match items.iter_mut().find(|known| known.key == item.key) {
            Some(known) => *known = item,
            None => items.push(item),
        }
        if items.len() > bucket.items_max() {
            let oldest = items.iter().map(|item| item.recency).min();
            items.retain(|item| Some(item.recency) != oldest);
            *self.overflowed.entry(bucket).or_default() += usize::from(bucket != Bucket::Requests);
        }
    }

    /// Adds the items that it lacks, as older than all of its own. `older` is newest first.
    pub(super) fn add_older(&mut self, mut older: Vec<(Bucket, StateItem)>) {
        let own = HashSet::<_>::from_iter(self.all().map(|(_, item)| item.key));
        older.retain(|(_, item)| !own.contains(&item.key));
        let count = older.len() as u64;
        self.clock += count;
        self.buckets.values_mut().flatten().for_each(|item| item.recency += count);
        for ((bucket, item), recency) in older.into_iter().zip((1..=count).rev()) {
            self.buckets.entry(bucket).or_default().insert(0, StateItem { recency, ..item });
        }
    }

    pub(super) fn take(&mut self, bucket: Bucket, is_it: impl Fn(&StateItem) -> bool) -> Vec<StateItem> {
        self.buckets.get_mut(&bucket).map_or_else(Vec::new, |items| items.extract_if(.., |item| is_it(item)).collect())
    }

    fn take_tied(&mut self, bucket: Bucket, tie: Option<u64>) -> Vec<StateItem> {
        self.take(bucket, |item| tie.is_some() && item.tie == tie)
    }

    /// Without task tools, an agent's final answer is where it says what is left to do.
    fn note_loose_ends(&mut self, event: &Event) {
        let left = outcome::left_to_do(&event.body.content);
        if !left.is_empty() || event.body.content.len() >= FULL_ANSWER_BYTES_MIN {
            self.take_tied(Bucket::OpenTasks, Some(LOOSE_END));
            self.add(Bucket::OpenTasks, left.iter().map(String::as_str), Some(LOOSE_END), event);
        }
    }

    /// The latest outcome of a command, or of its checks, replaces the one before.
    fn record_command_outcome(&mut self, command: &str, event: &Event) {
        let Some(failed) = event.command_failed() else { return };
        let tie = Some(Bucket::Commands.key(command));
        let own_checks =
            Vec::from_iter(event.checks().into_iter().take(PASSED_CHECKS_MAX).map(|it| text::shorten(it, 300)));
        // In a list that fails, the checks after the failing one have not run, so the last is the one to wait for.
        let ran = own_checks.get(if failed { own_checks.len().saturating_sub(1) } else { 0 }..).unwrap_or_default();
        let is_rerun = |check: &String| ran.iter().any(|it| checks::covers(it, check));
        self.take(Bucket::Failures, |item| item.tie == tie || item.check.as_ref().is_some_and(is_rerun));
        if failed {
            let named = format!("Command failed: {command}");
            let item = StateItem::of_event(Bucket::Failures, event.field("error").unwrap_or(&named), event);
            self.insert(Bucket::Failures, StateItem { tie, check: ran.last().cloned(), ..item });
        } else {
            self.passed.retain(|(check, _)| !is_rerun(check));
            self.passed.extend(ran.iter().map(|check| (check.clone(), event.occurred_at())));
            self.passed.drain(..self.passed.len().saturating_sub(PASSED_CHECKS_MAX));
        }
    }

    fn resolve(&mut self, task: Option<u64>, event: &Event) {
        let tied = self.take_tied(Bucket::OpenTasks, task);
        let items = event.items();
        let mut elsewhere: Vec<_> = items.iter().filter(|item| !self.close_equal(item)).collect();
        elsewhere.truncate(INEXACT_RESOLUTIONS_MAX);
        elsewhere.retain(|item| !self.close_best_match(item));
        for text in items.iter().copied().chain(tied.iter().map(|task| task.text.as_str())) {
            let item = StateItem::of_event(Bucket::ResolvedItems, text, event);
            self.insert(Bucket::ResolvedItems, StateItem { is_inexact: elsewhere.contains(&&text), ..item });
        }
    }

    pub(super) fn close(&mut self, text: &str) {
        let _is_closed = self.close_equal(text) || self.close_best_match(text);
    }

    pub fn has_open_run(&self) -> bool {
        !self.step.is_empty() && !self.step.contains(crate::workflows::run::HAS_ENDED)
    }

    pub(super) fn close_equal(&mut self, text: &str) -> bool {
        let key = text::fingerprint(text);
        Bucket::OPEN.map(|bucket| self.take(bucket, |item| item.key == key).len()) != [0; 3]
    }

    /// Closes one item, if it clearly fits best. "Fix page 1" never closes "Fix page 2".
    fn close_best_match(&mut self, text: &str) -> bool {
        let said: HashSet<_> = terms::words(text).into_iter().collect();
        let overlap = |item: &StateItem| {
            let words: HashSet<_> = terms::words(&item.text).into_iter().collect();
            let is_within = words.is_subset(&said) || (said.len() > 1 && said.is_subset(&words));
            let share = 2.0 * said.intersection(&words).count() as f32 / (said.len() + words.len()).max(1) as f32;
            if is_within { share } else { 0.0 }
        };
        let open = self.all().filter(|(bucket, _)| Bucket::OPEN.contains(bucket));
        let mut fits: Vec<_> = open.map(|(bucket, item)| (overlap(item), bucket, item.key)).collect();
        fits.sort_by(|a, b| b.0.total_cmp(&a.0));
        if let Some(&(best, bucket, key)) = fits.first()
            && best >= RESOLVING_OVERLAP
            && fits.get(1).is_none_or(|second| second.0 < best)
        {
            return !self.take(bucket, |item| item.key == key).is_empty();
        }
        false
    }

    /// The items added and dropped since an `earlier` state. Empty buckets are left out.
    pub fn since(&self, earlier: &Self) -> Difference {
        let only_in = |one: &Self, other: &Self| {
            let known: HashSet<_> = other.all().map(|(bucket, item)| (bucket, item.key)).collect();
            let mut lists = Lists::new();
            for (bucket, item) in one.all().filter(|(bucket, item)| !known.contains(&(*bucket, item.key))) {
                lists.entry(bucket).or_default().push(item.text.clone());
            }
            lists
        };
        Difference { added: only_in(self, earlier), dropped: only_in(earlier, self) }
    }
}

impl StateItem {
    pub(super) fn new(bucket: Bucket, text: &str, seen_at: Timestamp) -> Self {
        Self {
            text: text::shorten(text, ITEM_CHARS_MAX),
            key: bucket.key(text),
            recency: 0,
            seen_at,
            untrusted: false,
            tie: None,
            check: None,
            is_for_session: false,
            is_inexact: false,
        }
    }

    fn of_event(bucket: Bucket, text: &str, event: &Event) -> Self {
        Self {
            untrusted: event.is_untrusted(),
            is_for_session: event.is_for_session(),
            ..Self::new(bucket, text, event.occurred_at())
        }
    }

    pub(super) fn is_loose_end(&self) -> bool {
        self.tie == Some(LOOSE_END)
    }

    /// For a failure: whether it is a command's, and not one that was reported in words.
    pub(super) fn is_of_command(&self) -> bool {
        self.tie.is_some()
    }

    /// What follows the item where a model reads it.
    pub(super) fn marks(&self, bucket: Bucket, now: Timestamp) -> String {
        let marks = [(self.untrusted, " (untrusted)"), (self.is_stale(bucket, now), " (stale)")];
        marks.into_iter().filter_map(|(applies, mark)| applies.then_some(mark)).collect()
    }

    pub fn is_stale(&self, bucket: Bucket, now: Timestamp) -> bool {
        Bucket::OPEN.contains(&bucket) && now - self.seen_at >= STALE_AFTER
    }
}

#[cfg(test)]
pub(crate) mod tests {
    use proptest::prelude::*;
    use serde_json::{Value, json};
    use uuid::Uuid;

    use super::*;
    use crate::{
        identity::agent::{Agent, Registration},
        orgs::content_policy::Rules,
        sessions::{NewSession, Session, event::EventDraft},
    };

    pub fn session() -> Session {
        let registration = Registration { name: "scout".into(), org: "acme".into(), ..Default::default() };
        let author = Agent::new(registration, Uuid::nil().into(), Timestamp::UNIX_EPOCH).unwrap();
        Session::new(
            NewSession::default(),
            &author,
            Default::default(),
            &Rules::standard(),
            Uuid::nil().into(),
            Timestamp::UNIX_EPOCH,
        )
        .unwrap()
    }

    /// Each event is `[type, content, metadata?]`.
    pub fn events_of(events: &[Value]) -> Vec<Event> {
        let mut session = session();
        let append = |event: &Value| {
            let request = json!({ "event_type": event[0], "content": event[1], "metadata": event[2] });
            let draft = EventDraft::new(serde_json::from_value(request).unwrap(), &Rules::standard()).unwrap();
            let now = draft.body.occurred_at().unwrap_or(Timestamp::UNIX_EPOCH);
            draft.append_to(&mut session, Uuid::nil().into(), [0; 32], now)
        };
        events.iter().map(append).collect()
    }

    pub fn fold_onto(mut fold: Fold, events: &[Value]) -> Fold {
        events_of(events).iter().for_each(|event| fold.apply(event));
        fold
    }

    #[track_caller]
    fn check(events: Value, bucket: Bucket, expected: &[&str]) {
        let fold = fold_onto(Fold::default(), events.as_array().unwrap());
        assert_eq!(fold.items(bucket).iter().map(|item| item.text.as_str()).collect::<Vec<_>>(), expected);
    }

    #[test]
    fn a_resolution_closes_an_equal_item_or_one_clear_best_match() {
        let tasks = ["Add tests for login", "Update latest docs", "Fix page 1", "Fix page 2"];
        for (said, closed) in [
            ("test", None),
            ("fix page", None),
            ("Fix page 3", None),
            ("Add tests for signup", None),
            ("fix  PAGE 2.", Some(3)),
            ("login tests", Some(0)),
            ("Updated the latest docs today", Some(1)),
        ] {
            let left: Vec<_> =
                tasks.iter().enumerate().filter(|(at, _)| Some(*at) != closed).map(|(_, task)| *task).collect();
            check(json!([["todo", tasks.join("\n")], ["resolved", said]]), Bucket::OpenTasks, &left);
        }
    }

    #[test]
    fn a_commands_latest_outcome_replaces_earlier_ones() {
        let run = |command, code, error| json!(["command", command, { "exit_code": code, "error": error }]);
        let events = json!([
            run("make", "2", "first"),
            run("cargo test", "1", ""),
            run("make", "2", "second"),
            run("ls", "0", "")
        ]);
        check(events, Bucket::Failures, &["Command failed: cargo test", "second"]);
        check(json!([run("make", "2", "first"), run("make", "0", "")]), Bucket::Failures, &[]);
    }

    #[test]
    fn a_task_list_replaces_only_its_own_tasks() {
        let events = json!([
            ["task_list", "Old\nCarried", { "list": "yesterday" }],
            ["task_list", "One\nTwo\nDropped", { "list": "today" }],
            ["todo", "Numbered", { "task_id": "7" }],
            ["task_list", "Two\nThree", { "list": "today", "done": "One\nCarried" }],
            ["resolved", "", { "task_id": "7" }],
        ]);
        check(events.clone(), Bucket::OpenTasks, &["Old", "Two", "Three"]);
        check(events, Bucket::ResolvedItems, &["One", "Carried", "Numbered"]);
    }

    #[test]
    fn paths_are_single_tokens_and_only_lists_split_at_commas() {
        let events = json!([
            ["file_change", "Makefile"],
            ["file_change", "Tidied the router"],
            ["file_change", "Edited `src/a.rs` and b.py, e.g. today."],
            ["file_change", "", { "files": "c d.txt, e", "path": "f,g" }],
        ]);
        check(events, Bucket::ChangedFiles, &["Makefile", "src/a.rs", "b.py", "f,g", "c d.txt", "e"]);
    }

    #[test]
    fn a_link_is_extracted_without_its_punctuation() {
        check(
            json!([["note", "See [it](https://a.example/b)."]]),
            Bucket::ExternalReferences,
            &["https://a.example/b"],
        );
    }

    #[test]
    fn a_full_bucket_evicts_the_least_recently_seen_item() {
        let events: Vec<_> = (0..200).chain([0, 200]).map(|number| json!(["note", format!("Note {number}")])).collect();
        let fold = fold_onto(Fold::default(), &events);
        let kept = |text: &str| fold.items(Bucket::Notes).iter().any(|item| item.text == text);
        assert!(kept("Note 0"));
        assert!(!kept("Note 1"));
        assert_eq!(fold.overflowed(Bucket::Notes), 1);
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn saved_state_and_the_later_events_equal_all_the_events(
            events in prop::collection::vec(("todo|resolved|failure|note|command|task_list|path|user_prompt|turn_end", "[abé ,\n]{0,8}", "0|1|"), 0..20),
            cut in 0_usize..20,
        ) {
            let events: Vec<_> = events.iter().map(|(kind, text, code)| json!([kind, text, { "exit_code": code, "checks": text, "output": text }])).collect();
            let before = events.get(..cut).unwrap_or(&events);
            let saved = serde_json::to_vec(&fold_onto(Fold::default(), before)).unwrap();
            let mut resumed: Fold = serde_json::from_slice(&saved).unwrap();
            events_of(&events).iter().skip(cut).for_each(|event| resumed.apply(event));
            prop_assert_eq!(resumed, fold_onto(Fold::default(), &events));
        }
    }
}
