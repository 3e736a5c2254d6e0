//! Reads a shell command and its output for what it was: a run of tests, a build or a commit.

use std::sync::LazyLock;

use cg_domain::{provenance::names, session::event::EventStatus};
use regex::Regex;
use serde_json::{Value, json};

/// Words that only start another program, with how many words of their own follow.
const LAUNCHERS: &[(&str, usize)] = &[
    ("sudo", 0),
    ("env", 0),
    ("time", 0),
    ("nice", 0),
    ("exec", 0),
    ("timeout", 1),
    ("npx", 0),
    ("bunx", 0),
    ("uvx", 0),
    ("uv run", 0),
    ("poetry run", 0),
    ("pnpm exec", 0),
    ("bundle exec", 0),
    ("python -m", 0),
];
const PREAMBLES: &[&str] = &["cd", "pushd", "export", "set", "source", ".", "unset"];
const TESTS: &str = "pytest, unittest, tox, jest, vitest, mocha, rspec, phpunit, ctest, playwright test, cargo test, \
    cargo nextest, go test, npm test, pnpm test, yarn test, bun test, deno test, node --test, dotnet test, mvn test, \
    mvn verify, gradle test, make test, make check, just test, rake test, mix test, swift test, bazel test, sbt test";
const BUILDS: &str = "tsc, webpack, ninja, gcc, g++, clang, javac, rustc, vite build, cargo build, cargo check, go build, \
    npm build, pnpm build, yarn build, bun build, dotnet build, mvn compile, mvn package, gradle build, gradle assemble, \
    make build, make all, make , just build, cmake --build, docker build, swift build, bazel build, zig build, mix compile";

/// One command of a list or a pipeline.
struct Step {
    words: Vec<String>,
    /// Whether the whole fails when it does.
    decides: bool,
}

/// Splits at the operators outside quotes, up to the end of the line that starts a here-document.
fn steps(command: &str) -> Vec<Step> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?s)(&&|\|\||[;|&\n()])|(?:\\.|'[^']*'|"(?:\\.|[^"\\])*"|[<>]&|&>|[^\s;|&()])+"#)
            .expect("a test compiles it")
    });
    let (mut steps, mut words, mut has_document) = (Vec::<Step>::new(), Vec::new(), false);
    let mut is_masked = false;
    for (token, is_operator) in
        TOKEN.captures_iter(command).map(|it| (it.get_match().as_str(), it.get(1).is_some())).chain([("\n", true)])
    {
        if !is_operator {
            has_document |= token.starts_with("<<");
            words.extend(
                Some(token.trim_matches(['"', '\'']).to_owned()).filter(|it| it != "\\\n" && !it.contains('>')),
            );
            continue;
        }
        if !words.is_empty() {
            steps.iter_mut().for_each(|earlier| earlier.decides &= !is_masked);
            steps.push(Step { words: without_launchers(std::mem::take(&mut words)), decides: token != "&" });
            is_masked = !matches!(token, "&&" | ")");
        } else if !matches!(token, "(" | ")" | "\n") {
            is_masked = token != "&&";
        }
        if has_document && token == "\n" {
            break;
        }
    }
    steps.retain(|step| {
        step.words.first().is_some_and(|word| !PREAMBLES.contains(&word.as_str()) && !word.starts_with('#'))
    });
    steps
}

fn without_launchers(mut words: Vec<String>) -> Vec<String> {
    while let Some(first) = words.first_mut() {
        let is_setting = first.contains('=') || first.starts_with('-');
        *first = names::plain(first);
        let starts =
            |(launcher, _): &&(&str, usize)| launcher.split(' ').eq(words.iter().take(launcher.split(' ').count()));
        let launcher = LAUNCHERS.iter().find(starts).map(|(launcher, own)| launcher.split(' ').count() + own);
        let Some(count) = launcher.or(is_setting.then_some(1)) else { break };
        words.drain(..count.min(words.len()));
    }
    words
}

impl Step {
    fn program(&self) -> &str {
        self.words.first().map_or("", String::as_str)
    }

    /// Whether it is one of a list of programs, each perhaps with its verb. `npm run test:unit` is `npm test`.
    fn is_in(&self, list: &str) -> bool {
        let rest = || self.words.iter().skip(1).map(String::as_str);
        let verb = rest().find(|word| !word.starts_with(['-', '+']) && *word != "run" && *word != "clean");
        let verb = verb.and_then(|verb| verb.split(':').next()).unwrap_or_default();
        let fits = |known: &str| match known.trim_start().split_once(' ') {
            Some((program, wanted)) => {
                program == self.program()
                    && (wanted == verb || (wanted.starts_with('-') && rest().any(|it| it == wanted)))
            }
            None => known.trim_start() == self.program(),
        };
        !rest().any(|word| matches!(word, "--help" | "--version" | "--no-run" | "--collect-only"))
            && list.split(',').any(fits)
    }
}

/// Passed, failed and skipped, from the lines in which test runners sum up.
fn counts(output: &str) -> Option<[u64; 3]> {
    static SUMMARY: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m)^[= ]*(?:test result:|Tests:? |Summary \[|\d+ (?:passed|failed|passing|failing|pending|skipped|errors? in)).*")
            .expect("a test compiles it")
    });
    static COUNT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(\d{1,9}) (?:(pass)|(fail|error)|(skipped|ignored|pending))").expect("a test compiles it")
    });
    let mut counts = None;
    for found in SUMMARY.find_iter(output).flat_map(|line| COUNT.captures_iter(line.as_str())) {
        let count = found.get(1).and_then(|it| it.as_str().parse().ok()).unwrap_or(0);
        let sums = counts.get_or_insert([0; 3]).iter_mut().zip(2..);
        sums.filter(|(_, group)| found.get(*group).is_some()).for_each(|(sum, _)| *sum += count);
    }
    counts
}

