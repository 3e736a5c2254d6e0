//! Picks out the decisions and constraints that a person states in a prompt, and says how long each holds.

use super::lifetime::{self, Lifetime};
use crate::text::{self, sentences, wording::Wording};

pub const DECISION: &str = "decision";
pub const CONSTRAINT: &str = "constraint";
const STATEMENTS_MAX: usize = 10;
const SENTENCE_CHARS_MAX: usize = 400;

/// Words that may come before the sentence proper.
const FILLERS: &[&str] = &[
    "please",
    "also",
    "and",
    "but",
    "so",
    "ok",
    "okay",
    "oh",
    "btw",
    "actually",
    "remember",
    "important",
    "note",
    "just",
];
const CONSTRAINT_OPENINGS: &[&str] = &[
    "never",
    "always",
    "don't",
    "dont",
    "do not",
    "avoid",
    "make sure",
    "only use",
    "from now on",
    "constraint",
    "rule",
    "under no circumstances",
    "we never",
    "we always",
    "we can't",
    "we cannot",
    "we don't use",
    "we dont use",
    "we don't do",
    "you may not",
];
const CONSTRAINT_PHRASES: &[&str] = &[
    "must",
    "mustn't",
    "should never",
    "should always",
    "should not",
    "is not allowed",
    "are not allowed",
    "is off limits",
    "has to stay",
];
const DECISION_OPENINGS: &[&str] = &["decision", "decided", "go with", "going with", "stick with", "switch to"];
const DECISION_PHRASES: &[&str] = &[
    "we decided",
    "we've decided",
    "we have decided",
    "i decided",
    "i've decided",
    "i have decided",
    "we agreed",
    "we chose",
    "we settled on",
    "let's use",
    "lets use",
    "let's go with",
    "lets go with",
    "let's stick",
    "let's switch",
    "let's keep",
    "we'll use",
    "we will use",
    "we'll go with",
    "we will go with",
    "we're going with",
    "we are going with",
    "we're switching",
    "we are switching",
    "we're going to use",
];
const FORBIDDING: &[&str] =
    &["never", "not", "no", "dont", "cannot", "avoid", "stop", "forbidden", "banned", "rejected", "wrong", "bad"];
/// These sound like rules, and are small talk, guesses or pasted output.
const NOT_STATED: &[&str] = &[
    "never mind",
    "don't worry",
    "don't know",
    "don't think",
    "don't understand",
    "don't see",
    "don't forget",
    "must have been",
    "must be something",
    "i must",
    "maybe",
    "perhaps",
    "what if",
    "not sure",
    "error",
    "warning",
    "exception",
    "traceback",
];

/// A line that has one of these and ends in a colon announces what a program printed.
const PASTE_LEADS: &str =
    "log,logs,error,errors,output,trace,traceback,says,said,prints,printed,get,getting,got,fails,failed,message";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Statement {
    /// `DECISION` or `CONSTRAINT`.
    pub event_type: &'static str,
    pub text: String,
    pub lifetime: Lifetime,
}

pub fn in_prompt(prompt: &str) -> Vec<Statement> {
    // Code, quotations and indented blocks are pasted, not said.
    let spoken = prompt
        .split("```")
        .step_by(2)
        .flat_map(str::lines)
        .filter(|line| !line.starts_with(['>', '\t']) && !line.starts_with("    "));
    let sentences = sentences::split(&with_prohibitions(spoken).join("\n"));
    let is_alone = sentences.iter().all(|it| kind(it).is_some());
    let pasted = text::one_line(&pasted_lines(prompt).join(" "));
    let statement = |text: String| {
        let event_type = kind(&text)?;
        let lifetime = match pasted.contains(&text) {
            true => Lifetime::Moment,
            false => lifetime::of(&text, &words(&text), event_type == DECISION, is_alone),
        };
        Some(Statement { event_type, text, lifetime })
    };
    sentences.into_iter().filter_map(statement).take(STATEMENTS_MAX).collect()
}

/// The paragraphs that follow "Here is the log:", and those that have a line of a program's own.
fn pasted_lines(prompt: &str) -> Vec<&str> {
    let is_printed = |line: &str| {
        let label = line.split_once(':').map_or("", |(label, _)| label).to_lowercase();
        let is_labelled =
            !label.contains(' ') && ["error", "exception", "warning", "fatal"].iter().any(|it| label.contains(it));
        is_labelled || ["Traceback", "--> "].iter().any(|it| line.trim_start().starts_with(it))
    };
    let mut pasted = Vec::new();
    let mut is_within = false;
    let mut follows_lead = false;
    for line in prompt.lines() {
        let is_blank = line.trim().is_empty();
        is_within = if is_blank { follows_lead } else { (is_within && !line.starts_with("```")) || is_printed(line) };
        pasted.extend(is_within.then_some(line));
        if !is_blank {
            let last = line.rsplit(". ").next().unwrap_or(line);
            follows_lead = last.trim_end().ends_with(':') && Wording::of(last).says(PASTE_LEADS) && !forbids(last, 2);
            is_within |= follows_lead;
        }
    }
    pasted
}

