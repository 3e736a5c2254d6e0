use cg_domain::session::chain::{Hash, Head, canonical};
use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{Agent, App, Home, each, eventually, send, servers::Valkey, tools};

struct Session {
    agent: Agent,
    path: String,
}

impl Session {
    fn of(agent: &Agent, created: &Value) -> Self {
        Self { agent: agent.clone(), path: format!("/v1/sessions/{}", created["session_id"].as_str().unwrap()) }
    }

    fn start(agent: &Agent) -> Self {
        Self::of(agent, &agent.post("/v1/sessions", json!({})).ok())
    }

    fn at(&self, app: &App) -> Self {
        Self { agent: self.agent.at(&app.url), path: self.path.clone() }
    }

    #[track_caller]
    fn post(&self, tail: &str, body: Value) -> Value {
        self.agent.post(&format!("{}/{tail}", self.path), body).ok()
    }

    #[track_caller]
    fn get(&self, tail: &str) -> Value {
        self.agent.get(&format!("{}/{tail}", self.path)).ok()
    }

    fn decide(&self, decision: &str) -> Value {
        self.post("events", json!({ "event_type": "decision", "content": decision }));
        self.post("checkpoint", json!({}))
    }

    fn fork(&self) -> Self {
        Self::of(&self.agent, &self.post("fork", json!({})))
    }
}

#[test]
fn two_nodes_leave_one_chain_that_the_published_key_has_signed() {
    use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD as BASE64};
    let app = App::with(&[("CG_SECRET_KEY", "one-secret-that-both-nodes-share")]);
    let node = app.second_node(&[("CG_SECRET_KEY", "one-secret-that-both-nodes-share")]);
    let session = Session::start(&app.agent("alice", "acme"));
    std::thread::scope(|scope| {
        for (writer, session) in [&app, &node, &app, &node].map(|app| session.at(app)).into_iter().enumerate() {
            // Each event is sent by two writers.
            let event = move |step| json!({ "event_type": "todo", "content": format!("é {} {step}", writer / 2), "key": format!("{} {step}", writer / 2), "data": { "n": 0.5 }, "auto_checkpoint": step % 5 == 4 });
            scope.spawn(move || (0..15).for_each(|step| drop(session.post("events", event(step)))));
        }
    });
    let mut head = Head::default();
    let mut roots = Vec::new();
    let pick = |of: &Value, names: &str| names.split(' ').map(|name| (name, of[name].clone())).collect::<Value>();
    for event in session.get("events").as_array().unwrap() {
        let salt = BASE64.decode(event["salt"].as_str().unwrap()).unwrap();
        assert_eq!(event["body_hash"], json!(Hash::of_body(&salt, &canonical(&pick(event, "content metadata data")))));
        assert_eq!((&event["prev_event_hash"], &event["sequence"]), (&json!(head.hash), &json!(head.count + 1)));
        let mut header = pick(
            event,
            "session_id event_id sequence agent_id event_type status privacy policy_hash body_hash prev_event_hash",
        );
        header["created_at"] =
            cg_domain::session::chain::time_text(event["created_at"].as_str().unwrap().parse().unwrap()).into();
        head.push(Hash::of_event(&canonical(&header)));
        roots.push(json!(head.merkle_root()));
    }
    assert_eq!((head.count, session.get("doctor")["unresolved_task_count"].as_u64()), (30, Some(30)));

    let keys = send(node.request(Method::GET, "/.well-known/contextgraph-keys")).ok();
    let [key] = each(&keys["keys"], "/public_key").try_into().unwrap();
    let key = ed25519_dalek::VerifyingKey::try_from(BASE64.decode(key).unwrap().as_slice()).unwrap();
    let mut previous = Value::Null;
    for checkpoint in session.get("checkpoints").as_array().unwrap() {
        let commitment = &checkpoint["commitment"];
        let signature = BASE64.decode(checkpoint["signature"].as_str().unwrap()).unwrap();
        key.verify_strict(
            &[b"cg.checkpoint.v1\n".as_slice(), &canonical(commitment)].concat(),
            &signature.as_slice().try_into().unwrap(),
        )
        .unwrap();
        assert_eq!(
            (&commitment["merkle_root"], &commitment["prev_checkpoint_hash"]),
            (&roots[commitment["event_count"].as_u64().unwrap() as usize - 1], &previous)
        );
        previous = checkpoint["checkpoint_hash"].clone();
    }
    assert_eq!(session.agent.all_pages(&format!("{}/checkpoints?limit=4", session.path), "/reason"), ["reactive"; 6]);
    assert_eq!(session.agent.all_pages(&format!("{}/events?limit=7", session.path), "/event_id").len(), 30);
}

