//! How the service identifies itself to a facilitator.

use anyhow::Context;
use aws_lc_rs::signature::{ECDSA_P256_SHA256_FIXED_SIGNING, EcdsaKeyPair, Ed25519KeyPair};
use base64::{Engine, prelude::BASE64_STANDARD};
use cg_actors::clock;
use jsonwebtoken::{Algorithm, EncodingKey, Header};
use reqwest::{Method, Url};
use rustls::pki_types::{PrivateKeyDer, pem::PemObject};
use secrecy::{ExposeSecret, SecretString};
use serde_json::json;

const TOKEN_SECONDS: i64 = 120;

pub enum Credential {
    Fixed(SecretString),
    /// Coinbase's facilitator wants a short-lived JWT for each method and path.
    Signing {
        key_id: String,
        algorithm: Algorithm,
        key: EncodingKey,
    },
}

impl Credential {
    pub fn new(key_id: Option<String>, secret: Option<SecretString>) -> anyhow::Result<Option<Self>> {
        let Some(key_id) = key_id else { return Ok(secret.map(Self::Fixed)) };
        let (algorithm, key) = secret.and_then(|secret| signing_key(secret.expose_secret())).context(
            "with `x402_facilitator_key_id`, `x402_facilitator_key` must be an Ed25519 key in base64 or an EC key in PEM",
        )?;
        Ok(Some(Self::Signing { key_id, algorithm, key }))
    }

    pub fn bearer(&self, method: &Method, url: &Url) -> Result<String, String> {
        match self {
            Self::Fixed(token) => Ok(token.expose_secret().into()),
            Self::Signing { key_id, algorithm, key } => {
                let now = clock::now().timestamp();
                let nonce = format!("{:032x}", u128::from_le_bytes(clock::random_bytes()));
                let header = Header { kid: Some(key_id.clone()), nonce: Some(nonce), ..Header::new(*algorithm) };
                let uri = format!("{method} {}{}", url.authority(), url.path());
                let claims = json!({
                    "sub": key_id, "iss": "cdp", "uris": [uri], "iat": now, "nbf": now, "exp": now + TOKEN_SECONDS,
                });
                jsonwebtoken::encode(&header, &claims, key).map_err(|error| format!("cannot sign a token: {error}"))
            }
        }
    }
}

fn signing_key(secret: &str) -> Option<(Algorithm, EncodingKey)> {
    if let Ok(pair) = BASE64_STANDARD.decode(secret.trim()) {
        let (seed, public) = pair.split_at_checked(32)?;
        let key = Ed25519KeyPair::from_seed_and_public_key(seed, public).ok()?.to_pkcs8().ok()?;
        return Some((Algorithm::EdDSA, EncodingKey::from_ed_der(key.as_ref())));
    }
    // Coinbase hands the key out in a JSON string, so it is often pasted with its line breaks escaped.
    let der = PrivateKeyDer::from_pem_slice(secret.replace("\\n", "\n").as_bytes()).ok()?;
    let key = EcdsaKeyPair::from_private_key_der(&ECDSA_P256_SHA256_FIXED_SIGNING, der.secret_der()).ok()?;
    Some((Algorithm::ES256, EncodingKey::from_ec_der(key.to_pkcs8v1().ok()?.as_ref())))
}

#[cfg(test)]
mod tests {
    use aws_lc_rs::{encoding::AsDer, signature::KeyPair};
    use jsonwebtoken::{DecodingKey, Validation};
    use serde_json::Value;

    use super::*;

    fn check_token(secret: String, algorithm: Algorithm, public: &DecodingKey) {
        let credential = Credential::new(Some("key-1".into()), Some(secret.into())).unwrap().unwrap();
        let url = "https://facilitator.example.com/v2/x402/verify".parse().unwrap();
        let jwt = credential.bearer(&Method::POST, &url).unwrap();
        let token = jsonwebtoken::decode::<Value>(&jwt, public, &Validation::new(algorithm)).unwrap();
        assert_eq!(token.header.kid.unwrap(), "key-1");
        assert_eq!(token.claims["uris"], json!(["POST facilitator.example.com/v2/x402/verify"]));
        assert_eq!(token.claims["exp"].as_i64().unwrap() - token.claims["nbf"].as_i64().unwrap(), 120);
    }

    #[test]
    fn an_ed25519_key_signs_a_token_for_one_method_and_path() {
        let pair = Ed25519KeyPair::from_seed_unchecked(&[7; 32]).unwrap();
        let public = pair.public_key().as_ref();
        let secret = BASE64_STANDARD.encode([&[7; 32], public].concat());
        check_token(secret, Algorithm::EdDSA, &DecodingKey::from_ed_der(public));
    }

    #[test]
    fn an_ec_key_with_escaped_line_breaks_signs_a_token() {
        let pair = EcdsaKeyPair::generate(&ECDSA_P256_SHA256_FIXED_SIGNING).unwrap();
        let body = BASE64_STANDARD.encode(pair.private_key().as_der().unwrap().as_ref());
        let secret = format!("-----BEGIN EC PRIVATE KEY-----\\n{body}\\n-----END EC PRIVATE KEY-----\\n");
        check_token(secret, Algorithm::ES256, &DecodingKey::from_ec_der(pair.public_key().as_ref()));
    }

    #[test]
    fn a_key_id_needs_a_key_that_can_sign() {
        assert!(Credential::new(Some("key-1".into()), Some("a fixed token".into())).is_err());
    }
}
