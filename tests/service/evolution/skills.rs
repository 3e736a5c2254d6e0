//! Distilling, validating and exporting skills.

use std::fs;

use serde_json::json;

use super::fixtures::{converged, evidence, memory, report_uses};
use crate::support::{
    App, Home, each,
    evolution::{compact, evolve},
};

#[test]
fn three_agents_notes_converge_and_become_an_exported_skill_that_leads_back_to_them() {
    let app = App::hosted();
    let ([alice, bob, carol], notes, merged) = converged(&app);
    assert_eq!(alice.recall("idempotency key")[0], merged, "the stage breaks the tie");
    assert_eq!(alice.pack("idempotency key", 500)["included_claims"].as_array().unwrap().len(), 1);
    (0..10).for_each(|_| drop(bob.recall("idempotency key")));
    assert_eq!(
        (&memory(&bob, &merged)["boost"], &compact(&bob)["distilled"]),
        (&json!(1.0), &json!(0)),
        "reading is no use"
    );

    report_uses(&bob, &merged, 10);
    let dry = evolve(&bob, "compact", json!({ "dry_run": true }));
    assert_eq!((&dry["distilled"], bob.get("/v1/skills").ok()), (&json!(1), json!([])));
    assert_eq!(compact(&bob), dry);
    let skill = bob.get("/v1/skills?status=drafted").ok()[0].clone();
    let id = skill["skill_id"].as_str().unwrap();
    let name = skill["name"].as_str().unwrap();
    let chain = evidence(&bob, id);
    assert!(notes.iter().all(|note| each(&chain["nodes"], "/item_id").contains(note)), "{chain:#}");
    assert_eq!((&chain["total_sources"], &chain["critical_path"][1]), (&json!(3), &json!(merged)));

    let home = Home::new(&[("CG_SERVER_URL", &app.url), ("CG_AGENT_KEY", &bob.key)]);
    let export = || home.json(&["skills", "export", "--out", "out"]);
    let file = home.path(&format!("out/{name}/SKILL.md"));
    assert_eq!(export()["written"], json!([]), "a draft is not exported");
    let author = [&alice, &bob, &carol].into_iter().find(|it| memory(&bob, id)["agent_id"] == it.id).unwrap();
    let alone = author.with_key(json!({ "scopes": ["read", "review"] }));
    assert_eq!(alone.patch(&format!("/v1/skills/{id}"), json!({ "status": "validated" })).status, 403);
    home.cg(&["skills", "validate", name]);
    assert_eq!((export()["written"].clone(), export()["unchanged"].clone()), (json!([name]), json!([name])));
    let text = fs::read_to_string(&file).unwrap();
    assert!(
        text.starts_with(&format!("---\nname: {name}\ndescription: "))
            && text.to_lowercase().contains("---\n\n")
            && text.contains("idempotency"),
        "{text}"
    );
    assert_eq!(home.json(&["skills", "show", name])["status"], "published");
    assert!(home.cg(&["evidence", id]).contains("merged from · extracted · carol"));

    fs::write(&file, "Edited.").unwrap();
    (0..7).for_each(|_| drop(home.cg(&["skills", "outcome", name, "failure"])));
    assert_eq!(
        (&export()["kept"], &home.json(&["skills", "show", id])["status"]),
        (&json!([name]), &json!("deprecated"))
    );
    fs::write(&file, text).unwrap();
    assert!(export()["removed"] == json!([name]) && !file.exists());
}
