//! This instance's key, and following a peer's as it is rotated.

use cg_domain::{
    Result,
    federation::{self, PublicKey},
};
use cg_service::clock;
use cg_sql::{
    Conn,
    db::instance::{self, Purpose},
};
use ed25519_dalek::{Signer, SigningKey};

use crate::{
    Federation,
    protocol::{Bytes, Identity, SUCCESSIONS_MAX, Succession, VERSION},
    signature::{holds, public},
};

fn endorsement(previous: PublicKey, next: PublicKey) -> Vec<u8> {
    [b"cg.federation.succession.v1\n".as_slice(), &previous.0, &next.0].concat()
}

/// The peer's current key, found by following a chain of signed successions from `pinned`.
pub fn successor(pinned: PublicKey, successions: &[Succession]) -> PublicKey {
    successions.iter().take(SUCCESSIONS_MAX).fold(pinned, |key, it| {
        let next = PublicKey(it.next_key.0);
        if it.previous_key.0 == key.0 && holds(key, &endorsement(key, next), &it.signature.0) { next } else { key }
    })
}

impl Federation {
    /// Loads the key for each message, so that a rotation takes effect on every node at once.
    pub(crate) async fn signer(&self, conn: &Conn) -> Result<(SigningKey, Vec<Succession>)> {
        let key = SigningKey::from_bytes(
            &cg_service::federation::parts(&self.service).keyring.seed(conn, Purpose::Federation).await?,
        );
        let mut successions = instance::successions(conn, SUCCESSIONS_MAX as i64).await?;
        // Drop any succession made after the key was read, since it would lead peers past this key.
        successions.truncate(successions.iter().position(|it| it.previous == public(&key)).unwrap_or(usize::MAX));
        Ok((key, successions.into_iter().map(Into::into).collect()))
    }

    /// `None` while federation is off.
    pub async fn identity(&self) -> Result<Option<Identity>> {
        let Some(url) = self.url.clone() else { return Ok(None) };
        let key = public(&self.signer(&cg_service::federation::parts(&self.service).db.system().await?).await?.0);
        Ok(Some(Identity { protocol: VERSION, url, public_key: Bytes(key.0), fingerprint: key.fingerprint() }))
    }

    /// Peers pick up the new key automatically, since the old key signs it.
    pub async fn rotate_key(&self) -> Result<()> {
        self.url()?;
        let parts = cg_service::federation::parts(&self.service);
        let conn = parts.db.system().await?;
        let (old, _) = self.signer(&conn).await?;
        let new = parts.keyring.fresh()?;
        let previous = public(&old);
        let next = PublicKey(new.public_key.as_slice().try_into().unwrap_or_default());
        let signature = old.sign(&endorsement(previous, next)).to_bytes();
        instance::succeed(&conn, &federation::Succession { previous, next, signature }, &new, clock::now()).await
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn keys() -> [SigningKey; 4] {
        [1, 2, 3, 4].map(|seed| SigningKey::from_bytes(&[seed; 32]))
    }

    fn succession(signer: &SigningKey, previous: &SigningKey, next: &SigningKey) -> Succession {
        let previous = public(previous);
        let next = public(next);
        let signature = signer.sign(&endorsement(previous, next)).to_bytes();
        Succession::from(federation::Succession { previous, next, signature })
    }

    #[test]
    fn every_key_in_a_chain_leads_to_the_latest() {
        let [first, second, third, _] = &keys();
        let chain = [succession(first, first, second), succession(second, second, third)];
        assert_eq!([first, second, third].map(|key| successor(public(key), &chain)), [public(third); 3]);
    }

    #[test]
    fn a_succession_that_the_pinned_key_did_not_sign_is_ignored() {
        let [first, _, _, other] = &keys();
        assert_eq!(successor(public(first), &[succession(other, first, other)]), public(first));
    }

    #[test]
    fn a_succession_from_a_key_before_the_pinned_one_is_ignored() {
        let [first, second, _, other] = &keys();
        assert_eq!(successor(public(second), &[succession(first, first, other)]), public(second));
    }
}
