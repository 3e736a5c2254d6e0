//! `cg import` of other systems' files.

use std::fs;

use serde_json::{Value, json};

use crate::support::{App, Home, each};

fn write(home: &Home, name: &str, bytes: impl AsRef<[u8]>) {
    fs::create_dir_all(home.path(name).parent().unwrap()).unwrap();
    fs::write(home.path(name), bytes).unwrap();
}

/// Added, updated, unchanged and archived.
#[track_caller]
fn import(home: &Home, args: &[&str]) -> [u64; 4] {
    let totals = home.json(&[&["import"], args].concat());
    ["added", "updated", "unchanged", "archived"].map(|it| totals[it].as_u64().unwrap())
}

fn contents(home: &Home, scope: &str) -> Vec<String> {
    let mut all = each(&home.json(&["memories", "--scope", scope, "-n", "1000"]), "/content");
    all.sort();
    all
}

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

#[test]
fn no_record_is_lost_doubled_or_misread_in_silence() {
    let home = Home::with_database(&[]);
    write(&home, "rows.csv", "text,tags\nTea,crm\nTea,shop\nMilk,\n");
    assert_eq!(
        [import(&home, &["rows.csv"]), import(&home, &["rows.csv", "--tag", "crm"])],
        [[3, 0, 0, 0], [0, 2, 1, 0]]
    );
    write(&home, "noted.json", r#"{"note": "Of March", "memories": [{"text": "One"}, {"text": "Two"}, {"text": ""}]}"#);
    assert_eq!(home.run(&["import", "noted.json", "--scope", "noted"]).code, 1);
    assert_eq!(contents(&home, "noted"), ["Of March", "One", "Two"]);
    write(&home, "nested.jsonl", r#"{"text": "A ticket", "items": [{"note": "Wrap it"}]}"#);
    write(&home, "dated.csv", "Exported,2024-03-01\nkind,text,line1\nnote,It is late,x\n");
    import(&home, &["nested.jsonl", "dated.csv", "--scope", "whole"]);
    assert_eq!(contents(&home, "whole"), ["A ticket", "It is late"]);
    write(&home, "trace.jsonl", r#"{"type": "run", "sessionId": "s", "input": "Deploy", "output": "Done"}"#);
    assert_eq!(import(&home, &["trace.jsonl"])[0], 1);

    let unclear = [
        ("cell.csv", "name,type,line 1\nPlan,document,Big\nHiring,memo,We hire\n", "line 1"),
        ("named.csv", "Document,Q3 log\nid,text\n1,It is up\n2,It is down\n", "text"),
        ("title.csv", "Notes,\nName,About\nPlan,It is big\nHiring,We hire\n", "about"),
        (
            "chat.jsonl",
            &["Tea", "Milk"]
                .map(|it| json!({ "type": "user", "sessionId": "s", "message": it }).to_string())
                .join("\n"),
            "message",
        ),
    ];
    for (name, text, field) in unclear {
        write(&home, name, text);
        let ran = home.run(&["import", name]);
        assert_eq!((ran.code, ran.out.as_str()), (1, "0 memories added.\n"), "{name}");
        assert_eq!(import(&home, &[name, "--content-field", field])[0], 2, "{name}");
    }

    write(&home, "folder/sparse.csv", format!("name,notes\n{}Ann,Likes bees\n", "Bo,\n".repeat(30)));
    write(&home, "folder/late.jsonl", "{\"text\":\n{\"text\": \"Fine\"}");
    write(&home, "folder/cell.csv", unclear[0].1);
    let ran = home.run(&["import", "folder"]);
    assert!(ran.err.contains("cell.csv:1: it is unclear which row"), "{ran:?}");
    assert!(ran.out == "2 memories added.\n" && ran.err.contains("late.jsonl:1: this is not JSON"), "{ran:?}");
}

#[test]
fn records_read_the_same_however_they_were_saved() {
    let home = Home::with_database(&[]);
    let utf16: Vec<u8> = "\u{feff}Text\tDate\r\nCafé, open\t25.03.2024\r\nShut\t04.03.2024\r\n"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let records = [
        json!({ "memory": "Café, open", "created_at": "2024-03-25" }),
        json!({ "page_content": "Shut", "date": 1_709_510_400 }),
    ];
    let files: [(&str, Vec<u8>); 7] = [
        ("plain.csv", "content,date\n\"Café, open\",2024-03-25\nShut,2024-03-04\n".into()),
        (
            "excel.csv",
            "\u{feff}Our notes;\r\n;\r\nContent ;Created At\r\nCafé, open;3/25/2024\r\n;\r\nShut;3/4/2024".into(),
        ),
        ("wide.tsv", utf16),
        ("lines.jsonl", format!("\u{feff}{}\r\n\r\n{}", records[0], records[1]).into()),
        ("list.json", format!("{:#}", json!(records)).into()),
        ("mem0.json", format!("{:#}", json!({ "relations": [], "results": records })).into()),
        ("joined.json", format!("{:#}\n{:#}", records[0], records[1]).into()),
    ];
    for (name, bytes) in files {
        write(&home, name, bytes);
        assert_eq!([(); 2].map(|()| import(&home, &[name, "--scope", name])), [[2, 0, 0, 0], [0, 0, 2, 0]], "{name}");
        let stored = home.json(&["memories", "--scope", name]);
        let read = (
            each(&stored, "/content"),
            Vec::from_iter(each(&stored, "/occurred_at").iter().map(|it| it.split_at(10).0.to_owned())),
        );
        assert_eq!(json!(read), json!([["Shut", "Café, open"], ["2024-03-04", "2024-03-25"]]), "{name}");
    }
}

#[test]
fn a_bad_record_is_reported_with_its_line_and_the_rest_proceed() {
    let home = Home::with_database(&[]);
    let cases: [(&str, &[u8], &[&str], u64); 6] = [
        ("a.jsonl", b"{\"id\":1,\"text\":\"One\"}\n{\"text\":\n{\"id\":1,\"text\":\"Other\"}\n{\"text\":\"\\u0000\"}\n{\"colour\":1}\n{\"text\":\"Two\"}", &["2: this is not JSON", "3: `id` is that of an earlier", "4: this record holds the NUL", "5: this record has no text"], 2),
        ("b.json", b"[\n{\"text\": \"Three\"},\n{\"text\": \"Four\",\n\"date\": \"soon\"},\n{\"text\": }]", &["5: this is not JSON", "3: `date` is no date"], 1),
        ("c.csv", b"text,date\nFive,01/02/2024\nSix,with,commas\nSeven,\nCaf\xe9,\n\"Open,\nEight,\n", &["3: this row has 3 cells", "5: this is not UTF-8", "6: a quote", "2: `date` could be either"], 1),
        ("d.csv", b"remark\nNine\n", &["1: no column is named content"], 0),
        ("e.md", b"Fine.\nCaf\xe9\n", &["2: this is not UTF-8"], 0),
        ("f.csv", b"text,Text\na,b\n", &["1: two columns"], 0),
    ];
    for (name, bytes, problems, added) in cases {
        write(&home, name, bytes);
        let ran = home.run(&["--json", "import", name]);
        assert_eq!(
            (ran.code, serde_json::from_str::<Value>(&ran.out).unwrap()["added"].as_u64()),
            (1, Some(added)),
            "{ran:?}"
        );
        assert!(problems.iter().all(|it| ran.err.contains(&format!("{name}:{it}"))), "{}", ran.err);
    }
    assert_eq!(
        [
            import(&home, &["d.csv", "--content-field", "Remark"])[0],
            import(&home, &["e.md", "--encoding", "latin1"])[0]
        ],
        [1, 1]
    );
}

#[test]
fn users_transcripts_and_sessions_come_in_masked_and_a_trace_goes_with_its_events() {
    let home = Home::with_database(&[]);
    let mem0 = |text: &str| {
        json!([{ "id": "0b6d9c2e-51f1-4c0e-9a57-3f1d7c9e8a10", "memory": text, "user_id": "ana", "metadata": null }])
            .to_string()
    };
    for (text, expected) in [("Likes tea", [1, 0, 0, 0]), ("Likes coffee", [0, 1, 0, 0])] {
        write(&home, &format!("{text}.json"), mem0(text));
        assert_eq!((import(&home, &[&format!("{text}.json")]), contents(&home, "ana")), (expected, vec![text.into()]));
    }
    let turn = |kind: &str, id: &str, content: Value| json!({ "type": kind, "uuid": id, "sessionId": "s", "timestamp": "2026-01-01T10:00:00Z", "message": { "content": content } });
    let lines = [
        json!({ "type": "summary", "leafUuid": "a" }),
        turn("user", "a", json!("Use postgres://app:hunter22@db/shop")),
        turn("assistant", "b", json!([{ "type": "text", "text": "Done." }, { "type": "tool_use", "input": {} }])),
        turn("user", "c", json!([{ "type": "tool_result", "content": "noise" }])),
    ];
    write(&home, "projects/shop/s.jsonl", lines.map(|it| it.to_string()).join("\n"));
    import(&home, &["projects", "--scope", "talk"]);
    assert_eq!(
        contents(&home, "talk"),
        ["Assistant: Done.", "User: Use postgres://app:[REDACTED:url_password]@db/shop"]
    );

    let session =
        home.json(&["session", "start", "--title", "Fix the zeppelin"])["session_id"].as_str().unwrap().to_owned();
    home.cg(&["session", "event", "decision", "Patch it with canvas"]);
    assert_eq!([import(&home, &[&session]), import(&home, &[&session])], [[1, 0, 0, 0], [0, 0, 1, 0]]);
    assert!(contents(&home, "").contains(&"Task: Fix the zeppelin\n\nDecision: Patch it with canvas".into()));
    home.cg(&["session", "erase", "--containing", "canvas"]);
    assert!(!contents(&home, "").concat().contains("canvas"));
}

#[test]
fn two_nodes_importing_at_once_store_each_record_once() {
    let app = App::hosted();
    let node = app.second_node(&[]);
    let alice = app.agent("alice", "acme");
    let body = json!({ "records": Vec::from_iter((0..600).map(|it| json!({ "text": format!("Crate {it}.") }))) });
    let added = std::thread::scope(|scope| {
        [&app.url, &node.url, &app.url]
            .map(|url| scope.spawn(|| alice.at(url).post("/v1/import", body.clone()).ok()["added"].as_u64().unwrap()))
            .map(|it| it.join().unwrap())
    });
    assert_eq!((added.iter().sum::<u64>(), &alice.get("/v1/org").ok()["holdings"]["memories"]), (600, &json!(600)));
}

/// The questions are model-written, and each names the file and the heading that answer it.
#[test]
fn our_own_manual_answers_nine_of_ten_questions_in_its_first_three_hits() {
    let app = App::with(&[("CG_EMBEDDING_MODEL", "")]);
    let home = Home::new(&[("CG_SERVER_URL", &app.url), ("CG_AGENT_KEY", &app.agent("alice", "acme").key)]);
    let root = env!("CARGO_MANIFEST_DIR");
    home.cg(&["import", &format!("{root}/docs")]);
    app.wait_until_indexed();
    home.cg(&["eval", "recall", &format!("{root}/tests/data/manual-questions.csv"), "-k", "3", "--at-least", "0.9"]);
}
