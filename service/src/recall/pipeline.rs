//! The steps of a recall: indexes propose, Postgres decides on access, and the domain picks the hits and their
//! passages.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

use cg_actors::clock;
use cg_domain::{
    Result,
    access::{Access, ReadContext},
    core::{
        ids::MemoryId,
        limits::{self, HITS_PER_MEMORY_MAX, QUERY_CHARS_MAX, QUESTION_COST_MAX},
    },
    evolution::prompts,
    identity::{
        caller::{Caller, ReadOptions},
        keys::KeyScope,
    },
    memories::{VisibleMemory, claim::VisibleClaim, facts::links::ClaimLinks},
    orgs::RequestCounts,
    recall::{
        RELEVANT, Reason,
        filter::RecallFilter,
        hits::{self, Hit, RankedMemory},
        passage::{PassageSource, is_challenged},
        rank::{self, Score},
        updates,
    },
};
use cg_search::index::{Proposal, SearchResults};

use super::retrieval::{Retrieval, Retrieved};
use crate::{
    Service, core,
    memories::{self, RECALLED_STATEMENTS_MAX, VisibleMemories},
};

/// Choosing among a memory's claims costs about as much as reading this much text for each.
const SELECTING_BYTES_PER_CLAIM: usize = 8;

#[derive(Debug, Clone)]
pub struct RecallQuery {
    pub text: String,
    /// Checked by the adapter, since each route has its own range.
    pub limit: usize,
    pub read_options: ReadOptions,
    pub filter: RecallFilter,
    pub min_score: f32,
    /// Have the org's LLM order the first hits.
    pub rerank: bool,
}

impl RecallQuery {
    pub fn new(text: String, limit: usize, read_options: ReadOptions) -> Self {
        Self { text, limit, read_options, filter: RecallFilter::default(), min_score: 0.0, rerank: false }
    }
}

/// What the hits are wanted for.
#[derive(Debug, Clone, Copy, Default)]
pub struct RecallOptions {
    /// Also load the matches that are not hits, to say why.
    pub explain: bool,
    /// Set when the hits are for a pack of this size, which takes only relevant ones.
    pub token_budget: Option<usize>,
    /// For a pack: the least relevance, if it is not the usual one.
    pub relevance_min: Option<f32>,
}

impl RecallOptions {
    fn is_relevant(self, score: &Score) -> bool {
        score.relevance >= self.relevance_min.unwrap_or(RELEVANT)
    }
}

#[derive(Debug, Default)]
pub struct Recalled {
    pub hits: Vec<Hit>,
    /// The memories that the hits' passages are taken from.
    pub sources: HashMap<MemoryId, PassageSource>,
    /// Claims that matched but are not hits.
    pub left_out: Vec<(Hit, Reason)>,
    pub filtered_counts: BTreeMap<Reason, usize>,
    pub readable_claims: usize,
    pub asks_past: bool,
    /// Other orgs' priced memories that match, if they were looked for.
    pub offers: Vec<Arc<VisibleMemory>>,
}

/// A recall, with its entry in the audit log.
pub(crate) async fn audited_recall(
    service: &Service,
    caller: &Caller,
    query: &RecallQuery,
    options: RecallOptions,
) -> Result<Recalled> {
    let action = if options.explain { "explain_recall" } else { "recall" };
    core::audited(service, caller, action, recall(service, caller, query, options)).await
}

pub(super) async fn recall(
    service: &Service,
    caller: &Caller,
    query: &RecallQuery,
    options: RecallOptions,
) -> Result<Recalled> {
    caller.must_have(KeyScope::Read)?;
    let text = limits::required("query", &query.text, QUERY_CHARS_MAX)?;
    service.usage.count(caller, RequestCounts { recalls: 1, ..RequestCounts::default() });
    let read_context = Arc::new(caller.read_context(&query.read_options, clock::now()));
    let filter = Arc::new(query.filter.clone());

    // A few more than asked for, since some will fold into others or be gone by now.
    let wanted = if query.rerank { query.limit.max(prompts::RERANKED_MAX) } else { query.limit };
    let count = (wanted + wanted / 8 + 2).max(updates::CONSIDERED);
    let retrieval = Retrieval {
        service,
        org: &caller.org,
        heads: caller.heads,
        read_context: &read_context,
        filter: &filter,
        count,
    };
    let mut retrieved = retrieval.ask_or_respell(text).await?;
    let conn = service.db.reader(&read_context.reader).await?;
    let ids = memories::affordable(&conn, memories_to_load(&mut retrieved, options), QUESTION_COST_MAX).await?;
    let visible = memories::load_visible_bounded(&conn, &read_context.reader, &ids, read_context.now).await?;
    drop(conn);

    let claims: usize = visible.values().map(|memory| memory.claims.len()).sum();
    let select = {
        let query = query.clone();
        let read_context = Arc::clone(&read_context);
        move || (select_hits(retrieved, &visible, &read_context, &query, options), visible)
    };
    let (mut recalled, visible) = service.compute.over(claims * SELECTING_BYTES_PER_CLAIM, select).await?;
    if query.rerank {
        rerank(service, caller, query, &mut recalled).await?;
    }

    let conn = service.db.reader(&read_context.reader).await?;
    let shown = recalled.claims_to_show(options);
    let links = memories::load_links(
        &conn,
        Some(&service.compute),
        &read_context,
        filter.as_of,
        shown,
        visible,
        RECALLED_STATEMENTS_MAX,
    )
    .await?;
    recalled.apply_links(&links, query);
    if options.token_budget.is_none() {
        recalled.add_passages();
    }
    Ok(recalled)
}

