//! A local chain with a token, an identity registry, and the official x402 facilitator and client.

use std::{
    io::{BufRead, BufReader},
    process::{Child, Stdio},
};

use cg_domain::payment::x402;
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

    /// A service on this chain, with `App::cast`. Their org `acme` can be paid.
    pub fn market(&self, env: &[(&str, &str)]) -> (App, [Agent; 3]) {
        let app = App::with(&[&self.env(), env].concat());
        let cast = app.cast();
        app.admin(Method::PATCH, "orgs/acme/payments", json!({ "payout_address": PAYEE })).ok();
        (app, cast)
    }

    pub fn order(&self, what: &str, body: impl Into<Value>) -> Value {
        send(http().post(format!("{}/test/{what}", self.get("url"))).json(&body.into())).ok()
    }

    pub fn earned(&self) -> Value {
        self.order("balance", PAYEE)
    }

    /// With the official client: `status`, `body` and `receipt`.
    pub fn fetch(&self, agent: &Agent, path: &str, body: Value) -> Value {
        self.order("fetch", json!({ "url": format!("{}{path}", agent.url), "key": agent.key, "body": body }))
    }

    /// A payment for the memory's quote, as `twist` leaves that.
    pub fn sign(&self, buyer: &Agent, memory: &str, twist: impl Fn(&mut Value)) -> Value {
        let mut quote =
            x402::from_header(buyer.post(&purchase(memory), json!({})).header("PAYMENT-REQUIRED").unwrap()).unwrap();
        twist(&mut quote);
        self.order("sign", quote)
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

pub const GOODS: &str = "Varga Labs buys its wafers from Norland Freight in week fourteen.";

/// Publishes `GOODS` at 0.002, and returns its id.
pub fn offer(seller: &Agent) -> String {
    seller.store_with(GOODS, json!({ "visibility": "published", "price": 0.002, "description": "Chip lead times" }))
}
