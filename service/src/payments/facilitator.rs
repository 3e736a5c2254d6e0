//! The x402 facilitator, which checks a payment's signature and sends it to the chain.

use std::time::Duration;

use cg_domain::{
    Code, Error, Result,
    core::evm::{self, Word},
    payments::x402::{Payment, Requirements, SCHEME, VERSION},
    text,
};
use serde_json::{Value, json};

use super::json_client::JsonClient;

const QUERY_TIMEOUT: Duration = Duration::from_secs(10);
const SETTLING_TIMEOUT: Duration = Duration::from_secs(30);

pub struct Facilitator(pub JsonClient);

impl Facilitator {
    pub async fn must_support(&self, network: &str) -> Result<()> {
        let reply = self.0.call("/supported", None, QUERY_TIMEOUT).await.map_err(unavailable)?;
        let wanted = [("x402Version", json!(VERSION)), ("scheme", json!(SCHEME)), ("network", json!(network))];
        let mut kinds = reply.get("kinds").and_then(Value::as_array).into_iter().flatten();
        match kinds.any(|kind| wanted.iter().all(|(name, value)| kind.get(name) == Some(value))) {
            true => Ok(()),
            false => Err(unavailable(format!(
                "it does not settle x402 version {VERSION} payments on {network}; check CG_X402_FACILITATOR_URL and CG_CHAIN_RPC_URL"
            ))),
        }
    }

    /// Verifies the payment, and returns why it is invalid if it is. This reserves no funds.
    pub async fn flaw(&self, payment: &Payment, requirements: &Requirements) -> Result<Option<String>> {
        let reply = self
            .0
            .call("/verify", Some(&request_body(payment, requirements)), QUERY_TIMEOUT)
            .await
            .map_err(unavailable)?;
        let cause =
            || reason(&reply, "invalidReason").or(reason(&reply, "error")).unwrap_or_else(|| "no reason given".into());
        match reply.get("isValid").and_then(Value::as_bool) {
            Some(true) => Ok(None),
            Some(false) => Ok(Some(format!("the facilitator refuses the payment: {}", cause()))),
            None => Err(unavailable(cause())),
        }
    }

    /// Returns the transaction's hash. After an error the money may have moved all the same.
    pub async fn settle(&self, payment: &Payment, requirements: &Requirements) -> Result<String, String> {
        let reply = self.0.call("/settle", Some(&request_body(payment, requirements)), SETTLING_TIMEOUT).await?;
        let hash = reply.get("transaction").and_then(Value::as_str).and_then(evm::from_hex::<Word>);
        let hash = hash.filter(|_| reply.get("success") == Some(&Value::Bool(true))).map(evm::to_hex);
        hash.ok_or_else(|| reason(&reply, "errorReason").unwrap_or_else(|| "no reason given".into()))
    }
}

fn unavailable(problem: String) -> Error {
    Code::Unavailable.because(format!("the payment facilitator is unavailable: {problem}")).retry_after(5)
}

fn reason(reply: &Value, field: &str) -> Option<String> {
    Some(text::shorten(&reply.get(field)?.as_str()?.replace(char::is_control, " "), 200))
}

fn request_body(payment: &Payment, requirements: &Requirements) -> Value {
    json!({ "x402Version": VERSION, "paymentPayload": payment.payload, "paymentRequirements": requirements })
}
