//! How memory matures. Time passes by moving every stored time back.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Agent, App, Home, each, eventually};

pub const KEYS: [&str; 3] = [
    "Every Kestrel charge needs an idempotency key.",
    "every Kestrel charge needs an idempotency key",
    "An idempotency key is needed for every Kestrel charge.",
];

pub fn org() -> Value {
    json!({ "visibility": "org" })
}

fn let_pass(app: &App, hours: u32) {
    let ago = format!("- interval '{hours} hours'");
    app.sql().run(&format!(
        "update memories set created_at = created_at {ago}, curated_at = curated_at {ago};
        update boosts set last_used_at = last_used_at {ago}; update tenants set dreamed_at = dreamed_at {ago}"
    ));
}

#[track_caller]
pub fn evolve(agent: &Agent, pass: &str, wish: Value) -> Value {
    let job =
        format!("/v1/jobs/{}", agent.post(&format!("/v1/evolution/{pass}"), wish).ok()["job_id"].as_str().unwrap());
    let job = eventually("the pass ends", || {
        Some(agent.get(&job).ok()).filter(|it| it["status"] == "succeeded" || !it["error"].is_null())
    });
    assert_eq!(job["error"], Value::Null);
    job["result_summary"].clone()
}

#[track_caller]
pub fn compact(agent: &Agent) -> Value {
    evolve(agent, "compact", json!({}))
}

pub fn report_uses(agent: &Agent, id: &str, count: usize) {
    for _ in 0..count {
        agent
            .post("/v1/feedback/usage", json!({ "used_ids": [id], "request_id": uuid::Uuid::now_v7().to_string() }))
            .ok();
    }
}

pub fn of_stage(agent: &Agent, stage: &str) -> Vec<Value> {
    agent
        .get("/v1/memories?limit=1000")
        .ok()
        .as_array()
        .unwrap()
        .iter()
        .filter(|it| it["stage"] == stage)
        .cloned()
        .collect()
}

fn memory(agent: &Agent, id: &str) -> Value {
    agent.get(&format!("/v1/memories/{id}")).ok()
}

fn link(agent: &Agent, from: &str, relation: &str, to: &str, strength: f64) -> crate::support::Reply {
    agent.post("/v1/links", json!({ "from": from, "relation": relation, "to": to, "strength": strength }))
}

fn evidence(agent: &Agent, id: &str) -> Value {
    agent.get(&format!("/v1/items/{id}/evidence")).ok()
}

/// Three authors, their notes, and what compact made of those.
fn converged(app: &App) -> ([Agent; 3], Vec<String>, String) {
    let team = ["alice", "bob", "carol"].map(|name| app.agent(name, "acme"));
    let notes = team.iter().zip(KEYS).map(|(agent, text)| agent.store_with(text, org())).collect();
    assert_eq!(compact(&team[0])["converged"], 1);
    let merged = each(&json!(of_stage(&team[0], "knowledge")), "/memory_id").remove(0);
    (team, notes, merged)
}

