//! x402 version 2, with its scheme `exact` on an EVM chain: a signed EIP-3009 transfer.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::ToSchema;

use crate::{
    access::policy::Price,
    core::{
        evm::{self, Address, Wallet, Word, keccak},
        ids::MemoryId,
        time::Timestamp,
    },
};

pub const VERSION: u8 = 2;
pub const SCHEME: &str = "exact";
pub const PAYMENT_BYTES_MAX: usize = 8 << 10;
const TIMEOUT_SECONDS: i64 = 120;
/// While a payment is valid it can still be settled, and its buyer cannot make another for the same memory.
const VALIDITY_SECONDS_MAX: i64 = 900;

/// The token that a service is paid in.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Asset {
    pub chain_id: u64,
    pub address: Address,
    pub domain: Domain,
    pub decimals: u8,
}

/// Of the token's EIP-712 signatures.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[schema(as = TokenDomain)]
pub struct Domain {
    pub name: String,
    pub version: String,
}

/// The price in the smallest unit of a token with these decimals. `None` if that is not a whole number.
pub fn amount(price: Price, decimals: u8) -> Option<u128> {
    let scaled = u128::try_from(price.0).ok()?.checked_mul(10_u128.checked_pow(decimals.into())?)?;
    scaled.is_multiple_of(1_000_000).then_some(scaled / 1_000_000)
}

impl Asset {
    pub fn network(&self) -> String {
        format!("eip155:{}", self.chain_id)
    }

    pub fn requirements(&self, price: Price, pay_to: Address) -> Option<Requirements> {
        Some(Requirements {
            scheme: SCHEME.into(),
            network: self.network(),
            amount: amount(price, self.decimals)?.to_string(),
            asset: self.address,
            pay_to,
            max_timeout_seconds: TIMEOUT_SECONDS,
            extra: self.domain.clone(),
        })
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = PaymentRequirements)]
pub struct Requirements {
    pub scheme: String,
    pub network: String,
    pub amount: String,
    pub asset: Address,
    pub pay_to: Address,
    pub max_timeout_seconds: i64,
    pub extra: Domain,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Authorization {
    pub from: Address,
    pub to: Address,
    pub value: u128,
    pub valid_after: i64,
    pub valid_before: i64,
    pub nonce: Word,
}

impl Authorization {
    fn read(fields: &Value) -> Option<Self> {
        let text = |name| fields.get(name)?.as_str();
        let time = |name| Some(text(name)?.parse::<u128>().ok()?.try_into().unwrap_or(i64::MAX));
        Some(Self {
            from: text("from")?.parse().ok()?,
            to: text("to")?.parse().ok()?,
            value: text("value")?.parse().ok()?,
            valid_after: time("validAfter")?,
            valid_before: time("validBefore")?,
            nonce: evm::from_hex(text("nonce")?)?,
        })
    }

    /// What the payer signs (EIP-712).
    fn digest(&self, due: &Requirements) -> Option<Word> {
        let domain = [
            keccak("EIP712Domain(string name,string version,uint256 chainId,address verifyingContract)"),
            keccak(&due.extra.name),
            keccak(&due.extra.version),
            evm::word(due.network.strip_prefix("eip155:")?.parse().ok()?),
            due.asset.word(),
        ];
        let transfer = [
            keccak(
                "TransferWithAuthorization(address from,address to,uint256 value,uint256 validAfter,uint256 validBefore,bytes32 nonce)",
            ),
            self.from.word(),
            self.to.word(),
            evm::word(self.value),
            evm::word(self.valid_after.try_into().ok()?),
            evm::word(self.valid_before.try_into().ok()?),
            self.nonce,
        ];
        Some(keccak([&[0x19, 1][..], &keccak(domain.concat()), &keccak(transfer.concat())].concat()))
    }
}

/// A parsed payment. Its signature is not verified here: the facilitator does that.
#[derive(Debug, Clone)]
pub struct Payment {
    /// The payload as it was received, to pass on to the facilitator.
    pub payload: Value,
    pub network: String,
    pub asset: Address,
    pub authorization: Authorization,
}

pub fn to_header(value: &Value) -> String {
    BASE64_STANDARD.encode(value.to_string())
}

pub fn from_header(text: &str) -> Option<Value> {
    serde_json::from_slice(&BASE64_STANDARD.decode(text.trim()).ok()?).ok()
}

impl Payment {
    /// The error continues a sentence that starts with "the payment".
    pub fn read(payload: Value) -> Result<Self, &'static str> {
        if payload.to_string().len() > PAYMENT_BYTES_MAX {
            return Err("has over 8 KiB");
        }
        match payload.get("x402Version").and_then(Value::as_f64) {
            Some(version) if version == f64::from(VERSION) => {}
            Some(_) => return Err("is of another version of x402 than 2"),
            None => return Err("is no x402 payment"),
        }
        let text = |pointer| payload.pointer(pointer).and_then(Value::as_str);
        let accepted = text("/accepted/network").zip(text("/accepted/asset").and_then(|it| it.parse().ok()));
        let (network, asset) = accepted.ok_or("lacks the network or the asset that it accepts")?;
        if network.contains(char::is_control) || text("/accepted/scheme") != Some(SCHEME) {
            return Err("is not of the scheme `exact`");
        }
        let authorization = payload.pointer("/payload/authorization").and_then(Authorization::read);
        let authorization = authorization.ok_or("lacks a well-formed EIP-3009 authorization")?;
        Ok(Self { network: network.into(), asset, authorization, payload })
    }

