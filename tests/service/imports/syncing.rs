//! A folder that is imported again after its files have moved or gone.

use std::{fs, process::Stdio};

use serde_json::{Value, json};

use super::fixtures::{contents, import};
use crate::support::{Home, each, eventually};

const RENT: &str = "# Rent\n\nThe rent is due on the first day of each month, and is paid by transfer.\n\n";
const KEYS: &str = "# Keys\n\nThe caretaker holds a spare key for every door of the building.\n\n";
const BINS: &str = "# Bins\n\nThe bins are emptied on Tuesday mornings, and must be out by seven.\n\n";

fn imported(files: &[(&str, &str)], options: &[&str]) -> Home {
    let home = Home::with_database(&[]);
    files.iter().for_each(|(name, text)| home.write(&format!("notes/{name}"), text));
    import(&home, &[&["notes"], options].concat());
    home
}

fn rename(home: &Home, from: &str, to: &str) {
    fs::rename(home.path("notes").join(from), home.path("notes").join(to)).unwrap();
}

fn holding(home: &Home, text: &str) -> Value {
    let memories = home.json(&["memories"]);
    let found =
        Vec::from_iter(memories.as_array().unwrap().iter().filter(|it| it["content"].as_str().unwrap().contains(text)));
    assert_eq!(found.len(), 1, "{memories}");
    found[0].clone()
}

#[test]
fn a_renamed_file_keeps_its_memories() {
    let home = imported(&[("a/rent.md", &[RENT, KEYS].concat())], &["--visibility", "org"]);
    let before = holding(&home, "caretaker");
    rename(&home, "a", "b");
    let totals = home.json(&["import", "notes"]);
    let after = holding(&home, "caretaker");
    assert_eq!([&after["memory_id"], &after["visibility"]], [&before["memory_id"], &json!("org")]);
    assert_eq!(totals["renamed"], json!([{ "from": before["source_uri"], "to": after["source_uri"] }]));
    assert_eq!(import(&home, &["notes"]), [0, 0, 2, 0]);
}

#[test]
fn a_renamed_and_edited_file_keeps_its_readers() {
    let home = imported(&[("old.md", &[RENT, KEYS, BINS].concat())], &["--visibility", "org"]);
    fs::remove_file(home.path("notes/old.md")).unwrap();
    home.write("notes/new.md", [RENT, KEYS, &BINS.replace("seven", "eight")].concat());
    import(&home, &["notes"]);
    assert_eq!(holding(&home, "bins")["visibility"], "org");
    assert_eq!(home.json(&["sources"])[0]["memory_count"], 3);
}

#[test]
fn a_file_that_is_gone_is_archived_and_named() {
    let home = imported(&[("rent.md", RENT), ("keys.md", KEYS)], &[]);
    fs::remove_file(home.path("notes/keys.md")).unwrap();
    let report = home.cg(&["import", "notes"]);
    assert!(report.contains("1 archived") && report.contains("keys.md"), "{report}");
    assert_eq!(contents(&home, ""), [RENT.trim_end()]);
}

#[test]
fn a_dry_run_reports_a_rename_and_a_loss_and_changes_nothing() {
    let home = imported(&[("rent.md", RENT), ("keys.md", KEYS)], &[]);
    let before = home.json(&["memories"]);
    fs::remove_file(home.path("notes/keys.md")).unwrap();
    rename(&home, "rent.md", "Rent.markdown");
    assert_eq!(import(&home, &["notes", "--dry-run"]), [0, 0, 1, 1]);
    assert_eq!(home.json(&["memories"]), before);
}

