//! What the tests of several features share: the service, its clients, and the programs around it.

mod agent;
mod app;
pub mod chain;
pub mod coding;
pub mod coding_models;
pub mod events;
pub mod evolution;
pub mod instance;
pub mod memories;
pub mod models;
pub mod planting;
pub mod populated_org;
pub mod recall;
pub mod servers;
pub mod sessions;
mod sql;
pub mod stub;
pub mod template;
pub mod tools;

use std::time::{Duration, Instant};

pub use agent::{Agent, Reply, http, id_of, send};
pub use app::{ADMIN_KEY, App, Finished, Home, PASSWORD};
pub use sql::Sql;

const WAIT_TIMEOUT: Duration = Duration::from_secs(120);

/// Waits for a state, never for a guessed time.
#[track_caller]
pub fn eventually<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + WAIT_TIMEOUT;
    loop {
        if let Some(found) = probe() {
            return found;
        }
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// One field of each object in a list, as text.
pub fn each(list: &serde_json::Value, pointer: &str) -> Vec<String> {
    list.as_array().unwrap().iter().map(|item| item.pointer(pointer).unwrap().as_str().unwrap().to_owned()).collect()
}

/// The fields of a store that the author's org may read.
pub fn org_visible() -> serde_json::Value {
    serde_json::json!({ "visibility": "org" })
}

/// The fields of a store that everyone may read.
pub fn published() -> serde_json::Value {
    serde_json::json!({ "visibility": "published" })
}
