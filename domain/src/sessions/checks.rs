//! Checks are the commands whose failure matters beyond the moment: tests, builds and linters. A hook names each by its
//! words, without the flags and pipes that only shape its output.

use super::{event::Event, reading::Kind};

/// Metadata of a command: its checks, one on each line.
pub const CHECKS: &str = "checks";
/// Metadata of a command: `passed`, `failed` or `unknown`, where its exit code does not say how its checks went.
pub const RESULT: &str = "check_result";
/// Metadata of a command that failed: the line that names the error.
pub const CAUSE: &str = "cause";

/// Whether `wider` runs all that `narrower` does: `pytest` covers `pytest tests/a.py`, which covers `pytest
/// tests/a.py::one`.
pub fn covers(wider: &str, narrower: &str) -> bool {
    let is_within = |own: &str, word: &str| {
        own.strip_prefix(word)
            .is_some_and(|rest| rest.is_empty() || word.ends_with('/') || rest.starts_with(['/', ':']))
    };
    wider.split(' ').next() == narrower.split(' ').next()
        && wider.split(' ').all(|word| narrower.split(' ').any(|own| is_within(own, word)))
}

impl Event {
    pub(super) fn checks(&self) -> Vec<&str> {
        match Kind::of(&self.header.event_type) {
            Kind::Run => vec![self.field("framework").unwrap_or(&self.header.event_type)],
            _ => self.field(CHECKS).unwrap_or_default().lines().collect(),
        }
    }

    /// Whether the command failed, going by its output where a pipe hides the exit code.
    pub fn command_failed(&self) -> Option<bool> {
        match self.field(RESULT) {
            Some("unknown") => None,
            Some(result) => Some(result == "failed"),
            None => self.failed(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::covers;

    #[test]
    fn a_wider_run_covers_a_narrower_one() {
        assert!(covers("pytest", "pytest -m browser"));
        assert!(covers("pytest tests/a.py", "pytest tests/a.py::one"));
    }

    #[test]
    fn another_selection_covers_nothing() {
        assert!(!covers("pytest -m browser", "pytest"));
        assert!(!covers("cargo test list", "cargo test listing"));
        assert!(!covers("cargo build", "cargo test"));
    }
}
