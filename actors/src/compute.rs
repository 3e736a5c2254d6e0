//! Keeps heavy work off the threads that serve requests and run actors.

use std::sync::{Arc, LazyLock};

use cg_domain::{Code, Error, Result};
use tokio::sync::{Semaphore, oneshot};

/// Work on less text than this takes less time than switching threads.
const INLINE_BYTES_MAX: usize = 16 << 10;

/// Runs CPU-heavy work on blocking threads, a bounded number at a time.
#[derive(Debug, Clone)]
pub struct Compute(Arc<Semaphore>);

impl Compute {
    pub fn new(at_once: usize) -> Self {
        Self(Arc::new(Semaphore::new(at_once)))
    }

    pub async fn run<T: Send + 'static>(&self, work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
        let permit = Arc::clone(&self.0).acquire_owned().await;
        let done = tokio::task::spawn_blocking(move || (work(), permit)).await;
        done.map(|(output, _)| output).map_err(|_| failed())
    }

    /// Like `run`, for work whose cost grows with the size of a text. Small work runs inline.
    pub async fn over<T: Send + 'static>(&self, bytes: usize, work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
        if bytes <= INLINE_BYTES_MAX { Ok(work()) } else { self.run(work).await }
    }
}

pub fn cores() -> usize {
    // Asking the system reads several files.
    static CORES: LazyLock<usize> = LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
    *CORES
}

/// Runs work that no request waits for, on a thread of the lowest priority. It takes no permit and does not delay the
/// exit of the process. The caller must bound how much of it runs at once.
pub async fn in_background<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    let (reply, output) = oneshot::channel();
    let thread = std::thread::Builder::new().spawn(move || {
        // Only Linux gives each thread a priority of its own. Threads that it starts inherit that.
        #[cfg(target_os = "linux")]
        let _best_effort = rustix::process::setpriority_process(Some(rustix::thread::gettid()), 19);
        let _the_caller_may_have_gone = reply.send(work());
    });
    thread.map_err(|_| Code::Unavailable.because("this node cannot start a thread").retry_after(1))?;
    output.await.map_err(|_| failed())
}

fn failed() -> Error {
    Code::Internal.because("the service failed; its log has the cause")
}
