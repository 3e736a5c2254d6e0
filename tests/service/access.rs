use serde_json::{Value, json};

use crate::support::{ADMIN_KEY, Agent, App, each, eventually};

#[test]
fn every_route_agrees_on_who_reads_what() {
    let app = App::hosted();
    let [alice, bob, eve] = app.cast();
    let mallory = app.agent("mallory", "rival");
    let trent = app.agent("trent", "third");
    let cases: [(Value, &[&Agent]); 6] = [
        (json!({}), &[&alice]),
        (json!({ "visibility": "org" }), &[&alice, &bob]),
        (json!({ "visibility": "shared", "access_list": [bob.id] }), &[&alice, &bob]),
        (json!({ "visibility": "shared", "access_list": [eve.id] }), &[&alice, &eve]),
        (json!({ "visibility": "shared", "access_list": ["rival"] }), &[&alice, &eve, &mallory]),
        (json!({ "visibility": "published" }), &[&alice, &bob, &eve, &mallory, &trent]),
    ];
    let id = alice.store("Norland Freight pays Varga Labs.");
    // One memory goes through every policy and back, so that views must also forget.
    for (policy, readers) in cases.iter().chain(cases.iter().rev()) {
        let visibility = policy["visibility"].as_str().unwrap_or("private");
        alice
            .patch(
                &format!("/v1/memories/{id}/access"),
                json!({ "visibility": visibility, "access_list": policy["access_list"] }),
            )
            .ok();
        for agent in [&alice, &bob, &eve, &mallory, &trent] {
            let related =
                agent.post("/v1/memory/relate", json!({ "entity_a": "norland freight", "entity_b": "Varga Labs" }));
            let seen = [
                agent.recall("norland").contains(&id),
                agent.pack("norland", 500).to_string().contains(&id),
                agent.get(&format!("/v1/memories/{id}")).status != 404,
                agent.get("/v1/memories?limit=1").text.contains(&id),
                agent.get("/v1/claims?limit=1").text.contains(&id),
                related.text.contains("pays"),
            ];
            assert_eq!(seen, [readers.iter().any(|reader| reader.id == agent.id); 6], "{policy} {agent:?}");
        }
    }
}

#[test]
fn a_private_memory_reaches_nobody_by_a_side_path() {
    let app = App::hosted();
    let [alice, bob, eve] = app.cast();
    let explain = |agent: &Agent| {
        let explained = agent.post("/v1/memory/recall/explain", json!({ "query": "Norland rebate" })).ok();
        (explained["decisions"].clone(), explained["total_claims"].clone(), explained["filtered_counts"].clone())
    };
    let before = [&bob, &eve].map(|agent| {
        agent.store("Norland Freight ships on Mondays.");
        agent.store("The canteen closes early.");
        explain(agent)
    });
    let secret = alice.store("NORLAND Freight agreed a rebate with Ysolde Varga.");
    let job = alice.post("/v1/memory/store-async", json!({ "content": "Ysolde Varga wants a rebate." })).ok();
    let job = job["job_id"].as_str().unwrap();
    eventually("the job ends", || (alice.get(&format!("/v1/jobs/{job}")).ok()["status"] == "succeeded").then_some(()));
    alice.pack("rebate for Ysolde", 500);
    for (agent, before) in [&bob, &eve].into_iter().zip(before) {
        let said = agent.everything_about("Norland Freight", "Ysolde Varga");
        for trace in ["rebate", "Ysolde", "NORLAND", &secret, job] {
            assert!(!said.contains(trace), "{trace}");
        }
        assert_eq!(explain(agent), before, "no score or count may move");
    }
}

