//! Gathers what the planner must know of a page of memories: their neighbours, their conflicts and their links.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
    time::{Duration, Instant},
};

use cg_actors::compute::in_background;
use cg_domain::{
    Result,
    access::{CurationStatus, ReadContext},
    core::{
        ids::{ClaimId, MemoryId},
        time::Timestamp,
        user::Users,
    },
    evolution::{
        cohort::Cohort,
        compact::{EvolutionPlan, PageFindings, Planner, Thresholds},
        link::{self, Link, Relation},
        merging::MergeCandidate,
    },
    memories::{claim::VisibleClaim, item::Item},
    recall::question::Question,
    text::{self, terms},
};
use cg_search::{
    Partition,
    index::{Probe, SearchQuery},
};
use cg_sql::{
    Conn,
    db::tenants,
    evolution::{links, passes},
    memories::cost,
};
use chrono::TimeDelta;

use super::{pass::EvolutionPass, similarity::Similarity};
use crate::{
    core,
    memories::{self, RECALLED_STATEMENTS_MAX, VisibleMemories},
    recall::{self, SearchRequest},
};

const PAGE_MEMORIES: usize = 200;
const PAGE_COST_MAX: usize = 2 << 20;
const NEIGHBOURS_MAX: usize = 8;
/// A dry run stores no merges to read back, so it remembers up to this many of their claims.
const REMEMBERED_MAX: usize = 50_000;

