//! Which faults a seed injects, in which order and for how long, and how each is brought about and undone.

use std::{thread::sleep, time::Duration};

use anyhow::{Context, Result, ensure};
use rustix::process::Signal;

use super::{
    cluster::{Cluster, NODES, Part},
    ledger::{Count, Ledger},
    relay::Mode,
};
use crate::{dice::Dice, wait};

const PAIRS: usize = 3;
const HOLD_MS_MIN: usize = 200;
const HOLD_MS_SPREAD: usize = 600;
/// Added to a pause, so that it outlasts a client's first try and a node's one-second Meilisearch timeout.
const PAUSE_EXTRA: Duration = Duration::from_millis(800);
/// Longer than every lease, and than Postgres's timeout for an idle transaction.
const LONG_PAUSE: Duration = Duration::from_secs(35);
/// What each node must acknowledge after a step, before the next.
const RECOVERY_WRITES: usize = 4;
const DISK_FULL: &str = "No space left on device";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum FaultKind {
    Kill,
    Pause,
    Cut,
    LoseReplies,
    FillDisk,
}

#[derive(Debug, Clone, Copy)]
struct Fault(FaultKind, Part);

#[derive(Debug)]
pub struct Step {
    /// Injected together, on different parts, listed in the parts' start order.
    faults: Vec<Fault>,
    hold: Duration,
}

/// Every fault by itself, and a few pairs.
pub fn draw(dice: &mut Dice, can_fill_disk: bool) -> Vec<Step> {
    let mut faults = Vec::from_iter(can_fill_disk.then_some(Fault(FaultKind::FillDisk, Part::Postgres)));
    for kind in [FaultKind::Kill, FaultKind::Pause, FaultKind::Cut, FaultKind::LoseReplies] {
        let parts = [Part::Postgres, Part::Valkey, Part::Meilisearch, Part::Node(dice.below(NODES))];
        faults.extend(parts.map(|part| Fault(kind, part)));
    }
    let mut groups = Vec::from_iter(faults.iter().map(|fault| vec![*fault]));
    while groups.len() < faults.len() + PAIRS {
        if let Some((first, second)) = dice.pick(&faults).zip(dice.pick(&faults)).filter(|(a, b)| a.1 < b.1) {
            groups.push(vec![*first, *second]);
        }
    }
    dice.shuffle(&mut groups);
    let step = |faults: Vec<Fault>| {
        let extra = if faults.iter().any(|fault| fault.0 == FaultKind::Pause) { PAUSE_EXTRA } else { Duration::ZERO };
        Step { faults, hold: extra + Duration::from_millis((HOLD_MS_MIN + dice.below(HOLD_MS_SPREAD)) as u64) }
    };
    groups.into_iter().map(step).collect()
}

/// A long pause of each node, and of Postgres.
pub fn long_pauses() -> impl Iterator<Item = Step> {
    let parts = (0..NODES).map(Part::Node).chain([Part::Postgres]);
    parts.map(|part| Step { faults: vec![Fault(FaultKind::Pause, part)], hold: LONG_PAUSE })
}

/// Kills the primary while clients write, and promotes its synchronous standby.
pub fn fail_over(cluster: &mut Cluster, ledger: &Ledger) -> Result<()> {
    cluster.add_synchronous_standby()?;
    recover(cluster, ledger)?;
    cluster.fail_over()?;
    ledger.add(Count::Faults, 1);
    recover(cluster, ledger).context("after the failover")
}

impl Step {
    pub fn run(&self, cluster: &mut Cluster, ledger: &Ledger) -> Result<()> {
        self.inject(cluster, ledger).and_then(|()| recover(cluster, ledger)).with_context(|| format!("at {self:?}"))
    }

    fn inject(&self, cluster: &mut Cluster, ledger: &Ledger) -> Result<()> {
        let refusals = cluster.times_logged(Part::Postgres, DISK_FULL)?;
        self.faults.iter().try_for_each(|fault| fault.begin(cluster))?;
        // A single fault lasts until it has had its effect. In a pair, one fault may prevent the other's effect.
        match *self.faults.as_slice() {
            [Fault(FaultKind::Kill | FaultKind::Pause, Part::Node(_))] => cluster.end_job_leases()?,
            [Fault(FaultKind::LoseReplies, part)] => {
                wait::until("a reply is lost", || Ok(cluster.server(part)?.relay.lost_replies() > 0))?;
            }
            [Fault(FaultKind::FillDisk, part)] => wait::until("Postgres runs out of space", || {
                cluster.disk.fill()?;
                Ok(cluster.times_logged(part, DISK_FULL)? > refusals)
            })?,
            _ => {}
        }
        sleep(self.hold);
        ledger.add(Count::Faults, self.faults.len());
        self.faults.iter().try_for_each(|fault| fault.end(cluster))
    }
}

impl Fault {
    fn begin(self, cluster: &mut Cluster) -> Result<()> {
        let Self(kind, part) = self;
        match kind {
            FaultKind::Kill => cluster.process(part)?.kill()?,
            FaultKind::Pause => cluster.process(part)?.signal(Signal::STOP)?,
            FaultKind::Cut => cluster.server(part)?.relay.set(Mode::Cut),
            FaultKind::LoseReplies => cluster.server(part)?.relay.set(Mode::Losing(match part {
                Part::Postgres | Part::Standby => "COMMIT",
                Part::Valkey => "\r\n",
                Part::Meilisearch | Part::Node(_) => "HTTP/1.1 2",
            })),
            FaultKind::FillDisk => cluster.disk.fill()?,
        }
        Ok(())
    }

    fn end(self, cluster: &mut Cluster) -> Result<()> {
        let Self(kind, part) = self;
        match kind {
            FaultKind::Kill => cluster.bring_up(part)?,
            FaultKind::Pause => cluster.process(part)?.signal(Signal::CONT)?,
            FaultKind::Cut | FaultKind::LoseReplies => cluster.server(part)?.relay.set(Mode::Open),
            FaultKind::FillDisk => cluster.disk.free().and_then(|()| cluster.bring_up(part))?,
        }
        Ok(())
    }
}

/// Nodes must recover from every fault without a restart.
fn recover(cluster: &mut Cluster, ledger: &Ledger) -> Result<()> {
    let writes = |node| ledger.count(Count::WritesAt(node));
    let targets = Vec::from_iter((0..NODES).map(|node| (node, writes(node) + RECOVERY_WRITES)));
    wait::until("every node acknowledges writes again", || {
        // A full disk can end Postgres a moment after it has answered.
        cluster.process(Part::Postgres)?.start_if_ended()?;
        for node in (0..NODES).map(Part::Node) {
            ensure!(!cluster.process(node)?.has_ended()?, "a node ended by itself: {}", cluster.last_words(node));
        }
        Ok(targets.iter().all(|(node, target)| writes(*node) >= *target))
    })
}
