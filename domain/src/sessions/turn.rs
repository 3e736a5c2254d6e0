//! Follows one turn of a coding agent through its events: the request, what it changed, and the errors that it got
//! past.

use std::collections::{BTreeSet, HashSet};

use serde::{Deserialize, Serialize};

use super::{
    checks::{self, CAUSE},
    errors,
    event::{Event, Privacy, SHARED},
    outcome::{Fix, Outcome},
    prompts,
    reading::Kind,
};
use crate::text;

/// Metadata of a command: its commits, each as its hash and subject on one line.
pub const COMMITS: &str = "commits";
const REQUEST_CHARS_MAX: usize = 600;
const LINE_CHARS_MAX: usize = 160;
const REQUESTS_MAX: usize = 3;
const PROMPTS_MAX: usize = 100;
const FILES_MAX: usize = 30;
const COMMITS_MAX: usize = 10;
const ATTEMPTS_MAX: usize = 8;
const FIXES_MAX: usize = 5;
/// How many edits, and how many commands, are named as a fix.
const REMEDIES_MAX: usize = 5;
/// When one of these fails, the agent has only looked in the wrong place.
const LOOKERS: &str = "ls cat head tail grep rg find sed awk wc cd stat file which echo diff jq tree test";
/// A command with one of these words changes something, so it may be what fixed an error.
const CHANGING_WORDS: &str = "install add update upgrade ci sync tidy get migrate makemigrations generate clean prune rm mv \
    cp ln chmod mkdir fmt format --fix --write start restart up kill pkill reset init rebuild createdb";

/// Stored as JSON, under these names.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Turn {
    /// Sequence numbers mean something only in this session, so a fork starts afresh.
    session: String,
    /// The last request of an earlier turn that said what it was about.
    topic: Option<Noted>,
    is_topic_shared: bool,
    /// All of its prompts, also those that `requests` leaves out as repeats or as too many.
    prompts: Vec<u64>,
    requests: Vec<Noted>,
    files: Vec<Noted>,
    commits: Vec<Noted>,
    failing: Vec<Attempt>,
    fixed: Vec<Attempt>,
}

/// A text, with the event that it is from.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Noted {
    text: String,
    sequence: u64,
}

/// A command that failed, and what has been done since.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Attempt {
    command: Noted,
    check: Option<String>,
    cause: String,
    edits: Vec<Noted>,
    commands: Vec<Noted>,
    /// The command has since failed in another way, so later work is not about this error.
    is_past: bool,
}

impl Noted {
    fn new(text: &str, chars: usize, event: &Event) -> Self {
        Self {
            text: text::shorten(&text::one_line(text::first_chars(text, 2 * chars)), chars),
            sequence: event.sequence,
        }
    }

    fn add_to(&self, list: &mut Vec<Self>, count_max: usize) {
        if list.len() < count_max && !self.text.is_empty() && list.iter().all(|it| it.text != self.text) {
            list.push(self.clone());
        }
    }
}

fn texts(list: &[Noted]) -> Vec<String> {
    list.iter().map(|it| it.text.clone()).collect()
}

fn is_among(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|it| it == word)
}

impl Turn {
    /// The request that has had no answer yet.
    pub fn unanswered(&self) -> Option<&str> {
        self.requests.iter().rev().map(|it| it.text.as_str()).find(|it| prompts::stands_alone(it))
    }

    /// Returns the outcome if the event ends the turn.
    pub fn apply(&mut self, event: &Event) -> Option<Outcome> {
        if event.body.is_of_previous() {
            return None;
        }
        if self.session != event.header.session_id {
            *self = Self { session: event.header.session_id.clone(), ..Self::default() };
        }
        let is_usable = !event.is_erased() && event.header.privacy != Privacy::Sealed;
        match Kind::of(&event.header.event_type) {
            Kind::TurnEnd => return Some(self.end(event)).filter(|_| is_usable),
            Kind::Request if !is_usable => self.topic = None,
            _ if !is_usable => {}
            Kind::Request => {
                self.prompts.drain(..self.prompts.len().saturating_sub(PROMPTS_MAX - 1));
                self.prompts.push(event.sequence);
                // The first says what the turn is about.
                if self.requests.len() == REQUESTS_MAX {
                    self.requests.remove(1);
                }
                Noted::new(&event.body.content, REQUEST_CHARS_MAX, event).add_to(&mut self.requests, REQUESTS_MAX);
            }
            Kind::FileChange => {
                for path in event.paths().into_iter().take(FILES_MAX).map(|it| Noted::new(it, LINE_CHARS_MAX, event)) {
                    path.add_to(&mut self.files, FILES_MAX);
                    self.open_attempts().for_each(|it| path.add_to(&mut it.edits, REMEDIES_MAX));
                }
            }
            Kind::Command => self.follow_command(event),
            _ => {}
        }
        None
    }

