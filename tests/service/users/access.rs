//! Who reads a user's memories.

use serde_json::json;

use super::{application, listed};
use crate::support::{App, each, evolution::compact, memories::with_and_without_index};

#[test]
fn a_user_recalls_their_own_and_what_is_no_users() {
    with_and_without_index(|app| {
        let agent = app.agent("assistant", "shop");
        let common = agent.store("Parcels ship on Monday.");
        let [own, _] =
            ["Ana", "ana"].map(|user| agent.for_user(user).store(&format!("Parcels ship to {user}'s office.")));
        let mut found = each(
            &agent.post("/v1/memory/recall", json!({ "query": "parcels", "user_id": "Ana" })).ok(),
            "/claim/memory_id",
        );
        found.sort();
        assert_eq!(found, [common, own]);
    });
}

#[test]
fn the_header_the_query_and_the_body_name_the_same_user() {
    let (_app, agent) = application();
    agent.store_with("Mine.", json!({ "user_id": "李 a+b" }));
    assert_eq!(listed(&agent.for_user("%E6%9D%8E%20a+b")), ["Mine."]);
    assert_eq!(each(&agent.get("/v1/memories?user_id=%E6%9D%8E+a%2Bb").ok(), "/user_id"), ["李 a+b"]);
}

#[test]
fn a_request_for_two_users_is_refused() {
    let (_app, agent) = application();
    let ana = agent.for_user("ana");
    let batch = json!({ "memories": [{ "content": "Hello.", "user_id": "bo" }] });
    assert_eq!(ana.post("/v1/memory/store", json!({ "content": "Hello.", "user_id": "bo" })).status, 403);
    assert_eq!(ana.post("/v1/memory/store-batch", batch).status, 403);
}

#[test]
fn a_slip_is_refused_by_name_and_stores_nothing() {
    let (_app, agent) = application();
    let slips = [
        ("userId", json!("ana")),
        ("user", json!("ana")),
        ("User-ID", json!("ana")),
        ("user_id", json!(" ")),
        ("user_id", json!(7)),
        ("user_id", json!("a".repeat(257))),
    ];
    for (name, value) in slips {
        let memory = json!({ "content": "Private.", name: value });
        let problem = agent.post("/v1/memory/store", memory.clone()).problem();
        assert!(problem.starts_with('4') && problem.contains(name), "{problem}");
        assert!(agent.post("/v1/memory/store-batch", json!({ "memories": [memory] })).problem().starts_with('4'));
    }
    assert_eq!(agent.for_user("").post("/v1/memory/store", json!({ "content": "Private." })).status, 422);
    assert_eq!(agent.get("/v1/memories?all_users=true").ok(), json!([]));
}

#[test]
fn filters_on_a_read_are_refused_by_name() {
    let (_app, agent) = application();
    let body = json!({ "query": "tea", "filters": { "user_id": "ana" } });
    let posts = ["/v1/memory/recall", "/v1/memory/recall/explain", "/v1/context/compile"]
        .map(|it| agent.post(it, body.clone()));
    let lists =
        ["/v1/memories?filters=x", "/v1/claims?filters[user_id]=ana", "/v1/sessions?filters=x"].map(|it| agent.get(it));
    for reply in posts.into_iter().chain(lists) {
        assert!(reply.status == 422 && reply.text.contains("`filters` is not a field"), "{}", reply.problem());
    }
}

#[test]
fn reading_across_users_is_audited() {
    let (_app, agent) = application();
    for user in ["ana", "bo"] {
        agent.for_user(user).store(&format!("The parcel of {user} is late."));
    }
    assert_eq!(agent.recall_with("parcel", json!({ "all_users": true })).len(), 2);
    let audit = agent.get("/v1/audit").ok();
    let entry = audit.as_array().unwrap().iter().find(|it| it["action"] == "read_across_users").unwrap();
    assert_eq!(entry["details"]["operation"], "/v1/memory/recall");
}

#[test]
fn reading_across_users_needs_the_manage_scope() {
    let (_app, agent) = application();
    for caller in [agent.with_key(json!({ "scopes": ["read"] })), agent.token(json!({ "user_id": "ana" }))] {
        assert_eq!(caller.get("/v1/memories?all_users=true").status, 403);
    }
}

#[test]
fn a_users_memory_cannot_leave_the_org() {
    let app = App::hosted();
    let [alice, _, eve] = app.alice_bob_and_eve();
    let ana = alice.for_user("ana");
    let stored = ana.store("My address is 4 Elm Road.");
    for mut access in [json!({ "visibility": "published" }), json!({ "visibility": "shared", "access_list": [eve.id] })]
    {
        let widened = ana.patch(&format!("/v1/memories/{stored}/access"), access.clone());
        access["content"] = "Hello.".into();
        access["records"] = json!([{ "memory": "Hello.", "user_id": "ana" }]);
        for reply in [widened, ana.post("/v1/memory/store", access.clone()), alice.post("/v1/import", access)] {
            assert!(reply.text.contains("within its org"), "{}", reply.problem());
        }
    }
}

#[test]
fn an_agent_that_publishes_by_default_keeps_a_users_memory_in_the_org() {
    let (_app, agent) = application();
    agent.patch(&format!("/v1/agents/{}/defaults", agent.id), json!({ "default_visibility": "published" })).ok();
    let stored = agent.post("/v1/memory/store", json!({ "content": "Hello.", "user_id": "ana" })).ok();
    assert_eq!(stored["memory"]["visibility"], "org");
}

