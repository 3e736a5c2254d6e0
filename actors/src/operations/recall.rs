//! Recall: indexes propose, Postgres has the last word on access, and the domain picks and links the hits.

use std::{
    collections::BTreeMap,
    sync::{Arc, atomic::Ordering::Relaxed},
};

use cg_domain::{
    Result,
    access::{Access, Reach},
    audit::AuditEntry,
    caller::{Caller, Lens},
    claim::SeenClaim,
    evolution::wording,
    ids::MemoryId,
    keys::KeyScope,
    limits::{self, HITS_PER_MEMORY_MAX, QUERY_CHARS_MAX},
    memory::Seen,
    org::Counts,
    recall::{
        GOOD_SCORE, Reason,
        hits::{self, Candidate, Hit},
        question::{Narrowing, Question},
        rank::{self, Score},
        updates,
    },
    text::terms,
};
use cg_search::{
    Source,
    embedding::Embedder,
    view::{Findings, Inquiry, Proposal},
};
use futures_util::try_join;

use super::{
    OFFERS_MAX,
    browse::{SeenMemories, see},
    history::{RECALLED_STATEMENTS_MAX, kin_of},
};
use crate::{Service, clock, finding::Quest};

/// How many of the first memories have their claims embedded when they share no word with the question, and how many
/// claims of each.
const EMBEDDED_MEMORIES_MAX: usize = 2;
const EMBEDDED_CLAIMS_MAX: usize = 6;

#[derive(Debug, Clone)]
pub struct RecallQuery {
    pub text: String,
    /// Checked by the adapter, since each route has its own range.
    pub limit: usize,
    pub lens: Lens,
    pub narrowing: Narrowing,
    /// Have the org's LLM order the first hits.
    pub rerank: bool,
}

#[derive(Debug, Default)]
pub struct Recalled {
    pub hits: Vec<Hit>,
    /// Claims that matched and are no hit.
    pub left_out: Vec<(Hit, Reason)>,
    pub filtered_counts: BTreeMap<Reason, usize>,
    pub readable_claims: usize,
    pub asks_past: bool,
    /// `None` if they were not looked for.
    pub offers: Option<Vec<Arc<Seen>>>,
}

/// What was proposed for one wording of a question.
struct Asked {
    inquiry: Arc<Inquiry>,
    findings: Vec<Findings>,
}

impl Asked {
    fn strength(&self) -> f32 {
        self.findings.iter().flat_map(|found| &found.proposals).map(|it| it.score.strength).fold(0.0, f32::max)
    }
}

impl Service {
    /// Returns the offers that match too, if there is no hit or `with_offers` asks for them.
    pub async fn recall(
        &self,
        caller: &Caller,
        query: &RecallQuery,
        with_offers: bool,
    ) -> Result<(Vec<Hit>, Vec<Arc<Seen>>)> {
        let mut recalled = self.search(caller, query, false, HITS_PER_MEMORY_MAX).await?;
        if with_offers {
            let listed = self.listed_for(caller, query, false).await?;
            recalled.offers = Some(listed.into_iter().filter(|it| it.is_locked()).collect());
        }
        self.audit_read(caller, "recall");
        let offers = recalled.offers.filter(|_| with_offers || recalled.hits.is_empty());
        Ok((recalled.hits, offers.unwrap_or_default()))
    }

    async fn listed_for(&self, caller: &Caller, query: &RecallQuery, with_bought: bool) -> Result<Vec<Arc<Seen>>> {
        if caller.heads.exchange == 0 {
            return Ok(Vec::new());
        }
        let (reach, narrowing) = (caller.reach(&query.lens, clock::now()), &query.narrowing);
        let mut listed = self.listed(&reach, Some(&terms::of_query(&query.text)), with_bought, OFFERS_MAX).await?;
        // A locked memory's source and metadata are part of what is locked.
        listed.retain(|it| narrowing.admits(it) && (it.is_readable() || narrowing.labels().is_empty()));
        Ok(listed)
    }

