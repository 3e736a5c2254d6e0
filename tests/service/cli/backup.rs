//! Moving a local installation: export, import, backup and restore.

use std::{fs, os::unix::fs::PermissionsExt};

use crate::support::Home;

#[test]
fn a_local_user_moves_to_another_machine_with_their_private_memories() {
    let [old, fresh, used] = [(); 3].map(|()| Home::new(&[]));
    old.cg(&["store", "The bakery opens at six."]);
    assert_eq!(old.cg(&["export", "-o", "all.jsonl"]), "Exported local to all.jsonl.\n");
    let file = old.path("all.jsonl");
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o600);
    let import = ["import", file.to_str().unwrap()];
    assert!(fresh.cg(&import).ends_with("Commands now act as the agent that made the export.\n"));
    fresh.cg(&["stop"]);
    assert!(fresh.cg(&["recall", "bakery"]).contains("opens at six"));
    assert!(fresh.cg(&import).starts_with("Added 0 records"));

    used.cg(&["store", "The bakery closes at noon."]);
    assert!(used.cg(&import).contains("CG_AGENT_KEY=cgk_"));
    assert!(used.cg(&["recall", "bakery"]).contains("closes at noon"));
}

#[test]
fn there_is_nothing_to_back_up_before_the_first_start() {
    let old = Home::new(&[]);
    assert!(old.run(&["backup"]).err.starts_with("error: there is nothing to back up"));
}

#[test]
fn a_backup_of_a_running_service_restores_the_installation_with_its_keys() {
    let old = Home::new(&[]);
    let new = Home::new(&[]);
    old.cg(&["store", "The bakery opens at six."]);
    let key = old.json(&["agents", "register", "helper", "--org", "other"])["api_key"].as_str().unwrap().to_owned();
    old.cg(&["backup", "running.tar"]);
    old.cg(&["store", "The bakery closes at noon."]);
    let running = old.path("running.tar").to_str().unwrap().to_owned();

    new.cg(&["restore", &running]);
    assert!(new.cg(&["recall", "bakery"]).contains("opens at six"));
    assert_eq!(new.json(&["org"])["holdings"]["memories"], 1);
    assert_eq!(fs::read(old.path("data/secret.key")).unwrap(), fs::read(new.path("data/secret.key")).unwrap());
    assert!(new.command(&["agents", "me"]).env("CG_AGENT_KEY", key).output().unwrap().status.success());
}

#[test]
fn only_an_intact_backup_replaces_an_installation() {
    let old = Home::new(&[]);
    let new = Home::new(&[]);
    old.cg(&["store", "The bakery closes at noon."]);
    old.cg(&["stop"]);
    old.cg(&["backup", "stopped.tar"]);
    let stopped = old.path("stopped.tar").to_str().unwrap().to_owned();
    new.cg(&["store", "The bakery opens at six."]);
    assert!(new.run(&["restore", &stopped]).err.ends_with("holds an installation; add --force to set it aside\n"));

    let whole = fs::read(&stopped).unwrap();
    let damaged = [&whole[..whole.len() - 20_000], &[7; 10_000], &whole[whole.len() - 10_000..]].concat();
    for bad in [&whole[..1_024], &whole[..whole.len() / 2], &damaged, b"{}"] {
        fs::write(new.path("bad.tar"), bad).unwrap();
        assert!(new.run(&["restore", "bad.tar", "--force"]).err.starts_with("error: bad.tar cannot be restored: "));
        assert_eq!(new.json(&["status"])["status"], "ok", "what is there is not touched");
    }
    let replaced = new.json(&["restore", &stopped, "--force"])["replaced"].as_str().unwrap().to_owned();
    assert!(new.cg(&["recall", "bakery"]).contains("closes at noon"));
    assert!(fs::exists(format!("{replaced}/owner.json")).unwrap());
}
