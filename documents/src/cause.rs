//! Why a file cannot be read, in the same words for every format.

use std::fmt::Display;

pub const ENCRYPTED: &str = "it is encrypted; save it without a password";
pub const SCANNED: &str = "it is scanned, and has no text; run OCR on it first";
pub const NO_TEXT: &str = "it has no text; if its words are pictures, run OCR on it first";
pub const GARBLED: &str = "its fonts do not say which letters they draw; run OCR on it first";

pub fn damaged(detail: impl Display) -> String {
    format!("it is damaged: {detail}")
}
