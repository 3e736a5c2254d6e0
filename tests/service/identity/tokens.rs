//! Signed access tokens.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD as BASE64};
use ed25519_dalek::{Signature, Signer, SigningKey, VerifyingKey};
use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{Agent, App, each, send};

fn part(token: &str, number: usize) -> Vec<u8> {
    BASE64.decode(token.split('.').nth(number).unwrap()).unwrap()
}

#[test]
fn a_token_verifies_with_the_published_key() {
    let app = App::hosted();
    let [alice, ..] = app.alice_bob_and_eve();
    let genuine = alice.token(json!({}));
    let [header, claims] = [0, 1].map(|number| serde_json::from_slice::<Value>(&part(&genuine.key, number)).unwrap());
    let published = send(app.request(Method::GET, "/.well-known/jwks.json")).ok()["keys"][0].clone();
    assert_eq!(published["kid"], header["kid"]);
    assert_eq!(published["alg"], header["alg"]);
    assert_eq!(claims["sub"], json!(alice.id));
    let public = VerifyingKey::try_from(BASE64.decode(published["x"].as_str().unwrap()).unwrap().as_slice()).unwrap();
    let signature = Signature::from_slice(&part(&genuine.key, 2)).unwrap();
    public.verify_strict(genuine.key.rsplit_once('.').unwrap().0.as_bytes(), &signature).unwrap();
}

#[test]
fn a_forged_expired_unsigned_or_foreign_token_gets_401() {
    let app = App::hosted();
    let [alice, bob, _] = app.alice_bob_and_eve();
    let genuine = alice.token(json!({}));
    let [header, claims] = [0, 1].map(|number| serde_json::from_slice::<Value>(&part(&genuine.key, number)).unwrap());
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
fn a_rotation_of_the_signing_keys_holds_on_every_node() {
    let secret = [("CG_SECRET_KEY", "one-secret-that-both-nodes-share")];
    let app = App::with(&secret);
    let node = app.second_node(&secret);
    let alice = app.agent("alice", "acme").at(&node.url);
    let operator = app.operator();
    let published =
        |name: &str, field| each(&send(node.request(Method::GET, &format!("/.well-known/{name}"))).ok()["keys"], field);
    let early = alice.token(json!({}));
    operator.cg(&["admin", "rotate-keys"]);
    let late = alice.token(json!({})).at(&app.url);
    assert_eq!(early.status(), 200);
    assert_eq!(late.status(), 200);
    assert_eq!(published("jwks.json", "/kid").len(), 2);

    operator.cg(&["admin", "rotate-keys", "--end-tokens"]);
    assert_eq!([&early, &late, &alice.token(json!({}))].map(Agent::status), [401, 401, 200]);
    assert_eq!(published("jwks.json", "/kid").len(), 1);
    let session =
        format!("/v1/sessions/{}", alice.post("/v1/sessions", json!({})).ok()["session_id"].as_str().unwrap());
    alice.post(&format!("{session}/checkpoint"), json!({})).ok();
    assert!(alice.get(&format!("{session}/checkpoints")).text.contains(&published("contextgraph-keys", "/key_id")[2]));
}
