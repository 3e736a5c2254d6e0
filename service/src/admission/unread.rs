//! Counts the bytes of replies that clients have yet to read, which is memory that the node cannot free.

use std::{collections::HashMap, sync::Arc};

use cg_domain::{Code, Error, Result, core::ids::OrgId};
use parking_lot::Mutex;

/// Past this, an org is refused the large replies that it can ask for again. Past twice this, every request.
const ORG_BYTES_MAX: usize = 64 << 20;
/// Past this on the whole node, each org may have only one unread reply.
const NODE_BYTES_MAX: usize = 256 << 20;

#[derive(Debug, Clone, Default)]
pub struct UnreadReplies(Arc<Mutex<HashMap<OrgId, usize>>>);

/// A reply that counts as unread until this is dropped.
#[derive(Debug)]
pub struct UnreadReply {
    all: UnreadReplies,
    org: OrgId,
    bytes: usize,
}

impl Drop for UnreadReply {
    fn drop(&mut self) {
        let mut all = self.all.0.lock();
        let left = all.remove(&self.org).unwrap_or(0) - self.bytes;
        all.extend((left > 0).then(|| (self.org.clone(), left)));
    }
}

impl UnreadReplies {
    pub fn bytes(&self) -> usize {
        self.0.lock().values().sum()
    }

    fn bytes_of(&self, org: &OrgId) -> usize {
        self.0.lock().get(org).copied().unwrap_or(0)
    }

    pub fn must_admit(&self, org: &OrgId) -> Result<()> {
        if self.bytes_of(org) > 2 * ORG_BYTES_MAX { Err(too_many()) } else { Ok(()) }
    }

    /// Only a reply that `can_be_repeated` is ever refused, and never to an org that reads its replies.
    pub fn add(&self, org: &OrgId, bytes: usize, can_be_repeated: bool) -> Result<UnreadReply> {
        let waiting = self.bytes_of(org);
        if can_be_repeated && waiting > 0 && (waiting + bytes > ORG_BYTES_MAX || self.bytes() > NODE_BYTES_MAX) {
            return Err(too_many());
        }
        *self.0.lock().entry(org.clone()).or_default() += bytes;
        Ok(UnreadReply { all: self.clone(), org: org.clone(), bytes })
    }
}

fn too_many() -> Error {
    Code::QueueFull.because("too many replies wait for this org's clients to read them").retry_after(1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_org_past_its_limit_is_refused() {
        let replies = UnreadReplies::default();
        let _waiting = replies.add(&OrgId::stored("loud"), ORG_BYTES_MAX, true).unwrap();
        assert_eq!(["loud", "quiet"].map(|org| replies.add(&OrgId::stored(org), 1, true).is_ok()), [false, true]);
    }

    #[test]
    fn the_reply_to_a_write_is_never_refused() {
        let replies = UnreadReplies::default();
        let waiting = [(); 3].map(|()| replies.add(&OrgId::stored("loud"), ORG_BYTES_MAX, false));
        assert!(waiting.iter().all(Result::is_ok));
    }

    #[test]
    fn an_org_past_twice_its_limit_is_not_admitted() {
        let replies = UnreadReplies::default();
        let _waiting = [(); 3].map(|()| replies.add(&OrgId::stored("loud"), ORG_BYTES_MAX, false));
        assert!(replies.must_admit(&OrgId::stored("loud")).is_err());
    }

    #[test]
    fn a_reply_stops_counting_once_it_is_read() {
        let replies = UnreadReplies::default();
        drop(replies.add(&OrgId::stored("loud"), 7, true));
        assert_eq!(replies.bytes(), 0);
    }
}
