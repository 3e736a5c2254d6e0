//! Links between memories, and the evidence that they add up to.

use serde_json::json;

use super::fixtures::{PARAPHRASES, evidence, link, memory, merged_notes, of_stage, report_uses};
use crate::support::{Agent, App, each, evolution::compact, org_visible};

/// The manual's example: Alice's item, derived from Bob's source, supported by Carol and doubted by Eve.
struct Example {
    alice: Agent,
    bob: Agent,
    carol: Agent,
    item: String,
    source: String,
    support: String,
}

fn store_note(agent: &Agent, visibility: &str, confidence: f64) -> String {
    agent.store_with("A note.", json!({ "visibility": visibility, "confidence": confidence }))
}

fn manuals_example(app: &App) -> Example {
    let [alice, bob, eve] = app.alice_bob_and_eve();
    let carol = app.agent("carol", "acme");
    let item = store_note(&alice, "org", 0.9);
    let source = store_note(&bob, "org", 0.8);
    let support = store_note(&carol, "org", 0.6);
    let doubt = store_note(&eve, "published", 0.5);
    for (relation, to, strength) in
        [("derived_from", &source, 1.0), ("supported_by", &support, 0.5), ("refuted_by", &doubt, 0.8)]
    {
        link(&alice, &item, relation, to, strength).ok();
    }
    Example { alice, bob, carol, item, source, support }
}

#[test]
fn confidence_counts_only_the_evidence_that_the_caller_may_read() {
    let app = App::hosted();
    let Example { alice, bob, item, .. } = manuals_example(&app);
    assert_eq!(evidence(&bob, &item)["overall_confidence"], 0.5788);
    let secret = store_note(&alice, "private", 1.0);
    let cited = link(&alice, &item, "supported_by", &secret, 1.0).ok();
    assert_eq!(evidence(&bob, &item)["overall_confidence"], 0.5788);
    assert!(!evidence(&bob, &item).to_string().contains(&secret));
    assert!(!bob.get("/v1/audit").text.contains(cited["link_id"].as_str().unwrap()));
    assert_eq!(bob.delete(&format!("/v1/links/{}", cited["link_id"].as_str().unwrap())).status, 403);
    alice.delete(&format!("/v1/links/{}", cited["link_id"].as_str().unwrap())).ok();
}

#[test]
fn an_unsafe_or_unauthorised_link_is_refused() {
    let app = App::hosted();
    let Example { alice, bob, item, source, .. } = manuals_example(&app);
    let secret = store_note(&alice, "private", 1.0);
    let refused = [
        link(&alice, &item, "derived_from", &secret, 1.0),
        link(&bob, &source, "distilled_into", &item, 1.0),
        link(&bob, &item, "related_to", &source, 1.0),
        link(&bob, &source, "related_to", &secret, 1.0),
    ];
    assert_eq!(refused.map(|it| it.status), [409, 409, 403, 404]);
    assert_eq!(alice.patch(&format!("/v1/memories/{item}/access"), json!({ "visibility": "published" })).status, 409);
}

#[test]
fn deleting_a_supporter_only_lowers_confidence() {
    let app = App::hosted();
    let Example { alice, carol, item, support, .. } = manuals_example(&app);
    carol.delete(&format!("/v1/memories/{support}")).ok();
    assert_eq!(evidence(&alice, &item)["overall_confidence"], 0.52, "losing a supporter only lowers it");
}

#[test]
fn deleting_a_source_hides_the_derived_item_for_review() {
    let app = App::hosted();
    let Example { alice, bob, item, source, .. } = manuals_example(&app);
    bob.delete(&format!("/v1/memories/{source}")).ok();
    assert_eq!(memory(&alice, &item)["curation_status"], "hidden");
    assert_eq!(each(&alice.get("/v1/review-queue").ok(), "/review/reason"), ["source_withdrawn"]);
}

