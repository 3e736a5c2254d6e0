//! A line for a bounded number of places. A burst may wait long. Once the line has had to turn someone away it is cut
//! short, so that those who get in are served quickly and the others soon learn to come back later.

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
/// Overload has ended when nobody was turned away for this long.
const CALM: Duration = Duration::from_secs(2);

pub struct WaitQueue {
    places: Arc<Semaphore>,
    waiting: AtomicUsize,
    last_refusal: Mutex<Option<Instant>>,
}

/// Counts for as long as a request waits, also if its client hangs up.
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

    pub async fn enter(&self, places: u32, patience: Duration) -> Option<OwnedSemaphorePermit> {
        let since = Instant::now();
        let ahead = self.waiting.fetch_add(1, Relaxed);
        let _waiting = Waiting(&self.waiting);
        let mut entering = pin!(Arc::clone(&self.places).acquire_many_owned(places));
        let mut may_wait = ahead < WAITING_MAX;
        while may_wait {
            if let Ok(entered) = timeout(OVERLOADED_WAIT, &mut entering).await {
                return entered.ok();
            }
            may_wait = since.elapsed() < patience && self.last_refusal.lock().is_none_or(|at| at.elapsed() > CALM);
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

    /// Each is served for 10 ms, and gives how long it waited, or nothing.
    async fn arrive(line: &WaitQueue, count: u32, apart: Duration) -> Vec<Option<Duration>> {
        let visit = async |number| {
            sleep(apart * number).await;
            let since = Instant::now();
            let _place = line.enter(1, Duration::from_secs(3)).await?;
            let waited = since.elapsed();
            sleep(Duration::from_millis(10)).await;
            Some(waited)
        };
        join_all((0..count).map(visit)).await
    }

    #[tokio::test(start_paused = true)]
    async fn a_burst_waits_overload_is_turned_away_quickly_and_then_a_burst_waits_again() {
        let line = WaitQueue::new(1);
        assert!(arrive(&line, 200, Duration::ZERO).await.iter().all(Option::is_some));
        let late = arrive(&line, 4_000, Duration::from_millis(5)).await.split_off(2_000);
        let served = Vec::from_iter(late.into_iter().flatten());
        assert!(served.len() > 900 && served.iter().all(|waited| *waited <= 2 * OVERLOADED_WAIT), "{}", served.len());
        sleep(CALM).await;
        assert!(arrive(&line, 200, Duration::ZERO).await.iter().all(Option::is_some));
        let crowd = arrive(&line, 600, Duration::ZERO).await;
        assert!(crowd.iter().skip(WAITING_MAX + 1).all(Option::is_none) && !line.is_in_use());
    }
}
