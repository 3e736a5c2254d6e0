//! Short-lived JWTs. Each names the key or login that it was issued for, which is looked up for every request.

use aws_lc_rs::signature::Ed25519KeyPair;
use cg_domain::{
    Code, Error, Result,
    core::{
        ids::{AgentId, KeyId, OrgId},
        user::UserId,
    },
    sessions::chain::InstanceKey,
};
use cg_sql::db::instance::SigningKey;
use jsonwebtoken::{Algorithm, DecodingKey, EncodingKey, Header, Validation, errors::ErrorKind};
use serde::{Deserialize, Serialize};

pub(super) const AUDIENCE: &str = "contextgraph";

#[derive(Debug, Serialize, Deserialize)]
pub struct Claims {
    pub iss: String,
    pub aud: String,
    pub sub: AgentId,
    pub org: OrgId,
    pub key: KeyId,
    /// Separated by spaces.
    pub scope: String,
    /// The only end user that it can act for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub user_id: Option<UserId>,
    pub iat: i64,
    /// For a user's token, `iat` in microseconds. It tells a token from before their erasure from one just after.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub iat_micros: Option<i64>,
    pub exp: i64,
}

pub(super) fn sign(claims: &Claims, seed: &[u8; 32]) -> Result<String> {
    let header = Header { kid: Some(InstanceKey::new(seed).id()), ..Header::new(Algorithm::EdDSA) };
    let signed = || {
        let key = Ed25519KeyPair::from_seed_unchecked(seed).ok()?.to_pkcs8().ok()?;
        jsonwebtoken::encode(&header, claims, &EncodingKey::from_ed_der(key.as_ref())).ok()
    };
    signed().ok_or_else(|| Code::Internal.because("a token could not be signed"))
}

/// Returns the claims, and the id of the key that signed them. A token for `resource` is accepted too.
pub(super) fn verify(
    token: &str,
    issuer: &str,
    resource: Option<&str>,
    keys: Vec<SigningKey>,
) -> Result<(Claims, String)> {
    let invalid = || refused("is not one that this service signed");
    let named = jsonwebtoken::decode_header(token).ok().and_then(|header| header.kid);
    let key = keys.into_iter().find(|key| Some(&key.key_id) == named.as_ref()).ok_or_else(invalid)?;
    let mut rules = Validation::new(Algorithm::EdDSA);
    rules.set_issuer(&[issuer]);
    rules.set_audience(&[AUDIENCE, resource.unwrap_or(AUDIENCE)]);
    // Otherwise a token that lacks one of them passes.
    rules.set_required_spec_claims(&["exp", "iss", "aud", "sub"]);
    (rules.leeway, rules.validate_nbf) = (0, true);
    match jsonwebtoken::decode(token, &DecodingKey::from_ed_der(&key.public_key), &rules) {
        Ok(token) => Ok((token.claims, key.key_id)),
        Err(error) => Err(match error.kind() {
            ErrorKind::ExpiredSignature => refused("has expired"),
            ErrorKind::InvalidAudience | ErrorKind::InvalidIssuer => refused("is meant for another service"),
            _ => invalid(),
        }),
    }
}

fn refused(problem: &str) -> Error {
    Code::Unauthenticated.because(format!("this token {problem}"))
}
