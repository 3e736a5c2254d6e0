//! Settlement under races, crashes and a facilitator that hangs.

use cg_domain::payments::x402;
use reqwest::Method;
use serde_json::{Value, json};

use super::fixtures::{can_read, correct};
use crate::support::{
    Agent,
    chain::{Chain, offer, pay, paying, purchase},
    eventually, http, stub,
};

#[test]
fn parallel_payments_for_one_purchase_are_charged_once() {
    let chain = Chain::start(6);
    let (app, [alice, _, eve]) = chain.service_with_payments(&[]);
    let second = app.second_node(&chain.env());
    let at_once = |uses: Vec<(Agent, &String, Value)>| {
        std::thread::scope(|scope| {
            let threads: Vec<_> = uses
                .iter()
                .map(|(buyer, memory, payment)| scope.spawn(|| pay(buyer, memory, payment).status))
                .collect();
            threads.into_iter().map(|it| it.join().unwrap()).filter(|status| *status == 200).count()
        })
    };
    let [one, two, three] = [(); 3].map(|()| offer(&alice));
    let node = |number: usize| [&app.url, &second.url][number % 2];
    let payment = chain.sign(&eve, &one, |_| {});
    assert_eq!(at_once((0..20).map(|it| (eve.at(node(it)), &one, payment.clone())).collect()), 20);
    assert_eq!(chain.earned(), 2_000);
    let payment = chain.sign(&eve, &two, |_| {});
    assert_eq!(
        at_once(
            (0..20).map(|it| (app.agent("buyer", &format!("org{it}")).at(node(it)), &two, payment.clone())).collect()
        ),
        1
    );
    assert_eq!(at_once((0..8).map(|it| (eve.at(node(it)), &three, chain.sign(&eve, &three, |_| {}))).collect()), 8);
    assert_eq!(chain.earned(), 6_000);
    assert_eq!(alice.get("/v1/purchases").ok().as_array().unwrap().len(), 3);
}

#[test]
fn a_kill_during_settlement_charges_the_buyer_only_with_an_entitlement() {
    let chain = Chain::start(6);
    let (mut app, [alice, _, eve]) = chain.service_with_payments(&[]);
    let mut kill_while = |fault: &str, meanwhile: &dyn Fn(&Value)| {
        let memory = offer(&alice);
        let payment = chain.sign(&eve, &memory, |_| {});
        let before = chain.control("settlements", ());
        chain.control("fault", fault);
        let request = paying(&eve, &memory, &payment);
        let cut_off = std::thread::spawn(|| request.send().is_err());
        eventually("the facilitator is asked", || (chain.control("settlements", ()) != before).then_some(()));
        assert!(!can_read(&eve, &memory));
        app.kill();
        assert!(cut_off.join().unwrap());
        chain.control("fault", "");
        meanwhile(&payment);
        app.restart(&[]);
        (memory, payment)
    };
    for (count, fault) in [(1, "hangs after settling"), (2, "hangs before settling")] {
        let (memory, payment) = kill_while(fault, &|_| {});
        eventually("the worker resolves the payment", || can_read(&eve, &memory).then_some(()));
        assert!(pay(&eve, &memory, &payment).ok()["receipt"]["transaction"].as_str().unwrap().len() == 66);
        assert_eq!(chain.earned(), json!(2_000 * count));
        assert_eq!(eve.get("/v1/purchases").ok().as_array().unwrap().len(), count);
    }
    let (memory, payment) =
        kill_while("hangs before settling", &|payment| assert_eq!(chain.control("divert", payment.clone()), "success"));
    assert!(pay(&eve, &memory, &payment).problem().ends_with("its nonce was spent on another transfer"));
    chain.control("fault", "denies settling");
    assert_eq!(
        chain.fetch(&eve, &purchase(&memory), json!({}))["status"],
        200,
        "the chain's record overrides the facilitator's answer"
    );
    assert_eq!(chain.earned(), 6_000);
}

