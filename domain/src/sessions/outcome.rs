//! A turn's outcome, and the text of the memory that keeps it.

use std::collections::BTreeSet;

use super::errors;
use crate::text::{
    self,
    sentences::{self, Kind, Sentence},
    terms,
    wording::Wording,
};

/// Every outcome has this tag, so that a recall can keep to them.
pub const TAG: &str = "outcome";
/// Keys of an outcome's `ingest_metadata`, each with sequence numbers. See `Outcome::events` and `Outcome::said`.
pub const EVENTS_KEY: &str = "events";
pub const SAID_KEY: &str = "said";
/// A key of its `ingest_metadata`, if the answer tells little.
pub const MINOR_KEY: &str = "minor";

const REQUEST: &str = "Request: ";
const FILES: &str = "Changed files: ";
const COMMITS: &str = "Commits: ";
const FIXED: &str = "Fixed error: ";
const FAILED_COMMAND: &str = " (from `";
const ANSWER_CHARS_MAX: usize = 12_000;
/// With no change to show, an answer needs this many words of substance.
const ANSWER_WORDS_MIN: usize = 3;
/// An answer with fewer, such as "Committed as 1a2b3c4, and not pushed", does not tell what its session was about.
const TELLING_WORDS_MIN: usize = 10;
const LEFT_TO_DO_MAX: usize = 4;
/// A sentence that opens with one of these says what the agent is about to do.
const NARRATION: &str = "i ll,i will,i m going,i m waiting,i m now,let me,let s,now i,now let,next i,waiting,still waiting,\
    still running,standing by,running,checking,starting,you re welcome,no problem,glad,happy to,anytime,no response,\
    api error,understood,got it,noted,will do,sounds good";
const OPEN_HEADINGS: &str = "next steps,next step,remaining,to do,todo,follow up,follow ups,not done,still open,open items,\
    outstanding,what s left,before you deploy,before merging";
const OPEN_PHRASES: &str = "still need,still needs,still fails,still failing,still open,still to do,remains to,not yet,\
    left to do,as a follow up,i haven t,i have not,next step is";

#[derive(Debug, Clone, Default)]
pub struct Outcome {
    pub request: String,
    /// The turn's own prompt was one such as "thanks" or "go on", so `request` starts with an earlier one.
    pub is_follow_up: bool,
    pub answer: String,
    pub files: Vec<String>,
    pub commits: Vec<String>,
    pub fixes: Vec<Fix>,
    /// The events that it quotes. It is deleted when any of them is erased.
    pub events: BTreeSet<u64>,
    /// The turn's own prompts and its answer. They are erased when it is forgotten.
    pub said: BTreeSet<u64>,
}

/// An error that the agent got past, with what it did meanwhile.
#[derive(Debug, Clone)]
pub struct Fix {
    pub command: String,
    pub cause: String,
    pub edits: Vec<String>,
    pub commands: Vec<String>,
}

impl Outcome {
    /// The memory's text. `None` for a turn that says nothing.
    pub fn text(&self) -> Option<String> {
        let has_changes = !(self.files.is_empty() && self.commits.is_empty() && self.fixes.is_empty());
        let says_something =
            substance(&self.answer) >= if self.is_follow_up { TELLING_WORDS_MIN } else { ANSWER_WORDS_MIN };
        if (self.request.is_empty() && self.answer.is_empty()) || !(has_changes || says_something) {
            return None;
        }
        let mut answer = text::shorten(&self.answer, ANSWER_CHARS_MAX);
        if answer.lines().filter(|line| line.trim_start().starts_with("```")).count() % 2 == 1 {
            answer.push_str("\n```");
        }
        let labelled = |label: &str, text: String| if text.is_empty() { text } else { format!("{label}{text}") };
        let parts = [
            labelled(REQUEST, self.request.clone()),
            answer,
            labelled(FILES, self.files.join(", ")),
            labelled(COMMITS, self.commits.join("; ")),
        ];
        let parts = parts.into_iter().chain(self.fixes.iter().map(Fix::line)).filter(|it| !it.is_empty());
        Some(Vec::from_iter(parts).join("\n\n"))
    }
}

impl Fix {
    fn line(&self) -> String {
        let edits = (!self.edits.is_empty()).then(|| format!("editing {}", self.edits.join(", ")));
        let commands = (!self.commands.is_empty()).then(|| format!("running `{}`", self.commands.join("`, `")));
        let remedy = Vec::from_iter(edits.into_iter().chain(commands)).join(" and ");
        format!("{FIXED}{}{FAILED_COMMAND}{}`), by {remedy}.", self.cause, self.command)
    }
}

/// The parts of an outcome's text.
#[derive(Debug, Clone, Copy)]
pub struct OutcomeText<'a> {
    pub request: &'a str,
    pub answer: &'a str,
    /// The lines of files, commits and fixed errors.
    pub changes: &'a str,
}

impl<'a> OutcomeText<'a> {
    pub fn of(content: &'a str) -> Self {
        let (request, rest) = match content.strip_prefix(REQUEST) {
            Some(rest) => rest.split_once('\n').unwrap_or((rest, "")),
            None => ("", content),
        };
        let is_change = |part: &&str| [FILES, COMMITS, FIXED].iter().any(|label| part.trim_start().starts_with(label));
        let first_change = rest.rsplit("\n\n").take_while(is_change).last();
        let (answer, changes) = rest.split_at(first_change.map_or(rest.len(), |it| text::offset_in(rest, it)));
        Self { request, answer: answer.trim(), changes: changes.trim() }
    }

