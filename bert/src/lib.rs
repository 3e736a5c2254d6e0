//! Runs a BERT encoder from its safetensors weights, on rten's kernels. It is a crate of its own so that test builds
//! can optimise it.

mod weights;

use std::path::Path;

use anyhow::{Context, Result, ensure};
use rten_gemm::{BiasVector, GemmExecutor, GemmInputA, GemmInputB, GemmOptions, PackedBMatrix};
use rten_simd::{SimdOp, SimdUnaryOp};
use rten_tensor::{NdTensorView, prelude::*};
use rten_vecmath::{Gelu, Normalize, NormalizeOptions, Softmax, Sum, SumSquareSub};
use serde::Deserialize;
use weights::Weights;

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
    weights: Weights,
    /// Where the tokens' embeddings start. They are most of a multilingual model, so they stay in the file.
    token_table: usize,
    /// Each position's embedding, with that of the first segment added.
    positions: Vec<f32>,
    embedding_norm: LayerNorm,
    layers: Vec<Layer>,
}

struct Layer {
    query: Linear,
    key: Linear,
    value: Linear,
    attention_output: Linear,
    attention_norm: LayerNorm,
    intermediate: Linear,
    output: Linear,
    output_norm: LayerNorm,
}

impl Bert {
    pub fn load(config: &Path, weights: &Path) -> Result<Self> {
        let json = std::fs::read(config).with_context(|| format!("cannot read {}", config.display()))?;
        let unsupported = "only a BERT model runs from safetensors; use its ONNX form, or an endpoint";
        let config: Config = serde_json::from_slice(&json).context(unsupported)?;
        let has_absolute_positions = config.position_embedding_type.as_deref().is_none_or(|it| it == "absolute");
        ensure!(config.model_type == "bert" && config.hidden_act == "gelu" && has_absolute_positions, unsupported);
        let width = config.hidden_size;
        ensure!(
            width > 0 && width.is_multiple_of(config.num_attention_heads) && config.max_position_embeddings > 1,
            "the sizes in config.json do not fit together"
        );
        let weights = Weights::open(weights)?;
        let segments = weights.tensor("embeddings.token_type_embeddings.weight", &[config.type_vocab_size, width])?;
        let mut positions =
            weights.tensor("embeddings.position_embeddings.weight", &[config.max_position_embeddings, width])?;
        positions.chunks_exact_mut(width).for_each(|position| add(position, &segments));
        let layers = (0..config.num_hidden_layers).map(|number| Layer::load(&weights, number, &config));
        Ok(Self {
            token_table: weights.locate("embeddings.word_embeddings.weight", &[config.vocab_size, width])?,
            embedding_norm: LayerNorm::load(&weights, "embeddings.LayerNorm", &config)?,
            layers: layers.collect::<Result<_>>()?,
            positions,
            weights,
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
            states.extend(self.weights.row(self.token_table, id, self.width())?);
        }
        self.embedding_norm.add_and_normalise(&mut states, &self.positions);
        for layer in &self.layers {
            let attended = layer.attend(&gemm, &states, &self.config)?;
            layer.attention_norm.add_and_normalise(&mut states, &layer.attention_output.apply(&gemm, &attended)?);
            let mut hidden = layer.intermediate.apply(&gemm, &states)?;
            Gelu {}.map_mut(&mut hidden);
            layer.output_norm.add_and_normalise(&mut states, &layer.output.apply(&gemm, &hidden)?);
        }
        Ok(states)
    }
}

impl Layer {
    fn load(weights: &Weights, number: usize, config: &Config) -> Result<Self> {
        let width = config.hidden_size;
        let linear =
            |name, inputs, outputs| Linear::load(weights, &format!("encoder.layer.{number}.{name}"), inputs, outputs);
        let norm = |name| LayerNorm::load(weights, &format!("encoder.layer.{number}.{name}"), config);
        Ok(Self {
            query: linear("attention.self.query", width, width)?,
            key: linear("attention.self.key", width, width)?,
            value: linear("attention.self.value", width, width)?,
            attention_output: linear("attention.output.dense", width, width)?,
            attention_norm: norm("attention.output.LayerNorm")?,
            intermediate: linear("intermediate.dense", width, config.intermediate_size)?,
            output: linear("output.dense", config.intermediate_size, width)?,
            output_norm: norm("output.LayerNorm")?,
        })
    }

    /// Multi-head self-attention.
    fn attend(&self, gemm: &GemmExecutor, states: &[f32], config: &Config) -> Result<Vec<f32>> {
        let tokens = states.len() / config.hidden_size;
        let heads = config.num_attention_heads;
        let head_width = config.hidden_size / heads;
        let queries = self.query.apply(gemm, states)?;
        let keys = self.key.apply(gemm, states)?;
        let values = self.value.apply(gemm, states)?;
        let [queries, keys, values] =
            [&queries, &keys, &values].map(|all| NdTensorView::from_data([tokens, heads, head_width], all.as_slice()));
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

struct Linear {
    weight: PackedBMatrix<f32>,
    bias: Vec<f32>,
    inputs: usize,
}

impl Linear {
    fn load(weights: &Weights, name: &str, inputs: usize, outputs: usize) -> Result<Self> {
        let weight = weights.tensor(&format!("{name}.weight"), &[outputs, inputs])?;
        let weight = NdTensorView::from_data([outputs, inputs], weight.as_slice());
        Ok(Self {
            weight: GemmExecutor::<f32>::new().prepack_b(weight.transposed()),
            bias: weights.tensor(&format!("{name}.bias"), &[outputs])?,
            inputs,
        })
    }

    fn apply(&self, gemm: &GemmExecutor, input: &[f32]) -> Result<Vec<f32>> {
        let rows = input.len() / self.inputs;
        let mut output = vec![0.0; rows * self.bias.len()];
        gemm.gemm(
            &mut output,
            GemmInputA::Unpacked(NdTensorView::from_data([rows, self.inputs], input)),
            GemmInputB::Packed(&self.weight),
            GemmOptions { bias: Some(BiasVector::Row(&self.bias)), ..GemmOptions::default() },
        )?;
        Ok(output)
    }
}

struct LayerNorm {
    weight: Vec<f32>,
    bias: Vec<f32>,
    epsilon: f32,
}

impl LayerNorm {
    fn load(weights: &Weights, name: &str, config: &Config) -> Result<Self> {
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
