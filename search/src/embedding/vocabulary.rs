//! A model's tokenizer, and what it shows of the languages that the model was trained on.

use std::{fs, path::Path};

use anyhow::{Context, Result, anyhow};
use cg_domain::text::{language::Language, script};
use tokenizers::{EncodeOptions, Override, Tokenizer};

/// How many of a question's words are sampled to estimate fluency.
const FLUENCY_WORDS_MAX: usize = 32;
/// Everyday Chinese. An English vocabulary has a few hundred characters from names, and lacks most of these.
const CHINESE: &str = "这个问题还没说清楚";
/// A Linear B sign, which no vocabulary has.
const UNKNOWN_LETTER: &str = "\u{10083}";

pub struct Vocabulary {
    tokenizer: Tokenizer,
    /// `None` if the tokenizer falls back on bytes.
    unknown_token: Option<i32>,
    reads_unspaced_scripts: bool,
    reads_accents: bool,
}

impl Vocabulary {
    pub fn load(path: &Path) -> Result<Self> {
        let json = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        Self::parse(&json).with_context(|| format!("{} is no tokenizer", path.display()))
    }

    fn parse(json: &[u8]) -> Result<Self> {
        let tokenizer = tokenizers::from_bytes(json).map_err(|error| anyhow!("{error}"))?;
        let mut this = Self { tokenizer, unknown_token: None, reads_unspaced_scripts: false, reads_accents: false };
        // SentencePiece puts a token for the word's start before it.
        let unknown = this.tokens(UNKNOWN_LETTER, false)?;
        this.unknown_token = unknown.last().copied().filter(|_| unknown.len() <= 2);
        this.reads_unspaced_scripts = this.spells(CHINESE, CHINESE.chars().count() + 1)?;
        this.reads_accents = this.tokens("é", false)? != this.tokens("e", false)?;
        Ok(this)
    }

    pub fn tokens(&self, text: &str, add_special_tokens: bool) -> Result<Vec<i32>> {
        let mut options = EncodeOptions::default();
        options.add_special_tokens = add_special_tokens;
        options.padding = Override::Off;
        options.truncation = Override::Off;
        let encodings = self.tokenizer.encode(text, &options).wait().map_err(|error| anyhow!("{error}"))?;
        Ok(encodings.iter().flat_map(|encoding| encoding.ids()).map(|&id| id as i32).collect())
    }

    /// The share of the question that the model knows as words.
    ///
    /// A word that splits into many tokens is an identifier, or in a language that the model was not trained on.
    /// Its vector is noise, and close to the vector of any other such word.
    pub fn fluency(&self, query: &str) -> Result<f32> {
        if let Some(language) = Language::detect(query)
            && !self.knows_language(language)?
        {
            return Ok(0.0);
        }
        let mut known = 0;
        let mut all = 0;
        let words = query.split(|c: char| c.is_whitespace() || c.is_ascii_punctuation() || c == '’');
        let words = words.map(|word| word.trim_matches(|c: char| !c.is_alphanumeric())).filter(|word| !word.is_empty());
        for word in words.take(FLUENCY_WORDS_MAX) {
            let length = word.chars().count();
            all += length;
            known += if self.knows_word(word)? { length } else { 0 };
        }
        Ok(known as f32 / all.max(1) as f32)
    }

    fn knows_word(&self, word: &str) -> Result<bool> {
        // By bytes, since a letter of another script says more than a Latin one: a Korean one is a whole syllable.
        let tokens_max = 1 + word.len() / 4;
        if word.chars().any(script::is_unspaced) {
            Ok(self.reads_unspaced_scripts)
        } else if word.contains(char::is_numeric) {
            Ok(false)
        } else if word.is_ascii() {
            Ok(self.tokens(word, false)?.len() <= tokens_max)
        } else {
            // Without its accents a word may look like an English one, which it is not.
            Ok((self.reads_accents || !word.chars().all(script::is_latin)) && self.spells(word, tokens_max)?)
        }
    }

    /// Whether the text takes at most so many tokens, and none is the unknown one.
    fn spells(&self, text: &str, tokens_max: usize) -> Result<bool> {
        let tokens = self.tokens(text, false)?;
        Ok(tokens.len() <= tokens_max && self.unknown_token.is_none_or(|unknown| !tokens.contains(&unknown)))
    }

    fn knows_language(&self, language: Language) -> Result<bool> {
        let is_whole = language.common_words().map(|word| self.spells(word, 1)).collect::<Result<Vec<_>>>()?;
        Ok(5 * is_whole.iter().filter(|it| **it).count() >= 2 * is_whole.len())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// A WordPiece vocabulary of these pieces, which splits Chinese into characters as BERT's does.
    fn vocabulary(pieces: &str) -> Vocabulary {
        let all = ["[UNK]"].into_iter().chain(pieces.split(' '));
        let ids: serde_json::Map<_, _> = all.enumerate().map(|(id, piece)| (piece.to_owned(), id.into())).collect();
        let tokenizer = json!({
            "version": "1.0",
            "added_tokens": [],
            "normalizer": { "type": "BertNormalizer", "clean_text": true, "handle_chinese_chars": true,
                "strip_accents": false, "lowercase": true },
            "pre_tokenizer": { "type": "BertPreTokenizer" },
            "model": { "type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##",
                "max_input_chars_per_word": 100, "vocab": ids },
        });
        Vocabulary::parse(tokenizer.to_string().as_bytes()).unwrap()
    }

    #[test]
    fn a_chinese_model_that_splits_characters_reads_chinese() {
        assert_eq!(vocabulary("这 个 问 题 还 没 说 清 楚").fluency("这个问题").unwrap(), 1.0);
    }

    #[test]
    fn a_model_with_a_few_characters_does_not_read_chinese() {
        assert_eq!(vocabulary("清 楚").fluency("清楚").unwrap(), 0.0);
    }

    #[test]
    fn a_korean_word_may_be_a_stem_and_its_endings() {
        assert_eq!(vocabulary("서버 ##는 어디 ##에").fluency("서버는 어디에").unwrap(), 1.0);
    }

    #[test]
    fn a_word_in_an_unknown_script_is_not_known() {
        assert_eq!(vocabulary("server").fluency("서버는").unwrap(), 0.0);
    }
}
