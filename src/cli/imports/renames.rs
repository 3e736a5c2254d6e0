//! Tells which new file is a file that is gone, under another name and perhaps edited.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    path::Path,
};

use anyhow::Result;
use cg_domain::{
    access::scope::Scope,
    imports::{self, Format, Options, sections::own_text},
    text,
};
use serde_json::json;

use crate::{
    client::Client,
    wire::{ImportedSource, LIST_MEMORIES, MemoryParams, PageParams, ReadParams},
};

/// A renamed file keeps its readers, so two notes from one template must not pass for one.
const SIMILARITY_MIN: f32 = 0.6;
const SKETCH_SIZE: usize = 64;
const SHINGLE_WORDS: usize = 3;
/// A run of words that more files share is boilerplate, and proposes none of them.
const SHARING_FILES_MAX: usize = 50;
const PAGE_SIZE: i64 = 1_000;

/// A MinHash sketch: the smallest hashes of a text's runs of words.
#[derive(Debug, Default)]
struct Sketch(BTreeSet<u64>);

impl Sketch {
    fn add(&mut self, section: &str) {
        let text = Some(own_text(section)).filter(|text| !text.is_empty()).unwrap_or_else(|| section.into());
        let words = Vec::from_iter(text.split_whitespace());
        for run in words.windows(SHINGLE_WORDS.min(words.len()).max(1)) {
            self.0.insert(text::fingerprint(&run.join(" ")));
            if self.0.len() > SKETCH_SIZE {
                self.0.pop_last();
            }
        }
    }

    /// An estimate of the share of both texts' runs that each has.
    fn similarity(&self, other: &Self) -> f32 {
        let sample = Vec::from_iter(self.0.union(&other.0).take(SKETCH_SIZE));
        sample.iter().filter(|hash| self.0.contains(hash) && other.0.contains(hash)).count() as f32
            / sample.len().max(1) as f32
    }
}

#[derive(Default)]
pub struct Renames {
    /// The documents that are gone, by path, until a new file turns out to be one of them.
    gone: HashMap<String, (ImportedSource, Sketch)>,
    by_hash: HashMap<u64, Vec<String>>,
    /// The documents that are still where they were.
    staying: HashSet<String>,
}

impl Renames {
    /// Reads what is stored of the documents that are `gone` from the folder `prefix`.
    pub fn load(
        client: &Client,
        prefix: &str,
        scope: &Scope,
        gone: Vec<ImportedSource>,
        staying: Vec<ImportedSource>,
    ) -> Result<Self> {
        let mut gone =
            HashMap::<_, _>::from_iter(gone.into_iter().map(|it| (it.source.clone(), (it, Sketch::default()))));
        if gone.is_empty() {
            return Ok(Self::default());
        }
        let me = client.me()?.agent_id;
        let only = Some(&gone).filter(|it| it.len() == 1).and_then(|it| it.keys().next().cloned());
        let filter = MemoryParams { source_uri: Some(only.unwrap_or(prefix.into())), ..MemoryParams::default() };
        let mut query =
            (filter, ReadParams::default(), PageParams { limit: Some(PAGE_SIZE), cursor: Some(String::new()) });
        while query.2.cursor.is_some() {
            let page = client.call(LIST_MEMORIES).query(&query).send()?;
            for memory in page.parse()?.into_iter().filter(|it| it.agent_id == me && it.scope == scope.as_str()) {
                gone.get_mut(&memory.source_uri).into_iter().for_each(|(_, sketch)| sketch.add(&memory.content));
            }
            query.2.cursor = page.next_cursor;
        }
        let mut by_hash = HashMap::<_, Vec<_>>::new();
        for (path, (_, sketch)) in &gone {
            sketch.0.iter().for_each(|hash| by_hash.entry(*hash).or_default().push(path.clone()));
        }
        Ok(Self { gone, by_hash, staying: staying.into_iter().map(|it| it.source).collect() })
    }

    /// The path under which the file at `path` was imported before, if it was renamed. `opening` is its first part.
    pub fn former_path(&mut self, path: &str, opening: &str) -> Option<String> {
        if self.gone.is_empty() || self.staying.contains(path) {
            return None;
        }
        let mut sketch = Sketch::default();
        let sections =
            imports::convert(Format::Files, json!({ "path": path, "content": opening }), &Options::default());
        sections.ok()?.iter().for_each(|section| sketch.add(&section.submission.content));
        let sharing =
            sketch.0.iter().filter_map(|hash| self.by_hash.get(hash)).filter(|it| it.len() <= SHARING_FILES_MAX);
        let candidates = BTreeSet::from_iter(sharing.flatten()).into_iter();
        let rated = candidates.filter_map(|old| {
            let has_same_name = Path::new(old).file_name() == Path::new(path).file_name();
            Some((self.gone.get(old)?.1.similarity(&sketch), has_same_name, old))
        });
        let (.., best) =
            rated.filter(|it| it.0 >= SIMILARITY_MIN).max_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)))?;
        self.gone.remove_entry(best).map(|(path, _)| path)
    }

    /// The documents that are gone and were not renamed, in order of their paths.
    pub fn into_unmatched(self) -> impl Iterator<Item = ImportedSource> {
        let mut gone = Vec::from_iter(self.gone.into_values().map(|(source, _)| source));
        gone.sort_by(|a, b| a.source.cmp(&b.source));
        gone.into_iter()
    }
}
