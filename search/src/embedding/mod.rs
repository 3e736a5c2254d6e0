//! Vectors for texts, from a model run in this process or from an OpenAI-compatible endpoint.

mod endpoint;
mod local;
mod recipe;
mod source;
pub mod vector;
mod vocabulary;
pub mod words;

use anyhow::{Result, ensure};
use cg_domain::{
    memories::Embedding,
    text::{self, passages},
};
pub use endpoint::{Endpoint, Outage};
use local::LocalModel;
pub use recipe::Recipe;
pub use source::{MULTILINGUAL, ModelFiles, ModelSource};
use words::{Probe, QueryWords, Word};

/// Part of a model's id. Raise it when passages, pooling or the stored form change, to have all vectors recomputed.
const VECTOR_FORMAT: u8 = 1;
/// Unrelated texts, for measuring a model's baseline similarity.
const UNRELATED: [&str; 4] = [
    "The invoice is due on Friday.",
    "Penguins huddle to stay warm.",
    "Compile it with debug symbols.",
    "She plays the viola.",
];

enum Backend {
    Local(Box<LocalModel>),
    Endpoint(Box<Endpoint>),
}

pub struct Embedder {
    backend: Backend,
    recipe: Recipe,
    id: String,
    width: usize,
    /// The cosine of unrelated texts: about 0 for some models, and 0.7 for others.
    baseline: f32,
    /// The baseline for word vectors. `None` for a model that gives none.
    word_baseline: Option<f32>,
}

/// What one run of a model gives.
struct Encoded<'a> {
    vector: Vec<f32>,
    words: Vec<Word<'a>>,
}

#[derive(Debug, Clone)]
pub struct QueryVector {
    pub vector: Vec<u8>,
    /// The share of the question that the model knows as words, from 0 to 1.
    pub fluency: f32,
    pub baseline: f32,
    pub words: Option<QueryWords>,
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
    pub fn load(files: &ModelFiles, recipe: Recipe) -> Result<Self> {
        let model = LocalModel::load(files)?;
        Self::probe(model.digest.clone(), Backend::Local(model.into()), recipe.completed_from(&files.folder)?)
    }

    /// Blocks while it tries the endpoint.
    pub fn connect(endpoint: Endpoint, recipe: Recipe) -> Result<Self> {
        Self::probe(endpoint.model().into(), Backend::Endpoint(endpoint.into()), recipe)
    }

    fn probe(mut identity: Vec<u8>, backend: Backend, recipe: Recipe) -> Result<Self> {
        identity.extend(recipe.identity().bytes());
        let mut embedder = Self { backend, recipe, id: String::new(), width: 0, baseline: 0.0, word_baseline: None };
        let encoded = embedder.encode(&UNRELATED, false)?;
        let vectors = quantised(&encoded);
        let size = vectors.len() / UNRELATED.len();
        let others = vectors
            .chunks(size)
            .zip(1..)
            .flat_map(|(one, next)| vector::cosines(one, vectors.get(next * size..).unwrap_or_default()));
        let others: Vec<_> = others.collect();
        let baseline = |all: &[f32]| (all.iter().sum::<f32>() / all.len() as f32).clamp(0.0, 0.9);
        embedder.baseline = baseline(&others);
        let neighbours = encoded.iter().zip(encoded.iter().skip(1));
        let word_pairs = neighbours.flat_map(|(one, other)| one.words.iter().zip(&other.words));
        let unrelated: Vec<_> =
            word_pairs.map(|(one, other)| Probe::new(&one.vector, 0.0).similarity_to(&other.vector)).collect();
        embedder.word_baseline = (!unrelated.is_empty()).then(|| baseline(&unrelated));
        embedder.width = size - vector::size(0);
        let digest =
            cg_domain::core::sha256::digest([&[VECTOR_FORMAT], identity.as_slice(), &size.to_le_bytes()].concat());
        embedder.id = hex::encode(digest.get(..12).unwrap_or_default());
        Ok(embedder)
    }

    /// Identifies the model's files, or an endpoint's model. Vectors are comparable only when their ids are equal.
    pub fn id(&self) -> &str {
        &self.id
    }

    pub fn width(&self) -> usize {
        self.width
    }

    /// `None` for a model that runs in this process.
    pub fn endpoint(&self) -> Option<&Endpoint> {
        match &self.backend {
            Backend::Endpoint(endpoint) => Some(endpoint),
            Backend::Local(_) => None,
        }
    }

    pub fn has_word_vectors(&self) -> bool {
        self.word_baseline.is_some()
    }

    /// One vector for each passage. An `Outage` is worth retrying; any other error is caused by the text.
    pub fn embed_passages(&self, text: &str) -> Result<Vec<u8>> {
        Ok(quantised(&self.encode(&passages::split(text), false)?))
    }

