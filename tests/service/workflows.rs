//! Workflows on the command line with no service, and runs on the service.

use std::fs;

use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{ADMIN_KEY, Agent, App, Home, Reply, each, id_of, send};

const RELEASE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/release");

#[track_caller]
fn workflow(home: &Home, line: &str) -> Value {
    home.json(&Vec::from_iter(["workflow"].into_iter().chain(line.split(' '))))
}

#[track_caller]
fn refusal(home: &Home, line: &str) -> String {
    let ran = home.run(&Vec::from_iter(["workflow", "--format", "json"].into_iter().chain(line.split(' '))));
    assert_eq!((ran.code, ran.out.as_str(), ran.err.lines().count()), (1, "", 1), "{ran:?}");
    serde_json::from_str::<Value>(&ran.err).unwrap()["error"]["code"].as_str().unwrap().into()
}

#[test]
fn a_new_provider_validates_passes_its_test_and_builds_the_same_bundle_twice() {
    let home = Home::new(&[]);
    workflow(&home, "init --id acme/first");
    assert_eq!(
        (workflow(&home, "validate")["state"].clone(), workflow(&home, "test")["state"].clone()),
        (json!("valid"), json!("passed"))
    );
    let build = || (workflow(&home, "build"), fs::read(home.path("dist/provider/manifest.json")).unwrap());
    assert_eq!(build(), build());
    let bundle = "-m dist/provider/manifest.json evaluate";
    assert_eq!(workflow(&home, bundle), workflow(&home, "--skill skills/run/SKILL.md evaluate"));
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
    fs::remove_file(home.path("skills/work/SKILL.md")).unwrap();
    std::os::unix::fs::symlink(format!("{RELEASE}/provider.yaml"), home.path("skills/work/SKILL.md")).unwrap();
    assert_eq!(refusal(&home, "validate"), "path-symlink-outside-provider");
    assert!(!home.path("data").exists(), "none of it needs a service");
}

