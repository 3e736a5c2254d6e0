//! The x402 facilitator, which checks a payment's signature and sends it to the chain.

use std::time::Duration;

use cg_domain::{
    Code, Error, Result,
    core::evm::{
        Word, {self},
    },
    payments::x402::{Payment, Requirements, SCHEME, VERSION},
    text,
};
use serde_json::{Value, json};

use super::json_client::JsonClient;

const ASKING_TIMEOUT: Duration = Duration::from_secs(10);
const SETTLING_TIMEOUT: Duration = Duration::from_secs(30);

pub struct Facilitator(pub JsonClient);

fn away(problem: String) -> Error {
    Code::Unavailable.because(format!("the payment facilitator is unavailable: {problem}")).retry_after(5)
}

fn reason(reply: &Value, field: &str) -> Option<String> {
    Some(text::shorten(&reply.get(field)?.as_str()?.replace(char::is_control, " "), 200))
}

fn about(payment: &Payment, due: &Requirements) -> Value {
    json!({ "x402Version": VERSION, "paymentPayload": payment.payload, "paymentRequirements": due })
}

impl Facilitator {
    pub async fn must_support(&self, network: &str) -> Result<()> {
        let reply = self.0.call("/supported", None, ASKING_TIMEOUT).await.map_err(away)?;
        let wanted = [("x402Version", json!(VERSION)), ("scheme", json!(SCHEME)), ("network", json!(network))];
        let mut kinds = reply.get("kinds").and_then(Value::as_array).into_iter().flatten();
        match kinds.any(|kind| wanted.iter().all(|(name, value)| kind.get(name) == Some(value))) {
            true => Ok(()),
            false => Err(away(format!("it does not settle x402 version {VERSION} payments on {network}"))),
        }
    }

    /// Why it is no good, if it is not. A good one is not reserved by this.
    pub async fn flaw(&self, payment: &Payment, due: &Requirements) -> Result<Option<String>> {
        let reply = self.0.call("/verify", Some(&about(payment, due)), ASKING_TIMEOUT).await.map_err(away)?;
        let cause =
            || reason(&reply, "invalidReason").or(reason(&reply, "error")).unwrap_or_else(|| "no reason given".into());
        match reply.get("isValid").and_then(Value::as_bool) {
            Some(true) => Ok(None),
            Some(false) => Ok(Some(format!("the facilitator refuses the payment: {}", cause()))),
            None => Err(away(cause())),
        }
    }

    /// Returns the transaction's hash. After an error the money may have moved all the same.
    pub async fn settle(&self, payment: &Payment, due: &Requirements) -> Result<String, String> {
        let reply = self.0.call("/settle", Some(&about(payment, due)), SETTLING_TIMEOUT).await?;
        let hash = reply.get("transaction").and_then(Value::as_str).and_then(evm::from_hex::<Word>);
        let hash = hash.filter(|_| reply.get("success") == Some(&Value::Bool(true))).map(evm::to_hex);
        hash.ok_or_else(|| reason(&reply, "errorReason").unwrap_or_else(|| "no reason given".into()))
    }
}
