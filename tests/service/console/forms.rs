//! What every form does.

use reqwest::Method;
use serde_json::{Value, json};

use super::fixtures::Tab;
use crate::support::{ADMIN_KEY, App, PASSWORD, eventually};

#[test]
fn commands_go_on_working_after_the_local_owners_key_is_rotated() {
    let app = App::local(&[]);
    let home = &app.home;
    let key = || app.home.json(&["keys", "list"])[0]["key_id"].as_str().unwrap().to_owned();
    home.cg(&["store", "The bakery opens at six."]);
    let owner: Value = serde_json::from_slice(&std::fs::read(home.path("data/owner.json")).unwrap()).unwrap();
    let tab = Tab::signed_in(&app, owner["api_key"].as_str().unwrap());
    tab.post("/keys", &[("do", "rotate"), ("id", &key()), ("confirmed", "yes")]);
    assert_eq!(app.sql().run("delete from api_keys where expires_at is not null returning 1").len(), 1);
    home.cg(&["keys", "rotate", &key(), "--overlap-hours", "0"]);
    assert!(home.cg(&["recall", "bakery"]).contains("six"));
}

#[test]
fn a_form_needs_its_token_keeps_what_was_typed_and_asks_before_it_destroys() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let tab = Tab::signed_in(&app, &alice.key);
    let store = [("do", "store"), ("content", "One\r\n</textarea>two.")];
    assert_eq!(tab.post_exactly("/knowledge", &store).status, 403);
    let refused = tab.post("/knowledge", &[store.as_slice(), &[("price", "\"cheap")]].concat());
    for kept in ["One\n&#60;/textarea&#62;two.</textarea>", "value=\"&#34;cheap\"", "must be a number"] {
        assert!(refused.status == 422 && refused.text.contains(kept), "{kept}");
    }
    assert_eq!(alice.get("/v1/memories").ok(), json!([]));
    assert_eq!(tab.post("/knowledge", &store).status, 303);
    let stored = alice.get("/v1/memories").ok()[0].clone();
    assert_eq!((&stored["content"], &stored["visibility"]), (&json!("One\n</textarea>two."), &json!("private")));

    let path = format!("/memories/{}", stored["memory_id"].as_str().unwrap());
    assert_eq!(tab.post(&path, &[("do", "access"), ("visibility", "org")]).status, 303);
    for form in [&[("do", "delete")][..], &[("do", "archive")], &[("do", "access"), ("visibility", "private")]] {
        assert!(tab.post(&path, form).text.contains("Are you sure?"));
    }
    assert_eq!(alice.get(&format!("/v1{path}")).ok()["visibility"], "org");
    tab.post(&path, &[("do", "delete"), ("confirmed", "yes")]);
    assert_eq!(alice.get(&format!("/v1{path}")).status, 404);
    for page in ["knowledge", "recall"] {
        let refused = tab.get(&format!("/{page}?q=ferries&scope=a//b"));
        assert!(
            refused.status == 422 && refused.text.contains("value=\"ferries\"") && refused.text.contains("The scope ")
        );
    }
    for odd in [
        "/knowledge?cursor=x",
        "/knowledge?q=%00",
        "/knowledge?from=x",
        "/recall?q=a&budget=-1",
        "/recall?q=a&as_of=x",
        "/memories/x",
        "/x",
    ] {
        assert!(tab.get(odd).status < 500, "{odd}");
    }
}

#[test]
fn an_admin_invites_and_exports_and_the_operator_suspends() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let operator = Tab::signed_in(&app, ADMIN_KEY);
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
    let entered = sign_in(PASSWORD);
    assert!(
        refused.status == 401
            && refused.text.contains("owner@example.com")
            && !refused.text.contains("not the password")
    );
    assert_eq!(entered.header("Location"), Some("/console"));
    owner.keep_cookie(&entered);

    let invited = owner.post("/team", &[("do", "invite"), ("email", "new@example.com"), ("role", "viewer")]).text;
    let invitation = invited.split("class=\"secret\">").nth(1).unwrap().split('<').next().unwrap();
    let mut viewer = Tab::new(&app);
    viewer.keep_cookie(&viewer.get("/sign-in"));
    viewer.keep_cookie(
        &viewer.post("/sign-in", &[("do", "invitation"), ("invitation", invitation), ("password", PASSWORD)]),
    );
    assert_eq!(["", "/team"].map(|path| viewer.get(path).status), [200, 403]);
    alice.store("All of it.");
    assert_eq!(
        [&owner, &viewer].map(|it| it.post("/settings", &[("do", "export")]).text.contains("All of it.")),
        [true, false]
    );

    assert!(
        owner.post("/team", &[("do", "role"), ("id", &alice.id), ("role", "owner")]).text.contains("Are you sure?")
    );
    assert_eq!(owner.post("/settings", &[("do", "erase"), ("org", "acne")]).status, 400);
    let csrf = owner.csrf();
    app.admin(Method::PATCH, "orgs/acme/quotas", json!({ "requests_per_minute": 1 })).ok();
    eventually("the org is throttled", || (owner.get("").status == 429).then_some(()));
    assert_eq!(
        (owner.post_exactly("/sign-in", &[("do", "sign_out"), ("csrf", &csrf)]).status, owner.get("").status),
        (303, 303)
    );
    app.admin(Method::PATCH, "orgs/acme/quotas", json!({ "requests_per_minute": -1 })).ok();

    operator.post("/orgs", &[("do", "suspend"), ("org", "acme"), ("confirmed", "yes")]);
    assert_eq!((alice.get("/v1/memories").status, viewer.get("/knowledge").status), (403, 403));
}
