//! Quotas, request rates, usage, and an org's suspension and erasure.

use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{
    Agent, App, each, eventually, id_of, send,
    servers::{KEY, Meilisearch, Valkey},
    stocked::{MARK, stock},
    tools::free_port,
};

fn limit(app: &App, quotas: Value) {
    app.admin(Method::PATCH, "orgs/acme/quotas", quotas).ok();
}

fn held(agent: &Agent) -> Value {
    agent.get("/v1/org").ok()["holdings"].clone()
}

#[test]
fn past_a_quota_writes_are_refused_while_reads_export_and_deletion_go_on() {
    let mut app = App::hosted();
    let [alice, _, eve] = app.cast();
    let note = json!({ "content": "The bakery opens at six." });
    let once = || send(alice.request(Method::POST, "/v1/memory/store").header("Idempotency-Key", "once").json(&note));
    let id = id_of(&once().ok());
    let session =
        format!("/v1/sessions/{}", alice.post("/v1/sessions", json!({})).ok()["session_id"].as_str().unwrap());
    alice.post(&format!("{session}/events"), json!({ "event_type": "checkpoint", "content": "So far." })).ok();
    let before = held(&alice);
    limit(&app, json!({ "memories": 1, "agents": 2 }));
    limit(&app, json!({ "bytes": before["bytes"] }));

    let refusal = "403 quota_exceeded: the org's quota of memories is 1, and has no room for 1 more; delete some, or ask the operator for more";
    assert_eq!(alice.post("/v1/memory/store", note.clone()).problem(), refusal);
    let event = json!({ "event_type": "note", "content": "More." });
    let invited = alice.post("/v1/invitations", json!({ "email": "member@example.com" })).ok();
    for reply in [
        alice.post("/v1/memory/store-async", note.clone()),
        alice.post("/v1/memory/store-batch", json!({ "memories": [note] })),
        alice.post(&format!("/v1/memories/{id}/edit"), note.clone()),
        alice.post("/v1/sessions", json!({})),
        alice.post(&format!("{session}/events"), event.clone()),
        alice.post(&format!("{session}/checkpoint"), json!({})),
        alice.post(&format!("{session}/fork"), json!({})),
        alice.post("/v1/sessions/capture", json!({ "tool_session": "a", "session": {}, "events": [event] })),
        alice.post(
            "/v1/auth/join",
            json!({ "invitation": invited["invitation"], "password": "a long enough password" }),
        ),
        app.register("carol", "acme", &[("X-Agent-Key", &alice.key)]),
    ] {
        assert!(reply.problem().starts_with("403 quota_exceeded"), "{}", reply.text);
    }
    assert_eq!((id_of(&once().ok()), alice.recall("bakery")), (id.clone(), vec![id.clone()]), "a retry and a read");
    assert!(alice.pack("bakery", 100).to_string().contains(&id) && alice.get("/v1/export").text.contains(&id));
    eve.store("Other orgs are not limited.");

    // The sweep at a start folds the counts.
    app.restart(&[]);
    eventually("they are folded", || (app.sql().run("select max(slot) from holdings") == ["0"]).then_some(()));
    assert_eq!(held(&alice), before);
    alice.delete(&format!("/v1/memories/{id}")).ok();
    alice.delete(&session).ok();
    assert_eq!(held(&alice), json!({ "memories": 0, "bytes": 0, "agents": 2 }));
    alice.store("There is room again.");
    limit(&app, json!({ "memories": -1, "bytes": -1 }));
    alice.store("And no limit.");
}

#[test]
fn two_nodes_fill_a_quota_exactly() {
    let app = App::hosted();
    let node = app.second_node(&[]);
    let alice = app.agent("alice", "acme");
    limit(&app, json!({ "memories": 37 }));
    let stored: usize = std::thread::scope(|scope| {
        let writer = |number: usize| {
            let alice = alice.at([&app.url, &node.url][number % 2]);
            scope.spawn(move || {
                (0..10)
                    .filter(|_| alice.post("/v1/memory/store", json!({ "content": "One more." })).status == 200)
                    .count()
            })
        };
        (0..12).map(writer).collect::<Vec<_>>().into_iter().map(|writer| writer.join().unwrap()).sum()
    });
    assert_eq!((stored, &held(&alice)["memories"]), (37, &json!(37)));
}

#[test]
fn the_rate_limit_counts_by_agent_and_else_by_address() {
    let app = App::with(&[("CG_RATE_LIMIT_PER_MINUTE", "3")]);
    let alice = app.agent("alice", "acme");
    let bob = app.agent("bob", "acme");
    let headers = |_| {
        let reply = alice.get("/v1/agents");
        let [limit, remaining] = ["RateLimit-Limit", "RateLimit-Remaining"].map(|name| reply.header(name).unwrap());
        assert_eq!(reply.header("Retry-After"), reply.header("RateLimit-Reset").filter(|_| reply.status == 429));
        format!("{} {remaining}/{limit}", reply.status)
    };
    assert_eq!([(); 4].map(headers), ["200 2/3", "200 1/3", "200 0/3", "429 0/3"]);
    assert_eq!(bob.status(), 200);
    let made_up = |number| Agent { key: format!("cgk_{number}"), ..bob.clone() }.status();
    assert_eq!([1, 2].map(made_up), [401, 429]);
    assert_eq!(send(app.request(Method::GET, "/%761/admin/orgs")).status, 429, "however the path is spelled");
}

