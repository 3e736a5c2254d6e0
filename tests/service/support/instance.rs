//! A service that federates. Its peers reach it through a proxy, which records all traffic.

use std::{
    collections::BTreeSet,
    io::{Read, Write},
    net::{Shutdown, TcpListener, TcpStream},
    sync::{Arc, Mutex},
};

use reqwest::Method;
use serde_json::{Value, json};

use super::{Agent, App, each, eventually};

pub struct Instance {
    pub app: App,
    pub url: String,
    /// Of the org `acme`, which has opted in.
    pub alice: Agent,
    target: Arc<Mutex<String>>,
    wire: Arc<Mutex<Vec<u8>>>,
}

fn relay(mut from: TcpStream, mut to: TcpStream, wire: Arc<Mutex<Vec<u8>>>) {
    std::thread::spawn(move || {
        let mut buffer = [0; 65_536];
        let mut seen = Vec::new();
        while let Ok(count @ 1..) = from.read(&mut buffer) {
            // Overlap with the previous read, so that no word is cut in two.
            seen = [&seen[seen.len().saturating_sub(64)..], &buffer[..count]].concat();
            wire.lock().unwrap().extend(&seen);
            if to.write_all(&buffer[..count]).is_err() {
                break;
            }
        }
        let _it_may_be_closed = to.shutdown(Shutdown::Both);
    });
}

impl Instance {
    pub fn start(env: &[(&str, &str)]) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let (app, alice) = serve(&url, env);
        let target = Arc::new(Mutex::new(app.url.clone()));
        let wire = Arc::default();
        let instance = Self { app, url, alice, target: Arc::clone(&target), wire: Arc::clone(&wire) };
        std::thread::spawn(move || {
            for near in listener.incoming().flatten() {
                let Ok(far) = TcpStream::connect(target.lock().unwrap().trim_start_matches("http://")) else {
                    continue;
                };
                relay(near.try_clone().unwrap(), far.try_clone().unwrap(), Arc::clone(&wire));
                relay(far, near, Arc::clone(&wire));
            }
        });
        instance
    }

    pub fn pair() -> [Self; 2] {
        let pair = [Self::start(&[]), Self::start(&[])];
        pair[0].peer_with(&pair[1]);
        pair
    }

    /// Starts a new, empty instance at the same address.
    pub fn lose_everything(&mut self) {
        (self.app, self.alice) = serve(&self.url, &[]);
        *self.target.lock().unwrap() = self.app.url.clone();
    }

    pub fn wire(&self) -> String {
        String::from_utf8_lossy(&self.wire.lock().unwrap()).into()
    }

    #[track_caller]
    pub fn cg(&self, args: &[&str]) -> String {
        self.app.operator().cg(&[&["federation"], args].concat())
    }

    pub fn peer_with(&self, other: &Self) {
        self.cg(&["add", &other.url, "--yes"]);
        other.cg(&["add", &self.url, "--yes"]);
    }

    pub fn status(&self) -> Value {
        self.app.admin(Method::GET, "federation", json!({})).ok()
    }

    pub fn peer(&self, url: &str) -> Value {
        self.status()["peers"].as_array().unwrap().iter().find(|peer| peer["url"] == url).cloned().unwrap_or_default()
    }

    pub fn publish(&self, content: &str) -> String {
        self.alice.store_with(content, json!({ "visibility": "published" }))
    }

    /// What Alice can read of the instance at `origin`.
    pub fn texts_from(&self, origin: &str) -> BTreeSet<String> {
        let mut memories = self.alice.get("/v1/memories?limit=10000").ok();
        memories.as_array_mut().unwrap().retain(|memory| memory["origin"] == origin);
        each(&memories, "/content").into_iter().collect()
    }

    #[track_caller]
    pub fn wait_for_copies(&self, origin: &str, texts: &[&str]) {
        let expected: BTreeSet<_> = texts.iter().map(|text| text.to_string()).collect();
        eventually(&format!("it holds {texts:?}"), || (self.texts_from(origin) == expected).then_some(()));
    }

    #[track_caller]
    pub fn wait_for_peer_error(&self, url: &str, code: &str) -> Value {
        eventually(&format!("the status shows {code}"), || {
            Some(self.peer(url)).filter(|it| it["last_error"]["code"] == code)
        })
    }
}

fn serve(url: &str, env: &[(&str, &str)]) -> (App, Agent) {
    let app = App::with(&[&[("CG_PUBLIC_BASE_URL", url), ("CG_CLAIM_EXPIRY_SWEEP_SECONDS", "1")], env].concat());
    let alice = app.agent("alice", "acme");
    alice.patch("/v1/org/federation", json!({ "opted_in": true })).ok();
    (app, alice)
}
