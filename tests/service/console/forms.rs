//! What every form does.

use serde_json::{Value, json};

use super::fixtures::Tab;
use crate::support::App;

#[test]
fn commands_go_on_working_after_the_local_owners_key_is_rotated() {
    let app = App::local(&[]);
    let home = &app.home;
    let key = || app.home.json(&["keys", "list"])[0]["key_id"].as_str().unwrap().to_owned();
    home.cg(&["store", "The bakery opens at six."]);
    let owner: Value = serde_json::from_slice(&std::fs::read(home.path("data/owner.json")).unwrap()).unwrap();
    let tab = Tab::signed_in(&app, owner["api_key"].as_str().unwrap());
    tab.confirm("/keys", &[("do", "rotate"), ("id", &key())]);
    assert_eq!(app.sql().run("delete from api_keys where expires_at is not null returning 1").len(), 1);
    home.cg(&["keys", "rotate", &key(), "--overlap-hours", "0"]);
    assert!(home.cg(&["recall", "bakery"]).contains("six"));
}

#[test]
fn a_form_needs_its_csrf_token() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let tab = Tab::signed_in(&app, &alice.key);
    let store = [("do", "store"), ("content", "One\r\n</textarea>two.")];
    assert_eq!(tab.post_exactly("/memories/new", &store).status, 403);
    assert_eq!(alice.get("/v1/memories").ok(), json!([]));
    assert_eq!(tab.post("/memories/new", &store).status, 303);
    let stored = alice.get("/v1/memories").ok()[0].clone();
    assert_eq!(stored["content"], "One\n</textarea>two.");
    assert_eq!(stored["visibility"], "private");
}

#[test]
fn a_refused_form_keeps_what_was_typed() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let tab = Tab::signed_in(&app, &alice.key);
    let store = [("do", "store"), ("content", "One\r\n</textarea>two.")];
    let refused = tab.post("/memories/new", &[store.as_slice(), &[("price", "\"cheap")]].concat());
    for kept in ["One\n&#60;/textarea&#62;two.</textarea>", "value=\"&#34;cheap\"", "must be a number"] {
        assert_eq!(refused.status, 422, "{kept}");
        assert!(refused.text.contains(kept), "{kept}");
    }
    assert_eq!(alice.get("/v1/memories").ok(), json!([]));
    for page in ["knowledge", "recall"] {
        let refused = tab.get(&format!("/{page}?q=ferries&scope=a//b"));
        assert_eq!(refused.status, 422);
        assert!(refused.text.contains("value=\"ferries\""));
        assert!(refused.text.contains("The scope "));
    }
}

#[test]
fn a_destructive_form_asks_for_confirmation() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let tab = Tab::signed_in(&app, &alice.key);
    let store = [("do", "store"), ("content", "One\r\n</textarea>two.")];
    assert_eq!(tab.post("/memories/new", &store).status, 303);
    let stored = alice.get("/v1/memories").ok()[0].clone();

    let path = format!("/memories/{}", stored["memory_id"].as_str().unwrap());
    assert_eq!(tab.post(&path, &[("do", "access"), ("visibility", "org")]).status, 303);
    for form in [&[("do", "delete")][..], &[("do", "archive")], &[("do", "access"), ("visibility", "private")]] {
        assert!(tab.post(&path, form).text.contains("Are you sure?"));
    }
    assert_eq!(alice.get(&format!("/v1{path}")).ok()["visibility"], "org");
    tab.confirm(&path, &[("do", "delete")]);
    assert_eq!(alice.get(&format!("/v1{path}")).status, 404);
}

#[test]
fn a_malformed_address_causes_no_server_error() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let tab = Tab::signed_in(&app, &alice.key);
    for odd in [
        "/knowledge?cursor=x",
        "/knowledge?q=%00",
        "/knowledge?from=x",
        "/recall?q=a&budget=-1",
        "/recall?q=a&as_of=x",
        "/memories/x",
        "/x",
        "/review?cursor=18446744073709551615",
        "/feed?cursor=-1",
        "/knowledge?author=x&since=y",
        "/users/one",
        "/keys?done=x",
    ] {
        assert!(tab.get(odd).status < 500, "{odd}");
    }
}

#[test]
fn a_form_that_is_repeated_on_another_node_runs_once() {
    let app = App::hosted();
    let other = app.second_node(&[]);
    let alice = app.agent("alice", "acme");
    let tab = Tab::signed_in(&app, &alice.key);
    let form = [("do", "store"), ("content", "Only once."), ("csrf", &tab.csrf())];
    let first = tab.post_exactly("/memories/new", &form);
    let repeat = Tab { cookie: tab.cookie.clone(), ..Tab::new(&other) }.post_exactly("/memories/new", &form);
    assert_eq!(repeat.header("Location"), first.header("Location"));
    assert_eq!(alice.get("/v1/memories").ok().as_array().unwrap().len(), 1);
}
