//! Recall: views propose, Postgres has the last word on access, and the domain picks the hits.

use std::{collections::BTreeMap, sync::Arc};

use cg_domain::{
    Code, Result,
    access::{Access, Reach, Standing},
    agent::{Caller, Lens},
    audit::AuditEntry,
    limits::{self, HITS_PER_MEMORY_MAX, QUERY_CHARS_MAX},
    recall::{
        Reason,
        hits::{self, Candidate, Hit},
        rank::Score,
    },
    text::terms,
};
use cg_search::view::{Findings, Proposal, Question};

use super::browse::see;
use crate::{Service, clock, views::Source};

#[derive(Debug, Clone)]
pub struct RecallQuery {
    pub text: String,
    /// Checked by the adapter, since each route has its own range.
    pub limit: usize,
    pub lens: Lens,
}

#[derive(Debug, Default)]
pub struct Recalled {
    pub hits: Vec<Hit>,
    /// Claims that matched and are no hit.
    pub left_out: Vec<(Hit, Reason)>,
    pub filtered_counts: BTreeMap<Reason, usize>,
    pub readable_claims: usize,
}

impl Service {
    pub async fn recall(&self, caller: &Caller, query: &RecallQuery) -> Result<Vec<Hit>> {
        let Recalled { hits, left_out, .. } = self.search(caller, query, false, HITS_PER_MEMORY_MAX).await?;
        self.audit_read(caller, "recall");
        let locked = left_out.iter().filter(|(_, reason)| *reason == Reason::PaymentRequired);
        match locked.map(|(hit, _)| hit.claim.memory.standing.policy.price).min() {
            Some(price) if hits.is_empty() => {
                let (price, currency) = (price.units(), &self.settings.payment_currency);
                Err(Code::PaymentRequired.because(format!("only priced memories match, from {price} {currency}")))
            }
            _ => Ok(hits),
        }
    }

    pub async fn explain(&self, caller: &Caller, query: &RecallQuery) -> Result<Recalled> {
        let recalled = self.search(caller, query, true, HITS_PER_MEMORY_MAX).await?;
        self.audit_read(caller, "explain_recall");
        Ok(recalled)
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
        let reach = caller.reach(&query.lens, clock::now());
        let text = limits::required("query", &query.text, QUERY_CHARS_MAX)?;
        // A few more than asked for, since some will fold into others or be gone by now.
        let mut findings = self.propose(caller, &reach, text, query.limit + query.limit / 4 + 2).await?;
        if !explain && findings.iter().any(|found| !found.proposals.is_empty()) {
            findings.iter_mut().for_each(|found| found.withheld.clear());
        }
        let proposed = findings.iter().flat_map(|found| found.proposals.iter().map(|proposal| proposal.memory));
        let ids: Vec<_> = proposed.chain(findings.iter().flat_map(|found| found.withheld.clone())).collect();
        let seen = see(&self.db.reader(&reach.reader).await?, &reach.reader, &ids, reach.now).await?;

        let bytes = seen.values().map(|memory| memory.content.len()).sum();
        let limit = query.limit;
        self.compute
            .over(bytes, move || {
                let (mut readable, mut withheld, mut recalled) = (Vec::new(), Vec::new(), Recalled::default());
                for found in &findings {
                    let unranked =
                        found.withheld.iter().map(|&memory| Proposal { memory, score: Score::default(), passage: 0 });
                    for Proposal { memory, score, passage } in found.proposals.iter().cloned().chain(unranked) {
                        let Some(memory) = seen.get(&memory).map(Arc::clone) else { continue };
                        let access = reach.access_to(&memory);
                        let candidate = Candidate {
                            memory,
                            score,
                            weights: Arc::clone(&found.weights),
                            passage,
                            closest_claim: None,
                        };
                        match access {
                            Access::Readable if score.value > 0.0 => readable.push(candidate),
                            Access::Locked => withheld.push((candidate, Reason::PaymentRequired)),
                            Access::Inactive => withheld.push((candidate, Reason::MemoryInactive)),
                            Access::Readable | Access::Denied => {}
                        }
                    }
                    recalled.readable_claims += found.tally.readable;
                    recalled.count(Reason::NoTextMatch, found.tally.unmatched);
                    recalled.count(Reason::MemoryInactive, found.tally.inactive);
                    recalled.count(Reason::PaymentRequired, found.tally.locked);
                }
                let selection = hits::select(&readable, &reach.reader.org, limit, per_memory);
                recalled.count(
                    Reason::NearDuplicate,
                    selection.left_out.iter().filter(|it| it.1 == Reason::NearDuplicate).count(),
                );
                let withheld = withheld.iter().filter_map(|(candidate, reason)| {
                    Some((
                        Hit { claim: hits::matching_claims(candidate, 1).into_iter().next()?, score: Score::default() },
                        *reason,
                    ))
                });
                Recalled { hits: selection.hits, left_out: withheld.chain(selection.left_out).collect(), ..recalled }
            })
            .await
    }

    /// Asks the caller's own view, then the exchange's. Each ranks apart, so other orgs move none of its own scores.
    async fn propose(&self, caller: &Caller, reach: &Reach, text: &str, count: usize) -> Result<Vec<Findings>> {
        let embedder = self.meaning.embedder();
        let own = Source::Tenant(reach.reader.org.clone());
        let own = self.views.at(&self.db, own, caller.heads.changes, embedder.as_deref()).await?;
        let others = match reach.other_orgs && caller.heads.exchange > 0 {
            true => Some(self.views.at(&self.db, Source::Exchange, caller.heads.exchange, embedder.as_deref()).await?),
            false => None,
        };
        let (reach, text) = (reach.clone(), text.to_owned());
        self.compute
            .run(move || {
                let terms = terms::of_query(&text);
                // Stop words alone match nothing, by meaning either.
                let meaning = embedder.filter(|_| !terms.is_empty()).and_then(|embedder| {
                    embedder
                        .embed_query(&text)
                        .inspect_err(|error| tracing::warn!("recalling by words only: {error}"))
                        .ok()
                });
                let question = Question { terms, meaning, now: reach.now };
                let of_others = |standing: &Standing, expired| match standing.owner.org == reach.reader.org {
                    true => Access::Denied,
                    false => reach.access(standing, expired),
                };
                let mut findings =
                    vec![own.view.read().search(&question, count, |standing, expired| reach.access(standing, expired))];
                findings.extend(others.map(|others| others.view.read().search(&question, count, of_others)));
                findings
            })
            .await
    }
}

impl Recalled {
    pub(super) fn count(&mut self, reason: Reason, claims: usize) {
        if claims > 0 {
            *self.filtered_counts.entry(reason).or_default() += claims;
        }
    }
}
