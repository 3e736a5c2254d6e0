//! The erasure counter. Every reply says how often text was erased from the caller's sessions, so a change in the
//! count means that copies of those sessions on this machine are stale.

use std::{fs, path::PathBuf, sync::OnceLock};

use cg_config::paths;
use cg_domain::core::ids::AgentId;

use crate::local::files;

/// An agent's count of erasures.
#[derive(Debug, Clone, Copy)]
pub struct ErasureCount {
    pub agent: AgentId,
    pub count: u64,
}

impl ErasureCount {
    pub fn parse(header: &str) -> Option<Self> {
        let (agent, count) = header.split_once('.')?;
        Some(Self { agent: agent.parse().ok()?, count: count.parse().ok()? })
    }

    fn path(self) -> PathBuf {
        paths::client_dir().join("erasures").join(self.agent.to_string())
    }

    /// Whether this is the count saved on this machine, at which its copies were written.
    pub fn is_known(self) -> bool {
        fs::read_to_string(self.path()).map_or(self.count == 0, |known| known == self.count.to_string())
    }

    pub fn save(self) {
        let _the_next_reply_tries_again = files::write_unsynced(&self.path(), self.count.to_string().as_bytes());
    }

    pub(super) fn notify_observer(self) {
        if let Some(observer) = OBSERVER.get() {
            observer(self);
        }
    }
}

static OBSERVER: OnceLock<fn(ErasureCount)> = OnceLock::new();

/// Has `observer` called with the count of every reply that any client in this process receives.
pub fn observe(observer: fn(ErasureCount)) {
    OBSERVER.get_or_init(|| observer);
}
