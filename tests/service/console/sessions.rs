//! A session's page.

use serde_json::json;

use super::fixtures::Tab;
use crate::support::{
    App,
    sessions::{session_of, verify_text},
};

#[test]
fn a_session_is_managed_from_its_page() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let path = session_of(&alice, &[json!({ "event_type": "file_write", "data": { "path": "zorblat.rs" } })]);
    let tab = Tab::signed_in(&app, &alice.key);
    let page = path.replace("/v1", "");
    let profile = format!("/agents/{}", alice.id);
    tab.post("/settings", &[("do", "policy"), ("policy", "publish: {level: claims}")]);
    for action in ["end", "publish"] {
        assert_eq!(tab.post(&page, &[("do", action), ("id", "failed"), ("confirmed", "yes")]).status, 303);
    }
    assert!(alice.get(&format!("/v1{page}/events")).text.contains("\"failed\""));
    let shown = tab.get(&page).text;
    assert!(
        [">valid<", "does not prove", "zorblat.rs", "It is published"].iter().all(|it| shown.contains(it)),
        "{shown}"
    );
    assert!(tab.get(&profile).text.contains("cg:CanWrite:rust"));
    let bare = tab.post(&page, &[("do", "export"), ("format", "bundle"), ("bodies", "no")]).text;
    assert_eq!(verify_text(&bare)["withheld"], 2);
    assert!(tab.post(&page, &[("do", "erase"), ("id", "1")]).text.contains("Are you sure?"));
    tab.post(&page, &[("do", "erase"), ("id", "1"), ("confirmed", "yes")]);
    let shown = tab.get(&page).text + &tab.get(&profile).text;
    assert!(shown.contains("1 erased"), "{shown}");
    assert!(!shown.contains("zorblat"), "{shown}");
    assert!(!shown.contains("CanWrite"), "{shown}");
}
