//! Peers, and an org's part in federation.

use cg_domain::{
    Result,
    core::{
        ids::{OrgId, PeerId},
        limits,
        time::Timestamp,
    },
    federation::{self, Failure, Fault, Filter, PeerState},
    named_enum,
};
use cg_federation::{
    PeerChange, Status,
    protocol::{Batch, Identity, PULL_PATH, PURCHASE_PATH, Pull, Purchase, Sale},
};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{
    Authentication::{AdminKey, SignedPeer},
    Endpoint, Time,
};

pub const PEER_PULL: Endpoint<(), (), Pull, Batch> = Endpoint::post(PULL_PATH).auth(SignedPeer);
pub const PEER_PURCHASE: Endpoint<(), (), Purchase, Sale> = Endpoint::post(PURCHASE_PATH).auth(SignedPeer);
pub const GET_FEDERATION_STATUS: Endpoint<(), (), (), FederationStatus> =
    Endpoint::get("/v1/admin/federation").auth(AdminKey);
pub const PROBE_PEER: Endpoint<(), (), ProbeRequest, Identity> =
    Endpoint::post("/v1/admin/federation/probe").auth(AdminKey);
pub const ROTATE_FEDERATION_KEY: Endpoint<(), (), (), FederationStatus> =
    Endpoint::post("/v1/admin/federation/rotate-key").auth(AdminKey);
pub const ADD_PEER: Endpoint<(), (), NewPeerRequest, Peer> =
    Endpoint::post("/v1/admin/federation/peers").auth(AdminKey);
pub const CHANGE_PEER: Endpoint<PeerId, (), PeerRequest, Peer> =
    Endpoint::patch("/v1/admin/federation/peers/{id}").auth(AdminKey);
pub const REMOVE_PEER: Endpoint<PeerId, (), (), ()> =
    Endpoint::delete("/v1/admin/federation/peers/{id}").auth(AdminKey);
pub const GET_PARTICIPATION: Endpoint<(), (), (), Participation> = Endpoint::get("/v1/org/federation");
pub const SET_PARTICIPATION: Endpoint<(), (), ParticipationRequest, Participation> =
    Endpoint::patch("/v1/org/federation");
pub const ADMIN_SET_PARTICIPATION: Endpoint<OrgId, (), ParticipationRequest, Participation> =
    Endpoint::patch("/v1/admin/orgs/{org}/federation").auth(AdminKey);

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ProbeRequest {
    pub url: String,
}

/// An empty list admits all. A memory must pass both.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct PeerFilter {
    pub orgs: Vec<String>,
    /// A memory is on a topic when it has all of the topic's words.
    pub topics: Vec<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewPeerRequest {
    pub url: String,
    /// Of the peer's key, as its operator gives it.
    pub fingerprint: String,
    pub send: Option<PeerFilter>,
    pub accept: Option<PeerFilter>,
    /// The default is 1 GiB.
    pub quota_bytes: Option<i64>,
}

impl NewPeerRequest {
    pub fn parse(self) -> Result<(String, String, PeerChange)> {
        let Self { url, fingerprint, send, accept, quota_bytes } = self;
        Ok((url, fingerprint, PeerRequest { paused: None, send, accept, quota_bytes, resync: None }.parse()?))
    }
}

/// What is left out stays as it is.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PeerRequest {
    pub paused: Option<bool>,
    /// Which of this instance's memories the peer gets.
    pub send: Option<PeerFilter>,
    /// Which of the peer's are kept here.
    pub accept: Option<PeerFilter>,
    pub quota_bytes: Option<i64>,
    /// Read its log again from the start.
    pub resync: Option<bool>,
}

impl PeerRequest {
    pub fn parse(self) -> Result<PeerChange> {
        let filter = |field, given: Option<PeerFilter>| {
            given.map(|it| Filter::parse(&it.orgs, &it.topics).map_err(|error| error.within(field))).transpose()
        };
        Ok(PeerChange {
            is_paused: self.paused,
            send: filter("send", self.send)?,
            accept: filter("accept", self.accept)?,
            bytes_max: self.quota_bytes.map(|bytes| limits::within("quota_bytes", bytes, 0..=1 << 50)).transpose()?,
            resync: self.resync.unwrap_or(false),
        })
    }
}

