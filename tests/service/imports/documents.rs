//! Documents, tables, chats and commits.

use std::process::Command;

use serde_json::json;

use super::fixtures::{contents, import};
use crate::support::{Home, each};

/// A PDF with one line of text on each page. An empty line gives a page with no text.
fn pdf(pages: &[&str]) -> Vec<u8> {
    let kids = String::from_iter((0..pages.len()).map(|page| format!("{} 0 R ", 4 + 2 * page)));
    let mut objects = vec![
        "<< /Type /Catalog /Pages 2 0 R >>".to_owned(),
        format!("<< /Type /Pages /Kids [{kids}] /Count {} >>", pages.len()),
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>".to_owned(),
    ];
    for (page, text) in pages.iter().enumerate() {
        let resources = "/MediaBox [0 0 612 792] /Resources << /Font << /F1 3 0 R >> >>";
        objects.push(format!("<< /Type /Page /Parent 2 0 R {resources} /Contents {} 0 R >>", 5 + 2 * page));
        let stream = if text.is_empty() { String::new() } else { format!("BT /F1 11 Tf 72 500 Td ({text}) Tj ET") };
        objects.push(format!("<< /Length {} >>\nstream\n{stream}\nendstream", stream.len()));
    }
    let mut file = "%PDF-1.4\n".to_owned();
    let mut table = format!("xref\n0 {}\n0000000000 65535 f \n", objects.len() + 1);
    for (number, object) in (1..).zip(&objects) {
        table += &format!("{:010} 00000 n \n", file.len());
        file += &format!("{number} 0 obj\n{object}\nendobj\n");
    }
    let trailer = format!("trailer\n<< /Size {} /Root 1 0 R >>\nstartxref\n{}\n%%EOF\n", objects.len() + 1, file.len());
    (file + &table + &trailer).into()
}

#[test]
fn a_pack_cites_the_page_of_a_pdf() {
    let home = Home::with_database(&[]);
    home.write("lease.PDF", pdf(&["The tenant keeps the garden tidy.", "The deposit is three months of rent."]));
    import(&home, &["lease.PDF"]);
    let pack = home.cg(&["pack", "How much is the deposit?"]);
    assert!(pack.contains("lease.PDF, page 2") && pack.contains("three months"), "{pack}");
}

#[test]
fn an_unreadable_document_is_named_with_its_cause_and_the_rest_proceed() {
    let home = Home::with_database(&[]);
    home.write("in/a.docx", "PK not really");
    home.write("in/b.pdf", pdf(&[""]));
    home.write("in/c.pdf", &pdf(&["Cut short."])[..90]);
    home.write("in/d.html", "<p>The lab opens at nine.</p>");
    let ran = home.run(&["import", "in"]);
    assert_eq!((ran.code, contents(&home, "")), (1, vec!["The lab opens at nine.".into()]));
    for problem in ["a.docx: it is damaged", "b.pdf: it ", "c.pdf: it is damaged"] {
        assert!(ran.err.contains(problem), "{}", ran.err);
    }
}

#[test]
fn a_document_that_ends_its_reader_costs_that_one_file() {
    let home = Home::with_database(&[]);
    home.write("in/a.html", "<b><table><tr><td>".repeat(40_000));
    home.write("in/b.html", "<p>The lab opens at nine.</p>");
    home.run(&["import", "in"]);
    assert_eq!(contents(&home, ""), ["The lab opens at nine."]);
}

#[test]
fn a_table_with_no_text_column_is_read_a_row_at_a_time() {
    let home = Home::with_database(&[]);
    home.write("in/rooms.csv", "\u{feff}Room;Seats\r\nHeron;12\r\n;\r\nKestrel;4\r\n");
    import(&home, &["in"]);
    assert_eq!(contents(&home, ""), ["# rooms\n\nRoom: Heron; Seats: 12", "# rooms\n\nRoom: Kestrel; Seats: 4"]);
}

#[test]
fn a_changed_row_takes_the_place_of_the_old_one() {
    let home = Home::with_database(&[]);
    for rows in ["Heron,12\nKestrel,4", "Swift,2\nHeron,14\nKestrel,4"] {
        home.write("rooms.csv", format!("Room,Seats\n{rows}\n"));
        import(&home, &["rooms.csv"]);
    }
    assert_eq!(
        contents(&home, "").iter().map(|it| it.rsplit(' ').next().unwrap()).collect::<Vec<_>>(),
        ["14", "4", "2"]
    );
}

