//! Sends a mix of requests, and keeps each one's time and status.

use std::{collections::BTreeMap, fmt, time::Duration};

use anyhow::{Context, Result};
use reqwest::{Client, RequestBuilder};
use serde_json::json;
use tokio::{
    task::JoinSet,
    time::{Instant, sleep_until},
};

use crate::{
    dice::Dice,
    percentile_ms,
    service::{Caller, text},
};

const SATURATING_REQUESTS: usize = 32;
const TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Store,
    Recall,
    Pack,
    Event,
}

impl Kind {
    pub const ALL: [Self; 4] = [Self::Store, Self::Recall, Self::Pack, Self::Event];
    /// Of each ten requests.
    pub const USUAL: &[(Self, usize)] = &[(Self::Store, 2), (Self::Recall, 4), (Self::Pack, 1), (Self::Event, 3)];
}

pub struct Tenant {
    key: String,
    session: String,
    memories: usize,
}

impl Tenant {
    pub fn stocked(operator: &Caller, org: &str, memories: usize, dice: &mut Dice) -> Result<Self> {
        let agent = operator.register(org)?;
        for stored in (0..memories).step_by(500) {
            let batch = Vec::from_iter((stored..memories).take(500).map(|_| json!({ "content": dice.memory() })));
            agent.post("/v1/memory/store-batch", &json!({ "memories": batch }))?;
        }
        Ok(Self { session: text(&agent.post("/v1/sessions", &json!({}))?, "session_id")?, key: agent.key, memories })
    }
}

/// A tenant's share of the requests is its share of the memories.
pub struct Mix {
    tenants: Vec<Tenant>,
    kinds: &'static [(Kind, usize)],
    pub nodes: Vec<String>,
}

#[derive(Clone, Copy)]
pub struct Sample {
    pub kind: Kind,
    /// When the request was scheduled, relative to the start of the run.
    pub due: Duration,
    /// Measured from `due`, so that a client that falls behind hides no latency.
    pub took: Duration,
    /// 0 for no reply.
    pub status: u16,
}

impl Sample {
    pub fn is_served(&self) -> bool {
        self.status / 100 == 2
    }
}

fn weighted<'a, T>(dice: &mut Dice, items: &'a [T], weight: impl Fn(&T) -> usize) -> Option<&'a T> {
    let drawn = dice.below(items.iter().map(&weight).sum());
    let mut passed = 0;
    items.iter().find(|it| {
        passed += weight(it);
        passed > drawn
    })
}

async fn send((kind, request): (Kind, RequestBuilder), start: Instant, due: Instant) -> Sample {
    // Unparsed, since this program shares the machine with the service.
    let status = async { request.send().await?.error_for_status()?.bytes().await };
    let status = status.await.map_or_else(|error| error.status().map_or(0, |it| it.as_u16()), |_| 200);
    Sample { kind, due: due - start, took: due.elapsed(), status }
}

impl Mix {
    pub fn new(tenants: Vec<Tenant>, kinds: &'static [(Kind, usize)], node: &str) -> Self {
        Self { tenants, kinds, nodes: vec![node.into()] }
    }

    fn request(&self, http: &Client, dice: &mut Dice) -> Result<(Kind, RequestBuilder)> {
        let tenant = weighted(dice, &self.tenants, |it| it.memories).context("no tenant")?;
        let (kind, _) = *weighted(dice, self.kinds, |it| it.1).context("no kind")?;
        let (path, body) = match kind {
            Kind::Store => ("memory/store".into(), json!({ "content": dice.memory() })),
            Kind::Recall => ("memory/recall".into(), json!({ "query": dice.question() })),
            Kind::Pack => ("context/compile".into(), json!({ "query": dice.question(), "token_budget": 2_000 })),
            Kind::Event => (
                format!("sessions/{}/events", tenant.session),
                json!({ "event_type": "note", "content": dice.sentence() }),
            ),
        };
        let node = dice.pick(&self.nodes).context("no node")?;
        Ok((kind, http.post(format!("{node}/v1/{path}")).header("X-Agent-Key", &tenant.key).json(&body)))
    }

    fn run(&self, send_all: impl AsyncFnOnce(&Client, &mut Dice, Instant) -> Result<Outcome>) -> Result<Outcome> {
        let http = Client::builder().no_proxy().tls_certs_only([]).timeout(TIMEOUT).build()?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        // Another seed each time, or a stage would repeat the questions of the one before.
        let mut dice = Dice::named(&format!("{:?}", Instant::now()));
        runtime.block_on(send_all(&http, &mut dice, Instant::now()))
    }

    /// Open loop: each stage's requests arrive at random at its rate, whether or not earlier ones were answered.
    pub fn offer(&self, stages: &[(f64, Duration)]) -> Result<Outcome> {
        self.run(async |http, dice, start| {
            let mut sent = JoinSet::new();
            let mut due = start;
            let mut span = Duration::ZERO;
            for &(rate, length) in stages {
                span += length;
                while due < start + span {
                    sleep_until(due).await;
                    sent.spawn(send(self.request(http, dice)?, start, due));
                    due += Duration::from_secs_f64(-(1.0 - dice.fraction()).ln() / rate);
                }
            }
            Ok(Outcome { samples: sent.join_all().await, span })
        })
    }

    /// Closed loop, to learn the capacity.
    pub fn saturate(&self, span: Duration) -> Result<Outcome> {
        self.run(async |http, dice, start| {
            let mut sent = JoinSet::new();
            let mut samples = Vec::new();
            while start.elapsed() < span {
                sent.spawn(send(self.request(http, dice)?, start, Instant::now()));
                if sent.len() >= SATURATING_REQUESTS {
                    samples.extend(sent.join_next().await.transpose()?);
                }
            }
            sent.join_all().await;
            Ok(Outcome { samples, span })
        })
    }
}

pub struct Outcome {
    pub samples: Vec<Sample>,
    pub span: Duration,
}

impl Outcome {
    pub fn between(&self, from: Duration, to: Duration) -> Self {
        Self {
            samples: self.samples.iter().filter(|it| (from..to).contains(&it.due)).copied().collect(),
            span: to - from,
        }
    }

    pub fn served_rate(&self) -> f64 {
        self.samples.iter().filter(|it| it.is_served()).count() as f64 / self.span.as_secs_f64()
    }

    /// A latency percentile of the requests that were served.
    pub fn milliseconds(&self, kind: Kind, percent: usize) -> f64 {
        percentile_ms(
            self.samples.iter().filter(|it| it.kind == kind && it.is_served()).map(|it| it.took).collect(),
            percent,
        )
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "served {:.0} a second; p50/p95 in ms:", self.served_rate())?;
        for kind in Kind::ALL.into_iter().filter(|kind| self.samples.iter().any(|it| it.kind == *kind)) {
            write!(out, " {kind:?} {:.0}/{:.0}", self.milliseconds(kind, 50), self.milliseconds(kind, 95))?;
        }
        let mut refused = BTreeMap::<_, Vec<_>>::new();
        self.samples
            .iter()
            .filter(|it| !it.is_served())
            .for_each(|it| refused.entry(it.status).or_default().push(it.took));
        refused.into_iter().try_for_each(|(status, times)| {
            write!(out, "; {} of status {status}, p95 {:.0} ms", times.len(), percentile_ms(times, 95))
        })
    }
}
