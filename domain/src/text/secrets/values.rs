//! Tells a secret value from a placeholder, name, path or expression.

use super::{is_listed, names::parts};

/// Algorithms, encodings and types, which have digits and are often named beside a password.
const TECHNICAL_TERMS: &str = "sha md argon pbkdf aes base utf ed curve rsa x oauth hs rs es ps pkcs hmac blake chacha poly iso rfc \
    fips tls ssl fido uint int ipv http v cl latin ntlmv wpa log neo auth web secp";
/// Words that schemas and forms use to describe a password field.
const DESCRIPTIONS: &str = "password string str text required optional hidden secret redacted masked true false none null \
    nil yes no on off 0 1 undefined empty always never prompt";

/// Whether the value is a literal, and not a placeholder, keyword, URL, path, call or index expression.
pub fn is_literal(value: &str) -> bool {
    let is_call = value.contains('(') && value.ends_with([')', '(']);
    let is_indexed = value.split_once('[').is_some_and(|(name, index)| {
        let is_name = name.chars().all(|c| c.is_ascii_lowercase() || "_.".contains(c));
        is_name && (index.is_empty() || index.trim_end_matches(')').strip_suffix(']').is_some_and(|it| it.len() < 3))
    });
    let is_path = value.starts_with(['/', '~', '.']) && !is_random(value, 16);
    let is_rule = value.contains('|') && !value.contains(|c: char| c.is_ascii_uppercase());
    let is_reference =
        value.contains("://") || ["env:", "file:", "arn:", "vault:"].iter().any(|it| value.starts_with(it));
    !(is_call
        || is_indexed
        || is_path
        || is_rule
        || is_reference
        || is_placeholder(value)
        || is_listed(DESCRIPTIONS, value))
}

/// A leading `$` or `%` is not enough, since a password may start with one too.
fn is_placeholder(value: &str) -> bool {
    let lower = value.to_ascii_lowercase();
    let is_variable = value.contains('_') && value.chars().all(|c| c.is_ascii_uppercase() || c == '_');
    if is_variable
        || lower.starts_with("your")
        || ["xxxxxx", "...", "…", "****", "${", "{{"].iter().any(|it| lower.contains(it))
    {
        return true;
    }
    match value.as_bytes() {
        [b'<' | b'{' | b'[', ..]
        | [b'$' | b'%' | b'#', b'{' | b'(', ..]
        | [b'%', .., b'%']
        | [b'_', b'_', .., b'_', b'_'] => true,
        [b'$' | b'%', rest @ ..] if rest.len() < 4 => true,
        [b'$', first, ..] => !first.is_ascii_digit() && !value.contains(['!', '#', '^', '*']),
        _ => value.chars().all(|c| matches!(c, '*' | 'x' | 'X' | '.' | '-' | '•')),
    }
}

/// Three or more letters that are pronounceable.
fn is_word(part: &str) -> bool {
    let is_vowel = |c: char| "aeiouyAEIOUY".contains(c);
    part.len() >= 3 && 5 * part.matches(is_vowel).count() >= part.len() && part.split(is_vowel).all(|run| run.len() < 5)
}

/// Whether the value looks machine-generated, not like joined words, and has at least `length_min` characters.
pub fn is_random(value: &str, length_min: usize) -> bool {
    if value.len() < length_min || !value.chars().all(|c| c.is_ascii_alphanumeric() || "+/=_.~%:|-".contains(c)) {
        return false;
    }
    let longest_run = value.split(|c: char| !c.is_ascii_alphanumeric()).map(str::len).max().unwrap_or(0);
    let parts = parts(value);
    let length: usize = parts.iter().map(|it| it.len()).sum();
    let in_words: usize = parts.iter().filter(|it| is_word(it)).map(|it| it.len()).sum();
    let letters = value.matches(char::is_alphabetic).count();
    let has_short_parts = 2 * length < 5 * parts.len() && 4 * in_words < 3 * length;
    longest_run >= 8
        && 7 * letters >= length
        && !is_placeholder(value)
        && (has_short_parts || 2 * in_words < length)
        && !is_technical(value)
}

/// Like `is_random`, but also rejects a value with a plain word as a segment, such as a path or a cache key.
pub fn is_all_random(value: &str, length_min: usize) -> bool {
    let value = value.strip_prefix("base64:").unwrap_or(value);
    let is_plain_word = |it: &str| it.len() >= 4 && it.chars().all(|c| c.is_ascii_lowercase()) && is_word(it);
    is_random(value, length_min) && !value.split(['/', ':', '-', '_', '.']).any(is_plain_word)
}

