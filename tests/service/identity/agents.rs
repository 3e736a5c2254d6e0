//! Suspending, deleting and erasing agents.

use serde_json::json;

use crate::support::{
    Agent, App, eventually,
    populated_org::{MARKER, populate_org},
};

#[test]
fn idle_agents_are_suspended_only_with_an_idle_period_set() {
    let mut app = App::hosted();
    let [idle, busy, _] = app.alice_bob_and_eve();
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
    let acme = populate_org(&app);
    let path = format!("/v1/agents/{}", acme.alice.id);
    let memory = format!("/v1/memories/{}", acme.id("memory"));
    let erase = |by: &Agent| by.post(&format!("{path}/erase"), json!({})).status;
    assert_eq!(erase(&acme.owner), 400);
    assert_eq!(acme.bob.delete(&path).ok()["status"], "deleted");
    assert_eq!(acme.alice.status(), 401);
    assert_eq!(acme.bob.get(&memory).status, 200);
    assert_eq!(erase(&acme.bob), 403);
    assert_eq!(acme.bob.post(&format!("{path}/reactivate"), json!({})).status, 400);
    assert_eq!(erase(&acme.owner), 204);
    assert_eq!(acme.bob.get(&memory).status, 404);
    assert_eq!(
        app.sql().tables_holding(MARKER),
        ["claims", "invitations", "ledger", "memories"],
        "only what belongs to others or to the org is left"
    );
    assert_eq!(acme.bob.recall(MARKER).len(), 1);
}
