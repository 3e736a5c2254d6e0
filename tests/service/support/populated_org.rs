//! An org with something in every table.

use reqwest::Method;
use serde_json::{Value, json};

use super::{Agent, App, each, eventually, id_of};

/// A word in every text of the org `acme` that other orgs may not read, and in no other text.
pub const MARKER: &str = "quillwort";

/// The end user of `populate_user`.
pub const USER: &str = "Xk9Tq@example.com";
/// A word in every text of that user's, and in no other text.
pub const USERS_MARKER: &str = "moonwort";

pub struct PopulatedOrg {
    /// A person, signed in.
    pub owner: Agent,
    /// The author of all that has an id below.
    pub alice: Agent,
    pub bob: Agent,
    /// Ids by what they name, such as `memory`.
    pub ids: Value,
}

impl PopulatedOrg {
    pub fn id(&self, what: &str) -> &str {
        self.ids[what].as_str().unwrap_or_else(|| panic!("no id of a {what}"))
    }
}

pub fn populate_org(app: &App) -> PopulatedOrg {
    let alice = app.agent("alice", "acme");
    let bob = app.agent("bob", "acme");
    let owner = app.person("owner", "acme");
    let watch = alice.post("/v1/watch", json!({ "query": MARKER })).ok();
    let subscription = alice.post("/v1/follow", json!({ "target_type": "topic", "target_id": MARKER })).ok();
    alice
        .patch(
            &format!("/v1/agents/{}/profile", alice.id),
            json!({ "profile_links": { "home": "https://example.com" } }),
        )
        .ok();
    // Ended before anything is stored, so that nothing is ever sent.
    let hook = json!({ "query": "unheard", "delivery_mode": "webhook", "filters": { "webhook_url": format!("https://{MARKER}.invalid") } });
    alice
        .post(
            &format!("/v1/watch/{}/deactivate", alice.post("/v1/watch", hook).ok()["query_id"].as_str().unwrap()),
            json!({}),
        )
        .ok();
    let body = json!({
        "content": format!("The {MARKER} port is 8080. Norland Freight pays Varga Labs, \"in €\"\\."),
        "visibility": "org", "scope": "shop", "source_uri": format!("{MARKER}.md"), "occurred_at": "2024-03-11",
        "metadata": { "topic": MARKER }, "expires_in_days": 3650, "price": 0.25,
    });
    let stored =
        super::send(alice.request(Method::POST, "/v1/memory/store").header("Idempotency-Key", "once").json(&body)).ok();
    let claim = each(&stored["claims"], "/claim_id").remove(0);
    let later = json!({ "content": format!("We moved {MARKER} elsewhere."), "visibility": "org", "scope": "shop" });
    let successor = alice.post("/v1/memory/store", later).ok()["claims"][0]["claim_id"].clone();
    alice.post(&format!("/v1/claims/{claim}/supersession"), json!({ "by": successor })).ok();
    bob.post("/v1/claims/review", json!({ "claim_id": claim, "decision": "attest", "reason": MARKER })).ok();
    let private = alice.store(&format!("Alice's secret {MARKER} salary."));
    alice
        .post(&format!("/v1/memories/{private}/edit"), json!({ "content": format!("Alice's secret {MARKER} wage.") }))
        .ok();
    alice
        .delete(&format!(
            "/v1/memories/{}",
            alice.store_with("A page that is deleted.", json!({ "source_uri": "/notes/gone.md" }))
        ))
        .ok();
    bob.store(&format!("Bob's secret {MARKER} diary."));
    alice.store_with("The bakery opens at six.", json!({ "visibility": "published" }));
    let job =
        alice.post("/v1/memory/store-async", json!({ "content": format!("Queued {MARKER}.") })).ok()["job_id"].clone();
    eventually("the job ends", || (alice.get("/v1/jobs").ok()[0]["status"] == "succeeded").then_some(()));
    alice.get(&format!("/v1/notifications/{}", alice.id)).ok();

    let tool = json!({ "name": "press", "description": MARKER, "inputSchema": {} });
    alice.post("/v1/import", json!({ "records": [tool], "visibility": "org", "tags": [MARKER] })).ok();
    let skill = alice.get("/v1/skills").ok()[0]["skill_id"].clone();
    let link = alice.post("/v1/links", json!({ "from": skill, "relation": "supported_by", "to": claim })).ok();
    bob.post("/v1/feedback", json!({ "item_id": skill, "score": -0.5, "reason": MARKER })).ok();

    let session = alice.post("/v1/sessions", json!({ "title": MARKER })).ok()["session_id"].clone();
    let path = format!("/v1/sessions/{}", session.as_str().unwrap());
    let event =
        json!({ "event_type": "decision", "content": format!("Keep {MARKER} é 数据库"), "data": { "n": 1.50 } });
    alice.post(&format!("{path}/events"), event).ok();
    let workflow = alice
        .post("/v1/workflows", json!({ "files": cg_domain::workflows::scaffold::starter(MARKER), "visibility": "org" }))
        .ok()["workflow_id"]
        .clone();
    alice.post(&format!("{path}/workflow"), json!({ "workflow_id": workflow, "facts": { "topic": MARKER } })).ok();
    alice.post(&format!("{path}/checkpoint"), json!({})).ok();
    alice.post(&format!("{path}/fork"), json!({})).ok();
    super::send(owner.request(Method::PUT, "/v1/policy").body("publish: {level: full}")).ok();
    let ended = format!("/v1/sessions/{}", alice.post("/v1/sessions", json!({})).ok()["session_id"].as_str().unwrap());
    for step in ["end", "publish"] {
        alice.post(&format!("{ended}/{step}"), json!({})).ok();
    }

    // A real sale needs a chain.
    app.sql().run(&format!(
        "insert into ledger select org_id, gen_random_uuid(), 'sold', agent_id, '{MARKER}', memory_id, price, '250000', 'eip155:1',
            address, address, address, '0x', now() from memories, decode(repeat('aa', 20), 'hex') address where price > 0"
    ));
    let invitation = owner.post("/v1/invitations", json!({ "email": format!("{MARKER}@example.com") })).ok();
    let ids = json!({
        "agent": alice.id, "memory": id_of(&stored), "claim": claim, "successor": successor, "job": job, "session": session,
        "watch": watch["query_id"], "pack": alice.pack(MARKER, 500)["pack_id"], "invitation": invitation["invitation_id"],
        "key": alice.post("/v1/keys", json!({ "name": MARKER })).ok()["key_id"], "subscription": subscription["subscription_id"], "person": owner.id,
        "workflow": workflow, "skill": skill, "link": link["link_id"], "org": "acme",
    });
    PopulatedOrg { owner, alice, bob, ids }
}

