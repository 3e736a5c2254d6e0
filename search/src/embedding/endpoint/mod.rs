//! An OpenAI-compatible `/embeddings` endpoint. It sends texts in batches, and tells a bad text from a bad endpoint.

mod pacing;
mod request;

use std::{
    collections::{HashMap, VecDeque},
    time::{Duration, Instant, SystemTime},
};

use anyhow::{Result, anyhow, bail};
use cg_domain::core::sha256;
use parking_lot::Mutex;

use crate::breaker::Breaker;
use pacing::Pacing;
use request::{Api, Blame, Failure};

const QUERY_TIMEOUT: Duration = Duration::from_secs(2);
const INDEXING_TIMEOUT: Duration = Duration::from_secs(60);
/// A text is bad once it has failed alone this often, while the probe passed each time.
const TRIES_ALONE: usize = 3;
const UNFINISHED_MAX: usize = 64;

type Vectors = Vec<Vec<f32>>;

/// A failure that is not caused by the text.
#[derive(Debug)]
pub struct Outage {
    pub problem: String,
    /// How long to leave the endpoint alone.
    pub wait: Duration,
}

impl std::fmt::Display for Outage {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(&self.problem)
    }
}

impl std::error::Error for Outage {}

pub struct Endpoint {
    api: Api,
    breaker: Breaker,
    pacing: Mutex<Pacing>,
    /// The first vectors of each group that an outage cut short, by its digest. Without them a memory that is larger
    /// than the rate limit would be paid for again and again, and never finished.
    unfinished: Mutex<HashMap<Vec<u8>, Vectors>>,
}

impl Endpoint {
    /// `base_url` is the address without `/embeddings`.
    pub fn new(base_url: &str, key: Option<&str>, model: &str) -> Result<Self> {
        let api = Api::new(base_url, key, model)?;
        Ok(Self { api, breaker: Breaker::default(), pacing: Mutex::default(), unfinished: Mutex::default() })
    }

    pub(super) fn model(&self) -> &str {
        &self.api.model
    }

    /// Why the endpoint is failing, and the cure.
    pub fn problem(&self) -> Option<String> {
        self.pacing.lock().problem.clone()
    }

    /// Like `problem`, but gives each problem once, so that a long outage is one line in the log.
    pub fn new_problem(&self) -> Option<String> {
        let mut pacing = self.pacing.lock();
        let problem = pacing.problem.clone();
        let known = std::mem::replace(&mut pacing.reported_problem, problem.clone());
        problem.filter(|problem| Some(problem) != known.as_ref())
    }

    /// Whether background work should wait.
    pub fn is_paused(&self) -> bool {
        !self.pacing.lock().pause_left(Instant::now()).is_zero()
    }

    /// Pauses background work, for longer each time until `reset_delay`.
    pub fn pause(&self, problem: String) {
        self.pacing.lock().pause(Blame::Endpoint, problem, Instant::now());
    }

    pub fn reset_delay(&self) {
        self.pacing.lock().reset_delay();
    }

    /// An urgent call is one request with a short timeout, and fails at once while the breaker is open.
    pub(super) fn embed(&self, texts: &[&str], is_urgent: bool) -> Result<Vectors> {
        // One slow question opens the breaker too, which is no reason to fail a call that can wait.
        if self.breaker.is_open() && (is_urgent || self.is_paused()) {
            bail!(Outage { problem: "the embedding endpoint has just failed".into(), wait: Duration::ZERO });
        }
        if !is_urgent {
            return self.embed_groups(&[texts.to_vec()]).pop().unwrap_or_else(|| Ok(Vec::new()));
        }
        let reply = self.send(texts, QUERY_TIMEOUT)?;
        if reply.is_ok() && !self.is_paused() {
            self.pacing.lock().problem = None;
        }
        reply.map_err(|failure| {
            if !failure.may_be_bad_input {
                self.breaker.trip();
                self.pacing.lock().problem = Some(failure.advice());
            }
            anyhow!("the embedding endpoint {}", failure.cause)
        })
    }

