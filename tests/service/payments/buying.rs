//! Buying with x402.

use cg_domain::payments::x402;
use reqwest::Method;
use serde_json::{Value, json};

use super::fixtures::can_read;
use crate::support::{
    chain::{Chain, PAYEE, PRICED_TEXT, offer, pay},
    each, id_of, send,
    servers::{KEY, Meilisearch},
    tools::free_port,
};

/// The official client pays for a recall. The buyer's whole org then reads the memory on every route.
fn check_a_purchase(env: &[(&str, &str)]) {
    let chain = Chain::start(6);
    let (app, [alice, bob, eve]) = chain.service_with_payments(env);
    let memory = offer(&alice);
    let teammate = app.agent("eli", "rival");
    let outsider = app.agent("olga", "other");
    let due = eve.post("/v1/memory/recall", json!({ "query": "lead times" }));
    assert_eq!(due.problem(), "402 payment_required: only priced memories match; the best costs 0.002 USDC");
    let paid = chain.fetch(&eve, "/v1/memory/recall", json!({ "query": "lead times" }));
    assert_eq!(paid["body"][0]["memory_content"], json!(PRICED_TEXT), "{paid}");
    assert_eq!(paid["receipt"]["success"], true, "{paid}");
    assert_eq!(chain.earned(), 2_000);

    alice.patch(&format!("/v1/memories/{memory}/access"), json!({ "price": 9 })).ok();
    (0..120)
        .for_each(|number| drop(bob.store_with(&format!("Filler {number}."), json!({ "visibility": "published" }))));
    app.wait_until_indexed();
    assert_eq!(teammate.recall("wafers"), [memory.as_str()]);
    assert_eq!(teammate.recall("lead times"), [memory.as_str()]);
    assert!(teammate.pack("wafers", 200)["text"].as_str().unwrap().contains("fourteen"));
    let related =
        teammate.post("/v1/memory/relate", json!({ "entity_a": "Varga Labs", "entity_b": "Norland Freight" }));
    teammate.post("/v1/follow", json!({ "target_type": "entity", "target_id": "Varga Labs" })).ok();
    assert!(related.text.contains("fourteen"));
    assert!(teammate.get("/v1/feed").text.contains("fourteen"));
    assert!(!outsider.everything_about("Varga Labs", "Norland Freight").contains("fourteen"));
    assert_eq!([&teammate, &outsider].map(|it| it.get("/v1/offers").ok().as_array().unwrap().len()), [0, 1]);

    let [bought, sold] = [&eve, &alice].map(|agent| agent.get("/v1/purchases").ok()[0].clone());
    assert_eq!(bought["side"], "bought");
    assert_eq!(bought["counterparty_org_id"], "acme");
    assert_eq!(sold["side"], "sold");
    assert_eq!(sold["counterparty_org_id"], "rival");
    assert_eq!(bought["transaction"], paid["receipt"]["transaction"]);
    assert_eq!(sold["transaction"], paid["receipt"]["transaction"]);
    let receipt = format!("/v1/purchases/{}", bought["purchase_id"].as_str().unwrap());
    let member = app.person("member", "rival");
    assert_eq!([&eve, &alice, &member, &outsider].map(|it| it.get(&receipt).status), [200, 200, 404, 404]);
    let corrected =
        id_of(&alice.post(&format!("/v1/memories/{memory}/edit"), json!({ "content": "Week fifteen." })).ok());
    assert_eq!([&teammate, &outsider].map(|it| can_read(it, &corrected)), [true, false]);

    let export = app.person("owner", "rival").get("/v1/export").text;
    app.operator().cg(&["admin", "erase", "rival", "--yes"]);
    assert_eq!(
        app.sql()
            .run("select org_id from ledger union select org_id from entitlements union select org_id from purchases"),
        ["acme"]
    );
    app.import_org(export, "").ok();
    assert_eq!(eve.get(&receipt).ok(), bought);
}

#[test]
fn a_purchase_opens_a_memory_to_the_buyers_org_with_an_index_in_memory() {
    check_a_purchase(&[]);
}