    /// The line that says how this error was fixed.
    pub fn fix_of(&self, cause: &str) -> Option<&'a str> {
        let fixed_cause = |line: &'a str| Some(line.strip_prefix(FIXED)?.split_once(FAILED_COMMAND)?.0);
        self.changes.lines().find(|line| fixed_cause(line).is_some_and(|it| errors::are_same(it, cause)))
    }

    /// The opening sentences of the answer, or else what was changed.
    pub fn gist(&self, chars: usize) -> String {
        let mut gist = String::new();
        for sentence in statements(text::first_chars(self.answer, 8 * chars)) {
            let longer = format!("{gist} {}", sentence.text.replace("**", ""));
            if longer.chars().count() > chars && 2 * gist.len() > chars {
                break;
            }
            gist = longer;
        }
        if 3 * gist.len() < chars {
            gist = format!("{gist} {}", self.changes);
        }
        text::shorten(&text::one_line(&gist), chars)
    }
}

/// The sentences that are no heading, code, question or narration.
fn statements(answer: &str) -> impl Iterator<Item = Sentence> {
    let is_narration = |sentence: &str| {
        let words = Vec::from_iter(Wording::of(text::first_chars(sentence, 40)).words.into_iter().map(|it| it.lower));
        let opening = format!("{} ", words.join(" "));
        NARRATION.split(',').any(|it| opening.strip_prefix(it).is_some_and(|rest| rest.starts_with(' ')))
    };
    let is_statement = move |it: &Sentence| {
        let is_bold_heading = it.text.starts_with("**") && it.text.ends_with("**") && text::word_count(&it.text) < 5;
        matches!(it.kind, Kind::Prose | Kind::Item)
            && !is_bold_heading
            && !it.text.ends_with('?')
            && !is_narration(&it.text)
    };
    sentences::in_context(answer).into_iter().filter(is_statement)
}

pub fn is_minor(answer: &str) -> bool {
    substance(answer) < TELLING_WORDS_MIN
}

/// How many words of substance it has. A long answer, or one with code, has enough.
fn substance(answer: &str) -> usize {
    let opening = text::first_chars(answer, 600);
    if opening.len() < answer.len() || opening.contains("```") {
        return usize::MAX;
    }
    statements(opening).map(|it| terms::words(&it.text).len()).sum()
}

/// What a final answer says is still to be done.
pub fn left_to_do(answer: &str) -> Vec<String> {
    let is_open = |it: &Sentence| {
        let heading = it.context.rsplit(" > ").next().filter(|it| text::word_count(it) <= 5).unwrap_or_default();
        let is_listed = !it.continues_block && Wording::of(heading).says(OPEN_HEADINGS);
        let is_labelled = it
            .text
            .split_once(':')
            .is_some_and(|(label, _)| label.len() < 20 && Wording::of(label).says(OPEN_HEADINGS));
        !it.text.trim_end_matches('*').ends_with(':')
            && (is_listed || is_labelled || Wording::of(&it.text).says(OPEN_PHRASES))
    };
    let open = statements(text::first_chars(answer, ANSWER_CHARS_MAX)).filter(is_open);
    open.map(|it| it.text.replace("**", "")).take(LEFT_TO_DO_MAX).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn outcome(answer: &str) -> Outcome {
        Outcome { request: "Fix the export".into(), answer: answer.into(), ..Outcome::default() }
    }

    fn with_changes(answer: &str) -> Outcome {
        let fix = Fix {
            command: "pytest".into(),
            cause: "No module named yaml".into(),
            edits: vec!["a.py".into()],
            commands: vec!["uv sync".into()],
        };
        Outcome {
            files: vec!["a.py".into()],
            commits: vec!["1a2b3c4 Fix it".into()],
            fixes: vec![fix],
            ..outcome(answer)
        }
    }

    #[test]
    fn an_outcome_has_the_request_the_answer_and_the_changes() {
        let expected = "Request: Fix the export\n\nDone.\n\nChanged files: a.py\n\nCommits: 1a2b3c4 Fix it\n\n\
            Fixed error: No module named yaml (from `pytest`), by editing a.py and running `uv sync`.";
        assert_eq!(with_changes("Done.").text().unwrap(), expected);
    }

    #[test]
    fn narration_and_small_talk_leave_no_outcome() {
        for answer in [
            "",
            "Done.",
            "I'll wait for the build to finish.",
            "You're welcome!",
            "Which of the two exports do you mean?",
        ] {
            assert_eq!(outcome(answer).text(), None, "{answer}");
        }
    }

    #[test]
    fn a_short_finding_is_an_outcome() {
        assert!(outcome("The export lacks an index.").text().is_some());
    }

    #[test]
    fn a_gist_skips_headings_and_code() {
        let text =
            outcome("## Cause\n\nThe **index** was missing.\n\n```sql\nselect 1\n```\n\nI added it.").text().unwrap();
        assert_eq!(OutcomeText::of(&text).gist(80), "The index was missing. I added it.");
    }

    #[test]
    fn open_work_is_read_from_a_list_or_a_phrase() {
        let answer = "Added paging. The docs still need an example.\n\n**Next steps:**\n- Backfill the index\n\n## Notes\n- It is fast";
        assert_eq!(left_to_do(answer), ["The docs still need an example.", "Backfill the index"]);
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn an_outcomes_text_gives_back_its_answer(answer in "([a-zé#:.-]{1,9}( |\n|\n\n)){0,9}") {
            let text = with_changes(answer.trim()).text().unwrap();
            prop_assert_eq!(OutcomeText::of(&text).answer, answer.trim());
        }
    }
}
