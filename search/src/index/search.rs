//! Gathers the evidence for a question. Statistics and neighbours come only from the memories that the caller's access
//! rule admits, so unreadable memories affect no score.

use std::{borrow::Cow, collections::HashSet, sync::Arc};

use cg_domain::{
    access::{Access, AccessAttributes},
    core::{ids::MemoryId, time::Timestamp},
    memories::attributes::Stage,
    recall::{
        bm25,
        candidate::Candidate,
        filter::RecallFilter,
        first_pass::{self, Cues, Evidence, FirstPass, Pick, Sums, Surroundings},
        matching::Keywords,
        model::FITTED,
        passage::SentenceScores,
        question::Question,
        rank::{Ranker, Score},
        signals::Level,
        updates,
    },
    text::terms::{Keyword, Term},
};

use super::{Candidates, Cold, Hot, MemoryIndex, Posting, byte_range, shortlist::Shortlist};
use crate::embedding::{QueryVector, vector};

/// How many memories are ranked by all signals, unless more are asked for.
const CANDIDATES: usize = 100;
/// Matching costs per word, so long memories mean fewer candidates: at least this many, then up to the word budget.
const CANDIDATES_MIN: usize = 30;
const CANDIDATE_WORDS: u32 = 12_000;
/// How many inactive matches are returned, for explanations.
const WITHHELD_MAX: usize = 25;
/// How many memories, beyond the candidates, are scored with their surroundings.
const SHORTLIST_MARGIN: usize = 120;
/// How far a thread is searched for a neighbour that can be read.
const NEIGHBOUR_DISTANCE_MAX: usize = 64;
/// From this many bytes of vectors, the vector scan runs on its own thread, in parallel with term scoring.
const SCANNED_APART_BYTES_MIN: usize = 8 << 20;
/// Coverage is weighed as if there were this many more memories. In a tiny store one unknown word would outweigh the rest.
const COVERAGE_SMOOTHING: usize = 20;

#[derive(Debug, Clone)]
pub struct SearchQuery {
    pub question: Question,
    pub meaning: Option<QueryVector>,
    pub filter: Arc<RecallFilter>,
    pub now: Timestamp,
}

impl SearchQuery {
    fn level(&self) -> Level {
        match &self.meaning {
            None => Level::Words,
            Some(QueryVector { words: None, .. }) => Level::Passages,
            Some(_) => Level::WordVectors,
        }
    }

    fn fluency(&self) -> f32 {
        self.meaning.as_ref().map_or(0.0, |meaning| meaning.fluency)
    }
}

/// A memory that a search has found. The caller still has to load it and apply the access rule.
#[derive(Debug, Clone)]
pub struct Proposal {
    pub memory: MemoryId,
    pub score: Score,
    pub sentences: Arc<SentenceScores>,
    /// The unit mean of its vectors, where that is needed.
    pub mean_vector: Vec<f32>,
}

/// Counts of claims.
#[derive(Debug, Clone, Copy, Default)]
pub struct Tally {
    pub readable: usize,
    pub unmatched: usize,
    pub inactive: usize,
}

#[derive(Debug, Clone, Default)]
pub struct SearchResults {
    /// Best first, without repeats.
    pub proposals: Vec<Proposal>,
    /// Statements that are later than the best proposal and near it, and so may update it. They have no score.
    pub followers: Vec<Proposal>,
    /// Inactive memories that share a term with the question. They have no score.
    pub withheld: Vec<Proposal>,
    pub tally: Tally,
}

/// The state of one search. Its lists are indexed by slot, by vector or by thread.
pub(super) struct Search<'a> {
    pub index: &'a MemoryIndex,
    pub query: &'a SearchQuery,
    pub keywords: Keywords,
    decisions: Vec<Access>,
    readable: usize,
    mean_length: f32,
    words: Vec<f32>,
    /// Empty when the question names no date.
    dates: Vec<DateMatch>,
    cosines: Vec<f32>,
    pub threads: Vec<Thread>,
}

