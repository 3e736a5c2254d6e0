//! Buying from the command line and over MCP.

use reqwest::Method;
use serde_json::{Value, json};

use super::fixtures::can_read;
use crate::support::{
    Agent, App, Home,
    chain::{Chain, PAYEE, PRICED_TEXT, offer},
    each, send,
};

fn check_price_decimals(alice: &Agent) {
    let priced = |price| alice.post("/v1/memory/store", json!({ "content": "Fine.", "price": price })).problem();
    assert_eq!(
        [0.0005, 0.0000015].map(priced),
        ["3 decimals, as the asset has", "6 decimals"].map(|it| format!("422 out_of_range: `price` may have {it}"))
    );
}

fn check_payout_address(chain: &Chain, app: &App, alice: &Agent, buyer: &Home, memory: &str) {
    let owner = chain.shell(&app.person("owner", "acme"));
    assert!(chain.shell(alice).run(&["payout", PAYEE]).err.contains("only an owner"));
    assert!(owner.run(&["payout", chain.get("asset")]).err.contains("token's contract"));
    owner.cg(&["payout", "none"]);
    assert!(buyer.run(&["buy", memory, "--max-price", "1"]).err.contains("its seller has no payout address"));
    assert!(owner.cg(&["payout", PAYEE]).contains("ready"));
}

fn buy_over_mcp(chain: &Chain, eve: &Agent, first: &str) {
    let call = |meta: Value| {
        let params = json!({ "name": "contextgraph_buy", "arguments": { "memory_id": first }, "_meta": meta });
        let request = eve.request(Method::POST, "/mcp").header("Accept", "application/json, text/event-stream");
        send(request.json(&json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params }))).ok()["result"].clone()
    };
    assert!(eve.call_tool("offers", json!({})).contains(first));
    let quoted = call(json!({}));
    assert_eq!(quoted["isError"], true);
    assert_eq!(quoted["content"][0]["text"].as_str().unwrap().parse().ok(), Some(quoted["structuredContent"].clone()));
    let paid = call(json!({ "x402/payment": chain.control("sign", quoted["structuredContent"].clone()) }));
    assert!(paid["content"][0]["text"].as_str().unwrap().contains(PRICED_TEXT), "{paid}");
    assert_eq!(paid["_meta"]["x402/payment-response"]["success"], true, "{paid}");
    assert_eq!(chain.earned(), 6);
    assert!(eve.call_tool("purchases", json!({ "side": "bought" })).contains(first));
}

#[test]
fn each_client_buys_only_within_its_price_cap() {
    let chain = Chain::start(3);
    let (app, [alice, _, eve]) = chain.service_with_payments(&[]);
    check_price_decimals(&alice);
    let mut shell = chain.shell(&eve);
    let [first, second, third] = [(); 3].map(|()| offer(&alice));
    check_payout_address(&chain, &app, &alice, &shell, &first);

    assert!(shell.cg(&["offers", "chips"]).starts_with("0.002 USDC  Chip lead times"));
    assert!(shell.cg(&["recall", "chips", "--offers"]).contains(&first));
    assert_eq!(shell.run(&["recall", "chips", "--pay"]).code, 2);
    assert!(
        shell
            .run(&["recall", "chips", "--pay", "--max-price", "0.0019"])
            .err
            .contains("over --max-price, so nothing was paid")
    );
    assert_eq!(chain.earned(), 0);
    assert!(shell.cg(&["recall", "chips", "--pay", "--max-price", "0.002"]).contains("fourteen"));
    assert!(can_read(&eve, &third));
    for _ in 0..2 {
        assert_eq!(shell.cg(&["buy", &second, "--max-price", "0.002"]).trim(), PRICED_TEXT);
    }
    assert_eq!(chain.earned(), 4);
    assert_eq!(shell.cg(&["purchases"]).lines().count(), 2);
    shell.set(&[("CG_WALLET_ASSET", &format!("eip155:1/{PAYEE}"))]);
    assert!(shell.run(&["buy", &first, "--max-price", "1"]).err.contains("another token"));
    shell.set(&[("CG_WALLET_ASSET", &format!("eip155:31337/{}", chain.get("asset")))]);
    assert!(shell.run(&["buy", &first, "--max-price", "0.001"]).err.contains("check CG_WALLET_DECIMALS"));
    assert_eq!(each(&eve.get("/v1/offers?limit=1").ok(), "/memory_id"), [first.as_str()], "the newer are bought");
    buy_over_mcp(&chain, &eve, &first);
}
