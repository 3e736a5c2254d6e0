//! Vectors for texts, from an ONNX model run in this process or from an OpenAI-compatible endpoint.

mod endpoint;
mod onnx;
mod source;
pub mod vector;

use anyhow::Result;
use cg_domain::text::passages;
pub use endpoint::{Endpoint, Outage};
use onnx::Onnx;
pub use source::{ModelFiles, ModelSource};

/// Part of a model's id. Raise it when passages, pooling or the stored form change, and vectors are made anew.
const VECTOR_FORMAT: u8 = 1;
/// Texts that have nothing to do with each other.
const UNRELATED: [&str; 4] = [
    "The invoice is due on Friday.",
    "Penguins huddle to stay warm.",
    "Compile it with debug symbols.",
    "She plays the viola.",
];

enum Backend {
    Onnx(Box<Onnx>),
    Endpoint(Endpoint),
}

pub struct Embedder {
    backend: Backend,
    id: String,
    width: usize,
    /// The cosine of unrelated texts: about 0 for some models, and 0.7 for others.
    baseline: f32,
}

#[derive(Debug, Clone)]
pub struct QueryVector {
    pub vector: Vec<u8>,
    /// The share of the question that the model knows as words, from 0 to 1.
    pub fluency: f32,
    pub baseline: f32,
}

impl QueryVector {
    /// Scaled so that unrelated texts are at 0 with any model.
    pub fn cosines(&self, vectors: &[u8]) -> Vec<f32> {
        let mut cosines = vector::cosines(&self.vector, vectors);
        let scale = 1.0 / (1.0 - self.baseline);
        cosines.iter_mut().for_each(|cosine| *cosine = (*cosine - self.baseline) * scale);
        cosines
    }
}

impl Embedder {
    pub fn load(files: &ModelFiles) -> Result<Self> {
        let onnx = Onnx::load(files)?;
        Self::probe(onnx.digest.clone(), Backend::Onnx(onnx.into()))
    }

    /// Blocks while it tries the endpoint.
    pub fn connect(endpoint: Endpoint) -> Result<Self> {
        Self::probe(endpoint.model.clone().into(), Backend::Endpoint(endpoint))
    }

    fn probe(identity: Vec<u8>, backend: Backend) -> Result<Self> {
        let mut embedder = Self { backend, id: String::new(), width: 0, baseline: 0.0 };
        let vectors = embedder.embed(&UNRELATED, false)?;
        let size = vectors.len() / UNRELATED.len();
        let others = vectors
            .chunks(size)
            .zip(1..)
            .flat_map(|(one, next)| vector::cosines(one, vectors.get(next * size..).unwrap_or_default()));
        let others: Vec<_> = others.collect();
        embedder.baseline = (others.iter().sum::<f32>() / others.len() as f32).clamp(0.0, 0.9);
        embedder.width = size - vector::size(0);
        let digest = cg_domain::keys::digest([&[VECTOR_FORMAT], identity.as_slice(), &size.to_le_bytes()].concat());
        embedder.id = hex::encode(digest.get(..12).unwrap_or_default());
        Ok(embedder)
    }

    /// Stands for the model's files, or for an endpoint's model. Vectors may be compared only when their ids are equal.
    pub fn id(&self) -> &str {
        &self.id
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn is_local(&self) -> bool {
        matches!(self.backend, Backend::Onnx(_))
    }

    /// One vector for each passage. An `Outage` is worth trying again; any other error is this text's.
    pub fn embed_passages(&self, text: &str) -> Result<Vec<u8>> {
        self.embed(&passages::split(text), false)
    }

    /// Of two texts' first passages, on the scale of `QueryVector::cosines`.
    pub fn closeness(&self, one: &[u8], other: &[u8]) -> f32 {
        let Some(first) = one.get(..vector::size(self.width)) else { return 0.0 };
        QueryVector { vector: first.into(), fluency: 1.0, baseline: self.baseline }
            .cosines(other)
            .first()
            .copied()
            .unwrap_or(0.0)
    }

    pub fn embed_query(&self, query: &str) -> Result<QueryVector> {
        let fluency = if let Backend::Onnx(onnx) = &self.backend { onnx.fluency(query)? } else { 1.0 };
        Ok(QueryVector { vector: self.embed(&[query], true)?, fluency, baseline: self.baseline })
    }

    fn embed(&self, texts: &[&str], is_urgent: bool) -> Result<Vec<u8>> {
        let all = match &self.backend {
            // Each alone, since a quantised model's output depends on its batch.
            Backend::Onnx(onnx) => texts.iter().map(|text| onnx.run(text)).collect::<Result<_>>()?,
            Backend::Endpoint(endpoint) => endpoint.embed(texts, is_urgent)?,
        };
        let (mut vectors, width) =
            (Vec::new(), if self.width > 0 { self.width } else { all.first().map_or(0, Vec::len) });
        if all.len() != texts.len() || all.iter().any(|values| values.is_empty() || values.len() != width) {
            return Err(Outage("the model gave vectors of another number or width than expected".into()).into());
        }
        all.iter().for_each(|values| vector::quantise(values, &mut vectors));
        Ok(vectors)
    }
}
