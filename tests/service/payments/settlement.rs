//! Settlement under races, crashes and a facilitator that hangs.

use cg_domain::payment::x402;
use reqwest::Method;
use serde_json::{Value, json};

use super::fixtures::{correct, reads};
use crate::support::{
    Agent,
    chain::{Chain, offer, pay, paying, purchase},
    eventually,
};

#[test]
fn parallel_uses_of_one_payment_buy_once_and_so_do_parallel_payments_for_one_memory() {
    let chain = Chain::start(6);
    let (app, [alice, _, eve]) = chain.market(&[]);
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
    assert_eq!((chain.earned(), alice.get("/v1/purchases").ok().as_array().unwrap().len()), (json!(6_000), 3));
}

#[test]
fn a_kill_around_settling_ends_with_the_buyer_entitled_and_charged_once_or_neither() {
    let chain = Chain::start(6);
    let (mut app, [alice, _, eve]) = chain.market(&[]);
    let mut kill_while = |fault: &str, meanwhile: &dyn Fn(&Value)| {
        let memory = offer(&alice);
        let payment = chain.sign(&eve, &memory, |_| {});
        let before = chain.order("settlements", ());
        chain.order("fault", fault);
        let request = paying(&eve, &memory, &payment);
        let cut_off = std::thread::spawn(|| request.send().is_err());
        eventually("the facilitator is asked", || (chain.order("settlements", ()) != before).then_some(()));
        assert!(!reads(&eve, &memory));
        app.kill();
        assert!(cut_off.join().unwrap());
        chain.order("fault", "");
        meanwhile(&payment);
        app.restart(&[]);
        (memory, payment)
    };
    for (count, fault) in [(1, "hangs after settling"), (2, "hangs before settling")] {
        let (memory, payment) = kill_while(fault, &|_| {});
        eventually("it is resolved unasked", || reads(&eve, &memory).then_some(()));
        assert!(pay(&eve, &memory, &payment).ok()["receipt"]["transaction"].as_str().unwrap().len() == 66);
        assert_eq!(
            (chain.earned(), eve.get("/v1/purchases").ok().as_array().unwrap().len()),
            (json!(2_000 * count), count)
        );
    }
    let (memory, payment) =
        kill_while("hangs before settling", &|payment| assert_eq!(chain.order("divert", payment.clone()), "success"));
    assert!(pay(&eve, &memory, &payment).problem().ends_with("its nonce was spent on another transfer"));
    chain.order("fault", "denies settling");
    assert_eq!(chain.fetch(&eve, &purchase(&memory), json!({}))["status"], 200, "the chain has the last word");
    assert_eq!(chain.earned(), 6_000);
}

#[test]
fn while_a_payment_is_open_nothing_else_is_quoted_no_checkout_is_canceled_and_a_correction_goes_with_it() {
    let chain = Chain::start(6);
    let (mut app, [alice, _, eve]) = chain.market(&[]);
    let [_, best] = [(); 2].map(|()| offer(&alice));
    let cart = json!({ "line_items": [{ "item": { "id": best }, "quantity": 1 }] });
    let checkout = eve.post("/v1/ucp/checkout-sessions", cart).ok()["id"].as_str().unwrap().to_owned();
    chain.order("fault", "hangs before settling");
    let request = paying(&eve, &best, &chain.sign(&eve, &best, |_| {}));
    let cut_off = std::thread::spawn(|| request.send().is_err());
    eventually("it is bound", || (app.sql().run("select count(*) from purchases") == ["1"]).then_some(()));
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
    chain.order("fault", "");
    app.restart(&[]);
    eventually("the correction is the buyer's", || reads(&eve, &corrected).then_some(()));
    assert_eq!(chain.earned(), 2_000);
}

#[test]
fn an_open_payment_for_what_has_become_private_is_not_settled() {
    let chain = Chain::start(6);
    let (mut app, [alice, _, eve]) = chain.market(&[]);
    let [narrowed, kept] = [(); 2].map(|()| offer(&alice));
    chain.order("fault", "hangs before settling");
    let requests = [&narrowed, &kept].map(|it| paying(&eve, it, &chain.sign(&eve, it, |_| {})));
    let cut_off = requests.map(|it| std::thread::spawn(|| it.send().is_err()));
    eventually("both are bound", || (app.sql().run("select count(*) from purchases") == ["2"]).then_some(()));
    alice.patch(&format!("/v1/memories/{narrowed}/access"), json!({ "visibility": "private" })).ok();
    // So that one turn of the worker takes both.
    app.sql().run("update purchases set retry_at = now() + interval '1 hour'");
    app.kill();
    assert_eq!(cut_off.map(|it| it.join().unwrap()), [true; 2]);
    chain.order("fault", "");
    app.restart(&[]);
    let before = chain.order("settlements", ()).as_u64().unwrap();
    app.sql().run("update purchases set retry_at = now()");
    eventually("the other is settled", || reads(&eve, &kept).then_some(()));
    assert_eq!((chain.order("settlements", ()), chain.earned()), (json!(before + 1), json!(2_000)));
}

#[test]
fn payments_that_hang_hold_up_no_free_recall() {
    let chain = Chain::start(6);
    let (mut app, [alice, _, eve]) = chain.market(&[]);
    let own = eve.store("My own notes.");
    chain.order("fault", "hangs before settling");
    let hanging = [(); 8].map(|()| {
        let memory = offer(&alice);
        let payment = x402::to_header(&chain.sign(&eve, &memory, |_| {}));
        let request = eve.request(Method::POST, "/v1/memory/recall").header("PAYMENT-SIGNATURE", payment);
        std::thread::spawn(|| request.json(&json!({ "query": "chips" })).send().is_err())
    });
    eventually("all are bound", || (app.sql().run("select count(*) from purchases") == ["8"]).then_some(()));
    assert_eq!(eve.recall("notes"), [own]);
    app.kill();
    assert_eq!(hanging.map(|it| it.join().unwrap()), [true; 8], "none had been answered");
}
