//! Gathers the evidence for a question. Statistics and neighbours come only from the memories that the caller's rule
//! admits, so what it cannot read moves no score.

use std::{cmp::Reverse, collections::HashSet};

use cg_domain::{
    access::{Access, Standing},
    evolution::Stage,
    ids::MemoryId,
    recall::{
        bm25,
        hits::Weights,
        question::{Narrowing, Question},
        rank::{Cues, Evidence, Ranker, Score, Sums, Surroundings},
        updates,
    },
    text::terms::Term,
    time::Timestamp,
};

use super::{Hot, NONE, Posting, View, byte_range, shortlist::Shortlist};
use crate::embedding::{QueryVector, vector};

/// How many inactive matches are named, for explanations.
const WITHHELD_MAX: usize = 25;
/// How many memories, beyond those asked for, are scored with their surroundings.
const SHORTLIST_MARGIN: usize = 200;
/// How far a thread is searched for a neighbour that can be read.
const NEIGHBOUR_DISTANCE_MAX: usize = 64;
/// Scanning this many bytes of vectors takes long enough to be worth a thread beside the words.
const SCANNED_APART_BYTES_MIN: usize = 8 << 20;
/// Coverage is weighed as if there were this many more memories. In a tiny store one unknown word would outweigh the rest.
const COVERAGE_SMOOTHING: usize = 20;

#[derive(Debug, Clone)]
pub struct Inquiry {
    pub question: Question,
    pub meaning: Option<QueryVector>,
    pub narrowing: std::sync::Arc<Narrowing>,
    pub now: Timestamp,
}

#[derive(Debug, Clone)]
pub struct Proposal {
    pub memory: MemoryId,
    pub score: Score,
    /// The passage that is closest in meaning.
    pub passage: usize,
    /// The unit mean of its vectors, where that is needed.
    pub gist: Vec<f32>,
}

/// Counts of claims.
#[derive(Debug, Clone, Copy, Default)]
pub struct Tally {
    pub readable: usize,
    pub unmatched: usize,
    pub inactive: usize,
}

#[derive(Debug, Clone, Default)]
pub struct Findings {
    /// Best first, with repeats folded.
    pub proposals: Vec<Proposal>,
    pub weights: Weights,
    /// Inactive memories that share a term with the question.
    pub withheld: Vec<MemoryId>,
    pub tally: Tally,
}

/// One search. Its lists have an entry for each slot, or for each thread.
struct Search<'a> {
    view: &'a View,
    inquiry: &'a Inquiry,
    verdicts: Vec<Access>,
    readable: usize,
    mean_length: f32,
    words: Vec<f32>,
    /// Empty when the question names no date.
    dates: Vec<(f32, bool)>,
    cosines: Vec<f32>,
    threads: Vec<Thread>,
}

#[derive(Debug, Clone, Copy, Default)]
struct Thread {
    members: u32,
    length: u32,
    score: f32,
}

