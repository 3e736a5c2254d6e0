//! Turns ranked memories into hits: each memory's best claim, and those others that match in their own right.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use super::{GOOD_SCORE, Reason, question::Narrowing, rank::Score};
use crate::{
    claim::{Claim, SeenClaim},
    evolution::{Making, Stage, item::Item},
    ids::{ClaimId, OrgId},
    memory::{Seen, ValidationStatus},
    text::{self, passages, sentences, terms, terms::Term},
};

/// A further claim of a memory must hold this much of the question.
const OWN_RIGHT_COVERAGE: f32 = 0.5;
/// What a term is worth to a claim when only its context has it.
const CONTEXT_SHARE: f32 = 0.9;
/// What each further claim of a memory keeps of the score of the one before.
const FURTHER_CLAIM_FACTOR: f32 = 0.9;
/// At an equal match, the caller's own org comes first.
const OTHER_ORG_FACTOR: f32 = 0.9;
/// Trust settles close calls, and does not lift a poor match over a good one.
const TRUSTED_FACTOR: f32 = 1.1;
const ATTESTED_FACTOR: f32 = 1.06;
const CHALLENGED_FACTOR: f32 = 0.85;
const FULL_REPUTATION_BONUS: f32 = 0.03;

/// A question's terms, with weights that add up to 1.
pub type Weights = Arc<[(Term, f32)]>;

#[derive(Debug, Clone)]
pub struct Candidate {
    pub memory: Arc<Seen>,
    pub score: Score,
    pub weights: Weights,
    pub narrowing: Arc<Narrowing>,
    /// The passage that is closest in meaning.
    pub passage: usize,
    /// The claim that is closest in meaning, where that was worked out.
    pub closest_claim: Option<usize>,
    /// The unit mean of its vectors, for the first few candidates.
    pub gist: Vec<f32>,
}

#[derive(Debug, Clone)]
pub struct Hit {
    pub claim: SeenClaim,
    pub score: Score,
    pub superseded_by: Option<ClaimId>,
    pub conflicts_with: Vec<ClaimId>,
}

impl Hit {
    pub fn new(claim: SeenClaim, score: Score) -> Self {
        Self { claim, score, superseded_by: None, conflicts_with: Vec::new() }
    }

    /// For a bought memory that was found by the words that it is listed under.
    pub fn of_listing(memory: &Arc<Seen>) -> Vec<Self> {
        let hit = |claim| Self::new(claim, Score { value: GOOD_SCORE, ..Score::default() });
        SeenClaim::all(memory).take(crate::limits::HITS_PER_MEMORY_MAX).map(hit).collect()
    }

    /// Another org can praise itself, so of its reviews only a challenge counts.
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

    /// Whether it is worth showing unasked. A prompt says much else, so its coverage is a poor guide.
    pub fn clearly_bears_on(&self, prompt: &str) -> bool {
        let full = self.claim.in_full();
        let words = |text| terms::words(text).into_iter().collect::<HashSet<_>>();
        let (asked, said) = (words(prompt), words(&full));
        let shared = asked.intersection(&said).count();
        let closeness = self.score.evidence.closeness().unwrap_or(0.0);
        let by_words = shared >= 2 && 5 * shared >= 2 * asked.len().min(said.len());
        let by_meaning =
            asked.len() >= 2 && closeness >= if shared > 0 { 0.4 } else { 0.5 } && self.score.strength >= 0.5;
        // What the prompt itself says adds nothing.
        (by_words || by_meaning) && self.superseded_by.is_none() && !said.is_subset(&asked)
    }

