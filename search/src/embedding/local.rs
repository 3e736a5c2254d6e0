//! Runs a sentence-embedding model in this process, and pools its output for the whole text and for each word.

use std::{path::PathBuf, sync::Arc};

use anyhow::{Context, Result};
use cg_bert::Bert;
use cg_config::Pooling;
use cg_domain::text::{self, script};
use rten::{Model, ModelOptions, RunOptions, ThreadPool};
use rten_tensor::{Layout, NdTensor, Tensor};

use super::{
    Encoded, ModelFiles, recipe,
    vocabulary::Vocabulary,
    words::{DIMENSIONS, Word},
};
use crate::download::digest_files;

const TOKENS_MAX: usize = 256;
/// The digest of the default model's files. Knowing its architecture, we run it faster than its ONNX graph runs.
const DEFAULT_MODEL_DIGEST: &str = "6ea94d8f890e7e0ec326cd8e75eacdcbed9611a0c3d7cbff4e5eac08969213a8";
const DEFAULT_MODEL_CONFIG: &[u8] = br#"{
    "model_type": "bert", "hidden_act": "gelu", "vocab_size": 30522, "type_vocab_size": 2, "max_position_embeddings": 512,
    "hidden_size": 384, "intermediate_size": 1536, "num_attention_heads": 12, "num_hidden_layers": 6, "layer_norm_eps": 1e-12
}"#;

thread_local! {
    /// One worker for each calling thread, so that callers never queue behind each other and keep their own priority.
    static WORKER: Arc<ThreadPool> = Arc::new(ThreadPool::with_num_threads(1));
}

pub struct LocalModel {
    network: Network,
    pub vocabulary: Vocabulary,
    /// The SHA-256 of the model's files.
    pub digest: Vec<u8>,
}

enum Network {
    Onnx(Box<Model>),
    Bert(Box<Bert>),
}

impl Network {
    fn load(files: &ModelFiles, digest: &[u8]) -> Result<Self> {
        Ok(match files.config() {
            Some(config) => {
                recipe::must_need_no_projection(&files.folder)?;
                let config = std::fs::read(&config).with_context(|| format!("cannot read {}", config.display()))?;
                Self::Bert(Bert::from_safetensors(&config, &files.weights)?.into())
            }
            None if hex::encode(digest) == DEFAULT_MODEL_DIGEST => {
                Self::Bert(Bert::from_quantised_onnx(DEFAULT_MODEL_CONFIG, &files.weights)?.into())
            }
            None => Self::Onnx(ModelOptions::with_all_ops().prepack_weights(true).load_file(&files.weights)?.into()),
        })
    }

    fn tokens_max(&self) -> usize {
        match self {
            Self::Onnx(_) => TOKENS_MAX,
            Self::Bert(bert) => bert.tokens_max().min(TOKENS_MAX),
        }
    }

    /// The output's values, and the width of one state.
    fn run(&self, ids: &[i32]) -> Result<(Vec<f32>, usize)> {
        let worker = WORKER.with(Arc::clone);
        let model = match self {
            Self::Bert(bert) => return Ok((worker.run(|| bert.run(ids))?, bert.width())),
            Self::Onnx(model) => model,
        };
        let shape = [1, ids.len()];
        let inputs = [
            ("attention_mask", NdTensor::full(shape, 1)),
            ("token_type_ids", NdTensor::zeros(shape)),
            ("input_ids", NdTensor::from_data(shape, ids.to_vec())),
        ];
        let inputs = inputs.into_iter().filter_map(|(name, tensor)| Some((model.find_node(name)?, tensor.into())));
        let output = *model.output_ids().first().context("the model has no output")?;
        let options = RunOptions::default().with_thread_pool(Some(worker));
        let [states] = model.run_n(inputs.collect(), [output], Some(options))?;
        let states: Tensor<f32> = states.try_into()?;
        let width = states.shape().last().copied().filter(|&width| width > 0).context("empty output")?;
        Ok((states.into_data(), width))
    }
}

impl LocalModel {
    pub fn load(files: &ModelFiles) -> Result<Self> {
        let paths =
            Vec::from_iter([&files.weights, &files.tokenizer].into_iter().cloned().chain(files.external_data()));
        let digest = digest_files(paths.iter().map(PathBuf::as_path))?;
        Ok(Self {
            vocabulary: Vocabulary::load(&files.tokenizer)?,
            network: Network::load(files, &digest)
                .with_context(|| format!("{} is no usable model", files.weights.display()))?,
            digest,
        })
    }

    pub fn run<'a>(&self, prefix: &str, text: &'a str, pooling: Pooling) -> Result<Encoded<'a>> {
        let mut ids = self.vocabulary.tokens(&format!("{prefix}{text}"), true)?;
        let tokens_max = self.network.tokens_max();
        if ids.len() > tokens_max {
            // The last token is the end marker.
            ids.drain(tokens_max - 1..ids.len() - 1);
        }
        let (states, width) = self.network.run(&ids)?;
        // Some models pool by themselves, and give no state for each token.
        let has_tokens = states.len() == ids.len() * width;
        let words = if has_tokens { self.words(prefix, text, &ids, &states)? } else { Vec::new() };
        let vector = match pooling {
            Pooling::Mean => pool(&states, width, width),
            Pooling::Cls => states.into_iter().take(width).collect(),
        };
        Ok(Encoded { vector, words })
    }

    /// The tokenizer gives no offsets, so each word's own tokens are looked for, in order, among those of the text.
    fn words<'a>(&self, prefix: &str, text: &'a str, ids: &[i32], states: &[f32]) -> Result<Vec<Word<'a>>> {
        let width = states.len() / ids.len();
        let mut words = Vec::new();
        let mut next_token = self.vocabulary.tokens(prefix.trim_end(), false)?.len();
        let mut last_end = 0;
        for word in text.split(|c: char| !c.is_alphanumeric() || script::is_unspaced(c)).filter(|it| !it.is_empty()) {
            let start = text::offset_in(text, word);
            let own = self.vocabulary.tokens(word, false)?;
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
