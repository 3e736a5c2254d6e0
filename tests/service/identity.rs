//! People, keys and tokens.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD as BASE64};
use ed25519_dalek::{Signature, Signer, SigningKey, VerifyingKey};
use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{Agent, App, Home, PASSWORD, Ran, Reply, each, send};

fn sign_in(app: &App, email: &str, password: &str) -> Reply {
    send(
        app.request(Method::POST, "/v1/auth/token")
            .json(&json!({ "org_id": "acme", "email": email, "password": password })),
    )
}

fn scopes(agent: &Agent) -> String {
    each(&agent.get("/v1/agents/me").ok()["key"]["scopes"], "").join(" ")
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

fn part(token: &str, number: usize) -> Vec<u8> {
    BASE64.decode(token.split('.').nth(number).unwrap()).unwrap()
}

#[test]
fn forged_expired_unsigned_and_foreign_tokens_get_401() {
    let app = App::hosted();
    let [alice, bob, _] = app.cast();
    let genuine = alice.token(json!({}));
    let [header, claims] = [0, 1].map(|number| serde_json::from_slice::<Value>(&part(&genuine.key, number)).unwrap());
    let published = send(app.request(Method::GET, "/.well-known/jwks.json")).ok()["keys"][0].clone();
    assert_eq!(
        [&published["kid"], &published["alg"], &claims["sub"]],
        [&header["kid"], &header["alg"], &json!(alice.id)]
    );
    let public = VerifyingKey::try_from(BASE64.decode(published["x"].as_str().unwrap()).unwrap().as_slice()).unwrap();
    let signature = Signature::from_slice(&part(&genuine.key, 2)).unwrap();
    public.verify_strict(genuine.key.rsplit_once('.').unwrap().0.as_bytes(), &signature).unwrap();

    // A key that the service trusts, so that each check is tried by itself.
    let key = SigningKey::from_bytes(&[7; 32]);
    app.sql().run(&format!(
        "insert into signing_keys values ('ours', '\\x{}', '', '', now(), 'tokens', now())",
        hex::encode(key.verifying_key())
    ));
    let status = |header: Value, change: Value| {
        let mut claims = claims.as_object().unwrap().clone();
        claims.extend(change.as_object().unwrap().clone());
        claims.retain(|_, value| !value.is_null());
        let text = format!("{}.{}", BASE64.encode(header.to_string()), BASE64.encode(json!(claims).to_string()));
        let signature =
            if header["alg"] == "none" { String::new() } else { BASE64.encode(key.sign(text.as_bytes()).to_bytes()) };
        Agent { key: format!("{text}.{signature}"), ..alice.clone() }.status()
    };
    let ours = json!({ "alg": "EdDSA", "kid": "ours" });
    assert_eq!(status(ours.clone(), json!({})), 200);
    let past = claims["iat"].as_i64().unwrap() - 1;
    let changes = json!([{ "aud": "other" }, { "aud": null }, { "iss": "other" }, { "iss": null }, { "exp": past }, { "exp": null }, { "sub": bob.id }]);
    for change in changes.as_array().unwrap() {
        assert_eq!(status(ours.clone(), change.clone()), 401, "{change}");
    }
    for header in [
        header,
        json!({ "alg": "none", "kid": "ours" }),
        json!({ "alg": "HS256", "kid": "ours" }),
        json!({ "alg": "EdDSA" }),
    ] {
        assert_eq!(status(header.clone(), json!({})), 401, "{header}");
    }
}

#[test]
fn a_person_joins_and_signs_in_from_the_command_line() {
    let app = App::hosted();
    let printed =
        app.operator().cg(&["admin", "create", "Acme & Co/EU", "--owner", "owner@example.com", "--memories", "5k"]);
    let command: Vec<_> =
        printed.lines().find_map(|line| line.trim().strip_prefix("cg ")).unwrap().split(' ').collect();
    let home = Home::new(&[]);
    let typed = |args: &[&str], input: &str| Ran::of(home.command(args), input.as_bytes());
    let greeting = format!("Logged in to {} as owner of Acme & Co/EU.\n", app.url);
    assert_eq!(typed(&command, &format!("{PASSWORD}\r\n")).out, greeting);
    home.cg(&["store", "The bakery opens at six."]);
    assert!(home.cg(&["org"]).contains("Memories    1 of 5000"));

    let first = home.json(&["keys", "list"])[0]["key_id"].as_str().unwrap().to_owned();
    home.cg(&["keys", "rotate", &first, "--overlap-hours", "0"]);
    assert!(home.cg(&["people", "invite", "member@example.com"]).contains("cg auth join cgi_"));
    assert!(home.cg(&["people", "list"]).starts_with("owner  owner@example.com · owner · active"));
    let token = Agent { url: app.url.clone(), id: String::new(), key: home.cg(&["auth", "token"]).trim().into() };
    assert_eq!(token.status(), 200);
    let again = ["auth", "login", "--url", &app.url, "--org", "Acme & Co/EU", "--email", "owner@example.com"];
    assert_eq!((typed(&again, PASSWORD).code, token.status()), (0, 401));
    let token = Agent { key: home.cg(&["auth", "token"]).trim().into(), ..token };
    home.cg(&["auth", "logout"]);
    assert_eq!(token.status(), 401);

    let login = ["auth", "login", "--url", &app.url, "--org", "Acme & Co/EU", "--email", "owner@example.com"];
    assert_eq!(typed(&login, "a wrong guess\n").err, "error: the org, address or password is wrong\n");
    assert_eq!(typed(&login, PASSWORD).out, greeting);
    assert!(home.cg(&["recall", "bakery"]).contains("opens at six"));
    assert!(app.operator().cg(&["admin", "suspend", "Acme & Co/EU"]).contains("Status      suspended"));
}
