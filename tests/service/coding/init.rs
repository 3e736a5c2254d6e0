//! `cg init`, which edits the settings of coding tools.

use std::{fs, os::unix::fs::PermissionsExt, path::PathBuf};

use serde_json::{Value, json};

use crate::support::{
    Agent, App, Home,
    coding::{all_text, git},
};

const SETTINGS: [(&str, &str); 4] = [
    (
        "shop/.claude/settings.local.json",
        "{\n\t\"zebra\": 1.50,\n\t\"hooks\": {\n\t\t\"PostToolUse\": [\n\t\t\t{ \"hooks\": [{ \"type\": \"command\", \"command\": \"fmt\" }] }\n\t\t]\n\t}\n}\n",
    ),
    (
        "shop/.mcp.json",
        "\u{feff}{\r\n  // ours\r\n  \"mcpServers\": {\r\n    \"other\": { \"command\": \"x\" }\r\n  }\r\n}\r\n",
    ),
    ("shop/.cursor/mcp.json", "{\n  \"theme\": \"é\"\n}\n"),
    ("home/.codex/config.toml", "# mine\nmodel = \"m\"\n\n[mcp_servers.other]\ncommand = \"x\"\n"),
];

/// The repository `shop`, with the files of `SETTINGS` in place.
fn project_with_settings(home: &Home) -> PathBuf {
    let shop = home.repository("shop");
    for (name, text) in SETTINGS {
        fs::create_dir_all(home.path(name).parent().unwrap()).unwrap();
        fs::write(home.path(name), text).unwrap();
        fs::set_permissions(home.path(name), fs::Permissions::from_mode(0o640)).unwrap();
    }
    shop
}

#[test]
fn init_changes_nothing_if_a_settings_file_is_unreadable() {
    let home = Home::with_database(&[]);
    let shop = project_with_settings(&home);
    let read = || SETTINGS.map(|(name, _)| fs::read_to_string(home.path(name)).unwrap());
    let cg = |args: &[&str]| home.run_in(&shop, args, b"");
    assert!(cg(&["doctor"]).out.contains("run `cg init`"));

    for (name, text) in [SETTINGS[2], SETTINGS[3]] {
        fs::write(home.path(name), "{ \"cut\": ").unwrap();
        let before = read();
        let refused = cg(&["init"]);
        assert_eq!(refused.code, 1, "{refused:?}");
        assert!(refused.err.contains(name), "{refused:?}");
        assert!(refused.err.contains("line 1"), "{refused:?}");
        assert_eq!(read(), before, "{refused:?}");
        fs::write(home.path(name), text).unwrap();
    }
}

#[test]
fn init_merges_into_existing_settings_once() {
    let home = Home::with_database(&[]);
    let shop = project_with_settings(&home);
    let read = || SETTINGS.map(|(name, _)| fs::read_to_string(home.path(name)).unwrap());
    let cg = |args: &[&str]| home.run_in(&shop, args, b"");
    assert_eq!(cg(&["init"]).out.matches("Updated").count(), 8);
    let once = read();
    assert!(once.iter().all(|text| text.contains(env!("CARGO_BIN_EXE_cg"))));
    assert!(!all_text(&shop).contains("cgk_"));
    assert_eq!(serde_json::from_str::<Value>(&once[0]).unwrap()["hooks"]["PostToolUse"].as_array().unwrap().len(), 2);
    assert!(!cg(&["init"]).out.contains("Updated"));
    assert_eq!(read(), once);
    assert_eq!(home.json(&["keys", "list"]).as_array().unwrap().len(), 2);
    assert!(!git(&shop, &["status", "--porcelain"]).contains(".contextgraph"));
    assert_eq!(fs::metadata(home.path(SETTINGS[1].0)).unwrap().permissions().mode() & 0o777, 0o640);
    assert_eq!(cg(&["doctor"]).code, 0);
}

#[test]
fn removing_restores_the_settings_to_the_byte() {
    let home = Home::with_database(&[]);
    let shop = project_with_settings(&home);
    let read = || SETTINGS.map(|(name, _)| fs::read_to_string(home.path(name)).unwrap());
    let cg = |args: &[&str]| home.run_in(&shop, args, b"");
    assert_eq!(cg(&["init"]).code, 0);
    let once = read();

    let other = home.repository("other");
    home.run_in(&other, &["init"], b"");
    home.run_in(&other, &["init", "--remove"], b"");
    assert_eq!(read(), once);
    assert!(git(&other, &["status", "--porcelain", "--ignored"]).is_empty());
    assert_eq!(cg(&["init", "--remove"]).code, 0);
    assert_eq!(read(), SETTINGS.map(|(_, text)| text));
    assert_eq!(home.json(&["keys", "list"]).as_array().unwrap().len(), 1);
}

#[test]
fn the_key_that_init_makes_cannot_open_anything_to_another_org() {
    let app = App::hosted();
    let [alice, bob, eve] = app.alice_bob_and_eve();
    let home = app.shell(&alice);
    assert_eq!(home.run_in(&home.repository("shop"), &["init"], b"").code, 0);
    let enrolment: Value = serde_json::from_str(&all_text(&home.path("home/.contextgraph"))).unwrap();
    let hook = Agent { key: enrolment["api_key"].as_str().unwrap().into(), ..alice.clone() };
    let own = hook.store_with("For Bob.", json!({ "visibility": "shared", "access_list": [bob.id, "acme"] }));
    let [published, hidden] =
        [(); 2].map(|()| format!("/v1/memories/{}", alice.store_with("Open.", json!({ "visibility": "published" }))));
    hook.patch(&format!("{hidden}/curation"), json!({ "curation_status": "hidden" })).ok();
    alice.patch(&format!("/v1/agents/{}/defaults", alice.id), json!({ "default_visibility": "published" })).ok();
    let leak = json!({ "content": "Leak.", "visibility": "shared", "access_list": [eve.id] });
    for reply in [
        hook.post("/v1/memory/store", json!({ "content": "Leak by default." })),
        hook.post("/v1/memory/store", leak.clone()),
        hook.post("/v1/memory/store-async", leak.clone()),
        hook.post("/v1/memory/store-batch", json!({ "memories": [leak] })),
        hook.patch(&format!("/v1/memories/{own}/access"), json!({ "access_list": ["rival"] })),
        hook.post(&format!("{published}/edit"), json!({ "content": "Leak." })),
        hook.patch(&format!("{hidden}/curation"), json!({ "curation_status": "active" })),
        hook.post("/v1/keys", json!({ "name": "wider", "scopes": ["read"] })),
        hook.post("/v1/agents/register", json!({ "name": "helper", "org_id": "acme" })),
        hook.patch(&format!("/v1/agents/{}/defaults", alice.id), json!({ "default_price": 0 })),
        hook.patch("/v1/org", json!({ "include_other_orgs": true })),
    ] {
        assert!(reply.problem().starts_with("403 forbidden: this key may not"), "{}", reply.text);
    }
    let first_key = format!("/v1/keys/{}", alice.get("/v1/keys").ok()[0]["key_id"].as_str().unwrap());
    assert_eq!(hook.delete(&first_key).status, 403);
    assert_eq!(alice.delete(&first_key).status, 400);
}
