//! Trimming and cutting text, which every layer needs for its messages.

pub const ELLIPSIS: char = '…';

/// Strips white space, with the byte order mark and zero-width space that editors leave behind.
pub fn trim(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}'))
}

pub fn first_chars(text: &str, count: usize) -> &str {
    text.char_indices().nth(count).and_then(|(end, _)| text.get(..end)).unwrap_or(text)
}

/// At most `max` characters, the last an ellipsis if any were cut.
pub fn shorten(text: &str, max: usize) -> String {
    if first_chars(text, max).len() == text.len() {
        return text.to_owned();
    }
    format!("{}{ELLIPSIS}", first_chars(text, max.saturating_sub(1)).trim_end())
}

pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

pub fn counted(count: usize, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}
