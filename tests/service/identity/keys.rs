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
        assert_eq!((scopes(&made), end(&made)), ("read".into(), end(&maker)));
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

    let helper = Agent::new(&app.url, &register(&alice, Value::Null).ok());
    assert_eq!((scopes(&helper), register(&helper, Value::Null).status), ("read write publish review".into(), 403));
    assert_eq!(scopes(&helper.with_key(json!({}))), "read write review");
}

#[test]
fn keys_rotate_with_an_overlap_expire_and_show_their_last_use() {
    let app = App::hosted();
    let [alice, bob, _] = app.cast();
    let old = alice.with_key(json!({ "name": "deploy", "scopes": ["read"] }));
    let last_use = || bob.get(&format!("/v1/keys?agent_id={}", alice.id)).ok()[1]["last_used_at"].clone();
    assert!(last_use().is_null() && old.status() == 200 && last_use().is_string());

    let rotate = |key: &Agent, body| Agent {
        key: alice.post(&format!("{}/rotate", key.key_path()), body).ok()["api_key"].as_str().unwrap().into(),
        ..alice.clone()
    };
    let second = rotate(&old, json!({}));
    let token = old.token(json!({}));
    assert_eq!((old.status(), scopes(&second)), (200, "read".into()));
    let third = rotate(&second, json!({ "overlap_seconds": 0 }));
    assert!(
        second.get("/v1/agents").problem().starts_with("401 unauthenticated: this key expired at")
            && third.status() == 200
    );
    app.sql().run("update api_keys set expires_at = now() where expires_at > now()");
    assert_eq!([old.status(), token.status(), third.status()], [401, 401, 200]);

    assert_eq!(
        bob.post(&format!("{}/rotate", third.key_path()), json!({})).status,
        404,
        "it would let Bob read as Alice"
    );
    bob.delete(&third.key_path()).ok();
    assert_eq!(third.status(), 401);
}

#[test]
fn no_rotation_or_revocation_leaves_an_agent_with_only_keys_that_end() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let rotate = |by: &Agent| by.post(&format!("{}/rotate", alice.key_path()), json!({}));
    assert_eq!(rotate(&alice.token(json!({}))).status, 403);
    let new = Agent { key: rotate(&alice).ok()["api_key"].as_str().unwrap().into(), ..alice.clone() };
    assert_eq!([&new, &alice].map(|it| new.delete(&it.key_path()).status), [400, 204]);
}
