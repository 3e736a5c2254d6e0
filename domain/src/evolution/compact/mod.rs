//! Plans what one pass of compact does to a page of memories. Nothing is written here, so a dry run uses the same code.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    sync::Arc,
};

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{
    cohort::{Cohort, DerivedMemory},
    link::{Link, Relation},
    merging::MergeCandidate,
};
use crate::{
    core::{
        ids::{ClaimId, MemoryId},
        time::Timestamp,
    },
    memories::{
        ValidationStatus, VisibleMemory,
        attributes::{DerivationRule, Stage},
        claim::VisibleClaim,
        item::{Item, ItemId, ItemRef},
        votes::Standing,
    },
    named_enum,
};

const EVENTS_MAX: usize = 500;
const REFUTATION_STRENGTH: f64 = 0.8;
const PROMOTING_BOOST: f64 = 1.1;
const DISTILLING_BOOST: f64 = 1.2;
/// From this similarity up, an LLM is asked whether two claims that differ in numbers or negation conflict.
const DOUBTFUL_SIMILARITY: f32 = 0.82;

#[derive(Debug, Clone, Copy)]
pub struct Thresholds {
    pub similarity: f32,
    pub pair_similarity: f32,
    pub promote_uses: i32,
    pub promote_age: TimeDelta,
    pub distil_uses: i32,
    pub procedure_uses: i32,
    pub procedure_age: TimeDelta,
}

