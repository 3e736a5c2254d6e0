//! The pages of owners and of the operator.

use super::fixtures::{Tab, owner_tab};
use crate::support::{ADMIN_KEY, App, PASSWORD};

fn invited_viewer_tab(app: &App, owner: &Tab) -> Tab {
    let invited = owner.post("/team", &[("do", "invite"), ("email", "new@example.com"), ("role", "viewer")]).text;
    let invitation = invited.split("class=\"secret\">").nth(1).unwrap().split('<').next().unwrap();
    let mut viewer = Tab::new(app);
    viewer.keep_cookie(&viewer.get("/sign-in"));
    viewer.keep_cookie(
        &viewer.post("/sign-in", &[("do", "invitation"), ("invitation", invitation), ("password", PASSWORD)]),
    );
    viewer
}

#[test]
fn an_invited_viewer_can_neither_manage_nor_export() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let owner = owner_tab(&app);
    let viewer = invited_viewer_tab(&app, &owner);
    assert_eq!(["", "/team"].map(|path| viewer.get(path).status), [200, 403]);
    alice.store("All of it.");
    assert_eq!(
        [&owner, &viewer].map(|it| it.post("/settings", &[("do", "export")]).text.contains("All of it.")),
        [true, false]
    );
}

#[test]
fn making_an_owner_or_erasing_the_org_needs_confirmation() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let owner = owner_tab(&app);
    assert!(
        owner.post("/team", &[("do", "role"), ("id", &alice.id), ("role", "owner")]).text.contains("Are you sure?")
    );
    assert_eq!(owner.post("/settings", &[("do", "erase"), ("org", "acne")]).status, 400);
}

#[test]
fn the_operator_suspends_an_org() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let operator = Tab::signed_in(&app, ADMIN_KEY);
    let viewer = invited_viewer_tab(&app, &owner_tab(&app));
    operator.post("/orgs", &[("do", "suspend"), ("org", "acme"), ("confirmed", "yes")]);
    assert_eq!(alice.get("/v1/memories").status, 403);
    assert_eq!(viewer.get("/knowledge").status, 403);
}

#[test]
fn a_refused_content_policy_is_shown_with_its_line() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let tab = Tab::signed_in(&app, &alice.key);
    let refused = tab.post("/settings", &[("do", "policy"), ("policy", "capture: some")]);
    assert_eq!(refused.status, 422);
    assert!(refused.text.contains("capture: some"));
    assert!(refused.text.contains("line 1"));
}