/// A line's last sentence, such as "Never:".
struct Prohibition {
    text: String,
    depth: usize,
    /// The index of its line, and the rest of that line's text. The first list item reduces the line to that text.
    rest: Option<(usize, String)>,
}

impl Prohibition {
    fn ending(line: &str, place: usize, depth: usize) -> Option<Self> {
        let mut rest = sentences::split(Some(line.trim_matches(['*', '_'])).filter(|it| it.contains(':'))?);
        let text = rest.pop().filter(|it| it.ends_with(':'))?;
        let before_asides = text.split('(').next()?;
        let opening = words(&text).join(" ");
        let is_one = forbids(before_asides, usize::MAX) && !NOT_STATED.iter().any(|it| opening.starts_with(it));
        is_one.then(|| Self { text, depth, rest: Some((place, rest.join(" "))) })
    }
}

/// Moves a prohibition into each item of its list, which by itself would say the opposite.
fn with_prohibitions<'a>(lines: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut said = Vec::<String>::new();
    let mut open = None::<Prohibition>;
    for line in lines {
        let text = sentences::without_marker(line.trim());
        let indent = line.len() - line.trim_start().len();
        let depth = if text == line.trim() || line.starts_with('#') { 0 } else { 1 + indent };
        match &mut open {
            _ if text.is_empty() => said.push(line.into()),
            Some(it) if depth > it.depth => {
                if let Some((place, rest)) = it.rest.take() {
                    said.splice(place..=place, [rest]);
                }
                said.push(if forbids(text, 2) { line.into() } else { format!("- {} {text}", it.text) });
            }
            _ => {
                open = Prohibition::ending(text, said.len(), depth);
                said.push(line.into());
            }
        }
    }
    said
}

/// Whether any of the sentence's `first` words is a negation or a prohibition.
fn forbids(sentence: &str, first: usize) -> bool {
    words(sentence).iter().take(first).any(|word| FORBIDDING.contains(&word.as_str()) || word.ends_with("n't"))
}

fn words(sentence: &str) -> Vec<String> {
    let lower = sentence.to_lowercase().replace('’', "'");
    // With its comma, "no" is an answer and forbids nothing.
    let lower = lower.strip_prefix("no,").unwrap_or(&lower);
    let words = lower.split(|c: char| !c.is_alphanumeric() && c != '\'').filter(|word| !word.is_empty());
    words.skip_while(|word| FILLERS.contains(word)).map(Into::into).collect()
}

