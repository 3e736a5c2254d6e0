//! Fetching a model from a hub, and the forms that its files take.

use std::{
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use tempfile::TempDir;

use crate::support::{Home, eventually, models, stub};

/// Serves a folder as every model on a hub, to the requests whose head `admits` accepts.
fn hub(folder: &Path, admits: impl Fn(&[String]) -> bool + Send + Sync + 'static) -> String {
    let folder = folder.to_owned();
    stub::serve_with_head(move |head, _| {
        let file = head[0].split(' ').nth(1).unwrap().split_once("/resolve/main/").map(|(_, file)| file);
        match file.and_then(|file| std::fs::read(folder.join(file)).ok()) {
            _ if !admits(head) => (401, "text/plain", Vec::new()),
            Some(bytes) => (200, "application/octet-stream", bytes),
            None => (404, "text/plain", Vec::new()),
        }
    })
}

fn tiny_model(is_external: bool) -> TempDir {
    let files = tempfile::tempdir().unwrap();
    models::write_as(files.path(), 4, &[&["pet", "cat"], &["dog"]], is_external);
    files
}

/// A local service that knows of a cat, and has no model yet.
fn home_with(env: &[(&str, &str)]) -> Home {
    let mut home = Home::with_database(&[("CG_EMBEDDING_MODEL", "tiny/model")]);
    home.set(&[("CG_MODEL_CACHE_DIR", home.path("cache").to_str().unwrap())]);
    home.set(env);
    home.cg(&["store", "The cat sleeps."]);
    home
}

fn wait_for_meaning(home: &Home) {
    eventually("meaning works", || home.cg(&["recall", "pet"]).contains("The cat sleeps").then_some(()));
}

fn wait_for_status(home: &Home, text: &str) {
    eventually(text, || home.cg(&["status"]).contains(text).then_some(()));
}

#[test]
fn recall_works_by_words_until_the_model_has_been_fetched() {
    let files = tiny_model(false);
    let is_open = Arc::new(AtomicBool::new(false));
    let url = hub(files.path(), {
        let is_open = Arc::clone(&is_open);
        move |_| is_open.load(Relaxed)
    });
    let home = home_with(&[("CG_MODEL_HUB_URL", &url)]);
    wait_for_status(&home, "the hub has no model tiny/model");
    assert!(home.cg(&["recall", "cat"]).contains("The cat sleeps"));
    assert!(!home.cg(&["recall", "pet"]).contains("cat"));
    is_open.store(true, Relaxed);
    wait_for_meaning(&home);
}

#[test]
fn a_private_model_is_fetched_with_the_hubs_own_variables() {
    let files = tiny_model(false);
    let url = hub(files.path(), |head| head.iter().any(|line| line.ends_with("Bearer a-token")));
    wait_for_meaning(&home_with(&[("HF_ENDPOINT", &url), ("HF_TOKEN", "a-token")]));
}

#[test]
fn a_refused_hub_token_is_named() {
    let files = tiny_model(false);
    let home = home_with(&[("HF_ENDPOINT", &hub(files.path(), |_| false)), ("HF_TOKEN", "a-token")]);
    wait_for_status(&home, "the hub refuses the token");
}

#[test]
fn a_model_with_external_data_is_fetched_whole() {
    let files = tiny_model(true);
    wait_for_meaning(&home_with(&[("CG_MODEL_HUB_URL", &hub(files.path(), |_| true))]));
}

#[test]
fn other_files_under_the_default_models_name_are_refused() {
    let files = tiny_model(false);
    let home = home_with(&[("CG_MODEL_HUB_URL", &hub(files.path(), |_| true)), ("CG_EMBEDDING_MODEL", "")]);
    wait_for_status(&home, "does not match its checksum");
}