    /// The vectors of the text's passages and of its words.
    pub fn embed_memory(&self, text: &str) -> Result<Embedding> {
        let passages = passages::split(text);
        let encoded = self.encode(&passages, false)?;
        let vectors = quantised(&encoded);
        // Where two passages overlap, each gives the words that it has more context for.
        let end = |passage: &str| text::offset_in(text, passage) + passage.len();
        let cuts = passages.iter().zip(passages.iter().skip(1));
        let cuts = cuts.map(|(one, next)| end(one).midpoint(text::offset_in(text, next))).chain([text.len()]);
        let mut words = Vec::new();
        let mut start = 0;
        for (passage, cut) in encoded.into_iter().zip(cuts) {
            words.extend(passage.words.into_iter().filter(|it| (start..cut).contains(&text::offset_in(text, it.text))));
            start = cut;
        }
        Ok(Embedding { passages: vectors, words: words::encode(text, &words, passages.len()) })
    }

    /// Like `embed_memory` for each text, but an endpoint gets them in shared requests. An `Outage` ends the list.
    pub fn embed_memories(&self, texts: &[&str]) -> Vec<Result<Embedding>> {
        let Some(endpoint) = self.endpoint() else { return texts.iter().map(|text| self.embed_memory(text)).collect() };
        let prefixed: Vec<_> = texts.iter().map(|text| self.prefixed(&passages::split(text), false)).collect();
        let groups: Vec<_> = prefixed.iter().map(|group| group.iter().map(String::as_str).collect()).collect();
        let embedding = |(vectors, text): (Result<Vec<Vec<f32>>>, &&str)| {
            let encoded = without_words(vectors?);
            Ok(Embedding { passages: quantised(&encoded), words: words::encode(text, &[], encoded.len()) })
        };
        endpoint.embed_groups(&groups).into_iter().zip(texts).map(embedding).collect()
    }

    /// The similarity of two texts' first passages, on the scale of `QueryVector::cosines`.
    pub fn closeness(&self, one: &[u8], other: &[u8]) -> f32 {
        let Some(first) = one.get(..vector::size(self.width)) else { return 0.0 };
        QueryVector { vector: first.into(), fluency: 1.0, baseline: self.baseline, words: None }
            .cosines(other)
            .first()
            .copied()
            .unwrap_or(0.0)
    }

    /// The share of a text's opening that the model knows as words. An endpoint is taken to know all.
    pub fn fluency(&self, text: &str) -> Result<f32> {
        if let Backend::Local(model) = &self.backend { model.vocabulary.fluency(text) } else { Ok(1.0) }
    }

    pub fn embed_query(&self, query: &str) -> Result<QueryVector> {
        let fluency = self.fluency(query)?;
        let encoded = self.encode(&[query], true)?;
        let words =
            encoded.first().zip(self.word_baseline).map(|(it, base)| QueryWords::new(&it.words, &it.vector, base));
        Ok(QueryVector { vector: quantised(&encoded), fluency, baseline: self.baseline, words })
    }

    fn prefixed(&self, texts: &[&str], is_query: bool) -> Vec<String> {
        let prefix = self.recipe.prefix(is_query);
        texts.iter().map(|text| format!("{prefix}{text}")).collect()
    }

    fn encode<'a>(&self, texts: &[&'a str], is_query: bool) -> Result<Vec<Encoded<'a>>> {
        let all: Vec<_> = match &self.backend {
            // One text at a time, since a quantised model's output depends on its batch.
            Backend::Local(model) => {
                let prefix = self.recipe.prefix(is_query);
                texts.iter().map(|text| model.run(&prefix, text, self.recipe.pooling())).collect::<Result<_>>()?
            }
            Backend::Endpoint(endpoint) => {
                let prefixed = self.prefixed(texts, is_query);
                without_words(endpoint.embed(&Vec::from_iter(prefixed.iter().map(String::as_str)), is_query)?)
            }
        };
        let width = if self.width > 0 { self.width } else { all.first().map_or(0, |it| it.vector.len()) };
        ensure!(
            all.iter().all(|it| !it.vector.is_empty() && it.vector.len() == width),
            "the model gave vectors of another width than expected"
        );
        Ok(all)
    }
}

fn without_words<'a>(vectors: Vec<Vec<f32>>) -> Vec<Encoded<'a>> {
    vectors.into_iter().map(|vector| Encoded { vector, words: Vec::new() }).collect()
}

fn quantised(encoded: &[Encoded<'_>]) -> Vec<u8> {
    let mut vectors = Vec::new();
    encoded.iter().for_each(|it| vector::quantise(&it.vector, &mut vectors));
    vectors
}