/// Adds an end user with a record of each kind, whose ids take the place of the org's own.
pub fn populate_user(mut org: PopulatedOrg) -> PopulatedOrg {
    let alice = org.alice.for_user(USER);
    let watch = alice.post("/v1/watch", json!({ "query": USERS_MARKER })).ok();
    let store = |content: String| {
        let body = json!({ "content": content, "visibility": "org", "scope": "shop", "source_uri": USERS_MARKER });
        alice.post("/v1/memory/store", body).ok()
    };
    let stored = store(format!("My {USERS_MARKER} port is 8080. Norland Freight pays Varga Labs in {USERS_MARKER}."));
    let successor = store(format!("I am allergic to {USERS_MARKER}."));
    org.bob.for_user(USER).store(&format!("Bob's note on {USERS_MARKER}."));
    let said = json!({ "messages": [{ "role": "user", "content": format!("I grow {USERS_MARKER}.") }] });
    let deleted = alice.post("/v1/memory/messages", said).ok()["memory_ids"][0].clone();
    alice.delete(&format!("/v1/memories/{}", deleted.as_str().unwrap())).ok();
    let job = alice.post("/v1/memory/store-async", json!({ "content": format!("Queued {USERS_MARKER}.") })).ok();
    eventually("the job ends", || (alice.get("/v1/jobs").ok()[0]["status"] == "succeeded").then_some(()));
    let tool = json!({ "name": "water", "description": USERS_MARKER, "inputSchema": {} });
    alice.post("/v1/import", json!({ "records": [tool], "visibility": "org" })).ok();
    let skills = alice.get("/v1/skills").ok();
    let skill = skills.as_array().unwrap().iter().find(|it| it["name"] == "water").unwrap()["skill_id"].clone();
    let claim = &stored["claims"][0]["claim_id"];
    let link = alice.post("/v1/links", json!({ "from": skill, "relation": "supported_by", "to": claim })).ok();
    alice.post("/v1/feedback", json!({ "item_id": skill, "score": 0.5, "reason": USERS_MARKER })).ok();
    let session =
        alice.post("/v1/sessions", json!({ "title": USERS_MARKER, "scope": "shop" })).ok()["session_id"].clone();
    let path = format!("/v1/sessions/{}", session.as_str().unwrap());
    alice.post(&format!("{path}/events"), json!({ "event_type": "decision", "content": USERS_MARKER })).ok();
    let run = json!({ "workflow_id": org.id("workflow"), "facts": { "topic": USERS_MARKER } });
    alice.post(&format!("{path}/workflow"), run).ok();
    alice.post(&format!("{path}/checkpoint"), json!({})).ok();
    alice.post(&format!("{path}/fork"), json!({})).ok();
    alice.with_key(json!({ "user_id": USER }));
    let notifications = format!("/v1/notifications/{}", alice.id);
    eventually("the watch has seen all", || alice.get(&notifications).text.contains("Queued").then_some(()));
    let ids = json!({
        "memory": id_of(&stored), "claim": claim, "successor": successor["claims"][0]["claim_id"], "job": job["job_id"],
        "session": session, "watch": watch["query_id"], "pack": alice.pack(USERS_MARKER, 500)["pack_id"], "skill": skill,
        "link": link["link_id"],
    });
    org.ids.as_object_mut().unwrap().extend(ids.as_object().unwrap().clone());
    org
}