#[test]
fn three_agents_notes_converge_and_become_an_exported_skill_that_leads_back_to_them() {
    let app = App::hosted();
    let ([alice, bob, carol], notes, merged) = converged(&app);
    assert_eq!(alice.recall("idempotency key")[0], merged, "the stage breaks the tie");
    assert_eq!(alice.pack("idempotency key", 500)["included_claims"].as_array().unwrap().len(), 1);
    (0..10).for_each(|_| drop(bob.recall("idempotency key")));
    assert_eq!(
        (&memory(&bob, &merged)["boost"], &compact(&bob)["distilled"]),
        (&json!(1.0), &json!(0)),
        "reading is no use"
    );

    report_uses(&bob, &merged, 10);
    let dry = evolve(&bob, "compact", json!({ "dry_run": true }));
    assert_eq!((&dry["distilled"], bob.get("/v1/skills").ok()), (&json!(1), json!([])));
    assert_eq!(compact(&bob), dry);
    let skill = bob.get("/v1/skills?status=drafted").ok()[0].clone();
    let id = skill["skill_id"].as_str().unwrap();
    let name = skill["name"].as_str().unwrap();
    let chain = evidence(&bob, id);
    assert!(notes.iter().all(|note| each(&chain["nodes"], "/item_id").contains(note)), "{chain:#}");
    assert_eq!((&chain["total_sources"], &chain["critical_path"][1]), (&json!(3), &json!(merged)));

    let home = Home::new(&[("CG_SERVER_URL", &app.url), ("CG_AGENT_KEY", &bob.key)]);
    let export = || home.json(&["skills", "export", "--out", "out"]);
    let file = home.path(&format!("out/{name}/SKILL.md"));
    assert_eq!(export()["written"], json!([]), "a draft is not exported");
    let author = [&alice, &bob, &carol].into_iter().find(|it| memory(&bob, id)["agent_id"] == it.id).unwrap();
    let alone = author.with_key(json!({ "scopes": ["read", "review"] }));
    assert_eq!(alone.patch(&format!("/v1/skills/{id}"), json!({ "status": "validated" })).status, 403);
    home.cg(&["skills", "validate", name]);
    assert_eq!((export()["written"].clone(), export()["unchanged"].clone()), (json!([name]), json!([name])));
    let text = fs::read_to_string(&file).unwrap();
    assert!(
        text.starts_with(&format!("---\nname: {name}\ndescription: "))
            && text.to_lowercase().contains("---\n\n")
            && text.contains("idempotency"),
        "{text}"
    );
    assert_eq!(home.json(&["skills", "show", name])["status"], "published");
    assert!(home.cg(&["evidence", id]).contains("merged from · extracted · carol"));

    fs::write(&file, "Edited.").unwrap();
    (0..7).for_each(|_| drop(home.cg(&["skills", "outcome", name, "failure"])));
    assert_eq!(
        (&export()["kept"], &home.json(&["skills", "show", id])["status"]),
        (&json!([name]), &json!("deprecated"))
    );
    fs::write(&file, text).unwrap();
    assert!(export()["removed"] == json!([name]) && !file.exists());
}

#[test]
fn a_used_claim_is_promoted_and_a_procedure_distilled_only_once_old_enough() {
    let app = App::hosted();
    let [alice, bob, _] = app.cast();
    let steps = "1. Pause the deploy queue.\n2. Deploy the last good tag.\n3. Watch the error rate.";
    let [fact, procedure, doubted] = ["Kestrel drains in forty seconds.", steps, "Heron restarts at dawn each day."]
        .map(|it| alice.store_with(it, org()));
    [&fact, &procedure, &doubted].into_iter().for_each(|id| report_uses(&bob, id, 5));
    let claim = &alice.post("/v1/memory/recall", json!({ "query": "Heron" })).ok()[0]["claim"]["claim_id"];
    bob.post("/v1/claims/review", json!({ "claim_id": claim, "decision": "challenge" })).ok();
    let reasons = std::collections::BTreeSet::from_iter(each(&compact(&alice)["events"], "/reason"));
    assert_eq!(Vec::from_iter(reasons), ["disputed", "young"]);
    let_pass(&app, 25);
    assert_eq!(compact(&alice)["distilled"], 0);
    assert_eq!(alice.recall_with("Kestrel Heron", json!({ "stage": "knowledge" })), [fact]);
    let_pass(&app, 48);
    assert_eq!((&compact(&alice)["distilled"], &alice.get("/v1/skills").ok()[0]["body"]), (&json!(1), &json!(steps)));
}

