//! Turns ranked memories into hits: each memory's best claim, plus its other claims that match by themselves.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use super::{GOOD_SCORE, Reason, filter::RecallFilter, passage::PassageSource, rank::Score};
use crate::{
    core::ids::{ClaimId, OrgId},
    memories::{
        ValidationStatus, VisibleMemory,
        attributes::{DerivationRule, Stage},
        claim::VisibleClaim,
        item::Item,
    },
};

/// A memory's further claims must cover at least this share of the question.
const FURTHER_CLAIM_COVERAGE_MIN: f32 = 0.5;
/// With no shared term, a claim is related to the question if its memory has at least this cosine.
const RELATED_CLOSENESS: f32 = 0.3;
/// A memory's second and third hits each score this fraction of the one before.
const FURTHER_CLAIM_FACTOR: f32 = 0.9;
/// At an equal match, the caller's own org comes first.
const OTHER_ORG_FACTOR: f32 = 0.9;
/// Trust settles close calls, and does not lift a poor match over a good one.
const TRUSTED_FACTOR: f32 = 1.1;
const ATTESTED_FACTOR: f32 = 1.06;
const CHALLENGED_FACTOR: f32 = 0.85;
const FULL_REPUTATION_BONUS: f32 = 0.03;

/// A ranked memory that has been loaded and has passed the access rule.
#[derive(Debug, Clone)]
pub struct RankedMemory {
    pub source: PassageSource,
    pub score: Score,
    /// The normalised mean of the memory's vectors. Only set for the top few memories.
    pub mean_vector: Vec<f32>,
    /// The cosine that the model gives to unrelated texts.
    pub baseline: f32,
}

#[derive(Debug, Clone)]
pub struct Hit {
    pub claim: VisibleClaim,
    /// The claim with the text around it. Empty until it is filled from `PassageSource::passage`.
    pub passage: String,
    pub score: Score,
    pub superseded_by: Option<ClaimId>,
    pub conflicts_with: Vec<ClaimId>,
}

impl Hit {
    pub fn new(claim: VisibleClaim, score: Score) -> Self {
        Self { claim, passage: String::new(), score, superseded_by: None, conflicts_with: Vec::new() }
    }

    /// A hit that was not ranked has only its claim.
    pub fn passage_or_claim(&self) -> String {
        if self.passage.is_empty() { self.claim.in_full() } else { self.passage.clone() }
    }

    /// The hits for a bought memory that was found by the words of its listing.
    pub fn of_listing(memory: &Arc<VisibleMemory>) -> Vec<Self> {
        let hit = |claim| {
            Self::new(claim, Score { value: GOOD_SCORE, relevance: 1.0, share_of_best: 1.0, ..Score::default() })
        };
        VisibleClaim::all(memory).take(crate::core::limits::HITS_PER_MEMORY_MAX).map(hit).collect()
    }

    /// Adjusts the score for reviews, reputation and feedback. Another org can praise its own claims, so of its reviews
    /// only a challenge counts.
    fn weigh_trust(&mut self) {
        let memory = &self.claim.memory;
        let reputation = FULL_REPUTATION_BONUS * memory.author_reputation as f32;
        let factor = match self.claim.validation_status() {
            ValidationStatus::Challenged => CHALLENGED_FACTOR,
            _ if memory.has_others_votes() => 1.0,
            ValidationStatus::Trusted => TRUSTED_FACTOR + reputation,
            ValidationStatus::Attested => ATTESTED_FACTOR + reputation,
            _ => 1.0 + reputation,
        };
        self.score.trust = self.score.value * (factor - 1.0);
        self.score.value += self.score.trust;
        self.score.feedback = self.score.value * ((memory.usage + self.claim.usage).factor() as f32 - 1.0);
        self.score.value += self.score.feedback;
    }

    fn stage(&self) -> Stage {
        Item::from(&self.claim).stage()
    }

