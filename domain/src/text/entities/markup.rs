//! Takes markup, addresses and code out of a statement, so that only what a reader sees is searched for names.

use std::{borrow::Cow, sync::LazyLock};

use regex::{Captures, Regex};

/// Stands for what was taken out, so that the words on its two sides do not join.
const OMITTED: &str = " — ";
const INLINE_TAGS: &[&str] = &["b", "i", "u", "em", "strong", "span", "mark", "code"];

/// No pattern reads past the next opening mark of its own kind, which keeps the search linear.
static MARKUP: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?x)
        `+ (?<code>[^`]+) `+
        | \[\[ (?:[^\[\]|]*\|)? (?<wiki>[^\[\]|\#]*) [^\[\]|]* \]\]
        | (?<target> \]\( [^()\[\]]* (?:\([^()\[\]]*\)[^()\[\]]*)? \) | \]\[ [^\[\]]* \] )
        | </? (?<tag>[A-Za-z][A-Za-z0-9]*) (?:[\ /][^<>]*)? >
        | (?<ampersand>&amp;) | &\#?[a-z0-9]+;
        | \[REDACTED [^\[\]]* \]? | \[[xX!^][A-Z0-9]*\]
        | (?:[a-z]+://|www\.) [^\ \n<>()\[\]|]+
        | [A-Za-z0-9._+-]+ @ [A-Za-z0-9.-]+
        | (?: (?:^|\ )[~.]*/ | (?-u:\b)[a-z][a-z0-9_.-]+/ | [A-Z]:\\ ) [A-Za-z0-9_./\\{}-]* [A-Za-z0-9/}]
    "#;
    Regex::new(pattern).expect("the pattern is valid")
});

/// A link's text is left in square brackets, and code of one word in backticks. A block's tag becomes a bar.
pub fn plain(statement: &str) -> Cow<'_, str> {
    if !statement.contains(['`', '[', ']', '<', '&', '/', '@', '\\']) && !statement.contains("www.") {
        return statement.into();
    }
    MARKUP.replace_all(statement, |found: &Captures| {
        let part = |name| found.name(name).map(|it| it.as_str());
        if let Some(code) = part("code").filter(|code| is_one_word(code)) {
            format!("`{code}`")
        } else if let Some(page) = part("wiki") {
            format!("[{}]", page.rsplit('/').next().unwrap_or(page))
        } else if let Some(tag) = part("tag") {
            if INLINE_TAGS.contains(&tag) { "" } else { " | " }.to_owned()
        } else if part("target").is_some() {
            "]".to_owned()
        } else if part("ampersand").is_some() {
            "&".to_owned()
        } else {
            OMITTED.to_owned()
        }
    })
}

fn is_one_word(code: &str) -> bool {
    code.starts_with(char::is_alphanumeric) && code.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c))
}
