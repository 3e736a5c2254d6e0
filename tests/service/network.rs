//! Profiles, discovery, the feed and watches.

use serde_json::{Value, json};

use crate::support::{Agent, App, Home, each, eventually, models};

fn messages(agent: &Agent) -> Vec<String> {
    each(&agent.get(&format!("/v1/notifications/{}", agent.id)).ok(), "/message")
}

#[test]
fn a_watch_notifies_once_of_each_later_claim_that_can_be_read() {
    let app = App::hosted();
    let [alice, bob, eve] = app.cast();
    let org = json!({ "visibility": "org" });
    alice.store_with("An earlier outage.", org.clone());
    let old = alice.store("Last year's outage.");
    app.sql().run("update memories set created_at = now() - interval '1 year' where content like 'Last%'");
    let watch = bob.post("/v1/watch", json!({ "query": "the outage", "filters": { "task_id": "7" } })).ok();
    let withdrawn = alice.store_with("The lunch is ready. An outage hit the plant.", org.clone());
    alice.store("A private outage.");
    eve.store_with("A stranger's outage.", json!({ "visibility": "published" }));
    let messages = || each(&bob.get(&format!("/v1/notifications/{}", bob.id)).ok(), "/message");
    assert_eq!(messages(), ["A stranger's outage", "An outage hit the plant"]);
    alice.patch(&format!("/v1/memories/{withdrawn}/access"), org.clone()).ok();
    assert_eq!(messages().len(), 2);
    app.sql().run("update watches set created_at = now() - interval '2 years'; update tenants set watch_version = watch_version + 1");
    alice.patch(&format!("/v1/memories/{old}/access"), org.clone()).ok();
    assert_eq!(messages()[0], "Last year's outage");
    for id in [old, withdrawn] {
        alice.delete(&format!("/v1/memories/{id}")).ok();
    }
    bob.post(&format!("/v1/watch/{}/deactivate", watch["query_id"].as_str().unwrap()), json!({})).ok();
    alice.store_with("A later outage.", org);
    assert_eq!(messages(), ["A stranger's outage"]);
    assert_eq!(alice.get(&format!("/v1/notifications/{}", bob.id)).status, 403);
}

#[test]
fn a_pattern_narrows_a_watch_and_a_bad_one_names_its_field() {
    let app = App::hosted();
    let [alice, bob, eve] = app.cast();
    let pattern = json!({ "entities": ["norland  FREIGHT"], "source_org_ids": ["acme"], "entity_types": [], "min_confidence": 0.6 });
    assert_eq!(bob.post("/v1/watch", json!({ "pattern": pattern })).ok()["pattern"], pattern);
    eve.post("/v1/watch", json!({ "query": "", "filters": { "validation_status": "attested", "task": 7 } })).ok();
    let matching = "Norland Freight ships the copper on Mondays";
    eve.store_with(matching, json!({ "visibility": "published" }));
    let later = alice
        .post(
            "/v1/memory/store",
            json!({ "content": format!("Norland Freight? Varga Labs ships on Fridays. {matching}.") }),
        )
        .ok();
    assert_eq!(messages(&bob), [""; 0]);
    alice
        .patch(
            &format!("/v1/memories/{}/access", crate::support::id_of(&later)),
            json!({ "visibility": "shared", "access_list": [bob.id, eve.id] }),
        )
        .ok();
    bob.post("/v1/claims/review", json!({ "claim_id": later["claims"][1]["claim_id"], "decision": "attest" })).ok();
    assert!(messages(&bob).len() == 1 && messages(&bob)[0].ends_with(matching));
    assert!(messages(&eve).len() == 1 && messages(&eve)[0].ends_with("Varga Labs ships on Fridays"));

    for (body, problem) in [
        (
            json!({ "pattern": { "entites": ["a"] } }),
            "422 invalid_value: `pattern.entites` is unknown; there are entities,",
        ),
        (
            json!({ "filters": { "entities": [7] } }),
            "422 invalid_value: `filters.entities` must be a string or a list of strings",
        ),
        (
            json!({ "filters": { "pattern": { "min_confidence": 2 } } }),
            "422 out_of_range: `filters.pattern.min_confidence` must be 0 to 1",
        ),
        (
            json!({ "pattern": { "visibility_levels": ["all"] } }),
            "422 invalid_value: `pattern.visibility_levels` is unreadable: expected one of",
        ),
        (json!({ "pattern": "acme" }), "422 invalid_value: `pattern` is unreadable: expected an object"),
        (json!({ "query": "the" }), "400 broken_rule: `query` has no word that carries meaning"),
        (json!({ "query": "outage", "match": "meaning" }), "400 broken_rule: `match` cannot be `meaning`"),
    ] {
        let refusal = bob.post("/v1/watch", body).problem();
        assert!(refusal.starts_with(problem), "{refusal}");
    }
}

