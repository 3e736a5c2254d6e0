//! A plain HTTP client for the console.

use reqwest::{blocking::Client, redirect::Policy};
use serde_json::json;

use crate::{
    support::{Agent, App, PASSWORD, Reply, send},
    workflows::fixtures::Run,
};

/// Keeps a cookie, and follows no redirect.
pub struct Tab {
    pub http: Client,
    pub url: String,
    pub cookie: String,
}

impl Tab {
    pub fn new(app: &App) -> Self {
        let http = Client::builder().no_proxy().tls_certs_only([]).redirect(Policy::none()).build().unwrap();
        Self { http, url: format!("{}/console", app.url), cookie: String::new() }
    }

    pub fn keep_cookie(&mut self, reply: &Reply) {
        self.cookie = reply.header("Set-Cookie").unwrap().split(';').next().unwrap().into();
    }

    pub fn signed_in(app: &App, key: &str) -> Self {
        let mut tab = Self::new(app);
        tab.keep_cookie(&tab.get("/sign-in"));
        tab.keep_cookie(&tab.post("/sign-in", &[("do", "key"), ("key", key)]));
        tab
    }

    pub fn get(&self, path: &str) -> Reply {
        send(self.http.get(format!("{}{path}", self.url)).header("Cookie", &self.cookie))
    }

    pub fn post_exactly(&self, path: &str, fields: &[(&str, &str)]) -> Reply {
        let request = self.http.post(format!("{}{path}", self.url)).header("Cookie", &self.cookie);
        send(request.body(serde_urlencoded::to_string(fields).unwrap()))
    }

    pub fn csrf(&self) -> String {
        field(&self.get("/sign-in").text, "csrf")
    }

    /// Sends a form as from a page that was just opened.
    pub fn post(&self, path: &str, fields: &[(&str, &str)]) -> Reply {
        let page = self.get("/sign-in").text;
        let [csrf, form_id] = ["csrf", "form_id"].map(|name| field(&page, name));
        self.post_exactly(path, &[fields, &[("csrf", &csrf), ("form_id", &form_id)]].concat())
    }

    /// The page that a reply redirects to.
    #[track_caller]
    pub fn follow(&self, reply: &Reply) -> String {
        assert_eq!(reply.status, 303, "{}", reply.text);
        self.get(reply.header("Location").unwrap().strip_prefix("/console").unwrap()).text
    }

    /// Sends a form, says yes to its question, and returns the page that follows.
    #[track_caller]
    pub fn confirm(&self, path: &str, fields: &[(&str, &str)]) -> String {
        let yes = field(&self.post(path, fields).text, "confirmed");
        self.follow(&self.post(path, &[fields, &[("confirmed", &yes)]].concat()))
    }
}

#[track_caller]
pub fn between(page: &str, start: &str, end: &str) -> String {
    let (_, rest) = page.split_once(start).unwrap_or_else(|| panic!("no {start} in {page}"));
    rest.split(end).next().unwrap().into()
}

/// The value of the page's first field of that name.
#[track_caller]
pub fn field(page: &str, name: &str) -> String {
    between(page, &format!("name=\"{name}\" value=\""), "\"")
}

#[track_caller]
pub fn secret(page: &str) -> String {
    between(page, "class=\"secret\">", "<")
}

/// Each file is a path and its text.
pub fn import_files(agent: &Agent, files: &[(&str, &str)]) {
    let records = Vec::from_iter(files.iter().map(|(path, content)| json!({ "path": path, "content": content })));
    agent.post("/v1/import", json!({ "format": "files", "records": records })).ok();
}

/// A run of the example that waits only for its approver's word.
pub fn run_at_its_last_gate(app: &App, agent: &Agent, approver: &Agent) -> Run {
    let run = Run::start(app, agent, &[&approver.id]);
    run.record(agent, "test", "completed").ok();
    let review = json!({ "content": "This release was reviewed.", "scope": "reviews/release", "visibility": "org" });
    let claim = agent.post("/v1/memory/store", review).ok()["claims"][0]["claim_id"].clone();
    approver.post("/v1/claims/review", json!({ "claim_id": claim, "decision": "attest" })).ok();
    run
}

/// Invites the owner of `acme`, who signs in with a password.
pub fn owner_tab(app: &App) -> Tab {
    let mut owner = Tab::new(app);
    app.person("owner", "acme");
    owner.keep_cookie(&owner.get("/sign-in"));
    let form = [("do", "password"), ("org", "acme"), ("email", "owner@example.com"), ("password", PASSWORD)];
    owner.keep_cookie(&owner.post("/sign-in", &form));
    owner
}
