//! Runs on the service.

use std::fs;

use serde_json::{Value, json};

use super::fixtures::{RELEASE, Run, workflow};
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