#[test]
fn the_manuals_example_adds_up_over_what_the_caller_may_read() {
    let app = App::hosted();
    let [alice, bob, eve] = app.cast();
    let carol = app.agent("carol", "acme");
    let store = |agent: &Agent, visibility: &str, confidence: f64| {
        agent.store_with("A note.", json!({ "visibility": visibility, "confidence": confidence }))
    };
    let item = store(&alice, "org", 0.9);
    let source = store(&bob, "org", 0.8);
    let support = store(&carol, "org", 0.6);
    let doubt = store(&eve, "published", 0.5);
    for (relation, to, strength) in
        [("derived_from", &source, 1.0), ("supported_by", &support, 0.5), ("refuted_by", &doubt, 0.8)]
    {
        link(&alice, &item, relation, to, strength).ok();
    }
    assert_eq!(evidence(&bob, &item)["overall_confidence"], 0.5788);
    let secret = store(&alice, "private", 1.0);
    let cited = link(&alice, &item, "supported_by", &secret, 1.0).ok();
    assert!(
        evidence(&bob, &item)["overall_confidence"] == 0.5788 && !evidence(&bob, &item).to_string().contains(&secret)
    );
    assert!(!bob.get("/v1/audit").text.contains(cited["link_id"].as_str().unwrap()));
    assert_eq!(bob.delete(&format!("/v1/links/{}", cited["link_id"].as_str().unwrap())).status, 403);
    alice.delete(&format!("/v1/links/{}", cited["link_id"].as_str().unwrap())).ok();
    let refused = [
        link(&alice, &item, "derived_from", &secret, 1.0),
        link(&bob, &source, "distilled_into", &item, 1.0),
        link(&bob, &item, "related_to", &source, 1.0),
        link(&bob, &source, "related_to", &secret, 1.0),
    ];
    assert_eq!(refused.map(|it| it.status), [409, 409, 403, 404]);
    assert_eq!(alice.patch(&format!("/v1/memories/{item}/access"), json!({ "visibility": "published" })).status, 409);

    carol.delete(&format!("/v1/memories/{support}")).ok();
    assert_eq!(evidence(&alice, &item)["overall_confidence"], 0.52, "losing a supporter only lowers it");
    bob.delete(&format!("/v1/memories/{source}")).ok();
    assert_eq!(memory(&alice, &item)["curation_status"], "hidden");
    assert_eq!(each(&alice.get("/v1/review-queue").ok(), "/review/reason"), ["source_withdrawn"]);
}

#[test]
fn erasing_a_source_erases_all_that_was_made_of_it_and_a_later_pass_rebuilds_from_the_rest() {
    let app = App::hosted();
    let (team, notes, merged) = converged(&app);
    report_uses(&team[1], &merged, 10);
    team[1].post("/v1/feedback", json!({ "item_id": merged, "score": 1, "reason": "On idempotency." })).ok();
    compact(&team[0]);
    let pack = format!("/v1/context/{}", team[0].pack("Kestrel", 500)["pack_id"].as_str().unwrap());
    team[2].delete(&format!("/v1/memories/{}", notes[2])).ok();
    assert_eq!((of_stage(&team[0], "knowledge").len(), team[0].get("/v1/skills").ok()), (0, json!([])));
    assert_eq!(compact(&team[0])["converged"], 1);
    team.iter().zip(&notes).take(2).for_each(|(agent, id)| drop(agent.delete(&format!("/v1/memories/{id}")).ok()));
    assert!(!(team[0].get(&pack).text + &team[0].everything_about("Kestrel", "x")).contains("idempotency"));
    assert_eq!(app.sql().tables_holding("idempotency"), ["migrations"; 0]);
}

#[test]
fn what_compact_made_stays_away_once_it_is_deleted() {
    let app = App::hosted();
    let (agents, _, made) = converged(&app);
    let author = agents.iter().find(|it| memory(it, &made)["agent_id"] == it.id).unwrap();
    author.delete(&format!("/v1/memories/{made}")).ok();
    compact(author);
    assert_eq!(author.get(&format!("/v1/memories/{made}")).status, 404);
}