impl View {
    /// `access` judges a standing, and is told whether the memory has expired.
    pub fn search(&self, inquiry: &Inquiry, count: usize, access: impl Fn(&Standing, bool) -> Access) -> Findings {
        let by_words = || {
            let mut search = Search::new(self, inquiry, self.verdicts(inquiry, access));
            let weights = search.add_terms();
            (search, weights)
        };
        let by_meaning = || inquiry.meaning.as_ref().map(|meaning| meaning.cosines(&self.vectors)).unwrap_or_default();
        let ((mut search, weights), cosines) = if self.vectors.len() < SCANNED_APART_BYTES_MIN {
            (by_words(), by_meaning())
        } else {
            std::thread::scope(|scope| {
                let scan = scope.spawn(by_meaning);
                (by_words(), scan.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            })
        };
        search.cosines = cosines;
        let mut findings = Findings { weights, ..Findings::default() };
        search.propose(count, &mut findings);
        if search.readable < self.slots.len() {
            search.add_withheld(&mut findings);
        }
        findings
    }

    fn verdicts(&self, inquiry: &Inquiry, access: impl Fn(&Standing, bool) -> Access) -> Vec<Access> {
        let of_standing: Vec<_> = self.standings.iter().map(|it| (access(it, false), access(it, true))).collect();
        let (narrowing, has_times) = (&inquiry.narrowing, inquiry.narrowing.has_times());
        let verdict = |(hot, cold): (&Hot, &super::Cold)| match of_standing.get(hot.standing as usize) {
            Some(_) if !narrowing.admits_facets(hot.facets) => Access::Denied,
            Some(_) if has_times && !narrowing.admits_time(cold.occurred_at) => Access::Denied,
            Some(&(_, expired)) if hot.expires && cold.expires_at <= Some(inquiry.now) => expired,
            Some(&(current, _)) => current,
            None => Access::Denied,
        };
        let mut verdicts: Vec<_> = self.hot.iter().zip(&self.cold).map(verdict).collect();
        for label in narrowing.labels() {
            let mut holders = self.postings_of(label).iter().map(|posting| posting.slot as usize).peekable();
            for (slot, verdict) in verdicts.iter_mut().enumerate() {
                let mut has_it = false;
                while holders.next_if_eq(&slot).is_some() {
                    has_it = true;
                }
                if !has_it {
                    *verdict = Access::Denied;
                }
            }
        }
        verdicts
    }

    pub(super) fn postings_of(&self, term: Term) -> &[Posting] {
        self.postings.get(&term).map_or(&[], Vec::as_slice)
    }
}

impl<'a> Search<'a> {
    fn new(view: &'a View, inquiry: &'a Inquiry, verdicts: Vec<Access>) -> Self {
        let (mut readable, mut length, mut threads) = (0, 0_u64, vec![Thread::default(); view.threads.len()]);
        for (hot, _) in view.hot.iter().zip(&verdicts).filter(|(_, verdict)| **verdict == Access::Readable) {
            readable += 1;
            length += u64::from(hot.length);
            if let Some(thread) = threads.get_mut(hot.thread as usize) {
                thread.members += 1;
                thread.length = thread.length.saturating_add(hot.length);
            }
        }
        let (mean_length, words) = ((length as f32 / readable.max(1) as f32).max(1.0), vec![0.0; view.hot.len()]);
        Self { view, inquiry, verdicts, readable, mean_length, words, dates: Vec::new(), cosines: Vec::new(), threads }
    }

    fn is_readable(&self, slot: u32) -> bool {
        self.verdicts.get(slot as usize) == Some(&Access::Readable)
    }

    /// Scores memories, and each thread as one text, by BM25. Returns the weights of the question's words.
    fn add_terms(&mut self) -> Weights {
        let (view, question) = (self.view, &self.inquiry.question);
        if !question.dates.periods.is_empty() {
            self.dates = vec![(0.0, false); view.hot.len()];
        }
        let thread_count = self.threads.iter().filter(|thread| thread.members > 0).count();
        let thread_length =
            self.threads.iter().map(|thread| thread.length as f32).sum::<f32>() / thread_count.max(1) as f32;
        let (mut weights, mut in_threads) = (Vec::new(), vec![0_u32; self.threads.len()]);
        let kinds =
            [(&question.terms, None), (&question.dates.periods, Some(false)), (&question.dates.days, Some(true))];
        for (term, is_day) in kinds.into_iter().flat_map(|(terms, kind)| terms.iter().map(move |term| (*term, kind))) {
            let postings = view.postings_of(term);
            let holding = if self.readable == view.hot.len() {
                postings.len()
            } else {
                postings.iter().filter(|it| self.is_readable(it.slot)).count()
            };
            let rarity = bm25::rarity(self.readable, holding);
            weights.extend(is_day.is_none().then(|| (term, bm25::rarity(self.readable + COVERAGE_SMOOTHING, holding))));
            for &Posting { slot, count } in postings {
                let Some(hot) = view.hot.get(slot as usize).filter(|_| self.is_readable(slot)) else { continue };
                let score = rarity * bm25::frequency(count.into(), hot.length as f32 / self.mean_length);
                match is_day {
                    None => self.words.get_mut(slot as usize).into_iter().for_each(|words| *words += score),
                    Some(is_day) => self
                        .dates
                        .get_mut(slot as usize)
                        .into_iter()
                        .for_each(|it| *it = (it.0 + score, it.1 || is_day)),
                }
                in_threads.get_mut(hot.thread as usize).into_iter().for_each(|uses| *uses += u32::from(count));
            }
            let rarity = bm25::rarity(thread_count, in_threads.iter().filter(|uses| **uses > 0).count());
            for (thread, uses) in self.threads.iter_mut().zip(&mut in_threads).filter(|(_, uses)| **uses > 0) {
                thread.score += rarity
                    * bm25::frequency(std::mem::take(uses) as f32, thread.length as f32 / thread_length.max(1.0));
            }
        }
        let mut sums = Sums::default();
        self.threads.iter().filter(|thread| thread.members > 0).for_each(|thread| sums.add(thread.score));
        let spread = sums.spread();
        self.threads.iter_mut().for_each(|thread| thread.score = spread.standardise(thread.score));
        let all: f32 = weights.iter().map(|(_, weight)| weight).sum();
        weights.into_iter().map(|(term, weight)| (term, weight / all)).collect()
    }

