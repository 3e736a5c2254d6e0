//! A queue for a bounded number of places. A burst may wait long. Once the queue has refused a request it shortens the
//! wait, so that admitted requests are served quickly and the others soon learn to retry later.

use std::{
    pin::pin,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::Duration,
};

use parking_lot::Mutex;
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    time::{Instant, timeout},
};

const WAITING_MAX: usize = 512;
const OVERLOADED_WAIT: Duration = Duration::from_millis(250);
/// An overload has ended when no request was refused for this long.
const RECOVERY_TIME: Duration = Duration::from_secs(2);

pub struct WaitQueue {
    places: Arc<Semaphore>,
    waiting: AtomicUsize,
    last_refusal: Mutex<Option<Instant>>,
}

/// Counts a request as waiting until it is dropped, even if its client hangs up.
struct Waiting<'a>(&'a AtomicUsize);

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Relaxed);
    }
}

impl WaitQueue {
    pub fn new(places: usize) -> Self {
        let places = Arc::new(Semaphore::new(places));
        Self { places, waiting: AtomicUsize::new(0), last_refusal: Mutex::default() }
    }

    pub fn is_full(&self) -> bool {
        self.places.available_permits() == 0
    }

    pub fn is_in_use(&self) -> bool {
        Arc::strong_count(&self.places) > 1
    }

    pub fn try_enter(&self, places: u32) -> Option<OwnedSemaphorePermit> {
        Arc::clone(&self.places).try_acquire_many_owned(places).ok()
    }

    pub async fn enter(&self, places: u32, wait_max: Duration) -> Option<OwnedSemaphorePermit> {
        let since = Instant::now();
        let ahead = self.waiting.fetch_add(1, Relaxed);
        let _waiting = Waiting(&self.waiting);
        let mut entering = pin!(Arc::clone(&self.places).acquire_many_owned(places));
        let mut may_wait = ahead < WAITING_MAX;
        while may_wait {
            if let Ok(entered) = timeout(OVERLOADED_WAIT, &mut entering).await {
                return entered.ok();
            }
            may_wait =
                since.elapsed() < wait_max && self.last_refusal.lock().is_none_or(|at| at.elapsed() > RECOVERY_TIME);
        }
        *self.last_refusal.lock() = Some(Instant::now());
        None
    }
}

#[cfg(test)]
mod tests {
    use futures_util::future::join_all;
    use tokio::time::sleep;

    use super::*;

    /// Sends `count` requests that each run for 10 ms. Returns how long each waited, or `None` if it was refused.
    async fn arrive(queue: &WaitQueue, count: u32, apart: Duration) -> Vec<Option<Duration>> {
        let request = async |number| {
            sleep(apart * number).await;
            let since = Instant::now();
            let _place = queue.enter(1, Duration::from_secs(3)).await?;
            let waited = since.elapsed();
            sleep(Duration::from_millis(10)).await;
            Some(waited)
        };
        join_all((0..count).map(request)).await
    }

    /// Sends requests at twice the rate that they are served. Returns the outcomes of the later half.
    async fn overload(queue: &WaitQueue) -> Vec<Option<Duration>> {
        arrive(queue, 4_000, Duration::from_millis(5)).await.split_off(2_000)
    }

    #[tokio::test(start_paused = true)]
    async fn a_burst_waits_until_it_is_served() {
        let queue = WaitQueue::new(1);
        assert!(arrive(&queue, 200, Duration::ZERO).await.iter().all(Option::is_some));
    }

    #[tokio::test(start_paused = true)]
    async fn admitted_requests_wait_briefly_during_an_overload() {
        let queue = WaitQueue::new(1);
        let served = Vec::from_iter(overload(&queue).await.into_iter().flatten());
        assert!(served.len() > 900, "{}", served.len());
        assert!(served.iter().all(|waited| *waited <= 2 * OVERLOADED_WAIT));
    }

    #[tokio::test(start_paused = true)]
    async fn a_burst_may_wait_again_after_an_overload() {
        let queue = WaitQueue::new(1);
        overload(&queue).await;
        sleep(RECOVERY_TIME).await;
        assert!(arrive(&queue, 200, Duration::ZERO).await.iter().all(Option::is_some));
    }

    #[tokio::test(start_paused = true)]
    async fn requests_past_the_length_of_the_queue_are_refused() {
        let queue = WaitQueue::new(1);
        let outcomes = arrive(&queue, 600, Duration::ZERO).await;
        assert!(outcomes.iter().skip(WAITING_MAX + 1).all(Option::is_none));
        assert!(!queue.is_in_use());
    }
}