#[test]
fn deleting_a_source_deletes_what_compact_derived_from_it() {
    let app = App::hosted();
    let (team, notes, merged) = merged_notes(&app);
    report_uses(&team[1], &merged, 10);
    team[1].post("/v1/feedback", json!({ "item_id": merged, "score": 1, "reason": "On idempotency." })).ok();
    compact(&team[0]);
    let pack = format!("/v1/context/{}", team[0].pack("Kestrel", 500)["pack_id"].as_str().unwrap());
    team[2].delete(&format!("/v1/memories/{}", notes[2])).ok();
    assert_eq!(of_stage(&team[0], "knowledge").len(), 0);
    assert_eq!(team[0].get("/v1/skills").ok(), json!([]));
    assert_eq!(compact(&team[0])["converged"], 1);
    team.iter().zip(&notes).take(2).for_each(|(agent, id)| drop(agent.delete(&format!("/v1/memories/{id}")).ok()));
    assert!(!(team[0].get(&pack).text + &team[0].everything_about("Kestrel", "x")).contains("idempotency"));
    assert_eq!(app.sql().tables_holding("idempotency"), ["migrations"; 0]);
}

#[test]
fn whoever_reads_a_derived_item_can_read_its_sources_after_random_changes() {
    let app = App::hosted();
    let agents = [app.alice_bob_and_eve().to_vec(), vec![app.agent("carol", "acme")]].concat();
    let mut seed = 7_u64;
    let mut roll = |sides: usize| {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (seed >> 33) as usize % sides
    };
    let shared = |with: &str| json!({ "visibility": "shared", "access_list": [with] });
    let policies = [
        org_visible(),
        org_visible(),
        json!({ "visibility": "private" }),
        json!({ "visibility": "published" }),
        shared("rival"),
        shared(&agents[1].id),
    ];
    let mut all = Vec::<(&Agent, String)>::new();
    for step in 0..240 {
        let policy = policies[roll(policies.len())].clone();
        if step < 24 {
            let author = &agents[[0, 1, 3][roll(3)]];
            all.push((author, author.store_with(PARAPHRASES[0], policy)));
            continue;
        }
        let (author, id) = &all[roll(all.len())];
        let other = &all[roll(all.len())].1;
        let status = match roll(10) {
            0..4 => link(author, id, "derived_from", other, 1.0).status,
            4..7 => author.patch(&format!("/v1/memories/{id}/access"), policy).status,
            7..9 => author.patch(&format!("/v1/memories/{id}/curation"), json!({ "curation_status": "active" })).status,
            _ => author.post("/v1/evolution/compact", json!({})).status,
        };
        assert!(status < 500);
        if step % 12 == 0 {
            let pairs =
                app.sql().run("select replace('mem_' || memory_id || ' mem_' || to_memory, '-', '') from links");
            for reader in &agents {
                let seen = each(&reader.get("/v1/memories?include_inactive=true&limit=1000").ok(), "/memory_id");
                let sees = |id: &str| seen.iter().any(|it| it == id);
                // Whoever wrote a derived text keeps it.
                let wrote = |id: &str| all.iter().any(|(author, it)| it == id && author.id == reader.id);
                assert!(
                    pairs
                        .iter()
                        .map(|it| it.split_once(' ').unwrap())
                        .all(|(derived, source)| !sees(derived) || sees(source) || wrote(derived)),
                    "step {step}"
                );
            }
        }
    }
    assert!(app.sql().run("select 1 from links").len() > 10);
}

#[test]
fn a_hidden_challenged_or_superseded_source_hides_what_was_derived_from_it() {
    for change in ["hide", "narrow", "challenge", "supersede"] {
        let app = App::hosted();
        let ([alice, bob, carol], notes, merged) = merged_notes(&app);
        let path = format!("/v1/memories/{}", notes[2]);
        let claims = carol.get("/v1/claims").ok();
        let claim = claims.as_array().unwrap().iter().find(|it| it["memory_id"] == notes[2]).unwrap()["claim_id"]
            .as_str()
            .unwrap();
        let later =
            carol.post("/v1/memory/store", json!({ "content": "Keys are optional now.", "visibility": "org" })).ok();
        match change {
            "hide" => carol.patch(&format!("{path}/curation"), json!({ "curation_status": "hidden" })),
            "narrow" => carol.patch(&format!("{path}/access"), json!({ "visibility": "private" })),
            "challenge" => alice.post("/v1/claims/review", json!({ "claim_id": claim, "decision": "challenge" })),
            _ => {
                carol.post(&format!("/v1/claims/{claim}/supersession"), json!({ "by": later["claims"][0]["claim_id"] }))
            }
        }
        .ok();
        assert!(!bob.recall("idempotency").contains(&merged), "{change}");
        assert_eq!(bob.get(&format!("/v1/memories/{merged}")).status == 404, change == "narrow");
    }
}
