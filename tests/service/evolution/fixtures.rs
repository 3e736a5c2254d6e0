//! Set-up that the tests of this folder share.

use serde_json::{Value, json};

use crate::support::{Agent, App, Reply, each, evolution::compact, org_visible};

pub const PARAPHRASES: [&str; 3] = [
    "Every Kestrel charge needs an idempotency key.",
    "every Kestrel charge needs an idempotency key",
    "An idempotency key is needed for every Kestrel charge.",
];

pub fn advance_clock(app: &App, hours: u32) {
    let ago = format!("- interval '{hours} hours'");
    app.sql().run(&format!(
        "update memories set created_at = created_at {ago}, curated_at = curated_at {ago};
        update boosts set last_used_at = last_used_at {ago}; update tenants set dreamed_at = dreamed_at {ago}"
    ));
}

pub fn report_uses(agent: &Agent, id: &str, count: usize) {
    for _ in 0..count {
        agent
            .post("/v1/feedback/usage", json!({ "used_ids": [id], "request_id": uuid::Uuid::now_v7().to_string() }))
            .ok();
    }
}

pub fn of_stage(agent: &Agent, stage: &str) -> Vec<Value> {
    agent
        .get("/v1/memories?limit=1000")
        .ok()
        .as_array()
        .unwrap()
        .iter()
        .filter(|it| it["stage"] == stage)
        .cloned()
        .collect()
}

pub fn memory(agent: &Agent, id: &str) -> Value {
    agent.get(&format!("/v1/memories/{id}")).ok()
}

pub fn link(agent: &Agent, from: &str, relation: &str, to: &str, strength: f64) -> Reply {
    agent.post("/v1/links", json!({ "from": from, "relation": relation, "to": to, "strength": strength }))
}

pub fn evidence(agent: &Agent, id: &str) -> Value {
    agent.get(&format!("/v1/items/{id}/evidence")).ok()
}

/// Three agents store paraphrases, and compact merges them. Returns the agents, the notes' ids and the result's id.
pub fn merged_notes(app: &App) -> ([Agent; 3], Vec<String>, String) {
    let team = ["alice", "bob", "carol"].map(|name| app.agent(name, "acme"));
    let notes = team.iter().zip(PARAPHRASES).map(|(agent, text)| agent.store_with(text, org_visible())).collect();
    assert_eq!(compact(&team[0])["converged"], 1);
    let merged = each(&json!(of_stage(&team[0], "knowledge")), "/memory_id").remove(0);
    (team, notes, merged)
}

/// Stores enough for a pattern, a pitfall and hypotheses.
pub fn store_dream_material(agent: &Agent) {
    let related = [
        "The Kestrel queue drops messages under heavy load.",
        "The Kestrel queue delays messages under light load.",
        "Kestrel was named after a falcon.",
    ];
    let fillers = "apples bridges comets drums eagles".split(' ').map(|it| format!("Consider {it}."));
    let ids = agent.store_all(related.map(String::from).into_iter().chain(fillers), &org_visible());
    ids[..2].iter().for_each(|id| report_uses(agent, id, 2));
    let trace = |(day, status, result)| json!({ "input": "Deploy the shop", "tool_calls": [{ "tool": "helm", "result": result }], "status": status, "date": day });
    let traces = [
        ("2026-01-01", "failed", "timed out"),
        ("2026-01-02", "failed", "timed out"),
        ("2026-01-03", "ok", "deployed with --wait"),
    ];
    agent.post("/v1/import", json!({ "records": traces.map(trace), "visibility": "org" })).ok();
}