    /// What the org has bought answers to the words that it was bought by, whatever its text says.
    async fn add_listed(&self, caller: &Caller, query: &RecallQuery, recalled: &mut Recalled) -> Result<()> {
        let (offers, bought): (Vec<_>, Vec<_>) =
            self.listed_for(caller, query, true).await?.into_iter().partition(|it| it.is_locked());
        if recalled.hits.is_empty() {
            recalled.hits =
                bought.iter().filter(|it| !it.content.is_empty()).flat_map(Hit::of_listing).take(query.limit).collect();
        }
        let locked = offers.iter().filter_map(|it| SeenClaim::at(it, 0));
        recalled.left_out.extend(locked.map(|claim| (Hit::new(claim, Score::default()), Reason::PaymentRequired)));
        recalled.count(Reason::PaymentRequired, offers.iter().map(|it| it.claims.len()).sum());
        recalled.offers = Some(offers);
        Ok(())
    }

    pub async fn explain(&self, caller: &Caller, query: &RecallQuery) -> Result<Recalled> {
        let recalled = self.search(caller, query, true, HITS_PER_MEMORY_MAX).await?;
        self.audit_read(caller, "explain_recall");
        Ok(recalled)
    }

    /// The memories that match best. The access rule has yet to have its last word on them.
    pub(super) async fn propose(&self, caller: &Caller, query: &RecallQuery) -> Result<Vec<MemoryId>> {
        let reach = Arc::new(caller.reach(&query.lens, clock::now()));
        let asked = self.ask(caller, &reach, query, &query.text, &self.meaning.embedder()).await?;
        Ok(asked.findings.iter().flat_map(|found| &found.proposals).map(|proposal| proposal.memory).collect())
    }

    pub(super) fn audit_read(&self, caller: &Caller, action: &str) {
        let entry = AuditEntry::new(clock::new_id(), action, &caller.principal(), clock::now());
        self.tenants.audit_read(&caller.agent.org, entry);
    }

    /// Locked and inactive matches are loaded only to `explain`, or when nothing else matches.
    pub(super) async fn search(
        &self,
        caller: &Caller,
        query: &RecallQuery,
        explain: bool,
        per_memory: usize,
    ) -> Result<Recalled> {
        let Some(llm) = self.llm_of(&caller.org).filter(|llm| query.rerank && !llm.is_paused()) else {
            return self.rank(caller, query, explain, per_memory).await;
        };
        let wider = RecallQuery { limit: query.limit.max(wording::RERANKED_MAX), ..query.clone() };
        let mut recalled = self.rank(caller, &wider, explain, per_memory).await?;
        // Another org has not agreed to this LLM.
        let places: Vec<_> = (recalled.hits.iter().take(wording::RERANKED_MAX).enumerate())
            .filter(|(_, hit)| !hit.claim.memory.is_of_another_org())
            .map(|(at, hit)| (at, hit.clone()))
            .collect();
        let prompt = wording::reranking(
            &self.rules(&caller.org).await?.masked(&query.text),
            places.iter().map(|(_, hit)| &hit.claim),
        );
        let answer = if places.len() > 1 { llm.ask(&prompt).await } else { None };
        let Some(order) = answer.and_then(|answer| wording::order(&answer, places.len())) else {
            return self.rank(caller, query, explain, per_memory).await;
        };
        for ((at, old), (_, new)) in places.iter().zip(order.into_iter().filter_map(|from| places.get(from))) {
            // Scores stay with the places, so that they still fall.
            recalled
                .hits
                .get_mut(*at)
                .into_iter()
                .for_each(|hit| *hit = Hit { score: Score { value: old.score.value, ..new.score }, ..new.clone() });
        }
        recalled.hits.truncate(query.limit);
        Ok(recalled)
    }

