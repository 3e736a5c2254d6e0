//! Keeps heavy work off the threads that serve requests and run actors.

use std::sync::{Arc, LazyLock};

use cg_domain::{Code, Result};
use tokio::sync::Semaphore;

/// Work on less text than this is over sooner than a change of threads.
const INLINE_BYTES_MAX: usize = 16 << 10;

pub fn cores() -> usize {
    // Asking the system reads several files.
    static CORES: LazyLock<usize> = LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
    *CORES
}

#[derive(Debug, Clone)]
pub struct Compute(Arc<Semaphore>);

impl Compute {
    pub fn new(at_once: usize) -> Self {
        Self(Arc::new(Semaphore::new(at_once)))
    }

    pub async fn run<T: Send + 'static>(&self, work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
        let permit = Arc::clone(&self.0).acquire_owned().await;
        let done = tokio::task::spawn_blocking(move || (work(), permit)).await;
        done.map(|(output, _)| output).map_err(|_| Code::Internal.because("the service failed; its log has the cause"))
    }

    /// For work whose cost follows the size of a text.
    pub async fn over<T: Send + 'static>(&self, bytes: usize, work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
        if bytes <= INLINE_BYTES_MAX { Ok(work()) } else { self.run(work).await }
    }
}