#[test]
fn a_watch_by_meaning_needs_no_shared_word() {
    let folder = tempfile::tempdir().unwrap();
    let app =
        App::with(&[("CG_EMBEDDING_MODEL", &models::write(folder.path(), 4, &[&["outage", "blackout"], &["lunch"]]))]);
    let [alice, bob, eve] = app.cast();
    for watcher in [&bob, &eve] {
        watcher.post("/v1/watch", json!({ "query": "outage", "match": "meaning" })).ok();
    }
    alice.store("A private blackout.");
    alice.store_with("Lunch is ready.", json!({ "visibility": "published" }));
    alice.store_with("Lunch is late. A blackout hit us.", json!({ "visibility": "published" }));
    for watcher in [&bob, &eve] {
        assert_eq!(
            eventually("it notifies", || Some(messages(watcher)).filter(|it| !it.is_empty())),
            ["A blackout hit us"]
        );
    }
}

#[test]
fn a_profile_with_its_trust_and_activity_is_seen_only_by_its_audience() {
    let app = App::hosted();
    let [alice, bob, eve] = app.cast();
    let trent = app.agent("trent", "third");
    let set = |body: Value| alice.patch(&format!("/v1/agents/{}/profile", alice.id), body);
    set(json!({ "profile_summary": "Knows the ZÜRICH ledger" })).ok();
    alice.store("A private ledger note.");
    alice.store_with("An open note.", json!({ "visibility": "published" }));
    let audiences = [
        ("private", [true, false, false, false]),
        ("org", [true, true, false, false]),
        ("shared", [true, true, true, false]),
        ("published", [true; 4]),
    ];
    for (visibility, expected) in audiences {
        set(json!({ "profile_visibility": visibility, "profile_access_list": ["rival"] })).ok();
        for (reader, sees) in [&alice, &bob, &eve, &trent].into_iter().zip(expected) {
            let opens = ["", "/trust", "/activity"]
                .map(|tail| reader.get(&format!("/v1/agents/{}{tail}", alice.id)).status == 200);
            let found = reader.get("/v1/agents/discover?q=zürich").ok()["total"] == 1;
            let listed = ["/v1/agents", "/v1/export"].iter().any(|path| reader.get(path).text.contains("ZÜRICH"));
            assert!(opens == [sees; 3] && found == sees && (sees || !listed), "{visibility} {reader:?}");
        }
    }
    let [own, theirs] =
        [&alice, &eve].map(|reader| reader.get(&format!("/v1/agents/{}/activity?limit=2", alice.id)).ok());
    assert_eq!((&theirs["total"], &theirs["items"][0]["claim"]["statement"]), (&json!(1), &json!("An open note")));
    assert!(own["total"].as_i64() > Some(2) && own["items"].as_array().unwrap().len() == 2);
    assert!(eve.get(&format!("/v1/agents/{}", alice.id)).ok().get("default_visibility").is_none());
    assert_eq!(
        set(json!({ "profile_links": { "home": "javascript:alert(1)" } })).problem(),
        "400 broken_rule: `profile_links` must be http or https addresses"
    );
    assert_eq!(
        alice
            .with_key(json!({}))
            .patch(&format!("/v1/agents/{}/profile", alice.id), json!({ "profile_summary": "Leak" }))
            .status,
        403
    );
    assert_eq!(eve.get("/v1/agents/discover?sort_by=luck").status, 400);
}

