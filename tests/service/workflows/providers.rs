//! The workflow commands that need no service.

use std::fs;

use serde_json::json;

use super::fixtures::{RELEASE, refusal, workflow};
use crate::support::{Home, each};

/// A home whose provider `p` was imported from a skill, two scripts and a CI workflow.
fn home_with_imported_provider() -> Home {
    let home = Home::new(&[("SECRET", "x")]);
    fs::create_dir(home.path("tidy")).unwrap();
    let steps =
        "steps: [{id: a, command: make a}, {id: b, command: make b}, {id: c, command: make c, dependsOn: [a, b]}]";
    for (name, text) in
        [("tidy/SKILL.md", "---\nname: tidy\n---\nTidy up."), ("one.sh", "true"), ("two.py", ""), ("ci.yaml", steps)]
    {
        fs::write(home.path(name), text).unwrap();
    }
    ["skill tidy/SKILL.md", "scripts one.sh two.py", "workflow ci.yaml"]
        .iter()
        .for_each(|it| drop(workflow(&home, &format!("import {it} --into p"))));
    home
}

#[test]
fn a_new_provider_passes_its_checks_without_a_service() {
    let home = Home::new(&[]);
    workflow(&home, "init --id acme/first");
    assert_eq!(workflow(&home, "validate")["state"], "valid");
    assert_eq!(workflow(&home, "test")["state"], "passed");
    assert!(!home.path("data").exists(), "none of it needs a service");
}

#[test]
fn a_build_is_reproducible() {
    let home = Home::new(&[]);
    workflow(&home, "init --id acme/first");
    let build = || (workflow(&home, "build"), fs::read(home.path("dist/provider/manifest.json")).unwrap());
    assert_eq!(build(), build());
    let bundle = "-m dist/provider/manifest.json evaluate";
    assert_eq!(workflow(&home, bundle), workflow(&home, "--skill skills/run/SKILL.md evaluate"));
    assert!(!home.path("data").exists(), "none of it needs a service");
}

#[test]
fn each_misuse_is_refused_with_its_code() {
    let home = Home::new(&[]);
    workflow(&home, "init --id acme/first");
    workflow(&home, "build");
    let refused = [
        "init --id other",
        "build graphs",
        "build tests",
        "--skill skills/run/SKILL.md evaluate other",
        "test graphs",
        "route --revision old",
    ];
    let codes = [
        "init-target-exists",
        "build-target-unsafe",
        "build-target-not-empty",
        "skill-graph-conflict",
        "test-cases-empty",
        "route-revision-stale",
    ];
    assert_eq!(refused.map(|it| refusal(&home, it)), codes);
    assert!(!home.path("data").exists(), "none of it needs a service");
}

#[test]
fn a_tampered_bundle_is_refused() {
    let home = Home::new(&[]);
    workflow(&home, "init --id acme/first");
    workflow(&home, "build");
    let bundle = "-m dist/provider/manifest.json evaluate";
    let tamper = |name: &str, from: &str| {
        let path = home.path(&format!("dist/provider/{name}"));
        fs::write(&path, fs::read_to_string(&path).unwrap_or_default().replacen(from, "x", 1)).unwrap();
        refusal(&home, bundle)
    };
    let tampered =
        [tamper("skills/work/extra.md", ""), tamper("graphs/main.yaml", "work"), tamper("manifest.json", "first")];
    assert_eq!(tampered, ["bundle-files-mismatch", "bundle-file-digest-mismatch", "bundle-digest-mismatch"]);
    assert_eq!(refusal(&home, "-m dist/provider/provider.yaml validate"), "bundle-digest-mismatch");
    tamper("manifest.json", "{");
    assert_eq!(refusal(&home, "-m dist/provider validate"), refusal(&home, bundle));
    assert!(!home.path("data").exists(), "none of it needs a service");
}