    fn open_attempts(&mut self) -> impl Iterator<Item = &mut Attempt> {
        self.failing.iter_mut().filter(|it| !it.is_past)
    }

    fn follow_command(&mut self, event: &Event) {
        for commit in event.field(COMMITS).unwrap_or_default().lines().take(COMMITS_MAX) {
            Noted::new(commit, LINE_CHARS_MAX, event).add_to(&mut self.commits, COMMITS_MAX);
        }
        let command = Noted::new(event.command(), LINE_CHARS_MAX, event);
        let failed = event.command_failed();
        if failed == Some(true) {
            return self.note_failure(command, event);
        }
        let checks = event.checks();
        let is_rerun = |it: &Attempt| match &it.check {
            Some(own) => checks.iter().any(|check| checks::covers(check, own)),
            None => it.command.text == command.text,
        };
        let has_passed = |it: &mut Attempt| failed == Some(false) && (is_rerun(it) || it.is_reworded_as(&command.text));
        for mut attempt in Vec::from_iter(self.failing.extract_if(.., has_passed)) {
            if !attempt.has_remedy() && attempt.is_reworded_as(&command.text) {
                attempt.commands.push(command.clone());
            }
            if attempt.has_remedy() && self.fixed.len() < FIXES_MAX {
                self.fixed.push(attempt);
            }
        }
        let has_changing_word = command.text.split(' ').any(|word| is_among(CHANGING_WORDS, word));
        if (has_changing_word && !command.text.starts_with("git add")) || command.text.contains("sed -i") {
            self.open_attempts().for_each(|it| command.add_to(&mut it.commands, REMEDIES_MAX));
        }
    }

    fn note_failure(&mut self, command: Noted, event: &Event) {
        let check = event.checks().last().map(|it| text::shorten(it, LINE_CHARS_MAX));
        let cause = event.cause();
        let is_throwaway = command.text.split(' ').next().is_none_or(|program| is_among(LOOKERS, program))
            || [" -c ", " -e ", "<<"].iter().any(|script| command.text.contains(script));
        if cause.is_empty() || (check.is_none() && is_throwaway) {
            return;
        }
        let mut is_known = false;
        for earlier in
            self.open_attempts().filter(|it| it.check == check && (check.is_some() || it.command.text == command.text))
        {
            earlier.is_past = !errors::are_same(&earlier.cause, &cause);
            is_known |= !earlier.is_past;
        }
        if !is_known {
            self.failing.drain(..self.failing.len().saturating_sub(ATTEMPTS_MAX - 1));
            self.failing.push(Attempt {
                command,
                check,
                cause,
                edits: Vec::new(),
                commands: Vec::new(),
                is_past: false,
            });
        }
    }

    fn end(&mut self, event: &Event) -> Outcome {
        let Self { session, topic, is_topic_shared, prompts, requests, files, commits, mut failing, fixed } =
            std::mem::take(self);
        let own_topic = requests.iter().rfind(|it| prompts::stands_alone(&it.text)).cloned();
        let is_shared = event.field(SHARED).is_some();
        // What was asked before sharing began stays private.
        let carried = topic.clone().filter(|_| own_topic.is_none() && (is_topic_shared || !is_shared));
        let is_topic_shared = if own_topic.is_some() { is_shared } else { is_topic_shared };
        // A check may be fixed in a later turn.
        failing.retain(|it| it.check.is_some());
        *self = Self { session, topic: own_topic.or(topic), is_topic_shared, failing, ..Self::default() };

        let is_follow_up = carried.is_some();
        let said = BTreeSet::from_iter(prompts.into_iter().chain([event.sequence]));
        let requests = Vec::from_iter(carried.into_iter().chain(requests));
        let of_fixes = fixed.iter().flat_map(|it| it.edits.iter().chain(&it.commands).chain([&it.command]));
        let quoted = requests.iter().chain(&files).chain(&commits).chain(of_fixes).map(|it| it.sequence);
        Outcome {
            events: quoted.chain([event.sequence]).collect(),
            said,
            is_follow_up,
            request: texts(&requests).join(" … "),
            answer: event.body.content.clone(),
            files: texts(&files),
            commits: texts(&commits),
            fixes: fixed.iter().map(Attempt::to_fix).collect(),
        }
    }
}