#[test]
fn a_local_run_goes_step_by_step_and_its_checkpoint_carries_no_authority() {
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
fn imports_add_graphs_and_only_materialize_executes() {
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
    assert_eq!(workflow(&home, "-m p route tidy")["resources"]["required"][0]["id"], "skill.tidy");
    let second = workflow(&home, r#"-m p route scripts --outcomes {"scripts/1-one":"completed"}"#);
    assert!(second["commandPlan"][0]["command"].as_str().unwrap().starts_with("python3 '/"));
    assert_eq!(workflow(&home, "-m p evaluate ci")["alternativeRoutes"].as_array().unwrap().len(), 1);
    assert!(
        refusal(&home, "import workflow ci.yaml --into p") == "schema-invalid"
            && home.path("p/IMPORT_REPORT.md").exists()
    );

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

/// A run of the example, whose approver is Bob.
struct Run {
    agent: Agent,
    home: Home,
    workflow_id: Value,
    session: String,
}

impl Run {
    fn start(app: &App, agent: &Agent, approvers: &[&str]) -> Self {
        let home = Home::new(&[("CG_SERVER_URL", &app.url), ("CG_AGENT_KEY", &agent.key)]);
        let approvers: String = approvers.iter().map(|it| format!(" --approver {it}")).collect();
        let workflow_id = workflow(&home, &format!("-m {RELEASE} push --bindings @{RELEASE}/bindings.json{approvers}"))
            ["workflow_id"]
            .clone();
        let session =
            agent.post("/v1/sessions", json!({ "scope": "shop", "workflow": { "workflow_id": workflow_id } })).ok();
        Self { agent: agent.clone(), home, workflow_id, session: session["session_id"].as_str().unwrap().into() }
    }

    fn path(&self, tail: &str) -> String {
        format!("/v1/sessions/{}{tail}", self.session)
    }

    fn evaluation(&self) -> Value {
        self.agent.get(&self.path("/workflow")).ok()["evaluation"].clone()
    }

    fn step(&self) -> Value {
        self.evaluation()["primaryRoute"]["node"].clone()
    }

    fn outcome(&self, node: &str, outcome: &str) -> Value {
        json!({ "key": format!("release/{node}"), "outcome": outcome, "revision": self.evaluation()["revision"] })
    }

    fn record(&self, by: &Agent, node: &str, outcome: &str) -> Reply {
        by.post(&self.path("/workflow/outcomes"), self.outcome(node, outcome))
    }

    fn put(&self, by: &Agent, what: &str, value: Value) -> Reply {
        send(by.request(Method::PUT, &self.path(&format!("/workflow/{what}"))).json(&json!({ what: value })))
    }
}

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

#[test]
fn a_release_loops_waits_for_an_attested_review_and_replays_from_its_log() {
    let mut app = App::hosted();
    let [alice, bob, eve] = app.cast();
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
    let review = attested_review(&alice, &bob, "org");
    assert_eq!(run.step(), "approve");
    let long = json!({ "content": "It is safe. It adds receipts.", "scope": "reviews/release", "visibility": "org" });
    let long = alice.post("/v1/memory/store", long).ok();
    for (claim, decision, step) in [(0, "attest", "approve"), (1, "attest", "approve"), (0, "challenge", "review")] {
        bob.post("/v1/claims/review", json!({ "claim_id": long["claims"][claim]["claim_id"], "decision": decision }))
            .ok();
        assert_eq!(run.step(), step);
    }
    alice.delete(&format!("/v1/memories/{}", id_of(&long))).ok();
    let prompt = alice.get(&run.path("/resume")).ok()["delta_pack"]["restoration_prompt"].to_string();
    assert!(prompt.contains("The workflow release waits for an approver at release/approve"), "{prompt}");
    let hook = json!({ "session": { "scope": "shop" }, "tool_session": "new", "events": [] });
    assert!(alice.post("/v1/sessions/capture", hook).ok()["context"].as_str().unwrap().contains("release/approve"));

    run.record(&bob, "approve", "completed").ok();
    assert_eq!([(); 2].map(|()| run.record(&alice, "publish", "failed").status), [200, 409]);
    for (node, outcome) in [("test", "failed"), ("fix", "completed"), ("test", "completed")] {
        run.record(&alice, node, outcome).ok();
    }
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

    alice.delete(&format!("/v1/memories/{}", id_of(&review))).ok();
    assert_eq!(run.step(), "review");
    alice.post(&run.path("/erase"), json!({ "sequences": [2] })).ok();
    assert!(alice.get(&run.path("/workflow")).problem().starts_with("409 run-state-erased"));
}

#[test]
fn only_an_approver_passes_a_gate_and_of_two_records_at_one_revision_one_wins() {
    let app = App::hosted();
    let node = app.second_node(&[]);
    let [alice, bob, eve] = app.cast();
    let carol = app.agent("carol", "acme");
    let run = Run::start(&app, &alice, &["bob"]);
    assert_eq!(["released", "approve"].map(|it| run.record(&alice, it, "completed").status), [400, 400]);
    assert_eq!(run.record(&bob, "test", "completed").status, 403);
    let body = run.outcome("test", "completed");
    let path = run.path("/workflow/outcomes");
    let mut raced = std::thread::scope(|scope| {
        [&app.url, &node.url]
            .map(|url| scope.spawn(|| alice.at(url).post(&path, body.clone())))
            .map(|it| it.join().unwrap())
    });
    raced.sort_by_key(|it| it.status);
    let lost: Value = serde_json::from_str(&raced[1].text).unwrap();
    assert_eq!(
        (raced[0].status, &lost["code"], &lost["evaluation"]),
        (200, &json!("route-revision-stale"), &run.evaluation())
    );

    let attested = json!({ "review": { "validation_status": "attested" } });
    let elsewhere = json!([{ "path": "review", "pattern": { "scope": "mine" } }]);
    let start = |more: &str, value: &Value| {
        alice.post("/v1/sessions", json!({ "workflow": { "workflow_id": run.workflow_id, more: value } }))
    };
    let tried = [
        run.record(&alice, "review", "completed"),
        run.put(&alice, "authorities", json!(["release"])),
        run.put(&alice, "bindings", elsewhere.clone()),
        run.put(&alice, "bindings", json!([])),
        start("bindings", &elsewhere),
        start("facts", &attested),
        alice.patch(&run.path("/workflow/facts"), json!({ "facts": attested })),
        alice.post(&run.path("/events"), json!({ "event_type": "workflow_outcome" })),
        carol.get(&run.path("/workflow")),
        eve.get(&run.path("/workflow")),
        bob.get(&run.path("/events")),
    ];
    assert_eq!(tried.map(|it| it.status), [403, 403, 403, 403, 403, 400, 400, 400, 404, 404, 404]);
    assert_eq!(alice.get("/v1/sessions").ok().as_array().unwrap().len(), 1);
    run.put(&bob, "bindings", json!([])).ok();
    assert_eq!(
        [&alice, &bob].map(|by| by.patch(&run.path("/workflow/facts"), json!({ "facts": attested })).status),
        [403, 200]
    );
    assert_eq!(alice.patch(&run.path("/workflow/facts"), json!({ "facts": {}, "replace": true })).status, 403);

    run.put(&bob, "authorities", json!(["release"])).ok();
    alice.post(&run.path("/checkpoint"), json!({})).ok();
    let fork = alice.post(&run.path("/fork"), json!({})).ok();
    let forked = alice.get(&format!("/v1/sessions/{}/workflow", fork["session_id"].as_str().unwrap())).ok();
    assert_eq!(
        json!([forked["authorities"], forked["evaluation"]["statusCode"], forked["facts"]]),
        json!([[], "waiting-user", attested])
    );
    let next: Value =
        serde_json::from_str(&alice.call_tool("workflow_next", json!({ "session_id": run.session }))).unwrap();
    let record = json!({ "session_id": run.session, "key": next["route"]["afterAction"]["recordNode"], "outcome": "completed", "revision": next["route"]["revision"] });
    let after = alice.call_tool("workflow_record", record);
    assert!(after.contains("git push --follow-tags"), "{after}");
    assert_eq!(
        each(&alice.get(&run.path("/events")).ok(), "/data/by")[2..],
        [&bob, &bob, &bob, &alice].map(|it| it.id.clone())
    );
    assert_eq!(
        bob.get(&format!("/v1/workflows/{}/runs", run.workflow_id.as_str().unwrap())).ok().as_array().unwrap().len(),
        2
    );
}

#[test]
fn with_no_approver_the_admin_key_decides_and_the_service_executes_nothing() {
    let app = App::hosted();
    let [alice, bob, eve] = app.cast();
    let run = Run::start(&app, &alice, &[]);
    run.record(&alice, "test", "completed").ok();
    let as_operator = |key: &str| {
        send(
            app.request(Method::POST, &run.path("/workflow/outcomes"))
                .header("X-Admin-Key", key)
                .json(&run.outcome("review", "failed")),
        )
    };
    assert_eq!([run.record(&alice, "review", "failed").status, as_operator("wrong").status], [403, 403]);
    assert_eq!(as_operator(ADMIN_KEY).ok()["evaluation"]["outcome"], "failed");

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
    let home = Home::new(&[("CG_SERVER_URL", &app.url), ("CG_AGENT_KEY", &eve.key)]);
    home.cg(&["session", "start"]);
    workflow(&home, &format!("run start --workflow {id}"));
    assert!(
        home.cg(&["workflow", "next"]).contains("touch ")
            && home.cg(&["workflow", "run", "record", "release/test", "completed"]).contains("waiting-user")
    );
    assert!(!marker.exists());
    assert_eq!(each(&bob.get("/v1/workflows").ok(), "/version"), ["1.0.1"]);
    let broken = alice.post("/v1/workflows", json!({ "files": { "provider.yaml": "{schema: x, graphs: [../a]}" } }));
    assert_eq!(
        (broken.status, serde_json::from_str::<Value>(&broken.text).unwrap()["diagnostics"].as_array().unwrap().len()),
        (422, 4)
    );
}

#[test]
fn a_gate_that_facts_can_skip_stays_once_they_have_called_for_it() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let graph = "{schema: agent-graph.graph.v1, id: g, entrypoints: {default: ask}, nodes: [
        {id: ask, kind: gate, reasonCode: route.ask, gate: {id: ask, prompt: Go}, requiresFacts: [{path: risky, equals: true}]},
        {id: done, kind: terminal, terminalOutcome: completed}], edges: [{from: ask, to: done, outcomes: [completed, blocked]}]}";
    let files = json!({ "provider.yaml": "{schema: agent-graph.provider.v1, id: p, version: 1.0.0, graphs: [g.yaml]}", "g.yaml": graph });
    let id = alice.post("/v1/workflows", json!({ "files": files })).ok()["workflow_id"].clone();
    let session =
        alice.post("/v1/sessions", json!({ "workflow": { "workflow_id": id, "facts": { "risky": true } } })).ok();
    let path = format!("/v1/sessions/{}/workflow/facts", session["session_id"].as_str().unwrap());
    assert_eq!(["risky", "other"].map(|it| alice.patch(&path, json!({ "facts": { it: false } })).status), [403, 200]);
}

