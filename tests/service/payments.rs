//! Paid memories, settled on a real chain.

use cg_domain::payment::x402;
use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{
    Agent, App,
    chain::{Chain, GOODS, PAYEE, offer, pay, paying, purchase},
    each, eventually, id_of,
    instance::Instance,
    send,
    servers::{KEY, Meilisearch},
    tools::free_port,
};

fn reads(agent: &Agent, memory: &str) -> bool {
    agent.get(&format!("/v1/memories/{memory}")).ok()["content"] != ""
}

fn correct(author: &Agent, memory: &str, more: &str) -> String {
    id_of(&author.post(&format!("/v1/memories/{memory}/edit"), json!({ "content": format!("{GOODS}{more}") })).ok())
}

#[test]
fn the_official_client_pays_for_a_recall_and_its_whole_org_reads_on_every_route() {
    let chain = Chain::start(6);
    let meilisearch = Meilisearch::start(free_port());
    for (round, env) in
        [vec![], vec![("CG_VIEW_MEMORY_MB", "0"), ("CG_MEILI_URL", &meilisearch.url), ("CG_MEILI_KEY", KEY)]]
            .iter()
            .enumerate()
    {
        let (app, [alice, bob, eve]) = chain.market(env);
        let memory = offer(&alice);
        let teammate = app.agent("eli", "rival");
        let outsider = app.agent("olga", "other");
        let due = eve.post("/v1/memory/recall", json!({ "query": "lead times" }));
        assert_eq!(due.problem(), "402 payment_required: only priced memories match; the best costs 0.002 USDC");
        let paid = chain.fetch(&eve, "/v1/memory/recall", json!({ "query": "lead times" }));
        assert_eq!(
            (&paid["body"][0]["memory_content"], &paid["receipt"]["success"]),
            (&json!(GOODS), &json!(true)),
            "{paid}"
        );
        assert_eq!(chain.earned(), 2_000 * (round + 1));

        alice.patch(&format!("/v1/memories/{memory}/access"), json!({ "price": 9 })).ok();
        (0..120).for_each(|number| {
            drop(bob.store_with(&format!("Filler {number}."), json!({ "visibility": "published" })))
        });
        app.wait_until_indexed();
        assert_eq!(
            (teammate.recall("wafers"), teammate.recall("lead times")),
            (vec![memory.clone()], vec![memory.clone()])
        );
        assert!(teammate.pack("wafers", 200)["text"].as_str().unwrap().contains("fourteen"));
        let related =
            teammate.post("/v1/memory/relate", json!({ "entity_a": "Varga Labs", "entity_b": "Norland Freight" }));
        teammate.post("/v1/follow", json!({ "target_type": "entity", "target_id": "Varga Labs" })).ok();
        assert!(related.text.contains("fourteen") && teammate.get("/v1/feed").text.contains("fourteen"));
        assert!(!outsider.everything_about("Varga Labs", "Norland Freight").contains("fourteen"));
        assert_eq!([&teammate, &outsider].map(|it| it.get("/v1/offers").ok().as_array().unwrap().len()), [0, 1]);

        let [bought, sold] = [&eve, &alice].map(|agent| agent.get("/v1/purchases").ok()[0].clone());
        assert_eq!(
            [&bought["side"], &bought["counterparty_org_id"], &sold["side"], &sold["counterparty_org_id"]],
            ["bought", "acme", "sold", "rival"]
        );
        assert_eq!([&bought["transaction"], &sold["transaction"]], [&paid["receipt"]["transaction"]; 2]);
        let receipt = format!("/v1/purchases/{}", bought["purchase_id"].as_str().unwrap());
        let member = app.person("member", "rival");
        assert_eq!([&eve, &alice, &member, &outsider].map(|it| it.get(&receipt).status), [200, 200, 404, 404]);
        let corrected =
            id_of(&alice.post(&format!("/v1/memories/{memory}/edit"), json!({ "content": "Week fifteen." })).ok());
        assert_eq!([&teammate, &outsider].map(|it| reads(it, &corrected)), [true, false]);

        let export = app.person("owner", "rival").get("/v1/export").text;
        app.operator().cg(&["admin", "erase", "rival", "--yes"]);
        assert_eq!(
            app.sql().run(
                "select org_id from ledger union select org_id from entitlements union select org_id from purchases"
            ),
            ["acme"]
        );
        send(
            app.request(Method::POST, "/v1/admin/import").header("X-Admin-Key", crate::support::ADMIN_KEY).body(export),
        )
        .ok();
        assert_eq!(eve.get(&receipt).ok(), bought);
    }
}

