//! Classifies a shell command and its output as a test run, a build or a commit. The hook truncates long commands, so
//! the tokenizer is lenient where a shell parser would refuse an unclosed quote.

mod checks;

use std::sync::LazyLock;

use cg_domain::{orgs::content_policy::event_types::EventStatus, sessions::provenance::names};
use regex::Regex;
use serde_json::{Value, json};

pub use checks::CheckResult;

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

/// With one of these flags, a test runner or a compiler runs nothing.
const NO_RUN_FLAGS: &[&str] = &[
    "--help",
    "-h",
    "--version",
    "-V",
    "--no-run",
    "--collect-only",
    "--co",
    "--list",
    "--fixtures",
    "--dry-run",
    "--listTests",
];

/// One command of a list or a pipeline.
struct Step {
    /// The program's normalized name, then its arguments.
    words: Vec<String>,
    /// The program as it was typed, so that masking rules can match it. `None` if the word may be a launcher's
    /// argument.
    typed: Option<String>,
    /// Whether an exit code of 0 for the whole command means that this step ran and succeeded.
    decides_exit_code: bool,
    /// It reads what the step before it printed.
    is_piped_into: bool,
}

fn without_heredocs(command: &str) -> String {
    static OPENING: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"(?:^|[^<])<<-?\s*['"]?(\w+)"#).expect("a test compiles it"));
    let mut end = None;
    let is_command = |line: &&str| match end.take() {
        Some(word) => {
            end = Some(word).filter(|word| line.trim() != *word);
            false
        }
        None => {
            end = OPENING.captures(line).and_then(|it| it.get(1)).map(|word| word.as_str().to_owned());
            true
        }
    };
    command.lines().filter(is_command).collect::<Vec<_>>().join("\n")
}

/// Splits at the operators outside quotes.
fn steps(command: &str) -> Vec<Step> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        let word = r#"(?:\\.|'[^']*'|"(?:\\.|[^"\\])*"|[=$]\([^)]*\)|[<>]&|&>|[^\s;|&()])+"#;
        Regex::new(&format!(r"(?s)(&&|\|\||[;|&\n()])|#[^\n]*|{word}")).expect("a test compiles it")
    });
    let command = without_heredocs(command);
    let mut steps = Vec::<Step>::new();
    let mut words = Vec::new();
    let mut joint = "&&";
    let tokens = TOKEN.captures_iter(&command).map(|it| (it.get_match().as_str(), it.get(1).is_some()));
    for (token, is_operator) in tokens.chain([("\n", true)]) {
        if !is_operator {
            let is_word = token != "\\\n" && !token.starts_with('#') && !token.contains('>');
            words.extend(is_word.then(|| token.trim_matches(['"', '\'']).to_owned()));
        } else if !words.is_empty() {
            steps.iter_mut().for_each(|earlier| earlier.decides_exit_code &= matches!(joint, "&&" | ")"));
            let step = Step::new(std::mem::take(&mut words), token != "&" && joint != "||");
            steps.push(Step { is_piped_into: joint == "|", ..step });
            joint = token;
        } else if !matches!(token, "(" | ")" | "\n") {
            joint = token;
        }
    }
    steps
}

impl Step {
    fn new(mut words: Vec<String>, decides_exit_code: bool) -> Self {
        let mut typed = None;
        let mut is_sure = true;
        while let Some(first) = words.first_mut() {
            let is_setting = first.contains('=') || first.starts_with('-');
            is_sure &= !first.starts_with('-');
            typed = first.rsplit('/').next().map(String::from);
            *first = names::plain(first);
            let starts =
                |(launcher, _): &&(&str, usize)| launcher.split(' ').eq(words.iter().take(launcher.split(' ').count()));
            let launcher = LAUNCHERS.iter().find(starts).map(|(launcher, own)| launcher.split(' ').count() + own);
            let Some(count) = launcher.or(is_setting.then_some(1)) else { break };
            words.drain(..count.min(words.len()));
        }
        let known = words.first().filter(|program| names::is_known(program)).cloned();
        Self {
            typed: known.or(typed.filter(|_| is_sure && !words.is_empty())),
            words,
            decides_exit_code,
            is_piped_into: false,
        }
    }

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
        let is_aside = |word| NO_RUN_FLAGS.contains(&word) || (word, self.program()) == ("-n", "make");
        !rest().any(is_aside) && list.split(',').any(fits)
    }
}

/// The counts of passed, failed and skipped tests in the runners' summary lines.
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

/// The hash and the subject in a line such as `[main 1a2b3c4] Add it`.
fn commit_in(line: &str) -> Option<(&str, &str)> {
    let (head, subject) = line.strip_prefix('[')?.split_once(']')?;
    let hash = head.rsplit_once(' ')?.1;
    (hash.len() >= 7 && hash.chars().all(|c| c.is_ascii_hexdigit())).then_some((hash, subject.trim()))
}