impl EvolutionPass<'_> {
    fn thresholds(&self) -> Thresholds {
        let settings = &self.service.settings;
        Thresholds {
            similarity: settings.converge_similarity,
            pair_similarity: settings.converge_pair_similarity,
            promote_uses: settings.promote_uses.into(),
            promote_age: TimeDelta::hours(settings.promote_age_hours.into()),
            distil_uses: settings.distil_uses.into(),
            procedure_uses: settings.procedure_uses.into(),
            procedure_age: TimeDelta::hours(settings.procedure_age_hours.into()),
        }
    }

    /// Compacts the whole org, or its first `limit` memories.
    pub async fn compact_all(&mut self, limit: usize) -> Result<()> {
        let users = self.asker.as_ref().map_or(Users::All, |it| it.users.clone());
        let mut after = (users.stored().to_owned(), Timestamp::UNIX_EPOCH, Default::default());
        let mut found = PageFindings::default();
        while self.report.scanned < limit {
            let page =
                passes::page(&self.connect().await?, &self.org.id, &users, &after, self.now, PAGE_MEMORIES as i64)
                    .await?;
            let Some(last) = page.last() else { break };
            after = last.clone();
            self.compact_in_pages(&Vec::from_iter(page.iter().map(|it| MemoryId(it.2))), limit, &mut found).await?;
        }
        Ok(())
    }

    pub async fn compact_some(&mut self, ids: &[MemoryId]) -> Result<()> {
        for ids in ids.chunks(PAGE_MEMORIES) {
            self.compact_in_pages(ids, usize::MAX, &mut PageFindings::default()).await?;
        }
        Ok(())
    }

    async fn compact_in_pages(&mut self, ids: &[MemoryId], limit: usize, carried: &mut PageFindings) -> Result<()> {
        let mut left = cost::of(&self.connect().await?, ids).await?;
        while !left.is_empty() && self.report.scanned < limit {
            let page = cost::affordable(&left, PAGE_COST_MAX);
            left.drain(..page.len());
            let permit = self.service.evolution.passes.acquire().await;
            let started = Instant::now();
            let (plan, planning) = self.plan_page(&page, carried).await?;
            let gathering = started.elapsed().saturating_sub(planning);
            drop(permit);
            self.carry_out(plan).await?;
            // Postgres queries have no low priority, so sleep to keep them to half of the time at most.
            if !left.is_empty() || ids.len() == PAGE_MEMORIES {
                tokio::time::sleep(gathering.saturating_sub(planning)).await;
            }
        }
        Ok(())
    }

    /// Returns the plan, and the time that the planner itself took.
    async fn plan_page(&mut self, ids: &[MemoryId], carried: &mut PageFindings) -> Result<(EvolutionPlan, Duration)> {
        let mut visible = self.load(&self.connect().await?, ids).await?;
        let page: Vec<_> = ids.iter().filter_map(|id| visible.get(id).cloned()).collect();
        if page.is_empty() {
            return Ok(Default::default());
        }
        let memories = page.clone();
        let candidates =
            in_background(move || Vec::from_iter(memories.iter().flat_map(MergeCandidate::all).map(Arc::new))).await?;
        let finds_possible_conflicts = !self.dry_run && core::llm_for_org(self.service, &self.org).is_some();
        let near = self.neighbours(&candidates, finds_possible_conflicts).await?;

        let long_hold = self.service.scheduler.held_connections.acquire().await;
        let conn = self.connect().await?;
        // Every claim's nearest neighbour is loaded before any claim's second nearest.
        let by_nearness =
            (0..NEIGHBOURS_MAX).flat_map(|place| near.iter().filter_map(move |it| it.get(place).copied()));
        let mut listed = HashSet::<_>::from_iter(visible.keys().copied());
        visible.extend(self.load(&conn, &Vec::from_iter(by_nearness.filter(|id| listed.insert(*id)))).await?);
        let merges = Some(std::mem::take(&mut carried.merges)).filter(|it| self.dry_run && it.len() < REMEMBERED_MAX);
        let mut found = PageFindings { merges: merges.unwrap_or_default(), ..PageFindings::default() };
        self.find_conflicts(&conn, &visible, &mut found).await?;
        self.find_links(&conn, &visible, &mut found).await?;
        let paired = candidates.iter().zip(&near).filter(|(_, near)| !near.is_empty());
        let paired: HashSet<_> = paired
            .flat_map(|(it, near)| near.iter().copied().chain([it.claim.memory.id]))
            .filter(|id| visible.contains_key(id))
            .collect();
        let similarity_of = Similarity::new(&conn, recall::embedder(self.service), &Vec::from_iter(paired)).await?;
        let mut similarity_of = similarity_of.knowing(std::mem::take(&mut self.vectors));
        drop((conn, long_hold));

        let thresholds = self.thresholds();
        let now = self.now;
        let plan = move || {
            found.neighbours = closest_claims(&candidates, near, &visible);
            let similarity = &mut |one: &MergeCandidate, other: &MergeCandidate| {
                similarity_of.similarity(&Item::from(&one.claim), &Item::from(&other.claim))
            };
            let plan = Planner { thresholds, now, found: &mut found, similarity, finds_possible_conflicts }
                .plan(&page, &candidates);
            (plan, found, similarity_of.into_vectors())
        };
        let started = Instant::now();
        let (plan, found, vectors) = in_background(plan).await?;
        carried.merges = found.merges;
        self.vectors = vectors;
        Ok((plan, started.elapsed()))
    }

    /// Each claim's nearest memories of the same user.
    async fn neighbours(
        &self,
        candidates: &[Arc<MergeCandidate>],
        finds_possible_conflicts: bool,
    ) -> Result<Vec<Vec<MemoryId>>> {
        let users_of = |it: &MergeCandidate| it.claim.memory.access_attrs.owner.users.clone();
        let mut all = Vec::new();
        for run in candidates.chunk_by(|one, other| users_of(one) == users_of(other)) {
            let partition = Partition::of(&self.org.id, &run.first().map(|it| users_of(it)).unwrap_or_default());
            all.extend(self.neighbours_in(partition, run, finds_possible_conflicts).await?);
        }
        Ok(all)
    }

    /// From the partition's memory index, or from a fallback index if that is not loaded.
    async fn neighbours_in(
        &self,
        partition: Partition,
        candidates: &[Arc<MergeCandidate>],
        finds_possible_conflicts: bool,
    ) -> Result<Vec<Vec<MemoryId>>> {
        let service = self.service;
        let head = tenants::change_head(&self.connect().await?, &self.org.id).await?;
        let embedder = recall::embedder(service);
        if let Some(cached_index) = recall::index_at(service, &partition, head, embedder.as_deref()).await? {
            let near = move |candidate: Arc<MergeCandidate>| {
                let cohort = Cohort::of(&candidate.claim.memory);
                let admits = |it: &cg_domain::access::AccessAttributes| {
                    it.curation == CurationStatus::Active && cohort.may_hold(it)
                };
                cached_index.index.read().alike(&probe(&candidate, finds_possible_conflicts), NEIGHBOURS_MAX, admits)
            };
            let candidates = candidates.to_vec();
            return in_background(move || candidates.into_iter().map(near).collect()).await;
        }
        let mut all = Vec::new();
        for MergeCandidate { claim, .. } in candidates.iter().map(Arc::as_ref) {
            let question = Question::read(&claim.statement, self.now.date_naive());
            let query = SearchQuery { question, meaning: None, filter: Default::default(), now: self.now }.into();
            let partition = partition.clone();
            let read_context = self.read_context(&Cohort::of(&claim.memory)).into();
            let embedder = embedder.clone();
            let found = recall::search_index(
                service,
                SearchRequest {
                    partition,
                    of_peers: false,
                    head,
                    read_context,
                    query,
                    embedder,
                    count: NEIGHBOURS_MAX,
                },
            )
            .await?;
            all.push(found.proposals.into_iter().map(|it| it.memory).filter(|id| *id != claim.memory.id).collect());
        }
        Ok(all)
    }

    fn read_context(&self, cohort: &Cohort) -> ReadContext {
        ReadContext { reader: cohort.reader(), scopes: Default::default(), other_orgs: false, now: self.now }
    }

    /// Finds conflicts and supersession by the rule that recall uses.
    async fn find_conflicts(&self, conn: &Conn, visible: &VisibleMemories, found: &mut PageFindings) -> Result<()> {
        let mut by_reader = HashMap::<_, (ReadContext, VisibleMemories)>::new();
        for (id, memory) in visible {
            let read_context = self.read_context(&Cohort::of(memory));
            by_reader
                .entry(read_context.reader.clone())
                .or_insert((read_context, VisibleMemories::new()))
                .1
                .insert(*id, Arc::clone(memory));
        }
        for (read_context, own) in by_reader.into_values() {
            let claims: Vec<_> = own.values().flat_map(VisibleClaim::all).collect();
            let links =
                memories::load_links(conn, None, &read_context, None, claims.clone(), own, RECALLED_STATEMENTS_MAX)
                    .await?;
            let asker = self.asker.clone();
            let compare = move || {
                let rivals = |claim: &VisibleClaim| {
                    let is_same_cohort = |it: &&VisibleClaim| {
                        it.memory.attributes.made_by.is_none() && Cohort::of(&it.memory) == Cohort::of(&claim.memory)
                    };
                    (claim.id, Vec::from_iter(links.rivals(claim).into_iter().filter(is_same_cohort).cloned()))
                };
                // The claim that supersedes this one may be hidden from some of its readers.
                let is_replaced = |claim: &&VisibleClaim| {
                    let is_of_the_reader = Cohort::of(&claim.memory).reader() == read_context.reader;
                    let is_open = asker.as_ref().is_none_or(|it| link::is_open_to(&claim.memory.access_attrs, it));
                    let is_known_to_all =
                        |later: &VisibleClaim| link::covers(&later.memory.access_attrs, &claim.memory.access_attrs);
                    is_of_the_reader && is_open && links.is_replaced_by(claim, is_known_to_all)
                };
                (
                    Vec::from_iter(claims.iter().map(rivals)),
                    Vec::from_iter(links.claims().filter(is_replaced).map(|it| (it.id, it.clone()))),
                )
            };
            let (rivals, superseded) = in_background(compare).await?;
            found.rivals.extend(rivals);
            found.superseded.extend(superseded);
        }
        Ok(())
    }

    async fn find_links(&self, conn: &Conn, visible: &VisibleMemories, found: &mut PageFindings) -> Result<()> {
        let linked = found.superseded.values().chain(found.rivals.values().flatten()).map(|it| it.memory.id);
        let ids = Vec::from_iter(HashSet::<_>::from_iter(linked.chain(visible.keys().copied())));
        found.links = links::to(conn, &ids)
            .await?
            .into_iter()
            .filter(|(_, is_hidden)| !is_hidden)
            .map(|(link, _)| link)
            .collect();
        if self.asker.is_some() {
            // A report must not reveal what a teammate has derived in private.
            let is_by_hand = |it: &Link| it.relation.is_lineage() && it.created_by.is_some();
            let derived = Vec::from_iter(found.links.iter().filter(|it| is_by_hand(it)).map(|it| it.from.memory));
            let readable = self.load(conn, &derived).await?;
            found.links.retain(|it| !is_by_hand(it) || readable.contains_key(&it.from.memory));
        }
        let of_merges = found.links.iter().filter(|it| it.relation == Relation::MergedFrom && it.created_by.is_none());
        let merged = self.load(conn, &Vec::from_iter(of_merges.clone().map(|it| it.from.memory))).await?;
        let wording = |id| Some(Arc::new(MergeCandidate::read(VisibleClaim::at(merged.get(&id)?, 0)?)));
        let known: Vec<_> =
            of_merges.filter_map(|it| Some((it.to.claim?, (it.from.memory, wording(it.from.memory))))).collect();
        found.merges.extend(known);
        Ok(())
    }
}

