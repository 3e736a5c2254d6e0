//! Federation: each instance logs what its orgs publish and retract, and its peers pull that log.
//!
//! `protocol`, `signature` and `merge` do no I/O. `docs/federation-protocol.md` specifies the protocol.

mod admin;
mod admit;
mod apply;
mod client;
mod identity;
mod merge;
pub mod protocol;
mod publish;
mod pull;
mod serve;
pub mod signature;
#[cfg(test)]
mod simulation;
mod trade;

use cg_service::payments;
use std::sync::Arc;

pub use admin::{PeerChange, Status};
pub use admit::Answer;
use anyhow::Context;
use cg_domain::{Code, Result};
use cg_service::Service;
pub use client::parse_address;
use tokio::sync::{Notify, Semaphore, watch};

pub struct Federation {
    service: Arc<Service>,
    /// This instance's address. Without one it neither sends nor pulls.
    url: Option<String>,
    roots: Option<Vec<reqwest::Certificate>>,
    /// The outbound log's head, as far as this node has written it.
    logged: watch::Sender<i64>,
    peers_changed: Notify,
    /// Batches are written one at a time, in order of arrival. That leaves database connections for the workers, and no
    /// peer waits for another's whole backlog.
    writing: Semaphore,
}

impl Federation {
    /// Starts its workers. Call it inside an actix `System`.
    pub async fn start(service: Arc<Service>) -> anyhow::Result<Arc<Self>> {
        let settings = &service.settings;
        let url = settings.public_base_url.as_deref().map(|url| parse_address("public_base_url", url));
        let roots = settings
            .tls_ca_file
            .as_deref()
            .map(|path| anyhow::Ok(reqwest::Certificate::from_pem_bundle(&std::fs::read(path)?)?));
        let federation = Arc::new(Self {
            url: url.transpose().context("bad setting")?,
            roots: roots.transpose().context("cannot read CG_TLS_CA_FILE")?,
            logged: watch::Sender::new(0),
            peers_changed: Notify::new(),
            writing: Semaphore::new(1),
            service,
        });
        payments::set_relay(&federation.service, Arc::<Self>::downgrade(&federation));
        // Recall must know of the peers before the first request.
        federation.peers().await?;
        actix::spawn(Arc::clone(&federation).supervise());
        if federation.url.is_some() {
            actix::spawn(Arc::clone(&federation).keep_publishing());
        }
        Ok(federation)
    }

    pub fn url(&self) -> Result<&str> {
        self.url.as_deref().ok_or_else(|| {
            Code::BrokenRule.because("federation is off, because this service has no CG_PUBLIC_BASE_URL")
        })
    }
}
