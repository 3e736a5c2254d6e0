//! Writes the result of a merge. A batch and its cursor commit in one transaction, across all the orgs affected.

use std::collections::{BTreeMap, HashMap};

use cg_domain::{
    Error, Result,
    core::ids::{MemoryId, OrgId, PeerId},
    federation::{Peer, PeerState, PublicKey},
    memories::Memory,
};
use cg_service::{
    clock,
    federation::{self, Committed},
};
use cg_sql::{
    Db, TenantTx,
    db::{logs, tenants},
    federation::{peers, replicas},
    memories,
    payments::ledger,
};

use crate::{
    Federation,
    merge::{self, Changes, Plan, ReplicaState},
};

const ERASED_AT_ONCE: i64 = 500;

/// A batch that has passed every check.
pub struct Checked {
    /// The key that signed the batch.
    pub key: PublicKey,
    pub plan: Plan,
    pub memories: HashMap<MemoryId, Memory>,
}

impl Federation {
    /// Changes a peer's row under its lock.
    pub(crate) async fn amend(&self, db: &Db, id: PeerId, change: impl FnOnce(&mut Peer)) -> Result<Peer> {
        let tx = db.begin_across_orgs().await?;
        let mut peer = peers::lock(&tx, id).await?.ok_or_else(PeerId::not_found)?;
        change(&mut peer);
        peers::save(&tx, &peer).await?;
        tx.commit().await.map(|()| peer)
    }

    /// Returns the updated peer, or `None` if the peer has changed since the batch was requested.
    pub(crate) async fn apply(&self, asked: &Peer, checked: Checked, is_recognised: bool) -> Result<Option<Peer>> {
        let Checked { key, plan, memories } = checked;
        let _permit = self.writing.acquire().await;
        let tx = federation::parts(&self.service).background_db.begin_across_orgs().await?;
        let place = |it: &Peer| (it.revision, it.cursor.round, it.cursor.seq);
        let Some(mut peer) = peers::lock(&tx, asked.id).await?.filter(|now| place(now) == place(asked)) else {
            return tx.commit().await.map(|()| None);
        };
        if plan.cursor.round != peer.cursor.round {
            tracing::info!(
                "reading {} again from the start, since its log is no longer the one that was read",
                peer.url
            );
            peer.held.skipped = 0;
        }
        let mut changes = Changes::erasing(Vec::new(), peer.held);
        if !plan.outcomes.is_empty() {
            let replicas =
                replicas::among(&tx, &Vec::from_iter(plan.outcomes.keys().copied())).await?.into_iter().collect();
            let orgs = replicas::orgs(&tx, peer.id).await?.into_iter().collect();
            changes = merge::settle(&plan, ReplicaState { replicas, orgs, held: peer.held, bytes_max: peer.bytes_max });
        }
        // The peer's own requests may have revealed a newer key meanwhile.
        peer.key = if peer.key == asked.key { key } else { peer.key };
        (peer.cursor.has_stale, peer.head) =
            (peer.cursor.has_stale || plan.cursor.round != peer.cursor.round, plan.head);
        (peer.cursor.seq, peer.cursor.bookmark, peer.cursor.round) =
            (plan.cursor.seq, plan.cursor.bookmark, plan.cursor.round);
        peer.heard_at = Some(clock::now());
        if is_recognised {
            (peer.failures, peer.failure, peer.retry_at) = (0, None, None);
        }
        self.write(tx, &mut peer, &changes, &memories).await.map(|()| Some(peer))
    }

    /// Erases the replicas that the latest sync round did not send again. Then deletes a peer that is being removed.
    pub(crate) async fn sweep(&self, db: &Db, id: PeerId) -> Result<()> {
        let mut has_made_room = false;
        loop {
            let _permit = self.writing.acquire().await;
            let tx = db.begin_across_orgs().await?;
            let is_due =
                |it: &Peer| it.state == PeerState::Removing || (it.cursor.has_stale && it.cursor.seq == it.head);
            let Some(mut peer) = peers::lock(&tx, id).await?.filter(is_due) else { return tx.commit().await };
            let stale = replicas::stale(&tx, &peer, ERASED_AT_ONCE).await?;
            if stale.is_empty() && peer.state == PeerState::Removing {
                peers::delete(&tx, id).await?;
                return tx.commit().await;
            }
            peer.cursor.has_stale = !stale.is_empty();
            has_made_room |= peer.cursor.has_stale;
            // Memories that were skipped while stale replicas used up the quota may fit now.
            if has_made_room && stale.is_empty() && peer.held.skipped > 0 {
                peer.read_again();
                peer.revision += 1;
            }
            let changes = Changes::erasing(stale, peer.held);
            self.write(tx, &mut peer, &changes, &HashMap::new()).await?;
        }
    }

    async fn write(
        &self,
        mut tx: TenantTx,
        peer: &mut Peer,
        changes: &Changes,
        arrived: &HashMap<MemoryId, Memory>,
    ) -> Result<()> {
        let mut by_org = BTreeMap::<&OrgId, (Vec<MemoryId>, Vec<&Memory>)>::new();
        changes.erased.iter().for_each(|(id, replica)| by_org.entry(&replica.org).or_default().0.push(*id));
        for id in &changes.stored {
            let memory = arrived.get(id).ok_or_else(|| Error::not_found("body"))?;
            by_org.entry(&memory.access_attrs.owner.org).or_default().1.push(memory);
        }
        peer.held = changes.held;
        peers::save(&tx, peer).await?;
        if !changes.erased.is_empty() {
            let gone = changes.erased.iter().map(|(id, _)| *id).filter(|id| !changes.relabelled.contains(id));
            replicas::delete(&tx, &Vec::from_iter(gone)).await?;
        }
        if !changes.confirmed.is_empty() {
            replicas::save(&tx, peer, &changes.confirmed).await?;
        }
        // Every erasure comes first, since a memory may return under another org. Every org is locked before the
        // exchange log is, as all writers do.
        let mut logged = Vec::new();
        for (org, (erased, _)) in &by_org {
            tx.act_for(org).await?;
            tenants::create_if_missing(&tx, clock::now()).await?;
            tenants::lock(&tx).await?;
            logged.push(if erased.is_empty() { Vec::new() } else { replicas::erase_memories(&tx, erased).await? });
        }
        for ((org, (_, stored)), log) in by_org.iter().zip(&mut logged).filter(|((_, it), _)| !it.1.is_empty()) {
            tx.act_for(org).await?;
            log.extend(memories::insert(&tx, stored).await?);
            for memory in stored {
                for earlier in changes.bought_as.get(&memory.id).into_iter().flatten() {
                    ledger::entitle_to_successor(&tx, *earlier, memory.id).await?;
                }
            }
        }
        let mut committed = Vec::new();
        for ((org, (_, stored)), log) in by_org.iter().zip(&logged).filter(|(_, log)| !log.is_empty()) {
            tx.act_for(org).await?;
            committed.push((*org, Committed { memories: stored.len(), head: logs::append(&tx, log).await? }));
        }
        tx.commit().await?;
        committed.into_iter().for_each(|(org, committed)| federation::note_commit(&self.service, org, committed));
        Ok(())
    }
}
