//! An owner gives a locked-out agent a new key.

use serde_json::json;

use crate::support::{Agent, App, Reply, each};

fn issue(by: &Agent, to: &Agent) -> Reply {
    by.post(&format!("/v1/agents/{}/keys", to.id), json!({}))
}

fn locked_out(app: &App) -> (Agent, Agent) {
    let alice = app.agent("alice", "acme");
    let owner = app.person("owner", "acme");
    alice.store("A private note.");
    owner.delete(&alice.key_path()).ok();
    (owner, alice)
}

#[test]
fn the_new_key_reads_the_agents_memories() {
    let app = App::hosted();
    let (owner, alice) = locked_out(&app);
    let key = app.shell(&owner).json(&["keys", "issue", &alice.id])["api_key"].as_str().unwrap().into();
    assert_eq!(Agent { key, ..alice }.recall("private note").len(), 1);
}

#[test]
fn issuing_is_audited() {
    let app = App::hosted();
    let (owner, alice) = locked_out(&app);
    issue(&owner, &alice).ok();
    assert!(each(&owner.get("/v1/audit").ok(), "/action").contains(&"issue_key".into()));
}

#[test]
fn an_admin_may_not_issue_a_key() {
    let app = App::hosted();
    let (_, alice) = locked_out(&app);
    assert_eq!(issue(&app.person("admin", "acme"), &alice).status, 403);
}

#[test]
fn a_person_never_gets_one() {
    let app = App::hosted();
    let (owner, _) = locked_out(&app);
    assert_eq!(issue(&owner, &app.person("member", "acme")).status, 403);
}

#[test]
fn an_agent_that_has_its_key_gets_no_other() {
    let app = App::hosted();
    let (owner, _) = locked_out(&app);
    assert_eq!(issue(&owner, &app.agent("bob", "acme")).status, 400);
}
