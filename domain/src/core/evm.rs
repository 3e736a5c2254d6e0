//! Ethereum's addresses, hashes and signatures.

use std::{fmt, str::FromStr};

use k256::ecdsa::{RecoveryId, Signature, SigningKey, VerifyingKey};
use serde::{Deserialize, Serialize};
use sha3::{Digest, Keccak256};

use crate::{Code, Result};

pub type Word = [u8; 32];

pub fn keccak(bytes: impl AsRef<[u8]>) -> Word {
    Keccak256::digest(bytes).into()
}

/// A number as a 32-byte ABI word.
pub fn word(number: u128) -> Word {
    padded(&number.to_be_bytes())
}

fn padded(bytes: &[u8]) -> Word {
    let mut word = [0; 32];
    word.iter_mut().rev().zip(bytes.iter().rev()).for_each(|(place, byte)| *place = *byte);
    word
}

pub fn to_hex(bytes: impl AsRef<[u8]>) -> String {
    format!("0x{}", hex::encode(bytes))
}

/// Reads `0x` and hex digits, in any letter case.
pub fn from_hex<T: TryFrom<Vec<u8>>>(text: &str) -> Option<T> {
    hex::decode(text.strip_prefix("0x").or(text.strip_prefix("0X"))?).ok()?.try_into().ok()
}

/// It is written with its EIP-55 checksum, and read in any letter case.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(try_from = "String", into = "String")]
#[schema(value_type = String)]
pub struct Address(pub [u8; 20]);

impl Address {
    /// For an address that a person typed, where a typo would lose money. Checks the checksum of a mixed-case one.
    pub fn parse(field: &str, text: &str) -> Result<Self> {
        let address: Self = text.trim().parse().map_err(|problem| Code::InvalidValue.at(field, problem))?;
        let digits = text.trim().get(2..).unwrap_or_default();
        let is_mixed = digits != digits.to_lowercase() && digits != digits.to_uppercase();
        match address {
            Self(bytes) if bytes == [0; 20] => Err(Code::InvalidValue.at(field, "must not be the zero address")),
            _ if is_mixed && !address.to_string().ends_with(digits) => {
                Err(Code::InvalidValue.at(field, "fails its checksum, so a character is wrong"))
            }
            _ => Ok(address),
        }
    }

    pub fn word(self) -> Word {
        padded(&self.0)
    }

    pub fn of_word(word: Word) -> Self {
        Self(word.last_chunk().copied().unwrap_or_default())
    }

    fn of_key(key: &VerifyingKey) -> Self {
        Self::of_word(keccak(key.to_sec1_point(false).as_bytes().get(1..).unwrap_or_default()))
    }
}

impl FromStr for Address {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        from_hex(text).map(Self).ok_or("must be `0x` and 40 hex digits")
    }
}

impl TryFrom<String> for Address {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl From<Address> for String {
    fn from(address: Address) -> Self {
        address.to_string()
    }
}

impl fmt::Display for Address {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let digits = hex::encode(self.0);
        let cased = |(digit, check): (char, char)| if check >= '8' { digit.to_ascii_uppercase() } else { digit };
        write!(out, "0x{}", digits.chars().zip(hex::encode(keccak(&digits)).chars()).map(cased).collect::<String>())
    }
}

/// What a wallet signs for a plain message (EIP-191).
pub fn message_digest(message: &str) -> Word {
    keccak(format!("\x19Ethereum Signed Message:\n{}{message}", message.len()))
}

/// Recovers the address that made `signature`, which is `r`, `s` and `v` in hex.
pub fn signer(digest: &Word, signature: &str) -> Option<Address> {
    let bytes: [u8; 65] = from_hex(signature.trim())?;
    let (v, rs) = bytes.split_last()?;
    let recovery = RecoveryId::from_byte(v.checked_sub(27).unwrap_or(*v))?;
    VerifyingKey::recover_from_prehash(digest, &Signature::from_slice(rs).ok()?, recovery)
        .ok()
        .as_ref()
        .map(Address::of_key)
}

pub struct Wallet(SigningKey);

impl Wallet {
    /// 64 hex digits, with or without `0x`.
    pub fn parse(key: &str) -> Option<Self> {
        SigningKey::from_slice(&from_hex::<Word>(&format!("0x{}", key.trim().trim_start_matches("0x")))?).ok().map(Self)
    }

    pub fn address(&self) -> Address {
        Address::of_key(self.0.verifying_key())
    }

    pub fn sign(&self, digest: &Word) -> String {
        let (signature, recovery) = self.0.sign_prehash_recoverable(digest);
        to_hex([signature.to_bytes().as_slice(), &[27 + recovery.to_byte()]].concat())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wallet() -> Wallet {
        Wallet::parse(&format!("{:064x}", 1)).unwrap()
    }

    #[test]
    fn an_address_is_written_with_its_checksum() {
        let address = wallet().address().to_string();
        assert_eq!(address, "0x7E5F4552091A69125d5DfCb7b8C2659029395Bdf");
    }

    #[test]
    fn the_signer_is_recovered_only_for_the_signed_message() {
        let wallet = wallet();
        let signature = wallet.sign(&message_digest("hello"));
        assert_eq!(signer(&message_digest("hello"), &signature), Some(wallet.address()));
        assert_ne!(signer(&message_digest("hullo"), &signature), Some(wallet.address()));
    }

    #[test]
    fn an_address_is_read_in_any_single_letter_case_or_with_its_checksum() {
        let wallet = wallet();
        let address = wallet.address().to_string();
        for text in [address.clone(), address.to_lowercase(), address.to_uppercase(), format!(" {address}\n")] {
            assert_eq!(Address::parse("it", &text), Ok(wallet.address()));
        }
    }

    #[test]
    fn a_mistyped_or_zero_address_is_refused() {
        let address = wallet().address().to_string();
        for text in [address.replace("4552", "4525"), address.replace("0x", ""), format!("0x{:040}", 0), "0xé".into()]
        {
            assert!(Address::parse("it", &text).is_err(), "{text}");
        }
    }
}
