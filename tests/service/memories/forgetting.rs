//! Deleting by scope, source or date.

use std::fs;

use serde_json::json;

use crate::support::{Agent, App, Home, each, eventually, memories::texts};

/// In the scope `shop`: Bob's memories of each visibility, and one that Eve has published.
fn with_others_memories(app: &App) -> [Agent; 3] {
    let [alice, bob, eve] = app.alice_bob_and_eve();
    for (visibility, list) in [("private", json!([])), ("org", json!([])), ("shared", json!([alice.id]))] {
        bob.store_with(
            &format!("Bob's {visibility} note."),
            json!({ "scope": "shop", "visibility": visibility, "access_list": list }),
        );
    }
    eve.store_with("Eve's note.", json!({ "scope": "shop", "visibility": "published" }));
    [alice, bob, eve]
}

#[test]
fn forgetting_by_filter_takes_only_the_callers_matching_memories() {
    let app = App::hosted();
    let [alice, bob, _] = app.alice_bob_and_eve();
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
    eventually("both fail for good", || {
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
fn a_source_is_forgotten_by_the_name_that_it_was_given() {
    let home = Home::with_database(&[]);
    let address = format!("https://example.com/doc?token={}", "Zq7".repeat(8));
    std::fs::write(home.path("gone.md"), "A note.").unwrap();
    home.cg(&["store", "-f", "gone.md"]);
    home.cg(&["store", "A page.", "--source", &address]);
    std::fs::remove_file(home.path("gone.md")).unwrap();
    assert_eq!(["gone.md", &address].map(|it| home.json(&["forget", "--source", it])["deleted"].clone()), [1, 1]);
}

#[test]
fn a_bare_uri_scheme_does_not_match_the_sources_under_it() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    for source in ["tool://", "tool://notes/lab"] {
        alice.store_with(&format!("From {source}"), json!({ "source_uri": source }));
    }
    alice.post("/v1/memories/forget", json!({ "source_uri": "tool://" })).ok();
    assert_eq!(texts(&alice), "From tool://notes/lab");
}

#[test]
fn a_folder_as_a_source_matches_everything_under_it() {
    let app = App::hosted();
    let home = app.shell(&app.agent("alice", "acme"));
    home.write("notes/rent.md", "Casimir owes rent.");
    home.write("notes/old/keys.csv", "text\nCasimir has the spare key.\n");
    home.write("notes-2024/choir.md", "Casimir sings.");
    home.cg(&["import", "notes", "notes-2024"]);
    let count = |args: &[&str]| home.json(args).as_array().unwrap().len();
    assert_eq!(count(&["memories", "--source", "notes"]), 2);
    assert_eq!(count(&["recall", "Casimir", "--source", "notes/"]), 2);
    fs::remove_dir_all(home.path("notes")).unwrap();
    assert_eq!(home.cg(&["forget", "--source", "notes"]), "Deleted 2 memories.\n");
}

#[test]
fn a_url_matches_the_pages_under_it_only_if_it_ends_in_a_slash() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    for page in ["team", "team/rota"] {
        alice.store_with("A page.", json!({ "source_uri": format!("https://wiki.example.test/{page}") }));
    }
    let matched = |source| {
        alice.post("/v1/memories/forget", json!({ "source_uri": source, "dry_run": true })).ok()["matched"].clone()
    };
    assert_eq!(["https://wiki.example.test/team", "https://wiki.example.test/team/"].map(matched), [1, 2]);
}

#[test]
fn a_forget_takes_the_questions_of_saved_packs_in_its_scope() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    for (scope, query) in [("users/dana/health", "Has Dana had measles?"), ("users/danae", "Does Danae like figs?")] {
        alice.post("/v1/context/compile", json!({ "query": query, "scope": scope })).ok();
    }
    assert_eq!(alice.post("/v1/memories/forget", json!({ "scope": "users/dana" })).ok()["pack_questions"], 1);
    assert_eq!(["measles", "users/dana/", "figs"].map(|text| app.sql().tables_holding(text).len()), [0, 0, 1]);
}

#[test]
fn deleting_a_memory_deletes_the_question_of_a_pack_that_held_it() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let id = alice.store("Casimir rents the flat.");
    alice.pack("Which flat does Casimir rent?", 200);
    alice.delete(&format!("/v1/memories/{id}")).ok();
    assert_eq!(app.sql().tables_holding("casimir"), [""; 0]);
}

#[test]
fn a_forget_counts_readable_matches_that_the_caller_may_not_delete() {
    let app = App::hosted();
    let [alice, ..] = with_others_memories(&app);
    let said = "Nothing of yours matches, so nothing was deleted.\nYou can read 3 matching memories by others that you may \
        not delete. An admin's --include-teammates takes those that are open to the org.\n";
    assert_eq!(app.shell(&alice).cg(&["forget", "--scope", "shop"]), said);
}

#[test]
fn a_manager_can_also_forget_what_teammates_have_opened_to_the_org() {
    let app = App::hosted();
    let [alice, bob, _] = with_others_memories(&app);
    let forgotten = alice.post("/v1/memories/forget", json!({ "scope": "shop", "include_teammates": true })).ok();
    assert_eq!(forgotten["not_deletable"], 2);
    assert_eq!(texts(&bob), "Eve's note.\nBob's shared note.\nBob's private note.");
}

#[test]
fn forgetting_teammates_memories_needs_the_manage_scope() {
    let app = App::hosted();
    let member = app.agent("alice", "acme").with_key(json!({ "scopes": ["read", "write"] }));
    assert_eq!(member.post("/v1/memories/forget", json!({ "scope": "shop", "include_teammates": true })).status, 403);
}

#[test]
fn a_scope_with_an_empty_segment_is_refused_on_every_route() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let question = json!({ "query": "address", "scope": "users/" });
    let replies = [
        alice.post("/v1/memories/forget", json!({ "scope": "users/" })),
        alice.post("/v1/memory/recall", question.clone()),
        alice.post("/v1/context/compile", question),
        alice.post("/v1/watch", json!({ "pattern": { "scope": ["users/"] } })),
        alice.get("/v1/memories?scope=users/"),
    ];
    for reply in replies {
        assert!(reply.problem().contains("`scope` has an empty segment"), "{}", reply.problem());
    }
}

#[test]
fn a_blank_filter_is_refused_on_the_command_line() {
    let app = App::hosted();
    let home = app.shell(&app.agent("alice", "acme"));
    for filter in ["--scope", "--source", "--since", "--until"] {
        assert!(home.run(&["forget", filter, " "]).err.contains("must not be blank"), "{filter}");
    }
}
