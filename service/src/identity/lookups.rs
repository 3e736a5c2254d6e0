//! Lets concurrent requests with the same key share one lookup. This is not a cache: a request uses only a lookup that
//! began after it arrived, and so sees every earlier revocation and write.

use std::time::Duration;

use cg_domain::identity::keys::KeyDigest;
use tokio::{
    sync::Mutex,
    time::{Instant, timeout},
};

const SLOTS: usize = 1_024;
/// After this a request does its own lookup, so that one stuck connection delays nobody else.
const WAIT_MAX: Duration = Duration::from_millis(20);

struct Lookup<T> {
    key: KeyDigest,
    began: Instant,
    found: T,
}

pub struct SharedLookups<T>(Vec<Mutex<Option<Lookup<T>>>>);

impl<T> Default for SharedLookups<T> {
    fn default() -> Self {
        Self((0..SLOTS).map(|_| Mutex::new(None)).collect())
    }
}

impl<T: Clone> SharedLookups<T> {
    pub async fn share(&self, key: KeyDigest, look_up: impl Future<Output = T>) -> T {
        let arrived = Instant::now();
        let [first, second, ..] = key;
        let Some(slot) = self.0.get(usize::from(u16::from_le_bytes([first, second])) % SLOTS) else {
            return look_up.await;
        };
        let Ok(mut last) = timeout(WAIT_MAX, slot.lock()).await else { return look_up.await };
        if let Some(lookup) = last.as_ref().filter(|it| it.key == key && it.began > arrived) {
            return lookup.found.clone();
        }
        let began = Instant::now();
        last.insert(Lookup { key, began, found: look_up.await }).found.clone()
    }
}

#[cfg(test)]
mod tests {
    use futures_util::future::join_all;
    use tokio::time::sleep;

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn only_a_later_lookup_of_the_same_key_is_shared() {
        let lookups = SharedLookups::default();
        let start = Instant::now();
        // Each lookup takes 5 ms, and finds the time at which it began.
        let arrive = async |(at, last_byte)| {
            sleep(Duration::from_millis(at)).await;
            let look_up = async { (start.elapsed().as_millis(), sleep(Duration::from_millis(5)).await).0 };
            lookups.share(std::array::from_fn(|place| if place == 31 { last_byte } else { 0 }), look_up).await
        };
        assert_eq!(join_all([(0, 0), (1, 0), (2, 0), (3, 1), (30, 1)].map(arrive)).await, [0, 5, 5, 10, 30]);
    }
}
