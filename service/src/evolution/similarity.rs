//! How close two texts are: by their vectors, or by their words when there is no model.

use std::{collections::HashMap, sync::Arc};

use cg_domain::{
    Result,
    core::ids::MemoryId,
    evolution::merging::ClaimFeatures,
    memories::item::{Item, ItemId},
    text,
};
use cg_search::embedding::Embedder;
use cg_sql::Conn;

/// The opening of a long memory says what it is about.
const TEXT_CHARS_MAX: usize = 1_000;

/// A pass keeps this many vectors from page to page.
const CARRIED_MAX: usize = 20_000;

pub type Vectors = HashMap<ItemId, Option<Vec<u8>>>;

pub struct Similarity {
    embedder: Option<Arc<Embedder>>,
    stored: HashMap<MemoryId, Vec<u8>>,
    vectors: Vectors,
    features: HashMap<ItemId, ClaimFeatures>,
}

impl Similarity {
    pub async fn new(conn: &Conn, embedder: Option<Arc<Embedder>>, memories: &[MemoryId]) -> Result<Self> {
        let stored = match embedder.as_ref().filter(|_| !memories.is_empty()) {
            Some(embedder) => cg_sql::memories::vectors(conn, memories, embedder.id()).await?,
            None => HashMap::new(),
        };
        Ok(Self { embedder, stored, vectors: HashMap::new(), features: HashMap::new() })
    }

    /// Reuses the vectors computed for an earlier page, which had many of the same neighbours.
    pub fn knowing(self, vectors: Vectors) -> Self {
        Self { vectors, ..self }
    }

    pub fn into_vectors(self) -> Vectors {
        if self.vectors.len() < CARRIED_MAX { self.vectors } else { Vectors::new() }
    }

    pub fn similarity(&mut self, one: &Item, other: &Item) -> f32 {
        let opening = |item: &Item| text::first_chars(&item.text(), TEXT_CHARS_MAX).to_owned();
        for item in [one, other] {
            let Some(embedder) = &self.embedder else {
                self.features.entry(item.id()).or_insert_with(|| ClaimFeatures::of(&opening(item)));
                continue;
            };
            // A memory's stored vectors represent a claim only if it is the memory's only claim.
            let stored =
                self.stored.get(&item.memory.id).filter(|_| item.claim().is_none() || item.memory.claims.len() == 1);
            self.vectors
                .entry(item.id())
                .or_insert_with(|| stored.cloned().or_else(|| embedder.embed_passages(&opening(item)).ok()));
        }
        let vector = |it: &Item| self.vectors.get(&it.id())?.as_ref();
        let features = |it: &Item| self.features.get(&it.id());
        match &self.embedder {
            Some(embedder) => vector(one).zip(vector(other)).map_or(0.0, |(one, other)| embedder.closeness(one, other)),
            None => features(one).zip(features(other)).map_or(0.0, |(one, other)| one.overlap(other)),
        }
    }
}
