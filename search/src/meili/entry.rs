//! Memories as Meilisearch holds them, and the filters that find them.
//!
//! Meilisearch's equality ignores case and its filters are a query language. So every name is stored as a digest, and
//! nothing that a user wrote is ever part of a filter.

use cg_domain::{
    access::{CurationStatus, ReadContext, policy::Visibility},
    core::{
        ids::MemoryId,
        user::{UserId, Users},
    },
    memories::Indexable,
    recall::filter::RecallFilter,
    text::terms::{self, Term, label},
};
use serde::Serialize;

use crate::{LogSource, Partition, index::Analysis};

pub const FILTERABLE: [&str; 5] = ["kind", "tags", "at", "live_until", "id"];

#[derive(Debug, Serialize)]
pub struct MeiliDocument {
    id: String,
    kind: String,
    memory: MemoryId,
    /// Our own terms, so that Meilisearch matches what the memory index would.
    terms: String,
    /// Plain words, for typos and prefixes.
    words: String,
    tags: Vec<String>,
    at: i64,
    /// When the memory expires, in Unix seconds. 0 if it is hidden or archived.
    live_until: i64,
}

pub fn token(term: Term) -> String {
    format!("t{term:016x}")
}

fn tag(kind: &str, value: &str) -> String {
    token(label(kind, value))
}

/// Names the log that a document came from. A memory that crosses orgs is indexed twice, once for each log.
pub fn kind(source: &LogSource) -> String {
    match source {
        LogSource::Tenant(org) => tag("org", org.as_str()),
        LogSource::Exchange => "exchange".into(),
    }
}

pub fn id(source: &LogSource, memory: MemoryId) -> String {
    format!("{}{memory}", if *source == LogSource::Exchange { "x" } else { "" })
}

impl MeiliDocument {
    pub fn new(source: &LogSource, memory: &Indexable) -> Self {
        let Analysis { outline, dates, labels, .. } = Analysis::of(memory);
        let access_attrs = &memory.access_attrs;
        let readers = match access_attrs.policy.visibility {
            // Only buyers match a priced text, so that a locked one cannot displace another candidate.
            _ if *source == LogSource::Exchange && !access_attrs.policy.price.is_free() => {
                access_attrs.buyers.iter().map(ToString::to_string).collect()
            }
            Visibility::Private => Vec::new(),
            Visibility::Org => vec![access_attrs.owner.org.to_string()],
            Visibility::Shared => access_attrs.policy.access_list.clone(),
            Visibility::Published => vec![String::new()],
        };
        let readers =
            readers.into_iter().chain([access_attrs.owner.agent.to_string()]).map(|reader| tag("reader", &reader));
        let scope = access_attrs.scope.as_str();
        let above =
            scope.match_indices('/').filter_map(|(at, _)| scope.get(..at)).chain([scope]).map(|it| tag("scope", it));
        let is_active = access_attrs.curation == CurationStatus::Active;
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
                .chain([tag("org", access_attrs.owner.org.as_str())])
                .chain(access_attrs.owner.org.is_remote().then(peer_tag))
                .chain(access_attrs.owner.users.id().into_iter().flat_map(|it| [tag("user", ""), user_tag(it)]))
                .chain(labels.into_iter().map(token))
                .collect(),
            at: memory.occurred_at.timestamp(),
            live_until: memory.expires_at.map_or(i64::from(u32::MAX) << 8, |it| it.timestamp()) * i64::from(is_active),
        }
    }
}

fn user_tag(user: &UserId) -> String {
    tag("user", user.as_str())
}

fn peer_tag() -> String {
    tag("origin", "peer")
}

/// A clause to append to a filter, which selects either only peers' memories or only local ones.
pub fn and_origin(of_peers: bool) -> String {
    format!(" AND tags {} {}", if of_peers { "=" } else { "!=" }, peer_tag())
}

/// Matches only what the reader may recall, so that nothing else uses up the limit. Hits are checked again once loaded.
pub fn filter(Partition { source, users }: &Partition, read_context: &ReadContext, filter: &RecallFilter) -> String {
    let any_of = |kind: &str, values: &[&str]| {
        format!("tags IN [{}]", values.iter().map(|it| tag(kind, it)).collect::<Vec<_>>().join(", "))
    };
    let org = read_context.reader.org.as_str();
    let under = read_context.scopes.under.as_str();
    let mut all = vec![
        format!("kind = {}", kind(source)),
        any_of("reader", &[org, &read_context.reader.agent.to_string(), ""]),
        format!("live_until >= {}", read_context.now.timestamp()),
    ];
    all.extend(match users {
        Users::None => Some(format!("tags != {}", tag("user", ""))),
        Users::One(user) => Some(format!("tags = {}", user_tag(user))),
        Users::All => None,
    });
    all.extend((*source == LogSource::Exchange).then(|| format!("tags != {}", tag("org", org))));
    all.extend(
        (!under.is_empty())
            .then(|| any_of("scope", &[under, if read_context.scopes.include_unscoped { "" } else { under }])),
    );
    all.extend(filter.labels().into_iter().map(|label| format!("tags = {}", token(label))));
    all.extend(filter.origin.since.map(|since| format!("at >= {}", since.timestamp())));
    all.extend(
        [filter.origin.until, filter.as_of].into_iter().flatten().map(|until| format!("at <= {}", until.timestamp())),
    );
    all.join(" AND ")
}
