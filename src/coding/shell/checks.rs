//! Names the checks in a command, and says how they went.

use super::{BUILDS, Step, TESTS, counts};

const LINTERS: &str = "ruff, mypy, pyright, flake8, pylint, eslint, biome, shellcheck, rubocop, golangci-lint, staticcheck, tflint, \
    pre-commit, cargo clippy, cargo fmt, cargo doc, go vet, prettier --check, black --check, terraform validate, next build";
/// A script or a task with one of these in its name is a check.
const TASK_WORDS: [&str; 7] = ["test", "tests", "lint", "check", "typecheck", "verify", "ci"];
const RUNNERS: [&str; 11] = ["make", "just", "task", "npm", "pnpm", "yarn", "bun", "bash", "sh", "python", "manage.py"];
/// These change what is printed or when a run stops, or ask for everything, which is the same as naming nothing.
const IDLE_FLAGS: &str = "-- -q -qq -v -vv -vvv -s -x -ra -rA -rf --quiet --silent --verbose --nocapture --no-capture \
    --show-output --no-header --no-color --exitfirst --no-fail-fast --failfast --bail --pretty --disable-warnings --showlocals \
    --run --runInBand --noinput --keepdb --locked --offline --workspace --all --all-targets ./... . run";
/// The same, with a value.
const IDLE_OPTIONS: &str = "--tb --color --colour --reporter --format --output-format --message-format --maxfail --durations \
    --verbosity --log-level --log-cli-level --capture --test-threads --jobs -j -n -count --repeat-each --workers --retries --timeout";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CheckResult {
    Passed,
    Failed,
    Unknown,
}

impl CheckResult {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Failed => "failed",
            Self::Unknown => "unknown",
        }
    }
}

pub(super) fn is_check(step: &Step) -> bool {
    let is_task = |word: &String| word.split(|c: char| !c.is_alphabetic()).any(|part| TASK_WORDS.contains(&part));
    let is_runner = RUNNERS.contains(&step.program());
    let named =
        step.words.iter().filter(|word| !word.starts_with('-') && *word != "run").take(if is_runner { 3 } else { 1 });
    let is_script = step.words.iter().all(|word| word != "-c" && word != "install")
        && !matches!(step.words.as_slice(), [program, verb, ..] if program == "npm" && verb == "ci")
        && step.program() != "test"
        && named.into_iter().any(is_task);
    !step.is_piped_into && ([TESTS, BUILDS, LINTERS].iter().any(|list| step.is_in(list)) || is_script)
}

/// The step's words, without those that only shape its output. `folder` is where the command went first.
pub(super) fn name(step: &Step, folder: Option<&str>) -> String {
    let is_among = |list: &str, word: &str| list.split_whitespace().any(|it| it == word);
    let mut words = step.words.iter().map(String::as_str).peekable();
    let mut kept = Vec::new();
    while let Some(word) = words.next() {
        let option = word.split('=').next().unwrap_or(word);
        if is_among(IDLE_OPTIONS, word) {
            words.next_if(|value| !value.starts_with('-'));
        } else if !is_among(IDLE_FLAGS, word) && !is_among(IDLE_OPTIONS, option) {
            kept.push(word);
        }
    }
    // Agents also go to the project's own folder by its full path, which changes nothing.
    let place = folder
        .filter(|it| !it.starts_with(['/', '~', '$', '.']))
        .map(|it| format!(" (in {})", it.trim_end_matches('/')));
    cg_domain::text::one_line(&(kept.join(" ") + &place.unwrap_or_default()))
}

/// By the exit code if that is the check's own, and otherwise by what it printed.
pub(super) fn result(last: &Step, steps: &[Step], output: &str, failed: Option<bool>) -> CheckResult {
    let counts = counts(output);
    let is_complaint = |line: &str| {
        ["error", "Error", "FAIL", "--- FAIL", "npm error", "make: ***", "Traceback", "✖"]
            .iter()
            .any(|it| line.starts_with(it))
            || [": error", "panicked at", ": command not found"].iter().any(|it| line.contains(it))
            || (line.starts_with("Found ")
                && line.contains(" error")
                && !line.starts_with("Found 0")
                && !line.contains("0 remaining"))
    };
    let says_failure =
        counts.is_some_and(|[_, bad, _]| bad > 0) || output.lines().map(str::trim_start).any(is_complaint);
    let is_last = steps.last().is_some_and(|it| std::ptr::eq(it, last));
    // A filter such as `grep` may have dropped the line that tells.
    let is_filtered = steps.iter().any(|it| it.is_piped_into && !["tail", "tee", "cat"].contains(&it.program()));
    match failed {
        Some(false) if last.decides_exit_code => CheckResult::Passed,
        Some(true) if is_last => CheckResult::Failed,
        _ if says_failure => CheckResult::Failed,
        _ if counts.is_some_and(|[passed, ..]| passed > 0) => CheckResult::Passed,
        Some(true) => CheckResult::Failed,
        _ if is_filtered && !output.contains("Finished") && !output.contains("passed") => CheckResult::Unknown,
        _ => CheckResult::Passed,
    }
}

#[cfg(test)]
mod tests {
    use super::CheckResult::*;
    use crate::coding::shell::read;

    fn names(command: &str) -> Vec<String> {
        read(command, "", Some(false)).checks
    }

    #[test]
    fn output_flags_and_pipes_do_not_change_a_checks_name() {
        for command in
            ["pytest -m browser", "cd /shop && uv run python -m pytest -m browser -v --tb short 2>&1 | tail -5"]
        {
            assert_eq!(names(command), ["pytest -m browser"]);
        }
    }

    #[test]
    fn a_projects_own_script_is_a_check() {
        assert_eq!(names("npm run lint && ./scripts/run-tests.sh"), ["npm lint", "run-tests.sh"]);
    }

    #[test]
    fn looking_at_a_test_is_no_check() {
        assert!(names("cat tests/a.py; test -f a; npm ci; python -c 'import test'").is_empty());
    }

    #[test]
    fn behind_a_pipe_the_output_decides() {
        let result = |command, output| read(command, output, Some(false)).result;
        assert_eq!(result("cargo build 2>&1 | tail", "error[E0308]: mismatched types"), Some(Failed));
        assert_eq!(result("cargo build 2>&1 | tail", "Finished in 2s"), Some(Passed));
        assert_eq!(result("cargo build 2>&1 | grep unused", "unused import"), Some(Unknown));
    }
}