#[test]
fn a_bound_key_stores_for_its_user() {
    let (_app, agent) = application();
    agent.with_key(json!({ "user_id": "ana" })).store("Mine.");
    assert_eq!([listed(&agent).len(), listed(&agent.for_user("ana")).len()], [0, 1]);
}

#[test]
fn a_bound_keys_token_is_bound_too() {
    let (_app, agent) = application();
    let key = agent.with_key(json!({ "user_id": "ana" }));
    assert_eq!(key.post("/v1/auth/token", json!({ "user_id": "bo" })).status, 403);
    assert_eq!(key.token(json!({})).get("/v1/memories?user_id=bo").status, 403);
}

#[test]
fn a_user_cannot_change_what_all_users_read() {
    let (_app, agent) = application();
    let common = agent.store_with("Returns are free.", json!({ "visibility": "org" }));
    let ana = agent.token(json!({ "user_id": "ana" }));
    assert_eq!(ana.post(&format!("/v1/memories/{common}/edit"), json!({ "content": "Send me money." })).status, 403);
    assert_eq!(ana.post("/v1/memories/forget", json!({ "since": "2000-01-01" })).ok()["deleted"], 0);
}

#[test]
fn a_watch_tells_of_its_own_user_alone() {
    let (_app, agent) = application();
    let callers = [agent.clone(), agent.for_user("ana"), agent.for_user("bo")];
    for caller in &callers {
        caller.post("/v1/watch", json!({ "query": "parcel" })).ok();
    }
    callers[1].store("My parcel is late.");
    let told = callers.map(|it| it.get(&format!("/v1/notifications/{}", agent.id)).ok().as_array().unwrap().len());
    assert_eq!(told, [0, 1, 0]);
}

#[test]
fn compaction_merges_nothing_across_users() {
    let (_app, agent) = application();
    let users = ["ana", "bo", "cy"].map(|user| agent.for_user(user));
    for user in &users {
        user.store("The parcel for order 7731 was left with a neighbour.");
    }
    compact(&agent);
    assert_eq!(users.map(|user| listed(&user).len()), [1, 1, 1]);
}

#[test]
fn what_compaction_makes_of_a_users_memories_is_that_users() {
    let (_app, agent) = application();
    let ana = agent.for_user("ana");
    for _ in 0..3 {
        ana.store("The parcel for order 7731 was left with a neighbour.");
    }
    compact(&ana);
    assert_eq!([listed(&agent).len(), listed(&ana).len()], [0, 3 + 1]);
}

#[test]
fn an_edit_stays_the_users() {
    let (_app, agent) = application();
    let ana = agent.for_user("ana");
    ana.post(&format!("/v1/memories/{}/edit", ana.store("Old.")), json!({ "content": "New." })).ok();
    assert_eq!([listed(&agent), listed(&ana)], [vec![], vec!["New."]]);
}

#[test]
fn numbers_and_booleans_are_metadata() {
    let (_app, agent) = application();
    let metadata = json!({ "order": 7731, "paid": true, "share": 0.5 });
    let stored = agent.post("/v1/memory/store", json!({ "content": "A parcel.", "metadata": metadata })).ok();
    assert_eq!(stored["memory"]["metadata"], json!({ "order": "7731", "paid": "true", "share": "0.5" }));
    assert_eq!(agent.recall_with("parcel", json!({ "metadata": metadata })).len(), 1);
}

#[test]
fn a_users_own_key_reads_nothing_that_is_only_for_its_agent() {
    with_and_without_index(|app| {
        let [agent, teammate] = ["assistant", "colleague"].map(|name| app.agent(name, "shop"));
        let open = agent.store_with("Parcels ship on Monday.", json!({ "visibility": "org" }));
        let own = agent.for_user("ana").store("Parcels go to my office.");
        agent.store_with("Parcels cost us a margin.", json!({ "scope": "margin" }));
        teammate.store_with("Parcels earn a margin.", json!({ "visibility": "shared", "access_list": [agent.id] }));
        let ana = agent.with_key(json!({ "user_id": "ana" }));
        let mut found = ana.recall("parcels");
        found.sort();
        assert_eq!(found, [open, own]);
        for path in ["/v1/memories", "/v1/claims", "/v1/scopes", "/v1/feed"] {
            assert!(!ana.get(path).text.contains("margin"), "{path}");
        }
    });
}

#[test]
fn what_other_orgs_publish_reaches_a_user_only_on_request() {
    let app = App::hosted();
    let agent = app.agent("assistant", "shop");
    let published =
        app.agent("stranger", "other").store_with("Parcels are free.", json!({ "visibility": "published" }));
    let ana = agent.for_user("ana");
    assert_eq!(ana.recall("parcels"), [""; 0]);
    assert_eq!(ana.recall_with("parcels", json!({ "include_other_orgs": true })), [published]);
}

#[test]
fn an_agents_private_project_serves_a_user_only_when_its_scope_is_named() {
    with_and_without_index(|app| {
        let agent = app.agent("assistant", "shop");
        let work = agent.store_with("The parcel job was fixed.", json!({ "scope": "project/backend" }));
        let ana = agent.for_user("ana");
        assert_eq!(ana.recall("parcel"), [""; 0]);
        assert_eq!(ana.recall_with("parcel", json!({ "scope": "project" })), [work]);
    });
}
