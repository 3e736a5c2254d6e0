//! Runs a BERT encoder on rten's kernels, with 8-bit matrix products. It is a crate of its own so that test builds can
//! optimise it.

mod linear;
mod weights;

use std::path::Path;

use anyhow::{Context, Result, ensure};
use linear::Linear;
use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions};
use rten_simd::{SimdOp, SimdUnaryOp};
use rten_tensor::{NdTensorView, prelude::*};
use rten_vecmath::{Gelu, Normalize, NormalizeOptions, Softmax, Sum, SumSquareSub};
use serde::Deserialize;
use weights::{QuantisedOnnx, Safetensors, Table, Weights};

/// The fields of `config.json` that decide the computation.
#[derive(Deserialize)]
struct Config {
    model_type: String,
    hidden_act: String,
    position_embedding_type: Option<String>,
    vocab_size: usize,
    type_vocab_size: usize,
    max_position_embeddings: usize,
    hidden_size: usize,
    intermediate_size: usize,
    num_attention_heads: usize,
    num_hidden_layers: usize,
    layer_norm_eps: f32,
}

pub struct Bert {
    config: Config,
    tokens: Table,
    /// Each position's embedding, with that of the first segment added.
    positions: Vec<f32>,
    embedding_norm: LayerNorm,
    layers: Vec<Layer>,
}

struct Layer {
    query_key_value: Linear,
    attention_output: Linear,
    attention_norm: LayerNorm,
    intermediate: Linear,
    output: Linear,
    output_norm: LayerNorm,
}

impl Bert {
    /// `config` is the content of the model's `config.json`.
    pub fn from_safetensors(config: &[u8], path: &Path) -> Result<Self> {
        Self::load(config, &Safetensors::open(path)?)
    }

    pub fn from_quantised_onnx(config: &[u8], path: &Path) -> Result<Self> {
        Self::load(config, &QuantisedOnnx::open(path)?)
    }

    fn load(config: &[u8], weights: &dyn Weights) -> Result<Self> {
        let unsupported = "only a BERT model runs from safetensors; use its ONNX form, or an endpoint";
        let config: Config = serde_json::from_slice(config).context(unsupported)?;
        let has_absolute_positions = config.position_embedding_type.as_deref().is_none_or(|it| it == "absolute");
        ensure!(config.model_type == "bert" && config.hidden_act == "gelu" && has_absolute_positions, unsupported);
        let width = config.hidden_size;
        ensure!(
            width > 0 && width.is_multiple_of(config.num_attention_heads) && config.max_position_embeddings > 1,
            "the sizes in config.json do not fit together"
        );
        let table = |name, rows| weights.table(&format!("embeddings.{name}_embeddings.weight"), rows, width);
        let first_segment = table("token_type", config.type_vocab_size)?(0)?;
        let positions = (0..config.max_position_embeddings).map(table("position", config.max_position_embeddings)?);
        let mut positions = positions.collect::<Result<Vec<_>>>()?.concat();
        positions.chunks_exact_mut(width).for_each(|position| add(position, &first_segment));
        let layers = (0..config.num_hidden_layers).map(|number| Layer::load(weights, number, &config));
        Ok(Self {
            tokens: table("word", config.vocab_size)?,
            embedding_norm: LayerNorm::load(weights, "embeddings.LayerNorm", &config)?,
            layers: layers.collect::<Result<_>>()?,
            positions,
            config,
        })
    }

    pub fn width(&self) -> usize {
        self.config.hidden_size
    }

    pub fn tokens_max(&self) -> usize {
        self.config.max_position_embeddings
    }

    /// The last hidden state of each token, one after the other. It uses the caller's Rayon pool.
    pub fn run(&self, ids: &[i32]) -> Result<Vec<f32>> {
        ensure!((1..=self.tokens_max()).contains(&ids.len()), "the model cannot read {} tokens", ids.len());
        let gemm = GemmExecutor::new();
        let mut states = Vec::with_capacity(ids.len() * self.width());
        for id in ids.iter().map(|id| *id as usize) {
            ensure!(id < self.config.vocab_size, "the tokenizer is not this model's");
            states.extend((self.tokens)(id)?);
        }
        self.embedding_norm.add_and_normalise(&mut states, &self.positions);
        for layer in &self.layers {
            let attended = layer.attend(&gemm, &states, &self.config)?;
            layer.attention_norm.add_and_normalise(&mut states, &layer.attention_output.apply(&attended)?);
            let mut hidden = layer.intermediate.apply(&states)?;
            Gelu {}.map_mut(&mut hidden);
            layer.output_norm.add_and_normalise(&mut states, &layer.output.apply(&hidden)?);
        }
        Ok(states)
    }
}