    fn cosines_of(&self, hot: &Hot) -> &[f32] {
        self.cosines.get(hot.vectors.start as usize..hot.vectors.end as usize).unwrap_or_default()
    }

    #[inline]
    fn evidence(&self, slot: u32, hot: &Hot) -> Evidence {
        let (dates, is_of_the_day) = self.dates.get(slot as usize).copied().unwrap_or_default();
        let cosines = self
            .cosines_of(hot)
            .split_first()
            .map(|(&first, rest)| (rest.iter().copied().fold(first, f32::max), first));
        Evidence { words: self.words.get(slot as usize).copied().unwrap_or(0.0), dates, is_of_the_day, cosines }
    }

    #[inline]
    fn cues(&self, hot: &Hot) -> Cues {
        let question = &self.inquiry.question;
        // Outside a conversation, `Note: ` names no speaker.
        let is_a_turn = || self.threads.get(hot.thread as usize).is_some_and(|thread| thread.members > 1);
        Cues {
            speaker: hot.speaker != 0 && question.names.contains(&hot.speaker) && is_a_turn(),
            time: question.asks_when && hot.tells_time,
        }
    }

    fn all(&self) -> impl Iterator<Item = (u32, &'a Hot)> {
        (0..)
            .zip(&self.view.hot)
            .zip(&self.verdicts)
            .filter(|(_, verdict)| **verdict == Access::Readable)
            .map(|(item, _)| item)
    }

    /// The two readable memories before it in its thread, nearest first, and the two after.
    fn neighbours(&self, slot: u32) -> [[Option<u32>; 2]; 2] {
        let members = self.view.hot.get(slot as usize).and_then(|hot| self.view.threads.get(hot.thread as usize));
        let (before, from_here) =
            members.map_or((&[][..], &[][..]), |members| members.split_at(self.view.place_in(members, slot)));
        let nearest = |slots: &mut dyn Iterator<Item = &u32>| {
            let mut readable = slots.copied().take(NEIGHBOUR_DISTANCE_MAX).filter(|&slot| self.is_readable(slot));
            [readable.next(), readable.next()]
        };
        [nearest(&mut before.iter().rev()), nearest(&mut from_here.iter().skip(1))]
    }

