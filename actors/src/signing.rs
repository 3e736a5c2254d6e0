//! The instance's signing keys. They live in Postgres, encrypted under a secret that Postgres never sees, and are read
//! for each use, so that a rotation holds on every node at once.

use aws_lc_rs::aead::{AES_256_GCM, Aad, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use cg_domain::{Code, Result, keys, session::chain::InstanceKey};
use cg_sql::{
    Conn,
    instance::{self, Purpose, SigningKey},
};

use crate::clock;

pub struct Keyring {
    cipher: LessSafeKey,
    secret_id: Vec<u8>,
}

impl Keyring {
    /// Keys under other secrets stay listed, so that what they signed can still be checked.
    pub async fn open(system: &Conn, secret: &str) -> anyhow::Result<Self> {
        let derive = |purpose: &str| keys::digest(format!("cg.{purpose}.v1\n{secret}"));
        let cipher = LessSafeKey::new(UnboundKey::new(&AES_256_GCM, &derive("key-encryption"))?);
        let keyring = Self { cipher, secret_id: derive("secret-id").into() };
        let known = instance::keys(system, Purpose::Checkpoints).await?;
        if !known.is_empty() && known.iter().all(|key| key.secret_id != keyring.secret_id) {
            tracing::warn!("the secret key has changed, so checkpoints and tokens are now signed with new keys");
        }
        keyring.replenish(system).await?;
        Ok(keyring)
    }

    /// Makes the keys that are missing, so that they are published before they sign.
    pub async fn replenish(&self, system: &Conn) -> Result<()> {
        self.seed(system, Purpose::Checkpoints).await?;
        self.seed(system, Purpose::Tokens).await.map(drop)
    }

    /// The Ed25519 key in use, made now if there is none.
    pub async fn seed(&self, conn: &Conn, purpose: Purpose) -> Result<[u8; 32]> {
        let damaged = || Code::Internal.because("the signing key is damaged; rotate it");
        loop {
            if let Some(key) = instance::key_in_use(conn, purpose, &self.secret_id).await? {
                return self.unseal(key.private_key).ok_or_else(damaged);
            }
            instance::offer_key(conn, purpose, &self.fresh()?).await?;
        }
    }

    pub fn fresh(&self) -> Result<SigningKey> {
        let (seed, nonce) = (clock::random_bytes(), clock::random_bytes());
        let (key, mut sealed) = (InstanceKey::new(&seed), seed.to_vec());
        (self.cipher.seal_in_place_append_tag(Nonce::assume_unique_for_key(nonce), Aad::empty(), &mut sealed))
            .map_err(|_| Code::Internal.because("a signing key could not be encrypted"))?;
        Ok(SigningKey {
            key_id: key.id(),
            public_key: key.public().into(),
            private_key: [nonce.as_slice(), &sealed].concat(),
            secret_id: self.secret_id.clone(),
            created_at: clock::now(),
        })
    }

    fn unseal(&self, mut stored: Vec<u8>) -> Option<[u8; 32]> {
        let (nonce, sealed) = stored.split_first_chunk_mut::<NONCE_LEN>()?;
        self.cipher.open_in_place(Nonce::assume_unique_for_key(*nonce), Aad::empty(), sealed).ok()?.try_into().ok()
    }
}