#[test]
fn nodes_share_an_orgs_rate_through_redis_and_count_alone_without_it() {
    let valkey = Valkey::start(free_port());
    let app = App::with(&[("CG_REDIS_URL", &valkey.url)]);
    let node = app.second_node(&[("CG_REDIS_URL", &valkey.url)]);
    let [alice, bob, eve] = app.cast();
    limit(&app, json!({ "requests_per_minute": 3 }));
    let bob = bob.at(&node.url);
    assert_eq!([&alice, &bob, &alice, &bob, &alice, &eve].map(Agent::status), [200, 200, 200, 429, 429, 200]);
    assert!(
        bob.get("/v1/org")
            .problem()
            .starts_with("429 rate_limited: too many requests a minute from this org: the limit is 3")
    );
    drop(valkey);
    assert_eq!([(); 4].map(|()| alice.status()), [200, 200, 200, 429]);
}

#[test]
fn usage_is_counted_by_day_and_key_on_every_node_and_a_spreadsheet_runs_none_of_it() {
    let app = App::hosted();
    let mut node = app.second_node(&[]);
    let [alice, _, eve] = app.cast();
    let key = alice.with_key(json!({ "name": "=cmd(\"a\", b)" }));
    key.store("Ten bytes.");
    key.at(&node.url).store_all(["One.", "Two."].map(String::from), &json!({}));
    key.at(&node.url).recall("bytes");
    eve.recall("bytes");
    node.stop();

    // A run at midnight has two days.
    let total = |rows: &Value, name: &str| {
        rows.as_array()
            .unwrap()
            .iter()
            .filter(|row| row["key_name"] != "registration")
            .map(|row| row[name].as_i64().unwrap())
            .sum::<i64>()
    };
    let rows = alice.get("/v1/usage").ok();
    assert_eq!(
        ["requests", "recalls", "memories_stored", "bytes_stored"].map(|name| total(&rows, name)),
        [3, 1, 3, 18]
    );
    assert!(each(&rows, "/org_id").iter().all(|org| org == "acme"));
    assert_eq!(alice.all_pages("/v1/usage?limit=1", "/key_id"), each(&rows, "/key_id"));
    assert_eq!(alice.get("/v1/usage?until=2020-01-01").ok(), json!([]));

    let printed = app.operator().cg(&["admin", "usage", "--csv"]);
    assert!(printed.contains(",rival,"));
    for csv in [alice.get("/v1/usage?format=csv").text, printed] {
        assert!(
            csv.starts_with("day,org_id,agent_id,key_id,key_name,requests,")
                && csv.contains(",\"'=cmd(\"\"a\"\", b)\","),
            "{csv}"
        );
    }
}

#[test]
fn a_suspended_org_can_only_sign_in_export_and_leave() {
    let app = App::hosted();
    let [alice, _, eve] = app.cast();
    let id = alice.store("The bakery opens at six.");
    let owner = app.person("owner", "acme");
    let operator = app.operator();
    operator.cg(&["admin", "suspend", "acme"]);
    for reply in [alice.get("/v1/memories"), alice.post("/v1/memory/store", json!({ "content": "More." }))] {
        assert_eq!(reply.problem(), "403 suspended: this org is suspended; ask the service's operator");
    }
    assert!(owner.get("/v1/export").text.contains(&id) && eve.get("/v1/memories").status == 200);
    assert!(operator.cg(&["admin", "list"]).starts_with("acme  suspended · 1 memories"));
    assert_eq!(app.admin(Method::GET, "orgs?limit=1&cursor=61636d65", Value::Null).ok()[0]["org_id"], "rival");
    operator.cg(&["admin", "resume", "acme"]);
    assert_eq!(alice.recall("bakery"), [id]);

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
    let acme = stock(&app);
    let eve = app.agent("eve", "rival");
    acme.alice.store_with(&format!("Open {MARK}."), json!({ "visibility": "published" }));
    for _ in 0..3 {
        acme.bob.store_all((0..400).map(|number| format!("Crate {number} of {MARK}.")), &json!({}));
    }
    let kept = eve.store("Our own bakery.");
    assert!(!acme.alice.at(&node.url).recall(MARK).is_empty() && eve.at(&node.url).recall(MARK).len() == 1);
    app.wait_until_indexed();
    let holders = || {
        let others = [
            ("Valkey", valkey.contents()),
            ("Meilisearch", meilisearch.documents()),
            ("the log", app.log() + &node.log()),
        ];
        let others = others.into_iter().filter(|(_, text)| text.contains(MARK)).map(|(name, _)| name.to_owned());
        app.sql().tables_holding(MARK).into_iter().chain(others).collect::<Vec<_>>()
    };
    assert!(["memories", "checkpoints", "Valkey", "Meilisearch"].iter().all(|it| holders().contains(&it.to_string())));

    assert!(app.operator().run(&["admin", "erase", "acme"]).err.ends_with("for good; add --yes to go ahead\n"));
    assert_eq!(app.operator().cg(&["admin", "erase", "acme", "--yes"]), "Erased acme.\n");
    app.wait_until_indexed();
    assert_eq!(holders(), [""; 0]);
    assert_eq!(
        app.sql().tables_holding("acme"),
        ["changes", "cursors", "exchange_log", "holdings", "tenants"],
        "ids and counts alone"
    );
    assert_eq!((acme.alice.status(), eve.at(&node.url).recall(&format!("{MARK} bakery"))), (401, vec![kept]));

    // The name comes back only on the operator's word, and then every node starts it afresh.
    assert!(
        app.register("late", "acme", &[("X-Admin-Key", crate::support::ADMIN_KEY)])
            .problem()
            .starts_with("403 suspended: this org is erased")
    );
    app.operator().cg(&["admin", "create", "acme"]);
    let newcomer = app.agent("newcomer", "acme");
    let id = newcomer.store(&format!("A new {MARK}."));
    assert_eq!((newcomer.at(&node.url).recall(MARK), &held(&newcomer)["memories"]), (vec![id], &json!(1)));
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