/// A commit's hash, a checksum or a UUID looks like this too.
pub fn is_hex(value: &str) -> bool {
    value.chars().all(|c| c.is_ascii_hexdigit() || c == '-')
}

/// Every number in it belongs to a term such as `SHA-256` or `argon2id`.
fn is_technical(value: &str) -> bool {
    let parts = parts(value);
    let is_number = |it: &&str| it.starts_with(|c: char| c.is_ascii_digit());
    let is_term =
        |at: usize| at.checked_sub(1).and_then(|at| parts.get(at)).is_some_and(|it| is_listed(TECHNICAL_TERMS, it));
    let numbers = Vec::from_iter(parts.iter().enumerate().filter(|(_, it)| is_number(it)).map(|(at, _)| at));
    let rest_is_words = parts
        .iter()
        .all(|it| is_number(it) || is_word(it) || it.len() == 1 || is_listed(TECHNICAL_TERMS, it) || *it == "id");
    !numbers.is_empty() && numbers.into_iter().all(is_term) && rest_is_words && !value.contains(['!', '#', '@', '$'])
}

/// Whether the value looks like a password that a person chose: letters mixed with digits or symbols.
pub fn is_password(value: &str) -> bool {
    let has_sign = value
        .trim_end_matches(['!', ')', '*'])
        .trim_start_matches(['!', '&', '*'])
        .contains(['!', '#', '$', '^', '&', '*'])
        || (value.contains('@') && !value.contains('.'));
    let is_email = value
        .split_once('@')
        .is_some_and(|(_, host)| host.rsplit_once('.').is_some_and(|it| it.1.chars().all(char::is_lowercase)));
    let is_mixed = value.contains(char::is_alphabetic) && (has_sign || value.contains(|c: char| c.is_ascii_digit()));
    value.len() >= 6
        && !value.ends_with('>')
        && !value.contains("!)")
        && is_literal(value)
        && !is_email
        && ((is_mixed && !is_technical(value)) || is_random(value, 10))
}

/// A stricter `is_password`, for running text. It rejects names such as `8-character`, `prod-db-v2` and `PAY-2291`.
pub fn is_password_in_prose(value: &str) -> bool {
    let pieces = Vec::from_iter(value.split(['-', '_', '.', '/', ':', '+']));
    let is_plain = |piece: &&str| {
        let letters = piece.trim_matches(|c: char| c.is_ascii_digit());
        letters.chars().all(|c| c.is_ascii_lowercase()) && (letters.len() == piece.len() || letters.len() < 3)
            || letters.chars().all(|c| c.is_ascii_uppercase())
    };
    let is_measure = value.starts_with(|c: char| c.is_ascii_digit()) && parts(value).len() == 2;
    let is_word_and_number =
        value.split_once('_').is_some_and(|(_, number)| number.len() > 1 && number.parse::<u32>().is_ok());
    let is_name = pieces.len() > 1 && pieces.iter().all(is_plain) && !is_word_and_number;
    let is_digest = is_hex(value) && value.len() > 6;
    is_password(value) && !(is_measure || is_name || is_digest || value.contains(['(', '=', '[', '<']))
}

/// Has a digit, and either a symbol or a digit in place of a letter. Few names or words look like this.
pub fn is_strong_password(value: &str) -> bool {
    const SIGNS: [char; 6] = ['!', '#', '$', '^', '&', '@'];
    let is_leet = value.as_bytes().windows(3).any(|three| {
        matches!(three, [before, b'0' | b'1' | b'3' | b'4', after] if before.is_ascii_alphabetic() && after.is_ascii_lowercase())
    });
    let has_sign = value.trim_start_matches(SIGNS).contains(SIGNS);
    let is_spelled = value.chars().all(|c| c.is_ascii_alphanumeric() || SIGNS.contains(&c) || "-_%+".contains(c));
    let is_numbered = value.rsplit_once('#').is_some_and(|(name, _)| is_listed("issue pr bug ticket build", name));
    is_spelled
        && !is_numbered
        && value.contains(|c: char| c.is_ascii_digit())
        && (has_sign || is_leet)
        && is_password_in_prose(value)
}

/// In quotes, in an environment file and after a command's flag, even a plain word is the real password.
pub fn is_given_password(value: &str) -> bool {
    is_password(value) || (is_literal(value) && value.len() >= 4 && !value.contains(' ') && !is_technical(value))
}
