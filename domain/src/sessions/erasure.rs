//! Decides which events and labels an erasure removes, and builds the notices that record it.
//!
//! To the user, a prompt, the decision extracted from it, the memory of that decision and a title that quotes it are
//! one thing. So an erasure matches by text, across all sessions of a project.

use std::collections::{BTreeSet, HashSet};

use serde_json::Value;

use super::{
    Session,
    event::{CONTENT_ERASED, Event, EventDraft},
    reading::{Kind, lines},
    stated,
};
use crate::{
    Code, Result,
    core::limits::{self, LABEL_CHARS_MAX},
    orgs::content_policy::Rules,
    text::{
        self,
        phrases::{self, Phrases},
        script, sentences,
    },
};

/// The most sequence numbers in one request, and in one notice.
const SEQUENCES_MAX: usize = 10_000;
/// A shorter statement could occur in other text by chance, so it only matches a whole sentence.
const QUOTED_WORDS_MIN: usize = 4;
/// A title that has this many words of a text in a row quotes it.
const TITLE_WORDS_MIN: usize = 3;
/// With more hints than this, reading every event costs less than searching for each hint in Postgres.
const HINTS_MAX: usize = 20;

#[derive(Debug, Clone)]
pub enum Erasure {
    Events(BTreeSet<u64>),
    /// The events that contain this text as whole words, in any letter case.
    Containing(String),
    All,
}

impl Erasure {
    pub fn parse(sequences: Option<Vec<u64>>, containing: Option<&str>, all: bool) -> Result<Self> {
        match (sequences, containing, all) {
            (Some(list), None, false) if !list.is_empty() => {
                limits::at_most_items("sequences", list.len(), SEQUENCES_MAX)
                    .map(|()| Self::Events(list.into_iter().collect()))
            }
            (None, Some(text), false) => {
                Ok(Self::Containing(limits::required("containing", text, LABEL_CHARS_MAX)?.into()))
            }
            (None, None, true) => Ok(Self::All),
            _ => Err(Code::BrokenRule.because("say what to erase, by just one of `sequences`, `containing` and `all`")),
        }
    }

    /// The sequence numbers that `names` could match: from after the first number up to and including the second.
    pub fn span(&self, session: &Session) -> Result<(u64, u64)> {
        let within = |it: Option<&u64>| limits::within("sequences", it.copied().unwrap_or(0), 1..=session.head.count);
        match self {
            Self::Events(named) => Ok((within(named.first())? - 1, within(named.last())?)),
            Self::Containing(_) => Ok((0, 0)),
            Self::All => Ok((0, session.head.count)),
        }
    }

    /// Whether the request selects this event of the target session directly, regardless of its text.
    pub fn names(&self, event: &Event) -> Result<bool> {
        match self {
            Self::Events(named) if named.contains(&event.sequence) && is_notice(event) => {
                Err(Code::BrokenRule.at("sequences", format!("names {}, the notice of an erasure", event.sequence)))
            }
            Self::Events(named) => Ok(named.contains(&event.sequence) && !event.is_erased()),
            Self::Containing(_) => Ok(false),
            Self::All => Ok(!is_notice(event) && !event.is_erased()),
        }
    }
}

fn is_notice(event: &Event) -> bool {
    event.header.event_type == CONTENT_ERASED
}

fn kind(event: &Event) -> Kind {
    Kind::of(&event.header.event_type)
}

pub fn is_prompt(event: &Event) -> bool {
    kind(event) == Kind::Request
}

/// Whether the coding tool's transcript also holds the event's text.
pub fn is_in_transcript(event: &Event) -> bool {
    matches!(kind(event), Kind::Request | Kind::TurnEnd)
}

/// The texts whose copies must be erased too.
#[derive(Debug, Clone, Default)]
pub struct Texts {
    /// The phrase that the user asked to erase.
    pub phrase: Option<String>,
    /// Decisions and constraints.
    pub statements: Vec<String>,
    /// The content of other erased events. The same prompt may have been given twice, so only titles count as copies.
    pub contents: Vec<String>,
}

impl Texts {
    /// Adds the texts of an event that the request selected directly.
    pub fn add(&mut self, event: &Event) {
        let content = event.body.content.clone();
        match kind(event) {
            Kind::Decision | Kind::Constraint => self.statements.push(content),
            Kind::Request => {
                self.statements.extend(stated::in_prompt(&content).into_iter().map(|statement| statement.text));
                self.contents.push(content);
            }
            _ => self.contents.push(content),
        }
    }
}

