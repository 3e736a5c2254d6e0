//! Projects stay apart, and a team shares only by choice.

use std::{fs, path::PathBuf};

use crate::support::{
    App, Home,
    coding::{Shop, all_text, git},
    each,
};

const FEES: &str = "# Fees\n\nA refund costs 4 euros.\n\n# Hours\n\nSupport opens at nine.\n";

fn shop_with_imported_notes(app: &App) -> Shop {
    let shop = Shop::new(app);
    fs::create_dir(shop.root.join("notes")).unwrap();
    fs::write(shop.root.join("notes/fees.md"), FEES).unwrap();
    fs::write(
        shop.root.join("notes/rows.csv"),
        "id,text\n1,Parcels leave on Fridays.\n2,Labels are printed in blue.\n",
    )
    .unwrap();
    shop.cg(&["import", "notes"]);
    shop.cg(&["init"]);
    shop
}

#[test]
fn what_is_stored_in_one_project_is_not_given_to_another() {
    let app = App::hosted();
    let shop = Shop::new(&app);
    shop.cg(&["init"]);
    shop.cg(&["store", "The refund queue drains at night."]);
    let other = shop.home.repository("other");
    let is_given = |root| shop.home.prompt(root, "one", "When does the refund queue drain?").contains("at night");
    assert_eq!([is_given(&shop.root), is_given(&other)], [true, false]);
}

#[test]
fn a_store_has_no_scope_without_init_or_with_an_empty_one() {
    let app = App::hosted();
    let shop = Shop::new(&app);
    shop.cg(&["store", "One."]);
    shop.cg(&["init"]);
    shop.cg(&["store", "Two.", "--scope", ""]);
    assert_eq!(each(&shop.alice.get("/v1/memories").ok(), "/scope"), ["", ""]);
}

#[test]
fn an_older_import_moves_into_the_project_and_keeps_its_ids() {
    let app = App::hosted();
    let shop = shop_with_imported_notes(&app);
    let ids = || std::collections::BTreeSet::from_iter(each(&shop.alice.get("/v1/memories").ok(), "/memory_id"));
    let before = ids();
    assert_eq!(shop.cg(&["import", "notes"]), "0 memories added, 4 unchanged, 4 moved into this project.\n");
    assert_eq!(shop.cg(&["import", "notes"]), "0 memories added, 4 unchanged.\n");
    assert_eq!(ids(), before);
}

#[test]
fn a_moved_import_no_longer_reaches_other_projects() {
    let app = App::hosted();
    let shop = shop_with_imported_notes(&app);
    let other = shop.home.repository("other");
    let is_given = |root, session| shop.home.prompt(root, session, "What does a refund cost?").contains("4 euros");
    assert!(is_given(&other, "one"));
    shop.cg(&["import", "notes"]);
    assert_eq!([is_given(&shop.root, "two"), is_given(&other, "two")], [true, false]);
}

#[test]
fn a_file_that_changed_before_it_moved_leaves_one_version() {
    let app = App::hosted();
    let shop = shop_with_imported_notes(&app);
    fs::write(shop.root.join("notes/fees.md"), "# Fees\n\nA refund is free.\n").unwrap();
    shop.cg(&["import", "notes/fees.md"]);
    assert_eq!(
        Vec::from_iter(shop.memories().into_iter().filter(|it| it.starts_with('#'))),
        ["# Fees\n\nA refund is free."]
    );
}

#[test]
fn a_move_does_not_bring_back_what_was_deleted() {
    let app = App::hosted();
    let shop = shop_with_imported_notes(&app);
    shop.cg(&["forget", &shop.alice.recall("Parcels")[0], &shop.alice.recall("Support")[0]]);
    shop.cg(&["import", "notes"]);
    assert_eq!(shop.memories().len(), 2);
}