    async fn rank(&self, caller: &Caller, query: &RecallQuery, explain: bool, per_memory: usize) -> Result<Recalled> {
        caller.must_have(KeyScope::Read)?;
        let (reach, embedder) = (Arc::new(caller.reach(&query.lens, clock::now())), self.meaning.embedder());
        let text = limits::required("query", &query.text, QUERY_CHARS_MAX)?;
        self.meter.count(caller, Counts { recalls: 1, ..Counts::default() });
        let mut asked = self.ask(caller, &reach, query, text, &embedder).await?;
        if asked.strength() < GOOD_SCORE
            && let Some(mended) = self.respell(&reach, text).await?
        {
            let again = self.ask(caller, &reach, query, &mended, &embedder).await?;
            asked = if again.strength() > asked.strength() { again } else { asked };
        }
        if !explain && asked.findings.iter().any(|found| !found.proposals.is_empty()) {
            asked.findings.iter_mut().for_each(|found| found.withheld.clear());
        }
        let proposed = asked.findings.iter().flat_map(|found| found.proposals.iter().map(|proposal| proposal.memory));
        let ids: Vec<_> = proposed.chain(asked.findings.iter().flat_map(|found| found.withheld.clone())).collect();
        let seen = see(&self.db.reader(&reach.reader).await?, &reach.reader, &ids, reach.now).await?;

        let is_by_meaning = |found: &Findings| {
            found.proposals.iter().take(EMBEDDED_MEMORIES_MAX).any(|it| it.score.evidence.words == 0.0)
        };
        let bytes = if asked.findings.iter().any(is_by_meaning) {
            usize::MAX
        } else {
            seen.values().map(|it| it.content.len()).sum()
        };
        let (limit, picking) = (query.limit, Arc::clone(&reach));
        let pick = move || (pick(asked, &picking, &seen, embedder.as_deref(), limit, per_memory), seen);
        let (mut recalled, seen) = self.compute.over(bytes, pick).await?;

        let claims = recalled.hits.iter().map(|hit| hit.claim.clone()).collect();
        let conn = self.db.reader(&reach.reader).await?;
        let kin = kin_of(&conn, &reach, query.narrowing.as_of, claims, seen, RECALLED_STATEMENTS_MAX).await?;
        recalled.hits = kin.arrange(recalled.hits, |claim| {
            query.narrowing.admits(&claim.memory) && query.narrowing.admits_claim(&claim.memory, claim)
        });
        let beyond = recalled.hits.split_off(limit.min(recalled.hits.len()));
        recalled
            .left_out
            .retain(|(out, _)| recalled.hits.iter().chain(&beyond).all(|hit| hit.claim.id != out.claim.id));
        recalled.left_out.extend(beyond.into_iter().map(|hit| (hit, Reason::BelowLimit)));
        drop(conn);
        if explain || recalled.hits.is_empty() {
            self.add_listed(caller, query, &mut recalled).await?;
        }
        Ok(recalled)
    }

    /// Asks of the caller's own org, of this instance's others, and of peers. Each ranks apart, so none moves the scores
    /// of another, or takes its places.
    async fn ask(
        &self,
        caller: &Caller,
        reach: &Arc<Reach>,
        query: &RecallQuery,
        text: &str,
        embedder: &Option<Arc<Embedder>>,
    ) -> Result<Asked> {
        let question = Question::read(text, query.narrowing.as_of.unwrap_or(reach.now));
        let meaning = async {
            // Stop words alone match nothing, by meaning either.
            let Some(embedder) = embedder.clone().filter(|_| !question.terms.is_empty()) else { return Ok(None) };
            let text = self.rules(&caller.org).await?.masked(text);
            let meaning = self.compute.run(move || embedder.embed_query(&text)).await?;
            Ok(meaning.inspect_err(|error| tracing::debug!("recalling by words only: {error}")).ok())
        };
        // The view catches up while the question is embedded.
        let own = Source::Tenant(reach.reader.org.clone());
        let (meaning, _view) =
            try_join!(meaning, self.views.ready(&self.db, &own, caller.heads.changes, embedder.as_deref()))?;
        let inquiry =
            Arc::new(Inquiry { question, meaning, narrowing: query.narrowing.clone().into(), now: reach.now });
        // A few more than asked for, since some will fold into others or be gone by now.
        let count = (query.limit + query.limit / 4 + 2).max(updates::CONSIDERED);
        let quest = |source, head, of_peers| Quest {
            source,
            of_peers,
            head,
            reach: Arc::clone(reach),
            inquiry: Arc::clone(&inquiry),
            embedder: embedder.clone(),
            count,
        };
        let mut findings = vec![self.find(quest(own, caller.heads.changes, false)).await?];
        if reach.other_orgs && caller.heads.exchange > 0 {
            findings.push(self.find(quest(Source::Exchange, caller.heads.exchange, false)).await?);
            if self.has_peers.load(Relaxed) {
                findings.push(self.find(quest(Source::Exchange, caller.heads.exchange, true)).await?);
            }
        }
        Ok(Asked { inquiry, findings })
    }
}

