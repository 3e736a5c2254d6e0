//! An import does not bring back what was deleted.

use serde_json::{Value, json};

use crate::support::{Agent, App, Home, each, memories::texts};

const LAB: &str = "# Door\n\nThe door code of the lab is 4417.\n\n# Hours\n\nIt opens at nine.\n";

/// Alice has imported the folder `notes`, and deleted the section with the door code.
fn with_a_deleted_section(app: &App) -> (Agent, Home) {
    let alice = app.agent("alice", "acme");
    let home = app.shell(&alice);
    home.write("notes/lab.md", LAB);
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
        home.write(name, &content);
        home.cg(&["import", "notes"]);
        assert!(!texts(&alice).contains("lab is 4417"), "{content}");
    }
}

#[test]
fn deleting_a_section_deletes_its_versions_from_earlier_imports() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let home = app.shell(&alice);
    let long = format!("# Door\n\n{}\n\nThe old code is 4417.\n", "It is a heavy door. ".repeat(1_000));
    for content in [long.as_str(), "# Door\n\nThe door code is 9921.\n"] {
        home.write("notes/lab.md", content);
        home.cg(&["import", "notes"]);
    }
    home.cg(&["forget", &alice.recall("door code")[0]]);
    assert_eq!(texts(&alice), "");
}

#[test]
fn a_deleted_section_stays_out_of_another_scope() {
    let app = App::hosted();
    let (_, home) = with_a_deleted_section(&app);
    assert_eq!(home.json(&["import", "notes", "--scope", "elsewhere"])["left_out"], 1);
}

#[test]
fn a_restored_section_is_updated_by_later_imports() {
    let app = App::hosted();
    let (alice, home) = with_a_deleted_section(&app);
    home.cg(&["import", "notes", "--restore-deleted"]);
    home.write("notes/lab.md", LAB.replace("4417", "9921"));
    assert_eq!(home.json(&["import", "notes"])["updated"], 1);
    assert!(texts(&alice).contains("9921"));
}

#[test]
fn a_deleted_record_does_not_block_another_users_equal_one() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let record = |id, user| json!({ "id": id, "user_id": user, "memory": "Prefers to be contacted by email." });
    let import = |records: Value| alice.post("/v1/import", json!({ "records": records })).ok();
    import(json!([record(1, "dana")]));
    alice.post("/v1/memories/forget", json!({ "user_id": "dana", "since": "2000-01-01" })).ok();
    let intake = import(json!([record(1, "dana"), record(2, "eli")]));
    assert_eq!(intake["left_out"], 1);
    assert_eq!(each(&alice.get("/v1/memories?all_users=true").ok(), "/user_id"), ["eli"]);
}

#[test]
fn a_deleted_section_stays_out_on_the_instance_that_the_org_moves_to() {
    let app = App::hosted();
    let (alice, mut home) = with_a_deleted_section(&app);
    let next = App::hosted();
    let export = alice.get("/v1/export").text;
    next.import_org(export, "").ok();
    home.set(&[("CG_SERVER_URL", &next.url)]);
    assert_eq!(home.json(&["import", "notes"])["left_out"], 1);
}