/// Finds the copies of `Texts`.
#[derive(Debug, Clone)]
pub struct Copies {
    phrase: Phrases,
    statements: HashSet<u64>,
    long_statements: Phrases,
    /// The words of each statement and content.
    quotable: Vec<Vec<String>>,
    hints: Option<Vec<String>>,
}

impl Copies {
    pub fn of(Texts { phrase, statements, contents }: &Texts) -> Result<Self> {
        let statements =
            Vec::from_iter(statements.iter().map(|it| sentences::without_full_stop(it)).filter(|it| !it.is_empty()));
        let long = statements.iter().copied().filter(|it| text::word_count(it) >= QUOTED_WORDS_MIN);
        let hint = |text: &str| {
            let longest = text.split(|c: char| !c.is_ascii_alphanumeric()).max_by_key(|word| word.len());
            longest.filter(|word| !word.is_empty()).map(str::to_ascii_lowercase)
        };
        let hints: Option<Vec<_>> = phrase.as_deref().into_iter().chain(statements.iter().copied()).map(hint).collect();
        Ok(Self {
            phrase: Phrases::new(phrase.as_deref())?,
            statements: statements.iter().map(|it| text::fingerprint(it)).collect(),
            long_statements: Phrases::new(long)?,
            quotable: statements
                .iter()
                .copied()
                .chain(contents.iter().map(String::as_str))
                .map(phrases::words)
                .collect(),
            hints: hints.filter(|it| it.len() <= HINTS_MAX),
        })
    }

    /// A prefilter: every event that is a copy contains one of these lower-case ASCII words. `None` if there is no such
    /// list.
    pub fn hints(&self) -> Option<&[String]> {
        self.hints.as_deref()
    }

    pub fn are_in_event(&self, event: &Event) -> bool {
        if event.is_erased() || is_notice(event) {
            return false;
        }
        let body = &event.body;
        let is_in_fields = |phrases: &Phrases| {
            body.metadata.iter().any(|(key, value)| phrases.are_in(key) || phrases.are_in(value))
                || body.data.iter().any(|(key, value)| phrases.are_in(key) || json_contains(value, phrases))
        };
        let is_read_from_it = || {
            let mut read = stated::in_prompt(&body.content).into_iter();
            read.any(|statement| self.statements.contains(&text::fingerprint(&statement.text)))
        };
        // "Do not use Redis for the cache" contains "Use Redis for the cache", but is a different decision.
        let may_quote = !matches!(kind(event), Kind::Decision | Kind::Constraint);
        self.are_in_statement(&body.content)
            || is_in_fields(&self.phrase)
            || is_in_fields(&self.long_statements)
            || (may_quote && self.long_statements.are_in(&body.content))
            || (is_prompt(event) && !self.statements.is_empty() && is_read_from_it())
    }

    /// Checks a decision or constraint, or the memory that was stored from one.
    pub fn are_in_statement(&self, content: &str) -> bool {
        let is_one = |part: &str| self.statements.contains(&text::fingerprint(part));
        let has_one = || {
            is_one(content)
                || lines(content).into_iter().any(is_one)
                || sentences::split(content).iter().any(|it| is_one(it))
        };
        self.phrase.are_in(content) || (!self.statements.is_empty() && has_one())
    }

    /// Checks a session's metadata or a checkpoint's reason.
    pub fn are_in_label(&self, label: &str) -> bool {
        self.are_in_statement(label) || self.long_statements.are_in(label)
    }

    /// Checks a title. Titles are short, so a partial quote counts as a copy.
    pub fn are_in_title(&self, title: &str) -> bool {
        let words = phrases::words(title.trim_end_matches(super::FORK_TITLE_END));
        let least = if title.contains(script::is_unspaced) { 2 * TITLE_WORDS_MIN } else { TITLE_WORDS_MIN };
        let run = least.min(words.len()).max(1);
        // A run such as "in the new" occurs in many texts by chance.
        let is_distinctive =
            |run: &&[String]| run.iter().filter(|word| !text::is_stop_word(word)).count() >= run.len().min(2);
        let runs = HashSet::<_>::from_iter(words.windows(run).filter(is_distinctive));
        self.are_in_label(title) || self.quotable.iter().flat_map(|text| text.windows(run)).any(|it| runs.contains(it))
    }

