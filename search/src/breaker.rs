//! A circuit breaker, so that requests do not each wait for a service that has just failed.

use std::time::{Duration, Instant};

use parking_lot::Mutex;

const PAUSE: Duration = Duration::from_secs(3);

#[derive(Debug, Default)]
pub struct Breaker(Mutex<Option<Instant>>);

impl Breaker {
    pub fn trip(&self) {
        *self.0.lock() = Some(Instant::now());
    }

    pub fn is_open(&self) -> bool {
        self.0.lock().is_some_and(|tripped| tripped.elapsed() < PAUSE)
    }
}