#[test]
fn resume_has_the_events_after_the_checkpoint_and_unreadable_state_is_folded_again() {
    let mut app = App::hosted();
    let parent = Session::start(&app.agent("alice", "acme"));
    parent.decide("One");
    parent.post("events", json!({ "event_type": "decision", "content": "Two" }));
    assert_eq!(parent.get("resume")["delta_pack"]["decisions"], json!(["One", "Two"]));
    let child = parent.fork();
    child.decide("Three");
    let grandchild = child.fork();
    app.sql().run("update checkpoints set state = 'junk'");
    app.restart(&[]);
    let pack = grandchild.decide("Four");
    let facts =
        ["decisions", "cache_status", "invalidated_reasons", "recomputed_event_count"].map(|name| pack[name].clone());
    assert_eq!(json!(facts), json!([["One", "Three", "Four"], "fallback_recompute", ["saved_state_unreadable"], 3]));
    assert_eq!(grandchild.decide("Five")["reused_event_count"], 3);
}

#[test]
fn redis_changes_no_answer_and_a_deletion_clears_it_and_every_fork() {
    let port = tools::free_port();
    let start = || Valkey::start(port);
    let url = format!("redis://127.0.0.1:{port}");
    let server = start();
    let redis = || redis::Client::open(url.as_str()).unwrap().get_connection().unwrap();
    let app = App::with(&[("CG_REDIS_URL", &url)]);
    let node = app.second_node(&[("CG_REDIS_URL", &url)]);
    let alice = app.agent("alice", "acme");
    let parent = Session::start(&alice);
    parent.decide("Hire Casimir");
    let forked = || {
        let pack = parent.at(&node).fork().decide("Try a queue");
        json!([pack["decisions"], pack["cache_status"], pack["reused_event_count"]])
    };
    let expected = json!([["Hire Casimir", "Try a queue"], "prefix_hit", 1]);
    let saved = app.sql().run("select state from checkpoints").remove(0);
    app.sql().run("update checkpoints set state = ''");
    assert_eq!(forked(), expected, "the other node had it from Redis");
    app.sql().run(&format!("update checkpoints set state = '{saved}' where state = ''"));
    redis::cmd("FLUSHALL").exec(&mut redis()).unwrap();
    assert_eq!(forked(), expected);
    drop(server);
    assert_eq!(forked(), expected);
    let server = start();
    eventually("the cache is used again", || {
        (forked() == expected && server.contents().contains("Casimir")).then_some(())
    });

    let mut listener = redis();
    let mut hints = listener.as_pubsub();
    hints.psubscribe("cg:*:changes").unwrap();
    hints.set_read_timeout(Some(std::time::Duration::from_millis(500))).unwrap();
    let hint: String = eventually("a hint comes", || {
        alice.store("A note.");
        hints.get_message().ok()?.get_payload().ok()
    });
    assert!(hint.ends_with(" acme"));

    let child = parent.fork();
    child.decide("Keep the queue");
    let grandchild = child.at(&node).fork();
    assert_eq!(grandchild.decide("Ship")["decisions"].as_array().unwrap().len(), 3);
    assert_eq!(alice.delete(&parent.path).status, 204);
    assert_eq!(grandchild.get("resume")["delta_pack"]["decisions"], json!(["Keep the queue", "Ship"]));
    assert_eq!(grandchild.decide("Rest")["decisions"], json!(["Keep the queue", "Ship", "Rest"]));
    assert_eq!((alice.get(&parent.path).status, app.sql().tables_holding("Casimir")), (404, vec![]));
    assert!(!server.contents().contains("Casimir"));
}

