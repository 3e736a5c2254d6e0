//! A plain HTTP client for the console.

use reqwest::{blocking::Client, redirect::Policy};

use crate::support::{App, PASSWORD, Reply, send};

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
        self.get("/sign-in").text.split("name=\"csrf\" value=\"").nth(1).unwrap().split('"').next().unwrap().into()
    }

    pub fn post(&self, path: &str, fields: &[(&str, &str)]) -> Reply {
        self.post_exactly(path, &[fields, &[("csrf", &self.csrf())]].concat())
    }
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
