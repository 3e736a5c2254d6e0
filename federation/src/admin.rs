//! What the operator does: adding, changing and removing peers.

use std::time::Duration;

use cg_domain::{
    Code, Result,
    core::ids::{OrgId, PeerId},
    federation::{Failure, Filter, PEER_BYTES_DEFAULT, PEERS_MAX, Peer, PeerState, PublicKey},
};
use cg_service::{clock, federation, recall};
use cg_sql::federation::{outbound, peers};
use serde::Deserialize;

use crate::{
    Federation,
    client::call,
    parse_address,
    protocol::{self, Identity, KEYS_PATH, quoted},
};

const PROBE_TIMEOUT: Duration = Duration::from_secs(10);

/// Changes to a peer's settings. A `None` field is left unchanged.
#[derive(Debug, Default)]
pub struct PeerChange {
    pub is_paused: Option<bool>,
    pub send: Option<Filter>,
    pub accept: Option<Filter>,
    pub bytes_max: Option<i64>,
    pub resync: bool,
}

impl PeerChange {
    fn apply_to(self, peer: &mut Peer) {
        let has_new_room = peer.held.skipped > 0 && self.bytes_max.is_some_and(|bytes| bytes > peer.bytes_max);
        if self.resync || has_new_room || self.accept.as_ref().is_some_and(|accept| *accept != peer.accept) {
            peer.read_again();
        }
        if let Some(is_paused) = self.is_paused.filter(|_| peer.state != PeerState::Removing) {
            peer.state = if is_paused { PeerState::Paused } else { PeerState::Active };
        }
        peer.send = self.send.unwrap_or(std::mem::take(&mut peer.send));
        peer.accept = self.accept.unwrap_or(std::mem::take(&mut peer.accept));
        peer.bytes_max = self.bytes_max.unwrap_or(peer.bytes_max);
        (peer.revision, peer.retry_at) = (peer.revision.wrapping_add(1), None);
    }
}

/// The state of federation on this instance, for the operator.
pub struct Status {
    /// `None` while federation is off.
    pub identity: Option<Identity>,
    pub head: i64,
    pub orgs: Vec<OrgId>,
    pub peers: Vec<Peer>,
}

impl Federation {
    pub async fn status(&self) -> Result<Status> {
        let identity = self.identity().await?;
        let conn = federation::parts(&self.service).db.exchange().await?;
        let head = outbound::head(&conn).await?.seq;
        let orgs = outbound::opted_in(&conn, None).await?;
        Ok(Status { identity, head, orgs, peers: peers::list(&conn).await? })
    }

    /// Fetches another instance's identity. Nothing is saved.
    pub async fn probe(&self, url: &str) -> Result<Identity> {
        #[derive(Deserialize)]
        struct Keys {
            federation: Option<Identity>,
        }
        let own_url = self.url()?;
        let url = parse_address("url", url)?;
        if url == own_url {
            return Err(Code::BrokenRule.at("url", "is this instance's own address"));
        }
        let failed = |problem: String| Code::BrokenRule.at("url", format!("leads to no peer: {problem}"));
        let ask = async {
            let reply = call(self.client_for(&url)?.get(format!("{url}{KEYS_PATH}")).timeout(PROBE_TIMEOUT)).await?;
            if reply.status == 200 { Ok(reply.body) } else { Err::<_, Failure>(reply.refusal()) }
        };
        let keys = serde_json::from_slice::<Keys>(&ask.await.map_err(|failure| failed(failure.message))?);
        let keys = keys.map_err(|_| failed("it does not answer like a ContextGraph service".into()))?;
        let identity =
            keys.federation.ok_or_else(|| failed("it has no CG_PUBLIC_BASE_URL, so its federation is off".into()))?;
        protocol::must_speak(identity.protocol).map_err(|failure| failed(failure.message))?;
        if identity.url != url {
            return Err(Code::BrokenRule
                .at("url", format!("must be the address that the peer gives itself, {}", quoted(&identity.url))));
        }
        Ok(Identity { fingerprint: PublicKey(identity.public_key.0).fingerprint(), ..identity })
    }

    /// Adds a peer and pins its current key, which must match `fingerprint`. An existing peer keeps its other settings.
    pub async fn add_peer(&self, url: &str, fingerprint: &str, change: PeerChange) -> Result<Peer> {
        let identity = self.probe(url).await?;
        let db = federation::parts(&self.service).db;
        let digits = |text: &str| text.to_ascii_lowercase().replace(|c: char| !c.is_ascii_alphanumeric(), "");
        if digits(fingerprint) != digits(&identity.fingerprint) {
            let advice = "someone else may be answering at that address, so confirm it with the peer's operator first";
            let problem = format!("is not that of the peer's key, {}; {advice}", identity.fingerprint);
            return Err(Code::BrokenRule.at("fingerprint", problem));
        }
        let key = PublicKey(identity.public_key.0);
        let conn = db.system().await?;
        // The filter goes in with the row, so that no pull is answered without it.
        let send = change.send.clone().unwrap_or_default();
        let accept = change.accept.clone().unwrap_or_default();
        let new = peers::NewPeer {
            id: clock::new_id(),
            url: &identity.url,
            key,
            send,
            accept,
            bytes_max: change.bytes_max.unwrap_or(PEER_BYTES_DEFAULT),
        };
        peers::offer(&conn, &new, PEERS_MAX, clock::now()).await?;
        let peer = peers::at(&conn, &identity.url).await?;
        drop(conn);
        let peer = peer.ok_or_else(|| Code::BrokenRule.because(format!("an instance may have {PEERS_MAX} peers")))?;
        if peer.state == PeerState::Removing {
            return Err(Code::BrokenRule.at("url", "is of a peer that is still being removed"));
        }
        tracing::info!("pinned the key {} for the peer {}", identity.fingerprint, peer.url);
        recall::set_has_peers(&self.service, true);
        self.amend_and_notify(peer.id, |peer| {
            let resync = std::mem::replace(&mut peer.key, key) != key;
            PeerChange { resync, ..change }.apply_to(peer);
            (peer.failures, peer.failure, peer.refusal) = (0, None, None);
        })
        .await
    }

    pub async fn change_peer(&self, id: PeerId, change: PeerChange) -> Result<Peer> {
        self.amend_and_notify(id, |peer| change.apply_to(peer)).await
    }

    /// Returns once the peer's replicas are deleted. If the call is interrupted, a worker finishes the job.
    pub async fn remove_peer(&self, id: PeerId) -> Result<()> {
        let start_removal = |peer: &mut Peer| {
            PeerChange { resync: true, ..PeerChange::default() }.apply_to(peer);
            peer.state = PeerState::Removing;
        };
        tracing::info!("removing the peer {}", self.amend_and_notify(id, start_removal).await?.url);
        self.sweep(federation::parts(&self.service).db, id).await
    }

    async fn amend_and_notify(&self, id: PeerId, change: impl FnOnce(&mut Peer)) -> Result<Peer> {
        let peer = self.amend(federation::parts(&self.service).db, id, change).await?;
        self.peers_changed.notify_one();
        Ok(peer)
    }
}