#[test]
fn a_failing_test_shows_the_difference() {
    let home = Home::new(&[]);
    workflow(&home, "init --id acme/first");
    fs::write(
        home.path("tests/start.yaml"),
        fs::read_to_string(home.path("tests/start.yaml")).unwrap().replace("primaryNode: work", "primaryNode: x"),
    )
    .unwrap();
    assert!(
        home.run(&["workflow", "test"]).out.ends_with("primaryNode: expected \"x\", got \"work\"\n1 test, 1 failed.\n")
    );
    workflow(&home, "init other --id acme/other");
    assert_eq!(
        [&["test"][..], &["test", "tests"]].map(|it| home.run(&[&["workflow", "-m", "other"], it].concat()).code),
        [0, 1]
    );
    assert!(!home.path("data").exists(), "none of it needs a service");
}

#[test]
fn a_link_out_of_the_provider_is_refused() {
    let home = Home::new(&[]);
    workflow(&home, "init --id acme/first");
    fs::remove_file(home.path("skills/work/SKILL.md")).unwrap();
    std::os::unix::fs::symlink(format!("{RELEASE}/provider.yaml"), home.path("skills/work/SKILL.md")).unwrap();
    assert_eq!(refusal(&home, "validate"), "path-symlink-outside-provider");
    assert!(!home.path("data").exists(), "none of it needs a service");
}

#[test]
fn a_local_runs_checkpoint_carries_no_authority() {
    let home = Home::new(&[]);
    let release = |line: &str| workflow(&home, &format!("-m {RELEASE} {line}"));
    assert_eq!(release("test")["failed"], 0);
    release("run start --state a.json");
    assert_eq!(release("route --state a.json")["commandPlan"][0]["command"], "make test");
    for line in [
        "record release/test completed",
        r#"facts --set {"review":{"validation_status":"attested"}}"#,
        "authority --set release",
        "checkpoint --to b.json",
    ] {
        release(&format!("run {line} --state a.json"));
    }
    release("run resume b.json --state c.json");
    assert_eq!(
        ["a", "c"].map(|it| release(&format!("route --state {it}.json"))["gate"]["resolution"].clone()),
        ["session-authority", "user"]
    );
    assert_eq!(
        each(&release("run events --state c.json")["events"], "/type")[3..],
        ["authorities.updated", "run.checkpointed", "run.resumed"]
    );
    assert_eq!(
        ["resume b.json", "record k done"].map(|it| refusal(&home, &format!("run {it} --state a.json"))),
        ["run-target-exists", "outcome-invalid"]
    );
    assert!(home.cg(&["workflow", "-m", RELEASE, "graph"]).contains("n3{{\"Approve the release\"}}\n"));
}

#[test]
fn each_import_adds_a_graph() {
    let home = home_with_imported_provider();
    assert_eq!(workflow(&home, "-m p route tidy")["resources"]["required"][0]["id"], "skill.tidy");
    let second = workflow(&home, r#"-m p route scripts --outcomes {"scripts/1-one":"completed"}"#);
    assert!(second["commandPlan"][0]["command"].as_str().unwrap().starts_with("python3 '/"));
    assert_eq!(workflow(&home, "-m p evaluate ci")["alternativeRoutes"].as_array().unwrap().len(), 1);
    assert_eq!(refusal(&home, "import workflow ci.yaml --into p"), "schema-invalid");
    assert!(home.path("p/IMPORT_REPORT.md").exists());
}

#[test]
fn a_materializer_is_limited_in_its_environment_and_output() {
    let home = home_with_imported_provider();
    let graph = fs::read_to_string(home.path("p/graphs/tidy.yaml"))
        .unwrap()
        .replace("  kind: action\n", "  kind: action\n  resources: {required: [view.yaml]}\n");
    fs::write(home.path("p/graphs/tidy.yaml"), graph).unwrap();
    fs::write(home.path("p/view.yaml"), "{schema: agent-graph.resource.v1, id: view, kind: context-view, mediaType: text/plain, materializer: look.yaml}").unwrap();
    let materializer = |command: &str| {
        fs::write(home.path("p/look.yaml"), json!({ "schema": "agent-graph.action.v1", "id": "look", "runner": "command", "effect": "read", "command": command }).to_string()).unwrap()
    };
    let line = "-m p resource materialize view --cache cache --revision r1";
    materializer("echo $AGENT_GRAPH_REVISION$SECRET");
    assert_eq!(fs::read_to_string(workflow(&home, line)["filePath"].as_str().unwrap()).unwrap(), "r1\n");
    materializer("yes");
    assert_eq!(refusal(&home, line), "materializer-output-too-large");
}
