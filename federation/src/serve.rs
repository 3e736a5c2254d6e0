//! Answers a peer's pull.

use std::{collections::HashMap, time::Duration};

use cg_actors::clock;
use cg_domain::{
    Code, Error, Result,
    federation::{Failure, Fault, Filter, Peer, PeerState, Publication, Pulled},
    ids::MemoryId,
    keys,
};
use cg_sql::{
    Conn,
    federation::{
        outbound::{self, Logged},
        peers,
    },
};
use chrono::TimeDelta;
use serde::Deserialize;
use tokio::time::Instant;

use crate::{
    Federation,
    identity::successor,
    protocol::{
        self, BATCH_BYTES_AIM, BATCH_ENTRIES_MAX, BODY_BYTES_MAX, Batch, Entry, PULL_PATH, Pull, VERSION,
        WAIT_SECONDS_MAX, to_json,
    },
    signature::{self, Headers, Message, SKEW_SECONDS_MAX},
};

/// For what another node logs, and for the operator's changes.
const POLL: Duration = Duration::from_millis(200);
const NONCE_MEMORY: TimeDelta = TimeDelta::seconds(2 * SKEW_SECONDS_MAX + 1);

/// A signed reply.
pub struct Answer {
    pub status: u16,
    pub headers: Headers,
    pub body: Vec<u8>,
}

/// A stretch of the log, for one peer.
#[derive(Default)]
struct Stretch {
    after: i64,
    entries: Vec<Logged>,
    bodies: HashMap<MemoryId, Publication>,
    head: i64,
    bookmark: String,
    filter: Filter,
}

/// Stands for the log through `seq`, as one filter shows it. Another filter makes another log.
async fn bookmark(conn: &Conn, seq: i64, filter: &Filter) -> Result<String> {
    let mark = |entry: Logged| keys::digest([entry.mark.as_bytes().as_slice(), &to_json(filter)].concat());
    Ok(outbound::entries(conn, seq, seq)
        .await?
        .pop()
        .map(|it| format!("{seq}-{}", hex::encode(mark(it))))
        .unwrap_or_default())
}

fn refusal(Failure { fault, message }: Failure) -> Error {
    let is_of_form = matches!(fault, Fault::UnknownProtocol | Fault::Malformed);
    (if is_of_form { Code::BrokenRule } else { Code::Unauthenticated })
        .because(format!("this request is refused: {message}"))
}

impl Federation {
    pub async fn answer(&self, headers: &Headers, request: &[u8]) -> Result<Answer> {
        #[derive(Deserialize)]
        struct Named {
            origin: String,
        }
        if headers.are_absent() {
            return Err(Code::Unauthenticated.because("this route takes only a peer's signed requests"));
        }
        let origin = serde_json::from_slice::<Named>(request).map(|it| it.origin).unwrap_or_default();
        let (url, origin) = (self.url()?, crate::parse_address("origin", &origin)?);
        let Some(peer) = self.peer_at(&origin).await? else {
            return self.seal(403, origin, signature::nonce(headers), Stretch::default()).await;
        };
        let (pull, nonce) = match self.admit(&peer, url, headers, request).await? {
            Ok(admitted) => admitted,
            Err(failure) => {
                self.amend(self.service.parts().db, peer.id, |it| it.refusal = Some((failure.clone(), clock::now())))
                    .await?;
                return Err(refusal(failure));
            }
        };
        match self.wait_for_entries(&origin, &pull, &nonce).await? {
            Some(stretch) => self.seal(200, origin, nonce, stretch).await,
            None => self.seal(403, origin, nonce, Stretch::default()).await,
        }
    }

    async fn peer_at(&self, url: &str) -> Result<Option<Peer>> {
        let peer = peers::at(&self.service.parts().db.system().await?, url).await?;
        Ok(peer.filter(|peer| peer.state != PeerState::Removing))
    }

    async fn admit(
        &self,
        peer: &Peer,
        url: &str,
        headers: &Headers,
        request: &[u8],
    ) -> Result<Result<(Pull, String), Failure>> {
        let (db, now) = (self.service.parts().db, clock::now());
        let verified = protocol::parse(request).and_then(|pull: Pull| {
            let key = successor(peer.key, &pull.successions);
            match signature::verify(key, Message::Request(&format!("{url}{PULL_PATH}")), headers, request, now)? {
                nonce if nonce.is_empty() => Err(Fault::BadSignature.because("its signature has no nonce")),
                nonce => Ok((pull, key, nonce)),
            }
        });
        let (pull, key, nonce) = match verified {
            Ok(verified) => verified,
            Err(failure) => return Ok(Err(failure)),
        };
        let pulled = Pulled { nonce, after: pull.after.max(0), at: now };
        if !peers::note_pull(&db.system().await?, peer.id, &pulled, now - NONCE_MEMORY).await? {
            return Ok(Err(Fault::Replay.because("its nonce has been used before")));
        }
        // It is up, and knows this instance, so there is no need to sit out the delay.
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
        Ok(Ok((pull, pulled.nonce)))
    }