named_enum! {
    #[schema(as = EvolutionResult)]
    Outcome {
        Superseded = "superseded",
        Refuted = "refuted",
        Converged = "converged",
        Promoted = "promoted",
        Distilled = "distilled",
        Archived = "archived",
        Dreamed = "dreamed",
        Skipped = "skipped",
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[schema(as = EvolutionEvent)]
pub struct Event {
    pub item_id: ItemId,
    pub from_stage: Stage,
    pub to_stage: Stage,
    pub result: Outcome,
    /// For one that was skipped: `low_use`, `low_boost`, `young` or `disputed`.
    pub reason: String,
    /// The memory that it led to, or the claim that speaks against it.
    pub other_id: Option<ItemId>,
}

impl Event {
    pub fn new(item: &Item, to_stage: Stage, result: Outcome, reason: &str) -> Self {
        Self { item_id: item.id(), from_stage: item.stage(), to_stage, result, reason: reason.into(), other_id: None }
    }

    fn with_other(self, other: ItemId) -> Self {
        Self { other_id: Some(other), ..self }
    }
}

/// It holds no text. A job keeps it as JSON.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[schema(as = EvolutionReport)]
pub struct Report {
    /// Memories that were looked at.
    pub scanned: usize,
    pub conflicts: usize,
    /// New knowledge, and claims that joined some.
    pub converged: usize,
    pub promoted: usize,
    pub distilled: usize,
    pub archived: usize,
    pub patterns: usize,
    pub pitfalls: usize,
    pub hypotheses: usize,
    /// How many of the items are at each stage afterwards.
    pub stages: BTreeMap<Stage, usize>,
    /// Up to 500: what was done, then what was passed over.
    pub events: Vec<Event>,
    /// Why a dream did nothing: `cooldown` or `too_few_items`.
    pub skipped: Option<String>,
}

impl Report {
    /// The counts that are not 0, each with its label.
    pub fn counts(&self) -> Vec<(&'static str, usize)> {
        let Self { conflicts, converged, promoted, distilled, archived, patterns, pitfalls, hypotheses, .. } = *self;
        let names =
            ["Conflicts", "Converged", "Promoted", "Distilled", "Archived", "Patterns", "Pitfalls", "Hypotheses"];
        names
            .into_iter()
            .zip([conflicts, converged, promoted, distilled, archived, patterns, pitfalls, hypotheses])
            .filter(|it| it.1 > 0)
            .collect()
    }

    pub fn add(&mut self, plan: &EvolutionPlan) {
        let count = |result| plan.events.iter().filter(|event| event.result == result).count();
        self.conflicts += count(Outcome::Refuted) + count(Outcome::Superseded);
        self.converged += plan.links.iter().filter(|link| link.relation == Relation::MergedFrom).count();
        self.promoted += count(Outcome::Promoted);
        self.archived += count(Outcome::Archived);
        for made in &plan.made {
            *match made.rule() {
                DerivationRule::Merge => &mut self.converged,
                DerivationRule::Distillation => &mut self.distilled,
                DerivationRule::Pattern => &mut self.patterns,
                DerivationRule::Pitfall => &mut self.pitfalls,
                DerivationRule::Hypothesis => &mut self.hypotheses,
            } += 1;
        }
        self.scanned += plan.scanned;
        for stage in plan.stages.iter().copied().chain(plan.made.iter().map(|made| made.memory.attributes.stage())) {
            *self.stages.entry(stage).or_default() += 1;
        }
        self.events.extend(plan.events.iter().cloned());
        self.events.sort_by_key(|event| (event.result == Outcome::Skipped, event.reason == "low_use"));
        self.events.truncate(EVENTS_MAX);
    }
}

/// The changes that a pass of compact or dream would make.
#[derive(Debug, Clone, Default)]
pub struct EvolutionPlan {
    /// In dependency order: each memory comes after those that it is derived from.
    pub made: Vec<DerivedMemory>,
    pub links: Vec<Link>,
    /// `refuted_by` links to remove, because their conflict has ended or changed direction.
    pub unlinked: Vec<Link>,
    pub promoted: Vec<ItemRef>,
    pub decayed: Vec<MemoryId>,
    /// Superseded claims that other memories are derived from.
    pub outdated: Vec<ItemRef>,
    /// Similar claims that disagree in a way that the fact parser cannot decide. An LLM is asked about them.
    pub possible_conflicts: Vec<[VisibleClaim; 2]>,
    pub events: Vec<Event>,
    scanned: usize,
    stages: Vec<Stage>,
}

impl EvolutionPlan {
    /// Drops the derived memories that `is_left_out` selects, with their links and events.
    pub fn without(&mut self, is_left_out: impl Fn(MemoryId) -> bool) {
        self.made.retain(|made| !is_left_out(made.memory.id));
        self.links.retain(|link| !is_left_out(link.from.memory));
        let refers_to_left_out = |event: &Event| matches!(event.other_id, Some(ItemId::Memory(id)) if is_left_out(id));
        self.events.retain(|event| !refers_to_left_out(event));
    }

    pub fn make(&mut self, made: DerivedMemory, result: Outcome, reason: &str) {
        let stage = made.memory.attributes.stage();
        let id = ItemId::Memory(made.memory.id);
        self.events.extend(made.sources.iter().map(|source| Event::new(source, stage, result, reason).with_other(id)));
        self.made.push(made);
    }
}

/// What the caller has loaded about the claims of a page and their neighbours.
#[derive(Debug, Default)]
pub struct PageFindings {
    pub neighbours: HashMap<ClaimId, Vec<Arc<MergeCandidate>>>,
    pub superseded: HashMap<ClaimId, VisibleClaim>,
    pub rivals: HashMap<ClaimId, Vec<VisibleClaim>>,
    /// Links from and to the page's memories, except those from a hidden memory.
    pub links: Vec<Link>,
    /// For each claim that has been merged: the merged memory, and the source that supplied its wording.
    pub merges: HashMap<ClaimId, (MemoryId, Option<Arc<MergeCandidate>>)>,
}

pub struct Planner<'a> {
    pub thresholds: Thresholds,
    pub now: Timestamp,
    pub found: &'a mut PageFindings,
    pub similarity: &'a mut dyn FnMut(&MergeCandidate, &MergeCandidate) -> f32,
    pub finds_possible_conflicts: bool,
}

fn authority(claim: &VisibleClaim) -> f64 {
    let item = Item::from(claim);
    0.6 * item.stage().weight() + 0.4 * item.confidence() + 0.1 * f64::from(claim.is_attested(&claim.memory))
}

impl Planner<'_> {
    pub fn plan(&mut self, page: &[Arc<VisibleMemory>], candidates: &[Arc<MergeCandidate>]) -> EvolutionPlan {
        let mut plan = EvolutionPlan { scanned: page.len(), ..EvolutionPlan::default() };
        self.settle_conflicts(page, &mut plan);
        for candidate in candidates {
            self.converge(candidate, &mut plan);
        }
        for merged in plan.made.iter().filter_map(DerivedMemory::item).collect::<Vec<_>>() {
            self.distil(&merged, &mut plan);
        }
        for memory in page {
            let whole = Item::whole(memory);
            if whole.has_decayed(self.now) {
                plan.events.push(Event::new(&whole, whole.stage(), Outcome::Archived, "decayed"));
                plan.decayed.push(memory.id);
                continue;
            }
            plan.stages.push(whole.stage());
            for claim in VisibleClaim::all(memory).filter(|_| whole.stage() == Stage::Raw) {
                let stage = self.promote(&claim, &mut plan);
                plan.stages.push(stage);
                if stage == Stage::Knowledge && !memory.is_procedure() {
                    self.distil(&Item::from(&claim), &mut plan);
                }
            }
            if whole.stage() == Stage::Knowledge || (whole.stage() == Stage::Raw && memory.is_procedure()) {
                self.distil(&whole, &mut plan);
            }
        }
        plan
    }

    fn is_disputed(&self, claim: &VisibleClaim) -> bool {
        claim.review_status(&claim.memory) == ValidationStatus::Challenged
            || self.found.superseded.contains_key(&claim.id)
            || self.found.rivals.get(&claim.id).is_some_and(|rivals| rivals.iter().any(|it| !claim.beats(it)))
    }

    fn settle_conflicts(&self, page: &[Arc<VisibleMemory>], plan: &mut EvolutionPlan) {
        let lineage = self.found.links.iter().filter(|link| link.relation.is_lineage());
        let sources = HashSet::<_>::from_iter(lineage.map(|link| (link.to.memory, link.to.claim)));
        let is_source =
            |claim: &VisibleClaim| [None, Some(claim.id)].iter().any(|it| sources.contains(&(claim.memory.id, *it)));
        let known = HashSet::<_>::from_iter(self.found.links.iter().map(|link| link.id));
        let mut outdated: Vec<_> = self.found.superseded.values().filter(|it| is_source(it)).map(Item::from).collect();
        outdated.sort_by_key(Item::id);
        for item in outdated {
            plan.events.push(Event::new(&item, item.stage(), Outcome::Superseded, "what was made of it is hidden"));
            plan.outdated.push(item.place());
        }
        let mut current_refutations = HashSet::new();
        for claim in page.iter().filter(|it| it.attributes.made_by.is_none()).flat_map(VisibleClaim::all) {
            for rival in self.found.rivals.get(&claim.id).into_iter().flatten() {
                // A challenged claim refutes no other. At equal authority, the earlier claim is refuted.
                let rank = |it: &VisibleClaim| {
                    (it.standing() != Standing::Challenged, (authority(it) * 1e6) as i64, it.memory.occurred_at, it.id)
                };
                let (weaker, stronger) = if rank(&claim) < rank(rival) { (&claim, rival) } else { (rival, &claim) };
                let weaker = Item::from(weaker);
                let stronger = Item::from(stronger);
                let link =
                    Link::new(weaker.place(), Relation::RefutedBy, stronger.place(), REFUTATION_STRENGTH, self.now);
                if current_refutations.insert(link.id) && !known.contains(&link.id) {
                    plan.events.push(
                        Event::new(&weaker, weaker.stage(), Outcome::Refuted, "conflict").with_other(stronger.id()),
                    );
                    plan.links.push(link);
                }
            }
        }
        let is_obsolete = |link: &&Link| {
            let is_automatic = link.relation == Relation::RefutedBy && link.created_by.is_none();
            let rivals = link.from.claim.and_then(|claim| self.found.rivals.get(&claim));
            let is_reversed =
                current_refutations.contains(&Link::new(link.to, link.relation, link.from, 0.0, self.now).id);
            is_automatic && (is_reversed || rivals.is_some_and(Vec::is_empty))
        };
        plan.unlinked = self.found.links.iter().filter(is_obsolete).cloned().collect();
    }

    /// The similarity of two claims, or 0 if they cannot mean the same.
    fn closeness(&mut self, one: &MergeCandidate, other: &MergeCandidate) -> f32 {
        if !one.agrees_with(other) {
            return 0.0;
        }
        let similarity = if one.is_repeat_of(other) { 1.0 } else { (self.similarity)(one, other) };
        if similarity >= one.floor(other) { similarity } else { 0.0 }
    }

    fn converge(&mut self, first: &Arc<MergeCandidate>, plan: &mut EvolutionPlan) {
        let is_mergeable = |this: &Self, it: &MergeCandidate| {
            !this.found.merges.contains_key(&it.claim.id) && !this.is_disputed(&it.claim)
        };
        if !is_mergeable(self, first) {
            return;
        }
        let cohort = Cohort::of(&first.claim.memory);
        let mut members = vec![Arc::clone(first)];
        let mut best = 0.0_f32;
        for other in self.found.neighbours.remove(&first.claim.id).unwrap_or_default() {
            if Cohort::of(&other.claim.memory) != cohort
                || members.iter().any(|it| it.claim.memory.id == other.claim.memory.id)
            {
                continue;
            }
            if let Some((merged, Some(wording))) = self.found.merges.get(&other.claim.id).cloned()
                && self.closeness(first, &wording) >= self.thresholds.similarity
            {
                let item = Item::from(&first.claim);
                plan.links.push(Link::new(
                    ItemRef::of_memory(merged),
                    Relation::MergedFrom,
                    item.place(),
                    1.0,
                    self.now,
                ));
                plan.events.push(
                    Event::new(&item, Stage::Knowledge, Outcome::Converged, "joined")
                        .with_other(ItemId::Memory(merged)),
                );
                self.found.merges.insert(first.claim.id, (merged, Some(wording)));
                return;
            }
            let closeness = if is_mergeable(self, &other) { self.closeness(first, &other) } else { continue };
            if closeness >= self.thresholds.similarity {
                best = best.max(closeness);
                members.push(other);
            } else if self.finds_possible_conflicts
                && first.claim.id > other.claim.id
                && self.is_doubtful(first, &other)
            {
                plan.possible_conflicts.push([first.claim.clone(), other.claim.clone()]);
            }
        }
        if members.len() >= 3 || best >= self.thresholds.pair_similarity {
            self.merge(members, plan);
        }
    }

    fn is_doubtful(&mut self, one: &MergeCandidate, other: &MergeCandidate) -> bool {
        let differ =
            (&one.features.numbers, one.features.is_denied) != (&other.features.numbers, other.features.is_denied);
        differ && one.features.names_all_of(&other.features) && (self.similarity)(one, other) >= DOUBTFUL_SIMILARITY
    }

    fn merge(&mut self, mut members: Vec<Arc<MergeCandidate>>, plan: &mut EvolutionPlan) {
        members.sort_by_cached_key(|it| {
            let item = Item::from(&it.claim);
            (-item.usage().uses, -(item.confidence() * 1e4) as i64, it.claim.id)
        });
        let sources: Vec<_> = members.iter().map(|it| Item::from(&it.claim)).collect();
        let authors: HashSet<_> = sources.iter().map(|it| it.memory.access_attrs.owner.agent).collect();
        // An unused sentence that one author repeats in longer texts is usually boilerplate, and would crowd recall.
        if authors.len() == 1
            && sources.iter().all(|it| it.usage().uses == 0)
            && sources.iter().any(|it| it.memory.claims.len() > 1)
        {
            return;
        }
        let confidence =
            sources.iter().map(Item::confidence).fold(0.0, f64::max) + if authors.len() > 1 { 0.2 } else { 0.0 };
        let wording = sources.first().map(|best| as_sentence(&best.text())).unwrap_or_default();
        let Some(made) = DerivedMemory::new(DerivationRule::Merge, sources, wording, confidence.min(0.9), self.now)
        else {
            return;
        };
        self.found.merges.extend(members.iter().map(|it| (it.claim.id, (made.memory.id, members.first().cloned()))));
        plan.make(made, Outcome::Converged, "merged");
    }

    /// Why the item cannot advance to the next stage yet, if it cannot.
    fn skip_reason(&self, item: &Item, uses: i32, boost: f64, age: TimeDelta) -> Option<&'static str> {
        let is_its_own = |claim: &VisibleClaim| item.claim().is_none_or(|it| it.id == claim.id);
        let skip_reasons = [
            ("disputed", VisibleClaim::all(&item.memory).filter(is_its_own).any(|claim| self.is_disputed(&claim))),
            ("low_use", item.usage().uses < uses),
            ("low_boost", item.usage().boost < boost),
            ("young", self.now - item.memory.created_at < age),
        ];
        skip_reasons.into_iter().find_map(|(reason, applies)| applies.then_some(reason))
    }

    fn promote(&self, claim: &VisibleClaim, plan: &mut EvolutionPlan) -> Stage {
        if claim.promoted {
            return Stage::Knowledge;
        }
        let item = Item::from(claim);
        let is_attested = claim.is_attested(&claim.memory) && !self.is_disputed(claim);
        let Thresholds { promote_uses, promote_age, .. } = self.thresholds;
        let skip_reason =
            if is_attested { None } else { self.skip_reason(&item, promote_uses, PROMOTING_BOOST, promote_age) };
        if let Some(reason) = skip_reason {
            plan.events.push(Event::new(&item, Stage::Knowledge, Outcome::Skipped, reason));
            return Stage::Extracted;
        }
        plan.events.push(Event::new(
            &item,
            Stage::Knowledge,
            Outcome::Promoted,
            if is_attested { "attested" } else { "used" },
        ));
        plan.promoted.push(item.place());
        Stage::Knowledge
    }

    fn distil(&self, item: &Item, plan: &mut EvolutionPlan) {
        // A claim that has been merged is not distilled: the merged memory is.
        let is_merged = |claim: &crate::memories::claim::Claim| self.found.merges.contains_key(&claim.id);
        if item.claim().map_or_else(|| item.memory.claims.iter().all(is_merged), is_merged) {
            return;
        }
        let Thresholds { distil_uses, procedure_uses, procedure_age, .. } = self.thresholds;
        let is_knowledge = item.stage() > Stage::Raw || item.memory.claims.iter().any(|it| it.promoted);
        let as_knowledge = is_knowledge.then(|| self.skip_reason(item, distil_uses, DISTILLING_BOOST, TimeDelta::MIN));
        let as_procedure =
            item.memory.is_procedure().then(|| self.skip_reason(item, procedure_uses, PROMOTING_BOOST, procedure_age));
        if let Some(reason) = as_procedure.into_iter().chain(as_knowledge).min().flatten() {
            return plan.events.push(Event::new(item, Stage::Skill, Outcome::Skipped, reason));
        }
        let body = if item.claim().is_some() { as_sentence(&item.text()) } else { item.text() };
        let made = DerivedMemory::new(DerivationRule::Distillation, vec![item.clone()], body, 0.7, self.now);
        made.into_iter().for_each(|made| plan.make(made, Outcome::Distilled, "used"));
    }
}

pub(super) fn as_sentence(statement: &str) -> String {
    let lacks_full_stop = statement.ends_with(|c: char| c.is_alphanumeric() && !crate::text::script::is_unspaced(c));
    format!("{statement}{}", if lacks_full_stop { "." } else { "" })
}

#[cfg(test)]
mod tests;