impl Layer {
    fn load(weights: &dyn Weights, number: usize, config: &Config) -> Result<Self> {
        let width = config.hidden_size;
        let linear = |names: &[&str], inputs, outputs| {
            let layers = Vec::from_iter(names.iter().map(|name| format!("encoder.layer.{number}.{name}")));
            Linear::load(weights, &layers, inputs, outputs)
        };
        let norm = |name| LayerNorm::load(weights, &format!("encoder.layer.{number}.{name}"), config);
        Ok(Self {
            query_key_value: linear(
                &["attention.self.query", "attention.self.key", "attention.self.value"],
                width,
                width,
            )?,
            attention_output: linear(&["attention.output.dense"], width, width)?,
            attention_norm: norm("attention.output.LayerNorm")?,
            intermediate: linear(&["intermediate.dense"], width, config.intermediate_size)?,
            output: linear(&["output.dense"], config.intermediate_size, width)?,
            output_norm: norm("output.LayerNorm")?,
        })
    }

    /// Multi-head self-attention.
    fn attend(&self, gemm: &GemmExecutor, states: &[f32], config: &Config) -> Result<Vec<f32>> {
        let tokens = states.len() / config.hidden_size;
        let heads = config.num_attention_heads;
        let head_width = config.hidden_size / heads;
        let projected = self.query_key_value.apply(states)?;
        let projected = NdTensorView::from_data([tokens, 3, heads, head_width], projected.as_slice());
        let [queries, keys, values] = [0, 1, 2].map(|part: usize| projected.slice((.., part, .., ..)));
        let mut scores = vec![0.0; tokens * tokens];
        let mut by_head = vec![0.0; states.len()];
        for (head, attended) in by_head.chunks_exact_mut(tokens * head_width).enumerate() {
            gemm.gemm(
                &mut scores,
                GemmInputA::Unpacked(queries.slice((.., head, ..))),
                GemmInputB::Unpacked(keys.slice((.., head, ..)).transposed()),
                GemmOptions { alpha: (head_width as f32).sqrt().recip(), ..GemmOptions::default() },
            )?;
            for row in scores.chunks_exact_mut(tokens) {
                Softmax::new_mut(row).dispatch();
            }
            gemm.gemm(
                attended,
                GemmInputA::Unpacked(NdTensorView::from_data([tokens, tokens], scores.as_slice())),
                GemmInputB::Unpacked(values.slice((.., head, ..))),
                GemmOptions::default(),
            )?;
        }
        Ok(NdTensorView::from_data([heads, tokens, head_width], by_head.as_slice()).permuted([1, 0, 2]).to_vec())
    }
}

struct LayerNorm {
    weight: Vec<f32>,
    bias: Vec<f32>,
    epsilon: f32,
}

impl LayerNorm {
    fn load(weights: &dyn Weights, name: &str, config: &Config) -> Result<Self> {
        Ok(Self {
            weight: weights.tensor(&format!("{name}.weight"), &[config.hidden_size])?,
            bias: weights.tensor(&format!("{name}.bias"), &[config.hidden_size])?,
            epsilon: config.layer_norm_eps,
        })
    }

    fn add_and_normalise(&self, states: &mut [f32], residual: &[f32]) {
        add(states, residual);
        let width = self.weight.len();
        for state in states.chunks_exact_mut(width) {
            let mean = Sum::new(state).dispatch() / width as f32;
            let variance = SumSquareSub::new(state, mean).dispatch() / width as f32;
            let options = NormalizeOptions {
                pre_scale_bias: mean,
                scale: (variance + self.epsilon).sqrt().recip(),
                element_scale: Some(&self.weight),
                bias: 0.0,
                element_bias: Some(&self.bias),
            };
            Normalize::new_mut(state, options).dispatch();
        }
    }
}

fn add(sums: &mut [f32], values: &[f32]) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += value);
}