fn git(step: &Step, output: &str) -> Option<(&'static str, Value)> {
    let number = |unit: &str| {
        let line = output.lines().rfind(|line| line.contains(" changed") && line.contains(" file"))?;
        line.split(',').find(|part| part.contains(unit))?.split_whitespace().next()?.parse::<u64>().ok()
    };
    let mut data = json!({ "files_changed": number("changed"), "insertions": number("insertion"), "deletions": number("deletion") });
    if step.is_in("git commit") {
        let of_line = |line: &str| Some(line.strip_prefix('[')?.split_once(']')?.0.rsplit_once(' ')?.1.to_owned());
        let commit =
            output.lines().filter_map(of_line).find(|it| it.len() >= 7 && it.chars().all(|c| c.is_ascii_hexdigit()));
        data.as_object_mut()?.insert("commit".into(), json!(commit));
        return Some(("git_commit", data)).filter(|_| commit.is_some() || (step.decides && output.is_empty()));
    }
    Some(("git_diff", data)).filter(|_| step.is_in("git diff") && number("changed").is_some())
}

pub struct Finding {
    pub event_type: &'static str,
    /// `None` where a pipe or a later command hides it.
    pub status: Option<EventStatus>,
    /// With nulls for what is unknown.
    pub data: Value,
}

/// Returns the main program too. `failed` is `None` for a command that is still running.
pub fn read(command: &str, output: &str, failed: Option<bool>) -> (Option<String>, Vec<Finding>) {
    let steps = steps(command);
    let test_runs = steps.iter().filter(|step| step.is_in(TESTS)).count();
    let finding = |step: &Step| {
        // When a list fails, its exit code does not say which command did.
        let by_code = failed.filter(|failed| step.decides && (!failed || steps.len() == 1));
        let (event_type, data, failed) = if step.is_in(TESTS) {
            let counts = (test_runs == 1).then(|| counts(output)).flatten();
            let [passed, bad, skipped] = counts.map_or([None; 3], |counts| counts.map(Some));
            let failed = by_code.or(counts.filter(|[good, bad, _]| good + bad > 0).map(|[_, bad, _]| bad > 0));
            (
                "test_run",
                json!({ "framework": step.program(), "passed": passed, "failed": bad, "skipped": skipped }),
                failed,
            )
        } else if step.is_in(BUILDS) {
            let says_error = output.lines().any(|line| line.starts_with("error") || line.contains(": error"));
            let is_the_run = steps.iter().filter(|it| it.is_in(BUILDS)).count() + test_runs == 1;
            (
                "build_run",
                json!({ "framework": step.program() }),
                by_code.or((says_error && is_the_run).then_some(true)),
            )
        } else {
            git(step, output)
                .filter(|_| failed == Some(false))
                .map(|(event_type, data)| (event_type, data, Some(false)))?
        };
        Some(Finding { event_type, data, status: failed.map(EventStatus::of_failure) })
    };
    (steps.first().map(|step| step.program().to_owned()), steps.iter().filter_map(finding).take(8).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commands_are_read_for_what_they_were() {
        let cargo =
            "test result: ok. 3 passed; 0 failed; 1 ignored\ntest result: FAILED. 2 passed; 1 failed; 0 ignored";
        let commit = "[main (root-commit) 1a2b3c4] Add it\n 2 files changed, 5 insertions(+)";
        for (command, output, failed, expected) in [
            ("cd a && RUST_LOG=x cargo test 2>&1 | tail", cargo, false, "cargo; test_run failed cargo 5 1 1"),
            (
                "uv run python3 -m pytest -q",
                "=== 4 passed, 1 skipped in 0.1s ===",
                false,
                "pytest; test_run succeeded pytest 4 0 1",
            ),
            (
                "timeout 9 npx jest",
                "Test Suites: 1 failed\nTests: 1 failed, 2 passed, 3 total",
                true,
                "jest; test_run failed jest 2 1 0",
            ),
            ("npm run test:unit || true", "", false, "npm; test_run ? npm"),
            (
                "(make -j4) && ./gradlew clean test",
                "",
                false,
                "make; build_run succeeded make; test_run succeeded gradle",
            ),
            ("go build ./... && go test ./...", "", true, "go; build_run ? go; test_run ? go"),
            ("cargo build | tail", "error[E0308]: no", false, "cargo; build_run failed cargo"),
            ("git add . && git commit -m 'Fix; cargo test'", commit, false, "git; git_commit succeeded 2 5 1a2b3c4"),
            ("cat <<E >run.sh\ncargo test\nE", "", false, "cat"),
            ("echo \"a && pytest\"; make clean-all; cargo test --no-run", "", false, "echo"),
        ] {
            let (program, findings) = read(command, output, Some(failed));
            let said = findings.into_iter().map(|it| {
                let values = it
                    .data
                    .as_object()
                    .unwrap()
                    .values()
                    .filter(|it| !it.is_null())
                    .map(|it| it.to_string().replace('"', ""));
                format!(
                    "{} {} {}",
                    it.event_type,
                    it.status.map_or("?", EventStatus::as_str),
                    Vec::from_iter(values).join(" ")
                )
            });
            assert_eq!(Vec::from_iter(program.into_iter().chain(said)).join("; "), expected, "{command}");
        }
    }
}