#[test]
fn a_price_locks_the_text_for_other_orgs_on_every_route() {
    let app = App::hosted();
    let [alice, bob, eve] = app.cast();
    let fields =
        json!({ "visibility": "published", "price": 0.5, "metadata": { "doc": "copper" }, "source_uri": "copper.md" });
    let id = alice.store_with("Kestrel Corp and Heron Labs favour Copper.", fields);
    assert_eq!(bob.recall("kestrel"), [id.as_str()]);
    assert!(!eve.everything_about("Kestrel Corp", "Heron Labs").to_lowercase().contains("copper"));
    assert_eq!(eve.get(&format!("/v1/memories/{id}")).ok()["locked"], true);
    assert_eq!(eve.get("/v1/memories?source_uri=copper.md").ok(), json!([]));
    let refused = eve.post("/v1/memory/recall", json!({ "query": "kestrel" }));
    assert_eq!(
        refused.problem(),
        "402 payment_required: only priced memories match; the best costs 0.5 USDC; it cannot be bought, because its service takes no payments"
    );
    let own = eve.store("My kestrel notes are on paper.");
    assert_eq!(eve.recall("kestrel"), [own.as_str()]);

    alice.patch(&format!("/v1/memories/{id}/access"), json!({ "price": 0 })).ok();
    let pack = eve.pack("kestrel", 500);
    assert!(pack["text"].as_str().unwrap().contains(r#""alice" of org "acme" "copper.md": "Kestrel Corp"#), "{pack}");
    alice.patch(&format!("/v1/memories/{id}/access"), json!({ "price": 1 })).ok();
    assert!(!eve.get(&format!("/v1/context/{}", pack["pack_id"].as_str().unwrap())).text.contains("Copper"));
}

#[test]
fn other_orgs_cannot_crowd_me_out_and_can_be_turned_off() {
    let app = App::hosted();
    let [alice, _, eve] = app.cast();
    let own = alice.store("Our deployment needs a manual cache flush after every release.");
    eve.store_all((0..60).map(|number| format!("Kestrel deployment {number}")), &json!({ "visibility": "published" }));
    assert!(alice.recall("kestrel deployment").contains(&own));
    assert_eq!(alice.recall("kestrel deployment").len(), 10);
    assert_eq!(alice.recall_with("deployment", json!({ "include_other_orgs": false })), [own.as_str()]);
    alice.patch("/v1/org", json!({ "include_other_orgs": false })).ok();
    assert_eq!(alice.recall("deployment"), [own.as_str()]);
    assert_eq!(each(&alice.get("/v1/memories").ok(), "/memory_id"), [own]);
    assert_eq!(alice.recall_with("deployment", json!({ "include_other_orgs": true })).len(), 10);
}

#[test]
fn only_the_author_changes_access_and_only_its_org_curates() {
    let app = App::hosted();
    let [alice, bob, eve] = app.cast();
    let stored =
        alice.post("/v1/memory/store", json!({ "content": "One thing. Another thing.", "visibility": "org" })).ok();
    let path = format!("/v1/memories/{}", crate::support::id_of(&stored));
    let claim = format!("/v1/claims/{}", each(&stored["claims"], "/claim_id")[0]);
    let publish = json!({ "visibility": "published" });
    assert!(
        alice.patch(&claim, publish.clone()).problem().starts_with("400 broken_rule: this would open all 2 claims")
    );
    assert_eq!(eve.delete(&path).status, 404);
    alice.patch(&format!("{path}/access"), publish.clone()).ok();
    for agent in [&bob, &eve] {
        assert_eq!(agent.patch(&format!("{path}/access"), publish.clone()).status, 403);
        assert_eq!(agent.post(&format!("{path}/edit"), json!({ "content": "Mine." })).status, 403);
        assert_eq!(agent.delete(&path).status, 403);
    }
    let hide = json!({ "curation_status": "hidden" });
    assert_eq!(eve.patch(&format!("{path}/curation"), hide.clone()).status, 403);
    bob.patch(&format!("{path}/curation"), hide).ok();
    assert_eq!([&alice, &bob, &eve].map(|agent| agent.get(&path).status), [200, 200, 404]);
    assert_eq!([&alice, &eve].map(|agent| agent.get(&claim).status), [403, 404]);
}

#[test]
fn row_policies_fence_every_tenant_table() {
    let app = App::hosted();
    let [alice, _, eve] = app.cast();
    alice.store_with("Team Secret", json!({ "visibility": "org" }));
    alice.store_with("Open Note", json!({ "visibility": "published" }));
    alice.store_with("For Eve", json!({ "visibility": "shared", "access_list": [eve.id] }));
    let sql = app.sql();
    assert_eq!(sql.run("select count(*) from exchange_log"), ["2"], "a write that stays in its org is not in it");

    sql.run("set role contextgraph_service");
    assert!(sql.run("select content from memories").is_empty());
    sql.run("set cg.org = 'rival'");
    assert_eq!(sql.run("select statement from claims"), ["Open Note"]);
    sql.run(&format!("set cg.agent = '{}'", eve.id));
    assert_eq!(sql.run("select content from memories order by 1"), ["For Eve", "Open Note"]);
    assert_eq!(sql.run("select distinct org_id from agents union select org_id from audit"), ["rival"]);
    assert!(sql.run("delete from memories returning 1").is_empty());
    assert!(sql.try_run("insert into cursors values ('acme', '', 0)").unwrap_err().contains("row-level security"));

    // The service itself is behind the fence.
    sql.run("reset role; create policy shut on memories as restrictive using (false)");
    assert_eq!(alice.get("/v1/memories").ok(), json!([]));
}

#[test]
fn keys_and_secrets_are_stored_nowhere() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let token = format!("ghp_{}", "a1".repeat(18));
    let body = json!({ "content": format!("The robot pushes with {token}."), "metadata": { "t": token }, "citations": [token],
        "source_uri": format!("https://x:{token}@host/repo") });
    let stored = alice.post("/v1/memory/store", body.clone()).ok();
    assert_eq!(stored["memory"]["content"], "The robot pushes with [REDACTED:github_token].");
    assert_eq!(stored["masked"], json!({ "github_token": 4 }));
    alice.post("/v1/memory/store-async", body).ok();
    alice
        .patch(
            &format!("/v1/memories/{}/curation", crate::support::id_of(&stored)),
            json!({ "curation_status": "hidden", "reason": token }),
        )
        .ok();
    alice.pack(&token, 100);
    for secret in [&token, &alice.key, ADMIN_KEY] {
        assert!(app.sql().tables_holding(secret).is_empty() && !app.log().contains(secret));
    }
}

#[test]
fn a_local_service_lets_anyone_found_an_org_but_not_join_one_or_call_from_a_page() {
    let app = App::local(&[]);
    let founder = Agent::new(&app.url, &app.register("founder", "acme", &[]).ok());
    let owner: Value = serde_json::from_slice(&std::fs::read(app.home.path("data/owner.json")).unwrap()).unwrap();
    assert_eq!(["acme", "local"].map(|org| app.register("joiner", org, &[]).status), [403, 403]);
    assert_eq!(app.register("joiner", "acme", &[("X-Agent-Key", &founder.key)]).status, 201);
    assert_eq!(app.register("joiner", "local", &[("X-Agent-Key", &founder.key)]).status, 403);
    assert_eq!(app.register("joiner", "acme", &[("X-Admin-Key", owner["admin_key"].as_str().unwrap())]).status, 201);
    for header in [("Host", "example.com"), ("Origin", "https://example.com")] {
        assert!(app.register("page", "fresh", &[header]).problem().starts_with("403 foreign_origin"));
    }
}
