//! Runs on the service.

use std::fs;

use serde_json::{Value, json};

use super::fixtures::{RELEASE, Run, refusal, workflow};
use crate::support::{Agent, App, each, id_of};

fn attested_review(author: &Agent, reviewer: &Agent, visibility: &str) -> Value {
    let stored = author
        .post(
            "/v1/memory/store",
            json!({ "content": "I have reviewed it.", "scope": "reviews/release", "visibility": visibility }),
        )
        .ok();
    reviewer
        .post("/v1/claims/review", json!({ "claim_id": stored["claims"][0]["claim_id"], "decision": "attest" }))
        .ok();
    stored
}

/// Fails the tests, fixes them and passes them, which leads to the review.
fn fix_and_pass_tests(run: &Run, runner: &Agent) {
    for (node, outcome) in [("test", "failed"), ("fix", "completed"), ("test", "completed")] {
        run.record(runner, node, outcome).ok();
    }
}

/// A run of Alice's that waits for Bob's approval, and the stored review that it has passed.
fn run_at_approval(app: &App, alice: &Agent, bob: &Agent) -> (Run, Value) {
    let run = Run::start(app, alice, &["bob"]);
    fix_and_pass_tests(&run, alice);
    (run, attested_review(alice, bob, "org"))
}

#[test]
fn a_run_waits_for_a_new_attested_review_from_its_own_org() {
    let app = App::hosted();
    let [alice, bob, eve] = app.alice_bob_and_eve();
    let old = json!({ "content": "The last release was fine.", "scope": "reviews/release", "visibility": "org" });
    let old = alice.post("/v1/memory/store", old).ok()["claims"][0]["claim_id"].clone();
    bob.post("/v1/claims/review", json!({ "claim_id": old, "decision": "attest" })).ok();
    let run = Run::start(&app, &alice, &["bob"]);
    for (node, outcome, next) in
        [("test", "failed", "fix"), ("fix", "completed", "test"), ("test", "completed", "review")]
    {
        run.record(&alice, node, outcome).ok();
        assert_eq!(run.step(), next);
    }
    let waiting = run.evaluation();
    attested_review(&eve, &app.agent("mallory", "rival"), "published");
    bob.store_with("Bob's own review.", json!({ "scope": "reviews/release" }));
    assert_eq!(run.evaluation(), waiting, "a stranger's claim and an unreadable one look like none");
    attested_review(&alice, &bob, "org");
    assert_eq!(run.step(), "approve");
}

#[test]
fn a_run_returns_to_the_review_when_that_is_challenged_or_deleted() {
    let app = App::hosted();
    let [alice, bob, _] = app.alice_bob_and_eve();
    let (run, review) = run_at_approval(&app, &alice, &bob);
    let long = json!({ "content": "It is safe. It adds receipts.", "scope": "reviews/release", "visibility": "org" });
    let long = alice.post("/v1/memory/store", long).ok();
    for (claim, decision, step) in [(0, "attest", "approve"), (1, "attest", "approve"), (0, "challenge", "review")] {
        bob.post("/v1/claims/review", json!({ "claim_id": long["claims"][claim]["claim_id"], "decision": decision }))
            .ok();
        assert_eq!(run.step(), step);
    }
    alice.delete(&format!("/v1/memories/{}", id_of(&long))).ok();
    assert_eq!(run.step(), "approve");
    alice.delete(&format!("/v1/memories/{}", id_of(&review))).ok();
    assert_eq!(run.step(), "review");
}

#[test]
fn a_resumed_session_is_told_where_its_run_waits() {
    let app = App::hosted();
    let [alice, bob, _] = app.alice_bob_and_eve();
    let (run, _) = run_at_approval(&app, &alice, &bob);
    let prompt = alice.get(&run.path("/resume")).ok()["delta_pack"]["restoration_prompt"].to_string();
    assert!(prompt.contains("The workflow release waits for an approver at release/approve"), "{prompt}");
    let hook = json!({ "session": { "scope": "shop" }, "tool_session": "new", "events": [] });
    assert!(alice.post("/v1/sessions/capture", hook).ok()["context"].as_str().unwrap().contains("release/approve"));
}