    /// `None` if the peer has been removed meanwhile.
    async fn wait_for_entries(&self, origin: &str, pull: &Pull, nonce: &str) -> Result<Option<Stretch>> {
        let deadline = Instant::now() + Duration::from_secs(pull.wait_seconds.min(WAIT_SECONDS_MAX).into());
        let mut logged = self.logged.subscribe();
        loop {
            let Some(peer) = self.peer_at(origin).await? else { return Ok(None) };
            if peer.state == PeerState::Paused {
                return Err(Code::Forbidden.because("this instance's operator has paused the exchange"));
            }
            // So a peer holds one request open, however many it sends.
            let is_latest = peer.last_pull.is_some_and(|last| last.nonce == nonce);
            let stretch = self.read(pull, peer.send).await?;
            let has_news = stretch.after != pull.after || !stretch.entries.is_empty();
            if has_news || !is_latest || Instant::now() >= deadline || self.service.is_stopping() {
                return Ok(Some(stretch));
            }
            let _or_it_is_time_to_look = tokio::time::timeout(POLL, logged.changed()).await;
        }
    }

    async fn read(&self, pull: &Pull, filter: Filter) -> Result<Stretch> {
        let conn = self.service.parts().db.exchange().await?;
        let head = outbound::head(&conn).await?.seq;
        let marked = pull.bookmark.split_once('-').and_then(|(seq, _)| seq.parse().ok()).unwrap_or(0);
        let is_known =
            (1..=marked.min(head)).contains(&pull.after) && bookmark(&conn, marked, &filter).await? == pull.bookmark;
        let after = if is_known { pull.after } else { 0 };
        if after == head {
            let bookmark = if is_known { pull.bookmark.clone() } else { String::new() };
            return Ok(Stretch { after, head, bookmark, filter, ..Stretch::default() });
        }
        let mut entries = outbound::entries(&conn, after + 1, head.min(after + BATCH_ENTRIES_MAX as i64)).await?;
        entries.iter_mut().for_each(|entry| entry.bytes = entry.bytes.filter(|bytes| *bytes <= BODY_BYTES_MAX));
        let mut bytes = 0;
        entries.retain(|entry| {
            let has_room = bytes < BATCH_BYTES_AIM;
            bytes += entry.bytes.unwrap_or(0);
            has_room
        });
        let ids: Vec<_> = entries.iter().filter(|it| it.bytes.is_some()).map(|it| it.memory).collect();
        let bodies = outbound::bodies(&conn, &ids, clock::now()).await?.into_iter().collect();
        // It is of the head, since an entry lacks its body on the word of a later one, which a restore could undo.
        let bookmark = bookmark(&conn, outbound::head(&conn).await?.seq, &filter).await?;
        Ok(Stretch { after, entries, bodies, head, bookmark, filter })
    }

    /// With status 403 and an empty log, it tells a former peer to drop all that it holds.
    async fn seal(&self, status: u16, recipient: String, nonce: String, stretch: Stretch) -> Result<Answer> {
        let (parts, origin) = (self.service.parts(), self.url()?.to_owned());
        let (key, successions) = self.signer(&parts.db.system().await?).await?;
        let size = stretch.entries.iter().filter_map(|entry| entry.bytes).sum();
        let seal = move || {
            let Stretch { after, mut bodies, head, bookmark, filter, .. } = stretch;
            let (mut entries, mut bytes, is_sent) = (Vec::new(), 0, filter.matcher());
            // Escapes can make a body longer than it is stored, so the batch is measured again.
            for logged in &stretch.entries {
                let body = logged.bytes.and_then(|_| bodies.remove(&logged.memory));
                let measured = body.filter(|it| is_sent(it) && it.check().is_ok()).map(|it| (to_json(&it).len(), it));
                let (size, body) = measured.filter(|(size, _)| *size <= BODY_BYTES_MAX).unzip();
                entries.push(Entry {
                    seq: logged.seq,
                    origin: origin.clone(),
                    kind: logged.kind,
                    memory_id: logged.memory,
                    body,
                });
                bytes += size.unwrap_or(0);
                if bytes >= BATCH_BYTES_AIM {
                    break;
                }
            }
            let body =
                to_json(&Batch { protocol: VERSION, recipient, nonce, successions, after, entries, bookmark, head });
            Answer { status, headers: signature::sign(&key, Message::Reply(status), &body, clock::now(), None), body }
        };
        parts.compute.over(size, seal).await
    }
}