#[derive(Debug, Clone, Copy, Default)]
struct DateMatch {
    score: f32,
    is_of_the_day: bool,
    is_of_the_month: bool,
}

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Thread {
    pub members: u32,
    length: u32,
    pub score: f32,
    /// The first pass's score for its best memory.
    pub best: Option<f32>,
}

impl Thread {
    pub fn shortness(&self) -> f32 {
        first_pass::shortness(self.length as f32 / self.members.max(1) as f32)
    }
}

/// A memory that the first pass has picked.
#[derive(Clone, Copy)]
pub(super) struct Picked {
    pub slot: u32,
    pub matches: bool,
}

/// Whether a term of the question is a word or a part of a date.
#[derive(Clone, Copy, PartialEq)]
enum TermKind {
    Word,
    Year,
    Month,
    Day,
}

impl MemoryIndex {
    /// `access` is the access rule. It takes a memory's attributes, and whether the memory has expired.
    pub fn search(
        &self,
        query: &SearchQuery,
        count: usize,
        access: impl Fn(&AccessAttributes, bool) -> Access,
    ) -> SearchResults {
        let mut search = self.gather(query, access);
        let (first_pass, picked, mut tally) = search.first_pass(count);
        let model = FITTED.for_question(query.level(), query.fluency());
        let ranker =
            Ranker { question: &query.question, keywords: &search.keywords, model: &model, words_model: &FITTED.words };
        let candidates = search.candidates(&first_pass, &picked);
        let ranked = ranker.rank(&candidates, count);
        let followers = self.followers(query, &ranked, &candidates).into_iter().map(|candidate| Proposal {
            memory: candidate.memory,
            score: Score { evidence: candidate.evidence, is_close: true, ..Score::default() },
            sentences: Arc::new(ranker.sentences(candidate)),
            mean_vector: self.mean_vector(candidate.memory),
        });
        let proposals = ranked.into_iter().enumerate().map(|(place, (candidate, score))| {
            let needs_mean_vector = place < updates::CONSIDERED && updates::applies_to(&query.question);
            Proposal {
                memory: candidate.memory,
                score,
                sentences: Arc::new(ranker.sentences(candidate)),
                mean_vector: if needs_mean_vector { self.mean_vector(candidate.memory) } else { Vec::new() },
            }
        });
        let inactive = search.candidates(&first_pass, &search.inactive(&mut tally));
        let withheld = inactive.iter().map(|candidate| Proposal {
            memory: candidate.memory,
            score: Score::default(),
            sentences: Arc::new(ranker.sentences(candidate)),
            mean_vector: Vec::new(),
        });
        SearchResults {
            proposals: proposals.collect(),
            followers: followers.collect(),
            withheld: withheld.collect(),
            tally,
        }
    }

    /// What `search` would rank, for fitting its weights.
    pub fn candidates(&self, query: &SearchQuery) -> Candidates {
        let mut search = self.gather(query, |_, _| Access::Readable);
        let (first_pass, picked, _) = search.first_pass(0);
        Candidates { all: search.candidates(&first_pass, &picked), keywords: search.keywords }
    }

