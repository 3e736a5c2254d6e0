//! Distilling, validating and exporting skills.

use std::fs;

use serde_json::{Value, json};

use super::fixtures::{evidence, memory, merged_notes, report_uses};
use crate::support::{
    Agent, App, each,
    evolution::{compact, evolve},
};

/// The skill that compact distils once three notes have merged and the result has been used ten times.
fn drafted_skill(user: &Agent, merged: &str) -> Value {
    report_uses(user, merged, 10);
    compact(user);
    user.get("/v1/skills?status=drafted").ok()[0].clone()
}

#[test]
fn a_skill_is_distilled_from_reported_use_not_from_reads() {
    let app = App::hosted();
    let ([_, bob, _], _, merged) = merged_notes(&app);
    (0..10).for_each(|_| drop(bob.recall("idempotency key")));
    assert_eq!(memory(&bob, &merged)["boost"], json!(1.0), "a read does not count as a use");
    assert_eq!(compact(&bob)["distilled"], 0, "a read does not count as a use");

    report_uses(&bob, &merged, 10);
    let dry = evolve(&bob, "compact", json!({ "dry_run": true }));
    assert_eq!(dry["distilled"], 1);
    assert_eq!(bob.get("/v1/skills").ok(), json!([]));
    assert_eq!(compact(&bob), dry);
}

#[test]
fn a_skills_evidence_leads_back_to_the_notes() {
    let app = App::hosted();
    let ([_, bob, _], notes, merged) = merged_notes(&app);
    let skill = drafted_skill(&bob, &merged);
    let id = skill["skill_id"].as_str().unwrap();
    let chain = evidence(&bob, id);
    assert!(notes.iter().all(|note| each(&chain["nodes"], "/item_id").contains(note)), "{chain:#}");
    assert_eq!(chain["total_sources"], 3);
    assert_eq!(chain["critical_path"][1], json!(merged));
    let home = app.shell(&bob);
    assert!(home.cg(&["evidence", id]).contains("merged from · extracted · carol"));
}

#[test]
fn a_skill_is_exported_only_while_it_is_validated() {
    let app = App::hosted();
    let ([alice, bob, carol], _, merged) = merged_notes(&app);
    let skill = drafted_skill(&bob, &merged);
    let id = skill["skill_id"].as_str().unwrap();
    let name = skill["name"].as_str().unwrap();
    let home = app.shell(&bob);
    let export = || home.json(&["skills", "export", "--out", "out"]);
    let file = home.path(&format!("out/{name}/SKILL.md"));
    assert_eq!(export()["written"], json!([]), "a draft is not exported");
    let author = [&alice, &bob, &carol].into_iter().find(|it| memory(&bob, id)["agent_id"] == it.id).unwrap();
    let alone = author.with_key(json!({ "scopes": ["read", "review"] }));
    assert_eq!(alone.patch(&format!("/v1/skills/{id}"), json!({ "status": "validated" })).status, 403);
    home.cg(&["skills", "validate", name]);
    assert_eq!(export()["written"].clone(), json!([name]));
    assert_eq!(export()["unchanged"].clone(), json!([name]));
    let text = fs::read_to_string(&file).unwrap();
    assert!(text.starts_with(&format!("---\nname: {name}\ndescription: ")), "{text}");
    assert!(text.to_lowercase().contains("---\n\n"), "{text}");
    assert!(text.contains("idempotency"), "{text}");
    assert_eq!(home.json(&["skills", "show", name])["status"], "published");

    fs::write(&file, "Edited.").unwrap();
    (0..7).for_each(|_| drop(home.cg(&["skills", "outcome", name, "failure"])));
    assert_eq!(export()["kept"], json!([name]));
    assert_eq!(home.json(&["skills", "show", id])["status"], "deprecated");
    fs::write(&file, text).unwrap();
    assert_eq!(export()["removed"], json!([name]));
    assert!(!file.exists());
}

#[test]
fn a_validated_skill_is_offered_as_a_tool_in_each_format() {
    let app = App::hosted();
    let [alice, bob, _] = app.alice_bob_and_eve();
    alice
        .post(
            "/v1/import",
            json!({ "records": [{ "name": "weather", "inputSchema": { "type": "object" } }], "visibility": "org" }),
        )
        .ok();
    let names = |format: &str, pointer| {
        each(&bob.get(&format!("/v1/tools?skills=true&format={format}")).ok(), pointer).join(" ")
    };
    let ours = "contextgraph_recall contextgraph_expand contextgraph_store contextgraph_feedback";
    assert_eq!(names("mcp", "/name"), ours);
    let skill = bob.get("/v1/skills").ok()[0].clone();
    let own = alice.with_key(json!({ "scopes": ["read", "review"] }));
    assert_eq!(
        own.patch(&format!("/v1/skills/{}", skill["skill_id"].as_str().unwrap()), json!({ "status": "validated" }))
            .status,
        403
    );
    bob.post("/v1/claims/review", json!({ "claim_id": skill["claim_id"], "decision": "attest" })).ok();
    assert_eq!(names("openai", "/function/name"), format!("{ours} weather"));
    assert_eq!(names("anthropic", "/input_schema/type"), ["object"; 5].join(" "));
    assert!(bob.call_tool("skills", json!({})).contains("weather"));
    assert!(bob.call_tool("compact", json!({})).contains("succeeded"));
}