#[test]
fn whatever_is_done_to_policies_and_links_no_reader_of_a_derived_item_lacks_a_source() {
    let app = App::hosted();
    let agents = [app.cast().to_vec(), vec![app.agent("carol", "acme")]].concat();
    let mut seed = 7_u64;
    let mut roll = |sides: usize| {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (seed >> 33) as usize % sides
    };
    let shared = |with: &str| json!({ "visibility": "shared", "access_list": [with] });
    let policies = [
        org(),
        org(),
        json!({ "visibility": "private" }),
        json!({ "visibility": "published" }),
        shared("rival"),
        shared(&agents[1].id),
    ];
    let mut all = Vec::<(&Agent, String)>::new();
    for step in 0..240 {
        let policy = policies[roll(policies.len())].clone();
        if step < 24 {
            let author = &agents[[0, 1, 3][roll(3)]];
            all.push((author, author.store_with(KEYS[0], policy)));
            continue;
        }
        let (author, id) = &all[roll(all.len())];
        let other = &all[roll(all.len())].1;
        let status = match roll(10) {
            0..4 => link(author, id, "derived_from", other, 1.0).status,
            4..7 => author.patch(&format!("/v1/memories/{id}/access"), policy).status,
            7..9 => author.patch(&format!("/v1/memories/{id}/curation"), json!({ "curation_status": "active" })).status,
            _ => author.post("/v1/evolution/compact", json!({})).status,
        };
        assert!(status < 500);
        if step % 12 == 0 {
            let pairs =
                app.sql().run("select replace('mem_' || memory_id || ' mem_' || to_memory, '-', '') from links");
            for reader in &agents {
                let seen = each(&reader.get("/v1/memories?include_inactive=true&limit=1000").ok(), "/memory_id");
                let sees = |id: &str| seen.iter().any(|it| it == id);
                // Whoever wrote a derived text keeps it.
                let wrote = |id: &str| all.iter().any(|(author, it)| it == id && author.id == reader.id);
                assert!(
                    pairs
                        .iter()
                        .map(|it| it.split_once(' ').unwrap())
                        .all(|(derived, source)| !sees(derived) || sees(source) || wrote(derived)),
                    "step {step}"
                );
            }
        }
    }
    assert!(app.sql().run("select 1 from links").len() > 10);
}

#[test]
fn a_hidden_challenged_or_superseded_source_hides_what_was_made_of_it() {
    for change in ["hide", "narrow", "challenge", "supersede"] {
        let app = App::hosted();
        let ([alice, bob, carol], notes, merged) = converged(&app);
        let path = format!("/v1/memories/{}", notes[2]);
        let claims = carol.get("/v1/claims").ok();
        let claim = claims.as_array().unwrap().iter().find(|it| it["memory_id"] == notes[2]).unwrap()["claim_id"]
            .as_str()
            .unwrap();
        let later =
            carol.post("/v1/memory/store", json!({ "content": "Keys are optional now.", "visibility": "org" })).ok();
        match change {
            "hide" => carol.patch(&format!("{path}/curation"), json!({ "curation_status": "hidden" })),
            "narrow" => carol.patch(&format!("{path}/access"), json!({ "visibility": "private" })),
            "challenge" => alice.post("/v1/claims/review", json!({ "claim_id": claim, "decision": "challenge" })),
            _ => {
                carol.post(&format!("/v1/claims/{claim}/supersession"), json!({ "by": later["claims"][0]["claim_id"] }))
            }
        }
        .ok();
        assert!(!bob.recall("idempotency").contains(&merged), "{change}");
        assert_eq!(bob.get(&format!("/v1/memories/{merged}")).status == 404, change == "narrow");
    }
}

#[test]
fn decay_goes_by_the_clock_however_often_compact_runs_and_can_be_undone() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let [fading, _] =
        ["transient", "permanent"].map(|it| alice.store_with(&format!("A {it} remark."), json!({ "stability": it })));
    for _ in 0..23 {
        let_pass(&app, 24);
        assert_eq!(compact(&alice)["archived"], 0);
    }
    let_pass(&app, 24);
    assert_eq!((&compact(&alice)["archived"], alice.recall("remark").len()), (&json!(1), 1));
    alice.patch(&format!("/v1/memories/{fading}/curation"), json!({ "curation_status": "active" })).ok();
    assert_eq!((&compact(&alice)["archived"], alice.recall("remark").len()), (&json!(0), 2));
    assert!(
        !memory(&alice, &alice.store_with("Soon gone.", json!({ "stability": "ephemeral" })))["expires_at"].is_null()
    );
}