    pub fn reasons(&self) -> Vec<Reason> {
        let Score { evidence, is_close, has_matching_neighbour, .. } = self.score;
        let signals = [
            (evidence.words > 0.0, Reason::TextMatch),
            (is_close, Reason::MeaningMatch),
            (evidence.dates > 0.0, Reason::DateMatch),
            (has_matching_neighbour, Reason::ThreadMatch),
        ];
        let reasons: Vec<_> = signals.into_iter().filter_map(|(applies, reason)| applies.then_some(reason)).collect();
        if reasons.is_empty() { vec![Reason::Linked] } else { reasons }
    }
}

#[derive(Debug, Clone, Default)]
pub struct Selection {
    pub hits: Vec<Hit>,
    pub left_out: Vec<(Hit, Reason)>,
}

/// Picks up to `limit` hits. Each org's memories are in rank order, the reader's own first and peers' last.
pub fn select(
    ranked: &[RankedMemory],
    filter: &RecallFilter,
    home: &OrgId,
    limit: usize,
    per_memory: usize,
) -> Selection {
    let mut own = Vec::new();
    let mut others = Vec::<Hit>::new();
    let mut left_out = Vec::new();
    let mut stated = HashSet::new();
    for memory in ranked.iter().filter(|it| !it.is_redundant_merge(ranked, filter)) {
        let is_own = memory.source.memory.access_attrs.owner.org == *home;
        let mut score = memory.score;
        score.value *= if is_own { 1.0 } else { OTHER_ORG_FACTOR };
        let best_first = memory.source.claims_best_first(filter);
        let mut claims = matching_claims(&best_first, per_memory);
        // A memory that shares a sentence with a better hit may still have more to say on the matter.
        if claims.iter().all(|claim| stated.contains(&claim.repeat_key())) {
            let is_close = score.evidence.closeness().is_some_and(|it| it >= RELATED_CLOSENESS);
            let related = best_first.into_iter().filter(|(_, coverage)| is_close || *coverage > 0.0);
            claims.extend(related.map(|(claim, _)| claim).find(|claim| !stated.contains(&claim.repeat_key())));
        }
        for (place, claim) in claims.into_iter().enumerate() {
            if stated.insert(claim.repeat_key()) {
                (if is_own { &mut own } else { &mut others }).push(Hit::new(claim, score));
                score.value *= if place < 2 { FURTHER_CLAIM_FACTOR } else { 1.0 };
            } else {
                left_out.push((Hit::new(claim, score), Reason::NearDuplicate));
            }
        }
    }
    show_reviewed_repeats(&mut own, &mut left_out);
    own.iter_mut().chain(&mut others).for_each(Hit::weigh_trust);
    let (remote, local) = others.into_iter().partition(|hit| hit.claim.memory.access_attrs.owner.org.is_remote());
    let mut hits = own;
    for strangers in [local, remote] {
        left_out.extend(admit(&mut hits, strangers, home, limit).into_iter().map(|hit| (hit, Reason::BelowLimit)));
    }
    hits.iter_mut().for_each(|hit| hit.score.value = hit.score.value.min(1.0));
    Selection { hits, left_out }
}

/// Merges in other orgs' hits. They never displace a good hit, and all of them together take at most half of the places
/// from `home`'s weaker ones. Returns what is past `limit`.
fn admit(hits: &mut Vec<Hit>, mut strangers: Vec<Hit>, home: &OrgId, limit: usize) -> Vec<Hit> {
    let best_first = |hits: &mut Vec<Hit>| {
        hits.sort_by(|a, b| b.score.value.total_cmp(&a.score.value).then_with(|| b.stage().cmp(&a.stage())))
    };
    best_first(hits);
    let good = hits.iter().take_while(|hit| hit.score.value >= GOOD_SCORE).count();
    let half = limit.div_ceil(2);
    let mut rest = hits.split_off(good.max(half).min(limit).min(hits.len()));
    // The better half may hold hits that an earlier call admitted.
    let is_own = |hit: &Hit| hit.claim.memory.access_attrs.owner.org == *home;
    let owed = half.saturating_sub(hits.iter().filter(|hit| is_own(hit)).count());
    hits.extend(rest.extract_if(.., |hit| is_own(hit)).take(owed));
    rest.append(&mut strangers);
    best_first(&mut rest);
    let beyond = rest.split_off((limit - hits.len()).min(rest.len()));
    hits.append(&mut rest);
    best_first(hits);
    beyond
}

