//! The pages of owners and of the operator.

use super::fixtures::{Tab, owner_tab, secret};
use crate::support::{ADMIN_KEY, App, PASSWORD, stub};

fn invited_viewer_tab(app: &App, owner: &Tab) -> Tab {
    let invited = owner.post("/team", &[("do", "invite"), ("email", "new@example.com"), ("role", "viewer")]);
    let invitation = &secret(&owner.follow(&invited));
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
    app.agent("alice", "acme");
    let member = app.person("member", "acme");
    let owner = owner_tab(&app);
    assert!(
        owner.post("/team", &[("do", "role"), ("id", &member.id), ("role", "owner")]).text.contains("Are you sure?")
    );
    assert_eq!(owner.post("/settings", &[("do", "erase"), ("org", "acne")]).status, 400);
}

#[test]
fn the_operator_suspends_an_org() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let operator = Tab::signed_in(&app, ADMIN_KEY);
    let viewer = invited_viewer_tab(&app, &owner_tab(&app));
    operator.confirm("/orgs", &[("do", "suspend"), ("id", "acme")]);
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

#[test]
fn a_promotion_reaches_the_persons_open_login() {
    let app = App::hosted();
    app.agent("alice", "acme");
    let owner = owner_tab(&app);
    let viewer = invited_viewer_tab(&app, &owner);
    assert!(viewer.get("/memories/new").text.contains("Your role, viewer, may not"));
    let id = super::fixtures::between(&viewer.get("").text, "/console/agents/", "\"");
    owner.post("/team", &[("do", "role"), ("id", &id), ("role", "member")]);
    assert_eq!(viewer.get("/memories/new").status, 200);
}

#[test]
fn an_admin_cannot_replace_an_owners_invitation() {
    let app = App::hosted();
    app.agent("alice", "acme");
    let invite = |role| serde_json::json!({ "email": "new@example.com", "role": role });
    app.person("owner", "acme").post("/v1/invitations", invite("owner")).ok();
    assert_eq!(app.person("admin", "acme").post("/v1/invitations", invite("viewer")).status, 403);
}

#[test]
fn a_quota_takes_a_unit() {
    let app = App::hosted();
    app.agent("alice", "acme");
    let operator = Tab::signed_in(&app, ADMIN_KEY);
    let sent = operator.post("/orgs", &[("do", "limit"), ("id", "acme"), ("memories", "100k"), ("bytes", "1GB")]);
    assert!(operator.follow(&sent).contains("memories: 100000, bytes: 1000000000, agents: no limit"));
}

#[test]
fn payments_tells_an_unreachable_chain_from_none() {
    let down = stub::serve(|_, _| (503, "text/plain", String::new()));
    let asset = format!("0x{}", "1".repeat(40));
    let app = App::with(&[("CG_CHAIN_RPC_URL", &down), ("CG_X402_FACILITATOR_URL", &down), ("CG_X402_ASSET", &asset)]);
    let page = Tab::signed_in(&app, &app.agent("alice", "acme").key).get("/payments").text;
    assert!(page.contains("is set up but cannot be reached"), "{page}");
}