#[test]
fn feedback_moves_the_ranking_of_its_org_alone_and_counts_once() {
    let app = App::hosted();
    let [alice, bob, eve] = app.cast();
    let ids = alice.store_all(
        ["The ferry leaves from pier Alder.", "The ferry leaves from pier Birch."].map(String::from),
        &json!({ "visibility": "published" }),
    );
    let question = "ferry timetable";
    let before = eve.recall("ferry timetable");
    let vote =
        |id: &str, score: f64| bob.post("/v1/feedback", json!({ "item_id": id, "score": score })).ok()["boost"].clone();
    assert_eq!([vote(&before[1], 1.0), vote(&before[1], 0.5), vote(&before[0], -0.6)], [2.0, 1.5, 0.4]);
    assert_eq!((&alice.recall(question)[0], eve.recall(question)), (&before[1], before.clone()));
    let explained = alice.post("/v1/memory/recall/explain", json!({ "query": question })).ok();
    assert_eq!(explained["decisions"][0]["score_breakdown"]["feedback_factor"], 1.0245);
    assert!(each(&alice.get("/v1/review-queue").ok(), "/review/reason").contains(&"negative_feedback".into()));
    let report = || {
        eve.post("/v1/feedback/usage", json!({ "retrieved_ids": ids, "used_ids": [ids[0]], "request_id": "r" })).ok()["updated"].clone()
    };
    assert_eq!([report(), report()], [2, 0]);
    assert_eq!(Vec::from_iter(ids.iter().map(|id| memory(&eve, id)["boost"].clone())), [1.3, 0.9]);
}

#[test]
fn tiers_shorten_a_hit_while_all_of_its_text_is_found_and_filters_and_scopes_count_what_is_readable() {
    let app = App::hosted();
    let [alice, bob, _] = app.cast();
    let long = (0..900).map(|it| format!("Bay {it} holds spare parts.")).collect::<Vec<_>>().join(" ")
        + " The zeppelin is last.";
    let id = alice.store_with(
        &long,
        json!({ "visibility": "org", "scope": "pay/api", "tags": ["Stock"], "source_type": "document" }),
    );
    alice.store_with("A private zeppelin.", json!({ "scope": "payments" }));
    let hit =
        |detail: &str| bob.post("/v1/memory/recall", json!({ "query": "zeppelin", "detail": detail })).ok()[0].clone();
    assert_eq!(["abstract", "summary", "full"].map(|it| hit(it)["shortened"].clone()), [true, true, false]);
    assert!(bob.call_tool("recall", json!({ "query": "zeppelin" })).contains("\"shortened\":true"));
    assert_eq!(
        bob.post("/v1/memory/expand", json!({ "ids": [hit("full")["claim"]["claim_id"], "nothing"] })).ok()[0]["content"],
        long
    );
    assert_eq!(
        bob.post("/v1/memory/expand", json!({ "ids": vec![&id; 51] })).problem(),
        "422 too_long: `ids` may have 50 items, got 51"
    );
    for filter in [json!({ "tags": ["stock"] }), json!({ "min_confidence": 0.8 }), json!({ "scope": "pay" })] {
        assert_eq!(alice.recall_with("zeppelin", filter), [id.as_str()]);
    }
    assert_eq!(
        (each(&bob.get("/v1/scopes").ok(), "/scope"), &bob.get("/v1/scopes?scope=pay").ok()[0]["stages"]["extracted"]),
        (vec!["pay/api".into()], &json!(901))
    );
}

#[test]
fn paraphrases_merge_and_only_a_real_conflict_is_refuted() {
    let app = App::with(&[("CG_EMBEDDING_MODEL", "")]);
    let [alice, bob, _] = app.cast();
    alice.store_all(["The Atlas backup runs every night.", "The Kestrel port is 8080."].map(String::from), &org());
    bob.store_all(["The Atlas backup is run nightly.", "The Kestrel port is 9090."].map(String::from), &org());
    app.wait_until_indexed();
    let report = compact(&alice);
    assert_eq!(
        (&report["converged"], &report["conflicts"], alice.recall("Kestrel port").len()),
        (&json!(1), &json!(1), 2),
        "{report:#}"
    );
    assert_eq!(
        evidence(&alice, report["events"][0]["item_id"].as_str().unwrap())["conflicts"].as_array().unwrap().len(),
        1
    );
}

