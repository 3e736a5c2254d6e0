//! What a person typed, apart from what the coding tool added to the message.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::text::{self, sentences, terms};

const TITLE_CHARS_MAX: usize = 80;
/// A prompt with fewer words of substance, such as "yes, do that", only makes sense after an earlier one.
const OWN_WORDS_MIN: usize = 3;
/// The tags in which coding tools wrap their own notices.
const NOTICES: &str = "system-reminder task-notification command-message local-command-stdout local-command-stderr \
    local-command-caveat bash-stdout bash-stderr ide_opened_file ide_selection ide_diagnostics user-prompt-submit-hook \
    hook_context environment_context user_instructions turn_aborted";
const ASSENTS: &str = "yes yeah yep ok okay sure no nope go do continue proceed thanks great good perfect";

/// The person's own words. A slash command counts only if it has arguments.
pub fn typed(message: &str) -> String {
    static MARKUP: LazyLock<Regex> = LazyLock::new(|| {
        // A notice that was cut lacks its closing tag. A tag within a line may be the person's own mention of it.
        let notice = |tag| format!(r"<{tag}(?: [^>]*)?>.*?</{tag}>|(?m:^)<{tag}>.*");
        let notices = Vec::from_iter(NOTICES.split_whitespace().map(notice)).join("|");
        let typed =
            "<command-name>(.*?)</command-name>|<command-args>(.*?)</command-args>|<bash-input>(.*?)</bash-input>";
        Regex::new(&format!(r"(?s){notices}|{typed}|\[Request interrupted[^\]\n]*\]")).expect("a test compiles it")
    });
    let message = text::without_frames(message).replace('\0', "");
    let unwrap = |found: &Captures<'_>| match (found.get(1).or(found.get(2)), found.get(3)) {
        (Some(command), _) => format!("{} ", command.as_str()),
        (_, Some(shell)) => format!("! {}", shell.as_str()),
        _ => String::new(),
    };
    let said =
        if message.contains(['<', '[']) { MARKUP.replace_all(&message, unwrap) } else { message.as_str().into() };
    let said = text::trim(&said);
    match said.split_once(char::is_whitespace) {
        None if said.starts_with('/') && said.rfind('/') == Some(0) => String::new(),
        Some((command, arguments)) if message.contains("<command-name>") => {
            format!("{command} {}", arguments.trim_start())
        }
        _ => said.into(),
    }
}

/// Whether the prompt says what it is about.
pub fn stands_alone(prompt: &str) -> bool {
    let first = prompt.split(|c: char| !c.is_alphabetic()).next().unwrap_or_default();
    let assents = ASSENTS.split(' ').any(|it| it.eq_ignore_ascii_case(first));
    terms::words(text::first_chars(prompt, 400)).len() >= if assents { 2 * OWN_WORDS_MIN } else { OWN_WORDS_MIN }
}

/// A session's title from its first request: as many of its opening sentences as fit.
pub fn title(prompt: &str) -> String {
    let mut title = String::new();
    for sentence in sentences::split(text::first_chars(prompt, 4 * TITLE_CHARS_MAX)) {
        let longer = text::one_line(&format!("{title} {sentence}"));
        if longer.chars().count() > TITLE_CHARS_MAX && 2 * title.chars().count() >= TITLE_CHARS_MAX {
            break;
        }
        title = longer;
    }
    text::shorten(&title, TITLE_CHARS_MAX)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn notices_go_and_the_persons_words_stay() {
        for (message, expected) in [
            ("<system-reminder>The date has changed.</system-reminder>\nUse port 7443.", "Use port 7443."),
            ("Rename it.\n<system-reminder>Say nothing", "Rename it."),
            ("What is a <system-reminder> tag for?", "What is a <system-reminder> tag for?"),
            ("<bash-input>make</bash-input><bash-stdout>ok</bash-stdout>", "! make"),
            ("[Request interrupted by user]", ""),
        ] {
            assert_eq!(typed(message), expected);
        }
    }

    #[test]
    fn a_slash_command_counts_only_with_arguments() {
        let command = |arguments| {
            typed(&format!(
                "<command-message>plan</command-message>\n<command-name>/plan</command-name>\n<command-args>{arguments}</command-args>"
            ))
        };
        assert_eq!([command("move refunds"), command("")], ["/plan move refunds", ""]);
    }

    #[test]
    fn an_assent_does_not_stand_alone() {
        assert_eq!(["yes do the second one please", "Fix the footer typo"].map(stands_alone), [false, true]);
    }

    #[test]
    fn a_title_ends_with_a_sentence() {
        let prompt =
            "The checkout test fails one run in five. Find out why, and tell me before you change any of the code.";
        assert_eq!(title(prompt), "The checkout test fails one run in five.");
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn words_outside_notices_are_never_lost(notice in "[a-z <>/\n]{0,20}", words in "[a-zé]{1,8}( [a-z]{1,8}){1,3}") {
            prop_assert_eq!(typed(&format!("<system-reminder>{notice}</system-reminder>\n{words}")), words);
        }
    }
}
