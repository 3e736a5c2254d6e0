//! Federation: the stored state of each peer instance, and filters on what is exchanged with it.

mod publication;

pub use publication::{Publication, local_id};
use serde::{Deserialize, Serialize};

pub use crate::sessions::chain::PublicKey;
use crate::{
    Code, Result,
    core::{
        ids::{OrgId, PeerId},
        limits,
        time::Timestamp,
    },
    identity::keys,
    named_enum,
    text::terms,
};

pub const PEERS_MAX: usize = 100;
pub const PEER_BYTES_DEFAULT: i64 = 1 << 30;
pub const PEER_ORGS_MAX: usize = 5_000;

/// A key rotation: the previous key's signature on the key that replaces it.
#[derive(Debug, Clone, Copy)]
pub struct Succession {
    pub previous: PublicKey,
    pub next: PublicKey,
    pub signature: [u8; 64],
}

named_enum! {
    EntryKind {
        Publish = "publish",
        Update = "update",
        Retract = "retract",
    }
}

named_enum! {
    PeerState {
        Active = "active",
        Paused = "paused",
        Removing = "removing",
    }
}

named_enum! {
    /// Why an exchange with a peer failed.
    #[schema(as = PeerFault)]
    Fault {
        Unreachable = "unreachable",
        NotAPeer = "not_a_peer",
        Refused = "refused",
        KeyChanged = "key_changed",
        BadSignature = "bad_signature",
        Replay = "replay",
        Gap = "gap",
        TooLarge = "too_large",
        UnknownProtocol = "unknown_protocol",
        ForeignOrigin = "foreign_origin",
        Malformed = "malformed",
        Internal = "internal",
    }
}

impl Fault {
    pub fn because(self, message: impl Into<String>) -> Failure {
        Failure { fault: self, message: message.into() }
    }
}

/// Stored as JSON, under these names.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failure {
    pub fault: Fault,
    pub message: String,
}

impl From<crate::Error> for Failure {
    fn from(error: crate::Error) -> Self {
        Fault::Internal.because(error.message)
    }
}

/// Which publications are exchanged with a peer. An empty list admits all. Stored as JSON, under these names.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Filter {
    pub orgs: Vec<String>,
    pub topics: Vec<String>,
}

impl Filter {
    pub fn parse(orgs: &[String], topics: &[String]) -> Result<Self> {
        limits::labels("orgs", orgs)?;
        limits::labels("topics", topics)?;
        let topic = |topic: &String| match limits::name("topics", topic)? {
            topic if terms::of_query(topic).is_empty() => {
                Err(Code::BrokenRule.at("topics", "must each have a word that carries meaning"))
            }
            topic => Ok(topic.to_owned()),
        };
        Ok(Self {
            orgs: orgs.iter().map(|org| Ok(OrgId::parse("orgs", org)?.to_string())).collect::<Result<_>>()?,
            topics: topics.iter().map(topic).collect::<Result<_>>()?,
        })
    }

    /// A memory is on a topic if it has all of the topic's words. For a priced memory, only the description counts.
    pub fn matcher(&self) -> impl Fn(&Publication) -> bool + '_ {
        let topics: Vec<_> = self.topics.iter().map(|topic| terms::bag(topic).counts).collect();
        let is_on_topic = move |content: &str| {
            topics.is_empty() || {
                let words = terms::bag(content).counts;
                topics.iter().any(|topic| topic.keys().all(|term| words.contains_key(term)))
            }
        };
        move |it| {
            (self.orgs.is_empty() || self.orgs.contains(&it.org_id))
                && is_on_topic(if it.price.is_free() { &it.content } else { &it.description })
        }
    }
}

/// How far this instance has read a peer's log.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Cursor {
    pub seq: i64,
    /// The peer's token for this position, from which it can tell whether its log has been replaced.
    pub bookmark: String,
    /// How often the log has been reread from the start. Each replica records the last round that delivered it.
    pub round: i32,
    /// Whether replicas from earlier rounds may still need deleting.
    pub has_stale: bool,
}

impl Cursor {
    pub fn restarted(&self) -> Self {
        Self { seq: 0, bookmark: String::new(), round: self.round.wrapping_add(1), has_stale: true }
    }
}

/// How much of a peer's data this instance stores.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct ReplicaCounts {
    pub memories: i64,
    pub bytes: i64,
    /// Memories that were skipped in this round because a storage limit was reached.
    pub skipped: i64,
}

/// The local copy of one of a peer's memories.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Replica {
    pub org: OrgId,
    /// The digest of the whole publication.
    pub digest: keys::KeyDigest,
    pub text_digest: keys::KeyDigest,
    pub bytes: i64,
}

#[derive(Debug, Clone)]
pub struct Peer {
    pub id: PeerId,
    pub url: String,
    pub key: PublicKey,
    pub state: PeerState,
    pub send: Filter,
    pub accept: Filter,
    pub bytes_max: i64,
    /// Incremented by each change that the operator makes, which cancels a pull in progress.
    pub revision: i32,
    pub cursor: Cursor,
    /// The head of the peer's log when it last answered.
    pub head: i64,
    pub held: ReplicaCounts,
    pub heard_at: Option<Timestamp>,
    /// How many pulls have failed in a row.
    pub failures: i32,
    pub failure: Option<(Failure, Timestamp)>,
    pub retry_at: Option<Timestamp>,
    /// The peer's last request that this instance refused.
    pub refusal: Option<(Failure, Timestamp)>,
    /// The peer's last request that this instance accepted.
    pub last_pull: Option<Pulled>,
    pub created_at: Timestamp,
}

impl Peer {
    /// Starts a new round. The head stays ahead of the cursor, so no stale replica is deleted before the peer answers.
    pub fn read_again(&mut self) {
        (self.cursor, self.head, self.held.skipped) = (self.cursor.restarted(), self.head.max(1), 0);
    }
}

/// A peer's request for this instance's log.
#[derive(Debug, Clone)]
pub struct Pulled {
    pub nonce: String,
    pub after: i64,
    pub at: Timestamp,
}