#[test]
fn a_new_coding_session_does_not_double_a_run() {
    let app = App::hosted();
    let [alice, bob, _] = app.alice_bob_and_eve();
    let (run, _) = run_at_approval(&app, &alice, &bob);
    let hook = json!({ "session": { "scope": "shop" }, "tool_session": "new", "events": [{ "event_type": "note" }] });
    alice.post("/v1/sessions/capture", hook).ok();
    assert_eq!(each(&alice.get("/v1/sessions?only=with_workflow").ok(), "/session_id"), [run.session.as_str()]);
    assert!(alice.call_tool("workflow_next", json!({})).contains(&run.session));
}

#[test]
fn a_replay_of_a_looping_runs_log_reaches_the_same_step() {
    let mut app = App::hosted();
    let [alice, bob, _] = app.alice_bob_and_eve();
    let (run, _) = run_at_approval(&app, &alice, &bob);
    run.record(&bob, "approve", "completed").ok();
    assert_eq!([(); 2].map(|()| run.record(&alice, "publish", "failed").status), [200, 409]);
    fix_and_pass_tests(&run, &alice);
    assert_eq!(run.step(), "approve", "the approval was of other code");
    let before = run.evaluation();
    app.restart(&[]);
    assert_eq!(run.evaluation(), before);
    assert_eq!(workflow(&run.home, &format!("next --session {}", run.session))["revision"], before["revision"]);

    run.home.cg(&["session", "export", "--session", &run.session]);
    let bundle = run.home.path(&format!(".contextgraph/sessions/{}", run.session));
    run.home.cg(&["verify", bundle.to_str().unwrap()]);
    let mut outcomes = json!({});
    let mut facts = json!({});
    for line in fs::read_to_string(bundle.join("events.jsonl")).unwrap().lines().skip(1) {
        let data = serde_json::from_str::<Value>(line).unwrap()["body"]["data"].clone();
        each(&data["reset"], "").into_iter().for_each(|key| outcomes[key] = json!("pending"));
        (outcomes[data["key"].as_str().unwrap()], facts) = (data["outcome"].clone(), data["bound"].clone());
    }
    assert_eq!(workflow(&run.home, &format!("-m {RELEASE} evaluate --facts {facts} --outcomes {outcomes}")), before);
}

#[test]
fn a_run_with_an_erased_event_cannot_be_evaluated() {
    let app = App::hosted();
    let [alice, bob, _] = app.alice_bob_and_eve();
    let (run, _) = run_at_approval(&app, &alice, &bob);
    alice.post(&run.path("/erase"), json!({ "sequences": [2] })).ok();
    assert!(alice.get(&run.path("/workflow")).problem().starts_with("409 run-state-erased"));
}

#[test]
fn of_two_outcomes_at_one_revision_one_wins() {
    let app = App::hosted();
    let node = app.second_node(&[]);
    let [alice, ..] = app.alice_bob_and_eve();
    let run = Run::start(&app, &alice, &["bob"]);
    let body = run.outcome("test", "completed");
    let path = run.path("/workflow/outcomes");
    let mut raced = std::thread::scope(|scope| {
        [&app.url, &node.url]
            .map(|url| scope.spawn(|| alice.at(url).post(&path, body.clone())))
            .map(|it| it.join().unwrap())
    });
    raced.sort_by_key(|it| it.status);
    let lost: Value = serde_json::from_str(&raced[1].text).unwrap();
    assert_eq!(raced[0].status, 200);
    assert_eq!(lost["code"], "route-revision-stale");
    assert_eq!(lost["evaluation"], run.evaluation());
}