    fn gather<'a>(&'a self, query: &'a SearchQuery, access: impl Fn(&AccessAttributes, bool) -> Access) -> Search<'a> {
        let by_words = || {
            let mut search = Search::new(self, query, self.decisions(query, access));
            search.add_terms();
            search
        };
        let by_meaning = || query.meaning.as_ref().map(|meaning| meaning.cosines(&self.vectors)).unwrap_or_default();
        if self.vectors.len() < SCANNED_APART_BYTES_MIN {
            return Search { cosines: by_meaning(), ..by_words() };
        }
        std::thread::scope(|scope| {
            let scan = scope.spawn(by_meaning);
            let search = by_words();
            Search { cosines: scan.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), ..search }
        })
    }

    fn vectors_of(&self, memory: MemoryId) -> &[u8] {
        let hot = self.slots.get(&memory).and_then(|slot| self.hot.get(*slot as usize));
        hot.and_then(|hot| self.vectors.get(byte_range(&hot.vectors, self.vector_size))).unwrap_or_default()
    }

    fn mean_vector(&self, memory: MemoryId) -> Vec<f32> {
        vector::mean(self.vectors_of(memory), self.vector_size)
    }

    /// An update often shares its words with the statement that it updates, and none with the question.
    fn followers<'a>(
        &self,
        query: &SearchQuery,
        ranked: &[(&Candidate, Score)],
        candidates: &'a [Candidate],
    ) -> Vec<&'a Candidate> {
        let Some((best, _)) = ranked.first() else { return Vec::new() };
        let may_be_updated = updates::applies_to(&query.question) && updates::may_be_statement(&best.outline);
        let best_vector = self.vectors_of(best.memory).get(..self.vector_size);
        let Some((vector, meaning)) = best_vector.zip(query.meaning.as_ref()).filter(|_| may_be_updated) else {
            return Vec::new();
        };
        let best_vector = QueryVector { vector: vector.into(), fluency: 1.0, baseline: meaning.baseline, words: None };
        let is_considered = |id| ranked.iter().take(updates::CONSIDERED).any(|(it, _)| it.memory == id);
        let later = candidates.iter().filter(|it| {
            it.occurred_at > best.occurred_at && updates::may_be_statement(&it.outline) && !is_considered(it.memory)
        });
        let cosine = |it: &Candidate| best_vector.cosines(self.vectors_of(it.memory)).first().copied();
        let mut near: Vec<_> = later.filter_map(|it| Some((cosine(it)?, it))).collect();
        near.retain(|(cosine, _)| *cosine >= updates::FOLLOWER_COSINE_MIN);
        near.sort_by(|a, b| b.0.total_cmp(&a.0));
        near.into_iter().take(updates::FOLLOWERS_MAX).map(|(_, it)| it).collect()
    }

    fn decisions(&self, query: &SearchQuery, access: impl Fn(&AccessAttributes, bool) -> Access) -> Vec<Access> {
        let by_access_id: Vec<_> =
            self.distinct_access.iter().map(|it| (access(it, false), access(it, true))).collect();
        let filter = &query.filter;
        let has_times = query.filter.has_times();
        let decision = |(hot, cold): (&Hot, &Cold)| match by_access_id.get(hot.access_id as usize) {
            Some(_) if !filter.admits_facets(hot.facets) => Access::Denied,
            Some(_) if has_times && !filter.admits_time(cold.occurred_at) => Access::Denied,
            Some(&(_, expired)) if hot.expires && cold.expires_at <= Some(query.now) => expired,
            Some(&(current, _)) => current,
            None => Access::Denied,
        };
        let mut decisions: Vec<_> = self.hot.iter().zip(&self.cold).map(decision).collect();
        for label in filter.labels() {
            let mut holders = self.postings_of(label).iter().map(|posting| posting.slot as usize).peekable();
            for (slot, decision) in decisions.iter_mut().enumerate() {
                let mut has_it = false;
                while holders.next_if_eq(&slot).is_some() {
                    has_it = true;
                }
                if !has_it {
                    *decision = Access::Denied;
                }
            }
        }
        decisions
    }

    pub(super) fn postings_of(&self, term: Term) -> &[Posting] {
        self.postings.get(&term).map_or(&[], |list| list)
    }

    /// The postings of the keyword's term and its variant, merged by keeping the higher count for each memory.
    fn postings_of_keyword(&self, keyword: &Keyword) -> Cow<'_, [Posting]> {
        let own = self.postings_of(keyword.term);
        let Some(variant) = keyword.variant else { return own.into() };
        let mut both = [own, self.postings_of(variant)].concat();
        both.sort_by_key(|posting| (posting.slot, std::cmp::Reverse(posting.count)));
        both.dedup_by_key(|posting| posting.slot);
        both.into()
    }

    pub(super) fn item(&self, slot: u32) -> Option<(&Hot, &Cold)> {
        self.hot.get(slot as usize).zip(self.cold.get(slot as usize))
    }
}

