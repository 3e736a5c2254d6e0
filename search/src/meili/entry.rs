//! Memories as Meilisearch holds them, and the filters that find them.
//!
//! Its equality ignores case and its filters are a language, so every name goes in as a digest, and nothing that a user
//! wrote is ever part of a filter.

use cg_domain::{
    access::Reach,
    ids::MemoryId,
    memory::{CurationStatus, Indexable},
    policy::Visibility,
    recall::filter::RecallFilter,
    text::terms::{self, Term, label},
};
use serde::Serialize;

use crate::{Source, index::Analysis};

pub const FILTERABLE: [&str; 5] = ["kind", "tags", "at", "live_until", "id"];

#[derive(Debug, Serialize)]
pub struct Entry {
    id: String,
    kind: String,
    memory: MemoryId,
    /// Our own terms, so that it matches what the view would.
    terms: String,
    /// Plain words, for typos and prefixes.
    words: String,
    tags: Vec<String>,
    at: i64,
    /// When it leaves recall.
    live_until: i64,
}

pub fn token(term: Term) -> String {
    format!("t{term:016x}")
}

fn tag(kind: &str, value: &str) -> String {
    token(label(kind, value))
}

/// A memory that crosses orgs is held twice, since each log is followed by itself.
pub fn kind(source: &Source) -> String {
    match source {
        Source::Tenant(org) => tag("org", org.as_str()),
        Source::Exchange => "exchange".into(),
    }
}

pub fn id(source: &Source, memory: MemoryId) -> String {
    format!("{}{memory}", if *source == Source::Exchange { "x" } else { "" })
}

impl Entry {
    pub fn new(source: &Source, memory: &Indexable) -> Self {
        let Analysis { outline, dates, labels, .. } = Analysis::of(memory);
        let standing = &memory.standing;
        let readers = match standing.policy.visibility {
            // A locked text must not even take another's place among the candidates.
            _ if *source == Source::Exchange && !standing.policy.price.is_free() => {
                standing.buyers.iter().map(ToString::to_string).collect()
            }
            Visibility::Private => Vec::new(),
            Visibility::Org => vec![standing.owner.org.to_string()],
            Visibility::Shared => standing.policy.access_list.clone(),
            Visibility::Published => vec![String::new()],
        };
        let readers =
            readers.into_iter().chain([standing.owner.agent.to_string()]).map(|reader| tag("reader", &reader));
        let scope = standing.scope.as_str();
        let above =
            scope.match_indices('/').filter_map(|(at, _)| scope.get(..at)).chain([scope]).map(|it| tag("scope", it));
        let is_active = standing.curation == CurationStatus::Active;
        Self {
            id: id(source, memory.id),
            kind: kind(source),
            memory: memory.id,
            terms: outline
                .bag()
                .counts
                .into_keys()
                .chain(dates.days)
                .chain(dates.yearly)
                .map(token)
                .collect::<Vec<_>>()
                .join(" "),
            words: Vec::from_iter(terms::spellings(&memory.content)).join(" "),
            tags: readers
                .chain(above)
                .chain([tag("org", standing.owner.org.as_str())])
                .chain(standing.owner.org.is_remote().then(peer_tag))
                .chain(labels.into_iter().map(token))
                .collect(),
            at: memory.occurred_at.timestamp(),
            live_until: memory.expires_at.map_or(i64::from(u32::MAX) << 8, |it| it.timestamp()) * i64::from(is_active),
        }
    }
}

fn peer_tag() -> String {
    tag("origin", "peer")
}

/// Continues a filter: only the memories of peers, or none of those.
pub fn and_origin(of_peers: bool) -> String {
    format!(" AND tags {} {}", if of_peers { "=" } else { "!=" }, peer_tag())
}

/// Narrows to what the reader may recall, so that nothing else takes its places. Postgres has the last word.
pub fn filter(source: &Source, reach: &Reach, filter: &RecallFilter) -> String {
    let any_of = |kind: &str, values: &[&str]| {
        format!("tags IN [{}]", values.iter().map(|it| tag(kind, it)).collect::<Vec<_>>().join(", "))
    };
    let org = reach.reader.org.as_str();
    let under = reach.scopes.under.as_str();
    let mut all = vec![
        format!("kind = {}", kind(source)),
        any_of("reader", &[org, &reach.reader.agent.to_string(), ""]),
        format!("live_until >= {}", reach.now.timestamp()),
    ];
    all.extend((*source == Source::Exchange).then(|| format!("tags != {}", tag("org", org))));
    all.extend(
        (!under.is_empty()).then(|| any_of("scope", &[under, if reach.scopes.include_unscoped { "" } else { under }])),
    );
    all.extend(filter.labels().into_iter().map(|label| format!("tags = {}", token(label))));
    all.extend(filter.origin.since.map(|since| format!("at >= {}", since.timestamp())));
    all.extend(
        [filter.origin.until, filter.as_of].into_iter().flatten().map(|until| format!("at <= {}", until.timestamp())),
    );
    all.join(" AND ")
}