#[test]
fn a_guess_at_priced_text_gets_the_same_answer_whether_it_is_right_or_wrong() {
    let app = App::hosted();
    let [alice, _, eve] = app.cast();
    let described = offer(&alice);
    let bare = alice.store_with(
        "The copper forecast for Chile favours Antofagasta over other ports.",
        json!({ "visibility": "published", "price": 1 }),
    );
    app.agent("third", "other");
    alice.store_with(
        "Hidden listing.",
        json!({ "visibility": "shared", "access_list": ["other"], "price": 1, "description": "Chip prices" }),
    );
    let told = |word: &str| {
        let asks = [
            ("memory/recall", json!({})),
            ("memory/recall", json!({ "include_offers": true })),
            ("memory/recall/explain", json!({})),
        ];
        let mut replies = Vec::from_iter(asks.map(|(path, mut body)| {
            body["query"] = word.into();
            eve.post(&format!("/v1/{path}"), body).text.replace(word, "")
        }));
        let pack = eve.pack(word, 200);
        replies.extend([
            eve.get(&format!("/v1/offers?query={word}")).text,
            format!("{}{}", pack["excluded_claims"], pack["explanation"]),
        ]);
        replies
    };
    for word in ["wafers", "Varga", "fourteen", "Antofagasta", "favours"] {
        assert_eq!(told(word), told("gudgeon"), "{word}");
    }
    assert_eq!(
        ["chips", "copper"].map(|word| each(&eve.get(&format!("/v1/offers?query={word}")).ok(), "/memory_id")),
        [[&*described], [&bare]]
    );
    let refused = eve.post("/v1/memory/recall", json!({ "query": "copper" }));
    assert!(
        refused.problem().ends_with("its service takes no payments") && refused.header("PAYMENT-REQUIRED").is_none()
    );
    assert_eq!(
        eve.recall("why does the long export of every copper report fail"),
        [""; 0],
        "one word of many is no match"
    );

    alice.patch(&format!("/v1/memories/{bare}/access"), json!({ "description": "Mining outlook" })).ok();
    assert_eq!(told("copper"), told("gudgeon"));
    let own = eve.store("Our chip order is late.");
    let both = eve.post("/v1/memory/recall", json!({ "query": "chip", "include_offers": true })).ok();
    assert_eq!(
        (each(&both["hits"], "/claim/memory_id"), each(&both["offers"], "/description")),
        (vec![own], vec!["Chip lead times".into()])
    );
    alice.patch(&format!("/v1/memories/{described}/access"), json!({ "visibility": "org" })).ok();
    assert_eq!(each(&eve.get("/v1/offers").ok(), "/memory_id"), [bare]);
    assert_eq!(send(app.request(Method::GET, "/.well-known/ucp")).status, 404, "only what works is advertised");
}

#[test]
fn a_bad_payment_unlocks_nothing_and_says_why() {
    let chain = Chain::start(6);
    let (app, [alice, _, eve]) = chain.market(&[]);
    let [memory, other] = [offer(&alice), offer(&alice)];
    let signed = |twist: fn(&mut Value)| chain.sign(&eve, &memory, twist);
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
        assert!(refused.status == 402 && refused.problem().contains(why), "{why}: {}", refused.problem());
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
    chain.order("fault", "down");
    assert!(pay(&eve, &memory, &good).problem().starts_with("503 unavailable: the payment facilitator is unavailable"));
    assert_eq!(each(&with("X-Payment-Token", &x402::to_header(&good), "notes").ok(), "/claim/memory_id"), [own]);
    assert_eq!((reads(&eve, &memory), chain.earned()), (false, json!(0)));
    chain.order("fault", "");
    assert!(with("X-Payment-Token", &x402::to_header(&good), "chip").text.contains("fourteen"));
    assert_eq!([&memory, &other].map(|it| reads(&eve, it)), [true, false]);

    let mut replayed = good.clone();
    replayed["resource"] = Value::Null;
    replayed["payload"]["authorization"]["nonce"] =
        good["payload"]["authorization"]["nonce"].as_str().unwrap().to_uppercase().into();
    for (buyer, memory) in [(&eve, &other), (&app.agent("olga", "other"), &memory)] {
        assert!(pay(buyer, memory, &replayed).problem().ends_with("has been used for another purchase"));
    }
    assert_eq!(chain.earned(), 2_000);
}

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
fn the_command_line_and_mcp_buy_and_the_cap_holds() {
    let chain = Chain::start(3);
    let (app, [alice, _, eve]) = chain.market(&[]);
    let priced = |price| alice.post("/v1/memory/store", json!({ "content": "Fine.", "price": price })).problem();
    assert_eq!(
        [0.0005, 0.0000015].map(priced),
        ["3 decimals, as the asset has", "6 decimals"].map(|it| format!("422 out_of_range: `price` may have {it}"))
    );
    let owner = chain.shell(&app.person("owner", "acme"));
    let mut shell = chain.shell(&eve);
    assert!(chain.shell(&alice).run(&["payout", PAYEE]).err.contains("only an owner"));
    assert!(owner.run(&["payout", chain.get("asset")]).err.contains("token's contract"));
    let [first, second, third] = [(); 3].map(|()| offer(&alice));
    owner.cg(&["payout", "none"]);
    assert!(shell.run(&["buy", &first, "--max-price", "1"]).err.contains("its seller has no payout address"));
    assert!(owner.cg(&["payout", PAYEE]).contains("ready"));

    assert!(
        shell.cg(&["offers", "chips"]).starts_with("0.002 USDC  Chip lead times")
            && shell.cg(&["recall", "chips", "--offers"]).contains(&first)
    );
    assert_eq!(shell.run(&["recall", "chips", "--pay"]).code, 2);
    assert!(
        shell
            .run(&["recall", "chips", "--pay", "--max-price", "0.0019"])
            .err
            .contains("over --max-price, so nothing was paid")
    );
    assert_eq!(chain.earned(), 0);
    assert!(
        shell.cg(&["recall", "chips", "--pay", "--max-price", "0.002"]).contains("fourteen") && reads(&eve, &third)
    );
    for _ in 0..2 {
        assert_eq!(shell.cg(&["buy", &second, "--max-price", "0.002"]).trim(), GOODS);
    }
    assert_eq!((chain.earned(), shell.cg(&["purchases"]).lines().count()), (json!(4), 2));
    shell.set(&[("CG_WALLET_ASSET", &format!("eip155:1/{PAYEE}"))]);
    assert!(shell.run(&["buy", &first, "--max-price", "1"]).err.contains("another token"));
    shell.set(&[("CG_WALLET_ASSET", &format!("eip155:31337/{}", chain.get("asset")))]);
    assert!(shell.run(&["buy", &first, "--max-price", "0.001"]).err.contains("check CG_WALLET_DECIMALS"));
    assert_eq!(each(&eve.get("/v1/offers?limit=1").ok(), "/memory_id"), [first.as_str()], "the newer are bought");

    let call = |meta: Value| {
        let params = json!({ "name": "contextgraph_buy", "arguments": { "memory_id": first }, "_meta": meta });
        let request = eve.request(Method::POST, "/mcp").header("Accept", "application/json, text/event-stream");
        send(request.json(&json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params }))).ok()["result"].clone()
    };
    assert!(eve.call_tool("offers", json!({})).contains(&first));
    let quoted = call(json!({}));
    assert_eq!(
        (&quoted["isError"], quoted["content"][0]["text"].as_str().unwrap().parse().ok()),
        (&json!(true), Some(quoted["structuredContent"].clone()))
    );
    let paid = call(json!({ "x402/payment": chain.order("sign", quoted["structuredContent"].clone()) }));
    assert!(
        paid["content"][0]["text"].as_str().unwrap().contains(GOODS)
            && paid["_meta"]["x402/payment-response"]["success"] == true,
        "{paid}"
    );
    assert!(chain.earned() == 6 && eve.call_tool("purchases", json!({ "side": "bought" })).contains(&first));
}