impl<'a> Search<'a> {
    fn new(index: &'a MemoryIndex, query: &'a SearchQuery, decisions: Vec<Access>) -> Self {
        let mut readable = 0;
        let mut length = 0_u64;
        let mut threads = vec![Thread::default(); index.threads.len()];
        for (hot, _) in index.hot.iter().zip(&decisions).filter(|(_, decision)| **decision == Access::Readable) {
            readable += 1;
            length += u64::from(hot.length);
            if let Some(thread) = threads.get_mut(hot.thread as usize) {
                thread.members += 1;
                thread.length = thread.length.saturating_add(hot.length);
            }
        }
        let mean_length = (length as f32 / readable.max(1) as f32).max(1.0);
        let words = vec![0.0; index.hot.len()];
        Self {
            index,
            query,
            keywords: Keywords::default(),
            decisions,
            readable,
            mean_length,
            words,
            dates: Vec::new(),
            cosines: Vec::new(),
            threads,
        }
    }

    pub fn is_readable(&self, slot: u32) -> bool {
        self.decisions.get(slot as usize) == Some(&Access::Readable)
    }

    /// Scores memories, and each thread as one text, by BM25, and weighs the question's keywords.
    fn add_terms(&mut self) {
        let index = self.index;
        let question = &self.query.question;
        let holders: Vec<_> = (question.keywords.iter())
            .map(|keyword| self.add_term(&index.postings_of_keyword(keyword), keyword.weight, TermKind::Word))
            .collect();
        let rarity = |holding: usize| (bm25::rarity(self.readable + COVERAGE_SMOOTHING, holding), holding > 0);
        let rarities: Vec<_> = holders.into_iter().map(rarity).collect();
        self.keywords = Keywords::new(question, &rarities, self.readable as f32 * self.mean_length);
        if !question.dates.periods.is_empty() {
            self.dates = vec![DateMatch::default(); index.hot.len()];
        }
        for term in &question.dates.periods {
            let kind = if question.dates.months.contains(term) { TermKind::Month } else { TermKind::Year };
            self.add_term(index.postings_of(*term), 1.0, kind);
        }
        for term in &question.dates.days {
            self.add_term(index.postings_of(*term), 1.0, TermKind::Day);
        }
        let mut sums = Sums::default();
        self.threads.iter().filter(|thread| thread.members > 0).for_each(|thread| sums.add(thread.score));
        let spread = sums.spread();
        self.threads.iter_mut().for_each(|thread| thread.score = spread.standardise(thread.score));
    }

    /// Returns how many readable memories hold the term.
    fn add_term(&mut self, postings: &[Posting], weight: f32, kind: TermKind) -> usize {
        let holding = match self.readable == self.index.hot.len() {
            true => postings.len(),
            false => postings.iter().filter(|it| self.is_readable(it.slot)).count(),
        };
        if holding == 0 {
            return 0;
        }
        let rarity = weight * bm25::rarity(self.readable, holding);
        let mut in_threads = vec![0_u32; self.threads.len()];
        for &Posting { slot, count } in postings {
            let Some(hot) = self.index.hot.get(slot as usize).filter(|_| self.is_readable(slot)) else { continue };
            let score = rarity * bm25::frequency(count.into(), hot.length as f32 / self.mean_length);
            if kind == TermKind::Word {
                self.words.get_mut(slot as usize).into_iter().for_each(|words| *words += score);
            } else if let Some(dates) = self.dates.get_mut(slot as usize) {
                dates.score += score;
                dates.is_of_the_day |= kind == TermKind::Day;
                dates.is_of_the_month |= kind == TermKind::Month;
            }
            in_threads.get_mut(hot.thread as usize).into_iter().for_each(|uses| *uses += u32::from(count));
        }
        let thread_count = self.threads.iter().filter(|thread| thread.members > 0).count();
        let mean_length = self.threads.iter().map(|it| it.length as f32).sum::<f32>() / thread_count.max(1) as f32;
        let rarity = weight * bm25::rarity(thread_count, in_threads.iter().filter(|uses| **uses > 0).count());
        for (thread, uses) in self.threads.iter_mut().zip(in_threads).filter(|(_, uses)| *uses > 0) {
            thread.score += rarity * bm25::frequency(uses as f32, thread.length as f32 / mean_length.max(1.0));
        }
        holding
    }

