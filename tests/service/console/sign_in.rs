//! Sign-in links, passwords and cookies.

use reqwest::Method;
use serde_json::json;

use super::fixtures::{Tab, owner_tab};
use crate::support::{Agent, App, PASSWORD, eventually, send};

/// The path of a new sign-in link.
fn link(agent: &Agent) -> String {
    format!("/enter?code={}", agent.post("/v1/console/link", json!({})).ok()["code"].as_str().unwrap())
}

#[test]
fn a_sign_in_link_works_once() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let reader = alice.with_key(json!({ "scopes": ["read"] }));
    let mut tab = Tab::new(&app);
    let path = link(&reader);
    assert_eq!(tab.get("/keys").header("Location"), Some("/console/sign-in?next=%2Fconsole%2Fkeys"));
    let entered = tab.get(&path);
    assert!(entered.header("Set-Cookie").unwrap().ends_with("; Path=/console; Max-Age=43200; HttpOnly; SameSite=Lax"));
    assert_eq!(tab.get(&path).status, 401);
    tab.keep_cookie(&entered);
    let overview = tab.get("");
    assert_eq!(overview.status, 200);
    assert!(overview.header("Content-Security-Policy").unwrap().contains("script-src 'self';"));
}

#[test]
fn a_cookie_can_do_only_what_its_key_can_while_that_lasts() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let reader = alice.with_key(json!({ "scopes": ["read"] }));
    let mut tab = Tab::new(&app);
    tab.keep_cookie(&tab.get(&link(&reader)));
    assert_eq!(tab.post("/memories/new", &[("do", "store"), ("content", "More than it may.")]).status, 403);
    assert_eq!(send(tab.http.get(format!("{}/v1/memories", app.url)).header("Cookie", &tab.cookie)).status, 401);
    assert_eq!(app.sql().tables_holding(tab.cookie.split_once('=').unwrap().1), [""; 0]);
    alice.delete(&reader.key_path()).ok();
    assert_eq!(tab.get("").status, 303);
}

#[test]
fn a_new_sign_in_ends_the_one_before() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let mut tab = Tab::new(&app);
    tab.keep_cookie(&tab.get(&link(&alice)));
    let earlier = Tab { cookie: tab.cookie.clone(), ..Tab::new(&app) };
    tab.keep_cookie(&tab.get(&link(&alice)));
    assert_eq!(earlier.get("").status, 303, "a new sign-in ends the one before");
}

#[test]
fn an_expired_cookie_or_link_is_refused() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let mut tab = Tab::new(&app);
    tab.keep_cookie(&tab.get(&link(&alice)));
    let late = link(&alice);
    app.sql().run("update console_logins set expires_at = now()");
    assert_eq!(tab.get("").status, 303);
    assert_eq!(tab.get(&late).status, 401);
}

#[test]
fn a_wrong_password_is_not_echoed() {
    let app = App::hosted();
    app.agent("alice", "acme");
    let mut owner = Tab::new(&app);
    app.person("owner", "acme");
    owner.keep_cookie(&owner.get("/sign-in"));
    let sign_in = |password| {
        owner.post(
            "/sign-in?next=//elsewhere.example",
            &[("do", "password"), ("org", "acme"), ("email", "owner@example.com"), ("password", password)],
        )
    };
    let refused = sign_in("not the password");
    assert_eq!(refused.status, 401);
    assert!(refused.text.contains("owner@example.com"));
    assert!(!refused.text.contains("not the password"));
}

#[test]
fn signing_in_redirects_to_no_other_site() {
    let app = App::hosted();
    app.agent("alice", "acme");
    let mut owner = Tab::new(&app);
    app.person("owner", "acme");
    owner.keep_cookie(&owner.get("/sign-in"));
    let sign_in = |password| {
        owner.post(
            "/sign-in?next=//elsewhere.example",
            &[("do", "password"), ("org", "acme"), ("email", "owner@example.com"), ("password", password)],
        )
    };
    let entered = sign_in(PASSWORD);
    assert_eq!(entered.header("Location"), Some("/console"));
}

#[test]
fn a_throttled_person_can_still_sign_out() {
    let app = App::hosted();
    app.agent("alice", "acme");
    let owner = owner_tab(&app);
    let csrf = owner.csrf();
    app.admin(Method::PATCH, "orgs/acme/quotas", json!({ "requests_per_minute": 1 })).ok();
    eventually("the org is throttled", || (owner.get("").status == 429).then_some(()));
    assert_eq!(owner.post_exactly("/sign-in", &[("do", "sign_out"), ("csrf", &csrf)]).status, 303);
    assert_eq!(owner.get("").status, 303);
}