/// Enough for each kind of dream.
pub fn stock_for_dreams(agent: &Agent) {
    let related = [
        "The Kestrel queue drops messages under heavy load.",
        "The Kestrel queue delays messages under light load.",
        "Kestrel was named after a falcon.",
    ];
    let fillers = "apples bridges comets drums eagles".split(' ').map(|it| format!("Consider {it}."));
    let ids = agent.store_all(related.map(String::from).into_iter().chain(fillers), &org());
    ids[..2].iter().for_each(|id| report_uses(agent, id, 2));
    let trace = |(day, status, result)| json!({ "input": "Deploy the shop", "tool_calls": [{ "tool": "helm", "result": result }], "status": status, "date": day });
    let traces = [
        ("2026-01-01", "failed", "timed out"),
        ("2026-01-02", "failed", "timed out"),
        ("2026-01-03", "ok", "deployed with --wait"),
    ];
    agent.post("/v1/import", json!({ "records": traces.map(trace), "visibility": "org" })).ok();
}

#[test]
fn passes_add_nothing_when_run_again_or_on_two_nodes_and_a_dream_keeps_its_pause() {
    let app = App::hosted();
    let node = app.second_node(&[]);
    let alice = app.agent("alice", "acme");
    assert_eq!(evolve(&alice, "dream", json!({}))["skipped"], "too_few_items");
    stock_for_dreams(&alice);
    alice.store_all(KEYS.map(String::from), &org());
    let on_both = |pass: &str| {
        let run = |agent: Agent| evolve(&agent, pass, json!({ "force": true }));
        std::thread::scope(|scope| {
            [&app.url, &node.url].map(|url| scope.spawn(|| run(alice.at(url)))).map(|it| it.join().unwrap())
        })
    };
    let made = || {
        app.sql().run("select traits ->> 'made_by' || count(*) from memories where traits ? 'made_by' group by traits ->> 'made_by' order by 1")
    };
    let _reports = ["compact", "dream"].map(on_both);
    let first = made();
    assert_eq!(first, ["hypothesis3", "merge1", "pattern1", "pitfall1"]);
    let _reports = ["compact", "dream"].map(on_both);
    assert_eq!((made(), &evolve(&alice.at(&node.url), "dream", json!({}))["skipped"]), (first, &json!("cooldown")));
    let_pass(&app, 7);
    assert_eq!(evolve(&alice, "dream", json!({}))["skipped"], Value::Null);

    let pitfall =
        alice.post("/v1/memory/recall", json!({ "query": "helm", "tags": ["pitfall"] })).ok()[0]["memory_content"]
            .clone();
    assert_eq!(
        pitfall,
        "Failed 2 times, with helm. Task: Deploy the shop. What worked later: Tool helm: deployed with --wait."
    );
    let guesses = |wanted: bool| {
        alice.recall_with("Kestrel", json!({ "tags": ["hypothesis"], "include_hypotheses": wanted })).len()
    };
    assert_eq!([false, true].map(guesses), [0, 3]);
}

#[test]
fn the_background_pass_finds_what_is_new_and_tool_specs_come_in_each_shape() {
    let app = App::with(&[("CG_EVOLUTION_SECONDS", "1")]);
    let [alice, bob, _] = app.cast();
    alice.store_all(KEYS.map(String::from), &org());
    eventually("they converge", || (of_stage(&bob, "knowledge").len() == 1).then_some(()));

    alice
        .post(
            "/v1/import",
            json!({ "records": [{ "name": "weather", "inputSchema": { "type": "object" } }], "visibility": "org" }),
        )
        .ok();
    let names = |format: &str, pointer| {
        each(&bob.get(&format!("/v1/tools?skills=true&format={format}")).ok(), pointer).join(" ")
    };
    let ours = "contextgraph_recall contextgraph_expand contextgraph_store contextgraph_feedback";
    assert_eq!(names("mcp", "/name"), ours);
    let skill = bob.get("/v1/skills").ok()[0].clone();
    let own = alice.with_key(json!({ "scopes": ["read", "review"] }));
    assert_eq!(
        own.patch(&format!("/v1/skills/{}", skill["skill_id"].as_str().unwrap()), json!({ "status": "validated" }))
            .status,
        403
    );
    bob.post("/v1/claims/review", json!({ "claim_id": skill["claim_id"], "decision": "attest" })).ok();
    assert_eq!(names("openai", "/function/name"), format!("{ours} weather"));
    assert_eq!(names("anthropic", "/input_schema/type"), ["object"; 5].join(" "));
    assert!(
        bob.call_tool("skills", json!({})).contains("weather")
            && bob.call_tool("compact", json!({})).contains("succeeded")
    );
}

