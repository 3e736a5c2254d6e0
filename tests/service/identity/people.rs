//! Roles, invitations and passwords.

use reqwest::Method;
use serde_json::{Value, json};

use super::fixtures::scopes;
use crate::support::{Agent, App, PASSWORD, Reply, each, send};

fn sign_in(app: &App, email: &str, password: &str) -> Reply {
    send(
        app.request(Method::POST, "/v1/auth/token")
            .json(&json!({ "org_id": "acme", "email": email, "password": password })),
    )
}

#[test]
fn roles_bound_what_people_do_and_none_reads_private_memories() {
    let app = App::hosted();
    let [alice, ..] = app.cast();
    let secret = alice.store("Alice earns plenty.");
    let [viewer, member, admin, owner] = ["viewer", "member", "admin", "owner"].map(|role| app.person(role, "acme"));
    let all = "read write publish review manage";
    assert_eq!([&viewer, &member, &admin, &owner].map(scopes), ["read", "read write review", all, all]);
    for person in [&viewer, &member, &admin, &owner] {
        assert!(!person.everything_about("Alice earns", "plenty").contains(&secret));
    }

    let set_role =
        |by: &Agent, of: &Agent, role| by.patch(&format!("/v1/people/{}", of.id), json!({ "role": role })).status;
    let invite =
        |by: &Agent, role| by.post("/v1/invitations", json!({ "email": "new@example.com", "role": role })).status;
    for lesser in [&alice, &admin] {
        let suspension = lesser.post(&format!("/v1/agents/{}/suspend", owner.id), json!({})).status;
        let refused = [
            invite(lesser, "owner"),
            set_role(lesser, &admin, "owner"),
            set_role(lesser, &owner, "viewer"),
            suspension,
        ];
        assert_eq!((refused, lesser.delete(&owner.key_path()).status), ([403; 4], 403));
    }
    assert_eq!(
        [set_role(&owner, &owner, "admin"), owner.delete(&format!("/v1/agents/{}", owner.id)).status],
        [400; 2],
        "the last owner"
    );
    assert_eq!([invite(&member, "viewer"), set_role(&owner, &alice, "admin")], [403, 404]);

    // What a person handed out shrinks with their role.
    let key = admin.with_key(json!({ "scopes": ["read", "manage"] }));
    let invited = invite(&admin, "admin");
    assert_eq!((invited, set_role(&owner, &admin, "viewer")), (201, 200));
    assert_eq!(
        (scopes(&key), scopes(&admin), owner.get("/v1/invitations").ok()),
        ("read".into(), "read".into(), json!([]))
    );

    owner.delete(&format!("/v1/agents/{}", admin.id)).ok();
    assert_eq!([key.status(), admin.status(), sign_in(&app, "admin@example.com", PASSWORD).status], [401; 3]);
    assert_eq!(each(&viewer.get("/v1/people").ok(), "/role"), ["viewer", "member", "owner"]);
}

#[test]
fn an_invitation_works_once_and_only_the_operators_resets_a_password() {
    let app = App::hosted();
    let owner = app.join(&app.admin(Method::POST, "orgs", json!({ "org_id": "acme", "owner_email": "Owner@Example.com" })).ok()["invited"]);
    let invite = |email: &str| owner.post("/v1/invitations", json!({ "email": email }));
    let join = |invited: &Value, password: &str| {
        send(
            app.request(Method::POST, "/v1/auth/join")
                .json(&json!({ "invitation": invited["invitation"], "password": password })),
        )
    };
    let [used, expired, withdrawn] =
        ["used", "expired", "withdrawn"].map(|name| invite(&format!("{name}@example.com")).ok());
    assert_eq!(join(&used, "short").problem(), "422 invalid_value: `password` must have 12 to 256 characters");
    let member = app.join(&used);
    app.sql().run("update invitations set expires_at = now() where email like 'expired%'");
    owner.delete(&format!("/v1/invitations/{}", withdrawn["invitation_id"].as_str().unwrap())).ok();
    assert_eq!([&used, &expired, &withdrawn].map(|invited| join(invited, PASSWORD).status), [401; 3]);

    assert_eq!(invite("USED@example.com").problem(), "400 broken_rule: `email` belongs to the org already");
    let reset =
        app.admin(Method::POST, "orgs/acme/invitations", json!({ "email": "used@example.com", "role": "owner" })).ok();
    let again = Agent::with_token(&app.url, &join(&reset, "another long password").ok());
    assert_eq!((&again.id, scopes(&again), member.status()), (&member.id, "read write review".into(), 401));

    let other = Agent::with_token(&app.url, &sign_in(&app, " used@EXAMPLE.com", "another long password").ok());
    again
        .post("/v1/auth/password", json!({ "password": "another long password", "new_password": "the third password" }))
        .ok();
    assert_eq!(
        [again.status(), other.status(), sign_in(&app, "used@example.com", "the third password").status],
        [200, 401, 200]
    );
    again.post("/v1/auth/logout", json!({})).ok();
    assert_eq!(again.status(), 401);
    for secret in [PASSWORD, "the third password", expired["invitation"].as_str().unwrap()] {
        assert!(app.sql().tables_holding(secret).is_empty() && !app.log().contains(secret));
    }
    assert_eq!(app.sql().run("select distinct left(password_hash, 10) from people"), ["$argon2id$"]);
}

#[test]
fn guessing_is_throttled_and_tells_nothing_of_who_has_an_account() {
    let app = App::with(&[("CG_TRUSTED_PROXIES", "1")]);
    app.agent("alice", "acme");
    app.person("owner", "acme");
    let guesses = |email| {
        (0..11)
            .map(|_| sign_in(&app, email, "a wrong guess").problem().chars().take(55).collect())
            .collect::<Vec<String>>()
    };
    let known = guesses("owner@example.com");
    assert_eq!(
        known[9..],
        [
            "401 unauthenticated: the org, address or password is wr",
            "429 rate_limited: too many wrong passwords: the limit i"
        ]
    );
    assert_eq!(known, guesses("nobody@example.com"));
    assert!(sign_in(&app, "owner@example.com", PASSWORD).header("Retry-After").is_some());
    let from = |forwarded| {
        let body = json!({ "org_id": "acme", "email": "owner@example.com", "password": PASSWORD });
        send(app.request(Method::POST, "/v1/auth/token").header("X-Forwarded-For", forwarded).json(&body)).status
    };
    assert_eq!(
        ["192.0.2.7, 127.0.0.1", "127.0.0.1, 192.0.2.7"].map(from),
        [429, 200],
        "only the proxy's own entry counts"
    );
}

#[test]
fn a_removed_person_cannot_join_again_by_an_open_reset() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let member = app.person("member", "acme");
    let reset = app.admin(Method::POST, "orgs/acme/invitations", json!({ "email": "member@example.com" })).ok();
    alice.delete(&format!("/v1/agents/{}", member.id)).ok();
    let body = json!({ "invitation": reset["invitation"], "password": PASSWORD });
    assert_eq!(send(app.request(Method::POST, "/v1/auth/join").json(&body)).status, 401);
}
