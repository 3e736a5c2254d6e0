//! Starts an actor for a key on demand, bounds the work that waits for it, and stops it when it is idle.

use std::{
    collections::HashMap,
    hash::{BuildHasher, Hash, RandomState},
    sync::Arc,
    time::{Duration, Instant},
};

use actix::{Actor, Addr, ArbiterHandle, Context};
use cg_domain::{Code, Result};
use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

const ACTORS_MAX: usize = 20_000;

struct Entry<A: Actor> {
    address: Addr<A>,
    /// A mailbox's capacity bounds nothing, so each message carries permits from this.
    queue: Arc<Semaphore>,
    last_used: Instant,
}

pub struct Registry<K, A: Actor> {
    entries: Mutex<HashMap<K, Entry<A>>>,
    arbiters: Vec<ArbiterHandle>,
    placement: RandomState,
    queue_max: usize,
    create: Arc<dyn Fn(K) -> A + Send + Sync>,
}

impl<K: Clone + Eq + Hash + Send + 'static, A: Actor<Context = Context<A>>> Registry<K, A> {
    pub fn new(
        arbiters: Vec<ArbiterHandle>,
        queue_max: usize,
        create: impl Fn(K) -> A + Send + Sync + 'static,
    ) -> Self {
        Self { entries: Mutex::default(), arbiters, placement: RandomState::new(), queue_max, create: Arc::new(create) }
    }

    /// Returns the key's actor and reserves `places` in its queue. Keep the permit until the work is done.
    pub fn admit(&self, key: &K, places: usize) -> Result<(Addr<A>, OwnedSemaphorePermit)> {
        let mut entries = self.entries.lock();
        if entries.len() >= ACTORS_MAX && !entries.contains_key(key) {
            entries.retain(|_, entry| self.is_busy(entry));
            if entries.len() >= ACTORS_MAX {
                return Err(Code::Unavailable.because("this node is full; try again shortly").retry_after(1));
            }
        }
        let entry = entries.entry(key.clone()).or_insert_with(|| self.start(key));
        // An actor that panicked held nothing that Postgres lacks.
        if !entry.address.connected() {
            *entry = self.start(key);
        }
        entry.last_used = Instant::now();
        let permit = Arc::clone(&entry.queue).try_acquire_many_owned(places.min(self.queue_max) as u32);
        let full = |_| Code::QueueFull.because("too many writes are waiting; try again shortly").retry_after(1);
        Ok((entry.address.clone(), permit.map_err(full)?))
    }

    /// An actor stops when its last address is dropped. With no permit out, no work can be lost.
    pub fn evict(&self, idle_for: Duration) {
        self.entries.lock().retain(|_, entry| self.is_busy(entry) || entry.last_used.elapsed() < idle_for);
    }

    pub fn len(&self) -> usize {
        self.entries.lock().len()
    }

    pub fn is_idle(&self) -> bool {
        !self.entries.lock().values().any(|entry| self.is_busy(entry))
    }

    fn is_busy(&self, entry: &Entry<A>) -> bool {
        entry.queue.available_permits() < self.queue_max
    }

    fn start(&self, key: &K) -> Entry<A> {
        let arbiter = self.arbiters.get(self.placement.hash_one(key) as usize % self.arbiters.len());
        let create = Arc::clone(&self.create);
        let key = key.clone();
        let address = A::start_in_arbiter(arbiter.expect("the index is below the length"), move |_| create(key));
        Entry { address, queue: Arc::new(Semaphore::new(self.queue_max)), last_used: Instant::now() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Idle;

    impl Actor for Idle {
        type Context = Context<Self>;
    }

    /// Each queue has two places.
    fn registry() -> Registry<u8, Idle> {
        Registry::new(vec![actix::Arbiter::current()], 2, |_: u8| Idle)
    }

    #[test]
    fn a_full_queue_refuses_only_its_own_key() {
        actix::System::new().block_on(async {
            let registry = registry();
            let _filling = registry.admit(&1, 5).unwrap();
            assert_eq!(registry.admit(&1, 1).err().map(|error| error.code), Some(Code::QueueFull));
            assert!(registry.admit(&2, 1).is_ok());
        });
    }

    #[test]
    fn a_busy_actor_is_not_evicted() {
        actix::System::new().block_on(async {
            let registry = registry();
            let (first, permit) = registry.admit(&1, 1).unwrap();
            registry.evict(Duration::ZERO);
            drop(permit);
            assert!(registry.is_idle());
            assert!(registry.admit(&1, 1).unwrap().0 == first);
        });
    }

    #[test]
    fn an_idle_actor_is_evicted() {
        actix::System::new().block_on(async {
            let registry = registry();
            let (first, permit) = registry.admit(&1, 1).unwrap();
            drop(permit);
            registry.evict(Duration::ZERO);
            assert!(registry.admit(&1, 1).unwrap().0 != first);
        });
    }
}
