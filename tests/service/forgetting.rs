//! A forget takes what the user meant, and no import brings it back.

use std::fs;

use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{ADMIN_KEY, Agent, App, Home, each, send};

const LAB: &str = "# Door\n\nThe door code of the lab is 4417.\n\n# Hours\n\nIt opens at nine.\n";

fn write(home: &Home, name: &str, content: &str) {
    fs::create_dir_all(home.path(name).parent().unwrap()).unwrap();
    fs::write(home.path(name), content).unwrap();
}

fn texts(agent: &Agent) -> String {
    each(&agent.get("/v1/memories?include_inactive=true").ok(), "/content").join("\n")
}

/// Alice has imported the folder `notes`, and deleted the section with the door code.
fn with_a_deleted_section(app: &App) -> (Agent, Home) {
    let alice = app.agent("alice", "acme");
    let home = app.shell(&alice);
    write(&home, "notes/lab.md", LAB);
    home.cg(&["import", "notes"]);
    home.cg(&["forget", &alice.recall("door code")[0]]);
    (alice, home)
}

#[test]
fn an_import_says_what_it_leaves_out() {
    let app = App::hosted();
    let (_, home) = with_a_deleted_section(&app);
    let ran = home.run(&["import", "notes"]);
    let said = ran.out + &ran.err;
    assert!(said.contains("Left out 1 memory that you had deleted. --restore-deleted brings that back."), "{said}");
    assert!(said.contains("notes/lab.md: Door"), "{said}");
    assert_eq!(app.sql().tables_holding("lab is 4417"), [""; 0]);
}

#[test]
fn a_deleted_section_stays_out_however_its_file_has_changed() {
    let app = App::hosted();
    let (alice, home) = with_a_deleted_section(&app);
    let changes = [
        ("notes/lab.md", LAB.replace("4417.", "4417, for now.")),
        ("notes/lab.md", LAB.replace("# Door\n", "# Entrance\n\nUse the side door.\n")),
        ("notes/moved/lab.md", LAB.replace('\n', "\r\n")),
    ];
    for (name, content) in changes {
        write(&home, name, &content);
        home.cg(&["import", "notes"]);
        assert!(!texts(&alice).contains("lab is 4417"), "{content}");
    }
}

#[test]
fn a_deleted_section_takes_what_earlier_imports_had_of_it() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let home = app.shell(&alice);
    let long = format!("# Door\n\n{}\n\nThe old code is 4417.\n", "It is a heavy door. ".repeat(1_000));
    for content in [long.as_str(), "# Door\n\nThe door code is 9921.\n"] {
        write(&home, "notes/lab.md", content);
        home.cg(&["import", "notes"]);
    }
    home.cg(&["forget", &alice.recall("door code")[0]]);
    assert_eq!(texts(&alice), "");
}

#[test]
fn a_scheme_is_no_folder() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    for source in ["tool://", "tool://notes/lab"] {
        alice.store_with(&format!("From {source}"), json!({ "source_uri": source }));
    }
    alice.post("/v1/memories/forget", json!({ "source_uri": "tool://" })).ok();
    assert_eq!(texts(&alice), "From tool://notes/lab");
}

#[test]
fn a_deleted_section_stays_out_of_another_scope() {
    let app = App::hosted();
    let (_, home) = with_a_deleted_section(&app);
    assert_eq!(home.json(&["import", "notes", "--scope", "elsewhere"])["left_out"], 1);
}

#[test]
fn what_is_restored_on_request_follows_its_file_again() {
    let app = App::hosted();
    let (alice, home) = with_a_deleted_section(&app);
    home.cg(&["import", "notes", "--restore-deleted"]);
    write(&home, "notes/lab.md", &LAB.replace("4417", "9921"));
    assert_eq!(home.json(&["import", "notes"])["updated"], 1);
    assert!(texts(&alice).contains("9921"));
}

#[test]
fn a_deleted_record_stays_out_and_another_users_like_it_comes_in() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let record = |id, user| json!({ "id": id, "user_id": user, "memory": "Prefers to be contacted by email." });
    let import = |records: Value| alice.post("/v1/import", json!({ "records": records })).ok();
    import(json!([record(1, "dana")]));
    alice.post("/v1/memories/forget", json!({ "scope": "dana" })).ok();
    let intake = import(json!([record(1, "dana"), record(2, "eli")]));
    assert_eq!(intake["left_out"], 1);
    assert_eq!(each(&alice.get("/v1/memories").ok(), "/scope"), ["eli"]);
}

#[test]
fn a_deleted_section_stays_out_on_the_instance_that_the_org_moves_to() {
    let app = App::hosted();
    let (alice, mut home) = with_a_deleted_section(&app);
    let next = App::hosted();
    let export = alice.get("/v1/export").text;
    send(next.request(Method::POST, "/v1/admin/import").header("X-Admin-Key", ADMIN_KEY).body(export)).ok();
    home.set(&[("CG_SERVER_URL", &next.url)]);
    assert_eq!(home.json(&["import", "notes"])["left_out"], 1);
}

#[test]
fn a_folder_means_everything_under_it_in_lists_recall_and_forget() {
    let app = App::hosted();
    let home = app.shell(&app.agent("alice", "acme"));
    write(&home, "notes/rent.md", "Casimir owes rent.");
    write(&home, "notes/old/keys.csv", "text\nCasimir has the spare key.\n");
    write(&home, "notes-2024/choir.md", "Casimir sings.");
    home.cg(&["import", "notes", "notes-2024"]);
    let count = |args: &[&str]| home.json(args).as_array().unwrap().len();
    assert_eq!(count(&["memories", "--source", "notes"]), 2);
    assert_eq!(count(&["recall", "Casimir", "--source", "notes/"]), 2);
    fs::remove_dir_all(home.path("notes")).unwrap();
    assert_eq!(home.cg(&["forget", "--source", "notes"]), "Deleted 2 memories.\n");
}

#[test]
fn the_pages_under_an_address_stay_unless_it_ends_in_a_slash() {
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
fn a_packs_question_goes_with_the_memory_that_answered_it() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let id = alice.store("Casimir rents the flat.");
    alice.pack("Which flat does Casimir rent?", 200);
    alice.delete(&format!("/v1/memories/{id}")).ok();
    assert_eq!(app.sql().tables_holding("casimir"), [""; 0]);
}

/// In the scope `shop`: Bob's memories of each visibility, and one that Eve has published.
fn with_others_memories(app: &App) -> [Agent; 3] {
    let [alice, bob, eve] = app.cast();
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
fn a_forget_counts_what_the_caller_can_read_and_may_not_delete() {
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
fn teammates_memories_need_the_scope_manage() {
    let app = App::hosted();
    let member = app.agent("alice", "acme").with_key(json!({ "scopes": ["read", "write"] }));
    assert_eq!(member.post("/v1/memories/forget", json!({ "scope": "shop", "include_teammates": true })).status, 403);
}

#[test]
fn a_scope_with_an_empty_segment_is_refused_by_reads_and_forgets() {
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