    pub fn cosines_of(&self, hot: &Hot) -> &[f32] {
        self.cosines.get(hot.vectors.start as usize..hot.vectors.end as usize).unwrap_or_default()
    }

    #[inline]
    pub fn evidence(&self, slot: u32, hot: &Hot) -> Evidence {
        let DateMatch { score: dates, is_of_the_day, is_of_the_month } =
            self.dates.get(slot as usize).copied().unwrap_or_default();
        let cosines = self
            .cosines_of(hot)
            .split_first()
            .map(|(&first, rest)| (rest.iter().copied().fold(first, f32::max), first));
        Evidence {
            words: self.words.get(slot as usize).copied().unwrap_or(0.0),
            dates,
            is_of_the_day,
            is_of_the_month,
            cosines,
        }
    }

    #[inline]
    fn cues(&self, hot: &Hot) -> Cues {
        let question = &self.query.question;
        // Outside a conversation, `Note: ` names no speaker.
        let is_a_turn = || self.threads.get(hot.thread as usize).is_some_and(|thread| thread.members > 1);
        Cues {
            speaker: hot.speaker != 0
                && question.keywords.iter().any(|it| it.term as u32 == hot.speaker)
                && is_a_turn(),
            time: question.asks_when && hot.tells_time,
        }
    }

    fn all(&self) -> impl Iterator<Item = (u32, &'a Hot)> {
        (0..)
            .zip(&self.index.hot)
            .zip(&self.decisions)
            .filter(|(_, decision)| **decision == Access::Readable)
            .map(|(item, _)| item)
    }

    /// The nearest readable memories in the slot's thread: two before, one before, one after and two after.
    pub fn neighbours(&self, slot: u32) -> [Option<u32>; 4] {
        let members = self.index.hot.get(slot as usize).and_then(|hot| self.index.threads.get(hot.thread as usize));
        let (before, from_here) =
            members.map_or((&[][..], &[][..]), |members| members.split_at(self.index.place_in(members, slot)));
        let nearest = |slots: &mut dyn Iterator<Item = &u32>| {
            let mut readable = slots.copied().take(NEIGHBOUR_DISTANCE_MAX).filter(|&slot| self.is_readable(slot));
            [readable.next(), readable.next()]
        };
        let [before, two_before] = nearest(&mut before.iter().rev());
        let [after, two_after] = nearest(&mut from_here.iter().skip(1));
        [two_before, before, after, two_after]
    }

