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

/// Alice, who is an agent, and a person in each role: viewer, member, admin and owner.
fn org_with_every_role(app: &App) -> (Agent, [Agent; 4]) {
    let [alice, ..] = app.alice_bob_and_eve();
    (alice, ["viewer", "member", "admin", "owner"].map(|role| app.person(role, "acme")))
}

fn set_role(by: &Agent, of: &Agent, role: &str) -> u16 {
    by.patch(&format!("/v1/people/{}", of.id), json!({ "role": role })).status
}

fn invite(by: &Agent, role: &str) -> u16 {
    by.post("/v1/invitations", json!({ "email": "new@example.com", "role": role })).status
}

fn create_org_if_missing(app: &App) -> Agent {
    let org = json!({ "org_id": "acme", "owner_email": "Owner@Example.com" });
    app.join(&app.admin(Method::POST, "orgs", org).ok()["invited"])
}

fn join(app: &App, invited: &Value, password: &str) -> Reply {
    send(
        app.request(Method::POST, "/v1/auth/join")
            .json(&json!({ "invitation": invited["invitation"], "password": password })),
    )
}

#[test]
fn no_role_reads_private_memories() {
    let app = App::hosted();
    let (alice, [viewer, member, admin, owner]) = org_with_every_role(&app);
    let secret = alice.store("Alice earns plenty.");
    for person in [&viewer, &member, &admin, &owner] {
        assert!(!person.everything_about("Alice earns", "plenty").contains(&secret));
    }
}

#[test]
fn a_role_limits_what_a_person_may_do() {
    let app = App::hosted();
    let (alice, [viewer, member, admin, owner]) = org_with_every_role(&app);
    let all = "read write publish review manage";
    assert_eq!([&viewer, &member, &admin, &owner].map(scopes), ["read", "read write review", all, all]);
    for lesser in [&alice, &admin] {
        let suspension = lesser.post(&format!("/v1/agents/{}/suspend", owner.id), json!({})).status;
        let refused = [
            invite(lesser, "owner"),
            set_role(lesser, &admin, "owner"),
            set_role(lesser, &owner, "viewer"),
            suspension,
        ];
        assert_eq!(refused, [403; 4]);
        assert_eq!(lesser.delete(&owner.key_path()).status, 403);
    }
    assert_eq!(set_role(&owner, &owner, "admin"), 400, "the last owner");
    assert_eq!(owner.delete(&format!("/v1/agents/{}", owner.id)).status, 400, "the last owner");
    assert_eq!(invite(&member, "viewer"), 403);
    assert_eq!(set_role(&owner, &alice, "admin"), 404);
}

#[test]
fn what_a_person_handed_out_shrinks_with_their_role() {
    let app = App::hosted();
    let (_, [viewer, _, admin, owner]) = org_with_every_role(&app);
    let key = admin.with_key(json!({ "scopes": ["read", "manage"] }));
    let invited = invite(&admin, "admin");
    assert_eq!(invited, 201);
    assert_eq!(set_role(&owner, &admin, "viewer"), 200);
    assert_eq!(scopes(&key), "read");
    assert_eq!(scopes(&admin), "read");
    assert_eq!(owner.get("/v1/invitations").ok(), json!([]));

    owner.delete(&format!("/v1/agents/{}", admin.id)).ok();
    assert_eq!(key.status(), 401);
    assert_eq!(admin.status(), 401);
    assert_eq!(sign_in(&app, "admin@example.com", PASSWORD).status, 401);
    assert_eq!(each(&viewer.get("/v1/people").ok(), "/role"), ["viewer", "member", "owner"]);
}

#[test]
fn an_invitation_works_once_while_it_is_open() {
    let app = App::hosted();
    let owner = create_org_if_missing(&app);
    let invite = |email: &str| owner.post("/v1/invitations", json!({ "email": email }));
    let [used, expired, withdrawn] =
        ["used", "expired", "withdrawn"].map(|name| invite(&format!("{name}@example.com")).ok());
    assert_eq!(join(&app, &used, "short").problem(), "422 invalid_value: `password` must have 12 to 256 characters");
    app.join(&used);
    app.sql().run("update invitations set expires_at = now() where email like 'expired%'");
    owner.delete(&format!("/v1/invitations/{}", withdrawn["invitation_id"].as_str().unwrap())).ok();
    assert_eq!([&used, &expired, &withdrawn].map(|invited| join(&app, invited, PASSWORD).status), [401; 3]);
    for secret in [PASSWORD, expired["invitation"].as_str().unwrap()] {
        assert!(app.sql().tables_holding(secret).is_empty());
        assert!(!app.log().contains(secret));
    }
}

#[test]
fn only_the_operators_invitation_resets_a_password() {
    let app = App::hosted();
    let owner = create_org_if_missing(&app);
    let invite = |email: &str| owner.post("/v1/invitations", json!({ "email": email }));
    let member = app.join(&invite("used@example.com").ok());
    assert_eq!(invite("USED@example.com").problem(), "400 broken_rule: `email` belongs to the org already");
    let reset =
        app.admin(Method::POST, "orgs/acme/invitations", json!({ "email": "used@example.com", "role": "owner" })).ok();
    let again = Agent::with_token(&app.url, &join(&app, &reset, "another long password").ok());
    assert_eq!(again.id, member.id);
    assert_eq!(scopes(&again), "read write review");
    assert_eq!(member.status(), 401);
    assert_eq!(sign_in(&app, "used@example.com", "another long password").status, 200);
}

#[test]
fn changing_a_password_ends_the_other_sign_ins() {
    let app = App::hosted();
    let owner = create_org_if_missing(&app);
    let invite = |email: &str| owner.post("/v1/invitations", json!({ "email": email }));
    let again =
        Agent::with_token(&app.url, &join(&app, &invite("used@example.com").ok(), "another long password").ok());
    let other = Agent::with_token(&app.url, &sign_in(&app, " used@EXAMPLE.com", "another long password").ok());
    again
        .post("/v1/auth/password", json!({ "password": "another long password", "new_password": "the third password" }))
        .ok();
    assert_eq!(again.status(), 200);
    assert_eq!(other.status(), 401);
    assert_eq!(sign_in(&app, "used@example.com", "the third password").status, 200);
    again.post("/v1/auth/logout", json!({})).ok();
    assert_eq!(again.status(), 401);
    for secret in [PASSWORD, "the third password"] {
        assert!(app.sql().tables_holding(secret).is_empty());
        assert!(!app.log().contains(secret));
    }
    assert_eq!(app.sql().run("select distinct left(password_hash, 10) from people"), ["$argon2id$"]);
}

#[test]
fn password_guessing_is_throttled_whether_or_not_the_account_exists() {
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