#[test]
fn a_pending_payment_blocks_new_quotes_until_it_settles() {
    let chain = Chain::start(6);
    let (mut app, [alice, _, eve]) = chain.service_with_payments(&[]);
    let [_, best] = [(); 2].map(|()| offer(&alice));
    let cart = json!({ "line_items": [{ "item": { "id": best }, "quantity": 1 }] });
    let checkout = eve.post("/v1/ucp/checkout-sessions", cart).ok()["id"].as_str().unwrap().to_owned();
    chain.control("fault", "hangs before settling");
    let request = paying(&eve, &best, &chain.sign(&eve, &best, |_| {}));
    let cut_off = std::thread::spawn(|| request.send().is_err());
    eventually("the payment is recorded", || (app.sql().run("select count(*) from purchases") == ["1"]).then_some(()));
    for refused in [
        eve.post("/v1/memory/recall", json!({ "query": "chips" })),
        eve.post(&format!("/v1/ucp/checkout-sessions/{checkout}/cancel"), json!({})),
    ] {
        assert!(refused.problem().starts_with("503 payment_pending"));
    }
    let corrected = correct(&alice, &best, " Really.");
    assert!(eve.post(&purchase(&corrected), json!({})).problem().starts_with("503 payment_pending"));
    app.kill();
    assert!(cut_off.join().unwrap());
    chain.control("fault", "");
    app.restart(&[]);
    eventually("the correction is the buyer's", || can_read(&eve, &corrected).then_some(()));
    assert_eq!(chain.earned(), 2_000);
}

#[test]
fn a_pending_payment_for_a_memory_that_became_private_is_not_settled() {
    let chain = Chain::start(6);
    let (mut app, [alice, _, eve]) = chain.service_with_payments(&[]);
    let [narrowed, kept] = [(); 2].map(|()| offer(&alice));
    chain.control("fault", "hangs before settling");
    let requests = [&narrowed, &kept].map(|it| paying(&eve, it, &chain.sign(&eve, it, |_| {})));
    let cut_off = requests.map(|it| std::thread::spawn(|| it.send().is_err()));
    eventually("both payments are recorded", || {
        (app.sql().run("select count(*) from purchases") == ["2"]).then_some(())
    });
    alice.patch(&format!("/v1/memories/{narrowed}/access"), json!({ "visibility": "private" })).ok();
    // Delay both retries, so that the worker later takes them in one batch.
    app.sql().run("update purchases set retry_at = now() + interval '1 hour'");
    app.kill();
    assert_eq!(cut_off.map(|it| it.join().unwrap()), [true; 2]);
    chain.control("fault", "");
    app.restart(&[]);
    let before = chain.control("settlements", ()).as_u64().unwrap();
    app.sql().run("update purchases set retry_at = now()");
    eventually("the other is settled", || can_read(&eve, &kept).then_some(()));
    assert_eq!(chain.control("settlements", ()), json!(before + 1));
    assert_eq!(chain.earned(), 2_000);
}

#[test]
fn payments_that_hang_hold_up_no_free_recall() {
    let chain = Chain::start(6);
    let (mut app, [alice, _, eve]) = chain.service_with_payments(&[]);
    let own = eve.store("My own notes.");
    chain.control("fault", "hangs before settling");
    let hanging = [(); 8].map(|()| {
        let memory = offer(&alice);
        let payment = x402::to_header(&chain.sign(&eve, &memory, |_| {}));
        let request = eve.request(Method::POST, "/v1/memory/recall").header("PAYMENT-SIGNATURE", payment);
        std::thread::spawn(|| request.json(&json!({ "query": "chips" })).send().is_err())
    });
    eventually("all payments are recorded", || {
        (app.sql().run("select count(*) from purchases") == ["8"]).then_some(())
    });
    assert_eq!(eve.recall("notes"), [own]);
    app.kill();
    assert_eq!(hanging.map(|it| it.join().unwrap()), [true; 8], "none had been answered");
}

#[test]
fn a_payment_is_found_through_a_provider_that_searches_five_blocks_at_most() {
    let chain = Chain::start(6);
    let rpc = chain.get("rpc").to_owned();
    let call = move |request: &Value| http().post(&rpc).json(request).send().unwrap().json::<Value>().unwrap();
    for _ in 0..12 {
        let mined = call(&json!({ "jsonrpc": "2.0", "id": 1, "method": "evm_mine", "params": [] }));
        assert_eq!(mined["error"], Value::Null);
    }
    let provider = stub::serve(move |_, body| {
        let request: Value = serde_json::from_str(body).unwrap();
        let block = |name: &str| {
            i64::from_str_radix(request["params"][0][name].as_str().unwrap().trim_start_matches("0x"), 16).unwrap()
        };
        let reply = match request["method"].as_str().unwrap() {
            // This makes the search start at the first block.
            "eth_blockNumber" => json!({ "result": "0x0" }),
            "eth_getLogs" if block("toBlock") - block("fromBlock") >= 5 => {
                json!({ "error": { "message": "too wide" } })
            }
            _ => call(&request),
        };
        (200, "application/json", reply.to_string())
    });
    let (_app, [alice, _, eve]) = chain.service_with_payments(&[("CG_CHAIN_RPC_URL", &provider)]);
    chain.control("fault", "denies settling");
    assert_eq!(chain.fetch(&eve, &purchase(&offer(&alice)), json!({}))["status"], 200);
}
