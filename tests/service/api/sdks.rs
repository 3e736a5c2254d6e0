//! Runs the SDKs' own tests, the examples and the manual's snippets against real services.

use std::{
    path::{Path, PathBuf},
    process::Command,
    sync::LazyLock,
};

use regex::Regex;

use crate::support::{
    ADMIN_KEY, App, Finished, Home,
    chain::Chain,
    tools::{self, SDK},
};

/// Built once, since a second build would replace the files under a running test.
static TYPESCRIPT_SDK: LazyLock<PathBuf> = LazyLock::new(tools::typescript_sdk);

/// Runs it with a home of its own, and with the built `cg` on `PATH`.
#[track_caller]
fn run(mut command: Command, env: &[(&str, &str)]) -> String {
    let home = Home::new(env);
    let built = Path::new(env!("CARGO_BIN_EXE_cg")).parent().unwrap();
    command.envs(home.env.clone()).env("PATH", format!("{}:{}", built.display(), std::env::var("PATH").unwrap()));
    let ran = Finished::of(command, b"");
    assert_eq!(ran.code, 0, "{}{}", ran.out, ran.err);
    ran.out
}

fn run_with_payments(command: Command) -> String {
    let chain = Chain::start(6);
    let (app, _) = chain.service_with_payments(&[]);
    run(
        command,
        &[
            ("SERVICE_URL", &app.url),
            ("ADMIN_KEY", ADMIN_KEY),
            ("WALLET_KEY", chain.get("key")),
            ("CHAIN_URL", chain.get("url")),
        ],
    )
}

fn python(args: &[&str]) -> Command {
    let mut command = tools::python_with_sdk();
    command.args(args).current_dir(env!("CARGO_MANIFEST_DIR"));
    command
}

#[test]
fn neither_sdk_has_drifted_from_the_openapi_document() {
    run(python(&[&format!("{SDK}/generator"), "--check"]), &[]);
}

#[test]
fn the_python_sdk_passes_its_tests() {
    run_with_payments(python(&["-m", "pytest", "-q", "--tb=short", "-p", "no:cacheprovider", "sdk/python/tests"]));
}

#[test]
fn the_typescript_sdk_passes_its_tests() {
    let mut command = Command::new("node");
    command.args(["--test", "test/client.test.js", "test/ai.test.js"]).current_dir(TYPESCRIPT_SDK.as_path());
    run_with_payments(command);
}

/// The pages are those in the README's tables whose first cell is `Start` or `Guides`.
#[test]
fn every_snippet_in_the_readme_and_the_guides_runs() {
    let is_run = |table: &&str| table.starts_with("| Start |") || table.starts_with("| Guides |");
    let tables: String = include_str!("../../../README.md").split("\n\n").filter(is_run).collect();
    let page = Regex::new(r"docs/[\w-]+\.md").unwrap();
    let mut args = vec!["tests/clients/manual.py", "README.md"];
    args.extend(page.find_iter(&tables).map(|found| found.as_str()));
    assert!(args.contains(&"docs/install.md") && args.contains(&"docs/users.md"), "a table was missed: {args:?}");
    run(python(&args), &[("TYPESCRIPT_SDK", TYPESCRIPT_SDK.to_str().unwrap())]);
}

#[test]
fn the_team_example_prints_what_it_promises() {
    let team = "bob: Dana Reyes owns the billing service.\neve: nothing\n";
    assert_eq!(run(python(&["examples/team.py"]), &[]), team);
}

#[test]
fn the_fork_example_prints_what_it_promises() {
    let forked = "main: ['Keep the REST API', 'Use Postgres']\nfork: ['Keep the REST API', 'Use SQLite']\n";
    assert_eq!(run(python(&["examples/fork.py"]), &[]), forked);
}

#[test]
fn the_paid_recall_example_prints_what_it_promises() {
    let bought = "for sale: Chip lead times at 0.002\nbought: Wafers now ship in week fourteen.\nspent: 0.002\n";
    assert_eq!(run_with_payments(python(&["examples/paid_recall.py"])), bought);
}

#[test]
fn the_federation_example_prints_what_it_promises() {
    let ports = [(); 2].map(|()| tools::free_port().to_string());
    let [north, south] =
        ports.map(|port| App::with(&[("CG_PORT", &port), ("CG_PUBLIC_BASE_URL", &format!("http://127.0.0.1:{port}"))]));
    let env = [
        ("NORTH_URL", north.url.as_str()),
        ("SOUTH_URL", &south.url),
        ("NORTH_ADMIN_KEY", ADMIN_KEY),
        ("SOUTH_ADMIN_KEY", ADMIN_KEY),
    ];
    assert_eq!(
        run(python(&["examples/federate.py"]), &env),
        "south recalls: The harbour closes for dredging in March.\nretracted\n"
    );
}
