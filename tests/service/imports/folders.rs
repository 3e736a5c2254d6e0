//! Importing documents, and importing them again.

use std::fs;

use serde_json::json;

use super::fixtures::{contents, import};
use crate::support::{Agent, App, Home};

/// Alice's command line, beside a folder `notes` with five sections and three files to skip. Also Alice and Bob.
fn with_notes(app: &App) -> (Home, Agent, Agent) {
    let [alice, bob, _] = app.alice_bob_and_eve();
    alice.patch(&format!("/v1/agents/{}/defaults", alice.id), json!({ "default_visibility": "org" })).ok();
    let home = app.shell(&alice);
    home.write(
        "notes/ops.md",
        "# Ops\n\n## Backups\n\nThey run at night.\n\n## Pagers\n\nThey are loud.\n\n## Keys\n\nThey rotate.\n",
    );
    home.write("notes/deep/plain.txt", "Lunch is at noon.");
    home.write("notes/.gitignore", "build/\n");
    home.write("notes/build/out.md", "Ignored.");
    home.write("notes/logo.png", b"\x89PNG\0\0");
    home.write("notes/package.json", r#"{"name": "shop", "version": "1.0.0"}"#);
    home.write("notes/deploy/SKILL.md", "---\nname: deploy\ndescription: Ship it.\n---\nRun the pipeline.\n");
    (home, alice, bob)
}

#[test]
fn a_folder_is_imported_by_section() {
    let app = App::hosted();
    let (home, _, bob) = with_notes(&app);
    assert_eq!(import(&home, &["notes", "--dry-run"]), [5, 0, 0, 0]);
    assert_eq!(contents(&home, "").len(), 0);
    let totals = home.json(&["import", "notes"]);
    assert_eq!(totals["added"], 5);
    assert_eq!(totals["binary_files"], 1);
    assert_eq!(totals["other_files"], 1);
    let hit = home.json(&["recall", "when do backups run"])[0].clone();
    assert!(hit["source_uri"].as_str().unwrap().ends_with("notes/ops.md"), "{hit}");
    assert_eq!(hit["source_label"], "Ops > Backups", "{hit}");
    assert_eq!(bob.recall("backups").len(), 0);
    assert_eq!(home.json(&["skills", "show", "deploy"])["status"], "drafted");
}

#[test]
fn a_second_import_takes_only_what_changed() {
    let app = App::hosted();
    let (home, alice, bob) = with_notes(&app);
    import(&home, &["notes"]);
    assert_eq!(import(&home, &["notes"]), [0, 0, 5, 0]);
    home.write("notes/ops.md",
        "# Ops\r\n\r\n## Alarms\r\n\r\nThey ring.\r\n\r\n## Backups\r\n\r\nThey run at dawn.\r\n\r\n## Keys\r\n\r\nThey rotate.\r\n",
    );
    assert_eq!(import(&home, &["notes"]), [1, 1, 3, 1]);
    assert!(!contents(&home, "").concat().contains("night"));
    assert!(alice.recall("pagers").is_empty());
    assert_eq!(import(&home, &["notes", "--visibility", "org"]), [0, 5, 0, 0]);
    assert_eq!(bob.recall("dawn").len(), 1);

    home.cg(&["memories", "access", &alice.recall("noon")[0], "--price", "1", "--description", "Meals"]);
    home.write("notes/deep/plain.txt", "Lunch is at one.");
    assert_eq!(import(&home, &["notes"]), [0, 1, 4, 0]);
    assert_eq!(alice.get(&format!("/v1/memories/{}", alice.recall("lunch")[0])).ok()["description"], "Meals");
}

#[test]
fn a_file_of_six_thousand_sections_is_imported_once() {
    let app = App::hosted();
    let home = app.shell(&app.agent("alice", "acme"));
    let long: String = (0..6_000).map(|it| format!("## Bay {it}\n\nIt holds crate {it}.\n\n")).collect();
    home.write("long.md", &long);
    assert_eq!(import(&home, &["long.md"]), [6_000, 0, 0, 0]);
    assert_eq!(import(&home, &["long.md"]), [0, 0, 6_000, 0]);
}

#[test]
fn a_second_import_never_reopens_a_private_or_hidden_section() {
    let app = App::hosted();
    let [alice, bob, _] = app.alice_bob_and_eve();
    let home = app.shell(&alice);
    let notes = "## Notes\nThe salary is high.\n## Notes\nLunch is late.\n## Plans\nThe merger is near.\n";
    home.write("a.md", format!("{notes}## Keys\nUnder the mat."));
    import(&home, &["a.md", "--visibility", "org"]);
    home.cg(&["memories", "access", &alice.recall("salary")[0], "--visibility", "private"]);
    home.cg(&["memories", "hide", &alice.recall("merger")[0]]);
    home.write("a.md", format!("---\ntags: [x]\n---\n## Notes\nFirst.\n{notes}## Keys\nIn the safe."));
    import(&home, &["a.md"]);
    let seen = bob.get("/v1/memories?include_inactive=true").text;
    assert!(seen.contains("safe"), "{seen}");
    assert!(!seen.contains("salary"), "{seen}");
    assert!(!seen.contains("the mat"), "{seen}");
    assert!(alice.recall("merger").is_empty(), "{seen}");
}

#[test]
fn an_imported_skill_is_exported_with_its_front_matter() {
    let app = App::hosted();
    let [alice, ..] = app.alice_bob_and_eve();
    let home = app.shell(&alice);
    home.write("s/SKILL.md", "---\rname: s\rdescription: Look.\rallowed-tools: Read\r---\rOnly look.");
    import(&home, &["s"]);
    home.cg(&["skills", "validate", "s"]);
    home.cg(&["skills", "export", "--out", "out"]);
    home.cg(&["skills", "export", "--out", "out", "--scope", "other"]);
    assert_eq!(
        fs::read_to_string(home.path("out/s/SKILL.md")).unwrap(),
        "---\nname: s\ndescription: Look.\nallowed-tools: Read\n---\n\nOnly look.\n"
    );
}

#[test]
fn a_section_keeps_its_access_or_hidden_status_however_its_file_changes() {
    let app = App::hosted();
    let [alice, bob, _] = app.alice_bob_and_eve();
    let home = app.shell(&alice);
    let save = |more: &str, namesake: &str| {
        let text = format!(
            "## Pay\nThe salary is high.\n{more}\n## Food\nLunch is late.\n{more}\n## Plans\nThe merger is near.\n"
        );
        home.write("a.md", text + namesake);
    };
    save("", "");
    home.write(
        "cites.jsonl",
        json!({ "text": "A chunk.", "source": home.path("a.md").canonicalize().unwrap() }).to_string(),
    );
    assert_eq!(import(&home, &["cites.jsonl"]), [1, 0, 0, 0]);
    assert_eq!(import(&home, &["a.md"]), [3, 0, 0, 0]);
    ["salary", "merger"].iter().for_each(|it| drop(home.cg(&["memories", "hide", &alice.recall(it)[0]])));
    assert_eq!(import(&home, &["a.md", "--visibility", "org"]), [0, 1, 2, 0]);

    home.cg(&["memories", "access", &alice.recall("lunch")[0], "--description", "Meals"]);
    save(&"More on this.\n\n".repeat(500), "## Plans\nA picnic.\n");
    assert_eq!(import(&home, &["a.md", "--tag", "later"]), [1, 3, 2, 1]);
    assert_eq!(bob.get(&format!("/v1/memories/{}", bob.recall("lunch")[0])).ok()["description"], "Meals");
    assert_eq!(import(&home, &["a.md", "--tag", "later", "--visibility", "org"]), [0, 2, 4, 0]);
    let seen = bob.get("/v1/memories?include_inactive=true").text;
    assert!(seen.contains("picnic"), "{seen}");
    assert!(!seen.contains("salary"), "{seen}");
    assert!(!seen.contains("merger"), "{seen}");
    assert!(alice.recall("salary merger").is_empty());

    home.write("a.md", "## Pay\nIt is fair.");
    import(&home, &["a.md"]);
    assert!(bob.recall("lunch picnic").is_empty());
    assert!(!bob.get("/v1/memories").text.contains("More on this"));
}