#[test]
fn a_purchase_opens_a_memory_to_the_buyers_org_through_meilisearch() {
    let meilisearch = Meilisearch::start(free_port());
    check_a_purchase(&[("CG_VIEW_MEMORY_MB", "0"), ("CG_MEILI_URL", &meilisearch.url), ("CG_MEILI_KEY", KEY)]);
}

#[test]
fn a_bad_payment_is_refused_with_its_reason() {
    let chain = Chain::start(6);
    let (app, [alice, _, eve]) = chain.service_with_payments(&[]);
    let [memory, other] = [offer(&alice), offer(&alice)];
    let signed = |tamper: fn(&mut Value)| chain.sign(&eve, &memory, tamper);
    let altered = |pointer: &str, value: Value| {
        let mut payment = signed(|_| {});
        *payment.pointer_mut(pointer).unwrap() = value;
        payment
    };
    for (payment, why) in [
        (json!({ "token": "made up" }), "is no x402 payment"),
        (altered("/x402Version", 1.into()), "another version"),
        (altered("/payload/signature", format!("0x{}1b", "11".repeat(64)).into()), "signature"),
        (altered("/payload/authorization/validBefore", "1700000000".into()), "has expired"),
        (altered("/accepted/network", "eip155:1".into()), "is not in 0x"),
        (signed(|it| it["accepts"][0]["maxTimeoutSeconds"] = 100_000.into()), "must expire within"),
        (signed(|it| it["accepts"][0]["amount"] = "1999".into()), "is of 1999 units, and the price is exactly 2000"),
        (signed(|it| it["accepts"][0]["amount"] = "2001".into()), "is of 2001 units"),
        (signed(|it| it["accepts"][0]["payTo"] = PAYEE.replace("aa", "bb").into()), "not to the seller's"),
        (chain.sign(&eve, &other, |_| {}), "another memory"),
    ] {
        let refused = pay(&eve, &memory, &payment);
        assert_eq!(refused.status, 402, "{why}: {}", refused.problem());
        assert!(refused.problem().contains(why), "{why}: {}", refused.problem());
    }
    let with = |header: &str, value: &str, query| {
        send(eve.request(Method::POST, "/v1/memory/recall").header(header, value).json(&json!({ "query": query })))
    };
    assert!(with("X-PAYMENT", "e30=", "chip").problem().contains("version 1"));
    assert_eq!(["PAYMENT-SIGNATURE", "X-Payment-Token"].map(|header| with(header, "x!", "chip").status), [400, 402]);
    let dear = alice.store_with("Dear.", json!({ "visibility": "published", "price": 101 }));
    let shell = chain.shell(&eve);
    assert!(shell.run(&["buy", &dear, "--max-price", "101"]).err.contains("insufficient_balance"));

    let good = signed(|_| {});
    let own = eve.store("My own notes.");
    chain.control("fault", "down");
    assert!(pay(&eve, &memory, &good).problem().starts_with("503 unavailable: the payment facilitator is unavailable"));
    assert_eq!(each(&with("X-Payment-Token", &x402::to_header(&good), "notes").ok(), "/claim/memory_id"), [own]);
    assert!(!can_read(&eve, &memory));
    assert_eq!(chain.earned(), 0);
    chain.control("fault", "");
    assert!(with("X-Payment-Token", &x402::to_header(&good), "chip").text.contains("fourteen"));
    assert_eq!([&memory, &other].map(|it| can_read(&eve, it)), [true, false]);

    let mut replayed = good.clone();
    replayed["resource"] = Value::Null;
    replayed["payload"]["authorization"]["nonce"] =
        good["payload"]["authorization"]["nonce"].as_str().unwrap().to_uppercase().into();
    for (buyer, memory) in [(&eve, &other), (&app.agent("olga", "other"), &memory)] {
        assert!(pay(buyer, memory, &replayed).problem().ends_with("has been used for another purchase"));
    }
    assert_eq!(chain.earned(), 2_000);
}
