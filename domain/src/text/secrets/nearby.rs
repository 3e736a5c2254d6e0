//! Finds secrets by proximity: a word that looks like a secret, near words about signing in.

use super::{
    Found, is_listed,
    names::{self, Cue, parts},
    values::{is_all_random, is_hex, is_strong_password},
};
use crate::text::offset_in;

const WORDS_BEFORE: usize = 14;
const WORDS_AFTER: usize = 8;
/// A token this long needs no word beside it to be taken for a secret.
const LONE_TOKEN_BYTES_MIN: usize = 32;
const TOKEN_BYTES_MIN: usize = 12;
const WORD_BYTES_MAX: usize = 4_096;

/// Besides the names of secrets, these say that a password or a key may follow.
const SIGNING_IN: &str = "login logon signin log auth authenticate authentication creds cookie cookies hmac encrypt encryption \
    decrypt enc cipher sign unlock keychain keygen sudo connect connection user username admin root account sqlplus ssh ftp \
    lftp sftp smtp imap vpn wifi alias snmpwalk jwt mysql dbname database passwords secrets tokens";
/// These suggest that a random value is only an identifier, or is public.
const IDENTIFYING: &str = "id ids sid kid uid uuid guid cid hash hashed hashes sha md digest checksum fingerprint thumbprint etag \
    integrity commit rev revision public pub pubkey publishable rsa ed ecdsa cert certificate address addr wallet contract mint \
    tx txid transaction nonce salt iv state challenge cursor trace request correlation idempotency doc document sheet \
    spreadsheet folder file video playlist slug verification signature sig version name named class data base encoded example";

#[derive(Clone, Copy, PartialEq)]
enum Appearance {
    Token,
    /// Hexadecimal, which could also be a hash or an id.
    Hex,
    Password,
}

#[derive(Clone, Copy, PartialEq)]
enum KeywordKind {
    /// The name of a secret.
    Secret,
    SigningIn,
    Identifier,
}

/// A URL stays one word, since the ids in its path are not secrets.
fn words(text: &str) -> Vec<&str> {
    let is_outer_break = |c: char| {
        c.is_whitespace()
            || "\"'`<>()[]{}|\\".contains(c)
            || (!c.is_ascii() && !c.is_alphanumeric())
            || crate::text::script::is_unspaced(c)
    };
    let outer = text.split(is_outer_break).filter(|it| !it.is_empty());
    let inner = outer.flat_map(|word| {
        let is_address = word.contains("://");
        word.split_inclusive(move |c: char| !is_address && ",;:=".contains(c))
    });
    // In `a=1&b=2`, the next parameter's name is no part of a value.
    let parameters =
        inner.flat_map(|word| word.rsplit_once('&').filter(|_| word.ends_with('=')).map_or([word, ""], Into::into));
    parameters.map(|word| word.trim_matches([',', ';', ':', '=', '.', '*', '?'])).filter(|it| !it.is_empty()).collect()
}

fn appearance(word: &str) -> Option<Appearance> {
    let has_both_cases =
        word.contains(|c: char| c.is_ascii_lowercase()) && word.contains(|c: char| c.is_ascii_uppercase());
    if (32..=128).contains(&word.len()) && is_hex(word) && is_all_random(word, 32) {
        return Some(Appearance::Hex);
    }
    if !has_both_cases || word.len() < 8 || word.len() > WORD_BYTES_MAX || word.contains("://") {
        return None;
    }
    // As in `cus_…`, the id of an API's object.
    let is_object_id = word.split_once(['_', '-']).is_some_and(|(prefix, rest)| {
        prefix.len() <= 10 && prefix.chars().all(|c| c.is_ascii_lowercase()) && rest.len() < LONE_TOKEN_BYTES_MIN
    });
    let is_file =
        word.rsplit_once('.').is_some_and(|(_, end)| end.len() <= 4 && end.chars().all(|c| c.is_ascii_lowercase()));
    let is_public = ["pk_", "pk.", "pub", "phc_", "sha"].iter().any(|it| word.starts_with(it));
    let has_short_parts = 3 * parts(word).len() >= word.len() && (word.len() >= 24 || !word.contains('/'));
    let body = word.rsplit_once('_').filter(|(prefix, _)| !prefix.contains(char::is_uppercase)).map_or(word, |it| it.1);
    if has_short_parts
        && !is_object_id
        && !is_public
        && !is_file
        && !word.get(2..).is_some_and(is_hex)
        && is_all_random(body, TOKEN_BYTES_MIN)
    {
        return Some(Appearance::Token);
    }
    is_strong_password(word).then_some(Appearance::Password)
}