pub(super) fn kind(sentence: &str) -> Option<&'static str> {
    let words = words(sentence);
    let padded = format!(" {} ", words.join(" "));
    let opens = |phrases: &[&str]| phrases.iter().any(|phrase| padded.starts_with(&format!(" {phrase} ")));
    let holds = |phrases: &[&str]| phrases.iter().any(|phrase| padded.contains(&format!(" {phrase} ")));
    let is_rule = opens(CONSTRAINT_OPENINGS);
    let is_noise =
        if is_rule { opens(NOT_STATED) } else { holds(NOT_STATED) || sentence.to_lowercase().contains("error:") };
    if words.len() < 3
        || is_noise
        || sentence.ends_with('?')
        || text::first_chars(sentence, SENTENCE_CHARS_MAX) != sentence
    {
        None
    } else if opens(DECISION_OPENINGS)
        || holds(DECISION_PHRASES)
        || (opens(&["use"]) && holds(&["instead", "not", "rather than"]))
    {
        Some(DECISION)
    } else {
        (is_rule || holds(CONSTRAINT_PHRASES) || lifetime::says_for_good(sentence, &words)).then_some(CONSTRAINT)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kinds(prompt: &str) -> Vec<(&'static str, String)> {
        in_prompt(prompt).into_iter().map(|it| (it.event_type, it.text)).collect()
    }

    fn longest_lifetime(prompt: &str) -> Lifetime {
        in_prompt(prompt).into_iter().map(|it| it.lifetime).max_by_key(|it| *it as u8).unwrap_or(Lifetime::Moment)
    }

    #[test]
    fn a_rule_for_good_lasts() {
        for prompt in [
            "Don't use unwrap in library code.",
            "Fix the build. From now on, lockfile updates get their own commit.",
            "All timestamps must be in UTC.",
            "We support Rust 1.60, so no let-else.",
            "It fails with this error:\nno such table\n\nNever edit a migration.",
        ] {
            assert_eq!(longest_lifetime(prompt), Lifetime::Project, "{prompt}");
        }
    }

    #[test]
    fn a_condition_of_the_task_ends_with_the_session() {
        for prompt in ["Add paging. Don't touch the error codes.", "The function must return an empty list."] {
            assert_eq!(longest_lifetime(prompt), Lifetime::Session, "{prompt}");
        }
    }

    #[test]
    fn a_one_off_a_guess_or_pasted_output_is_no_rule() {
        for prompt in [
            "Don't run the linter this time.",
            "It must be the cache.",
            "We have a backup, so no need to hurry.",
            "We reverted it, so no tests fail.",
            "Let's go with the second one.",
            "The build prints:\n\nNever call this twice",
        ] {
            assert_eq!(longest_lifetime(prompt), Lifetime::Moment, "{prompt}");
        }
    }

    #[test]
    fn lasting_rules_are_told_from_the_rest_in_model_labelled_prompts() {
        let count = |file: &str| {
            let lines = file.lines().filter_map(|line| line.split_once('\t'));
            let taken = lines.filter(|it| longest_lifetime(&it.1.replace("\\n", "\n")) == Lifetime::Project);
            let (right, wrong): (Vec<_>, Vec<_>) = taken.partition(|it| it.0 == "lasting");
            (right.len(), wrong.len())
        };
        let development = include_str!("../../data/prompts-development.tsv");
        let held_out = include_str!("../../data/prompts-held-out.tsv");
        // The bounds are the measured values, to catch regressions.
        for (file, right_min, wrong_max) in [(development, 110, 3), (held_out, 39, 6)] {
            let (right, wrong) = count(file);
            assert!(right >= right_min && wrong <= wrong_max, "{right} right, {wrong} wrong");
        }
    }

    #[test]
    fn statements_are_picked_from_among_requests() {
        let prompt = "Add paging. We decided to use keyset cursors. Please don’t touch the error codes.\n\
            - Use tokio, not threads\n- The API must stay compatible";
        let expected = [
            ("decision", "We decided to use keyset cursors."),
            ("constraint", "Please don’t touch the error codes."),
            ("decision", "Use tokio, not threads"),
            ("constraint", "The API must stay compatible"),
        ];
        assert_eq!(kinds(prompt), expected.map(|(kind, text)| (kind, text.to_owned())));
    }

    #[test]
    fn an_item_under_a_prohibition_keeps_it() {
        let prompt = "You must never:\n- Use the prod database, not even to read\n- drop tables\n\nAlways run the tests.\n\
            Bad ideas:\n1. Use mocks instead of Postgres\n2. Never retry a request\nRules:\n- Always log the id";
        let expected = [
            "You must never: Use the prod database, not even to read",
            "You must never: drop tables",
            "Always run the tests.",
            "Never retry a request",
            "Always log the id",
        ];
        assert_eq!(kinds(prompt), expected.map(|text| ("constraint", text.to_owned())));
    }

    #[test]
    fn only_a_prohibitions_own_list_is_joined_to_it() {
        let cases: [(&str, &[&str]); 6] = [
            ("This does not compile:\n```\nx\n```\nAlways run the checks.", &["Always run the checks."]),
            ("Don't forget:\n- Always run the tests", &["Always run the tests"]),
            ("Rules (do not break them):\n- Use pnpm, not npm", &["Use pnpm, not npm"]),
            ("Do not touch this file:\nAdd a login page.", &["Do not touch this file:"]),
            ("We chose Postgres. Never:\n\n- drop a table", &["We chose Postgres.", "Never: drop a table"]),
            (
                "- **Never:**\n  - Use mocks, not Postgres\n- Always log it",
                &["Never: Use mocks, not Postgres", "Always log it"],
            ),
        ];
        for (prompt, expected) in cases {
            assert_eq!(Vec::from_iter(in_prompt(prompt).into_iter().map(|it| it.text)), expected);
        }
    }

    #[test]
    fn questions_small_talk_and_pasted_text_state_nothing() {
        for prompt in [
            "Should we always use transactions?",
            "Never mind, that was fine. Don't worry about it. I don't know why it always fails.",
            "Maybe we'll use Redis later.",
            "TypeError: the key must be a string",
            "Look:\n```\n// never call this twice\n```\n> always skip the review",
        ] {
            assert_eq!(in_prompt(prompt), [], "{prompt}");
        }
    }
}
