//! Exported sessions, their verification and their proofs.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::Mutex,
};

use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{
    App, Finished, Home, eventually,
    sessions::{session_of, verify, verify_text},
    tools::python_client,
};

const AWKWARD: &str = "He said \"don't\" \\ twice,\n\tthen 数据库 🙂\u{7f}\u{2028}.";

fn note(content: &str) -> Value {
    json!({ "event_type": "note", "content": content })
}

/// Records a session of three notes and exports it. Returns the folder.
fn export_new_session(home: &Home, work: &Path) -> PathBuf {
    let id = home.json(&["session", "start"])["session_id"].take();
    ["a", "b", "c"].iter().for_each(|text| drop(home.cg(&["session", "event", "note", text])));
    assert_eq!(home.run_in(work, &["session", "export"], b"").code, 0);
    work.join(".contextgraph/sessions").join(id.as_str().unwrap())
}

/// What a command that must succeed prints, when it runs in `folder`.
#[track_caller]
fn cg_in(home: &Home, folder: &Path, args: &[&str]) -> String {
    let ran = home.run_in(folder, args, b"");
    assert_eq!(ran.code, 0, "{args:?}: {}", ran.err);
    ran.out
}

/// Records and ends a session of seven events in `work`. Returns the folder that it will be exported to.
fn record_coding_session(home: &Home, work: &Path) -> PathBuf {
    let cg = |args: &[&str]| cg_in(home, work, args);
    fs::write(work.join("policy.yaml"), "# Ours.\r\npublish: {level: full}\r\n").unwrap();
    cg(&["policy", "set", "policy.yaml"]);
    assert_eq!(cg(&["policy", "show"]), "# Ours.\npublish: {level: full}\n");
    let id = serde_json::from_str::<Value>(&cg(&["session", "start", "--json"])).unwrap()["session_id"].take();
    let event = |args: &[&str]| cg(&[&["session", "event", "--type"], args].concat());
    event(&["note", "--text", AWKWARD, "--data", r#"{"é": 0.1, "e": 1e-7, "𝒳": [], "ｚ": 10.0}"#]);
    event(&["file_write", "--data", r#"{"path": "a b/c\".py"}"#]);
    cg(&["checkpoint"]);
    event(&["file_read", "--data", r#"{"path": "a b/c\".py"}"#]);
    event(&["shell_command", "--cmd", "git status", "--exit-code", "0"]);
    event(&["test_run", "--cmd", "pytest", "--exit-code", "1", "--data", r#"{"passed": 1, "failed": 1}"#]);
    event(&["test_run", "--cmd", "pytest", "--exit-code", "0", "--data", r#"{"passed": 2}"#]);
    assert!(home.run_in(work, &["session", "publish"], b"").err.contains("end it first"));
    cg(&["session", "end"]);
    work.join(".contextgraph/sessions").join(id.as_str().unwrap())
}

#[test]
fn an_ended_session_is_published_with_the_capabilities_that_it_shows() {
    let home = Home::with_database(&[]);
    let work = home.repository("work");
    record_coding_session(&home, &work);
    let cg = |args: &[&str]| cg_in(&home, &work, args);
    assert!(home.run_in(&work, &["session", "event", "note", "Late."], b"").err.contains("has ended"));
    let summary = cg(&["session", "summarize"]);
    for said in
        ["75% of tests passed", "cg:CanCompleteSession", "cg:CanFixTests", "cg:CanUseTool:git", "cg:CanWrite:python"]
    {
        assert!(summary.contains(said), "{summary}");
    }
    cg(&["session", "publish", "-o", "submission.json"]);
    assert!(cg(&["capabilities"]).contains("0.90  cg:CanFixTests"));
    assert!(cg(&["session", "verify"]).starts_with("Valid: 7 events"));
}

#[test]
fn an_exported_session_is_read_by_other_programs() {
    let home = Home::with_database(&[]);
    let work = home.repository("work");
    let folder = record_coding_session(&home, &work);
    let cg = |args: &[&str]| cg_in(&home, &work, args);
    cg(&["session", "publish", "-o", "submission.json"]);
    let checked = Finished::of(python_client("verify_bundle.py"), cg(&["session", "export", "-o", "-"]).as_bytes());
    assert_eq!(checked.out, "7\n", "{}", checked.err);
    cg(&["session", "export"]);
    let mut reader = python_client("read_prov.py");
    for format in ["ttl", "jsonld"] {
        cg(&["session", "export", "--format", format, "-o", &format!("s.{format}")]);
        reader.arg(work.join(format!("s.{format}")));
    }
    reader.arg(folder.join("graph.public.jsonld"));
    let read = Finished::of(reader, b"");
    let read: Value = serde_json::from_str(&read.out).unwrap_or_else(|_| panic!("{}", read.err));
    assert_eq!(read["counts"], json!([8, 1, 6, 1]));
    assert_eq!(read["contents"], json!([AWKWARD]));
    assert!(read["public_agents"][0].as_str().unwrap().starts_with("urn:contextgraph:id:agt_"));
}

#[test]
fn an_export_verifies_offline_only_unchanged_with_its_own_key() {
    let home = Home::with_database(&[]);
    let work = home.repository("work");
    let folder = record_coding_session(&home, &work);
    let cg = |args: &[&str]| cg_in(&home, &work, args);
    cg(&["session", "publish", "-o", "submission.json"]);
    cg(&["session", "export"]);
    cg(&["session", "export", "--no-bodies", "-o", "bare.json"]);
    cg(&["stop"]);
    let meta: Value = serde_json::from_slice(&fs::read(folder.join("session.meta.json")).unwrap()).unwrap();
    let key = meta["keys"][0]["public_key"].as_str().unwrap();
    let other = "O2onvM62pC1io6jQKm8Nc2UyFXcd4kOmOsBIoYtZ2ik";
    for (path, withheld) in [(folder, 0), (work.join("bare.json"), 7), (work.join("submission.json"), 0)] {
        let report = json!({ "valid": true, "trusted_key": true, "ended": true, "event_count": 7, "erased": 0, "withheld": withheld, "errors": [] });
        assert_eq!(verify(&home, &[path.to_str().unwrap(), "--key", key]), (0, report));
        let (code, report) = verify(&home, &[path.to_str().unwrap(), "--key", other]);
        assert_eq!(code, 1);
        assert_eq!(report["errors"][0]["code"], "bad_signature");
    }
    assert!(!fs::read_to_string(work.join("bare.json")).unwrap().contains("git status"));
    let raised = fs::read_to_string(work.join("submission.json")).unwrap().replace("0.75", "1");
    assert_eq!(verify_text(&raised)["errors"], json!([{ "code": "bad_signature" }]));
    let mut boast: Value = serde_json::from_slice(&fs::read(work.join("bare.json")).unwrap()).unwrap();
    boast["claims"][0]["claim_type"] = "cg:CanFixBuild".into();
    assert_eq!(verify_text(&boast.to_string())["errors"], json!([{ "code": "summary_mismatch" }]));
}

#[test]
fn a_damaged_export_fails_with_the_code_of_its_first_bad_event() {
    let home = Home::with_database(&[]);
    let work = home.repository("work");
    let other = export_new_session(&home, &work);
    let folder = export_new_session(&home, &work);
    let read = |name: &str| fs::read_to_string(folder.join(name)).unwrap();
    let events = read("events.jsonl");
    let foreign = |name| fs::read_to_string(other.join(name)).unwrap();
    let lines: Vec<_> = events.lines().collect();
    for (name, text, expected) in [
        ("events.jsonl", format!("\u{feff}{}", events.replace('\n', "\r\n\r\n")), Value::Null),
        (
            "events.jsonl",
            events.split_at(events.len() - 40).0.into(),
            json!({ "code": "hash_mismatch", "sequence": 3 }),
        ),
        ("events.jsonl", lines[..2].join("\n"), json!({ "code": "commitment_mismatch", "sequence": 3 })),
        ("events.jsonl", [lines[0], lines[2], lines[1]].join("\n"), json!({ "code": "sequence_gap", "sequence": 2 })),
        (
            "events.jsonl",
            format!("{}\n{}", lines[0], "x".repeat(5 << 20)),
            json!({ "code": "hash_mismatch", "sequence": 2 }),
        ),
        ("events.jsonl", foreign("events.jsonl"), json!({ "code": "broken_link", "sequence": 1 })),
        ("hashes.json", foreign("hashes.json"), json!({ "code": "commitment_mismatch", "sequence": 3 })),
        (
            "hashes.json",
            read("hashes.json").replacen("\"ended\"", "\"ended\": true, \"ended\"", 1),
            json!({ "code": "commitment_mismatch" }),
        ),
        ("hashes.json", "[]".into(), json!({ "code": "uncommitted_events", "sequence": 1 })),
        ("claims.json", "[".repeat(100_000), json!({ "code": "summary_mismatch" })),
    ] {
        let whole = read(name);
        fs::write(folder.join(name), text).unwrap();
        let (code, report) = verify(&home, &[folder.to_str().unwrap()]);
        assert_eq!(code, i32::from(!expected.is_null()));
        assert_eq!(report["errors"][0], expected);
        fs::write(folder.join(name), whole).unwrap();
    }
    let cut = verify_text(&format!("{{\"events\": [{},{}", lines[0], lines[1].split_at(50).0));
    assert_eq!(cut["errors"], json!([{ "code": "hash_mismatch", "sequence": 2 }]));
}

#[test]
fn exporting_follows_no_symbolic_link() {
    let home = Home::with_database(&[]);
    let work = home.repository("work");
    let other = export_new_session(&home, &work);
    let folder = export_new_session(&home, &work);
    let read = |name: &str| fs::read_to_string(folder.join(name)).unwrap();
    let events = read("events.jsonl");
    let outside = home.path("outside");
    fs::write(&outside, "mine").unwrap();
    fs::remove_file(folder.join("events.jsonl")).unwrap();
    std::os::unix::fs::symlink(&outside, folder.join("events.jsonl")).unwrap();
    assert_eq!(home.run_in(&work, &["session", "export"], b"").code, 0);
    assert_eq!(fs::read_to_string(outside).unwrap(), "mine");
    assert_eq!(read("events.jsonl"), events);
    fs::remove_dir_all(&folder).unwrap();
    std::os::unix::fs::symlink(&other, &folder).unwrap();
    assert!(home.run_in(&work, &["session", "export"], b"").err.contains("is a link"));
}

#[test]
fn a_language_that_is_also_run_as_a_program_verifies() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let write = json!({ "event_type": "file_write", "data": { "path": "a.lua" } });
    let run = json!({ "event_type": "shell_command", "status": "succeeded", "data": { "command": "lua a.lua", "exit_code": 0 } });
    let path = session_of(&alice, &[note("a"), write, run]);
    alice.post(&format!("{path}/erase"), json!({ "sequences": [1] })).ok();
    let bundle = alice.get(&format!("{path}/export")).ok();
    assert_eq!(verify_text(&bundle.to_string())["errors"], json!([]));
}

#[test]
fn a_bundle_with_a_doubled_field_or_a_hidden_erasure_is_invalid() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let write = json!({ "event_type": "file_write", "data": { "path": "a.lua" } });
    let run = json!({ "event_type": "shell_command", "status": "succeeded", "data": { "command": "lua a.lua", "exit_code": 0 } });
    let path = session_of(&alice, &[note("a"), write, run]);
    alice.post(&format!("{path}/erase"), json!({ "sequences": [1] })).ok();
    let mut bundle = alice.get(&format!("{path}/export")).ok();
    assert_eq!(verify_text(&bundle.to_string().replacen("\"ended\"", "\"ended\":true,\"ended\"", 1))["valid"], false);
    bundle["events"][3].as_object_mut().unwrap().remove("body");
    assert_eq!(verify_text(&bundle.to_string())["errors"], json!([{ "code": "body_mismatch", "sequence": 4 }]));
}

#[test]
fn proofs_lead_to_the_signed_root() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let path = session_of(&alice, &["a", "b", "c"].map(note));
    let signed = alice.post(&format!("{path}/end"), json!({})).ok()["checkpoint"].take();
    use sha2::{Digest, Sha256};
    let proof = |query: &str| alice.get(&format!("{path}/proof?{query}"));
    let bytes = |hash: &Value| hex::decode(hash.as_str().unwrap().trim_start_matches("sha256:")).unwrap();
    let node = |left: &[u8], right: &[u8]| Sha256::digest([&[1], left, right].concat()).to_vec();
    let third = proof("sequence=3").ok();
    let grown = proof("from=2&to=4").ok();
    let leaf = Sha256::digest([vec![0], bytes(&third["event_hash"])].concat());
    let root = bytes(&signed["commitment"]["merkle_root"]);
    assert_eq!(node(&bytes(&third["path"][1]), &node(&leaf, &bytes(&third["path"][0]))), root);
    assert_eq!(node(&bytes(&grown["from_root"]), &bytes(&grown["path"][0])), root);
    assert_eq!(third["checkpoint"]["signature"], signed["signature"]);
    assert_eq!(
        ["sequence=5", "sequence=0", "from=3&to=2", "to=1"].map(|query| proof(query).status),
        [422, 422, 422, 400]
    );
}

#[test]
fn a_body_changed_in_the_database_fails_verification() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let path = session_of(&alice, &["a", "b", "c"].map(note));
    alice.post(&format!("{path}/end"), json!({})).ok()["checkpoint"].take();
    app.sql().run("update session_event_bodies set body = convert_to(replace(convert_from(body, 'UTF8'), '\"b\"', '\"x\"'), 'UTF8')");
    assert_eq!(
        alice.get(&format!("{path}/verify")).ok()["errors"],
        json!([{ "code": "body_mismatch", "sequence": 2 }])
    );
    assert_eq!(alice.get(&format!("{path}/summary")).ok()["claims"], json!([]));
}

#[test]
fn two_nodes_leave_one_valid_chain_though_one_is_killed() {
    let first = App::hosted();
    let mut second = first.second_node(&[]);
    let alice = first.agent("alice", "acme");
    let path = session_of(&alice, &[]);
    let acknowledged = Mutex::new(Vec::new());
    std::thread::scope(|scope| {
        for agent in [alice.clone(), alice.at(&second.url), alice.at(&second.url)] {
            let path = &path;
            let acknowledged = &acknowledged;
            scope.spawn(move || {
                for number in 0..60 {
                    let event = json!({ "event_type": "note", "auto_checkpoint": number % 7 == 0 });
                    let reply = agent.request(Method::POST, &format!("{path}/events")).json(&event).send();
                    let Ok(reply) = reply.and_then(|it| it.json::<Value>()) else { return };
                    acknowledged.lock().unwrap().push(reply["event"]["event_hash"].as_str().unwrap().to_owned());
                }
            });
        }
        eventually("both are at work", || (acknowledged.lock().unwrap().len() > 30).then_some(()));
        second.kill();
    });
    let bundle = alice.get(&format!("{path}/export")).text;
    assert_eq!(verify_text(&bundle)["errors"], json!([]));
    assert!(acknowledged.into_inner().unwrap().iter().all(|hash| bundle.contains(hash)));
}