/// Each commit's hash and subject. `git commit -q` prints neither, so the subject is then read from the command.
fn commits(command: &str, output: &str, failed: Option<bool>) -> Vec<String> {
    static MESSAGE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"git commit[^\n]*? -[a-zA-Z]*(?:m ?["']?(?:\$\(cat <<[^\n]*\n)?|F ?- <<[^\n]*\n)([^\n"']+)"#)
            .expect("a test compiles it")
    });
    let printed =
        Vec::from_iter(output.lines().filter_map(commit_in).map(|(hash, subject)| format!("{hash} {subject}")));
    if !printed.is_empty() || failed != Some(false) || output.contains("nothing to commit") {
        return printed;
    }
    MESSAGE.captures_iter(command).filter_map(|it| Some(it.get(1)?.as_str().trim().into())).collect()
}

fn git(step: &Step, output: &str) -> Option<(&'static str, Value)> {
    let number = |unit: &str| {
        let line = output.lines().rfind(|line| line.contains(" changed") && line.contains(" file"))?;
        line.split(',').find(|part| part.contains(unit))?.split_whitespace().next()?.parse::<u64>().ok()
    };
    let mut data = json!({ "files_changed": number("changed"), "insertions": number("insertion"), "deletions": number("deletion") });
    if step.is_in("git commit") {
        let commit = output.lines().find_map(commit_in).map(|(hash, _)| hash);
        data.as_object_mut()?.insert("commit".into(), json!(commit));
        return Some(("git_commit", data))
            .filter(|_| commit.is_some() || (step.decides_exit_code && output.is_empty()));
    }
    Some(("git_diff", data)).filter(|_| step.is_in("git diff") && number("changed").is_some())
}

pub struct Finding {
    pub event_type: &'static str,
    /// `None` if a pipe or a later command hides the exit code.
    pub status: Option<EventStatus>,
    /// With nulls for what is unknown.
    pub data: Value,
}

pub struct Reading {
    /// The program that the exit code belongs to.
    pub program: String,
    pub findings: Vec<Finding>,
    pub checks: Vec<String>,
    /// `None` if there is no check.
    pub result: Option<CheckResult>,
    pub commits: Vec<String>,
}

