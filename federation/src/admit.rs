//! Authenticates a peer's request, and signs the reply.

use cg_domain::{
    Code, Error, Result,
    federation::{Failure, Fault, Peer, PeerState},
};
use cg_service::{clock, federation};
use cg_sql::federation::peers;
use chrono::TimeDelta;
use ed25519_dalek::SigningKey;
use serde::Deserialize;

use crate::{
    Federation,
    identity::successor,
    protocol::{self, Request},
    signature::{self, Headers, Message, SKEW_SECONDS_MAX},
};

const NONCE_RETENTION: TimeDelta = TimeDelta::seconds(2 * SKEW_SECONDS_MAX + 1);

/// A signed reply.
pub struct Answer {
    pub status: u16,
    pub headers: Headers,
    pub body: Vec<u8>,
}

impl Answer {
    pub(crate) fn new(key: &SigningKey, status: u16, body: Vec<u8>) -> Self {
        Self { status, headers: signature::sign(key, Message::Reply(status), &body, clock::now(), None), body }
    }
}

impl Federation {
    /// The origin that the request claims, not yet verified.
    pub(crate) fn origin_of(&self, headers: &Headers, request: &[u8]) -> Result<String> {
        #[derive(Deserialize)]
        struct Named {
            origin: String,
        }
        if headers.are_absent() {
            return Err(Code::Unauthenticated.because("this route takes only a peer's signed requests"));
        }
        self.url()?;
        crate::parse_address(
            "origin",
            &serde_json::from_slice::<Named>(request).map(|it| it.origin).unwrap_or_default(),
        )
    }

    pub(crate) async fn peer_at(&self, url: &str) -> Result<Option<Peer>> {
        let peer = peers::at(&federation::parts(&self.service).db.system().await?, url).await?;
        Ok(peer.filter(|peer| peer.state != PeerState::Removing))
    }

    /// Verifies the request and returns it with its nonce. A refusal is recorded for the peer's status.
    pub(crate) async fn admit<R: Request>(&self, peer: &Peer, headers: &Headers, body: &[u8]) -> Result<(R, String)> {
        let db = federation::parts(&self.service).db;
        let now = clock::now();
        let url = format!("{}{}", self.url()?, R::PATH);
        let verified = protocol::parse(body).and_then(|request: R| {
            let key = successor(peer.key, request.successions());
            match signature::verify(key, Message::Request(&url), headers, body, now)? {
                nonce if nonce.is_empty() => Err(Fault::BadSignature.because("its signature has no nonce")),
                nonce => Ok((request, key, nonce)),
            }
        });
        let (request, key, nonce) = match verified {
            Ok(verified) => verified,
            Err(failure) => return Err(self.refuse(peer, failure).await),
        };
        if !peers::note_request(&db.system().await?, peer.id, &nonce, request.after(), (now, now - NONCE_RETENTION))
            .await?
        {
            return Err(self.refuse(peer, Fault::Replay.because("its nonce has been used before")).await);
        }
        // The peer is up and knows this instance, so there is no need to wait out the backoff.
        let is_back = peer.retry_at.is_some_and(|at| at > now)
            && peer.failure.as_ref().is_some_and(|(failure, at)| {
                matches!(failure.fault, Fault::Unreachable | Fault::NotAPeer | Fault::Refused)
                    && now - *at > TimeDelta::seconds(1)
            });
        if key != peer.key || is_back {
            let note = |it: &mut Peer| {
                it.key = if it.key == peer.key { key } else { it.key };
                it.retry_at = it.retry_at.filter(|_| !is_back);
            };
            self.amend(db, peer.id, note).await?;
            self.peers_changed.notify_one();
        }
        Ok((request, nonce))
    }

    async fn refuse(&self, peer: &Peer, failure: Failure) -> Error {
        let is_malformed = matches!(failure.fault, Fault::UnknownProtocol | Fault::Malformed);
        let code = if is_malformed { Code::BrokenRule } else { Code::Unauthenticated };
        let refusal = code.because(format!("this request is refused: {}", failure.message));
        let kept = self
            .amend(federation::parts(&self.service).db, peer.id, |it| it.refusal = Some((failure, clock::now())))
            .await;
        kept.err().unwrap_or(refusal)
    }
}
