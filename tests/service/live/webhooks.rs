//! Webhooks, to listeners that the tests start. Those are on loopback, so deliveries need a local service.

use std::{
    net::TcpListener,
    sync::{
        Arc, Mutex,
        atomic::{AtomicU16, Ordering::SeqCst},
    },
};

use serde_json::{Value, json};

use crate::support::{Agent, App, Finished, Home, each, eventually, stub, tools};

struct Receiver {
    url: String,
    status: Arc<AtomicU16>,
    /// The headers and the body of each request.
    got: Arc<Mutex<Vec<Value>>>,
}

impl Receiver {
    fn start(status: u16) -> Self {
        let status = Arc::new(AtomicU16::new(status));
        let got = Arc::<Mutex<Vec<_>>>::default();
        let answer = Arc::clone(&status);
        let record = Arc::clone(&got);
        let url = stub::serve_with_head(move |head, body| {
            let status = answer.load(SeqCst);
            let headers = Value::from_iter(head.iter().filter_map(|line| line.split_once(": ")));
            record.lock().unwrap().push(json!({ "headers": headers, "body": body, "status": status }));
            (status, "text/plain\r\nLocation: /elsewhere", String::new())
        });
        Self { url, status, got }
    }

    fn wait_for(&self, count: usize) -> Vec<Value> {
        eventually("the deliveries come", || Some(self.got.lock().unwrap().clone()).filter(|got| got.len() >= count))
    }
}

fn local(env: &[(&str, &str)]) -> (App, Agent) {
    let app = App::local(env);
    let alice = Agent::new(&app.url, &app.register("alice", "acme", &[]).ok());
    (app, alice)
}

fn hook(query: &str, url: &str) -> Value {
    json!({ "query": query, "delivery_mode": "webhook", "filters": { "webhook_url": url } })
}

fn jobs(agent: &Agent, status: &str, count: usize) -> Value {
    eventually(status, || {
        Some(agent.get(&format!("/v1/jobs?status={status}")).ok())
            .filter(|jobs| jobs.as_array().unwrap().len() == count)
    })
}

#[test]
fn a_failed_delivery_can_be_replayed_with_a_valid_signature() {
    let (app, alice) = local(&[("CG_DELIVERY_MAX_ATTEMPTS", "2")]);
    let receiver = Receiver::start(307);
    let secret = alice.post("/v1/watch", hook("outage", &receiver.url)).ok()["webhook_secret"].clone();
    assert!(!alice.get("/v1/watch").text.contains("whsec_"));
    alice.store("An outage hit the café.");
    let deleted = alice.store("A second outage.");
    assert_eq!(each(&jobs(&alice, "dead_lettered", 2), "/error"), ["the receiver answered 307"; 2]);
    assert_eq!(receiver.wait_for(4).len(), 4, "two attempts each, and no redirect is followed");
    assert_eq!(app.sql().tables_holding("café"), ["claims", "memories"], "a job holds ids alone");

    alice.delete(&format!("/v1/memories/{deleted}")).ok();
    receiver.status.store(204, SeqCst);
    let home = app.shell(&alice);
    assert_eq!(home.cg(&["jobs", "--replay"]).lines().count(), 2);
    let done = jobs(&alice, "succeeded", 2);
    assert_eq!(alice.post(&format!("/v1/jobs/{}/replay", done[0]["job_id"].as_str().unwrap()), json!({})).status, 400);
    let got = receiver.wait_for(5);
    let notifications = alice.get(&format!("/v1/notifications/{}", alice.id)).ok();
    let id = &notifications[0]["notification_id"];
    assert_eq!(got.len(), 5, "what was deleted is not sent");
    assert_eq!(notifications[0]["delivered"], true, "what was deleted is not sent");
    assert_eq!(got.iter().filter(|it| it["headers"]["webhook-id"] == *id).count(), 3, "a retry keeps its id");

    let verify = |body: &str| {
        let delivery = json!({ "secret": secret, "headers": got[4]["headers"], "body": body });
        Finished::of(tools::python_client("verify_webhook.py"), delivery.to_string().as_bytes())
    };
    let body = got[4]["body"].as_str().unwrap();
    assert_eq!(verify(body).out, "An outage hit the café\n");
    assert_eq!(verify(&body.replace("hit", "hid")).code, 1);
}