#[test]
fn a_dry_run_moves_nothing() {
    let app = App::hosted();
    let shop = shop_with_imported_notes(&app);
    assert_eq!(
        shop.cg(&["import", "notes", "--dry-run"]),
        "Dry run: 0 memories added, 4 unchanged, 4 moved into this project.\n"
    );
    assert_eq!(each(&shop.alice.get("/v1/memories").ok(), "/scope").concat(), "");
}

#[test]
fn a_record_with_a_scope_of_its_own_keeps_it() {
    let app = App::hosted();
    let shop = Shop::new(&app);
    shop.cg(&["init"]);
    fs::write(shop.root.join("rows.csv"), "text,scope\nInvoices are due in 30 days.,billing\n").unwrap();
    shop.cg(&["import", "rows.csv"]);
    assert_eq!(each(&shop.alice.get("/v1/memories").ok(), "/scope"), ["billing"]);
}

/// Alice's repository, and Bob's shell with his clone of it.
fn team(app: &App) -> (Shop, Home, PathBuf) {
    let shop = Shop::new(app);
    let bob = app.shell(&app.agent("bob", "acme"));
    let clone = bob.repository("clone");
    for root in [&shop.root, &clone] {
        git(root, &["remote", "add", "origin", "https://example.com/acme/shop.git"]);
    }
    (shop, bob, clone)
}

/// What a teammate's clone starts with, after Alice has worked in hers.
fn teammates_brief(app: &App, inits: &[&[&str]]) -> String {
    let (shop, bob, clone) = team(app);
    inits.iter().for_each(|args| drop(shop.cg(args)));
    shop.home.turn(
        &shop.root,
        "one",
        "Add paging. Never change the error codes.",
        "The list now takes a keyset cursor.",
    );
    bob.restored(&clone, "two")
}

#[test]
fn a_forgotten_outcome_leaves_a_teammates_disk() {
    let app = App::hosted();
    let (shop, bob, clone) = team(&app);
    shop.cg(&["init", "--team"]);
    shop.home.turn(&shop.root, "one", "Add paging to the list", "The list now takes a Quillon cursor.");
    bob.restored(&clone, "two");
    assert!(all_text(&bob.path("home")).contains("Quillon"));
    shop.cg(&["forget", &shop.alice.recall("Quillon")[0]]);
    bob.prompt(&clone, "two", "hello");
    assert!(!all_text(&bob.path("home")).contains("Quillon"));
}

#[test]
fn a_request_from_before_sharing_began_stays_private() {
    let app = App::hosted();
    let (shop, bob, clone) = team(&app);
    shop.home.turn(&shop.root, "one", "Look into the Zorblat contract terms", "Done.");
    shop.cg(&["init", "--team"]);
    shop.home.turn(&shop.root, "one", "ok go on", "The list now takes a keyset cursor.");
    let brief = bob.restored(&clone, "two");
    assert!(brief.contains("keyset cursor") && !brief.contains("Zorblat"), "{brief}");
}

#[test]
fn a_decision_that_a_teammate_reversed_is_not_recalled() {
    let app = App::hosted();
    let (shop, bob, clone) = team(&app);
    shop.cg(&["init", "--team"]);
    shop.home.prompt(&shop.root, "one", "We decided to use Celery for the background jobs.");
    bob.prompt(&clone, "two", "Use RQ instead of Celery.");
    assert!(!bob.prompt(&clone, "three", "What runs the background jobs?").contains("decided to use Celery"));
}

#[test]
fn a_team_shares_rules_and_outcomes() {
    let brief = teammates_brief(&App::hosted(), &[&["init", "--team"], &["init"]]);
    assert!(
        brief.contains("by \"alice\" \"Never change the error codes.\"") && brief.contains("keyset cursor"),
        "{brief}"
    );
}

#[test]
fn nothing_is_shared_unless_that_is_chosen() {
    assert_eq!(teammates_brief(&App::hosted(), &[&["init"]]), "");
}

#[test]
fn sharing_can_be_stopped() {
    assert_eq!(teammates_brief(&App::hosted(), &[&["init", "--team"], &["init", "--no-team"]]), "");
}