    /// The vectors of each group of texts, in order. A group with a bad text is an error. An `Outage` ends the list.
    pub(super) fn embed_groups(&self, groups: &[Vec<&str>]) -> Vec<Result<Vectors>> {
        let resume = |texts: &Vec<&str>| Ok(self.unfinished.lock().remove(&digest(texts)).unwrap_or_default());
        let mut results: Vec<_> = groups.iter().map(resume).collect();
        let Err((cut, outage)) = self.fill(groups, &mut results) else { return results };
        let mut unfinished = self.unfinished.lock();
        if unfinished.len() >= UNFINISHED_MAX {
            unfinished.clear();
        }
        for (result, texts) in results.drain(cut..).zip(groups.iter().skip(cut)) {
            unfinished.extend(result.ok().filter(|it| !it.is_empty()).map(|vectors| (digest(texts), vectors)));
        }
        results.push(Err(outage.into()));
        results
    }

    /// Adds the vectors that `results` lack. A batch that fails while the probe passes is halved, which finds either a
    /// bad text or the endpoint's limit. An outage comes with the first group that it left unfinished.
    fn fill(&self, groups: &[Vec<&str>], results: &mut [Result<Vectors>]) -> Result<(), (usize, Outage)> {
        let mut waiting = VecDeque::new();
        for (group, (texts, result)) in groups.iter().zip(results.iter()).enumerate() {
            waiting.extend(texts.iter().skip(result.as_ref().map_or(0, Vec::len)).map(|text| (group, *text)));
        }
        let texts_at_once = || self.pacing.lock().texts_at_once(Instant::now());
        let mut size = texts_at_once();
        // The texts of the last failed batch that have not passed since.
        let mut suspects = 0_usize;
        let mut failures_alone = 0;
        while let Some(&(first_group, _)) = waiting.front() {
            let batch: Vec<_> = waiting.iter().take(size).map(|(_, text)| *text).collect();
            match self.send_or_probe(&batch).map_err(|outage| (first_group, outage))? {
                Ok(vectors) => {
                    for ((group, _), vector) in waiting.drain(..batch.len()).zip(vectors) {
                        if let Some(Ok(done)) = results.get_mut(group) {
                            done.push(vector);
                        }
                    }
                    if (1..=batch.len()).contains(&suspects) {
                        self.pacing.lock().learn_limit(size, Instant::now());
                    }
                    suspects = suspects.saturating_sub(batch.len());
                    failures_alone = 0;
                }
                Err(_) if batch.len() > 1 => {
                    suspects = batch.len();
                    size = batch.len() / 2;
                }
                Err(_) if failures_alone + 1 < TRIES_ALONE => failures_alone += 1,
                Err(failure) => {
                    if let Some(result) = results.get_mut(first_group) {
                        *result = Err(anyhow!("the embedding endpoint {} for this text alone", failure.cause));
                    }
                    waiting.retain(|(group, _)| *group != first_group);
                    size = texts_at_once();
                    suspects = 0;
                    failures_alone = 0;
                }
            }
        }
        Ok(())
    }

    /// Like `send`, but a failure is an outage unless a text that is known to be good passes.
    fn send_or_probe(&self, texts: &[&str]) -> Result<Result<Vectors, Failure>, Outage> {
        let outcome = self.send(texts, INDEXING_TIMEOUT)?;
        if outcome.is_err() {
            // The number keeps a proxy from answering out of its cache.
            let probe = format!("This is test {}.", SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis());
            self.send(&[&probe], INDEXING_TIMEOUT)?.map_err(|failure| self.outage(&failure))?;
        }
        Ok(outcome)
    }

    /// The inner error is one that the texts may have caused.
    fn send(&self, texts: &[&str], timeout: Duration) -> Result<Result<Vectors, Failure>, Outage> {
        let pacing = self.pacing.lock();
        if pacing.is_throttled(Instant::now()) {
            let problem = pacing.problem.clone().unwrap_or_default();
            return Err(Outage { problem, wait: pacing.pause_left(Instant::now()) });
        }
        drop(pacing);
        match self.api.send(texts, timeout) {
            Ok(vectors) => {
                let mut pacing = self.pacing.lock();
                if pacing.pause_left(Instant::now()).is_zero() {
                    pacing.problem = None;
                }
                Ok(Ok(vectors))
            }
            Err(failure) if failure.blame == Blame::Unknown => Ok(Err(failure)),
            Err(failure) => Err(self.outage(&failure)),
        }
    }

    fn outage(&self, failure: &Failure) -> Outage {
        self.breaker.trip();
        let now = Instant::now();
        let mut pacing = self.pacing.lock();
        pacing.pause(failure.blame, failure.advice(), now);
        Outage { problem: failure.advice(), wait: pacing.pause_left(now) }
    }
}

fn digest(texts: &[&str]) -> Vec<u8> {
    sha256::digest(texts.join("\0")).to_vec()
}
