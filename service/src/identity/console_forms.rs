//! Runs each console form once, on whichever node it arrives, and keeps its receipt for the page that follows.
//!
//! A receipt may hold a new key. It is encrypted under the browser's cookie, of which Postgres has only a digest.

use std::time::Duration;

use aws_lc_rs::aead::{AES_256_GCM, Aad, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use cg_actors::clock;
use cg_domain::{Code, Result, core::sha256, identity::keys::KeyDigest};
use cg_sql::identity::console_forms;
use chrono::TimeDelta;
use tokio::time::{Instant, sleep};

use super::console::COOKIE_LIFE;
use crate::Service;

/// How long a repeat waits for the first submission to end.
const WAIT_MAX: Duration = Duration::from_secs(30);
const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// One form with one set of values, sent with one cookie.
pub struct FormSubmission<'a> {
    pub cookie: &'a str,
    pub id: &'a str,
}

impl FormSubmission<'_> {
    /// `None` if the caller is the first, and must now `finish` or `release` it. Otherwise the first one's receipt.
    pub async fn begin(&self, service: &Service) -> Result<Option<Vec<u8>>> {
        let deadline = Instant::now() + WAIT_MAX;
        while Instant::now() < deadline {
            if console_forms::claim(&service.db.system().await?, &self.derive("row"), clock::now()).await? {
                return Ok(None);
            }
            if let Some(receipt) = self.receipt(service, COOKIE_LIFE).await? {
                return Ok(Some(receipt));
            }
            sleep(POLL_INTERVAL).await;
        }
        Err(Code::Conflict.because("this form was sent before, and has not finished; check the page before you retry"))
    }

    /// For a submission that changed nothing, and so may be sent again.
    pub async fn release(&self, service: &Service) -> Result<()> {
        console_forms::release(&service.db.system().await?, &self.derive("row")).await
    }

    pub async fn finish(&self, service: &Service, receipt: &[u8]) -> Result<()> {
        let nonce = clock::random_bytes::<NONCE_LEN>();
        let mut sealed = receipt.to_vec();
        let seal = |cipher: LessSafeKey| {
            cipher.seal_in_place_append_tag(Nonce::assume_unique_for_key(nonce), Aad::empty(), &mut sealed).ok()
        };
        self.cipher().and_then(seal).ok_or_else(|| Code::Internal.because("a receipt could not be encrypted"))?;
        let stored = [nonce.as_slice(), &sealed].concat();
        console_forms::save_receipt(&service.db.system().await?, &self.derive("row"), &stored, clock::now()).await
    }

    pub async fn receipt(&self, service: &Service, age_max: TimeDelta) -> Result<Option<Vec<u8>>> {
        let since = clock::now() - age_max;
        let stored = console_forms::receipt(&service.db.system().await?, &self.derive("row"), since).await?;
        Ok(stored.and_then(|stored| self.decrypt(&stored)))
    }

    fn decrypt(&self, stored: &[u8]) -> Option<Vec<u8>> {
        let (nonce, sealed) = stored.split_first_chunk::<NONCE_LEN>()?;
        let nonce = Nonce::assume_unique_for_key(*nonce);
        self.cipher()?.open_in_place(nonce, Aad::empty(), &mut sealed.to_vec()).ok().map(|text| text.to_vec())
    }

    fn cipher(&self) -> Option<LessSafeKey> {
        UnboundKey::new(&AES_256_GCM, &self.derive("key")).ok().map(LessSafeKey::new)
    }

    fn derive(&self, purpose: &str) -> KeyDigest {
        sha256::digest(format!("cg.form-{purpose}.v1\n{}\n{}", self.cookie, self.id))
    }
}
