mod agent;
mod app;
pub mod chain;
pub mod coding;
pub mod events;
pub mod evolution;
pub mod instance;
pub mod memories;
pub mod models;
pub mod planting;
pub mod servers;
pub mod sessions;
mod sql;
pub mod stocked;
pub mod stub;
pub mod template;
pub mod tools;

use std::time::{Duration, Instant};

pub use agent::{Agent, Reply, http, id_of, send};
pub use app::{ADMIN_KEY, App, Home, PASSWORD, Ran};
pub use sql::Sql;

const PATIENCE: Duration = Duration::from_secs(120);

/// Waits for a state, never for a guessed time.
#[track_caller]
pub fn eventually<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + PATIENCE;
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
