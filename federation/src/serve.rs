//! Answers a peer's pull.

use std::{collections::HashMap, time::Duration};

use cg_domain::{
    Code, Result,
    core::{ids::MemoryId, sha256},
    federation::{EntryKind, Filter, PeerState, Publication},
};
use cg_service::{clock, federation, live};
use cg_sql::{
    Conn,
    federation::outbound::{self, OutboundEntry},
};
use tokio::time::Instant;

use crate::{
    Answer, Federation,
    protocol::{
        BATCH_BYTES_AIM, BATCH_ENTRIES_MAX, BODY_BYTES_MAX, Batch, Entry, Pull, VERSION, WAIT_SECONDS_MAX, to_json,
    },
    signature::{self, Headers},
};

/// The polling interval, which picks up entries logged by other nodes and the operator's changes.
const POLL: Duration = Duration::from_millis(200);

/// A page of the outbound log, for one peer.
#[derive(Default)]
struct LogPage {
    after: i64,
    entries: Vec<OutboundEntry>,
    bodies: HashMap<MemoryId, Publication>,
    head: i64,
    bookmark: String,
    filter: Filter,
}

/// A token that identifies the log up to `seq` under one filter. Changing the filter invalidates it.
async fn bookmark(conn: &Conn, seq: i64, filter: &Filter) -> Result<String> {
    let mark = |entry: OutboundEntry| sha256::digest([entry.mark.as_bytes().as_slice(), &to_json(filter)].concat());
    Ok(outbound::entries(conn, seq, seq)
        .await?
        .pop()
        .map(|it| format!("{seq}-{}", hex::encode(mark(it))))
        .unwrap_or_default())
}

impl Federation {
    pub async fn answer(&self, headers: &Headers, request: &[u8]) -> Result<Answer> {
        let origin = self.origin_of(headers, request)?;
        let Some(peer) = self.peer_at(&origin).await? else {
            return self.signed_reply(403, origin, signature::nonce(headers), LogPage::default()).await;
        };
        let (pull, nonce) = self.admit(&peer, headers, request).await?;
        match self.wait_for_entries(&origin, &pull, &nonce).await? {
            Some(log_page) => self.signed_reply(200, origin, nonce, log_page).await,
            None => self.signed_reply(403, origin, nonce, LogPage::default()).await,
        }
    }

    /// `None` if the peer has been removed meanwhile.
    async fn wait_for_entries(&self, origin: &str, pull: &Pull, nonce: &str) -> Result<Option<LogPage>> {
        let deadline = Instant::now() + Duration::from_secs(pull.wait_seconds.min(WAIT_SECONDS_MAX).into());
        let mut logged = self.logged.subscribe();
        loop {
            let Some(peer) = self.peer_at(origin).await? else { return Ok(None) };
            if peer.state == PeerState::Paused {
                return Err(Code::Forbidden.because("this instance's operator has paused the exchange"));
            }
            // Only a peer's latest pull waits, so a peer holds one request open however many it sends.
            let is_latest = peer.last_pull.is_some_and(|last| last.nonce == nonce);
            let log_page = self.read(origin, pull, peer.send).await?;
            let has_news = log_page.after != pull.after || !log_page.entries.is_empty();
            if has_news || !is_latest || Instant::now() >= deadline || live::is_stopping(&self.service) {
                return Ok(Some(log_page));
            }
            let _or_it_is_time_to_look = tokio::time::timeout(POLL, logged.changed()).await;
        }
    }

    async fn read(&self, origin: &str, pull: &Pull, filter: Filter) -> Result<LogPage> {
        let conn = federation::parts(&self.service).db.exchange().await?;
        let head = outbound::head(&conn).await?.seq;
        let at_first = bookmark(&conn, head, &filter).await?;
        let bookmarked_seq = pull.bookmark.split_once('-').and_then(|(seq, _)| seq.parse().ok()).unwrap_or(0);
        let is_known = (1..=bookmarked_seq.min(head)).contains(&pull.after)
            && bookmark(&conn, bookmarked_seq, &filter).await? == pull.bookmark;
        let after = if is_known { pull.after } else { 0 };
        if after == head {
            let bookmark = if is_known { pull.bookmark.clone() } else { String::new() };
            return Ok(LogPage { after, head, bookmark, filter, ..LogPage::default() });
        }
        let mut entries = outbound::entries(&conn, after + 1, head.min(after + BATCH_ENTRIES_MAX as i64)).await?;
        for entry in entries.iter_mut().filter(|entry| entry.bytes > Some(BODY_BYTES_MAX)) {
            (entry.bytes, entry.kind) = (None, EntryKind::Retract);
        }
        let mut bytes = 0;
        entries.retain(|entry| {
            let has_room = bytes < BATCH_BYTES_AIM;
            bytes += entry.bytes.unwrap_or(0);
            has_room
        });
        let ids: Vec<_> = entries.iter().filter(|it| it.bytes.is_some()).map(|it| it.memory).collect();
        let bodies = outbound::bodies(&conn, &ids, origin, clock::now()).await?.into_iter().collect();
        // Bookmark the head: an entry omits a body that a later entry replaces, and a restore could undo that entry.
        let at_last = bookmark(&conn, outbound::head(&conn).await?.seq, &filter).await?;
        if at_first.is_empty() != (head == 0) || at_first != bookmark(&conn, head, &filter).await? {
            return Err(Code::Unavailable.because("the log was compacted while it was read").retry_after(1));
        }
        Ok(LogPage { after, entries, bodies, head, bookmark: at_last, filter })
    }

    /// Builds and signs the reply. Status 403 with an empty log tells a former peer to drop all its replicas.
    async fn signed_reply(&self, status: u16, recipient: String, nonce: String, log_page: LogPage) -> Result<Answer> {
        let parts = federation::parts(&self.service);
        let origin = self.url()?.to_owned();
        let (key, successions) = self.signer(&parts.db.system().await?).await?;
        let size = log_page.entries.iter().filter_map(|entry| entry.bytes).sum();
        let signed_reply = move || {
            let LogPage { after, mut bodies, head, bookmark, filter, .. } = log_page;
            let mut entries = Vec::new();
            let mut bytes = 0;
            let is_sent = filter.matcher();
            // Escapes can make a body longer than it is stored, so the batch is measured again.
            for logged in &log_page.entries {
                let body = logged.bytes.and_then(|_| bodies.remove(&logged.memory));
                let has_body = body.is_some();
                let measured = body.filter(|it| is_sent(it) && it.check().is_ok()).map(|it| (to_json(&it).len(), it));
                let (size, body) = measured.filter(|(size, _)| *size <= BODY_BYTES_MAX).unzip();
                // If this body is withheld, send a retraction, since the peer may hold an earlier version.
                entries.push(Entry {
                    seq: logged.seq,
                    origin: origin.clone(),
                    kind: if has_body && body.is_none() { EntryKind::Retract } else { logged.kind },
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
            Answer::new(&key, status, body)
        };
        parts.compute.over(size, signed_reply).await
    }
}
