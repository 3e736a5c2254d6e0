//! A memory in the form that the indexes take.

use cg_domain::{
    access::AccessAttributes,
    core::{
        ids::MemoryId,
        time::{self, Timestamp},
    },
    memories::{Embedding, Indexable, ValidationStatus, attributes::Facets},
    recall::filter,
    text::{self, dates::Dates, outline::Outline, terms::Term},
};

/// What an index keeps of a memory's text. Computing it is the costly part of indexing, and needs no lock.
#[derive(Debug, Clone)]
pub struct Analysis {
    pub outline: Outline,
    pub dates: Dates,
    pub labels: Vec<Term>,
    pub fingerprint: u64,
}

impl Analysis {
    pub fn of(memory: &Indexable) -> Self {
        let day = time::local_day(memory.occurred_at, memory.utc_offset_minutes);
        // Only the start is scanned, since a long text is not about every date that it mentions.
        let mut dates = Dates::in_text(text::first_chars(&memory.content, 2_000), day);
        dates.add_day(day);
        for terms in [&mut dates.periods, &mut dates.days] {
            terms.retain(|term| !dates.yearly.contains(term));
        }
        let author = [&memory.access_attrs.owner.agent.to_string(), memory.author_name.as_str()];
        Self {
            outline: Outline::of(&memory.content),
            labels: filter::labels(
                &author,
                [&memory.source_uri, &memory.imported_file],
                &memory.metadata,
                &memory.tags,
            ),
            fingerprint: text::fingerprint(&memory.content),
            dates,
        }
    }
}

#[derive(Debug, Clone)]
pub struct Document {
    pub id: MemoryId,
    pub access_attrs: AccessAttributes,
    pub thread: Option<i64>,
    pub occurred_at: Timestamp,
    pub expires_at: Option<Timestamp>,
    pub claim_count: usize,
    pub review: ValidationStatus,
    pub facets: Facets,
    pub embedding: Embedding,
    /// `None` if the index already has this memory's text.
    pub analysis: Option<Analysis>,
}

impl Document {
    pub fn new(memory: Indexable, analyse: bool) -> Self {
        let analysis = analyse.then(|| Analysis::of(&memory));
        let Indexable {
            id, access_attrs, thread, occurred_at, expires_at, claim_count, review, facets, embedding, ..
        } = memory;
        Self { id, access_attrs, thread, occurred_at, expires_at, claim_count, review, facets, embedding, analysis }
    }
}