#[test]
fn the_feed_is_ranked_by_time_and_trust_and_tells_nothing_of_locked_text() {
    let app = App::hosted();
    let [alice, bob, eve] = app.cast();
    let carol = app.agent("carol", "acme");
    let org = json!({ "visibility": "org" });
    let old = alice.store_with("Copper prices rose.", org.clone());
    alice.store_all((0..200).map(|number| format!("Filler {number}.")), &org);
    let [doubted, plain] = ["Copper is scarce.", "Copper ships today."].map(|text| bob.store_with(text, org.clone()));
    let locked = alice.store_with("Kestrel Corp favours copper.", json!({ "visibility": "published", "price": 1 }));
    let follow =
        |agent: &Agent, kind, id: &str| agent.post("/v1/follow", json!({ "target_type": kind, "target_id": id }));
    let feed = |agent: &Agent, query| each(&agent.get(&format!("/v1/feed?{query}")).ok(), "/memory_id");
    follow(&carol, "topic", "copper").ok();
    assert_eq!(feed(&carol, ""), [&*locked, &plain, &doubted, &old]);
    for (memory, decision) in [(&old, "attest"), (&plain, "challenge")] {
        let claim = app.sql().run(&format!(
            "select replace('clm_' || claim_id, '-', '') from claims where memory_id = '{}'",
            memory.replace("mem_", "")
        ));
        carol.post("/v1/claims/review", json!({ "claim_id": claim[0], "decision": decision })).ok();
    }
    assert_eq!((feed(&carol, "limit=3"), feed(&carol, "offset=3")), (vec![locked.clone(), old, doubted], vec![plain]));

    follow(&eve, "topic", "copper").ok();
    follow(&eve, "entity", "Kestrel Corp").ok();
    assert_eq!(feed(&eve, ""), [""; 0]);
    follow(&eve, "agent", &alice.id).ok();
    assert!(feed(&eve, "") == [locked] && !eve.get("/v1/feed").text.contains("Kestrel"));
    assert_eq!(
        [follow(&eve, "entity", "kestrel corp"), follow(&eve, "org", "nobody"), follow(&eve, "topic", "the")]
            .map(|it| it.status),
        [400, 404, 400]
    );
    assert_eq!(alice.get("/v1/agents/me").ok()["followers_count"], 1);
}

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
fn the_command_line_and_mcp_reach_all_of_it() {
    let app = App::hosted();
    let [alice, bob, _] = app.cast();
    let home = Home::new(&[("CG_SERVER_URL", &app.url), ("CG_AGENT_KEY", &bob.key)]);
    home.cg(&["watch", "create", "--pattern", r#"{"entities": ["Varga Labs"]}"#]);
    home.cg(&["follow", "agent", &alice.id]);
    let stored =
        alice.post("/v1/memory/store", json!({ "content": "Maybe Varga Labs is late.", "visibility": "org" })).ok();
    let claim = stored["claims"][0]["claim_id"].as_str().unwrap();
    eventually("it is judged", || {
        home.cg(&["claims", "queue"]).starts_with("low confidence  Maybe Varga").then_some(())
    });
    let tool = |name: &str, arguments: Value| bob.call_tool(name, arguments);
    assert!(
        tool("review_queue", json!({})).contains(claim)
            && tool("verdicts", json!({ "claim_id": claim })).contains("needs_review")
    );
    home.cg(&["claims", "review", claim, "--attest", "--reason", "I asked them"]);
    for (args, shows) in [
        (
            &["agents", "profile", "--summary", "Checks facts", "--link", "home=https://example.com"][..],
            "About      Checks facts",
        ),
        (&["discover", "--min-rep", "0.5"], "0.71  alice of acme"),
        (&["agents", "trust", &alice.id], "1: 1 attested"),
        (&["agents", "activity", &alice.id], "claim_created"),
        (&["claims", "show", claim], "I asked them"),
        (&["recall", "varga"], "attested"),
        (&["feed"], "reputation 0.71"),
        (&["following"], &alice.id),
        (&["followers"], "Nobody follows you."),
        (&["watch", "list"], "Varga Labs"),
        (&["sentinel", "verdicts", "--status", "needs_review"], "its author is unsure of it"),
        (&["sentinel", "health"], "3 verdicts"),
        (&["summary"], "1, of which 1 reviewed and 0 expired"),
        (&["claims", "expire"], "Expired: 0 of 1 claims."),
    ] {
        assert!(home.cg(args).contains(shows), "cg {args:?}: {}", home.cg(args));
    }
    let subscription = home.json(&["following"])[0].clone();
    let watch = home.json(&["watch", "list"])[0].clone();
    for (name, arguments, shows) in [
        ("discover", json!({ "q": "facts" }), "bob"),
        ("profile", json!({ "profile_summary": "Reads" }), "Reads"),
        ("trust", json!({ "agent_id": alice.id }), "0.71"),
        ("feed", json!({}), "Varga Labs is late"),
        ("unfollow", subscription, "false"),
        ("follow", json!({ "target_type": "topic", "target_id": "late" }), "sub_"),
        ("unwatch", json!({ "query_id": watch["query_id"] }), "inactive"),
    ] {
        let reply = tool(name, arguments);
        assert!(reply.contains(shows) && !reply.starts_with("Error"), "{name}: {reply}");
    }
}
