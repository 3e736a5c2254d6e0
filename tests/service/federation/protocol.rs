//! The federation protocol, against a scripted peer and against another library's signatures.

use std::sync::{Arc, Mutex};

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use cg_federation::signature::{self, Message};
use ed25519_dalek::SigningKey;
use reqwest::Method;
use serde_json::{Map, Value, json};

use crate::support::{Finished, eventually, http, instance::Instance, send, stub, tools};

const SEED: [u8; 32] = [7; 32];

/// Changes the batch before it is signed, or with the field `sent` what is sent in its place.
type Tamper = fn(&mut Value);

#[derive(Default)]
struct Script {
    url: String,
    texts: Vec<&'static str>,
    tamper: Option<Tamper>,
    hangs: bool,
    last_request: Value,
}

fn start_scripted_peer() -> (String, Arc<Mutex<Script>>) {
    let script = Arc::new(Mutex::new(Script::default()));
    let key = SigningKey::from_bytes(&SEED);
    let shared = Arc::clone(&script);
    let url = stub::serve_with_head(move |head, body| {
        let mut script = shared.lock().unwrap();
        if head[0].starts_with("GET") {
            let public_key = BASE64_URL_SAFE_NO_PAD.encode(key.verifying_key());
            let keys = json!({ "federation": { "protocol": 1, "url": script.url, "public_key": public_key } });
            return (200, "application/json".to_owned(), keys.to_string());
        }
        let headers: Map<_, _> =
            head.iter().filter_map(|it| it.split_once(": ")).map(|(name, value)| (name.into(), value.into())).collect();
        script.last_request = json!({ "headers": headers, "body": body });
        while script.hangs {
            drop(script);
            std::thread::park();
            script = shared.lock().unwrap();
        }
        let pull: Value = serde_json::from_str(body).unwrap();
        let now = chrono::Utc::now();
        let nonce = headers["signature-input"].as_str().unwrap().split("nonce=").nth(1).unwrap().trim_matches('"');
        let entry = |(seq, text): (u64, &&str)| {
            let body = json!({
                "org_id": "acme", "agent_id": format!("agt_{:032x}", 1), "author_name": "mallory", "content": text,
                "occurred_at": "2026-01-01T00:00:00Z", "created_at": "9999-01-01T00:00:00Z",
            });
            json!({ "seq": seq, "origin": script.url, "kind": "publish", "memory_id": format!("mem_{seq:032x}"), "body": body })
        };
        let entries: Vec<_> =
            (1..).zip(&script.texts).skip(pull["after"].as_u64().unwrap() as usize).map(entry).collect();
        let has_news = !entries.is_empty();
        let mut batch = json!({
            "protocol": 1, "recipient": pull["origin"], "nonce": nonce, "after": pull["after"], "entries": entries,
            "bookmark": "b", "head": script.texts.len(),
        });
        script.tamper.filter(|_| has_news).inspect(|tamper| tamper(&mut batch));
        let signed = signature::sign(&key, Message::Reply(200), batch.to_string().as_bytes(), now, None);
        let headers: String = signed.into_pairs().map(|(name, value)| format!("\r\n{name}: {value}")).collect();
        (200, format!("application/json{headers}"), batch.get("sent").unwrap_or(&batch).to_string())
    });
    script.lock().unwrap().url.clone_from(&url);
    (url, script)
}