impl Attempt {
    fn has_remedy(&self) -> bool {
        !self.edits.is_empty() || !self.commands.is_empty()
    }

    /// Whether `command` is the failed one with something added, or run by another program, such as `python3` for
    /// `python`.
    fn is_reworded_as(&self, command: &str) -> bool {
        let words = |text: &'_ str| {
            HashSet::<String>::from_iter(
                text.split([';', '|'])
                    .next()
                    .unwrap_or_default()
                    .split_whitespace()
                    .filter(|it| !it.contains('>'))
                    .map(Into::into),
            )
        };
        let old = words(&self.command.text);
        let new = words(command);
        let arguments = |text: &'_ str| text.split_once(' ').map(|(_, rest)| rest.to_owned());
        let has_other_program = self.cause.contains("not found") && arguments(command) == arguments(&self.command.text);
        // A check with more words is usually a narrower one, unless they set a variable.
        let adds = old.is_subset(&new)
            && (self.check.is_none() || new.difference(&old).any(|it| it.contains('=') && !it.starts_with('-')));
        old != new && old.len() > 1 && (adds || has_other_program)
    }

    fn to_fix(&self) -> Fix {
        Fix {
            command: self.command.text.clone(),
            cause: self.cause.clone(),
            edits: texts(&self.edits),
            commands: texts(&self.commands),
        }
    }
}

impl Event {
    /// The line that names a failed command's error.
    pub fn cause(&self) -> String {
        errors::cause(self.field(CAUSE).or(self.field("output")).or(self.field("error")).unwrap_or_default())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::sessions::fold::tests::events_of;

    const MISSING: &str = "ImportError: No module named yaml";

    fn last_outcome(events: &[Value]) -> Outcome {
        let mut turn = Turn::default();
        let events = [events, &[json!(["turn_end", "Done."])]].concat();
        events_of(&events).iter().filter_map(|event| turn.apply(event)).last().unwrap()
    }

    fn check(error: &str) -> Value {
        json!(["command", "pytest -q", { "checks": "pytest", "exit_code": if error.is_empty() { "0" } else { "1" }, "output": error }])
    }

    fn run(command: &str, error: &str) -> Value {
        json!(["command", command, { "exit_code": if error.is_empty() { "0" } else { "1" }, "output": error }])
    }

    #[test]
    fn what_was_done_between_a_failure_and_its_pass_is_the_fix() {
        let edit = |path| json!(["file_write", path]);
        let steps =
            [edit("a.py"), check(MISSING), run("ls", ""), run("pip install pyyaml", ""), edit("b.txt"), check("")];
        let fix = last_outcome(&steps).fixes.remove(0);
        assert_eq!([fix.cause, fix.edits.concat(), fix.commands.concat()], [MISSING, "b.txt", "pip install pyyaml"]);
    }

    #[test]
    fn each_error_of_one_check_has_its_own_fix() {
        let steps = [
            check(MISSING),
            json!(["file_write", "a.py"]),
            check("KeyError: 'port'"),
            json!(["file_write", "b.py"]),
            check(""),
        ];
        assert_eq!(Vec::from_iter(last_outcome(&steps).fixes.iter().map(|it| it.edits.concat())), ["a.py", "b.py"]);
    }

    #[test]
    fn a_check_may_be_fixed_in_a_later_turn() {
        let steps = [check(MISSING), json!(["turn_end", "It fails."]), json!(["file_write", "a.py"]), check("")];
        assert_eq!(last_outcome(&steps).fixes.len(), 1);
    }

    #[test]
    fn a_command_that_works_with_another_flag_is_its_own_fix() {
        let steps = [run("npm install", "npm error ERESOLVE no tree"), run("npm install --legacy-peer-deps", "")];
        assert_eq!(last_outcome(&steps).fixes[0].commands, ["npm install --legacy-peer-deps"]);
    }

    #[test]
    fn a_pass_with_nothing_done_is_no_fix() {
        assert!(last_outcome(&[check(MISSING), check("")]).fixes.is_empty());
    }

    #[test]
    fn looking_for_a_file_is_no_error() {
        assert!(
            last_outcome(&[run("ls a", "No such file"), json!(["file_write", "a"]), run("ls a", "")]).fixes.is_empty()
        );
    }

    #[test]
    fn a_follow_up_carries_the_request_before_it() {
        let steps = [
            json!(["user_prompt", "Why is the export slow today?"]),
            json!(["turn_end", "No index."]),
            json!(["user_prompt", "ok add it"]),
        ];
        assert_eq!(last_outcome(&steps).request, "Why is the export slow today? … ok add it");
    }
}