named_enum! {
    PeerStatus {
        Syncing = "syncing",
        InSync = "in_sync",
        OverQuota = "over_quota",
        Failing = "failing",
        Paused = "paused",
        Removing = "removing",
    }
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct PeerError {
    pub code: Fault,
    pub message: String,
    pub at: Time,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Peer {
    pub peer_id: PeerId,
    pub url: String,
    pub fingerprint: String,
    pub status: PeerStatus,
    /// The last entry of its log that has been applied here, and how many more it had when it last answered.
    pub cursor: i64,
    pub lag: i64,
    pub last_heard_at: Option<Time>,
    /// Why the last pull failed. Null once one has succeeded.
    pub last_error: Option<PeerError>,
    pub retry_at: Option<Time>,
    /// What is held of its, and how many of its memories found no room.
    pub memories: i64,
    pub bytes: i64,
    pub quota_bytes: i64,
    pub skipped: i64,
    /// How far it had read this instance's log when it last asked, and how many entries follow.
    pub outbound_cursor: i64,
    pub outbound_lag: i64,
    pub last_pulled_at: Option<Time>,
    /// The last request in its name that was refused here.
    pub last_refusal: Option<PeerError>,
    pub send: PeerFilter,
    pub accept: PeerFilter,
    pub created_at: Time,
}

impl Peer {
    /// `head` is the length of this instance's outbound log.
    pub fn new(peer: federation::Peer, head: i64) -> Self {
        let is_behind = peer.heard_at.is_none() || peer.cursor.seq < peer.head || peer.cursor.has_stale;
        let error =
            |(Failure { fault, message }, at): (Failure, Timestamp)| PeerError { code: fault, message, at: Time(at) };
        let filter = |Filter { orgs, topics }| PeerFilter { orgs, topics };
        let outbound_cursor = peer.last_pull.as_ref().map_or(0, |pull| pull.after.min(head));
        Self {
            peer_id: peer.id,
            fingerprint: peer.key.fingerprint(),
            status: match peer.state {
                PeerState::Removing => PeerStatus::Removing,
                PeerState::Paused => PeerStatus::Paused,
                PeerState::Active if peer.failure.is_some() => PeerStatus::Failing,
                PeerState::Active if is_behind => PeerStatus::Syncing,
                PeerState::Active if peer.held.skipped > 0 => PeerStatus::OverQuota,
                PeerState::Active => PeerStatus::InSync,
            },
            url: peer.url,
            cursor: peer.cursor.seq,
            lag: peer.head - peer.cursor.seq,
            last_heard_at: peer.heard_at.map(Time),
            last_error: peer.failure.map(error),
            retry_at: peer.retry_at.map(Time),
            memories: peer.held.memories,
            bytes: peer.held.bytes,
            quota_bytes: peer.bytes_max,
            skipped: peer.held.skipped,
            outbound_cursor,
            outbound_lag: head - outbound_cursor,
            last_pulled_at: peer.last_pull.map(|pull| Time(pull.at)),
            last_refusal: peer.refusal.map(error),
            send: filter(peer.send),
            accept: filter(peer.accept),
            created_at: Time(peer.created_at),
        }
    }
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct FederationStatus {
    /// This instance's address. Empty while federation is off, as is `fingerprint`.
    pub url: String,
    pub fingerprint: String,
    /// The number of entries in its outbound log.
    pub head: i64,
    pub opted_in_orgs: Vec<OrgId>,
    pub peers: Vec<Peer>,
}

impl From<Status> for FederationStatus {
    fn from(Status { identity, head, orgs, peers }: Status) -> Self {
        let (url, fingerprint) = identity.map(|it| (it.url, it.fingerprint)).unwrap_or_default();
        Self {
            url,
            fingerprint,
            head,
            opted_in_orgs: orgs,
            peers: peers.into_iter().map(|it| Peer::new(it, head)).collect(),
        }
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct ParticipationRequest {
    pub opted_in: bool,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Participation {
    pub opted_in: bool,
    /// The peers that the org's published memories go to, or would.
    pub recipients: Vec<String>,
}

impl From<cg_service::federation::Participation> for Participation {
    fn from(it: cg_service::federation::Participation) -> Self {
        Self { opted_in: it.is_opted_in, recipients: it.recipients }
    }
}
