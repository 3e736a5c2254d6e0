//! Importing documents, and importing them again.

use std::fs;

use serde_json::json;

use super::fixtures::{contents, import, write};
use crate::support::{App, Home};

#[test]
fn a_folder_comes_in_by_section_and_a_second_run_takes_only_what_changed() {
    let app = App::hosted();
    let [alice, bob, _] = app.cast();
    alice.patch(&format!("/v1/agents/{}/defaults", alice.id), json!({ "default_visibility": "org" })).ok();
    let home = Home::new(&[("CG_SERVER_URL", &app.url), ("CG_AGENT_KEY", &alice.key)]);
    write(
        &home,
        "notes/ops.md",
        "# Ops\n\n## Backups\n\nThey run at night.\n\n## Pagers\n\nThey are loud.\n\n## Keys\n\nThey rotate.\n",
    );
    write(&home, "notes/deep/plain.txt", "Lunch is at noon.");
    write(&home, "notes/.gitignore", "build/\n");
    write(&home, "notes/build/out.md", "Ignored.");
    write(&home, "notes/logo.png", b"\x89PNG\0\0");
    write(&home, "notes/package.json", r#"{"name": "shop", "version": "1.0.0"}"#);
    write(&home, "notes/deploy/SKILL.md", "---\nname: deploy\ndescription: Ship it.\n---\nRun the pipeline.\n");
    assert_eq!((import(&home, &["notes", "--dry-run"]), contents(&home, "").len()), ([5, 0, 0, 0], 0));
    let totals = home.json(&["import", "notes"]);
    assert_eq!(json!([totals["added"], totals["binary_files"], totals["other_files"]]), json!([5, 1, 1]));
    let hit = home.json(&["recall", "when do backups run"])[0].clone();
    assert!(
        hit["source_uri"].as_str().unwrap().ends_with("notes/ops.md") && hit["source_label"] == "Ops > Backups",
        "{hit}"
    );
    assert_eq!(
        (bob.recall("backups").len(), &home.json(&["skills", "show", "deploy"])["status"]),
        (0, &json!("drafted"))
    );

    assert_eq!(import(&home, &["notes"]), [0, 0, 5, 0]);
    write(
        &home,
        "notes/ops.md",
        "# Ops\r\n\r\n## Alarms\r\n\r\nThey ring.\r\n\r\n## Backups\r\n\r\nThey run at dawn.\r\n\r\n## Keys\r\n\r\nThey rotate.\r\n",
    );
    assert_eq!(import(&home, &["notes"]), [1, 1, 3, 1]);
    assert!(!contents(&home, "").concat().contains("night") && alice.recall("pagers").is_empty());
    assert_eq!((import(&home, &["notes", "--visibility", "org"]), bob.recall("dawn").len()), ([0, 5, 0, 0], 1));

    home.cg(&["memories", "access", &alice.recall("noon")[0], "--price", "1", "--description", "Meals"]);
    write(&home, "notes/deep/plain.txt", "Lunch is at one.");
    assert_eq!(import(&home, &["notes"]), [0, 1, 4, 0]);
    assert_eq!(alice.get(&format!("/v1/memories/{}", alice.recall("lunch")[0])).ok()["description"], "Meals");

    let long: String = (0..6_000).map(|it| format!("## Bay {it}\n\nIt holds crate {it}.\n\n")).collect();
    write(&home, "long.md", &long);
    assert_eq!([import(&home, &["long.md"]), import(&home, &["long.md"])], [[6_000, 0, 0, 0], [0, 0, 6_000, 0]]);
}

#[test]
fn a_second_import_never_widens_or_brings_back_what_was_held_back() {
    let app = App::hosted();
    let [alice, bob, _] = app.cast();
    let home = Home::new(&[("CG_SERVER_URL", &app.url), ("CG_AGENT_KEY", &alice.key)]);
    let notes = "## Notes\nThe salary is high.\n## Notes\nLunch is late.\n## Plans\nThe merger is near.\n";
    write(&home, "a.md", format!("{notes}## Keys\nUnder the mat."));
    import(&home, &["a.md", "--visibility", "org"]);
    home.cg(&["memories", "access", &alice.recall("salary")[0], "--visibility", "private"]);
    home.cg(&["memories", "hide", &alice.recall("merger")[0]]);
    write(&home, "a.md", format!("---\ntags: [x]\n---\n## Notes\nFirst.\n{notes}## Keys\nIn the safe."));
    import(&home, &["a.md"]);
    let seen = bob.get("/v1/memories?include_inactive=true").text;
    assert!(
        seen.contains("safe")
            && !seen.contains("salary")
            && !seen.contains("the mat")
            && alice.recall("merger").is_empty(),
        "{seen}"
    );

    write(&home, "s/SKILL.md", "---\rname: s\rdescription: Look.\rallowed-tools: Read\r---\rOnly look.");
    import(&home, &["s"]);
    home.cg(&["skills", "validate", "s"]);
    home.cg(&["skills", "export", "--out", "out"]);
    home.cg(&["skills", "export", "--out", "out", "--scope", "other"]);
    assert_eq!(
        fs::read_to_string(home.path("out/s/SKILL.md")).unwrap(),
        "---\nname: s\ndescription: Look.\nallowed-tools: Read\n---\n\nOnly look.\n"
    );

    let lines = [
        json!({ "text": "Hello", "type": "note", "sessionId": "a" }),
        json!({ "function": "Engineer", "notes": "Owns billing" }),
        json!({ "data": "x", "tools": ["a"], "text": "Approved" }),
        json!({ "text": "Approved", "who": "b" }),
    ];
    write(&home, "odd.jsonl", lines.map(|it| it.to_string()).join("\n"));
    assert_eq!(
        (import(&home, &["odd.jsonl"])[0], &home.json(&["forget", "--source", "odd.jsonl"])["deleted"]),
        (4, &json!(4))
    );
    for text in ["Monday", "Tuesday"] {
        let ran = crate::support::Ran::of(
            home.command(&["import", "-"]),
            json!({ "id": 1, "text": text }).to_string().as_bytes(),
        );
        assert_eq!(ran.out, "1 memory added.\n");
    }
}

#[test]
fn a_section_keeps_its_readers_and_stays_hidden_however_it_grows_or_is_shared() {
    let app = App::hosted();
    let [alice, bob, _] = app.cast();
    let home = Home::new(&[("CG_SERVER_URL", &app.url), ("CG_AGENT_KEY", &alice.key)]);
    let save = |more: &str, namesake: &str| {
        let text = format!(
            "## Pay\nThe salary is high.\n{more}\n## Food\nLunch is late.\n{more}\n## Plans\nThe merger is near.\n"
        );
        write(&home, "a.md", text + namesake);
    };
    save("", "");
    write(
        &home,
        "cites.jsonl",
        json!({ "text": "A chunk.", "source": home.path("a.md").canonicalize().unwrap() }).to_string(),
    );
    assert_eq!([import(&home, &["cites.jsonl"]), import(&home, &["a.md"])], [[1, 0, 0, 0], [3, 0, 0, 0]]);
    ["salary", "merger"].iter().for_each(|it| drop(home.cg(&["memories", "hide", &alice.recall(it)[0]])));
    assert_eq!(import(&home, &["a.md", "--visibility", "org"]), [0, 1, 2, 0]);

    home.cg(&["memories", "access", &alice.recall("lunch")[0], "--description", "Meals"]);
    save(&"More on this.\n\n".repeat(500), "## Plans\nA picnic.\n");
    assert_eq!(import(&home, &["a.md", "--tag", "later"]), [1, 3, 2, 1]);
    assert_eq!(bob.get(&format!("/v1/memories/{}", bob.recall("lunch")[0])).ok()["description"], "Meals");
    assert_eq!(import(&home, &["a.md", "--tag", "later", "--visibility", "org"]), [0, 2, 4, 0]);
    let seen = bob.get("/v1/memories?include_inactive=true").text;
    assert!(seen.contains("picnic") && !seen.contains("salary") && !seen.contains("merger"), "{seen}");
    assert!(alice.recall("salary merger").is_empty());

    write(&home, "a.md", "## Pay\nIt is fair.");
    import(&home, &["a.md"]);
    assert!(bob.recall("lunch picnic").is_empty() && !bob.get("/v1/memories").text.contains("More on this"));
}
