use serde_json::json;

use crate::support::{App, each, eventually, id_of, models};

#[test]
fn a_delete_leaves_no_trace() {
    let folder = tempfile::tempdir().unwrap();
    let mut app = App::with(&[("CG_EMBEDDING_MODEL", &models::write(folder.path(), 4, &[&["bakery"]]))]);
    let [alice, _, eve] = app.cast();
    let kept = alice.store_with("The bakery opens at six.", json!({ "visibility": "published" }));
    let body = json!({ "content": "Casimir Holt rents the flat above the bakery.", "visibility": "published" });
    let job = format!("/v1/jobs/{}", alice.post("/v1/memory/store-async", body).ok()["job_id"].as_str().unwrap());
    let id =
        eventually("the job ends", || alice.get(&job).ok()["result_summary"]["memory_id"].as_str().map(String::from));
    app.wait_until_indexed();
    let packs = [&alice, &eve].map(|agent| (agent, agent.pack("bakery", 500)));
    assert!(packs.iter().all(|(_, pack)| pack["summary"].as_str().unwrap().contains("Casimir")));

    assert_eq!(alice.delete(&format!("/v1/memories/{id}")).status, 204);
    for _ in ["at once", "after a restart"] {
        for (agent, pack) in &packs {
            let saved = agent.get(&format!("/v1/context/{}", pack["pack_id"].as_str().unwrap())).ok();
            assert_eq!(each(&saved["included_claims"], "/source_memory_id"), [kept.as_str()]);
            assert!(!format!("{saved}{}", agent.everything_about("bakery", "Casimir Holt")).contains("Casimir"));
            assert_eq!(agent.recall("bakery flat"), [kept.as_str()]);
        }
        app.restart(&[]);
    }
    assert_eq!(app.sql().tables_holding("casimir"), [""; 0]);
    assert_eq!(app.sql().run("select count(*) from embeddings"), ["1"]);
    let audit = alice.get("/v1/audit").ok();
    let deletion = audit.as_array().unwrap().iter().find(|entry| entry["action"] == "delete_memory").unwrap();
    assert_eq!(deletion["details"], json!({ "memory_id": id }));
}

#[test]
fn forgetting_by_filter_takes_only_the_callers_matching_memories() {
    let app = App::hosted();
    let [alice, bob, _] = app.cast();
    let note =
        |scope, source, day| json!({ "scope": scope, "source_uri": source, "occurred_at": day, "visibility": "org" });
    let bobs = bob.store_with("Note", note("shop", "a", "2024-01-01"));
    let notes =
        [note("shop/api", "a", "2024-01-01"), note("shop", "b", "2024-02-01"), note("shopping", "b", "2024-03-01")];
    let ids = notes.map(|fields| alice.store_with("Note", fields));
    let forget = |body| alice.post("/v1/memories/forget", body);
    let preview = |mut body: serde_json::Value| {
        body["dry_run"] = true.into();
        each(&forget(body).ok()["sample"], "/memory_id")
    };
    assert_eq!(preview(json!({ "scope": "shop" })), [ids[1].as_str(), &ids[0]]);
    assert_eq!(preview(json!({ "source_uri": "b", "until": "2024-03-01" })), [ids[1].as_str()]);
    assert_eq!(preview(json!({ "since": "1 March 2024" })), [ids[2].as_str()]);
    for unclear in [json!({}), json!({ "scope": "", "source_uri": "b" }), json!({ "scope": "shop", "dryrun": true })] {
        assert!(matches!(forget(unclear).status, 400 | 422));
    }
    assert_eq!(
        forget(json!({ "scope": "shop" })).ok(),
        json!({ "matched": 2, "deleted": 2, "not_deletable": 1, "pack_questions": 0, "erased_events": 0, "sample": [] })
    );
    assert_eq!(each(&alice.get("/v1/memories").ok(), "/memory_id"), [ids[2].as_str(), &bobs]);
}

#[test]
fn forgetting_by_filter_takes_dead_letters_too() {
    let mut app = App::hosted();
    let alice = app.agent("alice", "acme");
    let sql = app.sql();
    sql.run("alter table memories add constraint broken check (false)");
    for (content, scope) in [("Dana likes quinces.", "users/dana"), ("Eli likes figs.", "users/eli")] {
        alice.post("/v1/memory/store-async", json!({ "content": content, "scope": scope })).ok();
    }
    crate::support::eventually("both fail for good", || {
        sql.run("update jobs set next_run_at = now() where status = 'retrying'");
        (sql.run("select count(*) from jobs where status = 'dead_lettered'") == ["2"]).then_some(())
    });
    sql.run("alter table memories drop constraint broken");
    let forget = |dry_run| {
        alice
            .post("/v1/memories/forget", json!({ "scope": "users/dana", "since": "2020-01-01", "dry_run": dry_run }))
            .ok()
    };
    assert_eq!([true, false].map(|dry_run| forget(dry_run)["deleted"].clone()), [0, 1]);
    assert_eq!(["quinces", "figs"].map(|it| sql.tables_holding(it).len()), [0, 1]);
    app.restart(&[]);
}

#[test]
fn an_edit_stores_a_new_memory_and_archives_the_old() {
    let app = App::hosted();
    let [alice, bob, _] = app.cast();
    let old = alice
        .store_with("The port is 8008.", json!({ "visibility": "org", "scope": "shop", "occurred_at": "2024-03-11" }));
    let edit = || alice.post(&format!("/v1/memories/{old}/edit"), json!({ "content": "The port is 8080." }));
    let new = edit().ok();
    let kept = ["replaces", "scope", "occurred_at"].map(|field| new["memory"][field].as_str().unwrap());
    assert_eq!(kept, [old.as_str(), "shop", "2024-03-11T00:00:00.000000Z"]);
    assert_eq!(bob.recall("port"), [id_of(&new)]);
    let archived = alice.get(&format!("/v1/memories/{old}")).ok();
    assert_eq!((&archived["content"], &archived["curation_status"]), (&json!("The port is 8008."), &json!("archived")));
    assert!(edit().problem().starts_with("400 broken_rule: this memory is archived"));
}

#[test]
fn the_sweep_removes_old_packs_and_keeps_memories() {
    let mut app = App::hosted();
    let alice = app.agent("alice", "acme");
    let id = alice.store("The bakery opens at six.");
    alice.pack("bakery", 100);
    app.sql().run("update packs set created_at = now() - interval '31 days'");
    let recent = alice.pack("bakery", 100);
    app.restart(&[]);
    eventually("the sweep has run", || (app.sql().run("select count(*) from packs") == ["1"]).then_some(()));
    alice.get(&format!("/v1/context/{}", recent["pack_id"].as_str().unwrap())).ok();
    assert_eq!(alice.recall("bakery"), [id]);
}

#[test]
fn a_source_is_forgotten_by_the_name_that_it_was_given() {
    let home = crate::support::Home::with_database(&[]);
    let address = format!("https://example.com/doc?token={}", "Zq7".repeat(8));
    std::fs::write(home.path("gone.md"), "A note.").unwrap();
    home.cg(&["store", "-f", "gone.md"]);
    home.cg(&["store", "A page.", "--source", &address]);
    std::fs::remove_file(home.path("gone.md")).unwrap();
    assert_eq!(["gone.md", &address].map(|it| home.json(&["forget", "--source", it])["deleted"].clone()), [1, 1]);
}
