//! Finds the line of a failed command's output that names the error, and recognises that error again.

use std::sync::LazyLock;

use regex::bytes::RegexSet;

use crate::text;

const CAUSE_CHARS_MAX: usize = 240;
/// With fewer words, an error such as "1 failed" could be any.
const SIGNATURE_WORDS_MIN: usize = 3;

/// The most telling line, or else the last.
pub fn cause(output: &str) -> String {
    // The first pattern is for lines that only sum up. The others are in falling order of how much they tell.
    static PATTERNS: LazyLock<RegexSet> = LazyLock::new(|| {
        RegexSet::new([
            r"(?i-u)^(exit code \d+|traceback|raise |except |error: (could not compile|test failed|aborting|process didn)|npm (err!|error) (code \w+|a complete log.*)?$|make.*\*\*\*)",
            r"(?-u)^(E +)?[\w.]*(Error|Exception|Violation|DoesNotExist)\b[\w \[\]]{0,30}: +[^ ]|^(error|fatal|panic)(\[\w+\])?: +[^ ]|\berror( TS\d+|\[\w+\])?: +[^ ]|panicked at|\b(Error|ERROR|FATAL): +[^ ]",
            r"(?-u)^E  +[^ ]|^[^ ]+\.\w+:\d+(:\d+)?: +[^ ]|^npm (ERR!|error) |^\d+:\d+ +error ",
            r"(?i-u)not found|no such|denied|refused|cannot|can't|unable to|undefined|timed out|already in use|invalid",
            r"(?i-u)\b(error|fail|failed)\b",
        ])
        .expect("a test compiles it")
    });
    let lines = Vec::from_iter(
        output.lines().map(|it| it.trim_matches([' ', '\t', '\r', '│', '╷', '╵'])).filter(|it| !it.is_empty()),
    );
    let rank = |line: &str| PATTERNS.matches(text::first_chars(line, CAUSE_CHARS_MAX).as_bytes()).iter().next();
    let ranked = lines.iter().enumerate().map(|(at, line)| (rank(line), at)).filter(|(rank, _)| *rank != Some(0));
    let best = ranked.min_by_key(|(rank, at)| rank.map_or((usize::MAX, usize::MAX - at), |rank| (rank, *at)));
    let rest = best.and_then(|(_, at)| lines.get(at..)).unwrap_or_default();
    // A line that ends in a colon has its message on the next.
    let count = if rest.first().is_some_and(|it| it.ends_with(':')) { 2 } else { 1 };
    text::shorten(&text::one_line(&Vec::from_iter(rest.iter().take(count).copied()).join(" ")), CAUSE_CHARS_MAX)
}

/// The words of a cause, without the numbers and folders that differ from run to run.
fn signature(cause: &str) -> Vec<String> {
    let names = cause.split_whitespace().filter_map(|token| token.rsplit('/').next());
    let words = names.flat_map(|name| name.split(|c: char| !c.is_alphanumeric() && c != '_'));
    words.filter(|word| word.starts_with(char::is_alphabetic) && *word != "E").map(str::to_lowercase).collect()
}

pub fn are_same(one: &str, other: &str) -> bool {
    signature(one) == signature(other)
}

/// Whether the cause says enough to be told from other errors.
pub fn is_distinctive(cause: &str) -> bool {
    let is_tally = |word: &&String| ["failed", "passed", "skipped", "in", "tests", "total"].contains(&word.as_str());
    signature(cause).iter().filter(|word| !is_tally(word)).count() >= SIGNATURE_WORDS_MIN
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_line_that_names_the_error_is_chosen() {
        for (output, expected) in [
            (
                "Exit code 1\nTraceback (most recent call last):\n  raise KeyError(x)\nModuleNotFoundError: No module named 'yaml'\n",
                "ModuleNotFoundError: No module named 'yaml'",
            ),
            (
                "   Compiling thiserror\nerror[E0432]: unresolved import `a::b`\nerror: could not compile `shop`",
                "error[E0432]: unresolved import `a::b`",
            ),
            (
                "test a ... FAILED\nthread 'a' panicked at src/a.rs:3:5:\nno such column\nerror: test failed",
                "thread 'a' panicked at src/a.rs:3:5: no such column",
            ),
            ("Exit code 2\nstep one\nout of luck", "out of luck"),
            ("Exit code 2", ""),
        ] {
            assert_eq!(cause(output), expected);
        }
    }

    #[test]
    fn an_error_is_known_on_another_line_in_another_checkout() {
        assert!(are_same("/a/shop/db.py:12: port 5432 is closed", "/b/work/db.py:80: port 5433 is closed"));
    }

    #[test]
    fn another_name_makes_another_error() {
        assert!(!are_same("No module named 'yaml'", "No module named 'toml'"));
    }

    #[test]
    fn a_tally_is_not_distinctive() {
        assert!(!is_distinctive("2 failed, 18 passed in 3s"));
    }
}