/// `failed` is `None` if the tool has not said.
pub fn read(command: &str, output: &str, failed: Option<bool>) -> Reading {
    let mut steps = steps(command);
    let folder = steps.iter().find(|it| it.program() == "cd").and_then(|it| it.words.get(1)).cloned();
    let has_not_begun = output.contains("cd: ") || output.contains(": command not found");
    steps.retain(|step| !step.program().is_empty() && !PREAMBLES.contains(&step.program()));
    let tests = steps.iter().filter(|it| it.is_in(TESTS)).count();
    let builds = steps.iter().filter(|it| it.is_in(BUILDS)).count();
    let says_error =
        output.lines().any(|line| line.starts_with("error") || line.starts_with("FAIL") || line.contains(": error"));
    let finding = |step: &Step| {
        // When a list fails, its exit code does not say which command did.
        let by_code =
            failed.filter(|failed| step.decides_exit_code && (!failed || (steps.len() == 1 && !has_not_begun)));
        let (event_type, data, failed) = if step.is_in(TESTS) {
            let counts = (tests == 1).then(|| counts(output)).flatten();
            let failed = match counts {
                Some([_, bad, _]) if bad > 0 => Some(true),
                Some([0, ..]) => by_code.filter(|failed| *failed),
                Some(_) => by_code.or(Some(says_error)),
                None => by_code,
            };
            let [passed, bad, skipped] = counts.map_or([None; 3], |counts| counts.map(Some));
            (
                "test_run",
                json!({ "framework": step.program(), "passed": passed, "failed": bad, "skipped": skipped }),
                failed,
            )
        } else if step.is_in(BUILDS) {
            (
                "build_run",
                json!({ "framework": step.program() }),
                by_code.or((says_error && tests + builds == 1).then_some(true)),
            )
        } else {
            git(step, output)
                .filter(|_| failed == Some(false))
                .map(|(event_type, data)| (event_type, data, Some(false)))?
        };
        Some(Finding { event_type, data, status: failed.map(EventStatus::of_failure) })
    };
    let program = steps.iter().find(|step| step.decides_exit_code).and_then(|step| step.typed.clone());
    let checks = Vec::from_iter(steps.iter().filter(|it| checks::is_check(it)).take(8));
    Reading {
        program: program.unwrap_or("sh".into()),
        findings: steps.iter().filter_map(finding).take(8).collect(),
        result: checks.last().map(|last| checks::result(last, &steps, output, failed)),
        checks: checks.iter().map(|it| checks::name(it, folder.as_deref())).collect(),
        commits: if steps.iter().any(|it| it.is_in("git commit")) {
            commits(command, output, failed)
        } else {
            Vec::new()
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The program that the exit code belongs to, then each finding's type, status and data.
    fn summary(command: &str, output: &str, failed: bool) -> String {
        let Reading { program, findings, .. } = read(command, output, Some(failed));
        let findings = findings.into_iter().map(|it| {
            let values = it.data.as_object().unwrap().values().filter(|it| !it.is_null());
            let values = Vec::from_iter(values.map(|it| it.to_string().replace('"', ""))).join(" ");
            format!("{} {} {values}", it.event_type, it.status.map_or("?", EventStatus::as_str))
        });
        Vec::from_iter([program].into_iter().chain(findings)).join("; ")
    }

    fn succeeded(command: &str, output: &str) -> String {
        summary(command, output, false)
    }

    fn failed(command: &str, output: &str) -> String {
        summary(command, output, true)
    }

    #[test]
    fn counts_are_summed_over_summary_lines() {
        let output =
            "test result: ok. 3 passed; 0 failed; 1 ignored\ntest result: FAILED. 2 passed; 1 failed; 0 ignored";
        assert_eq!(succeeded("cd a && RUST_LOG=x cargo test 2>&1 | tail", output), "tail; test_run failed cargo 5 1 1");
    }

    #[test]
    fn launchers_are_skipped() {
        let pytest = "=== 4 passed, 1 skipped in 0.1s ===";
        assert_eq!(succeeded("uv run python3 -m pytest -q", pytest), "pytest; test_run succeeded pytest 4 0 1");
        let jest = "Test Suites: 1 failed\nTests: 1 failed, 2 passed, 3 total";
        assert_eq!(failed("timeout 9 npx jest", jest), "jest; test_run failed jest 2 1 0");
    }

    #[test]
    fn every_step_of_a_successful_and_list_succeeded() {
        assert_eq!(
            succeeded("(make -j4) && ./gradlew clean test", ""),
            "make; build_run succeeded make; test_run succeeded gradle"
        );
    }

    #[test]
    fn an_or_list_hides_the_status() {
        assert_eq!(succeeded("npm run test:unit || true", ""), "sh; test_run ? npm");
        assert_eq!(succeeded("test -f a || cargo test", ""), "sh; test_run ? cargo");
    }

    #[test]
    fn a_failed_list_blames_no_step() {
        assert_eq!(failed("go build ./... && go test ./...", ""), "go; build_run ? go; test_run ? go");
        assert_eq!(failed("cd nope && cargo build", "bash: cd: nope: No such file"), "cargo; build_run ? cargo");
    }

    #[test]
    fn an_error_in_the_output_fails_a_piped_step() {
        assert_eq!(succeeded("cargo build | tail", "error[E0308]: no"), "tail; build_run failed cargo");
        let output = "test result: ok. 1 passed\nerror: test failed";
        assert_eq!(succeeded("cargo test | tail", output), "tail; test_run failed cargo 1 0 0");
    }

    #[test]
    fn a_run_of_no_tests_is_not_a_success() {
        assert_eq!(
            succeeded("cargo test nothing", "test result: ok. 0 passed; 0 failed"),
            "cargo; test_run ? cargo 0 0 0"
        );
    }

    #[test]
    fn a_commit_is_read_from_the_output() {
        let output = "[main (root-commit) 1a2b3c4] Add it\n 2 files changed, 5 insertions(+)";
        assert_eq!(
            succeeded("git add . && git commit -m 'Fix; cargo test'", output),
            "git; git_commit succeeded 2 5 1a2b3c4"
        );
    }

    #[test]
    fn a_quiet_commit_is_named_by_its_message() {
        let command = "git add -A && git commit -q -m \"$(cat <<'EOF'\nAdd paging\n\nWith cursors.\nEOF\n)\"";
        assert_eq!(read(command, "", Some(false)).commits, ["Add paging"]);
    }

    #[test]
    fn quoted_or_commented_text_is_not_a_command() {
        assert_eq!(succeeded("cat <<E >run.sh\ncargo test\nE\npytest", ""), "pytest; test_run succeeded pytest");
        assert_eq!(succeeded("ls # later; cargo test", ""), "ls");
        assert_eq!(succeeded("echo \"a && pytest\"; make clean-all; cargo test --no-run", ""), "cargo");
    }

    #[test]
    fn a_dry_run_is_not_a_run() {
        assert_eq!(succeeded("pytest --co -q && make -n", ""), "pytest");
    }

    #[test]
    fn an_argument_is_never_reported_as_the_program() {
        assert_eq!(succeeded("LIST=(Secret b); sudo -u Someone ls", ""), "sh");
    }

    #[test]
    fn an_unknown_program_keeps_its_spelling() {
        assert_eq!(succeeded("./Deploy-It now", ""), "Deploy-It");
    }
}
