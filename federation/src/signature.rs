//! HTTP message signatures (RFC 9421), in the one profile that peers use.

use base64::{Engine, prelude::BASE64_STANDARD};
use cg_domain::{
    core::{sha256, time::Timestamp},
    federation::{Failure, Fault, PublicKey},
};
use ed25519_dalek::{Signature, Signer, SigningKey, VerifyingKey};
use sfv::{Dictionary, FieldType, InnerList, ListEntry, Parser};

use crate::protocol::TOKEN_CHARS_MAX;

pub const SKEW_SECONDS_MAX: i64 = 300;
const DIGEST: &str = "content-digest";

#[derive(Debug, Clone, Copy)]
pub enum Message<'a> {
    /// A `POST` to this address.
    Request(&'a str),
    /// With this status.
    Reply(u16),
}

#[derive(Debug, Clone, Default)]
pub struct Headers {
    digest: String,
    input: String,
    signature: String,
}

impl Headers {
    const NAMES: [&str; 3] = [DIGEST, "signature-input", "signature"];

    pub fn read<'a>(header: impl Fn(&str) -> Option<&'a str>) -> Self {
        let [digest, input, signature] = Self::NAMES.map(|name| header(name).unwrap_or_default().trim().to_owned());
        Self { digest, input, signature }
    }

    pub fn are_absent(&self) -> bool {
        self.signature.is_empty()
    }

    pub fn into_pairs(self) -> impl Iterator<Item = (&'static str, String)> {
        Self::NAMES.into_iter().zip([self.digest, self.input, self.signature])
    }
}

impl Message<'_> {
    fn components(self, digest: &str) -> Vec<(&'static str, String)> {
        let mut components = match self {
            Self::Request(url) => vec![("@method", "POST".into()), ("@target-uri", url.into())],
            Self::Reply(status) => vec![("@status", status.to_string())],
        };
        components.push((DIGEST, digest.into()));
        components
    }
}

fn base(components: &[(&str, String)], parameters: &str) -> String {
    let lines: String = components.iter().map(|(name, value)| format!("\"{name}\": {value}\n")).collect();
    format!("{lines}\"@signature-params\": {parameters}")
}

pub fn public(key: &SigningKey) -> PublicKey {
    PublicKey(key.verifying_key().to_bytes())
}

pub fn holds(key: PublicKey, text: &[u8], signature: &[u8]) -> bool {
    let both = VerifyingKey::from_bytes(&key.0).ok().zip(Signature::from_slice(signature).ok());
    both.is_some_and(|(key, signature)| key.verify_strict(text, &signature).is_ok())
}

/// Only requests have a nonce, which must be alphanumeric.
pub fn sign(key: &SigningKey, message: Message<'_>, body: &[u8], now: Timestamp, nonce: Option<&str>) -> Headers {
    let nonce = nonce.map(|nonce| format!(";nonce=\"{nonce}\"")).unwrap_or_default();
    sign_with(
        key,
        message,
        body,
        &format!("created={};keyid=\"{}\";alg=\"ed25519\"{nonce}", now.timestamp(), public(key).id()),
    )
}

fn sign_with(key: &SigningKey, message: Message<'_>, body: &[u8], parameters: &str) -> Headers {
    let digest = format!("sha-256=:{}:", BASE64_STANDARD.encode(sha256::digest(body)));
    let components = message.components(&digest);
    let names: Vec<_> = components.iter().map(|(name, _)| format!("\"{name}\"")).collect();
    let parameters = format!("({});{parameters}", names.join(" "));
    let signature = BASE64_STANDARD.encode(key.sign(base(&components, &parameters).as_bytes()).to_bytes());
    Headers { digest, input: format!("sig1={parameters}"), signature: format!("sig1=:{signature}:") }
}

fn bad(problem: &str) -> Failure {
    Fault::BadSignature.because(problem)
}

fn bytes_in(header: &str, label: &str) -> Option<Vec<u8>> {
    match Parser::new(header).parse::<Dictionary>().ok()?.get(label)? {
        ListEntry::Item(item) => item.bare_item.as_byte_sequence().map(Vec::from),
        ListEntry::InnerList(_) => None,
    }
}

