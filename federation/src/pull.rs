//! Pulls from each peer in its own task, so that a dead or slow peer delays no other.

use std::{collections::HashMap, sync::Arc, time::Duration};

use cg_domain::{
    Result,
    core::ids::PeerId,
    federation::{Failure, Fault, Peer, PeerState},
};
use cg_service::{clock, federation, live, recall};
use cg_sql::{db::instance, federation::peers};
use chrono::TimeDelta;
use reqwest::Client;
use tokio::{task::JoinHandle, time::Instant};

use crate::{
    Federation,
    apply::Checked,
    client::{Reply, call, signed},
    identity::successor,
    merge::{self, BatchRequest},
    protocol::{self, Batch, PULL_PATH, Pull, VERSION, WAIT_SECONDS_MAX},
    signature::{self, Message},
};

const SUPERVISION_INTERVAL: Duration = Duration::from_millis(500);
/// The lease only saves work: a batch that two nodes pull is still written once.
const LEASE_SECONDS: f64 = 3.0;
const BACKOFF_SECONDS_MAX: i64 = 60;
/// The minimum time between pulls, after a pull that caught up and after one that brought nothing.
const PACE: Duration = Duration::from_millis(25);
const IDLE_PACE: Duration = Duration::from_millis(250);

/// Each pull task, with the revision of the peer that it was started for.
type Tasks = HashMap<PeerId, (i32, JoinHandle<()>)>;

impl Federation {
    pub(crate) async fn peers(&self) -> Result<Vec<Peer>> {
        let peers = peers::list(&federation::parts(&self.service).background_db.system().await?).await?;
        recall::set_has_peers(&self.service, !peers.is_empty());
        Ok(peers)
    }

    pub(crate) async fn supervise(self: Arc<Self>) {
        let mut tasks = Tasks::new();
        while !live::is_stopping(&self.service) {
            if let Err(error) = self.reconcile_tasks(&mut tasks).await {
                tracing::debug!("the peers will be looked at again: {error}");
            }
            let _or_it_is_time_to_look =
                tokio::time::timeout(SUPERVISION_INTERVAL, self.peers_changed.notified()).await;
        }
        tasks.into_values().for_each(|(_, task)| task.abort());
    }

    async fn reconcile_tasks(self: &Arc<Self>, tasks: &mut Tasks) -> Result<()> {
        let parts = federation::parts(&self.service);
        let mut due = self.peers().await?;
        due.retain(|peer| match peer.state {
            PeerState::Active => self.url.is_some() && peer.retry_at.is_none_or(|at| at <= clock::now()),
            state => state == PeerState::Removing,
        });
        if !due.is_empty()
            && !instance::lease_pulling(&parts.background_db.system().await?, parts.node, LEASE_SECONDS).await?
        {
            due.clear();
        }
        let is_over = |id: &PeerId, (revision, task): &mut (i32, JoinHandle<()>)| {
            task.is_finished() || !due.iter().any(|peer| (peer.id, peer.revision) == (*id, *revision))
        };
        tasks.extract_if(is_over).for_each(|(_, (_, task))| task.abort());
        for peer in due {
            tasks.entry(peer.id).or_insert_with(|| (peer.revision, actix::spawn(Arc::clone(self).follow(peer))));
        }
        Ok(())
    }

    async fn follow(self: Arc<Self>, peer: Peer) {
        let db = federation::parts(&self.service).background_db;
        let id = peer.id;
        let revision = peer.revision;
        let url = peer.url.clone();
        let outcome = match peer.state {
            PeerState::Removing => self.sweep(db, id).await.map_err(Failure::from),
            _ => self.keep_pulling(peer).await,
        };
        let Err(failure) = outcome else { return };
        let back_off = |peer: &mut Peer| {
            if peer.revision != revision {
                return;
            }
            if peer.failure.as_ref().is_none_or(|(last, _)| last.fault != failure.fault) {
                tracing::warn!("cannot pull from {url}: {}", failure.message);
            }
            let now = clock::now();
            let delay = (1 << peer.failures.min(6)).min(BACKOFF_SECONDS_MAX);
            (peer.failure, peer.retry_at) = (Some((failure.clone(), now)), Some(now + TimeDelta::seconds(delay)));
            peer.failures = peer.failures.saturating_add(1);
        };
        let _else_it_is_tried_again_sooner = self.amend(db, id, back_off).await;
    }

    /// Ends at the first failure, or when the peer's row is no longer as this task left it.
    async fn keep_pulling(&self, mut peer: Peer) -> Result<(), Failure> {
        let db = federation::parts(&self.service).background_db;
        let client = self.client_for(&peer.url)?;
        // The first reply comes at once, so that the status shows the peer to be up.
        let mut wait_seconds = 0;
        loop {
            let started = Instant::now();
            let (status, checked) = self.pull(&client, &peer, wait_seconds).await?;
            let Some(now) = self.apply(&peer, checked, status == 200).await? else { return Ok(()) };
            let is_caught_up = now.cursor.seq == now.head;
            if is_caught_up && now.cursor.has_stale {
                self.sweep(db, peer.id).await?;
            }
            if status != 200 {
                let advice = format!("its operator must run `cg federation add {}`", self.url()?);
                return Err(Fault::NotAPeer.because(format!("it does not have this instance as a peer; {advice}")));
            }
            if is_caught_up {
                let is_idle = wait_seconds > 0 && now.cursor.seq == peer.cursor.seq;
                tokio::time::sleep_until(started + if is_idle { IDLE_PACE } else { PACE }).await;
            }
            (peer, wait_seconds) = (now, WAIT_SECONDS_MAX);
        }
    }

    async fn pull(&self, client: &Client, peer: &Peer, wait_seconds: u8) -> Result<(u16, Checked), Failure> {
        let parts = federation::parts(&self.service);
        let origin = self.url()?.to_owned();
        let (key, successions) = self.signer(&parts.background_db.system().await?).await?;
        let after = peer.cursor.seq;
        let bookmark = peer.cursor.bookmark.clone();
        let pull = Pull { protocol: VERSION, origin: origin.clone(), successions, after, bookmark, wait_seconds };
        let (request, nonce) = signed(client, &key, &format!("{}{PULL_PATH}", peer.url), &pull);
        let reply = call(request).await?;
        if reply.status != 200 && (reply.status != 403 || reply.headers.are_absent()) {
            return Err(reply.refusal());
        }
        let status = reply.status;
        let peer = peer.clone();
        let checked = parts.compute.over(reply.body.len(), move || check(&origin, &peer, &nonce, &reply)).await??;
        Ok((status, checked))
    }
}

fn check(own_url: &str, peer: &Peer, nonce: &str, reply: &Reply) -> Result<Checked, Failure> {
    let batch: Batch = protocol::parse(&reply.body)?;
    let now = clock::now();
    let key = successor(peer.key, &batch.successions);
    signature::verify(key, Message::Reply(reply.status), &reply.headers, &reply.body, now)?;
    let asked = BatchRequest { own_url, peer_url: &peer.url, nonce, cursor: &peer.cursor, accept: &peer.accept };
    let (plan, bodies) = merge::check(&asked, batch)?;
    let memories = bodies.into_iter().map(|(id, body)| Ok((id, body.into_memory(&peer.url, id, now)?)));
    Ok(Checked { key, plan, memories: memories.collect::<Result<_>>()? })
}
