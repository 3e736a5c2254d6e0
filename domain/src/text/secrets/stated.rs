//! Finds a password that is an ordinary word, in a sentence that states it: "the wifi password is sunflower".

use std::sync::LazyLock;

use regex::Regex;

use super::{Found, is_listed, values::is_literal};
use crate::text::stop_words::is_common_opener;

/// The word must end its clause, or it starts a description such as "is printed on the router".
static STATEMENT: LazyLock<Regex> = LazyLock::new(|| {
    let name = r"(?:password|passphrase|passcode)(?: (?:for|of|on|to)(?: [a-z0-9'-]+){1,4}?)?";
    let stated =
        format!(r"{name}(?:'s| is| was| has been (?:re)?set to| (?:is|was) (?:set|changed) to)(?: now| still)?:?");
    let changed = format!(r"(?:set|changed)(?: [a-z0-9'-]+){{1,4}} {name} to");
    let pattern = format!(r"(?im-u)(?:{stated}|{changed}) ([a-z]{{4,}})(?:[.,;!)](?: |\r?$)|\r?$| (?:now|btw)\b)");
    Regex::new(&pattern).expect("a test compiles it")
});

/// What is said of passwords, besides the words with one of `DESCRIBING_ENDINGS`.
const DESCRIBING_WORDS: &str = "weak strong wrong right correct incorrect valid invalid long short simple easy hard safe unsafe \
    secure insecure fine gone lost blank unknown known stolen broken forgotten hidden shown given taken written chosen sent \
    kept reset unset same different unique random private public plain plaintext cleartext temporary mandatory necessary \
    unnecessary enough present absent below above inside elsewhere somewhere ready common complex stale current default \
    static dynamic available important sufficient insufficient irrelevant obsolete redundant mine theirs longer shorter \
    stronger weaker better worse best numeric alphanumeric lowercase uppercase compulsory read found built bound held \
    ascii unicode active inactive case null critical crucial essential vital identical equal local global personal \
    trivial fake real true false awful terrible horrible dumb stupid poor garbage nonsense gibberish pain hash";
const DESCRIBING_ENDINGS: [&str; 10] = ["ed", "ing", "ly", "able", "ible", "less", "ive", "ous", "ful", "ial"];
/// After one of these, the sentence is about passwords in general.
const GENERAL_OPENERS: &str = "if when whether unless a an any each every no such";

pub fn find(text: &str, found: &mut Vec<Found>) {
    // A hook is a new process each time, and seldom needs to compile the pattern.
    if !text.as_bytes().windows(4).any(|it| it.eq_ignore_ascii_case(b"pass")) {
        return;
    }
    for captures in STATEMENT.captures_iter(text) {
        let Some(word) = captures.get(1) else { continue };
        let lower = word.as_str().to_ascii_lowercase();
        let describes = is_listed(DESCRIBING_WORDS, &lower)
            || is_common_opener(&lower)
            || DESCRIBING_ENDINGS.iter().any(|ending| lower.ends_with(ending));
        let before = text.get(..captures.get_match().start()).unwrap_or_default();
        let is_general = before.rsplit([' ', '\n']).take(4).any(|word| is_listed(GENERAL_OPENERS, word));
        if is_literal(word.as_str()) && !describes && !is_general {
            found.push(Found { range: word.range(), kind: "password" });
        }
    }
}
