//! The instance's signing keys. They live in Postgres, encrypted under a secret that Postgres never sees, and are read
//! for each use, so that a rotation holds on every node at once. Webhooks' secrets are encrypted under it too.

use aws_lc_rs::{
    aead::{AES_256_GCM, Aad, LessSafeKey, NONCE_LEN, Nonce, UnboundKey},
    hmac,
};
use cg_domain::{Code, Result, core::sha256, sessions::chain::InstanceKey};
use cg_sql::{
    Conn,
    db::instance::{self, Purpose, SigningKey},
    live::watches,
};

use crate::clock;

/// Binds a webhook's secret to that use, so that an export cannot be made to decrypt a signing key.
const WEBHOOK: &[u8] = b"webhook";
const SIGNING_KEY: &[u8] = b"";

pub struct Keyring {
    cipher: LessSafeKey,
    nonce_key: hmac::Key,
    secret_id: Vec<u8>,
}

impl Keyring {
    /// Keys under other secrets stay listed, so that what they signed can still be checked.
    pub async fn open(system: &Conn, secret: &str) -> anyhow::Result<Self> {
        let derive = |purpose: &str| sha256::digest(format!("cg.{purpose}.v1\n{secret}"));
        let cipher = LessSafeKey::new(UnboundKey::new(&AES_256_GCM, &derive("key-encryption"))?);
        let nonce_key = hmac::Key::new(hmac::HMAC_SHA256, &derive("nonce"));
        let keyring = Self { cipher, nonce_key, secret_id: derive("secret-id").into() };
        let known = instance::keys(system, Purpose::Checkpoints).await?;
        if !known.is_empty() && known.iter().all(|key| key.secret_id != keyring.secret_id) {
            tracing::warn!(
                "the secret key has changed, so checkpoints and tokens are now signed with new keys, and earlier webhooks are paused"
            );
        }
        keyring.replenish(system).await?;
        watches::encrypt_secrets(system, |secret| keyring.encrypt_webhook_secret(secret)).await?;
        Ok(keyring)
    }

    /// Creates any missing signing keys, so that they are published before they sign.
    pub async fn replenish(&self, system: &Conn) -> Result<()> {
        self.seed(system, Purpose::Checkpoints).await?;
        self.seed(system, Purpose::Tokens).await.map(drop)
    }

    /// The seed of the Ed25519 key in use, which is created if there is none.
    pub async fn seed(&self, conn: &Conn, purpose: Purpose) -> Result<[u8; 32]> {
        let damaged = || Code::Internal.because("the signing key is damaged; rotate it");
        loop {
            if let Some(key) = instance::key_in_use(conn, purpose, &self.secret_id).await? {
                return self
                    .decrypt(SIGNING_KEY, &key.private_key)
                    .and_then(|seed| seed.try_into().ok())
                    .ok_or_else(damaged);
            }
            instance::offer_key(conn, purpose, &self.fresh()?).await?;
        }
    }

    /// Generates a signing key, without storing it.
    pub fn fresh(&self) -> Result<SigningKey> {
        let seed = clock::random_bytes();
        let key = InstanceKey::new(&seed);
        Ok(SigningKey {
            key_id: key.id(),
            public_key: key.public().into(),
            private_key: self.encrypt(SIGNING_KEY, &seed)?,
            secret_id: self.secret_id.clone(),
            created_at: clock::now(),
        })
    }

    pub fn encrypt_webhook_secret(&self, secret: &[u8]) -> Result<Vec<u8>> {
        self.encrypt(WEBHOOK, secret)
    }

    /// Decrypts a webhook's secret. `None` if it was encrypted under another instance secret, or was exported empty by
    /// an instance that could not read it.
    pub fn webhook_secret(&self, encrypted: &[u8]) -> Option<Vec<u8>> {
        self.decrypt(WEBHOOK, encrypted).filter(|secret| !secret.is_empty())
    }

    /// The nonce is a keyed digest of the text, so importing a secret again gives the same bytes.
    fn encrypt(&self, purpose: &[u8], text: &[u8]) -> Result<Vec<u8>> {
        let failed = || Code::Internal.because("a secret could not be encrypted");
        let digest = hmac::sign(&self.nonce_key, &[purpose, b"\n", text].concat());
        let nonce = *digest.as_ref().first_chunk::<NONCE_LEN>().ok_or_else(failed)?;
        let mut sealed = text.to_vec();
        (self.cipher.seal_in_place_append_tag(Nonce::assume_unique_for_key(nonce), Aad::from(purpose), &mut sealed))
            .map_err(|_| failed())?;
        Ok([nonce.as_slice(), &sealed].concat())
    }

    fn decrypt(&self, purpose: &[u8], stored: &[u8]) -> Option<Vec<u8>> {
        let (nonce, sealed) = stored.split_first_chunk::<NONCE_LEN>()?;
        let nonce = Nonce::assume_unique_for_key(*nonce);
        self.cipher.open_in_place(nonce, Aad::from(purpose), &mut sealed.to_vec()).ok().map(|text| text.to_vec())
    }
}