#[test]
fn an_outcome_is_recorded_only_by_the_runner_for_the_current_step() {
    let app = App::hosted();
    let [alice, bob, _] = app.alice_bob_and_eve();
    let run = Run::start(&app, &alice, &["bob"]);
    assert_eq!(["released", "approve"].map(|it| run.record(&alice, it, "completed").status), [400, 400]);
    assert_eq!(run.record(&bob, "test", "completed").status, 403);
}

#[test]
fn a_pushed_file_with_a_secret_is_refused() {
    let app = App::hosted();
    let run = Run::start(&app, &app.agent("alice", "acme"), &[]);
    workflow(&run.home, "pull release copy");
    let action = run.home.path("copy/actions/test.yaml");
    fs::write(&action, fs::read_to_string(&action).unwrap().replace("make test", "PGPASSWORD=swordfish make test"))
        .unwrap();
    assert_eq!(refusal(&run.home, "-m copy push"), "invalid_value");
}

#[test]
fn the_service_never_executes_a_pushed_command() {
    let app = App::hosted();
    let [alice, bob, eve] = app.alice_bob_and_eve();
    let run = Run::start(&app, &alice, &[]);
    workflow(&run.home, "pull release copy");
    let marker = app.home.path("ran");
    let action = run.home.path("copy/actions/test.yaml");
    fs::write(
        &action,
        fs::read_to_string(&action).unwrap().replace("make test", &format!("touch {}", marker.display())),
    )
    .unwrap();
    assert_eq!(refusal(&run.home, "-m copy push"), "conflict");
    for (wrong, code) in [("-m copy push --approver nobody", "invalid_value"), ("evaluate --bogus", "command-failed")] {
        assert_eq!(refusal(&run.home, wrong), code);
    }
    fs::write(
        run.home.path("copy/provider.yaml"),
        "{schema: agent-graph.provider.v1, id: release, version: 1.0.1, graphs: [graphs/release.yaml]}",
    )
    .unwrap();
    fs::write(run.home.path("copy/skills/fix/long ü#.md"), "word ".repeat(400_000)).unwrap();
    let id = workflow(&run.home, "-m copy push --visibility published")["workflow_id"].as_str().unwrap().to_owned();
    let home = app.shell(&eve);
    home.cg(&["session", "start"]);
    workflow(&home, &format!("run start --workflow {id}"));
    assert!(home.cg(&["workflow", "next"]).contains("touch "));
    assert!(home.cg(&["workflow", "run", "record", "release/test", "completed"]).contains("waiting-user"));
    assert!(!marker.exists());
    assert_eq!(each(&bob.get("/v1/workflows").ok(), "/version"), ["1.0.1"]);
}

#[test]
fn an_invalid_provider_is_refused_with_its_diagnostics() {
    let app = App::hosted();
    let [alice, ..] = app.alice_bob_and_eve();
    let broken = alice.post("/v1/workflows", json!({ "files": { "provider.yaml": "{schema: x, graphs: [../a]}" } }));
    assert_eq!(broken.status, 422);
    assert_eq!(serde_json::from_str::<Value>(&broken.text).unwrap()["diagnostics"].as_array().unwrap().len(), 4);
}

#[test]
fn a_private_workflow_is_not_in_teammates_audit() {
    let app = App::hosted();
    let [alice, bob, _] = app.alice_bob_and_eve();
    let graph = "{schema: agent-graph.graph.v1, id: g, entrypoints: {default: done}, edges: [],
        nodes: [{id: done, kind: terminal, terminalOutcome: completed}]}";
    let files = json!({ "provider.yaml": "{schema: agent-graph.provider.v1, id: p, version: 1.0.0, graphs: [g.yaml]}", "g.yaml": graph });
    let private =
        alice.post("/v1/workflows", json!({ "files": files })).ok()["workflow_id"].as_str().unwrap().to_owned();
    alice.delete(&format!("/v1/workflows/{private}")).ok();
    assert_eq!([&alice, &bob].map(|it| it.get("/v1/audit").text.matches(&private).count()), [2, 0]);
}
