//! A released version's backup and export open with nothing lost. `tests/data/released` says how they were made.

use std::fs;

use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{
    ADMIN_KEY, Agent, App, Home, PASSWORD, chain::PRICED_TEXT, each, models, populated_org::MARKER, send,
};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/released/0.5.0");

/// Compact would promote the attested claims.
const NO_COMPACT: (&str, &str) = ("CG_EVOLUTION_SECONDS", "0");

/// Fields that change with use, or are derived again from other fields.
const CHANGING_FIELDS: &[&str] = &["entities", "last_activity_at", "last_used_at", "listing_terms"];

/// Fields that change in the two claims that a line wrap had split one sentence into.
const REREAD_FIELDS: &[&str] = &["statement", "fact_key"];

const CHANGING_TABLES: &[&str] = &["cursors", "holdings", "listings", "mentions", "peer_pulls", "signing_keys"];

fn file(name: &str) -> String {
    fs::read_to_string(format!("{FOLDER}/{name}")).unwrap()
}

fn facts() -> Value {
    serde_json::from_str(&file("facts.json")).unwrap()
}

fn id(what: &str) -> String {
    facts()["ids"][what].as_str().unwrap().into()
}

fn restored() -> App {
    let home = Home::new(&[("CG_ADMIN_KEY", ADMIN_KEY), NO_COMPACT]);
    home.cg(&["restore", &format!("{FOLDER}/backup.tar")]);
    let app = App::serve(home);
    app.wait_until_indexed();
    app
}

fn imported() -> App {
    let app = App::with(&[NO_COMPACT]);
    app.import_org(file("export.jsonl"), "").ok();
    app.wait_until_indexed();
    app
}

fn records(export: &str) -> Vec<Value> {
    let lines = export.lines().skip(1).map(|line| serde_json::from_str::<Value>(line).unwrap());
    // Making the export was itself audited and counted, after the times had been moved ahead.
    let is_of_the_export = |data: &Value| data["action"] == "export_org" || data["day"] == "2027-01-02";
    lines.filter(|record| record["type"] != "end" && !is_of_the_export(&record["data"])).collect()
}

/// The owner's password works, and a new export has every field of every old record.
fn assert_holds_every_record(app: &App) {
    let sign_in = json!({ "org_id": "acme", "email": "owner@example.com", "password": PASSWORD });
    let owner = Agent::with_token(&app.url, &send(app.request(Method::POST, "/v1/auth/token").json(&sign_in)).ok());
    let today = records(&owner.get("/v1/export").text);
    for old in records(&file("export.jsonl")) {
        let mut fields = old["data"].as_object().unwrap().clone();
        fields.retain(|name, _| !CHANGING_FIELDS.contains(&name.as_str()));
        if facts()["wrapped_claims"].as_array().unwrap()[..2].contains(&old["data"]["claim_id"]) {
            fields.retain(|name, _| !REREAD_FIELDS.contains(&name.as_str()));
        }
        let is_kept =
            |new: &Value| new["type"] == old["type"] && fields.iter().all(|(name, value)| new["data"][name] == *value);
        assert!(today.iter().any(is_kept), "lost or changed: {old}");
    }
}

fn assert_can_be_used(app: &App) {
    let alice = Agent::new(&app.url, &facts()["alice"]);
    assert!(alice.recall(&format!("{MARKER} port")).contains(&id("memory")));
    let hits = alice.post("/v1/memory/recall", json!({ "query": "Norland Freight" })).ok();
    let freight = hits[0]["entities"].as_array().unwrap().iter().find(|it| it["name"] == "Norland Freight").unwrap();
    assert_ne!(freight["entity_type"], "person", "the release took it for one");
    let history = alice.get(&format!("/v1/claims/{}/history", id("claim"))).ok();
    assert_eq!(each(&history, "/claim/claim_id"), [id("claim"), id("successor")]);
    assert!(alice.get(&format!("/v1/context/{}", id("pack"))).ok()["text"].as_str().unwrap().contains(MARKER));
    let shell = app.shell(&alice);
    shell.cg(&["session", "export", "--session", &id("session"), "-o", "bundle"]);
    shell.cg(&["verify", "bundle"]);
}

#[test]
fn a_released_backup_restores_with_nothing_lost() {
    let app = restored();
    for (table, count) in facts()["rows"].as_object().unwrap() {
        let today: u64 = app.sql().run(&format!("select count(*) from {table}"))[0].parse().unwrap();
        assert!(CHANGING_TABLES.contains(&table.as_str()) || today >= count.as_u64().unwrap(), "{table} lost rows");
    }
    assert_holds_every_record(&app);
    assert_can_be_used(&app);
    let bought =
        Agent::new(&app.url, &facts()["eve"]).get(&format!("/v1/memories/{}", facts()["sold"].as_str().unwrap()));
    assert_eq!(bought.ok()["content"], PRICED_TEXT);
}

#[test]
fn a_released_export_imports_with_nothing_lost() {
    let app = imported();
    assert_holds_every_record(&app);
    assert_can_be_used(&app);
}

#[test]
fn a_sentence_split_by_a_line_wrap_is_rejoined_under_its_old_id() {
    for app in [restored(), imported()] {
        let alice = Agent::new(&app.url, &facts()["alice"]);
        let hits = alice.post("/v1/memory/recall", json!({ "query": "When can I truncate a table?" })).ok();
        let claim = &hits[0]["claim"];
        assert!(claim["statement"].as_str().unwrap().contains("must never `DROP` or `TRUNCATE`"), "{claim}");
        assert_eq!(claim["claim_id"], facts()["wrapped_claims"][1]);
        assert_eq!(claim["validation_status"], "attested");
    }
}

#[test]
fn an_old_listing_is_found_by_todays_terms() {
    let app = restored();
    let offers = Agent::new(&app.url, &facts()["eve"]).get("/v1/offers?query=12,500").ok();
    assert_eq!(each(&offers, "/description"), ["Freight at 12,500 euros"]);
}

#[test]
fn old_vectors_gain_their_word_vectors() {
    let folder = tempfile::tempdir().unwrap();
    let mut app = restored();
    app.restart(&[("CG_EMBEDDING_MODEL", &models::write(folder.path(), 4, &[&["bakery"]]))]);
    app.wait_until_indexed();
    assert_eq!(app.sql().run("select count(*) || ' ' || count(words) from embeddings"), ["12 12"]);
}

#[test]
fn an_old_webhooks_secret_is_encrypted() {
    let webhook = records(&file("export.jsonl")).into_iter().find(|record| record["type"] == "webhook").unwrap();
    let secret = webhook["data"]["secret"].as_str().unwrap().trim_start_matches("\\x");
    for app in [restored(), imported()] {
        assert_eq!(app.sql().tables_holding(secret), [""; 0]);
    }
}