#[test]
fn what_is_private_leaves_no_trace_in_a_teammates_compact_dream_or_queue() {
    let app = App::hosted();
    let [alice, bob, _] = app.cast();
    let shared = json!({ "visibility": "shared", "access_list": [bob.id] });
    let source = alice.store_with("The Kestrel port is 8080.", shared);
    link(&bob, &bob.store("Open that port."), "derived_from", &source, 1.0).ok();
    let report = || evolve(&bob, "compact", json!({ "dry_run": true }));
    let before = report();
    alice.store("The Kestrel port is 9090.");
    assert_eq!(report(), before);

    let source = alice.store_with("The Heron port is 1000.", org());
    link(&alice, &alice.store("Mine alone."), "derived_from", &source, 1.0).ok();
    alice.store_with("The Heron port is 2000.", org());
    assert_eq!((&report()["conflicts"], &compact(&alice)["conflicts"]), (&json!(0), &json!(1)));

    stock_for_dreams(&bob);
    bob.post("/v1/feedback", json!({ "item_id": source, "score": -1 })).ok();
    let dream = || evolve(&bob, "dream", json!({ "dry_run": true }))["scanned"].clone();
    let before = dream();
    alice.store_all((0..500).map(|it| format!("Crate {it}.")), &json!({ "scope": "crates" }));
    app.sql().run(
        "insert into flags select org_id, claim_id, 'negative_feedback', memory_id, null, null, now()
        from claims join memories using (org_id, memory_id) where scope = 'crates'",
    );
    assert!(each(&bob.get("/v1/review-queue").ok(), "/review/reason").contains(&"negative_feedback".into()));
    assert_eq!(dream(), before);
}

#[test]
fn what_compact_makes_of_priced_text_is_not_offered() {
    let app = App::hosted();
    let [alice, _, eve] = app.cast();
    let notes = ["Chip makers wait longer.", "Board makers wait less."].map(|it| format!("{it} {}", KEYS[0]));
    let ids = alice.store_all(notes, &json!({ "visibility": "published", "price": 1 }));
    ids.iter().for_each(|id| report_uses(&alice, id, 1));
    assert_eq!((&compact(&alice)["converged"], eve.get("/v1/offers").ok().as_array().unwrap().len()), (&json!(1), 2));
    assert_eq!(
        ["chip", "Kestrel"].map(|it| eve.get(&format!("/v1/offers?query={it}")).text.contains("mem_")),
        [true, false]
    );
}

#[test]
fn a_fact_that_was_said_again_keeps_its_last_date_and_what_it_replaced_stays_out_of_a_pack() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let say = |text: &str, month: u32| alice.store_with(text, json!({ "occurred_at": format!("2025-0{month}-01") }));
    let pack = |query: &str| alice.pack(query, 500)["text"].as_str().unwrap().to_owned();
    [(5, 1), (8, 2), (5, 3), (5, 4)]
        .into_iter()
        .for_each(|(it, month)| drop(say(&format!("The timeout is {it} seconds."), month)));
    assert!(!pack("timeout").contains("8 seconds"), "{}", pack("timeout"));
    say("Der Port ist 80.", 1);
    for month in [3, 5] {
        say("Der Port ist 80.", month);
        compact(&alice);
        assert!(pack("Port").contains(&format!("2025-0{month}-01")), "{}", pack("Port"));
    }
}