/// Among duplicate claims, shows the reviewed one, or else the most mature. So storing a claim again cannot hide a
/// challenge.
fn show_reviewed_repeats(hits: &mut [Hit], repeats: &mut [(Hit, Reason)]) {
    let review_priority = |hit: &Hit| match hit.claim.validation_status() {
        ValidationStatus::Challenged => 4,
        ValidationStatus::Trusted => 3,
        ValidationStatus::Attested => 2,
        _ => u8::from(hit.stage() == Stage::Knowledge),
    };
    // A merged memory would show an old date for a claim that has been repeated since.
    let is_outdated = |hit: &Hit, by: &Hit| {
        let memory = &hit.claim.memory;
        let other = &by.claim.memory;
        review_priority(hit) == 1
            && memory.attributes.made_by.is_some()
            && (other.occurred_at - memory.occurred_at).num_days() > 0
    };
    if repeats.is_empty() || hits.iter().chain(repeats.iter().map(|(hit, _)| hit)).all(|hit| review_priority(hit) == 0)
    {
        return;
    }
    let mut shown: HashMap<_, _> = hits.iter_mut().map(|hit| (hit.claim.repeat_key(), hit)).collect();
    for (repeat, _) in repeats.iter_mut().filter(|(hit, _)| !hit.claim.memory.is_of_another_org()) {
        if let Some(hit) = shown.get_mut(&repeat.claim.repeat_key())
            && (is_outdated(hit, repeat)
                || (review_priority(hit) < review_priority(repeat) && !is_outdated(repeat, hit)))
        {
            std::mem::swap(&mut hit.claim, &mut repeat.claim);
        }
    }
}

impl RankedMemory {
    pub fn best_hit(&self, filter: &RecallFilter) -> Option<Hit> {
        let (claim, _) = self.source.claims_best_first(filter).into_iter().next()?;
        Some(Hit::new(claim, self.score))
    }

    /// A merged memory is one sentence, so it is dropped if another ranked memory has that sentence with context.
    fn is_redundant_merge(&self, others: &[Self], filter: &RecallFilter) -> bool {
        let memory = &self.source.memory;
        let merged = memory.claims.first().filter(|_| memory.attributes.made_by == Some(DerivationRule::Merge));
        let fuller = others
            .iter()
            .map(|it| &it.source.memory)
            .filter(|it| it.claims.len() > 1 && it.access_attrs.scope == memory.access_attrs.scope);
        let mut claims = fuller.flat_map(|it| it.claims.iter().filter(|claim| filter.admits_claim(it, claim)));
        merged.is_some_and(|merged| claims.any(|claim| claim.statement == merged.statement))
    }
}

/// The best claim, then others that match by themselves, up to `most`. `best_first` has each claim's coverage.
fn matching_claims(best_first: &[(VisibleClaim, f32)], most: usize) -> Vec<VisibleClaim> {
    let fullest = best_first.iter().map(|(_, coverage)| *coverage).fold(0.0, f32::max);
    let enough = (0.75 * fullest).max(FURTHER_CLAIM_COVERAGE_MIN);
    let matching = best_first.iter().enumerate().filter(|(place, (_, coverage))| *place == 0 || *coverage >= enough);
    matching.take(most).map(|(_, (claim, _))| claim.clone()).collect()
}

#[cfg(test)]
mod tests;
