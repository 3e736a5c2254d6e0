//! Buying a peer's memory.

use cg_domain::payments::x402;
use reqwest::Method;
use serde_json::json;

use super::fixtures::{can_read, correct};
use crate::support::{
    chain::{Chain, PAYEE, PRICED_TEXT, offer, pay, purchase},
    eventually,
    instance::Instance,
    send,
};

#[test]
fn a_peers_listing_is_bought_at_its_origin_for_one_org() {
    let chain = Chain::start(6);
    let [a, b, c] = [Instance::start(&chain.env()), Instance::start(&[]), Instance::start(&[])];
    a.peer_with(&b);
    a.peer_with(&c);
    a.app.admin(Method::PATCH, "orgs/acme/payments", json!({ "payout_address": PAYEE })).ok();
    let at_home = offer(&a.alice);
    let eve = b.app.agent("eve", "rival");
    let listing = eventually("it is listed", || eve.get("/v1/offers?query=chips").ok().get(0).cloned());
    let memory = listing["memory_id"].as_str().unwrap();
    assert_eq!(listing["origin"], a.url);
    assert!(!a.wire().contains("fourteen"));
    assert!(
        pay(&eve, memory, &chain.sign(&eve, memory, |it| it["accepts"][0]["amount"] = "1".into()))
            .problem()
            .contains("exactly 2000")
    );
    assert!(
        chain.shell(&eve).run(&["buy", memory, "--max-price", "1"]).err.contains("set CG_WALLET_ASSET=eip155:31337/0x")
    );

    let payment = chain.sign(&eve, memory, |_| {});
    b.cg(&["limit", &a.url, "100"]);
    assert!(pay(&eve, memory, &payment).problem().ends_with("quota for its origin is used up"));
    b.cg(&["limit", &a.url, "100MB"]);

    let paid = chain.fetch(&eve, "/v1/memory/recall", json!({ "query": "chips" }));
    assert_eq!(paid["body"][0]["memory_content"], json!(PRICED_TEXT), "{paid}");
    assert_eq!(chain.earned(), 2_000, "{paid}");
    assert_eq!(eve.recall("wafers"), [memory]);
    assert_eq!(b.alice.recall("wafers"), [""; 0]);
    assert!(!can_read(&b.alice, memory));
    assert_eq!(a.alice.get("/v1/purchases").ok()[0]["counterparty_org_id"], format!("{}/rival", b.url));
    assert_eq!(eve.get("/v1/purchases").ok()[0]["counterparty_org_id"], format!("{}/acme", a.url));
    eventually("the third has read the log", || (c.peer(&a.url)["cursor"] == a.status()["head"]).then_some(()));
    assert_eq!(c.app.sql().tables_holding("fourteen"), [""; 0]);

    // As if the origin had not delivered the text yet.
    let set_text = |text: &str| b.app.sql().run(&format!("update memories set content = '{text}' where price > 0"));
    set_text("");
    let retry = eve.request(Method::POST, "/v1/memory/recall").header("PAYMENT-SIGNATURE", x402::to_header(&payment));
    assert!(send(retry.json(&json!({ "query": "zebras" }))).problem().contains("has yet to come"));
    set_text(PRICED_TEXT);

    // As if it had died before it could record the origin's answer.
    b.app.sql().run("delete from entitlements; delete from ledger");
    assert_eq!(eve.post(&purchase(memory), json!({})).ok()["memory"]["content"], json!(PRICED_TEXT));
    assert_eq!(chain.earned(), 2_000);
    let at_home = [" Truly.", " Really."].into_iter().fold(at_home, |id, more| correct(&a.alice, &id, more));
    let corrected = eventually("the correction is the buyer's too", || eve.recall("really").pop());
    assert!(!can_read(&b.alice, &corrected));
    assert_eq!(chain.earned(), 2_000);
    a.alice.delete(&format!("/v1/memories/{at_home}")).ok();
    eventually("it is retracted", || b.app.sql().tables_holding("fourteen").is_empty().then_some(()));
}