/// Builds the signature base in the sender's order, both of the components and of the parameters.
fn signed_text(input: &InnerList, mut due: Vec<(&'static str, String)>) -> Option<String> {
    let mut take = |item: &sfv::Item| {
        let name = item.bare_item.as_string().filter(|_| item.params.is_empty())?;
        Some(due.swap_remove(due.iter().position(|(due, _)| *due == name.as_str())?))
    };
    let components = input.items.iter().map(&mut take).collect::<Option<Vec<_>>>()?;
    due.is_empty().then_some(base(&components, &vec![ListEntry::InnerList(input.clone())].serialize()?))
}

/// The nonce that the sender claims, not yet verified.
pub fn nonce(headers: &Headers) -> String {
    let inputs = Parser::new(&headers.input).parse::<Dictionary>().unwrap_or_default();
    let Some((_, ListEntry::InnerList(input))) = inputs.first() else { return String::new() };
    let nonce = input.params.get("nonce").and_then(|it| it.as_string()).map(|it| it.as_str());
    nonce.filter(|it| it.len() <= TOKEN_CHARS_MAX).unwrap_or_default().to_owned()
}

/// Returns the nonce, which is empty if there is none.
pub fn verify(
    key: PublicKey,
    message: Message<'_>,
    headers: &Headers,
    body: &[u8],
    now: Timestamp,
) -> Result<String, Failure> {
    let inputs = Parser::new(&headers.input).parse::<Dictionary>().unwrap_or_default();
    let Some((label, ListEntry::InnerList(input))) = inputs.first() else { return Err(bad("it is not signed")) };
    let text_of = |name: &str| input.params.get(name).and_then(|it| it.as_string()).map_or("", |it| it.as_str());
    if text_of("keyid") != key.id() {
        return Err(Fault::KeyChanged.because(
            "it is signed with another key than the pinned one; once its operator has confirmed the new fingerprint, add the peer again",
        ));
    }
    if bytes_in(&headers.digest, "sha-256").is_none_or(|digest| digest != sha256::digest(body)) {
        return Err(bad("its body does not match its digest"));
    }
    let text = signed_text(input, message.components(&headers.digest));
    let text = text.ok_or_else(|| bad("its signature does not cover exactly the components that it must"))?;
    if !holds(key, text.as_bytes(), &bytes_in(&headers.signature, label.as_str()).unwrap_or_default()) {
        return Err(bad("its signature does not hold"));
    }
    let created = input.params.get("created").and_then(|it| it.as_integer()).map(i64::from);
    if created.is_none_or(|created| (created - now.timestamp()).abs() > SKEW_SECONDS_MAX) {
        return Err(Fault::Replay.because("it was not signed within five minutes of now; check both clocks"));
    }
    Ok(nonce(headers))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const REQUEST: Message<'_> = Message::Request("https://b.example/inbox");

    fn key() -> SigningKey {
        SigningKey::from_bytes(&std::array::from_fn(|at| at as u8))
    }

    fn at(seconds: i64) -> Timestamp {
        Timestamp::from_timestamp(1_800_000_000 + seconds, 0).unwrap()
    }

    #[test]
    fn a_signature_matches_that_of_another_implementation() {
        let headers = sign_with(&key(), REQUEST, br#"{"a":1}"#, r#"created=1800000000;keyid="k1";alg="ed25519""#);
        assert_eq!(
            headers.signature,
            "sig1=:p/zWCZYu4YNdQjt58BWCh0A3e4wCMtoULKn+bLRLXDwgjJAK2So4JBd6PPpEZntPvY1on6NHvRV0OuizsJMwAA==:"
        );
    }

    /// Verifies headers that were signed for `REQUEST` with the body `{}` at second 0.
    fn check(pinned: PublicKey, message: Message<'_>, body: &[u8], seconds: i64) -> Result<String, Fault> {
        let headers = sign(&key(), REQUEST, b"{}", at(0), Some("n1"));
        verify(pinned, message, &headers, body, at(seconds)).map_err(|it| it.fault)
    }

    #[test]
    fn a_signature_is_valid_only_within_five_minutes_of_its_time() {
        let pinned = public(&key());
        assert_eq!(check(pinned, REQUEST, b"{}", 300), Ok("n1".into()));
        assert_eq!(check(pinned, REQUEST, b"{}", 301), Err(Fault::Replay));
        assert_eq!(check(pinned, REQUEST, b"{}", -301), Err(Fault::Replay));
    }

    #[test]
    fn a_changed_body_is_refused() {
        assert_eq!(check(public(&key()), REQUEST, b"{ }", 0), Err(Fault::BadSignature));
    }

    #[test]
    fn a_signature_for_another_url_is_refused() {
        let other_request = Message::Request("https://c.example/inbox");
        assert_eq!(check(public(&key()), other_request, b"{}", 0), Err(Fault::BadSignature));
    }

    #[test]
    fn a_request_signature_is_refused_on_a_reply() {
        assert_eq!(check(public(&key()), Message::Reply(200), b"{}", 0), Err(Fault::BadSignature));
    }

    #[test]
    fn a_signature_by_another_key_than_the_pinned_one_is_refused() {
        assert_eq!(check(PublicKey([9; 32]), REQUEST, b"{}", 0), Err(Fault::KeyChanged));
    }

    #[test]
    fn a_signature_that_leaves_out_the_body_is_refused() {
        let parameters = format!("(\"@status\");created=1800000000;keyid=\"{}\"", public(&key()).id());
        let signature = key().sign(base(&[("@status", "200".into())], &parameters).as_bytes()).to_bytes();
        let headers = Headers {
            input: format!("sig1={parameters}"),
            signature: format!("sig1=:{}:", BASE64_STANDARD.encode(signature)),
            ..sign(&key(), Message::Reply(200), b"{}", at(0), None)
        };
        let refusal = verify(public(&key()), Message::Reply(200), &headers, b"{}", at(0)).unwrap_err();
        assert!(refusal.message.contains("components"), "{refusal:?}");
    }

    proptest! {
        #![proptest_config(crate::simulation::seeded(64))]

        #[test]
        fn a_changed_input_never_passes_for_another_nonce(place in 0_usize..150, with in "[ -~]{0,3}") {
            let mut headers = sign(&key(), REQUEST, b"{}", at(0), Some("n1"));
            let place = place.min(headers.input.len() - 1);
            headers.input.replace_range(place..=place, &with);
            let passed = verify(public(&key()), REQUEST, &headers, b"{}", at(0)).ok();
            prop_assert!(passed.is_none_or(|nonce| nonce == "n1"));
        }

        #[test]
        fn no_made_up_header_panics_or_passes(
            which in 0..3_usize,
            text in r#"(cg=|sig1=|sha-256=|;created=|;nonce=|"@method"|-?[0-9]{1,20}|AAAA|é|[ ():;,="\\]){0,10}"#,
        ) {
            let pairs = Vec::from_iter(sign(&key(), REQUEST, b"{}", at(0), Some("n1")).into_pairs());
            let header = |name: &str| {
                let place = pairs.iter().position(|pair| pair.0.eq_ignore_ascii_case(name))?;
                Some(if place == which { text.as_str() } else { &pairs[place].1 })
            };
            let outcome = verify(public(&key()), REQUEST, &Headers::read(header), b"{}", at(0));
            prop_assert!(outcome.is_err());
        }
    }
}
