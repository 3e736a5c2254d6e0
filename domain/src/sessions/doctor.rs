//! Checks a session for problems that would make it hard to resume.

use super::{
    Session,
    fold::{Bucket, Fold},
};
use crate::core::time::Timestamp;

const EVENTS_BETWEEN_CHECKPOINTS: u64 = 15;

#[derive(Debug, Clone)]
pub struct Diagnosis {
    pub open_tasks: usize,
    pub failures: usize,
    pub stale: usize,
    pub untrusted: usize,
    /// Each warning with what to do about it.
    pub findings: Vec<(String, &'static str)>,
}

pub fn diagnose(session: &Session, fold: &Fold, now: Timestamp) -> Diagnosis {
    let stale = fold.all().filter(|(bucket, item)| item.is_stale(*bucket, now)).count();
    let untrusted = fold.all().filter(|(_, item)| item.untrusted).count();
    let unsaved = session.events_since_checkpoint();
    let findings = [
        (session.latest.is_none(), "There is no checkpoint yet.".into(), "Take a checkpoint."),
        (
            session.latest.is_some() && unsaved >= EVENTS_BETWEEN_CHECKPOINTS,
            format!("{unsaved} events follow the last checkpoint."),
            "Take a checkpoint.",
        ),
        (stale > 0, format!("Items not seen for a week: {stale}."), "Resolve them, or state them again."),
        (untrusted > 0, format!("Untrusted items: {untrusted}."), "Check them, and state again those that hold."),
    ];
    Diagnosis {
        open_tasks: fold.items(Bucket::OpenTasks).len(),
        failures: fold.items(Bucket::Failures).len(),
        stale,
        untrusted,
        findings: findings.into_iter().filter(|found| found.0).map(|(_, warning, advice)| (warning, advice)).collect(),
    }
}