/// The ids of the memories that match best. The caller must still apply the access rule to them.
pub(crate) async fn propose(service: &Service, caller: &Caller, query: &RecallQuery) -> Result<Vec<MemoryId>> {
    let read_context = Arc::new(caller.read_context(&query.read_options, clock::now()));
    let filter = Arc::new(query.filter.clone());
    let retrieval = Retrieval {
        service,
        org: &caller.org,
        heads: caller.heads,
        read_context: &read_context,
        filter: &filter,
        count: query.limit,
    };
    let results = retrieval.ask(&query.text).await?.results;
    Ok(results.iter().flat_map(|it| &it.proposals).map(|proposal| proposal.memory).collect())
}

/// Has the org's LLM order the first hits and those just past the limit. If it fails, nothing changes.
async fn rerank(service: &Service, caller: &Caller, query: &RecallQuery, recalled: &mut Recalled) -> Result<()> {
    let Some(llm) = core::llm_for_org(service, &caller.org).filter(|llm| !llm.is_paused()) else { return Ok(()) };
    let beyond = recalled.left_out.iter_mut().filter(|(_, reason)| *reason == Reason::BelowLimit);
    let first = recalled.hits.iter_mut().chain(beyond.map(|(hit, _)| hit)).take(prompts::RERANKED_MAX);
    // Another org has not agreed to this LLM.
    let places: Vec<_> = first.filter(|hit| !hit.claim.memory.is_of_another_org()).collect();
    let hits: Vec<_> = places.iter().map(|hit| Hit::clone(hit)).collect();
    let question = core::content_rules(service, &caller.org).await?.masked(&query.text);
    let prompt = prompts::reranking(&question, hits.iter().map(|hit| &hit.claim));
    let answer = if hits.len() > 1 { llm.ask(&prompt).await } else { None };
    let order = answer.and_then(|answer| prompts::order(&answer, hits.len())).unwrap_or_default();
    for (place, hit) in places.into_iter().zip(order.into_iter().filter_map(|from| hits.get(from))) {
        // Each position keeps its score, so that the scores still descend.
        let Score { value, share_of_best, .. } = place.score;
        *place = Hit { score: Score { value, share_of_best, ..hit.score }, ..hit.clone() };
    }
    Ok(())
}

/// Drops the proposals that would be neither hits nor explained, and returns the memories that the rest need.
fn memories_to_load(retrieved: &mut Retrieved, options: RecallOptions) -> Vec<MemoryId> {
    let may_be_updated = if updates::applies_to(&retrieved.query.question) { updates::CONSIDERED } else { 0 };
    for SearchResults { proposals, withheld, .. } in retrieved.results.iter_mut().filter(|_| !options.explain) {
        withheld.clear();
        if options.token_budget.is_some() {
            let last_relevant = proposals.iter().rposition(|it| options.is_relevant(&it.score));
            proposals.truncate(last_relevant.map_or(0, |last| may_be_updated.max(last + 1)));
        }
    }
    let proposals = retrieved
        .results
        .iter()
        .flat_map(|it| it.proposals.iter().chain(&it.followers).chain(&it.withheld).enumerate());
    // Each source's best first, since the last may have to be left out.
    let mut proposals = Vec::from_iter(proposals);
    proposals.sort_by_key(|(place, _)| *place);
    let ids = proposals
        .into_iter()
        .flat_map(|(_, it)| [Some(it.memory), it.sentences.question.as_ref().map(|(asker, _)| *asker)]);
    ids.flatten().collect()
}

