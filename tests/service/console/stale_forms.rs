//! Forms that are sent after their data or their login has changed.

use reqwest::Method;
use serde_json::json;

use super::fixtures::{Tab, field, owner_tab};
use crate::support::{ADMIN_KEY, App, sessions::set_policy};

#[test]
fn a_stale_policy_does_not_undo_a_newer_one() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let tab = Tab::signed_in(&app, &alice.key);
    let seen = field(&tab.get("/settings").text, "seen");
    set_policy(&alice, "redact: {patterns: [{name: ticket, regex: 'T-[0-9]+'}]}").ok();
    let refused = tab.post("/settings", &[("do", "policy"), ("seen", &seen), ("policy", "capture: hashes")]);
    assert_eq!(refused.status, 409);
    assert!(refused.text.contains("capture: hashes</textarea>"), "what was typed is kept");
    assert!(alice.get("/v1/policy").text.contains("ticket"));
}

#[test]
fn stale_quotas_do_not_lift_a_newer_one() {
    let app = App::hosted();
    app.agent("alice", "acme");
    let operator = Tab::signed_in(&app, ADMIN_KEY);
    let seen = field(&operator.get("/orgs").text, "seen");
    app.admin(Method::PATCH, "orgs/acme/quotas", json!({ "memories": 7 })).ok();
    assert_eq!(
        operator.post("/orgs", &[("do", "limit"), ("id", "acme"), ("seen", &seen), ("agents", "9")]).status,
        409
    );
    assert_eq!(app.admin(Method::GET, "orgs/acme", json!({})).ok()["quotas"]["memories"], 7);
}

#[test]
fn a_form_of_another_login_is_not_offered_to_this_one() {
    let app = App::hosted();
    let [_, _, eve] = app.alice_bob_and_eve();
    let page = owner_tab(&app).get("/team").text;
    let [csrf, login] = ["csrf", "login"].map(|name| field(&page, name));
    let rival = Tab::signed_in(&app, &eve.key);
    let form = [("do", "invite"), ("email", "new@example.com"), ("csrf", &csrf), ("login", &login)];
    let refused = rival.post_exactly("/team", &form);
    assert_eq!(refused.status, 403);
    assert!(refused.text.contains("new@example.com</textarea>"), "what was typed is kept");
    assert!(!refused.text.contains("Invite a person"));
    assert_eq!(eve.get("/v1/invitations").ok(), json!([]));
}

#[test]
fn typing_outlasts_the_end_of_a_login() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let tab = Tab::signed_in(&app, &alice.key);
    let page = tab.get("/memories/new").text;
    let [csrf, login] = ["csrf", "login"].map(|name| field(&page, name));
    let form = [("do", "store"), ("content", "An hour's work."), ("csrf", &csrf), ("login", &login)];
    app.sql().run("update console_logins set expires_at = now()");
    let unsent = tab.post_exactly("/memories/new", &form).text;
    assert!(unsent.contains("Your login has ended") && unsent.contains("work.</textarea>"), "{unsent}");
    let again = Tab::signed_in(&app, &alice.key).post_exactly("/memories/new", &form).text;
    assert!(again.contains("work.</textarea>") && again.contains(">Store</button>"), "{again}");
}

#[test]
fn a_correction_of_a_corrected_memory_keeps_its_text() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let id = alice.store("The port is 80.");
    alice.post(&format!("/v1/memories/{id}/edit"), json!({ "content": "The port is 81." })).ok();
    let tab = Tab::signed_in(&app, &alice.key);
    let refused = tab.post(&format!("/memories/{id}"), &[("do", "edit"), ("content", "The port is 82.")]);
    assert_eq!(refused.status, 409);
    assert!(refused.text.contains("The port is 82.</textarea>"));
}

#[test]
fn a_yes_does_not_hold_once_the_count_has_changed() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    alice.store("The first.");
    let tab = Tab::signed_in(&app, &alice.key);
    let yes = field(&tab.post("/knowledge?from=mine", &[("do", "delete")]).text, "confirmed");
    alice.store("The second.");
    let asked = tab.post("/knowledge?from=mine", &[("do", "delete"), ("confirmed", &yes)]);
    assert!(asked.text.contains("Delete 2 memories for good?"));
}

#[test]
fn a_form_from_another_site_is_neither_run_nor_shown() {
    let app = App::hosted();
    let tab = Tab::signed_in(&app, &app.agent("alice", "acme").key);
    let request = tab.http.post(format!("{}/memories/new", tab.url)).header("Cookie", &tab.cookie);
    let body = format!("do=store&content=Planted&csrf={}", tab.csrf());
    let refused = crate::support::send(request.header("Sec-Fetch-Site", "cross-site").body(body));
    assert_eq!(refused.status, 403);
    assert!(!refused.text.contains("Planted"));
}