fn pick(
    asked: Asked,
    reach: &Reach,
    seen: &SeenMemories,
    embedder: Option<&Embedder>,
    limit: usize,
    per_memory: usize,
) -> Recalled {
    let Asked { inquiry, findings } = asked;
    let mut recalled =
        Recalled { asks_past: inquiry.question.asks_past || inquiry.question.dates.looks_back, ..Recalled::default() };
    let mut all = Vec::new();
    for Findings { proposals, weights, withheld, tally } in findings {
        let candidate = |Proposal { memory, score, passage, gist }| {
            Some(Candidate {
                memory: Arc::clone(seen.get(&memory)?),
                score,
                weights: Arc::clone(&weights),
                narrowing: Arc::clone(&inquiry.narrowing),
                passage,
                closest_claim: None,
                gist,
            })
        };
        let mut readable: Vec<_> = proposals.into_iter().filter_map(candidate).collect();
        readable.retain(|it| reach.access_to(&it.memory) == Access::Readable);
        updates::put_first(&mut readable, &inquiry.question);
        rank::calibrate(readable.iter_mut().map(|it| &mut it.score));
        for candidate in readable.iter_mut().take(EMBEDDED_MEMORIES_MAX) {
            candidate.closest_claim = embedder.and_then(|embedder| closest_claim(candidate, embedder, &inquiry));
        }
        all.append(&mut readable);
        let unranked = withheld.into_iter().map(|memory| Proposal {
            memory,
            score: Score::default(),
            passage: 0,
            gist: Vec::new(),
        });
        for candidate in unranked.filter_map(candidate).filter(|it| reach.access_to(&it.memory) == Access::Inactive) {
            let claim = hits::matching_claims(&candidate, 1).pop();
            recalled.left_out.extend(claim.map(|claim| (Hit::new(claim, Score::default()), Reason::MemoryInactive)));
        }
        recalled.readable_claims += tally.readable;
        recalled.count(Reason::NoTextMatch, tally.unmatched);
        recalled.count(Reason::MemoryInactive, tally.inactive);
    }
    let selection = hits::select(&all, &reach.reader.org, limit, per_memory);
    recalled.count(
        Reason::NearDuplicate,
        selection.left_out.iter().filter(|(_, reason)| *reason == Reason::NearDuplicate).count(),
    );
    recalled.left_out.extend(selection.left_out);
    Recalled { hits: selection.hits, ..recalled }
}

/// Vectors stand for passages, so with no shared word only this can tell which of a passage's claims was meant.
fn closest_claim(candidate: &Candidate, embedder: &Embedder, inquiry: &Inquiry) -> Option<usize> {
    let is_needed = candidate.score.evidence.words == 0.0 && candidate.memory.claims.len() > 1 && embedder.is_local();
    let meaning = inquiry.meaning.as_ref().filter(|_| is_needed)?;
    let closeness = |position: usize| {
        let vectors = embedder.embed_passages(&candidate.memory.claims.get(position)?.statement).ok()?;
        Some((position, *meaning.cosines(&vectors).first()?))
    };
    let claims = candidate.claims_in_passage().take(EMBEDDED_CLAIMS_MAX).filter_map(closeness);
    claims.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(position, _)| position)
}

impl Recalled {
    pub(super) fn count(&mut self, reason: Reason, claims: usize) {
        if claims > 0 {
            *self.filtered_counts.entry(reason).or_default() += claims;
        }
    }
}