    /// `None` for requirements that are not of an EVM chain.
    pub fn sign(wallet: &Wallet, due: &Requirements, resource: &Value, nonce: Word, now: Timestamp) -> Option<Self> {
        let from = wallet.address();
        let to = due.pay_to;
        let valid_before = now.timestamp() + due.max_timeout_seconds.clamp(0, TIMEOUT_SECONDS);
        let authorization =
            Authorization { from, to, value: due.amount.parse().ok()?, valid_after: 0, valid_before, nonce };
        let fields = json!({
            "from": from, "to": to, "value": authorization.value.to_string(), "validAfter": "0",
            "validBefore": valid_before.to_string(), "nonce": evm::to_hex(nonce),
        });
        let signed = json!({ "signature": wallet.sign(&authorization.digest(due)?), "authorization": fields });
        Self::read(json!({ "x402Version": VERSION, "resource": resource, "accepted": due, "payload": signed })).ok()
    }

    /// The memory that the payment says it is for. The signature does not cover this.
    pub fn memory(&self) -> Option<MemoryId> {
        self.payload.pointer("/resource/url")?.as_str()?.rsplit('/').find_map(|part| part.parse().ok())
    }

    /// Why the payment does not meet the requirements, if it does not.
    pub fn flaw(&self, due: &Requirements, now: Timestamp) -> Option<String> {
        let Authorization { to, value, valid_after, valid_before, .. } = self.authorization;
        let flaws = [
            (
                (&self.network, self.asset) != (&due.network, due.asset),
                format!("is not in {} on {}", due.asset, due.network),
            ),
            (to != due.pay_to, format!("goes to {to}, and not to the seller's {}", due.pay_to)),
            (value.to_string() != due.amount, format!("is of {value} units, and the price is exactly {}", due.amount)),
            (valid_before <= now.timestamp(), "has expired".into()),
            (valid_after > now.timestamp(), "is not valid yet".into()),
            (
                valid_before > now.timestamp() + VALIDITY_SECONDS_MAX,
                format!("must expire within {VALIDITY_SECONDS_MAX} seconds"),
            ),
        ];
        flaws.into_iter().find_map(|(applies, flaw)| applies.then(|| format!("the payment {flaw}")))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn signed() -> (Payment, Requirements) {
        let domain = Domain { name: "Token".into(), version: "1".into() };
        let asset = Asset { chain_id: 1, address: Address([0xab; 20]), domain, decimals: 6 };
        let due = asset.requirements(Price(2_000), Address([2; 20])).unwrap();
        let wallet = Wallet::parse(&"1".repeat(64)).unwrap();
        (Payment::sign(&wallet, &due, &json!({}), [0xcd; 32], Timestamp::UNIX_EPOCH).unwrap(), due)
    }

    #[test]
    fn an_amount_is_exact_or_there_is_none() {
        assert_eq!(
            [6, 18, 3, 2, 60].map(|it| amount(Price(2_000), it)),
            [Some(2_000), Some(2 * 10_u128.pow(15)), Some(2), None, None]
        );
    }

    #[test]
    fn a_payment_is_the_same_in_any_letter_case() {
        let (payment, _) = signed();
        let shouted = Payment::read(payment.payload.to_string().replace("cdcd", "CDCD").parse().unwrap()).unwrap();
        assert_eq!(shouted.authorization, payment.authorization);
    }

    #[test]
    fn a_payment_expires_after_its_timeout() {
        let (payment, due) = signed();
        let at = |seconds| payment.flaw(&due, Timestamp::from_timestamp(seconds, 0).unwrap());
        assert_eq!([at(119), at(120)], [None, Some("the payment has expired".into())]);
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_damaged_payment_is_refused_or_still_meets_the_price(place in 0_usize..600, with in "[ -~]{0,2}") {
            let (payment, due) = signed();
            let mut text = payment.payload.to_string();
            text.replace_range(place..=place, &with);
            let read = text.parse().ok().and_then(|it| Payment::read(it).ok());
            let passed = read.filter(|it| it.flaw(&due, Timestamp::UNIX_EPOCH).is_none()).map(|it| it.authorization);
            prop_assert!(passed.is_none_or(|it| (it.value, it.to) == (2_000, due.pay_to)));
        }
    }
}