#[test]
fn an_approver_learns_nothing_of_the_agents_private_memories_nor_the_org_of_a_private_workflow() {
    let app = App::hosted();
    let [alice, bob, _] = app.cast();
    alice.store_with("A private plan.", json!({ "scope": "plans" }));
    let binding = |path: &str| json!({ "path": path, "pattern": { "scope": "plans" } });
    let graph = "{schema: agent-graph.graph.v1, id: g, entrypoints: {default: done}, edges: [],
        nodes: [{id: done, kind: terminal, terminalOutcome: completed}]}";
    let files = json!({ "provider.yaml": "{schema: agent-graph.provider.v1, id: p, version: 1.0.0, graphs: [g.yaml]}", "g.yaml": graph });
    let push = json!({ "files": files, "visibility": "org", "approvers": [bob.id], "bindings": [binding("pushed")] });
    let start =
        json!({ "workflow_id": bob.post("/v1/workflows", push).ok()["workflow_id"], "bindings": [binding("own")] });
    let session = alice.post("/v1/sessions", json!({ "workflow": start })).ok();
    let path = format!("/v1/sessions/{}/workflow", session["session_id"].as_str().unwrap());
    let names = ["pushed", "own", "put"];
    for by in [&bob, &alice] {
        send(by.request(Method::PUT, &format!("{path}/bindings")).json(&json!({ "bindings": names.map(binding) })))
            .ok();
        let facts = &bob.get(&path).ok()["facts"];
        assert_eq!(names.map(|it| facts[it]["count"].clone()), [0, 1, 0]);
    }

    let private =
        alice.post("/v1/workflows", json!({ "files": files })).ok()["workflow_id"].as_str().unwrap().to_owned();
    alice.delete(&format!("/v1/workflows/{private}")).ok();
    assert_eq!([&alice, &bob].map(|it| it.get("/v1/audit").text.matches(&private).count()), [2, 0]);
}