fn probe(candidate: &MergeCandidate, finds_possible_conflicts: bool) -> Probe {
    let names = candidate.claim.entities.iter().map(|entity| entity.name.as_str());
    // A doubtful conflict is one in which the numbers differ.
    let numbers = candidate
        .claim
        .statement
        .split_whitespace()
        .filter(|it| it.contains(char::is_numeric) && !finds_possible_conflicts);
    let required = names.chain(numbers).flat_map(terms::in_order).map(|(term, _)| term).collect();
    Probe { memory: candidate.claim.memory.id, terms: terms::of_query(&candidate.claim.statement), required }
}

/// For each candidate, the claim of each neighbouring memory that shares the most words with it.
fn closest_claims(
    candidates: &[Arc<MergeCandidate>],
    near: Vec<Vec<MemoryId>>,
    visible: &VisibleMemories,
) -> HashMap<ClaimId, Vec<Arc<MergeCandidate>>> {
    let mut of_memory = HashMap::<MemoryId, Vec<(u64, Arc<MergeCandidate>)>>::new();
    let with_fingerprint = |candidate: Arc<MergeCandidate>| (text::fingerprint(&candidate.claim.statement), candidate);
    candidates
        .iter()
        .for_each(|it| of_memory.entry(it.claim.memory.id).or_default().push(with_fingerprint(Arc::clone(it))));
    let mut closest = |candidate: &MergeCandidate, id: MemoryId| {
        let read =
            || visible.get(&id).into_iter().flat_map(MergeCandidate::all).map(Arc::new).map(with_fingerprint).collect();
        let own = text::fingerprint(&candidate.claim.statement);
        let others = of_memory.entry(id).or_insert_with(read);
        let repeat = others.iter().rfind(|(fingerprint, _)| *fingerprint == own);
        let nearest =
            || others.iter().max_by_key(|(_, other)| (candidate.features.overlap(&other.features) * 1e4) as u32);
        repeat.or_else(nearest).map(|(_, other)| Arc::clone(other))
    };
    candidates
        .iter()
        .zip(near)
        .map(|(it, near)| (it.claim.id, near.into_iter().filter_map(|id| closest(it, id)).collect()))
        .collect()
}
