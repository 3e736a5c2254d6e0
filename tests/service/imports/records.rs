//! Importing CSV and JSON records.

use serde_json::{Value, json};

use super::fixtures::{contents, import};
use crate::support::{App, Finished, Home, each};

#[test]
fn records_that_resemble_another_format_are_imported_as_records() {
    let app = App::hosted();
    let [alice, ..] = app.alice_bob_and_eve();
    let home = app.shell(&alice);
    let lines = [
        json!({ "text": "Hello", "type": "note", "sessionId": "a" }),
        json!({ "function": "Engineer", "notes": "Owns billing" }),
        json!({ "data": "x", "tools": ["a"], "text": "Approved" }),
        json!({ "text": "Approved", "who": "b" }),
    ];
    home.write("odd.jsonl", lines.map(|it| it.to_string()).join("\n"));
    assert_eq!(import(&home, &["odd.jsonl"])[0], 4);
    assert_eq!(home.json(&["forget", "--source", "odd.jsonl"])["deleted"], 4);
}

#[test]
fn records_from_standard_input_do_not_replace_each_other() {
    let app = App::hosted();
    let [alice, ..] = app.alice_bob_and_eve();
    let home = app.shell(&alice);
    for text in ["Monday", "Tuesday"] {
        let ran = Finished::of(home.command(&["import", "-"]), json!({ "id": 1, "text": text }).to_string().as_bytes());
        assert_eq!(ran.out, "1 memory added.\n");
    }
}

#[test]
fn no_record_is_silently_lost_or_doubled() {
    let home = Home::with_database(&[]);
    home.write("rows.csv", "text,tags\nTea,crm\nTea,shop\nMilk,\n");
    assert_eq!(import(&home, &["rows.csv"]), [3, 0, 0, 0]);
    assert_eq!(import(&home, &["rows.csv", "--tag", "crm"]), [0, 2, 1, 0]);
    home.write("noted.json", r#"{"note": "Of March", "memories": [{"text": "One"}, {"text": "Two"}, {"text": ""}]}"#);
    assert_eq!(home.run(&["import", "noted.json", "--scope", "noted"]).code, 1);
    assert_eq!(contents(&home, "noted"), ["Of March", "One", "Two"]);
    home.write("nested.jsonl", r#"{"text": "A ticket", "items": [{"note": "Wrap it"}]}"#);
    home.write("dated.csv", "Exported,2024-03-01\nkind,text,line1\nnote,It is late,x\n");
    import(&home, &["nested.jsonl", "dated.csv", "--scope", "whole"]);
    assert_eq!(contents(&home, "whole"), ["A ticket", "It is late"]);
    home.write("trace.jsonl", r#"{"type": "run", "sessionId": "s", "input": "Deploy", "output": "Done"}"#);
    assert_eq!(import(&home, &["trace.jsonl"])[0], 1);
}

#[test]
fn an_ambiguous_file_needs_a_content_field() {
    let home = Home::with_database(&[]);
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
        home.write(name, text);
        let ran = home.run(&["import", name]);
        assert_eq!(ran.code, 1, "{name}");
        assert_eq!(ran.out, "0 memories added.\n", "{name}");
        assert_eq!(import(&home, &[name, "--content-field", field])[0], 2, "{name}");
    }
    home.write("folder/sparse.csv", format!("name,notes\n{}Ann,Likes bees\n", "Bo,\n".repeat(30)));
    home.write("folder/late.jsonl", "{\"text\":\n{\"text\": \"Fine\"}");
    home.write("folder/cell.csv", unclear[0].1);
    let ran = home.run(&["import", "folder"]);
    assert!(ran.err.contains("cell.csv:1: it is unclear which row"), "{ran:?}");
    assert_eq!(ran.out, "2 memories added.\n", "{ran:?}");
    assert!(ran.err.contains("late.jsonl:1: this is not JSON"), "{ran:?}");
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
        home.write(name, bytes);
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
fn a_bad_record_is_reported_with_its_line_while_the_rest_are_imported() {
    let home = Home::with_database(&[]);
    let cases: [(&str, &[u8], &[&str], u64); 5] = [
        ("a.jsonl", b"{\"id\":1,\"text\":\"One\"}\n{\"text\":\n{\"id\":1,\"text\":\"Other\"}\n{\"text\":\"\\u0000\"}\n{\"colour\":1}\n{\"text\":\"Two\"}", &["2: this is not JSON", "3: `id` is that of an earlier", "4: this record holds the NUL", "5: this record has no text"], 2),
        ("b.json", b"[\n{\"text\": \"Three\"},\n{\"text\": \"Four\",\n\"date\": \"soon\"},\n{\"text\": }]", &["5: this is not JSON", "3: `date` is no date"], 1),
        ("c.csv", b"text,date\nFive,01/02/2024\nSix,with,commas\nSeven,\nCaf\xe9,\n\"Open,\nEight,\n", &["3: this row has 3 cells", "5: this is not UTF-8", "6: a quote", "2: `date` could be either"], 1),
        ("e.md", b"Fine.\nCaf\xe9\n", &["2: this is not UTF-8"], 0),
        ("f.csv", b"text,Text\na,b\n", &["1: two columns"], 0),
    ];
    for (name, bytes, problems, added) in cases {
        home.write(name, bytes);
        let ran = home.run(&["--json", "import", name]);
        assert_eq!(ran.code, 1, "{ran:?}");
        assert_eq!(serde_json::from_str::<Value>(&ran.out).unwrap()["added"].as_u64(), Some(added), "{ran:?}");
        assert!(problems.iter().all(|it| ran.err.contains(&format!("{name}:{it}"))), "{}", ran.err);
    }
}

#[test]
fn a_content_field_must_be_a_column() {
    let home = Home::with_database(&[]);
    home.write("d.csv", "remark\nNine\n");
    assert!(home.run(&["import", "d.csv", "--content-field", "Note"]).err.contains("d.csv:1: no column is named"));
    assert_eq!(import(&home, &["d.csv", "--content-field", "Remark"])[0], 1);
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
    assert_eq!(added.iter().sum::<u64>(), 600);
    assert_eq!(alice.get("/v1/org").ok()["holdings"]["memories"], 600);
}
