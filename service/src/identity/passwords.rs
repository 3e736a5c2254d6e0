//! Hashes passwords with Argon2id. A hash takes 19 MiB and a core for a moment, and unauthenticated clients can trigger
//! one, so few run at once.

use std::sync::Arc;

use argon2::{Argon2, Params, PasswordHash, PasswordHasher, PasswordVerifier};
use cg_actors::compute::{self, Compute};
use cg_domain::{Code, Result, identity::people::Password};
use tokio::sync::Semaphore;

const WAITING_MAX: usize = 32;
/// An imported hash names its own cost. Past this many times ours, it matches no password.
const COST_FACTOR_MAX: u64 = 8;

pub struct Passwords {
    waiting: Arc<Semaphore>,
    hashing: Compute,
}

impl Passwords {
    pub fn new() -> Self {
        Self { waiting: Arc::new(Semaphore::new(WAITING_MAX)), hashing: Compute::new(compute::cores().div_ceil(2)) }
    }

    async fn run<T: Send + 'static>(&self, work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
        let busy = |_| Code::Unavailable.because("too many people are signing in; try again shortly").retry_after(1);
        let _place = self.waiting.try_acquire().map_err(busy)?;
        self.hashing.run(work).await
    }

    pub async fn hash(&self, password: Password) -> Result<String> {
        let hash =
            self.run(move || Argon2::default().hash_password(password.as_bytes()).map(|it| it.to_string())).await?;
        hash.map_err(|_| Code::Internal.because("the password could not be hashed"))
    }

    /// Takes just as long with no `hash`, so that timing does not reveal who has an account.
    pub async fn matches(&self, password: Password, hash: Option<String>) -> Result<bool> {
        let cost = |params: &Params| u64::from(params.m_cost()) * u64::from(params.t_cost());
        let is_affordable = move |hash: &PasswordHash| {
            Params::try_from(hash).is_ok_and(|params| cost(&params) <= COST_FACTOR_MAX * cost(&Params::DEFAULT))
        };
        match hash.and_then(|hash| PasswordHash::new(&hash).ok()).filter(is_affordable) {
            Some(hash) => self.run(move || Argon2::default().verify_password(password.as_bytes(), &hash).is_ok()).await,
            None => self.hash(password).await.map(|_| false),
        }
    }
}
