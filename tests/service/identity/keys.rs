//! The scopes, rotation and revocation of API keys.

use serde_json::{Value, json};

use super::fixtures::scopes;
use crate::support::{Agent, App};

#[test]
fn a_key_never_exceeds_its_maker_by_any_path() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let maker = alice.with_key(json!({ "scopes": ["read", "manage"], "makes_keys": true, "expires_in_days": 2 }));
    let end = |agent: &Agent| agent.get("/v1/agents/me").ok()["key"]["expires_at"].clone();
    let register = |by: &Agent, scopes: Value| {
        by.post("/v1/agents/register", json!({ "name": "new", "org_id": "acme", "scopes": scopes }))
    };
    for made in [maker.with_key(json!({})), Agent::new(&app.url, &register(&maker, Value::Null).ok())] {
        assert_eq!(scopes(&made), "read");
        assert_eq!(end(&made), end(&maker));
    }
    for reply in [
        maker.post("/v1/keys", json!({ "name": "wider", "scopes": ["write"] })),
        maker.post("/v1/keys", json!({ "name": "longer", "expires_in_days": 3 })),
        maker.post(&format!("{}/rotate", alice.key_path()), json!({})),
        maker.post("/v1/auth/token", json!({ "scopes": ["write"] })),
        maker.post("/v1/invitations", json!({ "email": "me@example.com", "role": "viewer" })),
        register(&maker, json!(["write"])),
        alice.token(json!({})).post("/v1/keys", json!({ "name": "longer", "expires_in_days": 1 })),
        alice.token(json!({ "scopes": ["read"] })).delete(&maker.key_path()),
    ] {
        assert!(reply.problem().starts_with("403 forbidden: this key may not"), "{}", reply.text);
    }
    assert!(
        alice
            .post("/v1/keys", json!({ "name": "typo", "scope": ["read"] }))
            .problem()
            .starts_with("422 invalid_value: `scope`")
    );
}

#[test]
fn a_registered_agent_gets_default_scopes_without_manage() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let register = |by: &Agent, scopes: Value| {
        by.post("/v1/agents/register", json!({ "name": "new", "org_id": "acme", "scopes": scopes }))
    };
    let helper = Agent::new(&app.url, &register(&alice, Value::Null).ok());
    assert_eq!(scopes(&helper), "read write publish review");
    assert_eq!(register(&helper, Value::Null).status, 403);
    assert_eq!(scopes(&helper.with_key(json!({}))), "read write review");
}

#[test]
fn a_key_shows_its_last_use() {
    let app = App::hosted();
    let [alice, bob, _] = app.alice_bob_and_eve();
    let old = alice.with_key(json!({ "name": "deploy", "scopes": ["read"] }));
    let last_use = || bob.get(&format!("/v1/keys?agent_id={}", alice.id)).ok()[1]["last_used_at"].clone();
    assert!(last_use().is_null());
    assert_eq!(old.status(), 200);
    assert!(last_use().is_string());
}

#[test]
fn a_rotated_key_works_until_its_overlap_ends() {
    let app = App::hosted();
    let [alice, ..] = app.alice_bob_and_eve();
    let old = alice.with_key(json!({ "name": "deploy", "scopes": ["read"] }));
    let rotate = |key: &Agent, body| Agent {
        key: alice.post(&format!("{}/rotate", key.key_path()), body).ok()["api_key"].as_str().unwrap().into(),
        ..alice.clone()
    };
    let second = rotate(&old, json!({}));
    let token = old.token(json!({}));
    assert_eq!(old.status(), 200);
    assert_eq!(scopes(&second), "read");
    let third = rotate(&second, json!({ "overlap_seconds": 0 }));
    assert!(second.get("/v1/agents").problem().starts_with("401 unauthenticated: this key expired at"));
    assert_eq!(third.status(), 200);
    app.sql().run("update api_keys set expires_at = now() where expires_at > now()");
    assert_eq!(old.status(), 401);
    assert_eq!(token.status(), 401);
    assert_eq!(third.status(), 200);
}

#[test]
fn a_teammate_may_revoke_a_key_but_not_rotate_it() {
    let app = App::hosted();
    let [alice, bob, _] = app.alice_bob_and_eve();
    let old = alice.with_key(json!({ "name": "deploy", "scopes": ["read"] }));
    assert_eq!(
        bob.post(&format!("{}/rotate", old.key_path()), json!({})).status,
        404,
        "it would let Bob read as Alice"
    );
    bob.delete(&old.key_path()).ok();
    assert_eq!(old.status(), 401);
}

#[test]
fn no_rotation_or_revocation_leaves_an_agent_with_only_expiring_keys() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let rotate = |by: &Agent| by.post(&format!("{}/rotate", alice.key_path()), json!({}));
    assert_eq!(rotate(&alice.token(json!({}))).status, 403);
    let new = Agent { key: rotate(&alice).ok()["api_key"].as_str().unwrap().into(), ..alice.clone() };
    assert_eq!([&new, &alice].map(|it| new.delete(&it.key_path()).status), [400, 204]);
}