    /// Picks candidates by the cheap signals, without repeats: at least `wanted`, if that many match.
    fn first_pass(&mut self, wanted: usize) -> (FirstPass, Vec<Picked>, Tally) {
        let count = wanted.max(CANDIDATES);
        let first_pass = FirstPass::new(self.all().map(|(slot, hot)| self.evidence(slot, hot)), self.query.fluency());
        let mut shortlist = Shortlist::new(count + SHORTLIST_MARGIN);
        let mut tally = Tally::default();
        let mut threads = self.threads.clone();
        let mut threaded = 0;
        for (slot, hot) in self.all() {
            let evidence = self.evidence(slot, hot);
            if let Some(thread) = threads.get_mut(hot.thread as usize) {
                let score = first_pass.own_score(&evidence);
                thread.best = Some(thread.best.map_or(score, |best| best.max(score)));
                threaded += 1;
            }
            tally.readable += usize::from(hot.claim_count);
            if first_pass.is_worth_ranking(&evidence) {
                shortlist.offer(first_pass.estimate(&evidence, self.cues(hot)), slot, || self.repeat_key(slot));
            }
            if !first_pass.matches(&evidence) {
                tally.unmatched += usize::from(hot.claim_count);
            }
        }
        self.threads = threads;
        let best = shortlist.best_first();
        // Neighbours of the best memories are scored too, since a good neighbour can raise a score.
        let near = best.iter().take(count).flat_map(|&slot| self.neighbours(slot)).flatten();
        let mut slots: Vec<_> = best.iter().copied().chain(near).collect();
        slots.sort_unstable();
        slots.dedup();
        let threaded_share = threaded as f32 / self.readable.max(1) as f32;
        let score = |slot: u32| {
            let (hot, cold) = self.index.item(slot)?;
            let evidence = self.evidence(slot, hot);
            let around = self.surroundings(slot, hot, first_pass.lexical(&evidence) * threaded_share);
            let Pick { score, matches } = first_pass.score(&evidence, &around)?;
            Some((
                std::cmp::Reverse(((score * 1e4).round() as i64, cold.occurred_at, cold.id)),
                Picked { slot, matches },
            ))
        };
        let mut scored: Vec<_> = slots.into_iter().filter_map(score).collect();
        scored.sort_unstable_by_key(|(order, _)| *order);
        let mut seen = HashSet::new();
        let distinct = scored.into_iter().map(|(_, it)| it).filter(|it| seen.insert(self.repeat_key(it.slot)));
        let mut words = 0;
        let affordable = distinct.take(count).enumerate().take_while(|(place, it)| {
            words += self.index.hot.get(it.slot as usize).map_or(0, |hot| hot.length);
            *place < wanted.max(CANDIDATES_MIN) || words <= CANDIDATE_WORDS
        });
        (first_pass, affordable.map(|(_, it)| it).collect(), tally)
    }

    /// Equal for repeats within a scope. Review status and stage are included, so a reviewed or promoted copy is kept.
    fn repeat_key(&self, slot: u32) -> Option<(&'a str, u64, u8)> {
        let (hot, cold) = self.index.hot.get(slot as usize).zip(self.index.cold.get(slot as usize))?;
        let status = 2 * cold.review as u8 + u8::from(hot.facets.has(Stage::Knowledge));
        Some((self.index.distinct_access.get(hot.access_id as usize)?.scope.as_str(), cold.fingerprint, status))
    }

    /// Whether the memory `hot` replies to a question in the memory at slot `before`.
    pub fn is_reply(&self, hot: &Hot, before: Option<u32>) -> bool {
        let asker = before.and_then(|slot| self.index.item(slot));
        asker.is_some_and(|(asker, cold)| cold.asks && (asker.speaker != hot.speaker || hot.speaker == 0))
    }

    pub fn evidence_at(&self, slot: Option<u32>) -> Option<Evidence> {
        Some(self.evidence(slot?, self.index.hot.get(slot? as usize)?))
    }

    /// A memory with no thread gets `alone` as its thread score, so that threaded memories do not crowd it out.
    fn surroundings(&self, slot: u32, hot: &Hot, alone: f32) -> Surroundings {
        let neighbours @ [_, before, ..] = self.neighbours(slot);
        let thread = self.threads.get(hot.thread as usize);
        Surroundings {
            neighbours: neighbours.map(|slot| self.evidence_at(slot)),
            is_reply: self.is_reply(hot, before),
            thread: thread.map_or(alone, |thread| thread.score),
            shortness: thread.map_or_else(|| first_pass::shortness(hot.length as f32), Thread::shortness),
            cues: self.cues(hot),
        }
    }

    /// Counts the inactive memories that share a term with the question, and gives the slots of the first few.
    fn inactive(&self, tally: &mut Tally) -> Vec<Picked> {
        if self.readable == self.index.slots.len() {
            return Vec::new();
        }
        let mut counted = HashSet::new();
        let mut slots = Vec::new();
        for &Posting { slot, .. } in self.query.question.terms().flat_map(|term| self.index.postings_of(term)) {
            if self.decisions.get(slot as usize) == Some(&Access::Inactive) && counted.insert(slot) {
                tally.inactive += self.index.hot.get(slot as usize).map_or(0, |hot| usize::from(hot.claim_count));
                slots.extend((counted.len() <= WITHHELD_MAX).then_some(Picked { slot, matches: true }));
            }
        }
        slots
    }
}
