//! The everyday commands, on a local service.

use std::{fs, os::unix::fs::PermissionsExt};

use crate::support::{Finished, Home, each, id_of};

fn home_with_three_notes() -> Home {
    let home = Home::with_database(&[]);
    for note in ["Dana Reyes owns Billing.", "Billing runs on Kestrel.", "Lunch is at noon."] {
        home.cg(&["store", note, "--at", "2024-03-11"]);
    }
    home
}

/// Returns the id of the edited memory.
fn store_and_edit_a_note(home: &Home) -> String {
    fs::write(home.path("notes.md"), "\u{feff}# Ports\r\n\r\n- The port is 8008\r\n").unwrap();
    let old = home.json(&["store", "--file", "notes.md", "--scope", "Shop"]);
    assert_eq!(each(&old["claims"], "/statement"), ["Ports", "The port is 8008"]);
    let edited = Finished::of(home.command(&["edit", &id_of(&old), "--json"]), b"The port is 8080 \x1b[2J");
    id_of(&serde_json::from_str(&edited.out).unwrap())
}

#[test]
fn several_first_commands_at_once_start_one_service() {
    let home = Home::new(&[]);
    assert_eq!(home.json(&["status"])["status"], "stopped");
    // Several first commands at once start one service.
    let firsts = std::thread::scope(|scope| {
        let notes = ["Dana Reyes owns Billing.", "Billing runs on Kestrel.", "Lunch is at noon."];
        notes
            .map(|note| scope.spawn(|| home.run(&["store", note, "--at", "2024-03-11"])))
            .map(|run| run.join().unwrap())
    });
    assert!(
        firsts.iter().all(|ran| ran.out.starts_with("Stored mem_") && ran.out.ends_with("  private · 1 claim\n")),
        "{firsts:?}"
    );
    assert_eq!(firsts.iter().filter(|ran| ran.err.starts_with("Started the local service")).count(), 1);
    assert_eq!(fs::metadata(home.path("data/owner.json")).unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(home.json(&["memories"]).as_array().unwrap().len(), 3);
}

#[test]
fn the_reading_commands_print_their_results_as_text() {
    let home = home_with_three_notes();
    let name = home.json(&["agents", "me"])["name"].to_string();
    let recalled = home.cg(&["recall", "who owns billing?"]);
    assert!(recalled.starts_with("0.9"), "{recalled}");
    assert!(recalled.contains("  Dana Reyes owns Billing.\n      2024-03-11 · "), "{recalled}");
    let lunch = home.json(&["recall", "lunch"])[0]["claim"]["memory_id"].as_str().unwrap().to_owned();
    assert_eq!(
        home.cg(&["pack", "lunch"]),
        format!("<recalled-data>\n2024-03-11 {name} {lunch}: \"Lunch is at noon.\"\n</recalled-data>\n")
    );
    let chain = "Dana Reyes → Billing → Kestrel\n  Dana Reyes owns Billing\n  Billing runs on Kestrel\n";
    assert_eq!(home.cg(&["relate", "dana reyes", "kestrel"]), chain);
    assert!(home.cg(&["explain", "lunch"]).ends_with("1 hit among 3 readable claims, 2 no text match.\n"));
    assert!(home.cg(&["status"]).contains("by words only"));
}

#[test]
fn memories_outlive_a_stop() {
    let home = home_with_three_notes();
    assert_eq!(home.cg(&["stop"]), "Stopped the local service.\n");
    assert!(!home.path("data/postgres/data/postmaster.pid").exists());
    assert_eq!(home.json(&["memories"]).as_array().unwrap().len(), 3);
}

#[test]
fn every_listing_command_prints_something() {
    let home = home_with_three_notes();
    for args in [
        &["claims", "list"][..],
        &["agents", "list"],
        &["audit"],
        &["jobs"],
        &["org"],
        &["auth", "status"],
        &["completions", "zsh"],
    ] {
        assert!(!home.cg(args).is_empty());
    }
}

#[test]
fn an_edited_memory_is_curated_from_the_command_line() {
    let home = Home::with_database(&[]);
    let id = store_and_edit_a_note(&home);
    assert!(home.cg(&["memories", "show", &id]).starts_with("The port is 8080 \u{fffd}[2J\n"));
    assert!(home.cg(&["memories", "access", &id, "--share-with", "local"]).contains("shared with local"));
    home.cg(&["memories", "archive", &id]);
    assert_eq!(home.cg(&["recall", "port"]), "Nothing is known about that.\n");
    home.cg(&["memories", "restore", &id]);
}

#[test]
fn forget_deletes_a_memory_with_its_earlier_version() {
    let home = Home::with_database(&[]);
    let id = store_and_edit_a_note(&home);
    assert_eq!(home.run(&["forget"]).code, 2);
    assert_eq!(home.run(&["forget", &id, &format!("mem_{:032}", 0)]).code, 1);
    assert!(home.cg(&["forget", &id, "--dry-run"]).ends_with("Would delete 1 memory.\n"));
    assert!(home.cg(&["forget", "--source", "notes.md", "--dry-run"]).ends_with("Would delete 2 memories.\n"));
    assert_eq!(home.cg(&["forget", &id]), "Deleted 1 memory.\n");
    assert_eq!(home.cg(&["forget", "--scope", "shop"]), "Nothing matches, so nothing was deleted.\n");
    assert_eq!(home.cg(&["memories", "--all"]), "No memories.\n");
}

#[test]
fn input_that_is_not_utf8_is_refused() {
    let home = Home::with_database(&[]);
    let latin1 = Finished::of(home.command(&["store"]), b"caf\xe9");
    assert_eq!(latin1.code, 1);
    assert_eq!(latin1.err, "error: standard input is not UTF-8 text; save it as UTF-8\n");
}
