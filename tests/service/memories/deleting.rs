//! A deleted memory leaves no trace.

use serde_json::json;

use crate::support::{
    App,
    coding::all_text,
    each, eventually, models, planting,
    servers::{KEY, Meilisearch, Valkey},
    tools::free_port,
};

/// Each combination of a way to store and a way to delete gets a word of its own.
#[test]
fn a_planted_word_is_nowhere_after_any_kind_of_deletion() {
    let meilisearch = Meilisearch::start(free_port());
    let valkey = Valkey::start(free_port());
    let app = App::with(&[("CG_MEILI_URL", &meilisearch.url), ("CG_MEILI_KEY", KEY), ("CG_REDIS_URL", &valkey.url)]);
    let alice = app.agent("alice", "acme");
    let owner = app.person("owner", "acme");
    let home = app.shell(&alice);
    let mut ways =
        Vec::from_iter(planting::WAYS.iter().flat_map(|(way_in, outs)| outs.iter().map(move |out| (*way_in, *out))));
    // Another seed gives other words, and another order of erasures.
    let seed = std::env::var("PROPTEST_RNG_SEED").unwrap_or_default();
    ways.sort_by_key(|way| cg_domain::core::sha256::digest(format!("{seed}{way:?}")));
    let plants =
        Vec::from_iter(ways.iter().map(|(way_in, out)| planting::Plant::new(&alice, &home, &seed, *way_in, *out)));
    app.wait_until_indexed();
    assert!(plants.iter().all(|plant| !app.sql().tables_holding(&plant.word).is_empty()));

    plants.iter().for_each(|plant| plant.remove(&owner));
    home.cg(&["import", "notes"]);
    app.wait_until_indexed();
    let elsewhere = [
        ("the index", meilisearch.documents()),
        ("the cache", valkey.contents()),
        ("the export", owner.get("/v1/export").text),
        ("a local file", all_text(&home.path("home")) + &all_text(&home.path("repositories"))),
        ("the log", app.log()),
    ];
    for planting::Plant { word, way_in, way_out, .. } in &plants {
        assert_eq!(app.sql().tables_holding(word), [""; 0], "{way_in:?}, then {way_out:?}");
        for (place, text) in &elsewhere {
            assert!(!text.contains(word), "{way_in:?}, then {way_out:?}: in {place}");
            assert!(!text.contains(&hex::encode(word)), "{way_in:?}, then {way_out:?}: in {place}");
        }
    }
}

#[test]
fn a_delete_leaves_no_trace() {
    let folder = tempfile::tempdir().unwrap();
    let mut app = App::with(&[("CG_EMBEDDING_MODEL", &models::write(folder.path(), 4, &[&["bakery"]]))]);
    let [alice, _, eve] = app.alice_bob_and_eve();
    let kept = alice.store_with("The bakery opens at six.", json!({ "visibility": "published" }));
    let body = json!({ "content": "Casimir Holt rents the flat above the bakery.", "visibility": "published" });
    let job = format!("/v1/jobs/{}", alice.post("/v1/memory/store-async", body).ok()["job_id"].as_str().unwrap());
    let id =
        eventually("the job ends", || alice.get(&job).ok()["result_summary"]["memory_id"].as_str().map(String::from));
    app.wait_until_indexed();
    let packs = [&alice, &eve].map(|agent| (agent, agent.pack("bakery", 500)));
    assert!(packs.iter().all(|(_, pack)| pack["summary"].as_str().unwrap().contains("Casimir")));

    assert_eq!(alice.delete(&format!("/v1/memories/{id}")).status, 204);
    for _ in ["at once", "after a restart"] {
        for (agent, pack) in &packs {
            let saved = agent.get(&format!("/v1/context/{}", pack["pack_id"].as_str().unwrap())).ok();
            assert_eq!(each(&saved["included_claims"], "/source_memory_id"), [kept.as_str()]);
            assert!(!format!("{saved}{}", agent.everything_about("bakery", "Casimir Holt")).contains("Casimir"));
            assert_eq!(agent.recall("bakery flat"), [kept.as_str()]);
        }
        app.restart(&[]);
    }
    assert_eq!(app.sql().tables_holding("casimir"), [""; 0]);
    assert_eq!(app.sql().run("select count(*) from embeddings"), ["1"]);
    let audit = alice.get("/v1/audit").ok();
    let deletion = audit.as_array().unwrap().iter().find(|entry| entry["action"] == "delete_memory").unwrap();
    assert_eq!(deletion["details"], json!({ "memory_id": id }));
}