    /// Removes copies from the session's title and metadata. Returns whether either changed. `made_of_erased` are the
    /// titles that the erased prompts would give.
    pub fn remove_from_labels(&self, session: &mut Session, made_of_erased: &HashSet<String>) -> bool {
        let entries = session.metadata.len();
        session.metadata.retain(|key, value| !self.are_in_label(key) && !self.are_in_label(value));
        let holds_copy = match session.has_hooks_title() {
            _ if made_of_erased.contains(session.title.trim_end_matches(super::FORK_TITLE_END)) => true,
            true => self.phrase.are_in(&session.title),
            false => self.are_in_title(&session.title),
        };
        let is_quoting = session.title != session.default_title() && holds_copy;
        if is_quoting {
            session.title = session.default_title();
        }
        is_quoting || session.metadata.len() < entries
    }
}

fn json_contains(value: &Value, phrases: &Phrases) -> bool {
    match value {
        Value::String(it) => phrases.are_in(it),
        Value::Number(it) => phrases.are_in(&it.to_string()),
        Value::Array(items) => items.iter().any(|it| json_contains(it, phrases)),
        Value::Object(fields) => fields.iter().any(|(key, it)| phrases.are_in(key) || json_contains(it, phrases)),
        _ => false,
    }
}

pub fn notices(sequences: &[u64], rules: &Rules) -> impl Iterator<Item = EventDraft> {
    let data = |part: &[u64]| [("sequences".into(), part.into())].into_iter().collect();
    sequences.chunks(SEQUENCES_MAX).map(move |part| EventDraft::of_service(CONTENT_ERASED, None, data(part), rules))
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use uuid::Uuid;

    use super::*;
    use crate::{core::time::Timestamp, sessions::fold::tests::session};

    const DECISION: &str = "We decided to dismiss Olaf in March.";

    fn event(event_type: &str, content: &str) -> Event {
        let request = serde_json::from_value(json!({ "event_type": event_type, "content": content })).unwrap();
        let draft = EventDraft::new(request, &Rules::standard()).unwrap();
        draft.append_to(&mut session(), Uuid::nil().into(), [0; 32], Timestamp::UNIX_EPOCH)
    }

    fn copies_of(event_type: &str, content: &str) -> Copies {
        let mut texts = Texts::default();
        texts.add(&event(event_type, content));
        Copies::of(&texts).unwrap()
    }

    #[test]
    fn erasing_a_decision_erases_the_prompt_that_stated_it() {
        let prompt = event("user_prompt", "Add paging. We decided to\ndismiss Olaf in March. Never log keys.");
        assert!(copies_of("decision", DECISION).are_in_event(&prompt));
    }

    #[test]
    fn erasing_an_item_of_a_prohibition_erases_its_prompt() {
        let prompt = event("user_prompt", "Never:\n- retry a payment\n- drop a table");
        assert!(copies_of("constraint", "Never: drop a table").are_in_event(&prompt));
    }

    #[test]
    fn erasing_a_prompt_erases_its_decisions() {
        assert!(
            copies_of("user_prompt", &format!("Add paging. {DECISION}")).are_in_event(&event("decision", DECISION))
        );
    }

    #[test]
    fn a_prompt_that_was_given_again_stays() {
        let prompt = "Run all of the tests again.";
        assert!(!copies_of("user_prompt", prompt).are_in_event(&event("user_prompt", prompt)));
    }

    #[test]
    fn a_decision_that_only_holds_its_words_stays() {
        let other = event("decision", "Do not use Redis for the cache.");
        assert!(!copies_of("decision", "Use Redis for the cache.").are_in_event(&other));
    }

    #[test]
    fn a_short_decision_is_not_looked_for_within_sentences() {
        assert!(!copies_of("decision", "Use Redis").are_in_event(&event("note", "Others use Redis too.")));
    }

    #[test]
    fn a_title_that_quotes_a_part_is_a_copy() {
        for title in ["Plan: dismiss Olaf in spring", "Olaf", "Dismiss Olaf branch branch"] {
            assert!(copies_of("decision", DECISION).are_in_title(title), "{title}");
        }
    }

    #[test]
    fn a_title_that_shares_only_small_words_stays() {
        assert!(!copies_of("decision", "Keep the keys in the vault.").are_in_title("Bugs in the vault"));
    }

    #[test]
    fn a_hooks_title_stays_though_a_prompt_names_the_project() {
        let mut session =
            Session { title: "Web shop in claude-code".into(), source: "claude-code".into(), ..session() };
        assert!(
            !copies_of("user_prompt", "Set up the web shop in Docker.")
                .remove_from_labels(&mut session, &HashSet::new())
        );
    }

    #[test]
    fn a_title_that_shares_a_word_stays() {
        assert!(!copies_of("decision", DECISION).are_in_title("Releases in March and April"));
    }
}