#[test]
fn a_receiver_that_hangs_delays_nobody_else() {
    // Its deliveries never time out within this test, so the other's cannot have waited for them.
    let (_app, alice) = local(&[("CG_WEBHOOK_TIMEOUT_SECONDS", "255")]);
    let receiver = Receiver::start(200);
    let hanging = TcpListener::bind("127.0.0.1:0").unwrap();
    alice.post("/v1/watch", hook("crate", &format!("http://{}", hanging.local_addr().unwrap()))).ok();
    alice.post("/v1/watch", hook("parcel", &receiver.url)).ok();
    alice.store_all((0..300).map(|number| format!("Crate {number}.")), &json!({}));
    jobs(&alice, "running", 4);
    alice.post("/v1/memory/store-async", json!({ "content": "A parcel." })).ok();
    receiver.wait_for(1);
    jobs(&alice, "queued", 296);
}

#[test]
fn a_webhook_that_was_under_way_when_its_node_was_killed_arrives_from_another() {
    let mut host = App::local(&[]);
    host.sql().run("create database shared");
    let url = host.database_url().replace("dbname=postgres", "dbname=shared");
    let (mut first, alice) = local(&[("CG_DATABASE_URL", &url)]);
    let receiver = Receiver::start(500);
    alice.post("/v1/watch", hook("outage", &receiver.url)).ok();
    alice.store("An outage.");
    receiver.wait_for(1);
    first.kill();
    receiver.status.store(200, SeqCst);
    // The owner's org exists already, so the second node needs the first one's data directory with its keys.
    let home = Home::new(&[("CG_DATABASE_URL", &url), ("CG_DATA_DIR", first.home.path("data").to_str().unwrap())]);
    let mut second = App::serve(home);
    jobs(&alice.at(&second.url), "succeeded", 1);
    assert_eq!(receiver.wait_for(2).last().unwrap()["status"], 200);
    second.stop();
    host.stop();
}

#[test]
fn a_hosted_service_reaches_no_private_address_whatever_a_name_resolves_to() {
    let app = App::with(&[("CG_DELIVERY_MAX_ATTEMPTS", "1")]);
    let receiver = Receiver::start(200);
    let alice = app.agent("alice", "acme");
    let by_name = receiver.url.replace("127.0.0.1", "localhost");
    let refusal = "`filters.webhook_url` must not lead to a private address";
    for url in [&receiver.url, &by_name] {
        assert_eq!(alice.post("/v1/watch", hook("outage", url)).problem(), format!("400 broken_rule: {refusal}"));
    }
    assert_eq!(
        alice.post("/v1/watch", hook("outage", "")).problem(),
        "400 broken_rule: `filters.webhook_url` must be an http or https address"
    );
    assert!(
        alice
            .with_key(json!({}))
            .post("/v1/watch", hook("outage", &by_name))
            .problem()
            .ends_with("it lacks the scope `publish`")
    );

    // As if the host names had resolved to public addresses when the watches were made.
    for url in [&receiver.url, &by_name] {
        alice.post("/v1/watch", hook("outage", "https://hooks.invalid")).ok();
        app.sql().run(&format!("update webhooks set url = '{url}' where url like '%.invalid%'"));
    }
    alice.store("An outage.");
    assert_eq!(each(&jobs(&alice, "dead_lettered", 2), "/error"), ["`url` must not lead to a private address"; 2]);
    assert!(receiver.got.lock().unwrap().is_empty());
}

#[test]
fn a_secret_is_exported_but_not_stored_in_the_clear() {
    use base64::{Engine, prelude::BASE64_STANDARD};
    let app = App::local(&[]);
    let created = app.home.json(&["watch", "create", "outage", "--webhook", &Receiver::start(204).url]);
    let secret = created["webhook_secret"].as_str().unwrap().strip_prefix("whsec_").unwrap();
    let secret = hex::encode(BASE64_STANDARD.decode(secret).unwrap());
    assert_eq!(app.sql().tables_holding(&secret), [""; 0]);
    assert!(app.home.cg(&["export"]).contains(&secret));
}

#[test]
fn a_secret_that_cannot_be_read_pauses_its_webhook_until_the_key_is_back() {
    let [first, second] = ["first", "second"].map(|it| hex::encode(cg_domain::core::sha256::digest(it)));
    let (mut app, alice) = local(&[("CG_SECRET_KEY", &first), ("CG_DELIVERY_MAX_ATTEMPTS", "1")]);
    let receiver = Receiver::start(204);
    alice.post("/v1/watch", hook("outage", &receiver.url)).ok();
    app.restart(&[("CG_SECRET_KEY", &second)]);
    alice.store("An outage.");
    assert_eq!(alice.get("/v1/watch").ok()[0]["status"], "paused");
    assert_eq!(jobs(&alice, "dead_lettered", 1)[0]["error"], cg_domain::live::watch::PAUSED);

    app.restart(&[("CG_SECRET_KEY", &first)]);
    alice.store("Another outage.");
    assert_eq!(receiver.wait_for(1).len(), 1);
}
