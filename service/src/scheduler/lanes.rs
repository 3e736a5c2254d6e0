//! Runs a worker for several orgs in parallel, round-robin, so that one slow org delays no other. A turn is one batch
//! of one org's work.

use std::{
    cell::RefCell,
    collections::{HashMap, VecDeque},
    rc::Rc,
    sync::Arc,
    time::{Duration, Instant},
};

use cg_domain::{Result, core::ids::OrgId};
use tokio::sync::Notify;

use super::{Step, repeat};
use crate::Service;

/// An org that has had no turn for this long counts as one that never had any.
const REMEMBERED: Duration = Duration::from_secs(60);

pub(crate) struct Lanes {
    pub name: &'static str,
    /// How many orgs have a turn at once.
    pub count: usize,
    pub wake: Arc<Notify>,
    pub pause: Duration,
}

struct Queue<T> {
    waiting: VecDeque<(OrgId, T)>,
    /// When each org may have its next turn. `None` during one.
    ready_at: HashMap<OrgId, Option<Instant>>,
    busy_lanes: usize,
}

impl<T> Queue<T> {
    /// The org that has waited longest comes first. Work that was listed before the org's last turn ended is stale.
    fn refill(&mut self, mut due: Vec<(OrgId, T)>, listed_at: Instant) {
        self.ready_at.retain(|_, at| at.is_none_or(|at| at.elapsed() < REMEMBERED));
        due.retain(|(org, _)| self.ready_at.get(org).is_none_or(|at| at.is_some_and(|at| at <= listed_at)));
        due.sort_by_key(|(org, _)| self.ready_at.get(org).copied());
        self.waiting = due.into();
    }

    fn take(&mut self) -> Option<(OrgId, T)> {
        self.waiting.pop_front().inspect(|(org, _)| _ = self.ready_at.insert(org.clone(), None))
    }
}

impl Lanes {
    /// `due` lists the orgs that have work, each with what its `turn` needs to know.
    pub fn start<T: 'static>(
        self,
        service: &Arc<Service>,
        due: impl AsyncFn(&Service) -> Result<Vec<(OrgId, T)>> + 'static,
        turn: impl AsyncFn(&Service, &OrgId, T) -> Result<Step> + Copy + 'static,
    ) {
        let queue = Rc::new(RefCell::new(Queue { waiting: VecDeque::new(), ready_at: HashMap::new(), busy_lanes: 0 }));
        let lanes = Rc::new(self);
        let shared = Arc::clone(service);
        repeat(service, lanes.name, Arc::clone(&lanes.wake), lanes.pause, async move |service| {
            let listed_at = Instant::now();
            let listed = due(service).await?;
            let mut state = queue.borrow_mut();
            state.refill(listed, listed_at);
            for _ in 0..state.waiting.len().min(lanes.count - state.busy_lanes) {
                state.busy_lanes += 1;
                actix::spawn(Rc::clone(&lanes).work(Arc::clone(&shared), Rc::clone(&queue), turn));
            }
            Ok(Step::Done)
        });
    }

    async fn work<T>(
        self: Rc<Self>,
        service: Arc<Service>,
        queue: Rc<RefCell<Queue<T>>>,
        turn: impl AsyncFn(&Service, &OrgId, T) -> Result<Step>,
    ) {
        let take = || queue.borrow_mut().take().filter(|_| !service.scheduler.is_stopped());
        let mut has_more = false;
        while let Some((org, work)) = take() {
            let outcome = turn(&service, &org, work).await;
            has_more |= matches!(outcome, Ok(Step::More));
            let pause = outcome.inspect_err(|error| tracing::debug!("{} will be tried again: {error}", self.name));
            let ready_at = Instant::now() + pause.map_or(self.pause, |_| Duration::ZERO);
            queue.borrow_mut().ready_at.insert(org, Some(ready_at));
        }
        queue.borrow_mut().busy_lanes -= 1;
        if has_more {
            self.wake.notify_one();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn order(ready_at: &[(&str, Option<Instant>)], due: &[&str], listed_at: Instant) -> Vec<String> {
        let ready_at = ready_at.iter().map(|(org, at)| (OrgId::stored(org), *at)).collect();
        let mut queue = Queue { waiting: VecDeque::new(), ready_at, busy_lanes: 0 };
        queue.refill(due.iter().map(|org| (OrgId::stored(org), ())).collect(), listed_at);
        std::iter::from_fn(|| queue.take()).map(|(org, ())| org.to_string()).collect()
    }

    #[test]
    fn an_org_that_has_just_had_a_turn_comes_last() {
        let now = Instant::now();
        assert_eq!(order(&[("loud", Some(now))], &["loud", "quiet"], now), ["quiet", "loud"]);
    }

    #[test]
    fn an_org_has_one_turn_at_a_time() {
        assert_eq!(order(&[("loud", None)], &["loud", "quiet"], Instant::now()), ["quiet"]);
    }
}
