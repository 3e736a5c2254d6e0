//! Identities that are proved on a chain, by ERC-8004.

use serde_json::json;

use crate::support::{
    Agent,
    chain::{Chain, PAYEE},
    eventually,
};

#[test]
fn an_identity_is_verified_only_while_its_signer_holds_the_token() {
    let chain = Chain::start(6);
    let (mut app, [alice, bob, _]) = chain.service_with_payments(&[]);
    let is_verified = |agent: &Agent| bob.get(&format!("/v1/agents/{}", agent.id)).ok()["identity_verified"] == true;
    let signed = |agent: &Agent, token: u64| {
        let message = agent.post("/v1/identity/challenge", json!({ "token_id": token })).ok()["message"].clone();
        json!({ "signature": chain.control("sign-message", message) })
    };
    let payer = chain.get("payer");
    let nobody = PAYEE.replace("aa", "00");
    for holders in [json!([0, payer, nobody]), json!([1, PAYEE, payer]), json!([2, PAYEE, nobody])] {
        chain.control("assign", holders);
    }
    for token in [2, 3] {
        assert!(
            alice
                .post("/v1/identity/proof", signed(&alice, token))
                .problem()
                .contains("neither the owner nor the wallet")
        );
    }
    let alices = signed(&alice, 0);
    let _open = signed(&bob, 0);
    assert_eq!(bob.post("/v1/identity/proof", alices.clone()).status, 403);
    assert!(!is_verified(&alice));
    assert_eq!(alice.post("/v1/identity/proof", alices.clone()).ok()["erc8004_address"], payer);
    assert!(alice.post("/v1/identity/proof", alices).problem().contains("no open challenge"));
    assert!(chain.shell(&bob).cg(&["agents", "verify", "1"]).starts_with("Verified as token 1"));
    assert_eq!([&alice, &bob].map(is_verified), [true; 2]);

    chain.control("assign", json!([0, PAYEE, nobody]));
    app.sql().run("update identities set check_at = now()");
    app.restart(&[]);
    eventually("the token's sale is noticed", || (!is_verified(&alice)).then_some(()));
    assert!(is_verified(&bob));
}
