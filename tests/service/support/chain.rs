//! A local chain with a token, an identity registry, and the official x402 facilitator and client.

use std::{
    io::{BufRead, BufReader},
    process::{Child, Stdio},
};

use cg_domain::payments::x402;
use reqwest::Method;
use serde_json::{Value, json};

use super::{Agent, App, Home, Reply, http, send, tools};

/// Where the org `acme` is paid.
pub const PAYEE: &str = "0x00000000000000000000000000000000000000aa";

pub struct Chain {
    process: Child,
    settings: Value,
}

impl Chain {
    pub fn start(decimals: u8) -> Self {
        let mut command = tools::chain();
        command.args([tools::free_port().to_string(), decimals.to_string()]);
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut line = String::new();
        BufReader::new(process.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        Self { process, settings: serde_json::from_str(&line).expect("the chain has started") }
    }

    pub fn get(&self, setting: &str) -> &str {
        self.settings[setting].as_str().unwrap()
    }

    pub fn env(&self) -> [(&str, &str); 4] {
        [
            ("CG_X402_FACILITATOR_URL", "url"),
            ("CG_CHAIN_RPC_URL", "rpc"),
            ("CG_X402_ASSET", "asset"),
            ("CG_IDENTITY_REGISTRY", "registry"),
        ]
        .map(|(name, setting)| (name, self.get(setting)))
    }

    /// A service on this chain, with `App::alice_bob_and_eve`. Their org `acme` can be paid.
    pub fn service_with_payments(&self, env: &[(&str, &str)]) -> (App, [Agent; 3]) {
        let app = App::with(&[&self.env(), env].concat());
        let alice_bob_and_eve = app.alice_bob_and_eve();
        app.admin(Method::PATCH, "orgs/acme/payments", json!({ "payout_address": PAYEE })).ok();
        (app, alice_bob_and_eve)
    }

    /// Calls a test route of `chain.mjs`, to read the chain's state, to sign, or to set a fault.
    pub fn control(&self, what: &str, body: impl Into<Value>) -> Value {
        send(http().post(format!("{}/test/{what}", self.get("url"))).json(&body.into())).ok()
    }

    /// The token balance of `PAYEE`.
    pub fn earned(&self) -> Value {
        self.control("balance", PAYEE)
    }

    /// With the official client: `status`, `body` and `receipt`.
    pub fn fetch(&self, agent: &Agent, path: &str, body: Value) -> Value {
        self.control("fetch", json!({ "url": format!("{}{path}", agent.url), "key": agent.key, "body": body }))
    }

    /// A payment for the memory's quote, which `tamper` may change first.
    pub fn sign(&self, buyer: &Agent, memory: &str, tamper: impl Fn(&mut Value)) -> Value {
        let mut quote =
            x402::from_header(buyer.post(&purchase(memory), json!({})).header("PAYMENT-REQUIRED").unwrap()).unwrap();
        tamper(&mut quote);
        self.control("sign", quote)
    }

    /// The agent's command line, with the payer's wallet.
    pub fn shell(&self, agent: &Agent) -> Home {
        Home::new(&[("CG_SERVER_URL", &agent.url), ("CG_AGENT_KEY", &agent.key), ("CG_WALLET_KEY", self.get("key"))])
    }
}

impl Drop for Chain {
    fn drop(&mut self) {
        drop(self.process.stdin.take());
        self.process.wait().unwrap();
    }
}

pub fn purchase(memory: &str) -> String {
    format!("/v1/memories/{memory}/purchase")
}

pub fn paying(buyer: &Agent, memory: &str, payment: &Value) -> reqwest::blocking::RequestBuilder {
    buyer.request(Method::POST, &purchase(memory)).header("PAYMENT-SIGNATURE", x402::to_header(payment))
}

pub fn pay(buyer: &Agent, memory: &str, payment: &Value) -> Reply {
    send(paying(buyer, memory, payment))
}

pub const PRICED_TEXT: &str = "Varga Labs buys its wafers from Norland Freight in week fourteen.";

/// Publishes `PRICED_TEXT` at 0.002, and returns its id.
pub fn offer(seller: &Agent) -> String {
    seller
        .store_with(PRICED_TEXT, json!({ "visibility": "published", "price": 0.002, "description": "Chip lead times" }))
}
