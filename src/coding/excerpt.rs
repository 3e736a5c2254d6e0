//! Cuts what a coding tool hands over down to size. Secrets are masked before any text is cut.

use cg_domain::text::{self, secrets};

/// How much is masked at each end of a long text: far more than is kept, so that no secret is cut in two.
pub const WINDOW_BYTES: usize = 64 << 10;

/// The start and the end of a text, with no secret, no NUL and none of our own context in it.
pub fn excerpt(whole: &str, chars: usize) -> String {
    let clean = |part: &str| {
        secrets::masked(&text::without_frames(&text::without_escapes(part)).replace('\0', "")).trim().to_owned()
    };
    let (head, tail) = match whole.split_at_checked(whole.floor_char_boundary(WINDOW_BYTES)) {
        Some((head, rest)) if rest.len() > WINDOW_BYTES => {
            (clean(head), clean(rest.get(rest.floor_char_boundary(rest.len() - WINDOW_BYTES)..).unwrap_or_default()))
        }
        _ => match clean(whole) {
            all if all.chars().count() <= chars => return all,
            all => (all.clone(), all),
        },
    };
    let last = tail.char_indices().rev().nth(chars / 2).and_then(|(at, _)| tail.get(at..)).unwrap_or(&tail);
    format!("{} … {last}", text::first_chars(&head, chars / 2))
}