#[test]
fn a_peers_listing_is_bought_at_its_origin_for_one_org() {
    let chain = Chain::start(6);
    let [a, b, c] = [Instance::start(&chain.env()), Instance::start(&[]), Instance::start(&[])];
    a.befriend(&b);
    a.befriend(&c);
    a.app.admin(Method::PATCH, "orgs/acme/payments", json!({ "payout_address": PAYEE })).ok();
    let at_home = offer(&a.alice);
    let eve = b.app.agent("eve", "rival");
    let listing = eventually("it is listed", || eve.get("/v1/offers?query=chips").ok().get(0).cloned());
    let memory = listing["memory_id"].as_str().unwrap();
    assert!(listing["origin"] == a.url && !a.wire().contains("fourteen"));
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
    assert_eq!((&paid["body"][0]["memory_content"], chain.earned()), (&json!(GOODS), json!(2_000)), "{paid}");
    assert_eq!(
        (eve.recall("wafers"), b.alice.recall("wafers"), reads(&b.alice, memory)),
        (vec![memory.into()], vec![], false)
    );
    assert_eq!(a.alice.get("/v1/purchases").ok()[0]["counterparty_org_id"], format!("{}/rival", b.url));
    assert_eq!(eve.get("/v1/purchases").ok()[0]["counterparty_org_id"], format!("{}/acme", a.url));
    eventually("the third has read the log", || (c.peer(&a.url)["cursor"] == a.status()["head"]).then_some(()));
    assert_eq!(c.app.sql().tables_holding("fourteen"), [""; 0]);

    // As if the text had yet to come.
    let set_text = |text: &str| b.app.sql().run(&format!("update memories set content = '{text}' where price > 0"));
    set_text("");
    let retry = eve.request(Method::POST, "/v1/memory/recall").header("PAYMENT-SIGNATURE", x402::to_header(&payment));
    assert!(send(retry.json(&json!({ "query": "zebras" }))).problem().contains("has yet to come"));
    set_text(GOODS);

    // As if it had died before it could record the origin's answer.
    b.app.sql().run("delete from entitlements; delete from ledger");
    assert_eq!(
        (&eve.post(&purchase(memory), json!({})).ok()["memory"]["content"], chain.earned()),
        (&json!(GOODS), json!(2_000))
    );
    let at_home = [" Truly.", " Really."].into_iter().fold(at_home, |id, more| correct(&a.alice, &id, more));
    let corrected = eventually("the correction is the buyer's too", || eve.recall("really").pop());
    assert!(!reads(&b.alice, &corrected) && chain.earned() == 2_000);
    a.alice.delete(&format!("/v1/memories/{at_home}")).ok();
    eventually("it is retracted", || b.app.sql().tables_holding("fourteen").is_empty().then_some(()));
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
