//! A session's metrics and capability claims, gathered in one pass and bounded memory.

use std::collections::{BTreeMap, HashMap};

use chrono::DateTime;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::names;
use crate::{
    core::sha256::Hash,
    orgs::content_policy::ClaimRule,
    sessions::event::{Body, CONTENT_ERASED, Header, Privacy, SESSION_END},
};

pub const BUILT_IN: &str = "cg:";
const ACTIONS_TO_COMPLETE: u64 = 5;
const RUNS_TO_RUN_TESTS: usize = 3;
const FAILING_FRAMEWORKS_MAX: usize = 1_000;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Metrics {
    pub event_count: u64,
    pub action_count: u64,
    pub duration_ms: i64,
    pub error_count: u64,
    pub files_written: u64,
    pub commands_run: u64,
    pub test_runs: u64,
    pub build_runs: u64,
    pub tests_pass_rate: Option<f64>,
    pub build_success_rate: Option<f64>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Capability {
    pub claim_type: String,
    pub confidence: f64,
    pub evidence_hashes: Vec<Hash>,
}

impl Capability {
    /// A built-in claim's kind, and the name or language that it is about.
    pub fn parts(&self) -> Option<(&str, Option<&str>)> {
        let rest = self.claim_type.strip_prefix(BUILT_IN)?;
        Some(rest.split_once(':').map_or((rest, None), |(kind, subject)| (kind, Some(subject))))
    }
}

#[derive(Debug, Clone, Default)]
pub struct Summary {
    pub metrics: Metrics,
    /// Sorted by claim type.
    pub claims: Vec<Capability>,
    /// How many events were left out of the claims and action counts because they are sealed.
    pub sealed: u64,
}

#[derive(Default)]
struct Rate {
    good: f64,
    bad: f64,
}

impl Rate {
    fn value(&self) -> Option<f64> {
        (self.good + self.bad > 0.0).then(|| self.good / (self.good + self.bad))
    }
}

#[derive(Default)]
pub struct Summarizer {
    extra_names: Vec<String>,
    /// Each rule with the events that have matched it so far.
    rules: Vec<(ClaimRule, Vec<Hash>)>,
    metrics: Metrics,
    claims: BTreeMap<String, (f64, Vec<Hash>)>,
    sealed: u64,
    first_time: String,
    last_time: String,
    tests: Rate,
    builds: Rate,
    passing_runs: Vec<Hash>,
    /// The first failure of each framework's tests, and of its builds.
    failures: HashMap<(&'static str, String), Hash>,
}

impl Summarizer {
    pub fn new(extra_names: Vec<String>, rules: &[ClaimRule]) -> Self {
        Self { extra_names, rules: rules.iter().map(|rule| (rule.clone(), Vec::new())).collect(), ..Self::default() }
    }

    pub fn take(&mut self, header: &Header, hash: Hash, body: Option<&Body>) {
        let event_type = header.event_type.as_str();
        self.metrics.event_count += 1;
        if self.first_time.is_empty() {
            self.first_time.clone_from(&header.created_at);
        }
        if event_type != CONTENT_ERASED {
            self.last_time.clone_from(&header.created_at);
        }
        self.sealed += u64::from(header.privacy == Privacy::Sealed);
        let Some(body) = body.filter(|_| header.privacy != Privacy::Sealed) else { return };
        let failed = body.failed(header.status);
        self.advance_rules(event_type, failed, hash);
        if event_type == SESSION_END && failed == Some(false) && self.metrics.action_count > ACTIONS_TO_COMPLETE {
            self.claim("CanCompleteSession", 0.6, vec![hash]);
        }
        if matches!(event_type, "session_start" | SESSION_END | CONTENT_ERASED) || event_type.starts_with("workflow_") {
            return;
        }
        self.metrics.action_count += 1;
        let is_error = failed == Some(true) || matches!(event_type, "error" | "failure");
        self.metrics.error_count += u64::from(is_error && !body.is_of_previous());
        match event_type {
            "file_write" | "file_change" if failed != Some(true) => self.write(body, hash),
            "shell_command" | "command" => {
                self.metrics.commands_run += 1;
                let command = body.field("command").unwrap_or(&body.content);
                let program = body.field("program").or_else(|| command.split_whitespace().next());
                self.claim_name("CanUseTool", 0.4, program.filter(|_| failed == Some(false)), hash);
            }
            "test_run" => self.test_run(body, failed, hash),
            "build_run" => {
                self.metrics.build_runs += 1;
                self.builds.good += f64::from(failed == Some(false));
                self.builds.bad += f64::from(failed == Some(true));
                self.run("CanFixBuild", body, failed, hash);
            }
            _ => {}
        }
    }

    fn write(&mut self, body: &Body, hash: Hash) {
        self.metrics.files_written += 1;
        let of_path = || names::extension(body.field("path").unwrap_or(&body.content));
        let extension = body.field("path_extension").map(str::to_owned).or_else(of_path);
        if let Some(language) = extension.as_deref().and_then(names::language) {
            self.claim(&format!("CanWrite:{language}"), 0.3, vec![hash]);
        }
    }

    fn test_run(&mut self, body: &Body, failed: Option<bool>, hash: Hash) {
        let [good, bad] = ["passed", "failed"].map(|name| body.data.get(name).and_then(Value::as_u64).unwrap_or(0));
        self.metrics.test_runs += 1;
        self.tests.good += good as f64;
        self.tests.bad += bad as f64;
        let failed = failed.or((good > 0 || bad > 0).then_some(bad > 0));
        if failed == Some(false) && self.passing_runs.len() < RUNS_TO_RUN_TESTS {
            self.passing_runs.push(hash);
        }
        self.run("CanFixTests", body, failed, hash);
    }

    fn run(&mut self, fix: &'static str, body: &Body, failed: Option<bool>, hash: Hash) {
        let framework = body.field("framework");
        self.claim_name("CanUseFramework", 0.5, framework, hash);
        let key = (fix, names::plain(crate::text::first_chars(framework.unwrap_or_default(), 200)));
        match (failed, self.failures.get(&key)) {
            (Some(false), Some(failure)) => self.claim(fix, 0.9, vec![*failure, hash]),
            (Some(true), None) if self.failures.len() < FAILING_FRAMEWORKS_MAX => drop(self.failures.insert(key, hash)),
            _ => {}
        }
    }

    fn claim_name(&mut self, kind: &str, confidence: f64, name: Option<&str>, hash: Hash) {
        if let Some(name) = name.map(names::plain).filter(|it| names::is_known(it) || self.extra_names.contains(it)) {
            self.claim(&format!("{kind}:{name}"), confidence, vec![hash]);
        }
    }

    fn claim(&mut self, name: &str, confidence: f64, evidence: Vec<Hash>) {
        self.claims.entry(format!("{BUILT_IN}{name}")).or_insert((confidence, evidence));
    }

    fn advance_rules(&mut self, event_type: &str, failed: Option<bool>, hash: Hash) {
        for (rule, matched) in &mut self.rules {
            let mut due = rule.sequence.iter().flat_map(|step| std::iter::repeat_n(step, step.min_count));
            let fits = due.nth(matched.len()).is_some_and(|step| {
                step.event_type == event_type && step.status.is_none_or(|status| Some(status.is_failure()) == failed)
            });
            matched.extend(fits.then_some(hash));
            if fits && due.next().is_none() {
                self.claims.entry(rule.claim_type.clone()).or_insert((rule.confidence, matched.clone()));
            }
        }
    }

    /// `verified_head` is the last event's hash, if the chain verifies.
    pub fn finish(mut self, verified_head: Option<Hash>) -> Summary {
        if let Some(head) = verified_head {
            self.claim("IntegrityValid", 1.0, vec![head]);
        }
        if self.passing_runs.len() == RUNS_TO_RUN_TESTS {
            self.claim("CanRunTests", 0.8, self.passing_runs.clone());
        }
        let [first, last] = [&self.first_time, &self.last_time].map(|time| DateTime::parse_from_rfc3339(time).ok());
        let metrics = Metrics {
            duration_ms: first.zip(last).map_or(0, |(first, last)| (last - first).num_milliseconds().max(0)),
            tests_pass_rate: self.tests.value(),
            build_success_rate: self.builds.value(),
            ..self.metrics
        };
        let claim =
            |(claim_type, (confidence, evidence_hashes))| Capability { claim_type, confidence, evidence_hashes };
        Summary { metrics, sealed: self.sealed, claims: self.claims.into_iter().map(claim).collect() }
    }
}