#[test]
fn records_stay_when_their_file_is_gone() {
    let home = imported(&[("rent.md", RENT), ("log.jsonl", r#"{"text": "A record."}"#)], &[]);
    fs::remove_file(home.path("notes/log.jsonl")).unwrap();
    assert_eq!(import(&home, &["notes"]), [0, 0, 1, 0]);
}

#[test]
fn a_file_that_cannot_be_read_keeps_its_memories() {
    let home = imported(&[("rent.md", RENT), ("keys.md", KEYS)], &[]);
    home.write("notes/keys.md", b"# Keys\n\nCaf\xe9");
    assert_eq!(home.run(&["import", "notes"]).code, 1);
    assert_eq!(contents(&home, "").len(), 2);
}

#[test]
fn a_folder_that_is_suddenly_empty_is_refused() {
    let home = imported(&[("rent.md", RENT)], &[]);
    fs::remove_file(home.path("notes/rent.md")).unwrap();
    assert!(home.run(&["import", "notes"]).err.contains("is empty, but 1 document was imported from it"));
    assert_eq!(contents(&home, "").len(), 1);
}

#[test]
fn a_folder_with_a_similar_name_is_left_alone() {
    let home = imported(&[("rent.md", RENT)], &[]);
    home.write("notes-old/keys.md", KEYS);
    import(&home, &["notes-old"]);
    fs::remove_dir_all(home.path("notes-old")).unwrap();
    assert_eq!(import(&home, &["notes"]), [0, 0, 1, 0]);
}

#[test]
fn a_section_keeps_its_readers_in_another_file_whichever_is_read_first() {
    for order in [["notes/rent.md", "notes/bins.md"], ["notes/bins.md", "notes/rent.md"]] {
        let home = imported(&[("rent.md", &[RENT, KEYS].concat())], &["--visibility", "org"]);
        home.write("notes/rent.md", RENT);
        home.write("notes/bins.md", [BINS, &KEYS.replace("# Keys", "## Spare keys")].concat());
        for file in order {
            import(&home, &[file]);
        }
        assert_eq!(["caretaker", "emptied"].map(|text| holding(&home, text)["visibility"].clone()), ["org", "private"]);
    }
}

#[test]
fn a_copy_of_a_shared_section_is_private() {
    let home = imported(&[("keys.md", KEYS)], &["--visibility", "org"]);
    home.write("notes/Dismissal.md", KEYS.replace("# Keys", "# Dismissing the caretaker"));
    import(&home, &["notes"]);
    assert_eq!(holding(&home, "Dismissing")["visibility"], "private");
}

#[test]
fn a_hidden_section_stays_out_wherever_it_moves() {
    let home = imported(&[("rent.md", &[RENT, KEYS].concat())], &[]);
    home.cg(&["memories", "hide", holding(&home, "caretaker")["memory_id"].as_str().unwrap()]);
    home.write("notes/rent.md", RENT);
    home.write("notes/bins.md", [BINS, KEYS].concat());
    import(&home, &["notes"]);
    assert!(!contents(&home, "").concat().contains("caretaker"));
}

#[test]
fn a_deleted_section_stays_out_of_a_renamed_file() {
    let home = imported(&[("rent.md", &[RENT, BINS, KEYS].concat())], &[]);
    home.cg(&["forget", holding(&home, "caretaker")["memory_id"].as_str().unwrap()]);
    rename(&home, "rent.md", "house.md");
    import(&home, &["notes"]);
    assert!(!contents(&home, "").concat().contains("caretaker"));
}

#[test]
fn watch_keeps_a_folder_in_step() {
    let home = imported(&[("rent.md", RENT), ("keys.md", KEYS)], &[]);
    let mut watching =
        home.command(&["import", "notes", "--watch"]).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let holds =
        |texts: &[&str]| (contents(&home, "") == Vec::from_iter(texts.iter().map(|it| it.trim_end()))).then_some(());
    home.write("notes/bins.md", BINS);
    eventually("the new file is in", || holds(&[BINS, KEYS, RENT]));
    fs::remove_file(home.path("notes/keys.md")).unwrap();
    eventually("the deleted file is out", || holds(&[BINS, RENT]));
    watching.kill().and_then(|()| watching.wait()).unwrap();
}

#[test]
fn sources_lists_each_file_with_its_kind_in_pages() {
    let home = imported(&[("rent.md", &[RENT, KEYS].concat()), ("log.jsonl", r#"{"text": "A record."}"#)], &[]);
    let sources = home.json(&["sources", "notes"]);
    assert_eq!(each(&sources, "/kind"), ["records", "document"]);
    let hint = home.run(&["sources", "-n", "1"]).err;
    let rest = home.json(&["sources", "--cursor", hint.split_whitespace().last().unwrap()]);
    assert_eq!(each(&rest, "/kind"), ["document"]);
}
