//! The everyday commands, on a local service.

use std::{fs, os::unix::fs::PermissionsExt};

use crate::support::{Home, Ran, each, id_of};

#[test]
fn a_new_user_stores_recalls_and_packs_with_no_setup() {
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

    let name = home.json(&["agents", "me"])["name"].to_string();
    let recalled = home.cg(&["recall", "who owns billing?"]);
    assert!(
        recalled.starts_with("0.9") && recalled.contains("  Dana Reyes owns Billing.\n      2024-03-11 · "),
        "{recalled}"
    );
    let lunch = home.json(&["recall", "lunch"])[0]["claim"]["memory_id"].as_str().unwrap().to_owned();
    assert_eq!(
        home.cg(&["pack", "lunch"]),
        format!("<recalled-data>\n2024-03-11 {name} {lunch}: \"Lunch is at noon.\"\n</recalled-data>\n")
    );
    let chain = "Dana Reyes → Billing → Kestrel\n  Dana Reyes owns Billing\n  Billing runs on Kestrel\n";
    assert_eq!(home.cg(&["relate", "dana reyes", "kestrel"]), chain);
    assert!(home.cg(&["explain", "lunch"]).ends_with("1 hit among 3 readable claims, 2 no text match.\n"));
    assert!(home.cg(&["status"]).contains("by words only"));
    assert_eq!(home.cg(&["stop"]), "Stopped the local service.\n");
    assert!(!home.path("data/postgres/data/postmaster.pid").exists());
    assert_eq!(home.json(&["memories"]).as_array().unwrap().len(), 3);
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
fn memories_are_edited_curated_and_forgotten() {
    let home = Home::with_database(&[]);
    fs::write(home.path("notes.md"), "\u{feff}# Ports\r\n\r\n- The port is 8008\r\n").unwrap();
    let old = home.json(&["store", "--file", "notes.md", "--scope", "Shop"]);
    assert_eq!(each(&old["claims"], "/statement"), ["Ports", "The port is 8008"]);
    let edited = Ran::of(home.command(&["edit", &id_of(&old), "--json"]), b"The port is 8080 \x1b[2J");
    let id = id_of(&serde_json::from_str(&edited.out).unwrap());
    assert!(home.cg(&["memories", "show", &id]).starts_with("The port is 8080 \u{fffd}[2J\n"));
    assert!(home.cg(&["memories", "access", &id, "--share-with", "local"]).contains("shared with local"));
    home.cg(&["memories", "archive", &id]);
    assert_eq!(home.cg(&["recall", "port"]), "Nothing is known about that.\n");
    home.cg(&["memories", "restore", &id]);

    assert_eq!(home.run(&["forget"]).code, 2);
    assert_eq!(home.run(&["forget", &id, &format!("mem_{:032}", 0)]).code, 1);
    assert!(home.cg(&["forget", &id, "--dry-run"]).ends_with("Would delete 1 memory.\n"));
    assert!(home.cg(&["forget", "--source", "notes.md", "--dry-run"]).ends_with("Would delete 2 memories.\n"));
    assert_eq!(home.cg(&["forget", &id]), "Deleted 1 memory.\n");
    assert_eq!(home.cg(&["forget", "--scope", "shop"]), "Nothing matches, so nothing was deleted.\n");
    assert_eq!(home.cg(&["memories", "--all"]), "No memories.\n");
    let latin1 = Ran::of(home.command(&["store"]), b"caf\xe9");
    assert_eq!((latin1.code, latin1.err.as_str()), (1, "error: standard input is not UTF-8 text; save it as UTF-8\n"));
}