fn keyword_kind(word: &str, before: &str) -> Option<KeywordKind> {
    if word.len() > 64 || word.contains("://") || appearance(word).is_some() {
        return None;
    }
    let parts = parts(word);
    let last = parts.iter().rfind(|it| !it.starts_with(char::is_numeric))?;
    let is_secrets_name =
        |name: &str, before: &str| matches!(names::cue(name, before, None), Some(Cue::Password | Cue::Secret));
    if is_secrets_name(word, before) && !last.to_lowercase().starts_with("auth") {
        Some(KeywordKind::Secret)
    } else if ["-p", "-P", "/p", "-u", "/u", "-U", "-pw"].contains(&word) {
        Some(KeywordKind::SigningIn)
    } else if is_listed(IDENTIFYING, last)
        || (names::cue(word, before, None).is_none() && last.eq_ignore_ascii_case("key"))
    {
        Some(KeywordKind::Identifier)
    } else {
        parts
            .iter()
            .any(|part| is_listed(SIGNING_IN, part) || (parts.len() > 1 && is_secrets_name(part, "")))
            .then_some(KeywordKind::SigningIn)
    }
}

pub fn find(text: &str, found: &mut Vec<Found>) {
    let words = words(text);
    for (at, word, appearance) in words.iter().enumerate().filter_map(|(at, word)| Some((at, *word, appearance(word)?)))
    {
        let start = offset_in(text, word);
        let lines_between = |other: &str| {
            let other = offset_in(text, other);
            text.get(other.min(start)..other.max(start))
                .unwrap_or_default()
                .trim_end()
                .lines()
                .filter(|it| !it.trim().is_empty())
                .take(3)
                .count()
        };
        let keyword_kind_at =
            |at: usize| keyword_kind(words.get(at)?, at.checked_sub(1).and_then(|at| words.get(at)).unwrap_or(&""));
        let is_near = |at: &usize| words.get(*at).is_some_and(|it| lines_between(it) <= 2);
        let before = (at.saturating_sub(WORDS_BEFORE)..at).rev().take_while(is_near).find_map(keyword_kind_at);
        let after = || (at + 1..=at + WORDS_AFTER).take_while(is_near).find_map(keyword_kind_at);
        let is_secret = match before.or_else(after) {
            _ if appearance == Appearance::Hex => {
                before == Some(KeywordKind::Secret) && is_presented_as_value(text, start)
            }
            Some(kind) => kind != KeywordKind::Identifier,
            None => appearance == Appearance::Token && is_lone_token(text, start, word),
        };
        let is_call =
            text.get(start + word.len()..).is_some_and(|it| it.starts_with(['(', '<']) && !it.starts_with("</"));
        if is_secret && !is_call {
            let padding =
                text.get(start + word.len()..).unwrap_or_default().chars().take(2).take_while(|c| *c == '=').count();
            let kind = if appearance == Appearance::Password { "password" } else { "secret" };
            found.push(Found { range: start..start + word.len() + padding, kind });
        }
    }
}

/// Whether the word is presented as a value: in quotes, or after "is". A commit hash follows "in" or starts a line.
fn is_presented_as_value(text: &str, start: usize) -> bool {
    let before = text.get(..start).unwrap_or_default();
    let unquoted = before.trim_end_matches(['"', '\'', '`', '>']);
    let word =
        unquoted.trim_end_matches(' ').rsplit(|c: char| !c.is_alphanumeric() && c != '\'').next().unwrap_or_default();
    let is_named = unquoted.trim_end_matches(['"', '\'', ' ']).ends_with([':', '=']);
    is_listed("is it's now to", word) || (unquoted.len() < before.len() && word.is_empty() && !is_named)
}

/// Whether a token is a secret without any keyword nearby: it has a vendor prefix, or is unnamed in a sentence or call.
/// Base64 data (with `+` or `/`) and base58 wallet addresses (without `0OIl`) are excluded.
fn is_lone_token(text: &str, start: usize, word: &str) -> bool {
    let before = text.get(..start).unwrap_or_default();
    let is_unnamed = before
        .trim_end_matches(['"', '\'', '`'])
        .strip_suffix([' ', '('])
        .is_some_and(|it| !it.ends_with([':', '=', ' ', '\n']));
    let has_prefix = word.split_once('_').is_some_and(|(it, _)| it.len() <= 12 && !it.contains(char::is_uppercase));
    let is_padded = text.get(start + word.len()..).is_some_and(|it| it.starts_with('='));
    (LONE_TOKEN_BYTES_MIN..=256).contains(&word.len())
        && (is_unnamed || has_prefix)
        && !is_padded
        && !word.contains(['+', '/'])
        && !word.starts_with(|c: char| c.is_ascii_digit())
        && word.contains(['0', 'O', 'I', 'l', '-', '_'])
}