#[test]
fn every_file_that_is_not_taken_is_named() {
    let home = Home::with_database(&[]);
    for (name, content) in
        [("a.md", "Kept."), ("empty.md", " \n"), ("b.png", "\0"), ("c.rs", "fn"), (".obsidian/app.json", "{}")]
    {
        home.write(&format!("in/{name}"), content);
    }
    let skipped = home.json(&["import", "in"])["skipped"].clone();
    let named = Vec::from_iter(
        each(&skipped, "/file").into_iter().zip(each(&skipped, "/reason")).map(|(file, why)| format!("{file} {why}")),
    );
    assert_eq!(named, ["in/.obsidian hidden", "in/b.png binary", "in/c.rs unknown_form", "in/empty.md empty"]);
}

#[test]
fn an_encoding_applies_only_to_the_files_that_are_not_utf8() {
    let home = Home::with_database(&[]);
    home.write("in/a.txt", b"Caf\xe9");
    home.write("in/b.html", format!("<p>{}Zoë</p>", " ".repeat(100_000)));
    import(&home, &["in", "--encoding", "windows-1252"]);
    assert_eq!(contents(&home, ""), ["Café", "Zoë"]);
}

fn slack_export(home: &Home) {
    home.write("in/slack/users.json", json!([{ "id": "U1", "name": "dana", "real_name": "Dana" }]).to_string());
    home.write("in/slack/channels.json", json!([{ "id": "C1", "name": "ops" }]).to_string());
    let day =
        json!([{ "type": "message", "user": "U1", "text": "The freeze starts on Friday.", "ts": "1557000000.000100" }]);
    home.write("in/slack/ops/2019-05-04.json", day.to_string());
}

#[test]
fn a_slack_message_keeps_its_speaker_date_and_channel() {
    let home = Home::with_database(&[]);
    slack_export(&home);
    import(&home, &["in"]);
    let pack = home.cg(&["pack", "When does the freeze start?"]);
    for part in ["2019-05-04", "slack: #ops", "Dana: The freeze starts on Friday"] {
        assert!(pack.contains(part), "{pack}");
    }
}

#[test]
fn an_import_that_shares_leaves_direct_messages_out() {
    let home = Home::with_database(&[]);
    slack_export(&home);
    home.write("in/slack/dms.json", json!([{ "id": "D1", "members": ["U1"] }]).to_string());
    let day = json!([{ "type": "message", "user": "U1", "text": "I am resigning.", "ts": "1557000001.000100" }]);
    home.write("in/slack/D1/2019-05-04.json", day.to_string());
    assert_eq!(home.json(&["import", "in", "--visibility", "org"])["private_messages"], 1);
    assert_eq!(contents(&home, ""), ["Dana: The freeze starts on Friday."]);
}

#[test]
fn an_export_of_chats_is_forgotten_by_its_folder() {
    let home = Home::with_database(&[]);
    slack_export(&home);
    import(&home, &["in/slack"]);
    home.cg(&["forget", "--source", "in/slack"]);
    assert_eq!(contents(&home, ""), [""; 0]);
}

#[test]
fn commit_messages_keep_their_author_and_date() {
    let home = Home::with_database(&[]);
    home.write("shop/a.md", "A file.");
    let commit = [
        "-c",
        "user.name=Dana",
        "-c",
        "user.email=d@example.com",
        "commit",
        "-qm",
        "Drop the cache\n\nIt hid a race.",
        "--date=2019-05-04T10:00:00Z",
    ];
    for arguments in [&["init", "-q"][..], &["add", "."], &commit] {
        assert!(Command::new("git").args(arguments).current_dir(home.path("shop")).status().unwrap().success());
    }
    assert_eq!([(); 2].map(|()| import(&home, &["shop", "--commits"])), [[1, 0, 0, 0], [0, 0, 1, 0]]);
    let memory = &home.json(&["memories"])[0];
    assert_eq!(memory["content"], "Dana: Drop the cache\n\nIt hid a race.");
    assert!(memory["occurred_at"].as_str().unwrap().starts_with("2019-05-04"));
}