#[test]
fn idle_sessions_go_only_with_a_retention_period() {
    let mut app = App::hosted();
    let alice = app.agent("alice", "acme");
    let old = Session::start(&alice);
    old.decide("Old");
    app.sql().run("update sessions set updated_at = now() - interval '31 days'");
    let recent = old.fork();
    recent.decide("Recent");
    app.restart(&[]);
    assert_eq!(recent.get("resume")["delta_pack"]["decisions"], json!(["Old", "Recent"]));
    app.restart(&[("CG_SESSION_RETENTION_DAYS", "30")]);
    eventually("the sweep has run", || (alice.get(&old.path).status == 404).then_some(()));
    assert_eq!(recent.get("resume")["delta_pack"]["decisions"], json!(["Recent"]));
}

#[test]
fn a_bad_event_is_refused_and_a_session_is_its_owners_alone() {
    let app = App::hosted();
    let [alice, bob, _] = app.cast();
    let session = Session::start(&alice);
    let other = Session::start(&bob);
    for (body, expected) in [
        (json!({ "event_type": "a/b" }), "422 invalid_value: `event_type` must be up to 64 of"),
        (json!({ "event_type": "Session End" }), "400 broken_rule: `event_type` is one that only the service writes"),
        (json!({ "event_type": "note", "data": { "n": [1_u64 << 53] } }), "422 out_of_range: `data`"),
        (
            json!({ "event_type": "test_run", "data": { "passed": "all" } }),
            "422 invalid_value: `data.passed` must be a whole number",
        ),
        (json!({ "event_type": "note", "token_budget": 0 }), "422 out_of_range: `token_budget`"),
    ] {
        assert!(alice.post(&format!("{}/events", session.path), body).problem().starts_with(expected), "{expected}");
    }
    assert_eq!(session.get("events"), json!([]));
    let checkpoint = session.decide("Private")["checkpoint_id"].as_str().unwrap().to_owned();
    other.decide("Mine");
    assert_eq!(bob.delete(&session.path).status, 404);
    assert_eq!(bob.post(&format!("{}/fork", other.path), json!({ "from_checkpoint_id": checkpoint })).status, 404);
    assert_eq!(bob.get(&format!("{}/diff?from_checkpoint_id={checkpoint}", other.path)).status, 404);
    assert!(!bob.get("/v1/audit").text.contains(session.path.rsplit('/').next().unwrap()));
}

#[test]
fn the_commands_keep_the_directory_in_step() {
    let home = Home::with_database(&[]);
    let shop = home.repository("shop");
    let read = |name: &str| std::fs::read_to_string(shop.join(".contextgraph").join(name)).unwrap();
    let first = home.json(&["session", "start", "--workspace", "shop"])["session_id"].as_str().unwrap().to_owned();
    assert_eq!(
        (read("latest_delta_pack.json"), read("resume_prompt.md")),
        ("null\n".into(), "_No active items._\n".into())
    );
    home.cg(&["session", "event", "todo", "- Write docs\n- Ship"]);
    assert!(home.cg(&["checkpoint"]).starts_with("Checkpoint 1"));
    home.cg(&["session", "event", "resolved", "ship", "--auto-checkpoint"]);
    assert_eq!(home.cg(&["context-diff"]), "+ ship  Resolved\n- Ship  Open tasks\n1 added, 1 dropped.\n");
    home.cg(&["session", "fork"]);
    assert_eq!(read("open_tasks.md"), "# Open Tasks\n\n- Write docs\n");
    assert!(
        home.cg(&["resume"]).contains("Open tasks:\n- \"Write docs\"\n") && read("session.json").contains("prefix_hit")
    );
    assert!(home.cg(&["doctor", "memory"]).contains("There is no checkpoint yet. Take a checkpoint."));
    assert_eq!(home.json(&["memdir", "sync"])["files_written"].as_array().unwrap().len(), 11);
    assert_eq!(home.run(&["memdir", "sync", "--workspace", "missing"]).code, 1);
    assert_eq!(crate::support::coding::git(&shop, &["status", "--porcelain"]), "");
    home.cg(&["session", "delete", &first]);
    assert!(!crate::support::coding::all_text(&shop.join(".contextgraph")).contains("Write docs"));
    assert!(!home.cg(&["resume"]).contains("Write docs") && home.cg(&["session", "list"]).contains("branch"));
}
