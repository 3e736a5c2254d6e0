//! Runs a sentence-embedding model with rten, and pools its output for the whole text and for each word.

use std::{fs, sync::Arc};

use anyhow::{Context, Result, anyhow};
use cg_domain::text::{self, language::Language, script};
use rten::{Model, ModelOptions, RunOptions, ThreadPool};
use rten_tensor::{Layout, NdTensor, Tensor};
use sha2::{Digest, Sha256};
use tokenizers::{EncodeOptions, Override, Tokenizer};

use super::{
    Encoded, ModelFiles,
    words::{DIMENSIONS, Word},
};

const TOKENS_MAX: usize = 256;
/// How many of a question's words are sampled to estimate fluency.
const FLUENCY_WORDS_MAX: usize = 32;

thread_local! {
    /// One worker for each calling thread, so that callers never queue behind each other and keep their own priority.
    static WORKER: Arc<ThreadPool> = Arc::new(ThreadPool::with_num_threads(1));
}

pub struct Onnx {
    model: Model,
    tokenizer: Tokenizer,
    /// The SHA-256 of the model's files.
    pub digest: Vec<u8>,
    reads_unspaced_scripts: bool,
    reads_accents: bool,
}

impl Onnx {
    pub fn load(files: &ModelFiles) -> Result<Self> {
        let read = |path: &std::path::Path| fs::read(path).with_context(|| format!("cannot read {}", path.display()));
        let weights = read(&files.weights)?;
        let vocabulary = read(&files.tokenizer)?;
        let mut onnx = Self {
            digest: Sha256::new().chain_update(&weights).chain_update(&vocabulary).finalize().to_vec(),
            tokenizer: tokenizers::from_bytes(&vocabulary)
                .map_err(|error| anyhow!("{} is no tokenizer: {error}", files.tokenizer.display()))?,
            model: (ModelOptions::with_all_ops().prepack_weights(true).load(weights))
                .with_context(|| format!("{} is no usable model", files.weights.display()))?,
            reads_unspaced_scripts: false,
            reads_accents: false,
        };
        // A model that was trained on Chinese has whole Chinese words in its vocabulary.
        onnx.reads_unspaced_scripts = onnx.tokens("我们可以", false)?.len() < 4;
        onnx.reads_accents = onnx.tokens("é", false)? != onnx.tokens("e", false)?;
        Ok(onnx)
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
            let is_known = if word.chars().any(script::is_unspaced) {
                self.reads_unspaced_scripts
            } else if !word.is_ascii() && !self.reads_accents {
                // Without its accents it may look like an English word, which it is not.
                false
            } else {
                !word.contains(char::is_numeric) && self.tokens(word, false)?.len() <= 1 + length / 4
            };
            all += length;
            known += if is_known { length } else { 0 };
        }
        Ok(known as f32 / all.max(1) as f32)
    }

    fn knows_language(&self, language: Language) -> Result<bool> {
        let pieces = language.common_words().map(|word| Ok(self.tokens(word, false)?.len()));
        let pieces = pieces.collect::<Result<Vec<_>>>()?;
        Ok(5 * pieces.iter().filter(|count| **count == 1).count() >= 2 * pieces.len())
    }

    fn tokens(&self, text: &str, add_special_tokens: bool) -> Result<Vec<i32>> {
        let mut options = EncodeOptions::default();
        (options.add_special_tokens, options.padding, options.truncation) =
            (add_special_tokens, Override::Off, Override::Off);
        let encodings = self.tokenizer.encode(text, &options).wait().map_err(|error| anyhow!("{error}"))?;
        Ok(encodings.iter().flat_map(|encoding| encoding.ids()).map(|&id| id as i32).collect())
    }

    pub fn run<'a>(&self, text: &'a str) -> Result<Encoded<'a>> {
        let mut ids = self.tokens(text, true)?;
        if ids.len() > TOKENS_MAX {
            // The last token is the end marker.
            ids.drain(TOKENS_MAX - 1..ids.len() - 1);
        }
        let shape = [1, ids.len()];
        let inputs = [
            ("attention_mask", NdTensor::full(shape, 1)),
            ("token_type_ids", NdTensor::zeros(shape)),
            ("input_ids", NdTensor::from_data(shape, ids.clone())),
        ];
        let inputs = inputs.into_iter().filter_map(|(name, tensor)| Some((self.model.find_node(name)?, tensor.into())));
        let output = *self.model.output_ids().first().context("the model has no output")?;
        let options = RunOptions::default().with_thread_pool(Some(WORKER.with(Arc::clone)));
        let [states] = self.model.run_n(inputs.collect(), [output], Some(options))?;
        let states: Tensor<f32> = states.try_into()?;
        let width = states.shape().last().copied().filter(|&width| width > 0).context("empty output")?;
        let states = states.into_data();
        // Some models pool by themselves, and give no state for each token.
        let words = if states.len() == ids.len() * width { self.words(text, &ids, &states)? } else { Vec::new() };
        Ok(Encoded { vector: pool(&states, width, width), words })
    }

    /// The tokenizer gives no offsets, so each word's own tokens are looked for, in order, among those of the text.
    fn words<'a>(&self, text: &'a str, ids: &[i32], states: &[f32]) -> Result<Vec<Word<'a>>> {
        let width = states.len() / ids.len();
        let mut words = Vec::new();
        let mut next_token = 0;
        let mut last_end = 0;
        for word in text.split(|c: char| !c.is_alphanumeric() || script::is_unspaced(c)).filter(|it| !it.is_empty()) {
            let start = text::offset_in(text, word);
            let own = self.tokens(word, false)?;
            // At most one token for each skipped byte can precede the word, plus the start marker.
            let search_window = start - last_end + 2;
            let rest = ids.get(next_token..).unwrap_or_default();
            let Some(skipped) = rest.windows(own.len().max(1)).take(search_window).position(|it| it == own) else {
                continue;
            };
            let first = next_token + skipped;
            next_token = first + own.len();
            last_end = start + word.len();
            let is_clitic = word.len() < 3 && text.get(..start).is_some_and(|it| it.ends_with(['\'', '’']));
            if let Some(states) = states.get(first * width..next_token * width).filter(|_| !is_clitic) {
                words.push(Word { text: word, vector: pool(states, width, DIMENSIONS.min(width)) });
            }
        }
        Ok(words)
    }
}

/// The sum of the first `dimensions` values of each token's state.
fn pool(states: &[f32], width: usize, dimensions: usize) -> Vec<f32> {
    let mut pooled = vec![0.0; dimensions];
    for token in states.chunks_exact(width) {
        pooled.iter_mut().zip(token).for_each(|(sum, value)| *sum += value);
    }
    pooled
}
