//! Suspending, deleting and erasing agents.

use serde_json::json;

use crate::support::{
    Agent, App, eventually,
    stocked::{MARK, stock},
};

#[test]
fn idle_agents_are_suspended_only_when_asked_and_do_not_wake_themselves() {
    let mut app = App::hosted();
    let [idle, busy, _] = app.cast();
    let person = app.person("owner", "acme");
    app.sql().run("update agents set updated_at = now() - interval '31 days'");
    app.restart(&[]);
    busy.recall("anything");
    app.restart(&[("CG_IDLE_SUSPENSION_DAYS", "30")]);
    eventually("the sweep has run", || {
        (busy.get(&format!("/v1/agents/{}", idle.id)).ok()["suspension_reason"] == "idle").then_some(())
    });
    assert_eq!([&idle, &idle, &busy, &person].map(Agent::status), [403, 403, 200, 200]);
}

#[test]
fn deleting_an_agent_erases_nothing_until_an_owner_does() {
    let app = App::hosted();
    let acme = stock(&app);
    let path = format!("/v1/agents/{}", acme.alice.id);
    let memory = format!("/v1/memories/{}", acme.id("memory"));
    let erase = |by: &Agent| by.post(&format!("{path}/erase"), json!({})).status;
    assert_eq!(erase(&acme.owner), 400);
    assert_eq!(acme.bob.delete(&path).ok()["status"], "deleted");
    assert_eq!([acme.alice.status(), acme.bob.get(&memory).status, erase(&acme.bob)], [401, 200, 403]);
    assert_eq!(acme.bob.post(&format!("{path}/reactivate"), json!({})).status, 400);
    assert_eq!([erase(&acme.owner), acme.bob.get(&memory).status], [204, 404]);
    assert_eq!(
        app.sql().tables_holding(MARK),
        ["claims", "invitations", "ledger", "memories"],
        "others' and the org's"
    );
    assert_eq!(acme.bob.recall(MARK).len(), 1);
}
