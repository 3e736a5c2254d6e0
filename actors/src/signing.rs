//! The instance's signing key. It lives in Postgres, encrypted under a secret that Postgres never sees.

use anyhow::{Context, Result};
use aws_lc_rs::aead::{AES_256_GCM, Aad, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use cg_domain::{keys, session::chain::InstanceKey};
use cg_sql::{Conn, instance, instance::SigningKey};

use crate::clock;

/// The key that `secret` opens, made now if there is none. Keys under other secrets stay listed, so that what they
/// signed can still be checked.
pub async fn load(system: &Conn, secret: &str) -> Result<InstanceKey> {
    let derive = |purpose: &str| keys::digest(format!("cg.{purpose}.v1\n{secret}"));
    let cipher = LessSafeKey::new(UnboundKey::new(&AES_256_GCM, &derive("key-encryption"))?);
    let (seed, nonce) = (clock::random_bytes(), clock::random_bytes());
    let (fresh, mut sealed) = (InstanceKey::new(&seed), seed.to_vec());
    cipher.seal_in_place_append_tag(Nonce::assume_unique_for_key(nonce), Aad::empty(), &mut sealed)?;
    let offer = SigningKey {
        key_id: fresh.id(),
        public_key: fresh.public().into(),
        private_key: [nonce.as_slice(), &sealed].concat(),
        secret_id: derive("secret-id").into(),
        created_at: clock::now(),
    };
    instance::offer_key(system, &offer).await?;

    let all = instance::keys(system).await?;
    let mut ours = all.iter().find(|key| key.secret_id == offer.secret_id).context("the signing key is gone")?.clone();
    if ours.key_id == offer.key_id && all.len() > 1 {
        tracing::warn!("the secret key has changed, so checkpoints are now signed with the new key {}", ours.key_id);
    }
    let (nonce, sealed) =
        ours.private_key.split_first_chunk_mut::<NONCE_LEN>().context("the signing key is cut short")?;
    let seed = cipher
        .open_in_place(Nonce::assume_unique_for_key(*nonce), Aad::empty(), sealed)
        .context("the signing key is damaged")?;
    Ok(InstanceKey::new(&seed.try_into()?))
}
