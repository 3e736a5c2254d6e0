//! Sign-in links, passwords and cookies.

use serde_json::json;

use super::fixtures::Tab;
use crate::support::{Agent, App, send};

#[test]
fn a_link_works_once_and_its_cookie_ends_with_its_key_and_opens_nothing_else() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let reader = alice.with_key(json!({ "scopes": ["read"] }));
    let link = |agent: &Agent| {
        format!("/enter?code={}", agent.post("/v1/console/link", json!({})).ok()["code"].as_str().unwrap())
    };
    let mut tab = Tab::new(&app);
    let path = link(&reader);
    assert_eq!(tab.get("/keys").header("Location"), Some("/console/sign-in?next=%2Fconsole%2Fkeys"));
    let entered = tab.get(&path);
    assert!(entered.header("Set-Cookie").unwrap().ends_with("; Path=/console; Max-Age=43200; HttpOnly; SameSite=Lax"));
    assert_eq!(tab.get(&path).status, 401);
    tab.keep_cookie(&entered);
    let overview = tab.get("");
    assert!(
        overview.status == 200 && overview.header("Content-Security-Policy").unwrap().contains("script-src 'self';")
    );
    assert_eq!(tab.post("/knowledge", &[("do", "store"), ("content", "More than it may.")]).status, 403);
    assert_eq!(send(tab.http.get(format!("{}/v1/memories", app.url)).header("Cookie", &tab.cookie)).status, 401);
    assert_eq!(app.sql().tables_holding(tab.cookie.split_once('=').unwrap().1), [""; 0]);
    alice.delete(&reader.key_path()).ok();
    assert_eq!(tab.get("").status, 303);

    tab.keep_cookie(&tab.get(&link(&alice)));
    let earlier = Tab { cookie: tab.cookie.clone(), ..Tab::new(&app) };
    tab.keep_cookie(&tab.get(&link(&alice)));
    assert_eq!(earlier.get("").status, 303, "a new sign-in ends the one before");
    let late = link(&alice);
    app.sql().run("update console_logins set expires_at = now()");
    assert_eq!((tab.get("").status, tab.get(&late).status), (303, 401));
}
