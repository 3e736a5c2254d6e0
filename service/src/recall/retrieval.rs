//! Finds candidate memories for a question: in the memory index if it is loaded, and else in a fallback index.

use std::sync::{Arc, atomic::Ordering::Relaxed};

use cg_domain::{
    Result,
    access::{Access, AccessAttributes, ReadContext},
    core::{principal::Principal, user::Users},
    identity::caller::LogHeads,
    orgs::Org,
    recall::{GOOD_SCORE, filter::RecallFilter, question::Question},
};
use cg_search::{
    Partition,
    embedding::Embedder,
    index::{MemoryIndex, SearchQuery, SearchResults},
};
use futures_util::{future::try_join_all, try_join};

use super::{fallback::find_in_fallback, index_access, spelling};
use crate::{Service, core};

/// A search of one partition.
#[derive(Clone)]
pub(crate) struct SearchRequest {
    pub partition: Partition,
    /// Whether to search only peers' memories, or only the others.
    pub of_peers: bool,
    /// The results must reflect the log up to this entry.
    pub head: i64,
    pub read_context: Arc<ReadContext>,
    pub query: Arc<SearchQuery>,
    pub embedder: Option<Arc<Embedder>>,
    pub count: usize,
}

impl SearchRequest {
    pub(super) fn access(&self, access_attrs: &AccessAttributes, expired: bool) -> Access {
        let org = &access_attrs.owner.org;
        // The reader's own org is searched through its own log.
        let is_own = self.partition == Partition::EXCHANGE && *org == self.read_context.reader.org;
        match self.read_context.access(access_attrs, expired) {
            // A locked memory is found by its listing alone, or repeated queries could reveal its text.
            access if access == Access::Locked || is_own || org.is_remote() != self.of_peers => Access::Denied,
            access => access,
        }
    }

    pub(super) fn search(&self, index: &MemoryIndex, count: usize) -> SearchResults {
        index.search(&self.query, count, |access_attrs, expired| self.access(access_attrs, expired))
    }
}

/// What the indexes propose. The access rule must still be applied to it.
pub(super) struct Retrieved {
    pub query: Arc<SearchQuery>,
    /// One each for the caller's user, the caller's org, this instance's other orgs, and peers. They are ranked
    /// separately, so none changes another's scores or crowds it out.
    pub results: Vec<SearchResults>,
}

impl Retrieved {
    fn best_chance(&self) -> f32 {
        self.results.iter().flat_map(|it| &it.proposals).map(|it| it.score.answers).fold(0.0, f32::max)
    }
}

/// The parameters of one caller's searches.
pub(super) struct Retrieval<'a> {
    pub service: &'a Service,
    pub org: &'a Org,
    pub heads: LogHeads,
    pub read_context: &'a Arc<ReadContext>,
    pub filter: &'a Arc<RecallFilter>,
    /// How many memories each index proposes.
    pub count: usize,
}

impl Retrieval<'_> {
    /// A question that finds no good answer is asked again with its typos corrected.
    pub async fn ask_or_respell(&self, text: &str) -> Result<Retrieved> {
        let as_typed = self.ask(text).await?;
        if as_typed.best_chance() >= GOOD_SCORE {
            return Ok(as_typed);
        }
        let Some(corrected) = spelling::respell(self.service, self.read_context, text).await? else {
            return Ok(as_typed);
        };
        let again = self.ask(&corrected).await?;
        Ok(if again.best_chance() > as_typed.best_chance() { again } else { as_typed })
    }

    pub async fn ask(&self, text: &str) -> Result<Retrieved> {
        let &Self { service, org, heads, read_context, filter, count } = self;
        let embedder = index_access::embedder(service);
        let question = Question::read(text, filter.today(read_context.now));
        let meaning = async {
            // Stop words alone match nothing, by meaning either.
            let Some(embedder) = embedder.clone().filter(|_| !question.keywords.is_empty()) else { return Ok(None) };
            let text = core::content_rules(service, org).await?.masked(text);
            let meaning = service.compute.run(move || embedder.embed_query(&text)).await?;
            Ok(meaning.inspect_err(|error| tracing::debug!("recalling by words only: {error}")).ok())
        };
        // The indexes catch up while the question is embedded.
        let own = Vec::from_iter(own_partitions(&read_context.reader));
        let ready =
            own.iter().map(|it| service.recall.indexes.ready(&service.db, it, heads.changes, embedder.as_deref()));
        let (meaning, _indexes) = try_join!(meaning, try_join_all(ready))?;
        let query = Arc::new(SearchQuery { question, meaning, filter: Arc::clone(filter), now: read_context.now });
        let request = |partition, head, of_peers| SearchRequest {
            partition,
            of_peers,
            head,
            read_context: Arc::clone(read_context),
            query: Arc::clone(&query),
            embedder: embedder.clone(),
            count,
        };
        let mut results = Vec::new();
        for partition in own {
            results.push(search_index(service, request(partition, heads.changes, false)).await?);
        }
        if read_context.other_orgs && heads.exchange > 0 {
            results.push(search_index(service, request(Partition::EXCHANGE, heads.exchange, false)).await?);
            if service.recall.has_peers.load(Relaxed) {
                results.push(search_index(service, request(Partition::EXCHANGE, heads.exchange, true)).await?);
            }
        }
        Ok(Retrieved { query, results })
    }
}

/// The partitions of its own org that a reader searches.
pub(super) fn own_partitions(reader: &Principal) -> impl Iterator<Item = Partition> {
    let common = reader.users.id().map(|_| Partition::of(&reader.org, &Users::None));
    [Partition::of(&reader.org, &reader.users)].into_iter().chain(common)
}

pub(crate) async fn search_index(service: &Service, request: SearchRequest) -> Result<SearchResults> {
    match service
        .recall
        .indexes
        .ready(&service.db, &request.partition, request.head, request.embedder.as_deref())
        .await?
    {
        Some(cached_index) => {
            service.compute.run(move || request.search(&cached_index.index.read(), request.count)).await
        }
        None => find_in_fallback(service, request).await,
    }
}