    pub fn reasons(&self) -> Vec<Reason> {
        let score = &self.score;
        let signals = [
            (score.evidence.words > 0.0, Reason::TextMatch),
            (
                score.evidence.closeness().is_some() && (score.meaning > 0.0 || score.strength > score.coverage),
                Reason::MeaningMatch,
            ),
            (score.evidence.dates > 0.0, Reason::DateMatch),
            (score.neighbours > 0.0, Reason::ThreadMatch),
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

/// Picks up to `limit` hits. Each org's candidates are in rank order, the reader's own first and peers' last.
pub fn select(candidates: &[Candidate], home: &OrgId, limit: usize, per_memory: usize) -> Selection {
    let (mut own, mut others, mut left_out) = (Vec::new(), Vec::<Hit>::new(), Vec::new());
    let mut stated = HashSet::new();
    for candidate in candidates.iter().filter(|it| !it.is_said_better_by(candidates)) {
        let is_own = candidate.memory.standing.owner.org == *home;
        let mut score = candidate.score;
        score.value *= if is_own { 1.0 } else { OTHER_ORG_FACTOR };
        let mut claims = matching_claims(candidate, per_memory);
        // A memory that shares a sentence with a better hit may still have more to say on the matter.
        if claims.iter().all(|claim| stated.contains(&claim.repeat_key())) {
            claims.extend(related_claims(candidate).find(|claim| !stated.contains(&claim.repeat_key())));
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
    let (remote, local) = others.into_iter().partition(|hit| hit.claim.memory.standing.owner.org.is_remote());
    let mut hits = own;
    for strangers in [local, remote] {
        left_out.extend(admit(&mut hits, strangers, limit).into_iter().map(|hit| (hit, Reason::BelowLimit)));
    }
    hits.iter_mut().for_each(|hit| hit.score.value = hit.score.value.min(1.0));
    Selection { hits, left_out }
}

/// Strangers never take the place of a good hit, nor more than half from the weaker ones. Returns what is past `limit`.
fn admit(hits: &mut Vec<Hit>, mut strangers: Vec<Hit>, limit: usize) -> Vec<Hit> {
    let best_first = |hits: &mut Vec<Hit>| {
        hits.sort_by(|a, b| b.score.value.total_cmp(&a.score.value).then_with(|| b.stage().cmp(&a.stage())))
    };
    best_first(hits);
    let good = hits.iter().take_while(|hit| hit.score.value >= GOOD_SCORE).count();
    let mut rest = hits.split_off(good.max(limit.div_ceil(2)).min(limit).min(hits.len()));
    rest.append(&mut strangers);
    best_first(&mut rest);
    let beyond = rest.split_off((limit - hits.len()).min(rest.len()));
    hits.append(&mut rest);
    best_first(hits);
    beyond
}

/// Of claims that say the same, one that was reviewed stands for all, and else the most mature. So storing a claim again
/// sheds no challenge.
fn show_reviewed_repeats(hits: &mut [Hit], repeats: &mut [(Hit, Reason)]) {
    let say = |hit: &Hit| match hit.claim.validation_status() {
        ValidationStatus::Challenged => 4,
        ValidationStatus::Trusted => 3,
        ValidationStatus::Attested => 2,
        _ => u8::from(hit.stage() == Stage::Knowledge),
    };
    // A merge would show an old date for what has been said again since.
    let is_outdated = |hit: &Hit, by: &Hit| {
        let (memory, other) = (&hit.claim.memory, &by.claim.memory);
        say(hit) == 1 && memory.traits.made_by.is_some() && (other.occurred_at - memory.occurred_at).num_days() > 0
    };
    if repeats.is_empty() || hits.iter().chain(repeats.iter().map(|(hit, _)| hit)).all(|hit| say(hit) == 0) {
        return;
    }
    let mut shown: HashMap<_, _> = hits.iter_mut().map(|hit| (hit.claim.repeat_key(), hit)).collect();
    for (repeat, _) in repeats.iter_mut().filter(|(hit, _)| !hit.claim.memory.is_of_another_org()) {
        if let Some(hit) = shown.get_mut(&repeat.claim.repeat_key())
            && (is_outdated(hit, repeat) || (say(hit) < say(repeat) && !is_outdated(repeat, hit)))
        {
            std::mem::swap(&mut hit.claim, &mut repeat.claim);
        }
    }
}

impl Candidate {
    /// A merge is one sentence, so it gives way to a source that has that sentence with what surrounds it.
    fn is_said_better_by(&self, others: &[Self]) -> bool {
        let merged = self.memory.claims.first().filter(|_| self.memory.traits.made_by == Some(Making::Merge));
        let fuller = others
            .iter()
            .filter(|it| it.memory.claims.len() > 1 && it.memory.standing.scope == self.memory.standing.scope);
        let mut claims =
            fuller.flat_map(|it| it.memory.claims.iter().filter(|claim| it.narrowing.admits_claim(&it.memory, claim)));
        merged.is_some_and(|merged| claims.any(|claim| claim.statement == merged.statement))
    }

    /// The positions of the claims that lie in the passage that is closest in meaning.
    pub fn claims_in_passage(&self) -> impl Iterator<Item = usize> {
        let passage = passages::split(&self.memory.content).get(self.passage).copied().unwrap_or_default();
        let claims = self.memory.claims.iter().enumerate();
        claims.filter(move |(_, claim)| passage.contains(text::first_chars(&claim.statement, 24))).map(|(at, _)| at)
    }
}

/// The memory's best claim, then those that match in their own right, up to `most`.
pub fn matching_claims(candidate: &Candidate, most: usize) -> Vec<SeenClaim> {
    if candidate.memory.claims.len() == 1 {
        return SeenClaim::at(&candidate.memory, 0).into_iter().collect();
    }
    let fits = fits(candidate);
    let enough = fits.first().map_or(0.0, |best| (0.75 * best.1).max(OWN_RIGHT_COVERAGE));
    (fits.into_iter().take(most).enumerate())
        .filter(|&(place, (_, coverage))| place == 0 || coverage >= enough)
        .filter_map(|(_, (position, _))| SeenClaim::at(&candidate.memory, position))
        .collect()
}

/// The claims that share a term with the question, or lie in a passage that is close to it, best first.
fn related_claims(candidate: &Candidate) -> impl Iterator<Item = SeenClaim> {
    let is_close = candidate.score.evidence.closeness().is_some_and(|it| it >= super::rank::CLOSE);
    let close: HashSet<_> = candidate.claims_in_passage().filter(|_| is_close).collect();
    let related =
        fits(candidate).into_iter().filter(move |(position, coverage)| *coverage > 0.0 || close.contains(position));
    related.filter_map(|(position, _)| SeenClaim::at(&candidate.memory, position))
}

/// The position of each claim that says something, with its share of the question, best first.
fn fits(candidate: &Candidate) -> Vec<(usize, f32)> {
    let Candidate { memory, weights, .. } = candidate;
    let in_passage: HashSet<_> = candidate.claims_in_passage().collect();
    // A heading or a question comes with what follows it, and says nothing by itself.
    let only_leads = |position: usize, claim: &Claim| {
        let lead = claim.statement.trim_end_matches([':', '：']);
        let next = memory.claims.get(position + 1).filter(|next| !lead.is_empty() && next.context.ends_with(lead));
        next.is_some_and(|next| !sentences::opens_with_pronoun(&next.statement))
    };
    let mut fits: Vec<(usize, f32, f32)> = (memory.claims.iter().enumerate())
        .filter(|(position, claim)| !only_leads(*position, claim) && candidate.narrowing.admits_claim(memory, claim))
        .map(|(position, claim)| {
            let (own, around) = (terms::bag(&claim.statement).counts, terms::bag(&claim.context).counts);
            let share =
                |term| if own.contains_key(term) { 1.0 } else { CONTEXT_SHARE * f32::from(around.contains_key(term)) };
            let coverage: f32 = weights.iter().map(|(term, weight)| weight * share(term)).sum();
            // Between equals, prefer a claim that says more, and one where the meaning matched.
            let closeness =
                f32::from(in_passage.contains(&position)) + f32::from(candidate.closest_claim == Some(position));
            (position, coverage, coverage + 0.02 * closeness + 0.001 * claim.confidence)
        })
        .collect();
    fits.sort_by(|a, b| b.2.total_cmp(&a.2));
    fits.into_iter().map(|(position, coverage, _)| (position, coverage)).collect()
}
