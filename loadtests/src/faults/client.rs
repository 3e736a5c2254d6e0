//! Sends an org's requests, retries them as the API asks, and checks every reply for other orgs' text and deleted text.

use std::{
    collections::BTreeSet,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use reqwest::{Method, StatusCode};
use serde_json::{Value, json};

use super::ledger::{Check, Count, Ledger, Marker};
use crate::{
    service::{ADMIN_KEY, Caller, text},
    wait,
};

/// Short, so that a retry on one node races the first try on another. The Nth try gets N times as long.
const FIRST_TRY: Duration = Duration::from_millis(700);
const SESSIONS: usize = 2;

/// An org's clients share one agent and its sessions, so that both nodes append to the same chains.
pub struct Org {
    pub number: usize,
    nodes: Vec<Caller>,
    /// The sessions' URL paths.
    pub sessions: Vec<String>,
}

impl Org {
    pub fn found(number: usize, node_urls: &[String]) -> Result<Self> {
        let operator = Caller::new(node_urls.first().context("no node")?.clone(), ADMIN_KEY.into())?;
        let agent = operator.register(&format!("org-{number}"))?;
        let start = |_| Ok(format!("/v1/sessions/{}", text(&agent.post("/v1/sessions", &json!({}))?, "session_id")?));
        Ok(Self {
            number,
            nodes: node_urls.iter().map(|url| Caller::new(url.clone(), agent.key.clone())).collect::<Result<_>>()?,
            sessions: (0..SESSIONS).map(start).collect::<Result<_>>()?,
        })
    }
}

#[derive(Clone)]
pub struct Request {
    pub method: Method,
    pub path: String,
    pub body: Option<Value>,
    pub idempotency_key: Option<String>,
}

impl Request {
    pub fn new(method: Method, path: &str) -> Self {
        Self { method, path: path.into(), body: None, idempotency_key: None }
    }

    pub fn get(path: &str) -> Self {
        Self::new(Method::GET, path)
    }

    pub fn post(path: &str, body: Value) -> Self {
        Self { body: Some(body), ..Self::new(Method::POST, path) }
    }

    pub fn recall(marker: Marker) -> Self {
        Self::post("/v1/memory/recall", json!({ "query": marker.handle() }))
    }
}

pub struct Reply {
    /// Says what was asked of which node.
    pub place: String,
    pub node: usize,
    pub status: StatusCode,
    pub text: String,
    pub markers: BTreeSet<Marker>,
    pub next_cursor: Option<String>,
    /// An earlier try may have taken effect.
    pub is_retry: bool,
}

impl Reply {
    pub fn must_succeed(&self) -> Result<()> {
        ensure!(self.status.is_success(), "{} is {}: {:.300}", self.place, self.status, self.text);
        Ok(())
    }

    pub fn json(&self) -> Result<Value> {
        self.must_succeed()?;
        Ok(serde_json::from_str(&self.text)?)
    }
}

#[derive(Clone, Copy)]
pub struct Client<'a> {
    pub org: &'a Org,
    pub ledger: &'a Ledger,
}

impl Client<'_> {
    /// For when no fault is going on, and a slow answer is worth waiting for.
    pub fn ask(self, node: usize, request: &Request) -> Result<Reply> {
        wait::for_some(&format!("{} is answered", request.path), || self.attempt(node, request, wait::PATIENCE, false))
    }

    /// With `None`, the outcome is unknown.
    pub fn try_once(self, node: usize, request: &Request) -> Result<Option<Reply>> {
        self.attempt(node, request, FIRST_TRY, false)
    }

    /// Tries the nodes that `next_node` names until one answers.
    pub fn insist(self, request: &Request, mut next_node: impl FnMut() -> usize) -> Result<Reply> {
        let mut tries = 0;
        wait::for_some(&format!("{} {} is answered", request.method, request.path), || {
            tries += 1;
            self.attempt(next_node(), request, FIRST_TRY * tries, tries > 1)
        })
    }

    fn attempt(self, node: usize, request: &Request, timeout: Duration, is_retry: bool) -> Result<Option<Reply>> {
        let caller = self.org.nodes.get(node).context("no such node")?;
        let mut builder = caller.request(request.method.clone(), &request.path).timeout(timeout);
        if let Some(body) = &request.body {
            builder = builder.json(body);
        }
        if let Some(key) = &request.idempotency_key {
            builder = builder.header("Idempotency-Key", key);
        }
        let sent = Instant::now();
        let answer = builder.send().and_then(|response| {
            let cursor = response.headers().get("X-Next-Cursor").and_then(|it| it.to_str().ok()).map(String::from);
            Ok((response.status(), cursor, response.text()?))
        });
        let Some((status, next_cursor, text)) = answer.ok().filter(|it| it.0 != StatusCode::SERVICE_UNAVAILABLE) else {
            self.ledger.add(Count::Unanswered, 1);
            return Ok(None);
        };
        self.ledger.add(Count::Replies, 1);
        let place = format!("node {node}'s reply to {} {}", request.method, request.path);
        let markers = self.ledger.screen(&place, &text, sent);
        for marker in markers.iter().filter(|marker| marker.org != self.org.number) {
            self.ledger.report(Check::Crossed, format!("{marker} is in {place} of org {}", self.org.number));
        }
        Ok(Some(Reply { place, node, status, text, markers, next_cursor, is_retry }))
    }
}
