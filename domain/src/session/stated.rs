//! Picks out the decisions and constraints that a person states in a prompt. When in doubt it takes nothing.

use crate::text::{self, sentences};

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

/// Each statement with its event type: `decision` or `constraint`.
pub fn in_prompt(prompt: &str) -> Vec<(&'static str, String)> {
    // Code, quotations and indented blocks are pasted, not said.
    let spoken = prompt
        .split("```")
        .step_by(2)
        .flat_map(str::lines)
        .filter(|line| !line.starts_with(['>', '\t']) && !line.starts_with("    "));
    let sentences = sentences::split(&spoken.collect::<Vec<_>>().join("\n"));
    sentences.into_iter().filter_map(|sentence| Some((kind(&sentence)?, sentence))).take(STATEMENTS_MAX).collect()
}

fn kind(sentence: &str) -> Option<&'static str> {
    let lower = sentence.to_lowercase().replace('’', "'");
    let words = lower.split(|c: char| !c.is_alphanumeric() && c != '\'').filter(|word| !word.is_empty());
    let words: Vec<_> = words.skip_while(|word| FILLERS.contains(word)).collect();
    let padded = format!(" {} ", words.join(" "));
    let opens = |phrases: &[&str]| phrases.iter().any(|phrase| padded.starts_with(&format!(" {phrase} ")));
    let holds = |phrases: &[&str]| phrases.iter().any(|phrase| padded.contains(&format!(" {phrase} ")));
    let is_rule = opens(CONSTRAINT_OPENINGS);
    let is_noise = if is_rule { opens(NOT_STATED) } else { holds(NOT_STATED) || lower.contains("error:") };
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
        Some("decision")
    } else {
        (is_rule || holds(CONSTRAINT_PHRASES)).then_some("constraint")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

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
        assert_eq!(in_prompt(prompt), expected.map(|(kind, text)| (kind, text.to_owned())));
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
