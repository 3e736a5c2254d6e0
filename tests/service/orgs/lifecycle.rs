//! Suspending and erasing an org.

use reqwest::Method;
use serde_json::{Value, json};

use super::fixtures::held;
use crate::support::{
    ADMIN_KEY, Agent, App,
    populated_org::{MARKER, populate_org},
    servers::{KEY, Meilisearch, Valkey},
    tools::free_port,
};

#[test]
fn a_suspended_org_can_only_export_until_it_is_resumed() {
    let app = App::hosted();
    let [alice, _, eve] = app.alice_bob_and_eve();
    let id = alice.store("The bakery opens at six.");
    let owner = app.person("owner", "acme");
    let operator = app.operator();
    operator.cg(&["admin", "suspend", "acme"]);
    for reply in [alice.get("/v1/memories"), alice.post("/v1/memory/store", json!({ "content": "More." }))] {
        assert_eq!(reply.problem(), "403 suspended: this org is suspended; ask the service's operator");
    }
    assert!(owner.get("/v1/export").text.contains(&id));
    assert_eq!(eve.get("/v1/memories").status, 200);
    assert!(operator.cg(&["admin", "list"]).starts_with("acme  suspended · 1 memories"));
    assert_eq!(app.admin(Method::GET, "orgs?limit=1&cursor=61636d65", Value::Null).ok()[0]["org_id"], "rival");
    operator.cg(&["admin", "resume", "acme"]);
    assert_eq!(alice.recall("bakery"), [id]);
}

#[test]
fn only_an_owner_erases_an_org() {
    let app = App::hosted();
    let [alice, ..] = app.alice_bob_and_eve();
    let owner = app.person("owner", "acme");
    assert_eq!([&alice, &owner].map(|it| it.post("/v1/org/erase", json!({ "org_id": "acme" })).status), [403, 202]);
    assert_eq!([&alice, &owner].map(Agent::status), [401; 2]);
}

#[test]
fn after_an_org_is_erased_no_table_index_or_cache_holds_its_text() {
    let valkey = Valkey::start(free_port());
    let meilisearch = Meilisearch::start(free_port());
    let env = [("CG_REDIS_URL", valkey.url.as_str()), ("CG_MEILI_URL", &meilisearch.url), ("CG_MEILI_KEY", KEY)];
    let app = App::with(&env);
    let node = app.second_node(&env);
    let acme = populate_org(&app);
    let eve = app.agent("eve", "rival");
    acme.alice.store_with(&format!("Open {MARKER}."), json!({ "visibility": "published" }));
    for _ in 0..3 {
        acme.bob.store_all((0..400).map(|number| format!("Crate {number} of {MARKER}.")), &json!({}));
    }
    let kept = eve.store("Our own bakery.");
    assert!(!acme.alice.at(&node.url).recall(MARKER).is_empty());
    assert_eq!(eve.at(&node.url).recall(MARKER).len(), 1);
    app.wait_until_indexed();
    let holders = || {
        let others = [
            ("Valkey", valkey.contents()),
            ("Meilisearch", meilisearch.documents()),
            ("the log", app.log() + &node.log()),
        ];
        let others = others.into_iter().filter(|(_, text)| text.contains(MARKER)).map(|(name, _)| name.to_owned());
        app.sql().tables_holding(MARKER).into_iter().chain(others).collect::<Vec<_>>()
    };
    assert!(["memories", "checkpoints", "Valkey", "Meilisearch"].iter().all(|it| holders().contains(&it.to_string())));

    assert!(app.operator().run(&["admin", "erase", "acme"]).err.ends_with("for good; add --yes to go ahead\n"));
    assert_eq!(app.operator().cg(&["admin", "erase", "acme", "--yes"]), "Erased acme.\n");
    app.wait_until_indexed();
    assert_eq!(holders(), [""; 0]);
    assert_eq!(
        app.sql().tables_holding("acme"),
        ["changes", "cursors", "exchange_log", "holdings", "tenants"],
        "only ids and counts are left"
    );
    assert_eq!(acme.alice.status(), 401);
    assert_eq!(eve.at(&node.url).recall(&format!("{MARKER} bakery")), [kept]);

    // Only the operator can create the org again, and then it is empty on every node.
    assert!(
        app.register("late", "acme", &[("X-Admin-Key", ADMIN_KEY)])
            .problem()
            .starts_with("403 suspended: this org is erased")
    );
    app.operator().cg(&["admin", "create", "acme"]);
    let newcomer = app.agent("newcomer", "acme");
    let id = newcomer.store(&format!("A new {MARKER}."));
    assert_eq!(newcomer.at(&node.url).recall(MARKER), [id]);
    assert_eq!(held(&newcomer)["memories"], 1);
}
