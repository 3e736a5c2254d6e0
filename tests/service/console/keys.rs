//! Keys and passwords: nobody is stranded.

use reqwest::Method;
use serde_json::json;

use super::fixtures::{Tab, owner_tab, secret};
use crate::support::{ADMIN_KEY, Agent, App, PASSWORD, send};

const NEW_PASSWORD: &str = "a new long password";

fn signs_in(app: &App, password: &str) -> bool {
    let login = json!({ "org_id": "acme", "email": "owner@example.com", "password": password });
    send(app.request(Method::POST, "/v1/auth/token").json(&login)).status == 200
}

#[test]
fn a_new_key_is_stored_only_encrypted_and_shown_only_to_its_cookie() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let tab = Tab::signed_in(&app, &alice.key);
    let made = tab.post("/keys", &[("do", "create"), ("name", "deploys"), ("scopes", "read")]);
    let key = secret(&tab.follow(&made));
    assert_eq!(app.sql().tables_holding(&key), [""; 0]);
    assert!(!Tab::signed_in(&app, &alice.key).follow(&made).contains(&key));
}

#[test]
fn an_expired_key_can_be_rotated() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let id = alice.post("/v1/keys", json!({ "name": "old", "expires_in_days": 1 })).ok()["key_id"].clone();
    app.sql().run("update api_keys set created_at = now() - interval '9 days', expires_at = now() where name = 'old'");
    let tab = Tab::signed_in(&app, &alice.key);
    assert!(tab.get("/keys?q=old").text.contains(">expired</span>"));
    let key = secret(&tab.confirm("/keys", &[("do", "rotate"), ("id", id.as_str().unwrap())]));
    assert_eq!(Agent { key, ..alice }.status(), 200);
}

#[test]
fn revoking_an_agents_last_key_warns_of_the_lockout() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let key = alice.get("/v1/keys").ok()[0]["key_id"].clone();
    let asked =
        owner_tab(&app).post(&format!("/keys?agent={}", alice.id), &[("do", "revoke"), ("id", key.as_str().unwrap())]);
    assert!(asked.text.contains("alice will be unable to make another"));
}

#[test]
fn a_person_changes_their_password() {
    let app = App::hosted();
    app.agent("alice", "acme");
    let form =
        [("do", "change"), ("password", PASSWORD), ("new_password", NEW_PASSWORD), ("repeated_password", NEW_PASSWORD)];
    assert_eq!(owner_tab(&app).post("/password", &form).status, 303);
    assert_eq!([PASSWORD, NEW_PASSWORD].map(|it| signs_in(&app, it)), [false, true]);
}

#[test]
fn a_refused_password_change_echoes_no_password() {
    let app = App::hosted();
    app.agent("alice", "acme");
    let form = [
        ("do", "change"),
        ("password", "not mine"),
        ("new_password", NEW_PASSWORD),
        ("repeated_password", NEW_PASSWORD),
    ];
    let refused = owner_tab(&app).post("/password", &form).text;
    assert!(refused.contains("The current password is wrong."));
    assert!(!refused.contains(NEW_PASSWORD) && !refused.contains("not mine"));
}

#[test]
fn the_operator_resets_a_password() {
    let app = App::hosted();
    app.agent("alice", "acme");
    app.person("owner", "acme");
    let operator = Tab::signed_in(&app, ADMIN_KEY);
    let form = [("do", "invite"), ("id", "acme"), ("email", "owner@example.com"), ("role", "viewer")];
    let page = operator.follow(&operator.post("/orgs", &form));
    assert!(page.contains("is a member of the org “acme”, and can choose a new password"));
    let join = json!({ "invitation": secret(&page), "password": NEW_PASSWORD });
    send(app.request(Method::POST, "/v1/auth/join").json(&join)).ok();
    assert!(signs_in(&app, NEW_PASSWORD));
}

#[test]
fn a_suspended_org_can_still_revoke_a_key_and_see_its_usage() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let owner = owner_tab(&app);
    let key = alice.get("/v1/keys").ok()[0]["key_id"].clone();
    app.admin(Method::POST, "orgs/acme/suspend", json!({})).ok();
    assert_eq!(["/usage", "/settings"].map(|page| owner.get(page).status), [200; 2]);
    owner.confirm(&format!("/keys?agent={}", alice.id), &[("do", "revoke"), ("id", key.as_str().unwrap())]);
    assert_eq!(alice.status(), 401);
}
