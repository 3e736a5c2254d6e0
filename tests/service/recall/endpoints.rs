//! Embedding endpoints that limit, refuse or fail.

use std::sync::{
    Arc,
    atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
};

use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::support::{App, Home, eventually, stub};

/// A status, a content type with any further headers, and a body.
type Answer = (u16, &'static str, String);

/// A request's texts, with the status that it got.
type Request = (Vec<String>, u16);

struct Endpoint {
    url: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Endpoint {
    /// Gives vectors, unless `fault` has another answer for the texts.
    fn start(fault: impl Fn(&[String]) -> Option<Answer> + Send + Sync + 'static) -> Self {
        let requests = Arc::new(Mutex::new(Vec::new()));
        let seen = Arc::clone(&requests);
        let url = stub::serve(move |_, body| {
            let texts = texts_of(body);
            let answer = fault(&texts).unwrap_or_else(|| vectors(&texts));
            seen.lock().push((texts, answer.0));
            answer
        });
        Self { url, requests }
    }

    fn env(&self) -> [(&str, &str); 2] {
        [("CG_EMBEDDING_URL", &self.url), ("CG_EMBEDDING_MODEL", "tiny")]
    }

    fn app(&self) -> App {
        let app = App::with(&self.env());
        eventually("the model is ready", || (app.health()["embedding"]["state"] == "ready").then_some(()));
        self.requests.lock().clear();
        app
    }

    /// The notes in each request that got `status`.
    fn notes(&self, status: u16) -> Vec<Vec<String>> {
        let requests = self.requests.lock();
        let with_status = requests.iter().filter(|it| it.1 == status);
        with_status.map(|it| it.0.clone()).filter(|texts| has(texts, "note")).collect()
    }
}

fn texts_of(body: &str) -> Vec<String> {
    serde_json::from_value(serde_json::from_str::<Value>(body).unwrap()["input"].take()).unwrap()
}

fn vectors(texts: &[String]) -> Answer {
    let vector = |text: &String| {
        let is_cat = text.contains("cat") || text.contains("feline");
        json!({ "embedding": [f32::from(is_cat), f32::from(!is_cat)] })
    };
    (200, "application/json", json!({ "data": Vec::from_iter(texts.iter().map(vector)) }).to_string())
}

fn error(status: u16, message: &str) -> Answer {
    (status, "application/json", json!({ "error": { "message": message } }).to_string())
}

fn has(texts: &[String], word: &str) -> bool {
    texts.iter().any(|text| text.contains(word))
}

fn store_notes(app: &App, count: usize) -> Vec<String> {
    app.agent("alice", "acme").store_all((0..count).map(|number| format!("note {number}.")), &json!({}))
}

fn vector_count(app: &App) -> usize {
    app.sql().run("select count(*) from embeddings")[0].parse().unwrap()
}

fn wait_until_unavailable(app: &App) {
    eventually("health shows the failure", || (app.health()["embedding"]["state"] == "unavailable").then_some(()));
}

/// What `cg status` says of the model, once the endpoint at `url` has failed.
fn status_with(url: &str) -> String {
    let home = Home::with_database(&[("CG_EMBEDDING_URL", url), ("CG_EMBEDDING_MODEL", "tiny")]);
    home.cg(&["store", "The cat sleeps."]);
    eventually("status names the failure", || Some(home.cg(&["status"])).filter(|it| it.contains("cannot be had")))
}

#[test]
fn short_memories_share_requests() {
    let endpoint = Endpoint::start(|_| None);
    let app = endpoint.app();
    store_notes(&app, 40);
    app.wait_until_indexed();
    assert_eq!(Vec::from_iter(endpoint.notes(200).iter().map(Vec::len)), [32, 8]);
}

#[test]
fn each_memory_of_a_batch_gets_its_own_vector() {
    let app = Endpoint::start(|_| None).app();
    let alice = app.agent("alice", "acme");
    let ids = alice.store_all(["long ".repeat(300), "The cat sleeps.".into(), "Lunch is at noon.".into()], &json!({}));
    app.wait_until_indexed();
    assert_eq!(alice.recall("feline"), ids[1..2]);
}

#[test]
fn an_expired_key_that_gets_400_loses_no_vector() {
    let has_expired = Arc::new(AtomicBool::new(false));
    let flag = Arc::clone(&has_expired);
    let app = Endpoint::start(move |_| flag.load(Relaxed).then(|| error(400, "API key expired"))).app();
    has_expired.store(true, Relaxed);
    store_notes(&app, 3);
    wait_until_unavailable(&app);
    has_expired.store(false, Relaxed);
    app.wait_until_indexed();
    assert_eq!(vector_count(&app), 3);
    assert_eq!(app.health()["embedding"]["state"], "ready");
}

#[test]
fn a_lasting_failure_is_one_line_in_the_log() {
    let endpoint = Endpoint::start(|texts| has(texts, "note").then(|| error(404, "model not found")));
    let app = endpoint.app();
    store_notes(&app, 1);
    eventually("it is tried a third time", || (endpoint.notes(404).len() >= 3).then_some(()));
    assert_eq!(app.log().matches("answered 404 (model not found). Check CG_EMBEDDING_URL").count(), 1);
}

#[test]
fn a_limit_on_batches_is_learned_once() {
    let endpoint = Endpoint::start(|texts| (texts.len() > 10).then(|| error(400, "batch size is invalid")));
    let app = endpoint.app();
    store_notes(&app, 40);
    app.wait_until_indexed();
    app.agent("bob", "globex").store_all((0..40).map(|number| format!("note {number}")), &json!({}));
    app.wait_until_indexed();
    assert_eq!(vector_count(&app), 80);
    assert_eq!(Vec::from_iter(endpoint.notes(400).iter().map(Vec::len)), [32, 16]);
}

fn rate_limited_app() -> (Endpoint, App) {
    let limited = (429, "application/json\r\nRetry-After: 3000", String::new());
    let endpoint = Endpoint::start(move |texts| has(texts, "note").then(|| limited.clone()));
    let app = endpoint.app();
    store_notes(&app, 40);
    wait_until_unavailable(&app);
    (endpoint, app)
}

#[test]
fn nothing_is_sent_before_retry_after_has_passed() {
    let (endpoint, app) = rate_limited_app();
    let bob = app.agent("bob", "globex");
    let id = bob.store("The cat sleeps.");
    assert_eq!(bob.recall("cat"), [id]);
    assert_eq!(endpoint.requests.lock().len(), 1);
}

#[test]
fn health_counts_what_waits_for_the_endpoint() {
    let health = rate_limited_app().1.health();
    assert_eq!(health["indexing"], true);
    assert!(health["embedding"]["pending"].as_u64().unwrap() >= 40, "{health}");
}

#[test]
fn a_text_that_gets_500_holds_up_no_other() {
    let endpoint = Endpoint::start(|texts| has(texts, "note 5.").then(|| error(500, "cannot read note 5.")));
    let app = endpoint.app();
    let ids = store_notes(&app, 40);
    app.wait_until_indexed();
    assert_eq!(vector_count(&app), 39);
    assert_eq!(endpoint.notes(200).concat().len(), 39, "no text is paid for twice");
    assert_eq!(app.health()["set_aside"], 1);
    assert!(app.log().contains(&format!("{} is set aside", ids[5])));
    assert!(!app.log().contains("note 5."));
}

#[test]
fn a_text_that_was_set_aside_is_tried_again_at_the_next_start() {
    let mut app = Endpoint::start(|texts| has(texts, "note 1.").then(|| error(400, "no"))).app();
    store_notes(&app, 3);
    app.wait_until_indexed();
    let mended = Endpoint::start(|_| None);
    app.restart(&mended.env());
    eventually("it has a vector", || (vector_count(&app) == 3).then_some(()));
    assert_eq!(mended.notes(200), [["note 1."]]);
    assert_eq!(app.health()["set_aside"], 0);
}

#[test]
fn a_long_memory_goes_on_where_a_rate_limit_stopped_it() {
    let requests = AtomicUsize::new(0);
    let is_second = move |texts: &[String]| has(texts, "note") && requests.fetch_add(1, Relaxed) == 1;
    let endpoint = Endpoint::start(move |texts| is_second(texts).then(|| error(429, "slow down")));
    let app = endpoint.app();
    app.agent("alice", "acme").store(&String::from_iter((0..1_200).map(|number| format!("note {number} "))));
    app.wait_until_indexed();
    assert_eq!(vector_count(&app), 1);
    assert_eq!(Vec::from_iter(endpoint.notes(200).iter().map(Vec::len)), [32, 8]);
}

#[test]
fn a_wrong_key_gets_its_cause_with_the_cure() {
    let status = status_with(&Endpoint::start(|_| Some(error(401, "Incorrect\nAPI key"))).url);
    assert!(
        status.contains("the embedding endpoint answered 401 (Incorrect API key). Check CG_EMBEDDING_KEY"),
        "{status}"
    );
}

#[test]
fn a_reply_has_a_size_limit() {
    let padded = |texts: &[String]| Some((200, "application/json", vectors(texts).2 + &" ".repeat(3 << 20)));
    let status = status_with(&Endpoint::start(padded).url);
    assert!(status.contains("sent a reply that is too long"), "{status}");
}

#[test]
fn a_query_in_the_address_stays_at_its_end() {
    let url = stub::serve(|path, body| match path {
        "/deployments/tiny/embeddings?api-version=1" => vectors(&texts_of(body)),
        _ => error(404, "no such route"),
    });
    let app = Endpoint { url: format!("{url}/deployments/tiny?api-version=1"), requests: Arc::default() }.app();
    store_notes(&app, 1);
    app.wait_until_indexed();
    assert_eq!(vector_count(&app), 1);
}

#[test]
fn questions_and_passages_get_their_own_prefixes() {
    let endpoint = Endpoint::start(|_| None);
    let prefixes = [("CG_EMBEDDING_QUERY_PREFIX", "query:"), ("CG_EMBEDDING_PASSAGE_PREFIX", "passage:")];
    let app = App::with(&[endpoint.env(), prefixes].concat());
    let alice = app.agent("alice", "acme");
    alice.store("A note on the cat.");
    app.wait_until_indexed();
    alice.recall("feline note");
    assert_eq!(endpoint.notes(200).concat(), ["passage: A note on the cat.", "query: feline note"]);
}