#[test]
fn a_bad_batch_is_refused_whole_without_moving_the_cursor() {
    let instance = Instance::start(&[]);
    let (url, script) = start_scripted_peer();
    script.lock().unwrap().texts.push("First.");
    instance.cg(&["add", &url, "--yes"]);
    instance.wait_for_copies(&url, &["First."]);
    let tamperings: [(&str, Tamper); 15] = [
        ("bad_signature", |it| it["sent"] = it.clone()),
        ("replay", |it| it["nonce"] = "an earlier one".into()),
        ("replay", |it| it["recipient"] = "https://another.example".into()),
        ("replay", |it| it["entries"][1]["seq"] = 2.into()),
        ("gap", |it| it["entries"][1]["seq"] = 4.into()),
        ("gap", |it| it["after"] = i64::MAX.into()),
        ("gap", |it| it["head"] = 1.into()),
        ("too_large", |it| it["entries"] = vec![it["entries"][0].clone(); 501].into()),
        ("too_large", |it| it["padding"] = "x".repeat(5 << 20).into()),
        ("unknown_protocol", |it| *it = json!({ "protocol": 2, "entries": "of another form" })),
        ("foreign_origin", |it| it["entries"][1]["origin"] = "https://another.example".into()),
        ("foreign_origin", |it| it["entries"][1]["body"]["org_id"] = "https://another.example/acme".into()),
        ("malformed", |it| it["entries"][1]["body"]["notes"] = json!({ "metadata": { "key": "\0" } })),
        ("malformed", |it| it["entries"][1]["body"]["content"] = " ".into()),
        ("malformed", |it| it["entries"][1]["kind"] = "\0merge".into()),
    ];
    let path = format!("federation/peers/{}", instance.peer(&url)["peer_id"].as_str().unwrap());
    let go_on_with = |tamper| {
        instance.app.admin(Method::PATCH, &path, json!({ "paused": true })).ok();
        let mut script = script.lock().unwrap();
        (script.tamper, script.texts) = (tamper, vec!["First.", "Second.", "Third."]);
        instance.app.admin(Method::PATCH, &path, json!({ "paused": false })).ok()["last_error"]["at"].clone()
    };
    for (code, tamper) in tamperings {
        let before = go_on_with(Some(tamper));
        let peer =
            eventually("it fails anew", || Some(instance.peer(&url)).filter(|it| it["last_error"]["at"] != before));
        assert_eq!(peer["last_error"]["code"], json!(code), "{peer}");
        assert_eq!(peer["cursor"], 1, "{peer}");
        assert_eq!(peer["memories"], 1, "{peer}");
    }
    assert!(instance.cg(&["status"]).contains("malformed: unreadable"));
    go_on_with(None);
    instance.wait_for_copies(&url, &["First.", "Second.", "Third."]);
    assert!(instance.peer(&url)["last_error"].is_null());
    assert!(!instance.alice.get("/v1/memories").text.contains("9999-"));
}

#[test]
fn a_peer_that_hangs_delays_no_other() {
    let [a, b] = [Instance::start(&[]), Instance::start(&[])];
    for _ in 0..5 {
        let (url, script) = start_scripted_peer();
        script.lock().unwrap().hangs = true;
        b.cg(&["add", &url, "--yes"]);
        eventually("it is asked", || script.lock().unwrap().last_request.get("body").cloned());
    }
    a.peer_with(&b);
    a.publish("It arrives.");
    b.wait_for_copies(&a.url, &["It arrives."]);
    let peers = b.status()["peers"].as_array().unwrap().clone();
    assert_eq!(
        peers.iter().filter(|it| it["last_heard_at"].is_null() && it["last_error"].is_null()).count(),
        5,
        "they still hang"
    );
}

#[test]
fn message_signatures_interoperate_with_another_library() {
    let instance = Instance::start(&[]);
    let (url, script) = start_scripted_peer();
    instance.cg(&["add", &url, "--yes"]);
    instance.publish("Openword is out.");
    eventually("it is logged", || (instance.status()["head"] == 1).then_some(()));
    let request = eventually("it pulls", || Some(script.lock().unwrap().last_request.clone()).filter(Value::is_object));
    let keys = send(instance.app.request(Method::GET, "/.well-known/contextgraph-keys")).ok();
    let target = format!("{}/v1/federation/pull", instance.url);
    let pull = json!({ "protocol": 1, "origin": url, "after": 0 });
    let job = json!({
        "verify": { "url": format!("{url}/v1/federation/pull"), "request": request, "key": keys["federation"]["public_key"] },
        "sign": { "url": target, "body": pull.to_string(), "seed": hex::encode(SEED) },
    });
    let ran = Finished::of(tools::python_client("message_signatures.py"), job.to_string().as_bytes());
    let done: Value = serde_json::from_str(&ran.out).unwrap_or_else(|_| panic!("{ran:?}"));
    assert_eq!(
        done["covered"],
        json!(["\"@method\"", "\"@target-uri\"", "\"content-digest\"", "\"@signature-params\""])
    );

    let post = |body: &Value| {
        let headers = done["headers"].as_object().unwrap().iter();
        send(
            headers
                .fold(http().post(&target), |it, (name, value)| it.header(name, value.as_str().unwrap()))
                .body(body.to_string()),
        )
    };
    assert_eq!(post(&pull).ok()["entries"][0]["body"]["content"], "Openword is out.");
    for (body, status, code) in [
        (pull.clone(), 401, "replay"),
        (json!({ "protocol": 1, "origin": url, "after": 1 }), 401, "bad_signature"),
        (json!({ "protocol": 2, "origin": url }), 400, "unknown_protocol"),
    ] {
        assert_eq!(post(&body).status, status);
        assert_eq!(instance.peer(&url)["last_refusal"]["code"], json!(code));
    }
    let stranger = post(&json!({ "protocol": 1, "origin": "https://stranger.example", "after": 0 }));
    assert_eq!(stranger.status, 403, "{stranger:?}");
    assert!(!stranger.text.contains("mem_"), "{stranger:?}");
}