fn select_hits(
    Retrieved { query: search, results }: Retrieved,
    visible: &VisibleMemories,
    read_context: &ReadContext,
    query: &RecallQuery,
    options: RecallOptions,
) -> Recalled {
    let question = &search.question;
    let baseline = search.meaning.as_ref().map_or(0.0, |meaning| meaning.baseline);
    let find = |id: MemoryId, access| visible.get(&id).filter(|it| read_context.access_to(it) == access).cloned();
    let load = |Proposal { memory, score, sentences, mean_vector }, access| {
        let source = PassageSource::new(find(memory, access)?, sentences, |asker| find(asker, Access::Readable));
        Some(RankedMemory { source, score, mean_vector, baseline })
    };
    let mut recalled = Recalled { asks_past: question.asks_past || question.dates.looks_back, ..Recalled::default() };
    let mut ranked = Vec::new();
    for SearchResults { proposals, followers, withheld, tally } in results {
        let mut readable: Vec<_> = proposals.into_iter().filter_map(|it| load(it, Access::Readable)).collect();
        let followers = followers.into_iter().filter_map(|it| load(it, Access::Readable)).collect();
        updates::put_first(&mut readable, followers, question);
        rank::calibrate(readable.iter_mut().map(|it| &mut it.score));
        ranked.append(&mut readable);
        let inactive = withheld.into_iter().filter_map(|it| load(it, Access::Inactive));
        let inactive = inactive.filter_map(|it| it.best_hit(&query.filter));
        recalled.left_out.extend(inactive.map(|hit| (hit, Reason::MemoryInactive)));
        recalled.readable_claims += tally.readable;
        recalled.count(Reason::NoTextMatch, tally.unmatched);
        recalled.count(Reason::MemoryInactive, tally.inactive);
    }
    let mut per_memory = HITS_PER_MEMORY_MAX;
    if options.token_budget.is_some() {
        per_memory = query.limit;
        let irrelevant = ranked.extract_if(.., |it| !options.is_relevant(&it.score));
        recalled.leave_out(irrelevant.filter_map(|it| it.best_hit(&query.filter)).collect(), Reason::NotRelevant);
    }
    let mut selection = hits::select(&ranked, &query.filter, &read_context.reader.org, query.limit, per_memory);
    recalled.leave_out(
        selection.hits.extract_if(.., |it| it.score.value < query.min_score).collect(),
        Reason::BelowMinScore,
    );
    let repeats = selection.left_out.iter().filter(|(_, reason)| *reason == Reason::NearDuplicate);
    recalled.count(Reason::NearDuplicate, repeats.count());
    recalled.left_out.extend(selection.left_out);
    let sources = ranked.into_iter().map(|it| (it.source.memory.id, it.source)).collect();
    Recalled { hits: selection.hits, sources, ..recalled }
}

impl Recalled {
    pub(super) fn count(&mut self, reason: Reason, claims: usize) {
        if claims > 0 {
            *self.filtered_counts.entry(reason).or_default() += claims;
        }
    }

    pub(super) fn leave_out(&mut self, hits: Vec<Hit>, reason: Reason) {
        self.count(reason, hits.len());
        self.left_out.extend(hits.into_iter().map(|hit| (hit, reason)));
    }

    /// The hits' claims and those that their passages may hold, all of which must be checked for links.
    fn claims_to_show(&mut self, options: RecallOptions) -> Vec<VisibleClaim> {
        for Hit { claim, score, .. } in &self.hits {
            let Some(source) = self.sources.get_mut(&claim.memory.id) else { continue };
            source.allow_around(claim, options.token_budget, score.share_of_best);
        }
        let hits = self.hits.iter().map(|hit| hit.claim.clone());
        hits.chain(self.sources.values().flat_map(PassageSource::allowed_claims)).collect()
    }

    /// Puts linked claims beside their hits, and keeps superseded, conflicting and challenged claims out of other
    /// claims' passages.
    fn apply_links(&mut self, links: &ClaimLinks, RecallQuery { filter, limit, min_score, .. }: &RecallQuery) {
        let admits = |claim: &VisibleClaim| filter.admits(&claim.memory) && filter.admits_claim(&claim.memory, claim);
        self.hits = links.arrange(std::mem::take(&mut self.hits), admits);
        let beyond = self.hits.split_off(self.hits.partition_point(|hit| hit.score.value >= *min_score).min(*limit));
        self.left_out.retain(|(out, _)| self.hits.iter().chain(&beyond).all(|hit| hit.claim.id != out.claim.id));
        let reason = |hit: &Hit| if hit.score.value < *min_score { Reason::BelowMinScore } else { Reason::BelowLimit };
        self.left_out.extend(beyond.into_iter().map(|hit| (hit.clone(), reason(&hit))));
        for source in self.sources.values_mut() {
            source.withhold(|claim| {
                !links.is_settled(claim) || is_challenged(claim) || !filter.admits_claim(&claim.memory, claim)
            });
        }
    }

    fn add_passages(&mut self) {
        for hit in &mut self.hits {
            hit.passage = self.sources.get(&hit.claim.memory.id).map(|it| it.passage(&hit.claim)).unwrap_or_default();
        }
    }
}
