//! Starts due webhooks, compacts and dreams. Each runs as its own task, with limits for each receiver and each org, so
//! one that hangs delays no other.

use std::{collections::HashMap, hash::Hash, sync::Arc};

use cg_actors::clock;
use cg_domain::{Result, core::ids::OrgId};
use cg_sql::db::jobs;
use chrono::TimeDelta;
use parking_lot::Mutex;

use super::job_runner::attempt;
use crate::{Service, live, scheduler::Step};

const PER_RECEIVER_MAX: usize = 4;
const PER_ORG_MAX: usize = 64;
const PER_NODE_MAX: usize = 1_024;
/// How many due jobs a step considers. It starts one for each lane, so an org can exceed its limit by this many.
const CANDIDATES_MAX: i64 = 32;
/// How much longer than the webhook timeout a lease lasts.
const LEASE_MARGIN: TimeDelta = TimeDelta::seconds(10);

/// The lane and the org of each running job.
#[derive(Default)]
pub struct RunningJobs(Mutex<Vec<(i64, OrgId)>>);

pub(super) async fn run_once(service: &Arc<Service>) -> Result<Step> {
    let running = service.node.running_jobs.0.lock().clone();
    if running.len() >= PER_NODE_MAX {
        return Ok(Step::Done);
    }
    let lanes = keys_at_limit(running.iter().map(|(lane, _)| *lane), PER_RECEIVER_MAX);
    let orgs = keys_at_limit(running.into_iter().map(|(_, org)| org), PER_ORG_MAX);
    let now = clock::now();
    let lease = (now, now + live::webhook_timeout(service) + LEASE_MARGIN);
    let due =
        jobs::lease_in_lanes(&service.background_db.system().await?, lease, (&lanes, &orgs), CANDIDATES_MAX).await?;
    let step = if due.is_empty() { Step::Done } else { Step::More };
    for (job, payload) in due {
        let service = Arc::clone(service);
        let entry = (job.lane.unwrap_or_default(), job.owner.org.clone());
        service.node.running_jobs.0.lock().push(entry.clone());
        actix::spawn(async move {
            let _retried_when_the_lease_ends = attempt(&service, job, payload).await;
            let mut running = service.node.running_jobs.0.lock();
            running.iter().position(|it| *it == entry).map(|at| running.swap_remove(at));
            service.scheduler.lane_job_queued.notify_one();
        });
    }
    Ok(step)
}

fn keys_at_limit<K: Clone + Eq + Hash>(keys: impl Iterator<Item = K>, limit: usize) -> Vec<K> {
    let mut counts = HashMap::<K, usize>::new();
    keys.for_each(|key| *counts.entry(key).or_default() += 1);
    counts.into_iter().filter(|(_, count)| *count >= limit).map(|(key, _)| key).collect()
}
