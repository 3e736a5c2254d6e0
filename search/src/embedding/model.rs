//! Runs a sentence-embedding model with rten, and mean-pools its output.

use std::{fs, sync::Arc};

use anyhow::{Context, Result, anyhow};
use cg_domain::text::{passages, script};
use rten::{Model, ModelOptions, RunOptions, ThreadPool};
use rten_tensor::{AsView, Layout, NdTensor, Tensor};
use sha2::{Digest, Sha256};
use tokenizers::{EncodeOptions, Override, Tokenizer};

use super::{ModelFiles, vector};

const TOKENS_MAX: usize = 256;
/// How many of a question's words are looked at to judge whether the model can read it.
const FLUENCY_WORDS_MAX: usize = 32;
/// Part of a model's id. Raise it when passages, pooling or the stored form change, and vectors are made anew.
const VECTOR_FORMAT: u8 = 1;

thread_local! {
    /// One worker for each calling thread, so that callers never queue behind each other and keep their own priority.
    static WORKER: Arc<ThreadPool> = Arc::new(ThreadPool::with_num_threads(1));
}

pub struct Embedder {
    model: Model,
    tokenizer: Tokenizer,
    id: String,
    width: usize,
    reads_unspaced_scripts: bool,
}

#[derive(Debug, Clone)]
pub struct QueryVector {
    pub vector: Vec<u8>,
    /// The share of the question that the model knows as words, from 0 to 1.
    pub fluency: f32,
}

impl Embedder {
    pub fn load(files: &ModelFiles) -> Result<Self> {
        let read = |path: &std::path::Path| fs::read(path).with_context(|| format!("cannot read {}", path.display()));
        let (weights, vocabulary) = (read(&files.weights)?, read(&files.tokenizer)?);
        let digest = Sha256::new().chain_update([VECTOR_FORMAT]).chain_update(&weights).chain_update(&vocabulary);
        let mut embedder = Self {
            id: hex::encode(digest.finalize().get(..12).unwrap_or_default()),
            tokenizer: tokenizers::from_bytes(&vocabulary)
                .map_err(|error| anyhow!("{} is no tokenizer: {error}", files.tokenizer.display()))?,
            model: (ModelOptions::with_all_ops().prepack_weights(true).load(weights))
                .with_context(|| format!("{} is no usable model", files.weights.display()))?,
            width: 0,
            reads_unspaced_scripts: false,
        };
        embedder.width = embedder.run("width")?.len();
        // A model that was taught Chinese has whole words of it in its vocabulary.
        embedder.reads_unspaced_scripts = embedder.tokens("我们可以", false)?.len() < 4;
        Ok(embedder)
    }

    /// A digest of the model's files. Vectors may be compared only when their ids are equal.
    pub fn id(&self) -> &str {
        &self.id
    }

    pub fn width(&self) -> usize {
        self.width
    }

    /// One vector for each passage. Each is embedded alone, since a quantised model's output depends on its batch.
    pub fn embed_passages(&self, text: &str) -> Result<Vec<u8>> {
        let mut vectors = Vec::new();
        for passage in passages::split(text) {
            vector::quantise(&self.run(passage)?, &mut vectors);
        }
        Ok(vectors)
    }

    pub fn embed_query(&self, query: &str) -> Result<QueryVector> {
        let mut vector = Vec::new();
        vector::quantise(&self.run(query)?, &mut vector);
        Ok(QueryVector { vector, fluency: self.fluency(query)? })
    }

    /// A word that falls into many pieces is an identifier or of a language that the model was not taught.
    /// Its vector is noise, and close to the vector of any other such word.
    fn fluency(&self, query: &str) -> Result<f32> {
        let (mut known, mut all) = (0, 0);
        let words = query.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        for word in words.take(FLUENCY_WORDS_MAX) {
            let length = word.chars().count();
            let is_known = if word.chars().any(script::is_unspaced) {
                self.reads_unspaced_scripts
            } else {
                !word.contains(char::is_numeric) && self.tokens(word, false)?.len() <= 1 + length / 4
            };
            all += length;
            known += if is_known { length } else { 0 };
        }
        Ok(known as f32 / all.max(1) as f32)
    }

    fn tokens(&self, text: &str, add_special_tokens: bool) -> Result<Vec<i32>> {
        let mut options = EncodeOptions::default();
        (options.add_special_tokens, options.padding, options.truncation) =
            (add_special_tokens, Override::Off, Override::Off);
        let encodings = self.tokenizer.encode(text, &options).wait().map_err(|error| anyhow!("{error}"))?;
        Ok(encodings.iter().flat_map(|encoding| encoding.ids()).map(|&id| id as i32).collect())
    }

    fn run(&self, text: &str) -> Result<Vec<f32>> {
        let mut ids = self.tokens(text, true)?;
        if ids.len() > TOKENS_MAX {
            // The last token is the end marker.
            ids.drain(TOKENS_MAX - 1..ids.len() - 1);
        }
        let shape = [1, ids.len()];
        let inputs = [
            ("attention_mask", NdTensor::full(shape, 1)),
            ("token_type_ids", NdTensor::zeros(shape)),
            ("input_ids", NdTensor::from_data(shape, ids)),
        ];
        let inputs = inputs.into_iter().filter_map(|(name, tensor)| Some((self.model.find_node(name)?, tensor.into())));
        let output = *self.model.output_ids().first().context("the model has no output")?;
        let options = RunOptions::default().with_thread_pool(Some(WORKER.with(Arc::clone)));
        let [states] = self.model.run_n(inputs.collect(), [output], Some(options))?;
        let states: Tensor<f32> = states.try_into()?;
        let mut pooled = vec![0.0; states.shape().last().copied().filter(|&width| width > 0).context("empty output")?];
        for token in states.to_vec().chunks_exact(pooled.len()) {
            pooled.iter_mut().zip(token).for_each(|(sum, value)| *sum += value);
        }
        Ok(pooled)
    }
}
