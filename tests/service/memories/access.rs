//! Who may read and change a memory.

use serde_json::{Value, json};

use crate::support::{Agent, App, each, eventually, id_of};

#[test]
fn every_route_agrees_on_who_reads_what() {
    let app = App::hosted();
    let [alice, bob, eve] = app.alice_bob_and_eve();
    let mallory = app.agent("mallory", "rival");
    let trent = app.agent("trent", "third");
    let cases: [(Value, &[&Agent]); 6] = [
        (json!({}), &[&alice]),
        (json!({ "visibility": "org" }), &[&alice, &bob]),
        (json!({ "visibility": "shared", "access_list": [bob.id] }), &[&alice, &bob]),
        (json!({ "visibility": "shared", "access_list": [eve.id] }), &[&alice, &eve]),
        (json!({ "visibility": "shared", "access_list": ["rival"] }), &[&alice, &eve, &mallory]),
        (json!({ "visibility": "published" }), &[&alice, &bob, &eve, &mallory, &trent]),
    ];
    let id = alice.store("Norland Freight pays Varga Labs.");
    // One memory goes through every policy and back, so that the in-memory indexes must also drop readers.
    for (policy, readers) in cases.iter().chain(cases.iter().rev()) {
        let visibility = policy["visibility"].as_str().unwrap_or("private");
        alice
            .patch(
                &format!("/v1/memories/{id}/access"),
                json!({ "visibility": visibility, "access_list": policy["access_list"] }),
            )
            .ok();
        for agent in [&alice, &bob, &eve, &mallory, &trent] {
            let related =
                agent.post("/v1/memory/relate", json!({ "entity_a": "norland freight", "entity_b": "Varga Labs" }));
            let seen = [
                agent.recall("norland").contains(&id),
                agent.pack("norland", 500).to_string().contains(&id),
                agent.get(&format!("/v1/memories/{id}")).status != 404,
                agent.get("/v1/memories?limit=1").text.contains(&id),
                agent.get("/v1/claims?limit=1").text.contains(&id),
                related.text.contains("pays"),
            ];
            assert_eq!(seen, [readers.iter().any(|reader| reader.id == agent.id); 6], "{policy} {agent:?}");
        }
    }
}

#[test]
fn a_private_memory_leaks_through_no_other_route() {
    let app = App::hosted();
    let [alice, bob, eve] = app.alice_bob_and_eve();
    let explain = |agent: &Agent| {
        let explained = agent.post("/v1/memory/recall/explain", json!({ "query": "Norland rebate" })).ok();
        (explained["decisions"].clone(), explained["total_claims"].clone(), explained["filtered_counts"].clone())
    };
    let before = [&bob, &eve].map(|agent| {
        agent.store("Norland Freight ships on Mondays.");
        agent.store("The canteen closes early.");
        explain(agent)
    });
    let secret = alice.store("NORLAND Freight agreed a rebate with Ysolde Varga.");
    let job = alice.post("/v1/memory/store-async", json!({ "content": "Ysolde Varga wants a rebate." })).ok();
    let job = job["job_id"].as_str().unwrap();
    eventually("the job ends", || (alice.get(&format!("/v1/jobs/{job}")).ok()["status"] == "succeeded").then_some(()));
    alice.pack("rebate for Ysolde", 500);
    for (agent, before) in [&bob, &eve].into_iter().zip(before) {
        let said = agent.everything_about("Norland Freight", "Ysolde Varga");
        for trace in ["rebate", "Ysolde", "NORLAND", &secret, job] {
            assert!(!said.contains(trace), "{trace}");
        }
        assert_eq!(explain(agent), before, "no score or count may move");
    }
}

#[test]
fn publishing_one_claim_is_refused_if_it_would_open_others() {
    let app = App::hosted();
    let [alice, ..] = app.alice_bob_and_eve();
    let stored =
        alice.post("/v1/memory/store", json!({ "content": "One thing. Another thing.", "visibility": "org" })).ok();
    let claim = format!("/v1/claims/{}", each(&stored["claims"], "/claim_id")[0]);
    let publish = json!({ "visibility": "published" });
    assert!(
        alice.patch(&claim, publish.clone()).problem().starts_with("400 broken_rule: this would open all 2 claims")
    );
}

#[test]
fn only_the_author_shares_edits_or_deletes_a_memory() {
    let app = App::hosted();
    let [alice, bob, eve] = app.alice_bob_and_eve();
    let stored =
        alice.post("/v1/memory/store", json!({ "content": "One thing. Another thing.", "visibility": "org" })).ok();
    let path = format!("/v1/memories/{}", id_of(&stored));
    let publish = json!({ "visibility": "published" });
    assert_eq!(eve.delete(&path).status, 404);
    alice.patch(&format!("{path}/access"), publish.clone()).ok();
    for agent in [&bob, &eve] {
        assert_eq!(agent.patch(&format!("{path}/access"), publish.clone()).status, 403);
        assert_eq!(agent.post(&format!("{path}/edit"), json!({ "content": "Mine." })).status, 403);
        assert_eq!(agent.delete(&path).status, 403);
    }
}

#[test]
fn only_the_authors_org_hides_a_memory() {
    let app = App::hosted();
    let [alice, bob, eve] = app.alice_bob_and_eve();
    let stored =
        alice.post("/v1/memory/store", json!({ "content": "One thing. Another thing.", "visibility": "org" })).ok();
    let path = format!("/v1/memories/{}", id_of(&stored));
    let claim = format!("/v1/claims/{}", each(&stored["claims"], "/claim_id")[0]);
    let publish = json!({ "visibility": "published" });
    alice.patch(&format!("{path}/access"), publish.clone()).ok();
    let hide = json!({ "curation_status": "hidden" });
    assert_eq!(eve.patch(&format!("{path}/curation"), hide.clone()).status, 403);
    bob.patch(&format!("{path}/curation"), hide).ok();
    assert_eq!([&alice, &bob, &eve].map(|agent| agent.get(&path).status), [200, 200, 404]);
    assert_eq!([&alice, &eve].map(|agent| agent.get(&claim).status), [403, 404]);
}
