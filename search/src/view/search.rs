//! Gathers the evidence for a question. Statistics come only from the memories that the caller's rule admits, so
//! what it cannot read moves no score.

use std::collections::HashSet;

use cg_domain::{
    access::{Access, Standing},
    ids::MemoryId,
    recall::{
        bm25,
        hits::Weights,
        rank::{self, Evidence, Score},
    },
    text::terms::Term,
    time::Timestamp,
};

use super::{Item, View};
use crate::embedding::{QueryVector, vector};

/// How many locked or inactive matches are named, for explanations.
const WITHHELD_MAX: usize = 25;

#[derive(Debug, Clone)]
pub struct Question {
    pub terms: Vec<Term>,
    pub meaning: Option<QueryVector>,
    pub now: Timestamp,
}

#[derive(Debug, Clone)]
pub struct Proposal {
    pub memory: MemoryId,
    pub score: Score,
    /// The passage that is closest in meaning.
    pub passage: usize,
}

/// Counts of claims.
#[derive(Debug, Clone, Copy, Default)]
pub struct Tally {
    pub readable: usize,
    pub unmatched: usize,
    pub inactive: usize,
    pub locked: usize,
}

#[derive(Debug, Clone, Default)]
pub struct Findings {
    /// Best first, with repeats folded.
    pub proposals: Vec<Proposal>,
    pub weights: Weights,
    /// Locked and inactive memories that share a term with the question.
    pub withheld: Vec<MemoryId>,
    pub tally: Tally,
}

impl View {
    /// `access` judges a standing, and is told whether the memory has expired.
    pub fn search(&self, question: &Question, count: usize, access: impl Fn(&Standing, bool) -> Access) -> Findings {
        let verdicts: Vec<_> = self.standings.iter().map(|it| (access(it, false), access(it, true))).collect();
        let verdict = |item: &Item| match item.standing.and_then(|standing| verdicts.get(standing as usize)) {
            Some(&(_, expired)) if item.expires_at.is_some_and(|expiry| expiry <= question.now) => expired,
            Some(&(current, _)) => current,
            None => Access::Denied,
        };
        let mut readable = Vec::with_capacity(self.items.len());
        let mut place = |item| {
            readable.push(item);
            readable.len() as u32 - 1
        };
        let places: Vec<_> = self.items.iter().map(|it| (verdict(it) == Access::Readable).then(|| place(it))).collect();

        let mut evidence = vec![Evidence::default(); readable.len()];
        let weights = self.add_words(&question.terms, &readable, &places, &mut evidence);
        let cosines = match &question.meaning {
            Some(meaning) if !readable.is_empty() => vector::cosines(&meaning.vector, &self.vectors),
            _ => Vec::new(),
        };
        let closest = |item: &Item| {
            let own = cosines.get(item.vectors.start as usize..item.vectors.end as usize)?;
            own.iter().copied().enumerate().max_by(|a, b| a.1.total_cmp(&b.1))
        };
        for (evidence, item) in evidence.iter_mut().zip(&readable) {
            evidence.closeness = closest(item).map(|(_, cosine)| cosine);
        }

        let mut seen = HashSet::new();
        let is_new = |place: usize| {
            let key = |item: &&Item| Some((&self.standings.get(item.standing? as usize)?.scope, item.fingerprint));
            seen.insert(readable.get(place).and_then(key))
        };
        let fluency = question.meaning.as_ref().map_or(0.0, |meaning| meaning.fluency);
        let propose = |(place, score): (usize, Score)| {
            let item = readable.get(place)?;
            Some(Proposal { memory: item.id, score, passage: closest(item).map_or(0, |(passage, _)| passage) })
        };
        let proposals = rank::rank(&evidence, fluency, count, is_new).into_iter().filter_map(propose).collect();

        let mut findings = Findings { proposals, weights, ..Findings::default() };
        for (item, evidence) in readable.iter().zip(&evidence) {
            findings.tally.readable += usize::from(item.claim_count);
            findings.tally.unmatched += if evidence.matches(fluency) { 0 } else { item.claim_count.into() };
        }
        if readable.len() < self.slots.len() {
            self.add_withheld(&question.terms, verdict, &mut findings);
        }
        findings
    }

    fn add_words(
        &self,
        terms: &[Term],
        readable: &[&Item],
        places: &[Option<u32>],
        evidence: &mut [Evidence],
    ) -> Weights {
        let total_length: u64 = readable.iter().map(|item| u64::from(item.length)).sum();
        let mean_length = (total_length as f32 / readable.len().max(1) as f32).max(1.0);
        let holders = |term: &Term| {
            let postings = self.postings.get(term).into_iter().flatten();
            postings.filter_map(|posting| Some(((*places.get(posting.slot as usize)?)? as usize, posting.count)))
        };
        let rarities: Vec<f32> = terms.iter().map(|term| bm25::rarity(readable.len(), holders(term).count())).collect();
        let all_rarity: f32 = rarities.iter().sum();
        for (term, rarity) in terms.iter().zip(&rarities) {
            for (place, count) in holders(term) {
                if let Some((evidence, item)) = evidence.get_mut(place).zip(readable.get(place)) {
                    evidence.words += rarity * bm25::frequency(count.into(), item.length as f32 / mean_length);
                    evidence.coverage += rarity / all_rarity;
                }
            }
        }
        terms.iter().zip(rarities).map(|(&term, rarity)| (term, rarity / all_rarity)).collect()
    }

    fn add_withheld(&self, terms: &[Term], verdict: impl Fn(&Item) -> Access, findings: &mut Findings) {
        let mut counted = HashSet::new();
        let postings = terms.iter().filter_map(|term| self.postings.get(term)).flatten();
        for item in postings.filter_map(|posting| self.items.get(posting.slot as usize)) {
            let tally = match verdict(item) {
                Access::Locked => &mut findings.tally.locked,
                Access::Inactive => &mut findings.tally.inactive,
                Access::Readable | Access::Denied => continue,
            };
            if counted.insert(item.id) {
                *tally += usize::from(item.claim_count);
                findings.withheld.extend((counted.len() <= WITHHELD_MAX).then_some(item.id));
            }
        }
    }
}