    fn propose(&self, count: usize, findings: &mut Findings) {
        let view = self.view;
        let fluency = self.inquiry.meaning.as_ref().map_or(0.0, |meaning| meaning.fluency);
        let ranker = Ranker::new(self.all().map(|(slot, hot)| self.evidence(slot, hot)), fluency);
        let mut shortlist = Shortlist::new(count + SHORTLIST_MARGIN);
        let mut threaded = 0;
        for (slot, hot) in self.all() {
            let evidence = self.evidence(slot, hot);
            threaded += usize::from(hot.thread != NONE);
            findings.tally.readable += usize::from(hot.claim_count);
            if ranker.matches(&evidence) {
                shortlist.offer(ranker.estimate(&evidence, self.cues(hot)), slot, || self.repeat_key(slot));
            } else {
                findings.tally.unmatched += usize::from(hot.claim_count);
            }
        }
        let best = shortlist.best_first();
        // The neighbours of the best may rise by them.
        let near = best
            .iter()
            .take(count + SHORTLIST_MARGIN / 4)
            .flat_map(|&slot| self.neighbours(slot).into_iter().flatten().flatten());
        let mut slots: Vec<_> = best.iter().copied().chain(near).collect();
        slots.sort_unstable();
        slots.dedup();
        let threaded_share = threaded as f32 / self.readable.max(1) as f32;
        let score = |slot: u32| {
            let (hot, cold) = view.hot.get(slot as usize).zip(view.cold.get(slot as usize))?;
            let evidence = self.evidence(slot, hot);
            Some((
                ranker.score(evidence, &self.surroundings(slot, hot, ranker.lexical(&evidence) * threaded_share))?,
                slot,
                cold,
            ))
        };
        let mut scored: Vec<_> = slots.into_iter().filter_map(score).collect();
        scored.sort_by_cached_key(|(score, _, cold)| (score.sort_key(cold.occurred_at), Reverse(cold.id)));
        let mut seen = HashSet::new();
        let distinct = scored.into_iter().filter(|(_, slot, _)| seen.insert(self.repeat_key(*slot)));
        for (place, (score, slot, cold)) in distinct.take(count).enumerate() {
            let Some(hot) = view.hot.get(slot as usize) else { continue };
            let holds = |term| view.postings_of(term).binary_search_by_key(&slot, |posting| posting.slot).is_ok();
            let coverage = findings.weights.iter().filter(|(term, _)| holds(*term)).map(|(_, weight)| weight).sum();
            let passage =
                self.cosines_of(hot).iter().enumerate().max_by(|a, b| a.1.total_cmp(b.1)).map_or(0, |(at, _)| at);
            let needs_gist = place < updates::CONSIDERED && updates::applies_to(&self.inquiry.question);
            let vectors = view.vectors.get(byte_range(&hot.vectors, view.vector_size)).filter(|_| needs_gist);
            let gist = vector::mean(vectors.unwrap_or_default(), view.vector_size);
            findings.proposals.push(Proposal {
                memory: cold.id,
                score: ranker.covering(score, coverage),
                passage,
                gist,
            });
        }
    }

    /// Equal for repeats within a scope. One that was reviewed or has matured is kept apart, so that this is not folded away.
    fn repeat_key(&self, slot: u32) -> Option<(&'a str, u64, u8)> {
        let (hot, cold) = self.view.hot.get(slot as usize).zip(self.view.cold.get(slot as usize))?;
        let standing = 2 * cold.review as u8 + u8::from(hot.facets.has(Stage::Knowledge));
        Some((self.view.standings.get(hot.standing as usize)?.scope.as_str(), cold.fingerprint, standing))
    }

    /// A memory with no thread gets `alone` in place of a thread's score, so that threads do not push it aside.
    fn surroundings(&self, slot: u32, hot: &Hot, alone: f32) -> Surroundings {
        let view = self.view;
        let [[before, earlier], [after, _]] = self.neighbours(slot);
        let item = |slot: Option<u32>| Some((slot?, view.hot.get(slot? as usize)?, view.cold.get(slot? as usize)?));
        let thread = self.threads.get(hot.thread as usize);
        Surroundings {
            neighbours: [earlier, before, after].map(|slot| item(slot).map(|(slot, hot, _)| self.evidence(slot, hot))),
            is_reply: item(before)
                .is_some_and(|(_, asker, cold)| cold.asks && (asker.speaker != hot.speaker || hot.speaker == 0)),
            thread: thread.map_or(alone, |thread| thread.score),
            usual_length: thread
                .map_or(hot.length as f32, |thread| thread.length as f32 / thread.members.max(1) as f32),
            cues: self.cues(hot),
        }
    }

    fn add_withheld(&self, findings: &mut Findings) {
        let mut counted = HashSet::new();
        for slot in
            self.inquiry.question.terms.iter().flat_map(|term| self.view.postings_of(*term)).map(|it| it.slot as usize)
        {
            if self.verdicts.get(slot) != Some(&Access::Inactive) {
                continue;
            }
            if let Some((hot, cold)) =
                self.view.hot.get(slot).zip(self.view.cold.get(slot)).filter(|_| counted.insert(slot))
            {
                findings.tally.inactive += usize::from(hot.claim_count);
                findings.withheld.extend((counted.len() <= WITHHELD_MAX).then_some(cold.id));
            }
        }
    }
}
